"""Done and missing stretches as GeoJSON and GPX."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import orjson

from trodden.domain.arrays import Floats
from trodden.domain.coverage import Stretch
from trodden.domain.track import Track
from trodden.formats.write import write_tracks


def geojson(stretches: Sequence[Stretch]) -> bytes:
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": lon_lat},
            "properties": {"state": state, "name": name, "way_id": way_id, "length_m": length_m},
        }
        for state, name, way_id, length_m, lon_lat in stretches
    ]
    collection = {"type": "FeatureCollection", "features": features}
    return orjson.dumps(collection, option=orjson.OPT_SERIALIZE_NUMPY)


def gpx(stretches: Sequence[Stretch]) -> bytes:
    """A track for each street and state, with a segment for each stretch."""
    streets: defaultdict[str, list[Floats]] = defaultdict(list)
    for each in stretches:
        streets[f"{each.name or 'Unnamed ways'} ({each.state})"].append(each.lon_lat)
    tracks = [
        Track(np.concatenate(lines), name=name, pauses=np.cumsum([len(a) for a in lines])[:-1])
        for name, lines in streets.items()
    ]
    return write_tracks(tracks, "gpx")
