"""OwnTracks: the Recorder's .rec files, and the JSON of its API, of ocat and of its web page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

import orjson

from trodden.domain.errors import UnreadableFile
from trodden.formats import json_stream, limits
from trodden.formats.text import as_text, lines
from trodden.formats.tracks import history
from trodden.formats.tracks.raw import Hints, RawTrack, Rows

SIGNATURE = re.compile(r'"tst"\s*:')
# A .rec file has a time and a topic before each message.
ONE_A_LINE = re.compile(r"[^{\[]|\{[^\r\n]*\}\s*\{")
KEYS = {
    "_type",
    "lon",
    "lat",
    "tst",
    "alt",
    "acc",
    "vel",
    "topic",
    "username",
    "device",
}
MAX_USERS = 1_000

Message = dict[str, Any]


def read(file: IO[bytes], hints: Hints, head: str) -> Iterator[RawTrack]:
    """A recording for each user."""
    users: dict[str, Rows] = defaultdict(lambda: Rows(hints.zone, limits.MAX_FILE_FIXES))
    devices: dict[str, int] = {}
    count = damaged = 0
    for message in _by_line(file) if ONE_A_LINE.match(head) else json_stream.objects(file, KEYS):
        if message is None:
            damaged += 1
        elif _is_fix(message):
            user, device = _sender(message)
            users[user].add(_fix(message) | {"device": devices.setdefault(device, len(devices))})
            limits.check(count := count + 1, limits.MAX_FILE_FIXES, "fixes")
            limits.check(len(users) + len(devices), MAX_USERS, "users and devices")
    if damaged > count:
        raise UnreadableFile("Most lines of the OwnTracks file hold broken JSON.")
    for user, rows in users.items():
        recording = history.of_one_person(rows.finish())
        if "speed_mps" in recording.columns:
            recording.columns["speed_mps"] /= 3.6
        recording.warnings += history.skipped(damaged)
        recording.name = user if len(users) > 1 else None
        yield recording


def _by_line(file: IO[bytes]) -> Iterator[Message | None]:
    """None for a message that is damaged."""
    for line in lines(as_text(file), limits.MAX_ENTRY_BYTES):
        if (start := line.find("{")) >= 0:
            try:
                yield json_stream.loads(line[start:].encode())
            except orjson.JSONDecodeError:
                yield None


def _is_fix(message: Message) -> bool:
    """A waypoint has a position and a time too, but they are a region's and those of its making."""
    placed = "lat" in message or "lon" in message
    return placed and "waypoint" not in str(message.get("_type")).lower()


def _sender(message: Message) -> tuple[str, str]:
    """Messages that came over MQTT name neither in a .rec file, which is one device's anyway."""
    _, user, device, *_ = f"{message.get('topic', '')}//".split("/")
    return str(message.get("username", user)), str(message.get("device", device))


def _fix(message: Message) -> dict[str, Any]:
    return {
        "lon": message.get("lon"),
        "lat": message.get("lat"),
        "time_s": message.get("tst"),
        "ele_m": message.get("alt"),
        "speed_mps": message.get("vel"),  # In km/h, until all are read.
        "accuracy_m": message.get("acc"),
    }
