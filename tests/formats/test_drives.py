import numpy as np
import pytest

import trodden


def logged(placed):
    places = [f"{8 + t / 5000},47" if placed(t) else "," for t in range(101)]
    rows = [f"{t},15,2000,{place}" for t, place in enumerate(places)]
    return trodden.read("\n".join(["t_s,speed_mps,rpm,lon,lat", *rows]).encode())


def test_speeds_read_between_positions_are_kept():
    track = logged(lambda t: t % 5 == 0)
    assert track.lon_lat[:, 0] == pytest.approx(8 + np.arange(101) / 5000, abs=1e-9)


def test_a_receiver_that_gives_up_costs_no_speeds():
    track = logged(lambda t: t < 3)
    assert (len(track), track.lon_lat) == (101, None)


def test_a_tunnel_gets_no_invented_positions():
    assert len(logged(lambda t: not 40 <= t < 60).lon_lat) == 81
