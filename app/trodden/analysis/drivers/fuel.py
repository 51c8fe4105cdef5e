"""The fuel that smooth driving would save, from the road load of a petrol car on the flat."""

import numpy as np

from trodden.analysis.drivers.traits import ACCELERATIONS_MPS2, SPEEDS_MPS
from trodden.domain.arrays import Floats

MASS_KG = 1500.0
ROLLING_RESISTANCE = 0.010
DRAG_AREA_M2 = 0.70
AIR_KG_PER_M3 = 1.2
GRAVITY_MPS2 = 9.81
# A Willans line: fuel burns at the idle rate, plus the power at the wheels over this efficiency.
MARGINAL_EFFICIENCY = 0.33
IDLE_FUEL_W = 8000.0
PETROL_J_PER_L = 32e6

# A smooth driver changes speed no faster than this, and spends no more power on doing so.
SMOOTH_MPS2 = 1.0
SMOOTH_W_PER_KG = 10.0


def _litres_per_s(acceleration_mps2: Floats) -> Floats:
    speed_mps = SPEEDS_MPS[:, None]
    force_n = (
        MASS_KG * (acceleration_mps2 + ROLLING_RESISTANCE * GRAVITY_MPS2)
        + AIR_KG_PER_M3 * DRAG_AREA_M2 * speed_mps**2 / 2
    )
    fuel_w = IDLE_FUEL_W + np.maximum(force_n * speed_mps, 0) / MARGINAL_EFFICIENCY
    return fuel_w / PETROL_J_PER_L


_SMOOTH_LIMIT_MPS2 = np.minimum(SMOOTH_MPS2, SMOOTH_W_PER_KG / SPEEDS_MPS)[:, None]
_AS_DRIVEN = _litres_per_s(ACCELERATIONS_MPS2)
_SMOOTH = _litres_per_s(np.clip(ACCELERATIONS_MPS2, -_SMOOTH_LIMIT_MPS2, _SMOOTH_LIMIT_MPS2))


def fuel_l(seconds: Floats) -> float:
    return float(np.vdot(seconds, _AS_DRIVEN))


def saving_l(seconds: Floats) -> float:
    """With the same time at each speed, and so the same distance, but no harsher acceleration than
    the smooth driver's. Never negative."""
    return max(0.0, float(np.vdot(seconds, _AS_DRIVEN - _SMOOTH)))
