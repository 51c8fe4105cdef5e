"""A track's arrays as the strings that the writers put in files."""

from itertools import pairwise

import numpy as np
import orjson

from trodden.domain.arrays import Floats
from trodden.domain.track import Track


def number_cells(values: Floats | None, decimals: int, count: int = 0) -> list[str]:
    """Plain decimals, empty for NaN; `count` empty cells for None."""
    if values is None:
        return [""] * count
    # orjson spells numbers several times as fast as Python, but the tiniest with an exponent.
    listed = orjson.dumps(values.round(decimals), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    cells = f"{listed[1:-1]},".replace(".0,", ",").replace("null", "").split(",")[: len(values)]
    return [np.format_float_positional(float(c), trim="-") if "e" in c else c for c in cells]


def time_cells(track: Track) -> list[str]:
    """RFC 3339 to the millisecond, or empty cells if the track has no dates."""
    if track.time_s is None or not track.dated:
        return [""] * len(track)
    moments = np.round(track.time_s * 1000).astype(np.int64).astype("datetime64[ms]")
    cells = np.datetime_as_string(moments, timezone="UTC").tolist()
    return [cell.replace(".000Z", "Z") for cell in cells]


def titled(track: Track) -> dict[str, Floats]:
    """The channels by their titles in files. Other writers' `distance_m` may be each step's."""
    titles = {"distance_m": "device_distance_m"}
    return {titles.get(name, name): values for name, values in track.channels.items()}


def stretches(track: Track) -> list[slice]:
    """The runs of fixes between pauses."""
    return [slice(*ends) for ends in pairwise([0, *track.pauses.tolist(), len(track)])]


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return "'" + text if text.lstrip()[:1] in ("=", "+", "-", "@") else text
