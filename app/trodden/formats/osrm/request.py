"""A request to OSRM's services, checked. Each error carries the code that OSRM would give."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote

import numpy as np

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput
from trodden.domain.profiles import Profile
from trodden.domain.track import Track
from trodden.formats.osrm.body import options_in

MAX_COORDINATES = 25_000
MAX_NEAREST = 100
# Without a radius, the nearest road is sought this far.
FURTHEST_ROAD_M = 5000.0

PROFILES: dict[str, Profile] = {
    **dict.fromkeys(("car", "driving", "driving-traffic", "drive", "auto"), "car"),
    **dict.fromkeys(("bike", "bicycle", "cycling", "cycle"), "bike"),
    **dict.fromkeys(("foot", "walking", "walk", "pedestrian"), "foot"),
    **dict.fromkeys(("rail", "train"), "rail"),
    "bus": "bus",
}
ANNOTATIONS = ("nodes", "distance", "duration", "weight", "speed", "datasources")

# An encoded line may hold a question mark, which not every client escapes.
URL = re.compile(
    r"(?P<version>[^/?]+)/(?P<profile>[^/?]+?)"
    r"(?:/(?P<coordinates>polyline6?(?:\(|%28)[^()]*?(?:\)|%29)|[^/?]*?))?"
    r"(?:\.json)?(?:\?(?P<query>.*))?"
)
POLYLINE = re.compile(r"polyline(?P<six>6?)\((?P<encoded>.*)\)")
# No value on the earth takes more than six characters, each of which but the last is `_` or above.
ENCODED = re.compile(r"(?:(?:[_-~]{0,6}[?-^]){2})*+")
NUMBER = r"[-+]?+(?:\d{1,20}+(?:\.\d*+)?+|\.\d++)(?:[eE][-+]?\d{1,2}+)?+"
FLAG = "true|false"
ANNOTATION = f"(?:{'|'.join(ANNOTATIONS)})"

# The pattern of each option's value, and its default.
Options = Mapping[str, tuple[str, str]]
GENERAL_OPTIONS: Options = {
    "generate_hints": (FLAG, "true"),
    "skip_waypoints": (FLAG, "false"),
    "snapping": ("default|any", "default"),
    "exclude": (r"[\w,]*", ""),
    "network_id": (r"\d{1,18}", ""),
    "access_token": (".*", ""),
}
MATCH_OPTIONS: Options = {
    "steps": (FLAG, "false"),
    "geometries": ("polyline|polyline6|geojson", "polyline"),
    "overview": ("simplified|full|by_legs|false", "simplified"),
    "annotations": (f"{FLAG}|{ANNOTATION}(?:,{ANNOTATION})*+", "false"),
    "gaps": ("split|ignore", "split"),
    "tidy": (FLAG, "false"),
    "waypoints": (r"\d{1,9}(?:;\d{1,9})*+", ""),
    **GENERAL_OPTIONS,
}
NEAREST_OPTIONS: Options = {"number": (r"\d{1,9}", "1"), **GENERAL_OPTIONS}
# The pattern of each element of the options that have one for each coordinate.
LISTS = {
    "timestamps": NUMBER,
    "radiuses": f"(?!-){NUMBER}|unlimited|",
    "bearings": r"\d{1,3},\d{1,3}|",
    "approaches": "curb|opposite|unrestricted|",
    "hints": r"[\w=-]*",
}


@dataclass(frozen=True, eq=False)
class Request:
    profile: Profile
    track: Track
    network_id: int | None
    waypoints: Ints | None
    annotations: tuple[str, ...]
    geometries: str
    overview: str
    steps: bool
    split_at_gaps: bool
    tidy: bool
    generate_hints: bool
    skip_waypoints: bool


@dataclass(frozen=True, eq=False)
class NearestRequest:
    profile: Profile
    lon_lat: Floats  # one row
    network_id: int | None
    count: int
    radius_m: float
    generate_hints: bool
    skip_waypoints: bool


def parse(target: str, body: bytes | None = None) -> Request:
    """`target` is all that follows /match/ in the URL, as it was sent. `body` is that of a POST."""
    profile, lon_lat, given = _parts(target, body)
    if len(lon_lat) < 2:
        raise InvalidInput("A match needs at least two coordinates.", "InvalidOptions")
    options = _options(given, MATCH_OPTIONS, len(lon_lat))
    named = {"true": ",".join(ANNOTATIONS)}.get(options["annotations"], options["annotations"])
    return Request(
        profile,
        _track(lon_lat, options.get("timestamps"), options.get("radiuses")),
        int(options["network_id"]) if options["network_id"] else None,
        _waypoints(options["waypoints"], len(lon_lat)),
        tuple(name for name in ANNOTATIONS if name in named.split(",")),
        options["geometries"],
        options["overview"],
        split_at_gaps=options["gaps"] == "split",
        **_flags(options, MATCH_OPTIONS),
    )


def parse_nearest(target: str) -> NearestRequest:
    """`target` is all that follows /nearest/ in the URL."""
    profile, lon_lat, given = _parts(target, None)
    if len(lon_lat) != 1:
        raise InvalidInput("The nearest service takes one coordinate.", "InvalidOptions")
    options = _options(given, NEAREST_OPTIONS, 1)
    if not 1 <= (count := int(options["number"])) <= MAX_NEAREST:
        code = "TooBig" if count else "InvalidOptions"
        raise InvalidInput(f"`number` must be from 1 to {MAX_NEAREST}.", code)
    return NearestRequest(
        profile,
        lon_lat,
        int(options["network_id"]) if options["network_id"] else None,
        count,
        float(np.fmin(_metres(options.get("radiuses", [""]))[0], FURTHEST_ROAD_M)),
        **_flags(options, NEAREST_OPTIONS),
    )


def _parts(target: str, body: bytes | None) -> tuple[Profile, Floats, list[tuple[str, str]]]:
    """The profile, the coordinates and the options."""
    url = URL.fullmatch(target)
    if not url or (body is None and not url["coordinates"]):
        raise InvalidInput("The URL must be /{service}/v1/{profile}/{coordinates}.", "InvalidUrl")
    if url["version"] != "v1":
        raise InvalidInput("The only version of the service is v1.", "InvalidVersion")
    if url["profile"] not in PROFILES:
        raise InvalidInput(f"The profile must be one of {', '.join(PROFILES)}.", "InvalidUrl")
    given = dict(parse_qsl(url["query"] or "", keep_blank_values=True))
    given |= options_in(body) if body else {}
    text = unquote(url["coordinates"]) if url["coordinates"] else given.pop("coordinates", None)
    if text is None:
        raise InvalidInput("The body has no `coordinates`.", "InvalidQuery")
    return PROFILES[url["profile"]], _coordinates(text), list(given.items())


def _coordinates(text: str) -> Floats:
    if not (line := POLYLINE.fullmatch(text)):
        _check_count(text.count(";") + 1)
        numbers = _checked("coordinates", text, f"{NUMBER},{NUMBER}").replace(";", ",").split(",")
        lon_lat = np.array(numbers, np.float64).reshape(-1, 2)
    elif ENCODED.fullmatch(line["encoded"]):
        lon_lat = _decoded(line["encoded"]) / (1e6 if line["six"] else 1e5)
    else:
        raise InvalidInput("The polyline is malformed or cut short.", "InvalidQuery")
    if (beyond := (np.abs(lon_lat) > (180, 90)).any(axis=1)).any():
        raise InvalidInput(
            f"Coordinate {beyond.argmax()} is not a longitude and a latitude.", "InvalidValue"
        )
    return lon_lat


def _check_count(count: int) -> None:
    if count > MAX_COORDINATES:
        raise InvalidInput(
            f"A request may have {MAX_COORDINATES:,} coordinates. POST /v1/match takes more.",
            "TooBig",
        )


def _decoded(polyline: str) -> Ints:
    """Its whole longitudes and latitudes. The `polyline` package takes as long as matching them."""
    characters = np.frombuffer(polyline.encode(), np.uint8)
    # A value comes in groups of five bits, lowest first. A sixth bit says that more follow.
    is_last = characters < 63 + 32
    _check_count(int(np.count_nonzero(is_last)) // 2)
    groups, starts = characters.astype(np.int64) - 63, np.flatnonzero(np.roll(is_last, 1))
    nth = np.arange(len(groups)) - np.repeat(starts, np.diff(starts, append=len(groups)))
    values = np.add.reduceat((groups & 31) << 5 * nth, starts)
    moves = np.where(values & 1, ~(values >> 1), values >> 1)
    return np.cumsum(moves.reshape(-1, 2)[:, ::-1], axis=0)


def _checked(name: str, text: str, pattern: str) -> str:
    """A list with semicolons between its elements, each of which must fit the pattern."""
    malformed = re.sub(f"^(?:(?:{pattern});)*+", "", f"{text};", count=1, flags=re.ASCII)
    if malformed:
        index = text.count(";") + 1 - malformed.count(";")
        raise InvalidInput(f"Element {index} of `{name}` is malformed.", "InvalidQuery")
    return text


def _options(given: Iterable[tuple[str, str]], known: Options, count: int) -> dict[str, Any]:
    options: dict[str, Any] = {name: default for name, (_, default) in known.items()}
    for name, value in given:
        if name in LISTS:
            if (size := _checked(name, value, LISTS[name]).count(";") + 1) != count:
                raise InvalidInput(
                    f"`{name}` has {size} elements, for {count} coordinates.", "InvalidOptions"
                )
            options[name] = value.split(";")
        elif name not in known:
            raise InvalidInput(f"The service has no option {name[:40]!r}.", "InvalidQuery")
        elif re.fullmatch(known[name][0], value, re.ASCII):
            options[name] = value
        else:
            raise InvalidInput(f"`{name}` cannot be {value[:40]!r}.", "InvalidQuery")
    if options["exclude"] not in ("", "none"):
        raise InvalidInput("No class of road can be excluded.", "InvalidValue")
    return options


def _flags(options: Mapping[str, Any], known: Options) -> dict[str, bool]:
    return {name: options[name] == "true" for name, (form, _) in known.items() if form == FLAG}


def _metres(radiuses: list[str]) -> Floats:
    return np.array([np.nan if each in ("", "unlimited") else float(each) for each in radiuses])


def _track(lon_lat: Floats, timestamps: list[str] | None, radiuses: list[str] | None) -> Track:
    time_s = None if timestamps is None else np.array(timestamps, np.float64)
    if time_s is not None and (np.diff(time_s) < 0).any():
        raise InvalidInput("The timestamps must never fall.", "InvalidValue")
    channels = {} if radiuses is None else {"accuracy_m": _metres(radiuses)}
    return Track(lon_lat, time_s, channels=channels)


def _waypoints(text: str, count: int) -> Ints | None:
    if not text:
        return None
    indices = np.array(text.split(";"), np.int64)
    if indices.max() >= count:
        raise InvalidInput(f"Each waypoint must be an index below {count}.", "InvalidOptions")
    if indices[0] != 0 or indices[-1] != count - 1 or (np.diff(indices) <= 0).any():
        raise InvalidInput(
            "The waypoints must rise from the first coordinate to the last.", "InvalidValue"
        )
    return indices
