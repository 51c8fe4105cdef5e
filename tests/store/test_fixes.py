import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.rides import ride
from trodden.domain.track import Track
from trodden.simulate.tracks import winding_road
from trodden.store.activities.fixes import decode, encode

readings = st.floats(-1e9, 1e9) | st.just(np.nan)


@given(arrays(float, (9, 2), elements=st.floats(-90, 90)), arrays(float, (2, 9), elements=readings))
def test_a_track_comes_back_to_a_centimetre(lon_lat, sensors):
    time_s = 1.7e9 + np.arange(9) * 0.1234
    back = decode(encode(Track(lon_lat, time_s, sensors[0], {"rpm": sensors[1]}, np.array([4]))))
    assert back.lon_lat == pytest.approx(lon_lat, abs=0.51e-7, rel=0)
    assert back.time_s == pytest.approx(time_s, abs=0.51e-3, rel=0)
    read = np.array([back.ele_m, back.channels["rpm"]])
    assert read == pytest.approx(sensors, abs=0.51e-3, rel=0, nan_ok=True)
    assert back.pauses.tolist() == [4]


def test_a_ride_takes_under_five_bytes_a_fix(rng):
    track = ride(road=winding_road(rng, 35_000))
    assert len(encode(track)) < 5 * len(track)
