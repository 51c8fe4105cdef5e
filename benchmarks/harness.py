"""Timing side by side, and reporting against a target.

A benchmark is a module in this folder with a `run()` that yields Figures.
"""

import operator
import statistics
import time
from dataclasses import dataclass

COMPARISONS = {">=": operator.ge, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    target: tuple[str, float] | None = None  # such as (">=", 30)
    note: str = ""  # the measurements behind a ratio

    @property
    def holds(self):
        return self.target is None or COMPARISONS[self.target[0]](self.value, self.target[1])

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
