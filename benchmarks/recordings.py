"""Distance, moving time and ascent beside the totals that devices wrote, and what they cost."""

import time
from dataclasses import replace

import numpy as np

import trodden
from benchmarks.harness import Figure, side_by_side
from tests.data import DATA
from tests.recordings import devices, sports
from trodden.analysis.recordings.motion import real_fixes
from trodden.simulate import days


def run():
    if DATA.is_dir():
        for title, target, errors in devices.differences():
            note = f"{len(errors)} recordings, worst {max(errors):.1f}%"
            target = target and ("<=", target)
            yield Figure(f"Median difference in {title}, %", np.median(errors), target, note)
        found = sports.outcomes()
        note = f"of {len(found)} recordings"
        yield Figure("Sports inferred", sum(said is not None for said, _ in found), None, note)
        yield Figure("Sports inferred wrongly", len(sports.wrong()), ("<=", 0), note)
        for noisy_m, others_m in devices.woodland_walks():
            note = f"{noisy_m:.0f} m, beside {others_m:.0f} m"
            yield Figure(
                "A jittery walk over other receivers' median", noisy_m / others_m, None, note
            )
    rng = np.random.default_rng(0)
    track = days.commute(rng, "bike", 8 * 3600).record(rng)
    works = {"outliers": real_fixes, "whole summary": trodden.summarize}
    for title, work in works.items():
        [took_s] = side_by_side(
            lambda work=work: [work(replace(track)) for _ in range(100)], clock=time.process_time
        )
        yield Figure(f"Nanoseconds a fix for the {title}", took_s * 1e7 / len(track))
