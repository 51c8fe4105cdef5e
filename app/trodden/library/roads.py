"""Map matching with no database."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from numpy.typing import ArrayLike

from trodden.analysis import matching
from trodden.analysis.networks import build
from trodden.domain.errors import InvalidInput
from trodden.domain.maps import PathNetwork
from trodden.domain.matches import Match
from trodden.domain.networks import Network
from trodden.domain.profiles import Rules, checked_profile
from trodden.domain.track import Track
from trodden.formats.osm import networks
from trodden.formats.osm.extract import Extract
from trodden.formats.osm.osm_files import Source
from trodden.formats.output import maps
from trodden.kernels.matching import Matcher
from trodden.library.inputs import TrackLike, as_list, as_track, positions_of
from trodden.library.read import is_frame


class Roads:
    """A road network as one profile sees it, to match tracks to. Threads may share it.

    Args:
        network: The `network` of another `Roads`, which they then share. To begin, use `load`.
        profile: "car", "bike", "foot", "bus" or "rail".
    """

    def __init__(self, network: Network, profile: str = "car") -> None:
        self.network = network
        self.profile = checked_profile(profile)
        rules = Rules.of(network, self.profile)
        self._lacks_rails = profile == "rail" and rules.costs["no_access"].all()
        self.matcher = Matcher(network, rules)

    def __reduce__(self) -> tuple[type[Self], tuple[Network, str]]:
        return type(self), (self.network, self.profile)

    @classmethod
    def load(cls, source: Source | PathNetwork, profile: str = "car") -> Self:
        """Read a network.

        Args:
            source: The path or the bytes of an OpenStreetMap extract, in PBF or XML; the path of a
                file that `save` wrote, which opens at once; or what `infer_network` gave.
            profile: "car", "bike", "foot", "bus" or "rail".
        """
        checked_profile(profile)
        if isinstance(source, PathNetwork):
            source = maps.osm(source)
        if not isinstance(source, bytes) and networks.is_saved(source):
            return cls(networks.from_file(source), profile)
        return cls(build(Extract(source).ways()), profile)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the network, for all profiles. Whoever has loaded the old file keeps that."""
        with TemporaryDirectory(dir=Path(path).parent) as folder:
            draft = Path(folder, "network")
            draft.write_bytes(networks.to_bytes(self.network))
            draft.replace(path)

    def match(
        self,
        lon_lat: TrackLike,
        time_s: ArrayLike | None = None,
        accuracy_m: ArrayLike | None = None,
    ) -> Match:
        """The route that a track travelled.

        Args:
            lon_lat: The track: a `Track`, a file or a DataFrame, each of which brings its own
                times, accuracies and pauses, or else rows of longitude and latitude.
            time_s: The time of each fix, in seconds or as dates, in place of the track's own.
            accuracy_m: Each fix's standard deviation as the receiver states it, or NaN, in place
                of the track's own.

        Returns:
            The match. Where no road is near, it is `off_road`, which is no error.

        Raises:
            TroddenError: `no_railways` for the `rail` profile on a network without any, and
                `too_large` for a track of thousands of steps that are each kilometres long.
        """
        self._check_rails()
        if isinstance(lon_lat, str | bytes | os.PathLike):
            lon_lat = as_track(lon_lat)
        elif is_frame(lon_lat):
            # Arrays beside a frame go with its rows as they stand, so then it is not cleaned.
            alone = time_s is None and accuracy_m is None
            lon_lat = as_track(lon_lat) if alone else positions_of(lon_lat)
        if isinstance(lon_lat, Track):
            time_s = lon_lat.time_s if time_s is None else time_s
            accuracy_m = lon_lat.channels.get("accuracy_m") if accuracy_m is None else accuracy_m
            places = lon_lat.positions()
            return matching.match(self.matcher, places, time_s, accuracy_m, lon_lat.pauses)
        return matching.match(self.matcher, lon_lat, time_s, accuracy_m)

    def match_many(self, tracks: Iterable[TrackLike]) -> list[Match]:
        """A match for each track, from one call that leaves Python free for other threads.

        A track that cannot be matched raises its error. `trodden.tables.match` goes on past those.
        """
        self._check_rails()
        return matching.match_many(self.matcher, map(as_track, as_list(tracks, "tracks")))

    def _check_rails(self) -> None:
        if self._lacks_rails:
            raise InvalidInput(
                "The network has no railways. If its extract has, it was built by an earlier"
                " version: import it again.",
                "no_railways",
            )
