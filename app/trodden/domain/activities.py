"""An activity: an uploaded track, with what its owner says about it."""

from dataclasses import dataclass

from trodden.domain.access import Visibility
from trodden.domain.track import Sport, Track


@dataclass(frozen=True)
class Details:
    """What comes with an upload. Where `sport` or `name` is None, the file's own is used."""

    athlete: str
    sport: Sport | None = None
    name: str | None = None
    # None makes a new activity private, and leaves one that was sent before as it is.
    visibility: Visibility | None = None
    external_id: str | None = None
    vehicle: str | None = None


@dataclass(frozen=True)
class Activity:
    """A stored activity, as the methods need it. `track` is cut to the activity's crop.

    The track has the sport only if somebody named it. One that was inferred from the motion is no
    evidence about the motion.
    """

    id: int
    athlete: str
    vehicle: str
    sport: Sport
    visibility: Visibility
    # Rises with each change. Work that began on an older revision must not be stored.
    revision: int
    track: Track
    crop: list[int] | None = None
