"""Made-up rides, as the files that devices write."""

import io
import json
import struct
import zipfile
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce
from operator import xor

import numpy as np
from fitdecode.utils import compute_crc

from trodden.formats.output.cells import time_cells
from trodden.simulate.tracks import MAY_MORNING_S, record, winding_road

FIT_EPOCH_S = 631_065_600
CRC_TABLE = [compute_crc(bytes([byte])) for byte in range(256)]
FIT_RECORD = np.dtype("u1, <u4, <i4, <i4, <u2, <u2, u1, u1")


def ride(seed=0, fixes=60, start_s=MAY_MORNING_S, road=None, **fields):
    """One fix a second, with elevation, heart rate and cadence."""
    rng = np.random.default_rng(seed)
    road = winding_road(rng, 7 * (fixes - 1)) if road is None else road
    track = record(rng, road, start_s=start_s, noise_m=2)
    count = len(track)
    return replace(
        track,
        time_s=np.round(track.time_s[0]) + np.arange(count),
        ele_m=np.round(300 + rng.normal(size=count).cumsum()),
        channels={
            "heart_rate_bpm": rng.integers(120, 160, count).astype(float),
            "cadence_rpm": rng.integers(70, 100, count).astype(float),
        },
        **fields,
    )


def fit_message(kind, fields):
    """A definition and a message. `fields` maps each number to a struct code and a value."""
    base_types = {"B": 2, "H": 0x84, "I": 0x86, "i": 0x85, "s": 0x0D}
    layout = [bytes([n, struct.calcsize(c), base_types[c[-1]]]) for n, (c, _) in fields.items()]
    values = [struct.pack("<" + code, value) for code, value in fields.values()]
    return struct.pack("<BxxHB", 0x41, kind, len(fields)) + b"".join([*layout, b"\x01", *values])


def as_fit(track, sessions=((0, 2, 0),), file_type=4, extra=b""):
    """`sessions` has the index of the first fix, the sport and the sub-sport of each."""
    rows = np.zeros(len(track), FIT_RECORD)
    rows["f1"] = track.time_s - FIT_EPOCH_S
    rows["f3"], rows["f2"] = np.round(track.lon_lat.T * 2**31 / 180)
    rows["f4"], rows["f5"] = (track.ele_m + 500) * 5, 7000
    rows["f6"], rows["f7"] = track.channels["heart_rate_bpm"], track.channels["cadence_rpm"]
    layout = [253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85, 2, 2, 0x84, 6, 2, 0x84, 3, 1, 2, 4, 1, 2]
    body = fit_message(0, {0: ("B", file_type)}) + extra
    body += struct.pack("<BxxHB", 0x40, 20, 7) + bytes(layout) + rows.tobytes()
    for first, sport, sub in sessions:
        body += fit_message(18, {2: ("I", rows["f1"][first]), 5: ("B", sport), 6: ("B", sub)})
    return fit_file(body)


def fit_file(body):
    data = struct.pack("<BBHI4s", 12, 16, 2100, len(body), b".FIT") + body
    crc = 0
    for byte in data:
        crc = crc >> 8 ^ CRC_TABLE[crc & 0xFF ^ byte]
    return data + struct.pack("<H", crc)


def as_tcx(track, sport="Biking"):
    points = "".join(
        f"<Trackpoint><Time>{time}</Time><Position><LatitudeDegrees>{lat:.8f}</LatitudeDegrees>"
        f"<LongitudeDegrees>{lon:.8f}</LongitudeDegrees></Position>"
        f"<AltitudeMeters>{ele}</AltitudeMeters></Trackpoint>\n"
        for time, (lon, lat), ele in zip(time_cells(track), track.lon_lat, track.ele_m, strict=True)
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<TrainingCenterDatabase><Activities>'
        f'<Activity Sport="{sport}"><Lap><Track>\n{points}</Track></Lap></Activity>'
        "</Activities></TrainingCenterDatabase>\n"
    ).encode()


def as_kml(track):
    whens = "".join(f"<when>{time}</when>" for time in time_cells(track))
    coords = "".join(f"<gx:coord>{lon} {lat} 0</gx:coord>" for lon, lat in track.lon_lat)
    return f"<kml><Placemark><gx:Track>{whens}{coords}</gx:Track></Placemark></kml>".encode()


def as_records(track):
    fixes = zip(time_cells(track), np.round(track.lon_lat * 1e7).tolist(), strict=True)
    records = [{"timestamp": t, "longitudeE7": x, "latitudeE7": y} for t, (x, y) in fixes]
    return json.dumps({"locations": records}).encode()


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def with_minutes(degrees, digits, hemispheres):
    whole, minutes = divmod(abs(degrees) * 60, 60)
    return f"{whole:0{digits}.0f}{minutes:09.6f}", hemispheres[int(degrees < 0)]


def logged_fixes(track):
    for time_s, (lon, lat), ele_m in zip(track.time_s, track.lon_lat, track.ele_m, strict=True):
        moment = datetime.fromtimestamp(time_s, UTC)
        yield moment, *with_minutes(lat, 2, "NS"), *with_minutes(lon, 3, "EW"), ele_m


def as_nmea(track):
    return "".join(
        sentence(f"GNGGA,{at:%H%M%S}.00,{','.join(place)},1,08,0.9,{ele_m},M,46.9,M,,")
        + sentence("GPGSV,1,1,01,03,40,083,46")
        + sentence(f"GNRMC,{at:%H%M%S}.00,A,{','.join(place)},10.0,84.4,{at:%d%m%y},,,A")
        for at, *place, ele_m in logged_fixes(track)
    ).encode()


def as_igc(track):
    """With three further decimals of each coordinate, and a barometer that reads 40 m low."""
    head = f"AXXX001\r\nHFDTEDATE:{next(logged_fixes(track))[0]:%d%m%y},01\r\n"
    records = "".join(
        f"B{at:%H%M%S}{lat[:4]}{lat[5:8]}{north}{lon[:5]}{lon[6:9]}{east}A"
        f"{ele_m - 40:05.0f}{ele_m:05.0f}012{lat[8:]}{lon[9:]}\r\n"
        for at, lat, north, lon, east, ele_m in logged_fixes(track)
    )
    return f"{head}I033638FXA3941LAD4244LOD\r\n{records}GABCDEF\r\n".encode()


def owntracks_messages(track, **more):
    return [
        {"_type": "location", "lon": lon, "lat": lat, "tst": int(time_s), "vel": 36, **more}
        for time_s, (lon, lat) in zip(track.time_s, track.lon_lat.tolist(), strict=True)
    ]


def as_owntracks(track):
    lines = zip(time_cells(track), map(json.dumps, owntracks_messages(track)), strict=True)
    return "".join(f"{time}\t*                 \t{message}\n" for time, message in lines).encode()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def fleet_csv(vehicles, trips, fixes):
    """Each vehicle makes its trips at the same times as the others. The rows are shuffled."""
    rng = np.random.default_rng(0)
    vehicle, trip, step = rng.permutation(np.indices((vehicles, trips, fixes)).reshape(3, -1).T).T
    times = (int(MAY_MORNING_S) + trip * 7200 + step).astype("datetime64[s]").astype(str)
    columns = vehicle, trip, times, 5 + vehicle / 50 + step * 1e-4, 45 + trip / 100
    rows = map("van{},{},{}Z,{:.6f},{:.6f}\n".format, *(column.tolist() for column in columns))
    return ("vehicle,trip,time,lon,lat\n" + "".join(rows)).encode()


def assert_same_fixes(found, expected):
    np.testing.assert_allclose(found.lon_lat, expected.lon_lat, rtol=0, atol=1e-7)
    np.testing.assert_allclose(found.time_s, expected.time_s, rtol=0, atol=1e-3)
