"""Done and missing stretches as GeoJSON and GPX."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import orjson

from trodden.domain.arrays import Floats
from trodden.domain.coverage import Stretch
from trodden.domain.track import Track
from trodden.formats.write import write_tracks


def geojson(stretches: Iterable[Stretch]) -> bytes:
    # Feature by feature: a city's dictionaries all at once take several times the memory.
    text = bytearray(b'{"type":"FeatureCollection","features":[')
    for stretch in stretches:
        text += _feature(stretch) + b","
    return bytes(text.removesuffix(b",") + b"]}")


def _feature(stretch: Stretch) -> bytes:
    state, name, way_id, length_m, lon_lat = stretch
    feature = {
        "type": "Feature",
        "geometry": {"type": "LineString", "coordinates": lon_lat},
        "properties": {"state": state, "name": name, "way_id": way_id, "length_m": length_m},
    }
    return orjson.dumps(feature, option=orjson.OPT_SERIALIZE_NUMPY)


def gpx(stretches: Iterable[Stretch]) -> bytes:
    """A track for each street and state, with a segment for each stretch."""
    streets: defaultdict[str, list[Floats]] = defaultdict(list)
    for each in stretches:
        streets[f"{each.name or 'Unnamed ways'} ({each.state})"].append(each.lon_lat)
    tracks = [
        Track(np.concatenate(lines), name=name, pauses=np.cumsum([len(a) for a in lines])[:-1])
        for name, lines in streets.items()
    ]
    return write_tracks(tracks, "gpx")
