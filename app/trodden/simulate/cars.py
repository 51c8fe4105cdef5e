"""The engine speeds of cars with known transmissions, once a second."""

from collections.abc import Sequence

import numpy as np

from trodden.domain.arrays import Floats

IDLE_RPM = 800.0
# Speed and rpm are read a moment apart, and tyres slip.
RPM_SCATTER = 0.006

# In rpm per m/s.
FIVE_SPEED = (480.0, 265.0, 170.0, 122.0, 96.0)
EIGHT_SPEED = (430.0, 285.0, 192.0, 152.0, 117.0, 91.0, 76.0, 61.0)
CVT_RANGE = (62.0, 420.0)


def _as_read(rng: np.random.Generator, rpm: Floats) -> Floats:
    return np.round(np.maximum(rpm, IDLE_RPM) * rng.normal(1, RPM_SCATTER, len(rpm)))


def stepped_rpm(
    rng: np.random.Generator,
    speed_mps: Floats,
    ratios: Sequence[float] = FIVE_SPEED,
    upshift_rpm: float = 2600.0,
    downshift_rpm: float = 1200.0,
) -> Floats:
    gear, rpm = 0, []
    for speed in speed_mps.tolist():
        if speed * ratios[gear] > upshift_rpm and gear + 1 < len(ratios):
            gear += 1
        elif speed * ratios[gear] < downshift_rpm and gear > 0:
            gear -= 1
        rpm.append(speed * ratios[gear])
    return _as_read(rng, np.array(rpm))


def continuous_rpm(rng: np.random.Generator, speed_mps: Floats) -> Floats:
    """The engine follows the power that is asked for, within the pulleys' range of ratios."""
    power_w_per_kg = speed_mps * (np.gradient(speed_mps) + 0.1 + 3e-4 * speed_mps**2)
    wanted_rpm = 1150 + 65 * np.maximum(power_w_per_kg, 0)
    return _as_read(rng, np.clip(wanted_rpm, *np.outer(CVT_RANGE, speed_mps)))
