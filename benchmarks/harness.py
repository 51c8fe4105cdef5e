"""Timing side by side, and reporting against a target.

A benchmark is a module in this folder with a `run()` that yields Figures.
"""

import math
import operator
import statistics
import time
from dataclasses import dataclass

COMPARISONS = {">=": operator.ge, "<=": operator.le, "<": operator.lt}
# By this factor a ratio of times can differ between two runs on one quiet machine.
SCATTER = 1.25
HEADER = "| Figure | Value | Target | From |\n|---|--:|---|---|"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    target: tuple[str, float] | None = None  # such as (">=", 30)
    note: str = ""  # the measurements behind a ratio

    @property
    def holds(self):
        return self.target is None or self.reaches(self.target[1])

    def reaches(self, bar):
        return COMPARISONS[self.target[0]](self.value, bar)

    def has_regressed_from(self, recorded):
        """A target that was met must still be met, and one that was missed must not slip further.

        A figure that was far beyond its target must also keep half of that lead, as a ratio.
        """
        if self.target is None or recorded is None:
            return not self.holds
        comparison, target = self.target
        if not COMPARISONS[comparison](recorded, target):
            return not self.reaches(
                recorded / SCATTER if comparison == ">=" else recorded * SCATTER
            )
        is_far_ahead = comparison == ">=" and recorded > SCATTER**2 * target > 0
        return not self.reaches(math.sqrt(recorded * target) if is_far_ahead else target)

    def __str__(self):
        target = "" if self.target is None else "{} {:g}".format(*self.target)
        verdict = "" if self.holds else " **missed**"
        return f"| {self.name} | {self.value:.4g} | {target}{verdict} | {self.note} |"


def side_by_side(*works, rounds=5, clock=time.perf_counter):
    """The median seconds of each function, warmed up and then run in turns."""
    times = [[] for _ in works]
    for _ in range(rounds + 1):
        for work, taken in zip(works, times, strict=True):
            start = clock()
            work()
            taken.append(clock() - start)
    return [statistics.median(taken[1:]) for taken in times]


def ratio(name, first, second, target=None, **timing):
    """The time of `first` over the time of `second`: with the peer first, the speed-up."""
    first_s, second_s = side_by_side(first, second, **timing)
    note = f"{first_s * 1e3:.4g} ms / {second_s * 1e3:.4g} ms"
    return Figure(name, first_s / second_s, target, note)
