"""Errors that a caller can act on. The class says what kind; `code` is stable for clients."""


class TroddenError(Exception):
    """`detail` is a sentence that names the cause. Pass `code` to be more exact than the class.

    The admin page shows it too. It leaves out brackets of code, so name a parameter or a route in
    those: "Choose a column (`split_by`)."
    """

    code = "error"

    def __init__(self, detail: str, code: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        if code is not None:
            self.code = code


class InvalidInput(TroddenError, ValueError):
    code = "invalid_input"


class UnreadableFile(InvalidInput):
    code = "unreadable_file"


class NoPositions(InvalidInput):
    code = "no_positions"


class TooLarge(TroddenError, ValueError):
    code = "too_large"


class Unauthorized(TroddenError):
    code = "unauthorized"


class Forbidden(TroddenError):
    code = "forbidden"


class NotFound(TroddenError):
    code = "not_found"


class Conflict(TroddenError):
    code = "conflict"


class TooManyRequests(TroddenError):
    code = "too_many_requests"


class Unavailable(TroddenError):
    code = "unavailable"


class Gone(TroddenError):
    code = "cursor_expired"
