"""Runs footprint2graph, in an interpreter that has it and GDAL's Python bindings.

    python footprint2graph_peer.py JOB.json

The job has `tracks` in metres and the `settings` that differ from those of its manual. The job's
file is then replaced by the `lines` and the `cpu_s` of the pipeline.
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
import tracklib
from footprint2graph import run_iteration
from footprint2graph.algo import centerline, conflation

SETTINGS = {
    "NB_OBS_MIN": 10,
    "DIST_MAX_2OBS": 50,
    "RESAMPLE_SIZE_GRID": 1,
    "RESAMPLE_SIZE_FUSION": 5,
    "G1_SIZE": 2,
    "G2_SIZE": 30,
    "SEUIL_DENSITE": 25,
    "SEUIL_SURFACE": 1000,
    "CURVE_HEIGHT": 25,
    "CURVE_WAVE_LENGTH": 5,
    "SEARCH": 50,
    "BUFFER": 20,
}


def conflated(segment, *args, conflate=conflation.conflate, **options):
    """The pipeline would stop at the first path that is a loop."""
    try:
        return conflate(segment, *args, **options)
    except np.linalg.LinAlgError:
        return segment


def without_slivers(self, run=centerline.Shp2centerline.run):
    """For each sliver, the pipeline would draw the skeleton of the polygon before it again."""
    self.dct_polygons = {key: each for key, each in self.dct_polygons.items() if each.area > 1}
    run(self)


def collection_of(tracks):
    collection = tracklib.TrackCollection()
    for number, xy in enumerate(tracks, 1):
        times = map(tracklib.ObsTime.readUnixTime, range(len(xy)))
        places = (tracklib.ENUCoords(x, y) for x, y in xy)
        track = tracklib.Track(list(map(tracklib.Obs, places, times)))
        track.createAnalyticalFeature("TID", number)
        collection.addTrack(track)
    return collection


def main(path):
    conflation.conflate, centerline.Shp2centerline.run = conflated, without_slivers
    job = json.loads(path.read_text())
    collection, settings = collection_of(job["tracks"]), SETTINGS | job["settings"]
    with TemporaryDirectory() as folder:
        config = {"graph_construction": settings, "iterations": [settings]}
        start = time.process_time()
        run_iteration(1, config | {"output": {"RESULT_PATH": f"{folder}/"}}, collection, "ERROR")
        cpu_s = time.process_time() - start
        texts = [each.read_text() for each in Path(folder).glob("geometry/raccord1/*.csv")]
    lines = [shapely.get_coordinates(shapely.from_wkt(text.split(";")[-1])) for text in texts]
    path.write_text(json.dumps({"lines": [line.tolist() for line in lines], "cpu_s": cpu_s}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
