"""A caller's arrays, checked and made into a track."""

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats
from trodden.domain.arrays import numbers as as_numbers
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track


def track_of(**given: ArrayLike | None) -> Track:
    """From `lon_lat`, `time_s`, `ele_m` and channels."""
    arrays = {name: numbers(values, name) for name, values in given.items() if values is not None}
    count = next((len(array) for array in arrays.values()), 0)
    for name, array in arrays.items():
        if array.shape != (shape := (count, 2) if name == "lon_lat" else (count,)):
            raise InvalidInput(f"`{name}` has the shape {array.shape}, and needs {shape}.")
    time_s = arrays.pop("time_s", None)
    if time_s is not None and not (np.isfinite(time_s).all() and (time_s[1:] >= time_s[:-1]).all()):
        raise InvalidInput("`time_s` must be finite and never fall.")
    lon_lat = arrays.pop("lon_lat", None)
    if lon_lat is not None and not (np.abs(lon_lat) <= (180, 90)).all():
        raise InvalidInput("`lon_lat` must hold longitudes and latitudes, in that order.")
    ele_m = arrays.pop("ele_m", None)
    return Track(lon_lat, time_s, ele_m, arrays)


def numbers(values: ArrayLike, name: str) -> Floats:
    """A copy, since results keep their readings and the caller may reuse the array."""
    return np.array(as_numbers(values, name), order="C", ndmin=1)
