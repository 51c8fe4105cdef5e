"""Segments that are right or bad in a known way, with the recordings of those who passed along."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.repair import Recording
from trodden.kernels.geo import Plane, along_m, resample
from trodden.simulate.tracks import (
    FOOTHILLS,
    MAY_MORNING_S,
    record,
    winding_road,
    with_bulge,
)

Fault = Literal["bulge", "cut_corner", "offset", "zigzags"]

# People come from somewhere and go on, so a recording runs this much further than the segment.
RUN_UP_M = 60.0
POINT_STEP_M = 2.0
HOUR_S = 3600.0
# On each axis, what a device adds to every one of its tracks.
DEVICE_BIAS_M = 1.5


@dataclass(frozen=True, eq=False)
class Case:
    """`truth` is where people went and `line` is the segment as drawn, both as lon/lat."""

    truth: Floats
    line: Floats
    recordings: list[Recording]


def fleet(
    rng: np.random.Generator, xy: Floats, count: int, first_id: int = 0, **receiver: Any
) -> list[Recording]:
    """Journeys along `xy` by different athletes, each at its own speed and with its own noise.

    `receiver` takes the options of `record`, other than elevations.
    """
    route = np.vstack([_beyond(xy[::-1]), xy, _beyond(xy)])
    speed_mps, noise_m = receiver.pop("speed_mps", 7.0), receiver.pop("noise_m", 4.0)
    return [
        Recording(
            number,
            record(
                rng,
                route,
                speed_mps=speed_mps * rng.uniform(0.75, 1.25),
                noise_m=noise_m * rng.uniform(0.7, 1.3),
                start_s=MAY_MORNING_S + number * HOUR_S,
                **receiver,
            ),
            f"athlete-{number}",
        )
        for number in range(first_id, first_id + count)
    ]


def segment_case(
    rng: np.random.Generator,
    fault: Fault | None,
    *,
    length_m: float = 800.0,
    passes: int = 40,
    plane: Plane = FOOTHILLS,
    **receiver: Any,
) -> Case:
    """A winding road with a square corner halfway, and a segment on it with the given fault."""
    truth = cornered_road(rng, length_m)
    line = truth if fault is None else spoiled(rng, truth, fault)
    recordings = fleet(rng, truth, passes, plane=plane, **receiver)
    return Case(plane.to_lon_lat(truth), plane.to_lon_lat(line), recordings)


def rough_case(rng: np.random.Generator, fault: Fault | None, noise_m: float = 8.0) -> Case:
    """As `segment_case`, of any length, with devices that differ and repeat a bias of their own."""
    truth = cornered_road(rng, rng.uniform(500, 2000))
    line = truth if fault is None else spoiled(rng, truth, fault)
    passes, each = int(rng.integers(40, 81)), int(rng.integers(1, 4))
    speed_mps, drift_s = rng.uniform(3, 8), rng.uniform(15, 90)
    recordings = []
    for first in range(0, passes, each):
        biased = truth + rng.normal(0, DEVICE_BIAS_M, 2)
        receiver = {"noise_m": noise_m, "drift_s": drift_s, "every_s": rng.choice([1, 2, 5, 10])}
        own = fleet(rng, biased, each, first, speed_mps=speed_mps, **receiver)
        recordings += [replace(recording, athlete=own[0].athlete) for recording in own]
    return Case(FOOTHILLS.to_lon_lat(truth), FOOTHILLS.to_lon_lat(line), recordings)


def quiet_path_case(
    rng: np.random.Generator,
    passes: int = 20,
    road_passes: int = 200,
    apart_m: float = 15.0,
    **receiver: Any,
) -> Case:
    """A right segment on a path, beside a road with more traffic."""
    path = resample(winding_road(rng, 800, bend_rad=0.4), POINT_STEP_M)
    recordings = fleet(rng, path, passes, **receiver)
    recordings += fleet(rng, beside(path, apart_m), road_passes, passes, **receiver)
    return Case(FOOTHILLS.to_lon_lat(path), FOOTHILLS.to_lon_lat(path), recordings)


def pond_cases(
    rng: np.random.Generator,
    left: int = 20,
    right: int = 20,
    width_m: float = 50.0,
    **receiver: Any,
) -> tuple[Case, Case]:
    """A straight segment through a pond that passes go round, once with each side as the truth."""
    line = resample(np.array([[0.0, 0.0], [800.0, 0.0]]), POINT_STEP_M)
    north, south = (with_bulge(line, 300, 200, side * width_m / 2) for side in (1, -1))
    recordings = fleet(rng, north, left, **receiver) + fleet(rng, south, right, left, **receiver)
    drawn = FOOTHILLS.to_lon_lat(line)
    return (
        Case(FOOTHILLS.to_lon_lat(north), drawn, recordings),
        Case(FOOTHILLS.to_lon_lat(south), drawn, recordings),
    )


def cornered_road(rng: np.random.Generator, length_m: float) -> Floats:
    first, second = (winding_road(rng, length_m / 2, bend_rad=0.4) for _ in range(2))
    before, after = complex(*(first[-1] - first[-2])), complex(*second[1])
    turned = (second[1:] @ (1, 1j)) * 1j * before / after
    onward = first[-1] + np.column_stack([turned.real, turned.imag])
    return resample(np.vstack([first, onward]), POINT_STEP_M)


def spoiled(rng: np.random.Generator, xy: Floats, fault: Fault) -> Floats:
    """A line with points close together, drawn badly."""
    along = along_m(xy)
    side = rng.choice([-1, 1])
    match fault:
        case "bulge":
            length_m = min(rng.uniform(100, 200), along[-1] / 2)
            start_m = rng.uniform(0.1, 0.9) * (along[-1] - length_m)
            return with_bulge(xy, start_m, length_m, side * rng.uniform(15, 30))
        case "cut_corner":
            return np.delete(xy, np.abs(along - along[-1] / 2) < rng.uniform(30, 60), axis=0)
        case "offset":
            return beside(xy, side * rng.uniform(8, 20))
        case "zigzags":
            corners = resample(xy, rng.uniform(12, 30))
            return beside(corners, rng.uniform(8, 15) * (-1.0) ** np.arange(len(corners)))


def beside(xy: Floats, left_m: float | Floats) -> Floats:
    """The line moved to its left, by one distance or by one for each point."""
    along = along_m(xy)
    reach_m = max(10.0, float(np.abs(left_m).max()))
    dx, dy = (
        np.interp(along + reach_m, along, axis) - np.interp(along - reach_m, along, axis)
        for axis in xy.T
    )
    moved: Floats = xy + np.column_stack([-dy, dx]) * (left_m / np.hypot(dx, dy))[:, None]
    return moved


def _beyond(xy: Floats) -> Floats:
    ahead = xy[-1] - xy[-2]
    point: Floats = xy[-1] + ahead * RUN_UP_M / np.hypot(*ahead)
    return point
