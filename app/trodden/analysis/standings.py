"""How a leaderboard changes when one set of efforts replaces another."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from math import inf
from typing import NamedTuple


class Entry(NamedTuple):
    """An effort that is public and has no flag. The faster sorts first, and then the earlier."""

    elapsed_s: float
    start_time: datetime
    activity_id: int
    athlete: str


@dataclass(frozen=True)
class Standing:
    rank: int
    elapsed_s: float
    start_time: datetime
    activity_id: int


@dataclass(frozen=True)
class Move:
    """Either is None where the athlete is not on that leaderboard."""

    athlete: str
    before: Standing | None
    after: Standing | None

    @property
    def ranks(self) -> tuple[float, float]:
        """After, and before."""
        return self.after.rank if self.after else inf, self.before.rank if self.before else inf


def moves(before: Iterable[Entry], after: Iterable[Entry]) -> list[Move]:
    """Everyone on either leaderboard, in the order of the new one. Those who leave it come last."""
    old, new = _standings(before), _standings(after)
    return [Move(athlete, old.get(athlete), new.get(athlete)) for athlete in new | old]


def _standings(entries: Iterable[Entry]) -> dict[str, Standing]:
    """Each athlete's best, the fastest first. Equal times share a rank."""
    bests: dict[str, Entry] = {}
    for entry in sorted(entries):
        bests.setdefault(entry.athlete, entry)
    times_s = [each.elapsed_s for each in bests.values()]
    return {
        athlete: Standing(bisect_left(times_s, elapsed_s) + 1, elapsed_s, start_time, activity_id)
        for elapsed_s, start_time, activity_id, athlete in bests.values()
    }
