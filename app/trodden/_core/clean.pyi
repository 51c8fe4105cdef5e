from trodden.domain.arrays import Floats, Ints

def clean_fixes(
    rows: int,
    lon: Floats | None,
    lat: Floats | None,
    time_s: Floats | None,
    pauses: list[int],
    earliest_s: float,
    latest_s: float,
    /,
) -> tuple[Ints, Floats | None, Floats | None, Ints, dict[str, float]]:
    """The rows that are kept; their positions, times and pauses; and the amount of each dirt."""

def clean_readings(values: Floats, rows: Ints, lowest: float, /) -> Floats | None: ...
