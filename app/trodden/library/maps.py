"""The path network that tracks reveal, and an audit of a map, with no database."""

from collections.abc import Hashable, Iterable
from numbers import Integral

from trodden.analysis.maps import audit, inference
from trodden.analysis.maps.courses import Piece, pieces_of
from trodden.analysis.maps.inference import Progress, Quorum, unwatched
from trodden.domain.errors import InvalidInput
from trodden.domain.maps import Finding, PathNetwork
from trodden.formats.osm.osm_files import Source
from trodden.library.inputs import TrackLike, as_athletes, as_list, as_track
from trodden.library.roads import Roads


def infer_network(
    tracks: Iterable[TrackLike],
    athletes: Iterable[Hashable] | None = None,
    min_tracks: int = 2,
    *,
    progress: Progress = unwatched,
) -> PathNetwork:
    """The paths that `min_tracks` or more of the tracks follow, cut at their junctions.

    `athletes` names whose each track is; without it, each track counts as another athlete's.
    `progress` is called now and then with the share of the work that is done. Rides in a virtual
    world are left out.
    """
    return inference.infer_network(_pieces(tracks, athletes), _quorum(min_tracks), progress)


def audit_map(
    tracks: Iterable[TrackLike],
    extract: Source | Roads,
    profile: str = "foot",
    athletes: Iterable[Hashable] | None = None,
    min_tracks: int = 3,
    *,
    progress: Progress = unwatched,
) -> list[Finding]:
    """What `min_tracks` or more of the tracks show to be wrong in an OpenStreetMap extract.

    The surest and busiest findings come first. `profile` says how the tracks were travelled, and so
    which one-way tags bind them; `Roads` bring their own. The rest is as for `infer_network`.
    """
    quorum = _quorum(min_tracks)
    roads = extract if isinstance(extract, Roads) else Roads.load(extract, profile)
    pieces = _pieces(tracks, athletes)
    extent = audit.searched_extent(roads.network)
    if pieces and not any(audit.within(piece.lon_lat, extent).any() for piece in pieces):
        (lon, lat), (west, south, east, north) = pieces[0].lon_lat[0], extent
        raise InvalidInput(
            f"No track enters the extract, which spans longitudes {west:.2f} to {east:.2f} and"
            f" latitudes {south:.2f} to {north:.2f}. The first starts at {lon:.2f}, {lat:.2f}."
        )
    profiles = {piece.track: roads.profile for piece in pieces}
    return audit.audit_map(
        pieces, roads.network, profiles, lambda _, line: roads.match(line), quorum, progress
    )


def _quorum(min_tracks: int) -> Quorum:
    if not isinstance(min_tracks, Integral) or min_tracks < 1:
        raise InvalidInput(f"`min_tracks` must be a whole number from 1 up, not {min_tracks!r}.")
    return Quorum(int(min_tracks))


def _pieces(tracks: Iterable[TrackLike], athletes: Iterable[Hashable] | None) -> list[Piece]:
    given = as_list(tracks, "tracks")
    names = as_athletes(athletes, len(given))
    numbers: dict[Hashable, int] = {}
    seen: set[int] = set()
    pieces: list[Piece] = []
    for index, (each, name) in enumerate(zip(given, names, strict=True)):
        track = as_track(each, f"Track {index}")
        if track.lon_lat is None or track.sport == "virtual":
            continue
        # A copy of a recording is no second witness.
        if (digest := hash(track.lon_lat.tobytes())) not in seen:
            seen.add(digest)
            athlete = index if name is None else numbers.setdefault(name, index)
            pieces += pieces_of(track, index, athlete)
    return pieces
