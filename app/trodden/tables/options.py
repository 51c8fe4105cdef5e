"""What every function of `trodden.tables` takes besides its tables."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, TypedDict
from zoneinfo import ZoneInfo

from trodden.domain.errors import InvalidInput
from trodden.formats.tracks.raw import Hints

Location = str | PathLike[str]


class Options(TypedDict, total=False):
    """The keyword arguments that all the functions share.

    Attributes:
        timezone: The zone of times that name none, if not UTC. The results' times are in it too,
            or else in the zone of the table's timestamps.
        speed_unit: Of a column of speeds whose name has no unit, such as "km/h".
        output: A path or URL to which the result goes as GeoParquet, in flat memory. The call then
            gives the failures. `match` also takes a path for each of "edges" and "fixes". Each
            track's rows are together and in order, but the tracks are in no order.
        storage_options: The credentials and endpoint of an object store, as fsspec takes them.
        workers: The cores to use, if not all. Dask has its own setting.
        progress: False hides the progress bar, which shows only in a terminal or a notebook.
        scheduler: The address of a Dask scheduler, whose workers then read the files and write the
            `output`.
    """

    timezone: str | ZoneInfo | None
    speed_unit: str | None
    output: Location | Mapping[str, Location] | None
    storage_options: Mapping[str, Any] | None
    workers: int | None
    progress: bool
    scheduler: str | None


def check(options: Options) -> None:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"There is no option `{min(unknown)}`.")
    if (workers := options.get("workers")) is not None and workers < 1:
        raise InvalidInput("`workers` must be at least 1.")
    if options.get("scheduler") and options.get("output") is None:
        raise InvalidInput("With `scheduler`, give an `output` that its workers can write.")


def hints_of(options: Options) -> Hints:
    zone = options.get("timezone")
    return Hints.of(None if zone is None else str(zone), speed_unit=options.get("speed_unit"))
