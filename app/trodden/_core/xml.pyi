from trodden.domain.arrays import Floats

class Scanner:
    def __init__(
        self,
        points: frozenset[str],
        readings: dict[str, int],
        time_column: int,
        containers: frozenset[str],
        texts: frozenset[str],
        limits: tuple[int, int, int, int],
        /,
    ) -> None: ...
    def feed(
        self, piece: bytes, last: bool, /
    ) -> tuple[
        int,
        list[tuple[int, Floats, list[tuple[int, str]]]],
        list[tuple[str, str, str, dict[str, str], int]],
    ]: ...
    def failure(self) -> tuple[str, int, str]: ...
