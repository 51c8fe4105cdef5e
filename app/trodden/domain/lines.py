"""The check that every line from a caller goes through."""

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput


def checked_line(points: ArrayLike, what: str = "The line") -> Floats:
    """The points as rows of longitude, latitude and perhaps elevation, or an error about `what`."""
    shape_error = InvalidInput(
        f"{what} must be a list of points that are all [lon, lat] or all [lon, lat, ele].",
        "invalid_geometry",
    )
    try:
        line = np.asarray(points, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise shape_error from error
    if line.ndim != 2 or line.shape[1] not in (2, 3):
        raise shape_error
    valid = (np.abs(line[:, :2]) <= (180, 90)).all(axis=1) & np.isfinite(line).all(axis=1)
    if not valid.all():
        index = int(np.argmin(valid))
        raise InvalidInput(
            f"{what} has {line[index].tolist()} as point {index}, which is not a finite longitude"
            " from -180 to 180 followed by a latitude from -90 to 90.",
            "invalid_geometry",
        )
    if not (line[:, :2] != line[:1, :2]).any():
        raise InvalidInput(f"{what} needs at least two different points.", "invalid_geometry")
    return line
