"""Sports by the names that apps give them, in the languages of their exports."""

import re
import unicodedata
from functools import lru_cache

from trodden.domain.arrays import Floats
from trodden.domain.track import PHONE_ACTIVITIES, Sport
from trodden.formats.tracks.raw import RawTrack

# These would spoil a leaderboard if they passed for an ordinary ride or run.
UNREAL_SPORTS: tuple[Sport, ...] = ("virtual", "planned", "ebike")

# The first that matches wins, so "Virtual Ride" and "E-Bike Ride" are no rides.
WORDS: dict[Sport, str] = {
    "virtual": r"virtu|wirtual|виртуал|バーチャル|虚拟|虛擬|indoor|treadmill|laufband|^17$",
    "planned": r"^(planned|course|route)$",
    "ebike": r"\be ?(bik|mountain|mtb|ride|rad|fiets)|electri|eletri|elettri|elektr|pedelec"
    r"|\bvae\b|vttae|электро|eバイク|电动|電動|listrik|^18$",
    "drive": r"driv|^(car|auto|voiture|coche)$|motor ?(cycl|bik|rad)|automo",
    "other": r"swim|schwimm|natation|natacion|natacao|nuot|zwem|плаван|\bski|ski\b|skiing"
    r"|snow|kayak|eislauf|langlauf|schneeschuh"
    r"|rowing|paddl|surf|sail|skat|handcycl|handbike|velomobil|wheelchair|horse|transition"
    r"|cano[ea]|kanu|ruder|aviron|schaats|patin|pattin|golf|esqui|renang",
    "ride": r"ride|cycl|bik(e|ing)|mtb|gravel|\brad(fahr|tour|$)|rennrad|velo|\bvtt\b|bici|cicli"
    r"|pedal|fiets|rower|cykel|sykkel|заезд|велос|ライド|骑行|騎行|騎乘|自行車|라이딩"
    r"|sepeda|^1$",
    "hike": r"hik(e|ing)|wander|randonn|senderis|excursi|escursi|trilha$|trekking|wedrow|хайкинг"
    r"|поход|ハイ[キク]|远足|徒步|健行|daki|^4$",
    "run": r"run|jog|lauf|course a pied|^trail$|carrera|corrida|corsa|hardlo|bieg|забег|бег"
    r"|^ラン|ランニング|跑步|달리기|lari\b|^9$",
    "walk": r"walk|spazier|gehen|marche|caminata|caminhada|cammin|passeggiata|wandel|spacer|ходьба"
    r"|прогулка|ウォー[キク]|步行|健走|걷기|jalan|^10$",
}
PATTERNS = {sport: re.compile(words) for sport, words in WORDS.items()}
# Android's and iOS's names for what is not in PHONE_ACTIVITIES as it is.
PHONE_NAMES = {"stationary": "still", "on_foot": "walking", "on_bicycle": "cycling"}
PHONE_NAMES |= dict.fromkeys(["in_vehicle", "in_road_vehicle", "in_rail_vehicle"], "automotive")
VIRTUAL_WORLDS = re.compile(r"zwift|rouvy|mywhoosh|fulgaz|bkool|kinomap|indievelo|\brgt\b", re.I)


def sport_named(label: str | None) -> Sport | None:
    """None for a name that says nothing. The numbers are those of Strava's older GPX files."""
    if label == "other":  # As exported. TCX's "Other" is what writers put for unknown.
        return "other"
    return _first_match(label[:100]) if label else None


@lru_cache(maxsize=256)
def _first_match(label: str) -> Sport | None:
    """An import meets the same few labels thousands of times."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", label))
    text = re.sub(r"[-_\s]+", " ", unicodedata.normalize("NFC", text)).strip().lower()
    return next((sport for sport, pattern in PATTERNS.items() if pattern.search(text)), None)


def phone_activity_named(label: str) -> int:
    """Its index in PHONE_ACTIVITIES."""
    name = label.strip().lower()
    name = PHONE_NAMES.get(name, name)
    return PHONE_ACTIVITIES.index(name if name in PHONE_ACTIVITIES else "unknown")


def note_creator(recording: RawTrack, creator: str) -> None:
    """Takes what the name of the writing app or device tells. Zwift also signs its rides' names."""
    recording.barometric |= "baromet" in creator.lower()
    virtual = VIRTUAL_WORLDS.search(creator) or (recording.name or "").startswith("Zwift - ")
    if virtual and recording.sport != "planned":
        recording.sport = "virtual"


def in_watopia(lon_lat: Floats) -> bool:
    """Zwift lays its main world over a Pacific island with no roads, whatever file carries it."""
    return 166.87 < lon_lat.item(0) < 167.04 and -11.75 < lon_lat.item(1) < -11.62
