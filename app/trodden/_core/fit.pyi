from trodden.domain.arrays import Floats

def decode(
    data: bytes, max_records: int, /
) -> tuple[
    dict[str, Floats], Floats, list[tuple[float, int, int]], int, int, bool, bool, bytes, str
]: ...
