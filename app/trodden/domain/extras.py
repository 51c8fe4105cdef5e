"""The parts of trodden that need packages which it does not install by default."""

from collections.abc import Iterator
from contextlib import contextmanager

from trodden.domain.errors import Unavailable


class MissingExtra(Unavailable, ImportError):
    code = "missing_extra"


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Around the imports of an extra: the error then says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs {error.name}. Install trodden with its extra `{name}`, as in"
            f" `pip install '.[{name}]'`."
        ) from error
