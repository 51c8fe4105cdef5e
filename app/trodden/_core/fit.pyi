from trodden.domain.arrays import Floats

def decode(
    data: bytes, max_records: int, /
) -> tuple[
    dict[str, Floats], bool, list[int], list[tuple[int, int, int]], int, int, bool, bool, bytes, str
]: ...
