"""What the columns of a table mean, from the names and units in its header."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache

from trodden.domain.errors import InvalidInput, UnreadableFile
from trodden.formats.text import quoted

MAX_TITLE_CHARS = 100
# Each column's usual names, the most trusted first, without spaces, units or accented letters.
NAMES = {
    "lon": "lon longitude lng long longtitude gpslongitude gpslon positionlong lngengrad"
    " laengengrad longitud longitudine longitudeew locationlongitude locationlong lnge laenge"
    " locationlon locationlng positionlon positionlongitude",
    "lat": "lat latitude gpslatitude gpslat positionlat breitengrad latitud latitudine latitudens"
    " locationlatitude locationlat breite positionlatitude",
    "east_west": "ew we",
    "north_south": "ns",
    "time_s": "time timestamp datetime trackedat recordedat utctime timeutc utc gpstime isotime"
    " timestamputc datetimeutc fixtime unixtime epoch fittime devicetime localtime zeit"
    " zeitstempel uhrzeit heure hora t ts seconds secondselapsed elapsedtime elapsed",
    "date": "date utcdate dateutc gpsdate localdate datum fecha",
    "ele_m": "ele elevation altitude alt enhancedaltitude gpsaltitude height hhe hoehe altitud"
    " locationaltitude",
    "speed_mps": "speedobd vehiclespeed obdspeed speed enhancedspeed gpsspeed speedgps velocity spd"
    " geschwindigkeit vitesse velocidad locationspeed",
    "accuracy_m": "accuracy accuracyhorizontal horizontalaccuracy gpsaccuracy hacc genauigkeit",
    "rpm": "rpm enginerpm enginespeed drehzahl motordrehzahl",
    "heart_rate_bpm": "heartrate hr",
    "cadence_rpm": "cadence cad",
    "power_w": "power watts",
    "temperature_c": "temperature",
    "distance_m": "devicedistance",
    "phone_activity": "phoneactivity",
    "after_pause": "afterpause",
}
RANKED = {
    name: (column, rank)
    for column, names in NAMES.items()
    for rank, name in enumerate(names.split())
}

LENGTHS = {"m meter meters metre metres": 1.0, "ft feet foot": 0.3048}
LENGTHS |= {"km": 1000.0, "cm": 0.01, "mm": 0.001}
ANGLES = {"e7": 1e-7, "e6": 1e-6, "semicircles": 180 / 2**31, "rad radians": 180 / math.pi}
# Endings of a name that stand for no unit but the usual one.
DEGREES = ("deg", "degrees", "dd", "decimal", "wgs84")
DURATIONS = {
    "s sec secs seconds": 1.0,
    "ms msec millis milliseconds": 1e-3,
    "us micros microseconds": 1e-6,
    "ns nanos nanoseconds": 1e-9,
    "min minutes": 60.0,
    "h hours": 3600.0,
}
SPEEDS = {
    "ms mps meterssecond metressecond meterspersecond msec": 1.0,
    "kmh kph kmph kmhr kmu kilometerperhour": 1 / 3.6,
    "mph mih": 0.44704,
    "kn kt kts knots": 1852 / 3600,
}
# Too close to the others, or too rare, to be told from the positions.
RARE_SPEEDS = {"cms": 0.01, "mms": 0.001, "fts fps": 0.3048}
SPELLINGS = {
    "lon": ANGLES,
    "lat": ANGLES,
    "time_s": DURATIONS,
    "ele_m": LENGTHS,
    "accuracy_m": LENGTHS,
    "distance_m": LENGTHS,
    "speed_mps": SPEEDS | RARE_SPEEDS,
    "rpm": {"rpm revolutionsperminute": 1.0},
    "heart_rate_bpm": {"bpm": 1.0},
    "cadence_rpm": {"rpm": 1.0},
    "power_w": {"w": 1.0, "kw": 1000.0},
    "temperature_c": {"c": 1.0},
}
UNITS = {
    column: {unit: size for units, size in spellings.items() for unit in units.split()}
    for column, spellings in SPELLINGS.items()
}
BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Column:
    """Columns are equal if they go by the same one of the usual names."""

    index: int = field(compare=False)
    title: str = field(compare=False)
    meaning: str
    rank: int
    # The size of its unit in the unit that `meaning` ends in, if the header gives one.
    unit: float | None = field(compare=False)

    @property
    def in_utc(self) -> bool:
        return bool(re.search(r"(utc|gmt)(?! ?[-+]\d)", self.title, re.I))


def plain(title: str) -> str:
    return re.sub(r"[^a-z0-9]", "", title.lower().replace("µ", "u").replace("μ", "u"))


def speed_unit_named(name: str | None) -> float | None:
    """Its size in m/s, for any spelling that a header may have."""
    if name is None:
        return None
    if plain(name) not in UNITS["speed_mps"]:
        raise InvalidInput(
            f"The speed unit {quoted(name)} is none of m/s, km/h, mph and knots.",
            "invalid_speed_unit",
        )
    return UNITS["speed_mps"][plain(name)]


def recognise(header: list[str]) -> dict[str, list[Column]]:
    """The columns that may hold each reading, the most trusted first."""
    titles = [(index, title) for index, title in enumerate(header) if len(title) <= MAX_TITLE_CHARS]
    found = [column for index, title in titles if (column := _column(index, title))]
    meanings: dict[str, list[Column]] = {}
    for column in sorted(found, key=lambda column: column.rank):
        meanings.setdefault(column.meaning, []).append(column)
    return meanings


def is_header(cells: list[str]) -> bool:
    meanings = recognise(cells).keys()
    timed = bool(meanings & {"time_s", "date"})
    return meanings >= {"lon", "lat"} or (timed and bool(meanings & {"speed_mps", "rpm"}))


@lru_cache(maxsize=256)
def _column(index: int, title: str) -> Column | None:
    notes = [plain(note) for note in BRACKETS.findall(title)]
    # Garmin's FitCSVTool puts the message's name before each field's.
    name = plain(BRACKETS.sub("", title.removeprefix("record.")))
    # The unit stands in brackets or ends the name. Other brackets may qualify it: "Speed (OBD)".
    splits = [(name[:cut], name[cut:]) for cut in range(len(name) - 1, 0, -1)]
    for stem, ending in [*splits, *((name + note, "") for note in notes), (name, "")]:
        meaning, rank = RANKED.get(stem, ("", 0))
        sizes = UNITS.get(meaning, {})
        if meaning and (not ending or ending in sizes or ending in DEGREES):
            unit = next((sizes[unit] for unit in (ending, *notes) if unit in sizes), None)
            if unit is None and meaning in ("power_w", "temperature_c") and any(notes):
                return None
            return Column(index, title.strip(), meaning, rank, unit)
    return None


def index_of(title: str, header: list[str]) -> int:
    titles = [cell.strip().lstrip("#").casefold() for cell in header]
    if title.strip().casefold() not in titles:
        raise UnreadableFile(
            f"The table has no column {quoted(title)} to split by; its columns are"
            f" {', '.join(map(quoted, header[:20]))}."
        )
    return titles.index(title.strip().casefold())
