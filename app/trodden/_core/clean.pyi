from trodden.domain.arrays import Floats, Ints

def cleaned(
    columns: dict[str, Floats], pauses: list[int], earliest_s: float, latest_s: float, /
) -> tuple[Floats | None, Floats | None, dict[str, Floats], Ints, dict[str, float]]:
    """The positions, times, other readings and pauses that are kept, and the amount of each fault.

    It empties `columns` one by one, so that a long recording is not held twice.
    """
