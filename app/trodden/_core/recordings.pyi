from trodden.domain.arrays import Floats, Ints, Octets

class Parameters:
    """The model's numbers, which cannot be set. `recordings.hpp` gives the reason for each."""

    top_mps: float
    coarse_m: float
    noise_m: float
    pace_ratio: float
    dash_mps: float
    dash_mps2: float
    leap_m: float
    leap_mps2: float
    surprise_fixes: float
    unshared_error: float
    max_scatter_m: float
    sparse_s: float
    usual_error_m: float
    agility_per_s: float
    smoothing_errors: float
    slowest_mps: float
    stop_m: float
    drift_mps: float
    max_drift_m: float
    stay_s: float
    max_wander_m: float
    wander_s: float
    aimless_correlation: float
    gap_steps: float
    gap_s: float
    climb_window_m: float
    rise_m: float
    rise_errors: float
    def replace(self, **changes: float) -> Parameters: ...

def real_fixes(
    lon_lat: Floats, time_s: Floats, accuracy_m: Floats, pauses: Ints, parameters: Parameters, /
) -> Ints: ...
def motion(
    lon_lat: Floats, time_s: Floats, accuracy_m: Floats, pauses: Ints, parameters: Parameters, /
) -> tuple[Ints, Floats, Floats, Floats, Octets, Octets]: ...
def climb(along_m: Floats, ele_m: Floats, parameters: Parameters, /) -> tuple[float, float]: ...
def smoothed_profile(along_m: Floats, ele_m: Floats, parameters: Parameters, /) -> Floats: ...
