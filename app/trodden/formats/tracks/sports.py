"""Sports by the names that apps give them, in the languages of their exports."""

import re
import unicodedata
from functools import lru_cache

from trodden.domain.arrays import Floats
from trodden.domain.track import PHONE_ACTIVITIES, Sport
from trodden.formats.tracks.raw import RawTrack

# These would spoil a leaderboard if they passed for an ordinary ride or run.
UNREAL_SPORTS: tuple[Sport, ...] = ("virtual", "planned", "ebike")

# Each pattern is sought at the start of a word, since "motocicleta" and "brunch" are no ride and no
# run. The exceptions begin with \w*, and are for compounds and for scripts without spaces.
VIRTUAL = r"virtu|wirtual|виртуал|\w*(バーチャル|虚拟|虛擬)|indoor|treadmill|laufband"
MOTORISED = (
    r"driv|(cars?|auto|voiture|coche|carro|pkw|truck|lorry|taxi|uber|atv|quad|moto|mofa)\b|motor"
    r"|moto(ci|cy|cross|neige)|auto(mo|fahr|rit)|moped|\w*moteur|ciclomotor|(brom|snor)fiets"
    r"|(dirt|pit|quad) ?bik|sidecar|мото|авто"
    r"|\w*(オートバイ|モーター|自動車|摩托|機車|汽车|오토바이)"
)
OTHER = (
    r"\w*(swim|schwimm|ski(ing|\b)|skat|surf|sail|kayak|paddl|boat|scooter|glid)|ski(?!p|ll)"
    r"|natation|natacion|natacao|nuot|zwem|плаван|snow|eislauf|langlauf|schneeschuh|rowing"
    r"|hand ?(cycl|bik)|velomobil|wheelchair|horse|pony|equestr|reiten|transition|cano[ea]|kanu"
    r"|ruder|aviron|schaats|patin|pattin|golf|esqui|renang|trottinette|roller|pedalo\b|sled"
    r"|(train|bus|tram|metro|subway|ferry|plane|flight|flying|lift|gondola)\b"
)
# Sought first, so that "Virtual Ride", "train ride" and "motor bike" are no rides.
FIRST_WORDS: dict[Sport, str] = {"virtual": VIRTUAL, "other": OTHER, "drive": MOTORISED}
# What may stand before a bicycle's name in one word.
KINDS = r"(mountain|road|race|touring|trekking|city|gravel|downhill|cargo|fat|renn|sport|uni)?"
CYCLING = (
    rf"{KINDS}((bi|tri)?cycl|bik(e|ing)|mtb|(fahr)?rad(fahr|tour|sport|wander|\b)|fiets)"
    r"|gravel|bmx|velo(\b|tour|fahr|taf)|vtt\b|bici|cicli|pedal|wielren|rower"
    r"|cykel|cykling|sykkel|sykling"
    r"|заезд|велос|\w*(ライド|サイクリング|骑行|騎行|騎乘|自行车|自行車|라이딩)|(ber)?sepeda"
)
ELECTRIC = r"e\b|electri|eletri|elettri|elektr|электро|\w*(电动|電動)|listrik|assist"
ELECTRIC_BICYCLE = rf"(e|el|elektro)({CYCLING}|ride)|\w*pedelec|vae\b|vttae|электровел|eバイク"
ON_FOOT: dict[Sport, str] = {
    "hike": r"hik(e|ing)|\w*wander|randonn|senderis|excursi|escursi|trilha$|trekking|wedrow|хайкинг"
    r"|поход|\w*(ハイ[キク]|远足|徒步|健行)|(men)?daki|mountaineer",
    "run": r"(trail|ultra|road)?run(s?\b|n)|jog|(trail|berg|wald|dauer)?lauf|course a pied|^trail$"
    r"|carrera|corrida|corsa|hardlo|bieg|забег|бег"
    r"|^ラン|\w*(ランニング|跑步|달리기)|(ber)?lari\b",
    "walk": r"(nordic|power|speed|dog)?walk|spazier|gehen|marche|caminata|caminhada|cammin"
    r"|passeggiata|wandel|spacer|ходьба|прогулка|\w*(ウォー[キク]|步行|健走|걷기)|(ber)?jalan",
}
# Anything can be ridden, so "ride" means a bicycle only beside words such as these.
RIDE_WORDS = {"ride", "riding", "road", "mountain", "trail", "track", "group", "long", "outdoor"}
RIDE_WORDS |= {"commute", "training", "race", "morning", "lunch", "afternoon", "evening", "night"}
# Whole labels. The numbers are those of Strava's older GPX files.
LABELS: dict[str, Sport] = {"1": "ride", "4": "hike", "9": "run", "10": "walk", "17": "virtual"}
LABELS |= {"18": "ebike", "planned": "planned", "course": "planned", "route": "planned"}
# Android's and iOS's names for what is not in PHONE_ACTIVITIES as it is.
PHONE_NAMES = {"stationary": "still", "on_foot": "walking", "on_bicycle": "cycling"}
PHONE_NAMES |= dict.fromkeys(["in_vehicle", "in_road_vehicle", "in_rail_vehicle"], "automotive")
VIRTUAL_WORLDS = re.compile(r"zwift|rouvy|mywhoosh|fulgaz|bkool|kinomap|indievelo|\brgt\b", re.I)


def sport_named(label: str | None) -> Sport | None:
    """None for a name that says nothing, or too little to be sure."""
    if label == "other":  # As exported. TCX's "Other" is what writers put for unknown.
        return "other"
    return _sport_of(label[:100]) if label else None


@lru_cache(maxsize=256)
def _sport_of(label: str) -> Sport | None:
    """An import meets the same few labels thousands of times."""
    words = _words(label)
    text = " ".join(words)

    def has(pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})", text))

    if text in LABELS:
        return LABELS[text]
    for sport, pattern in FIRST_WORDS.items():
        if has(pattern):
            return sport
    plain = {word for word in words if not re.match(ELECTRIC, word)}
    cycling = has(CYCLING) or (bool(plain & {"ride", "riding"}) and plain <= RIDE_WORDS)
    if has(ELECTRIC_BICYCLE) or (cycling and has(ELECTRIC)):
        return "ebike"
    return "ride" if cycling else next((s for s, p in ON_FOOT.items() if has(p)), None)


def _words(label: str) -> list[str]:
    """In lower case and without accents. "EBikeRide" and "e_bike_ride" have the same three."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", label))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", bare)
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", spaced).lower())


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
