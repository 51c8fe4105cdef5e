"""Path networks and map audits: their accuracy, footprint2graph beside them, and their growth.

footprint2graph needs GDAL's Python bindings, so it has an environment of its own:

    micromamba create -y -p /tmp/peer -c conda-forge python=3.12 gdal fiona rasterio pyyaml pip
    /tmp/peer/bin/pip install footprint2graph
    FOOTPRINT2GRAPH_PYTHON=/tmp/peer/bin/python python -m benchmarks maps
"""

import json
import os
import resource
import subprocess
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

import trodden
from benchmarks import map_cases as cases
from benchmarks.harness import Figure, ratio, side_by_side
from tests.data import DATA
from trodden.kernels.geo import Plane, resample
from trodden.simulate.map_faults import spoiled
from trodden.simulate.tracks import FOOTHILLS

# A way is busy with this many tracks. A shorter one is a part of a junction.
BUSY_TRACKS, LEAST_LENGTH_M = 10, 50.0
# A way is redrawn if this share of it lies this near to a finding: half as far as it was bent.
REDRAWN_SHARE, REDRAWN_M = 0.8, 8.0
BESIDE_M = 20.0
MEASURES = {"line_f1": "line F1", "junction_f1": "junction F1", "offset_m": "offset, m"}
# The finding that each fault should give, and the share of them that must.
FAULTS = {"deleted": ("missing", 0.9), "bent": ("misplaced", 0.75)}
# Each figure is held against the better of these. Its manual's 2 m cells need more tracks.
PEER_SETTINGS = [
    {"G1_SIZE": 3, "SEUIL_DENSITE": 5},
    {"G1_SIZE": 4, "SEUIL_DENSITE": 5, "RESAMPLE_SIZE_GRID": 2},
]


def lines_of(case):
    network = trodden.infer_network(case.tracks, min_tracks=min(case.required, 2))
    return [path.lon_lat for path in network.paths]


def accuracy(name, family, targets=(None, None, None)):
    scores = [case.score(lines_of(case)) for case in family]
    for (measure, label), target in zip(MEASURES.items(), targets, strict=True):
        values = [getattr(score, measure) for score in scores]
        note = f"{min(values):.3g} to {max(values):.3g}" if values[1:] else ""
        yield Figure(f"{name}: {label}", np.mean(values), target, note)


def share_redrawn(lines, findings, kind):
    plane = Plane.around(lines[0])
    drawn = shapely.MultiLineString([plane.to_xy(f.lon_lat) for f in findings if f.kind == kind])
    points = [shapely.points(resample(plane.to_xy(line), 4)) for line in lines]
    return np.mean([shapely.dwithin(p, drawn, REDRAWN_M).mean() >= REDRAWN_SHARE for p in points])


def stand_alone(case, edges):
    """Whether each is no side of a dual carriageway, nor has any other way near its middle."""
    plane, every = Plane.around(case.network.lon_lat()), range(len(case.network))
    ways = shapely.STRtree([shapely.LineString(plane.to_xy(line)) for line in case.lines(every)])
    middles = shapely.line_interpolate_point(ways.geometries[edges], 0.5, normalized=True)
    return np.bincount(ways.query(middles, "dwithin", BESIDE_M)[0]) == 1


def audits(name, case, profile, seeds):
    lengths_m = case.network.edge_lengths_m
    busy = np.flatnonzero((case.counts >= BUSY_TRACKS) & (lengths_m >= LEAST_LENGTH_M))
    alone, shares = set(busy[stand_alone(case, busy)]), defaultdict(list)
    for seed in seeds:
        bad = spoiled(np.random.default_rng(seed), case.network, busy, share=0.25)
        found = trodden.audit_map(case.tracks, bad.osm, profile)
        for fault, (kind, least) in FAULTS.items():
            edges = getattr(bad, fault).tolist()
            for which, these in (
                ("", edges),
                (", with none beside them,", alone.intersection(edges)),
            ):
                share = share_redrawn(case.lines(these), found, kind)
                shares[f"{fault} ways{which} redrawn", least].append(share)
    for (label, least), values in shares.items():
        note = f"{min(values):.2f} to {max(values):.2f}"
        yield Figure(f"{name}: {label}", np.mean(values), (">=", least), note)
    found = trodden.audit_map(case.tracks, trodden.Roads(case.network, profile))
    share = sum(each.length_m for each in found) / lengths_m[case.counts >= 3].sum()
    note = f"{len(found)} findings"
    yield Figure(f"{name}: share of the right map reported", share, ("<", 0.05), note)


def footprint2graph(python, case, settings):
    """Its lines, and its CPU seconds without imports and reading."""
    with TemporaryDirectory() as folder:
        tracks = [FOOTHILLS.to_xy(track).tolist() for track in case.tracks]
        (job := Path(folder, "job.json")).write_text(
            json.dumps({"tracks": tracks, "settings": settings})
        )
        script = Path(__file__).parent / "peers/footprint2graph_peer.py"
        proj = {"PROJ_DATA": str(Path(python).parents[1] / "share" / "proj"), "MPLBACKEND": "agg"}
        subprocess.run([python, "-P", script, job], env=proj, check=True, capture_output=True)
        result = json.loads(job.read_text())
    lines = [FOOTHILLS.to_lon_lat(np.array(xy)) for xy in result["lines"] if len(xy) > 1]
    return lines, result["cpu_s"]


def beside_the_peer(python):
    case = cases.hamlet()
    drawn, seconds = zip(*(footprint2graph(python, case, s) for s in PEER_SETTINGS), strict=True)
    [own_s], peer_s = side_by_side(lambda: lines_of(case), clock=time.process_time), min(seconds)
    ours, theirs = case.score(lines_of(case)), list(map(case.score, drawn))
    for measure, label in MEASURES.items():
        sign, best = ("<=", min) if measure == "offset_m" else (">=", max)
        target = sign, round(best(getattr(score, measure) for score in theirs), 3)
        yield Figure(f"hamlet: {label}, against footprint2graph's", getattr(ours, measure), target)
    note = f"{peer_s:.3g} / {own_s:.3g} CPU s"
    yield Figure("hamlet: times as fast as footprint2graph", peer_s / own_s, (">=", 20), note)


def growth():
    """It runs first, so that the process's peak memory is its own."""
    sizes = cases.countryside(2), cases.countryside(20)
    works = {
        "network": lines_of,
        "audit": lambda case: trodden.audit_map(case.tracks, trodden.Roads(case.network, "foot")),
    }
    for name, work in works.items():
        small, large = (partial(work, case) for case in sizes)
        label = f"{name}: time for ten times the area"
        yield ratio(label, large, small, ("<=", 12), rounds=2, clock=time.process_time)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    note = f"{sum(map(len, sizes[1].tracks)):,} fixes"
    yield Figure("peak memory, MB", peak_mb, ("<=", 1000), note)


def run():
    yield from growth()
    if not DATA.is_dir():
        return
    yield from accuracy("chicago", [cases.chicago()], [(">=", 0.85), (">=", 0.65), ("<=", 2.5)])
    for name, family in cases.families().items():
        yield from accuracy(name, family)
    yield from audits("chicago", cases.chicago(), "car", range(3))
    yield from audits("village", cases.on_foot(0, 4, 2, count=80), "foot", range(3))
    if python := os.environ.get("FOOTPRINT2GRAPH_PYTHON"):
        yield from beside_the_peer(python)
