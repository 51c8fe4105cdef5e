"""A URL of OSRM's match service, checked. Each error carries the code that OSRM would give."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote

import numpy as np

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput
from trodden.domain.profiles import Profile
from trodden.domain.track import Track

MAX_COORDINATES = 25_000

PROFILES: dict[str, Profile] = {
    **dict.fromkeys(("car", "driving", "driving-traffic", "drive", "auto"), "car"),
    **dict.fromkeys(("bike", "bicycle", "cycling", "cycle"), "bike"),
    **dict.fromkeys(("foot", "walking", "walk", "pedestrian"), "foot"),
}
ANNOTATIONS = ("nodes", "distance", "duration", "weight", "speed", "datasources")

# An encoded line may hold a question mark, which not every client escapes.
URL = re.compile(
    r"(?P<version>[^/?]+)/(?P<profile>[^/?]+)/"
    r"(?:polyline(?P<six>6?)(?:\(|%28)(?P<encoded>[^()]*?)(?:\)|%29)|(?P<plain>[^/?]+?))"
    r"(?:\.json)?(?:\?(?P<query>.*))?"
)
# No value on the earth takes more than six characters, each of which but the last is `_` or above.
ENCODED = re.compile(r"(?:(?:[_-~]{0,6}[?-^]){2})*+")
NUMBER = r"[-+]?+(?:\d{1,20}+(?:\.\d*+)?+|\.\d++)(?:[eE][-+]?\d{1,2}+)?+"
FLAG = "true|false"
ANNOTATION = f"(?:{'|'.join(ANNOTATIONS)})"

# The pattern of each option's value, and its default.
OPTIONS = {
    "steps": (FLAG, "false"),
    "geometries": ("polyline|polyline6|geojson", "polyline"),
    "overview": ("simplified|full|by_legs|false", "simplified"),
    "annotations": (f"{FLAG}|{ANNOTATION}(?:,{ANNOTATION})*+", "false"),
    "gaps": ("split|ignore", "split"),
    "tidy": (FLAG, "false"),
    "waypoints": (r"\d{1,9}(?:;\d{1,9})*+", ""),
    "generate_hints": (FLAG, "true"),
    "skip_waypoints": (FLAG, "false"),
    "snapping": ("default|any", "default"),
    "exclude": (r"[\w,]*", ""),
    "network_id": (r"\d{1,18}", ""),
    "access_token": (".*", ""),
}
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


def parse(target: str) -> Request:
    """`target` is all that follows /match/ in the URL, as it was sent."""
    if not (url := URL.fullmatch(target)):
        raise InvalidInput("The URL must be /match/v1/{profile}/{coordinates}.", "InvalidUrl")
    if url["version"] != "v1":
        raise InvalidInput("The only version of the service is v1.", "InvalidVersion")
    if url["profile"] not in PROFILES:
        raise InvalidInput(f"The profile must be one of {', '.join(PROFILES)}.", "InvalidUrl")
    lon_lat = _coordinates(url)
    options = _options(url["query"] or "", len(lon_lat))
    if options["exclude"]:
        raise InvalidInput("No class of road can be excluded.", "InvalidValue")
    named = {"true": ",".join(ANNOTATIONS)}.get(options["annotations"], options["annotations"])
    return Request(
        PROFILES[url["profile"]],
        _track(lon_lat, options.get("timestamps"), options.get("radiuses")),
        int(options["network_id"]) if options["network_id"] else None,
        _waypoints(options["waypoints"], len(lon_lat)),
        tuple(name for name in ANNOTATIONS if name in named.split(",")),
        options["geometries"],
        options["overview"],
        split_at_gaps=options["gaps"] == "split",
        **{name: options[name] == "true" for name, (form, _) in OPTIONS.items() if form == FLAG},
    )


def _coordinates(url: re.Match[str]) -> Floats:
    if url["plain"] is not None:
        text = _checked("coordinates", unquote(url["plain"]), f"{NUMBER},{NUMBER}")
        lon_lat = np.array(text.replace(";", ",").split(","), np.float64).reshape(-1, 2)
    elif ENCODED.fullmatch(encoded := unquote(url["encoded"])):
        lon_lat = _decoded(encoded) / (1e6 if url["six"] else 1e5)
    else:
        raise InvalidInput("The polyline is malformed or cut short.", "InvalidQuery")
    if len(lon_lat) < 2:
        raise InvalidInput("A match needs at least two coordinates.", "InvalidOptions")
    if len(lon_lat) > MAX_COORDINATES:
        raise InvalidInput(
            f"A URL may have {MAX_COORDINATES:,} coordinates. POST /v1/match takes more.", "TooBig"
        )
    if (beyond := (np.abs(lon_lat) > (180, 90)).any(axis=1)).any():
        raise InvalidInput(
            f"Coordinate {beyond.argmax()} is not a longitude and a latitude.", "InvalidValue"
        )
    return lon_lat


def _decoded(polyline: str) -> Ints:
    """Its whole longitudes and latitudes. The `polyline` package takes as long as matching them."""
    groups = np.frombuffer(polyline.encode(), np.uint8).astype(np.int64) - 63
    # A value comes in groups of five bits, lowest first. A sixth bit says that more follow.
    starts = np.flatnonzero(np.roll(groups < 32, 1))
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


def _options(query: str, count: int) -> dict[str, Any]:
    options: dict[str, Any] = {name: default for name, (_, default) in OPTIONS.items()}
    for name, value in parse_qsl(query, keep_blank_values=True):
        if name in LISTS:
            options[name] = _checked(name, value, LISTS[name]).split(";")
            if len(options[name]) != count:
                raise InvalidInput(
                    f"`{name}` has {len(options[name])} elements, for {count} coordinates.",
                    "InvalidOptions",
                )
        elif name not in OPTIONS:
            raise InvalidInput(f"The match service has no option {name[:40]!r}.", "InvalidQuery")
        elif re.fullmatch(OPTIONS[name][0], value, re.ASCII):
            options[name] = value
        else:
            raise InvalidInput(f"`{name}` cannot be {value[:40]!r}.", "InvalidQuery")
    return options


def _track(lon_lat: Floats, timestamps: list[str] | None, radiuses: list[str] | None) -> Track:
    time_s = None if timestamps is None else np.array(timestamps, np.float64)
    if time_s is not None and (np.diff(time_s) < 0).any():
        raise InvalidInput("The timestamps must never fall.", "InvalidValue")
    if radiuses is None:
        return Track(lon_lat, time_s)
    accuracy_m = np.array([np.nan if r in ("", "unlimited") else float(r) for r in radiuses])
    return Track(lon_lat, time_s, channels={"accuracy_m": accuracy_m})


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
