"""Every number of the method. None of them depends on the sport or the place."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    # Courses

    # Between the points of a course, and the nodes of the network.
    step_m: float = 8.0
    # Between fixes further apart than this, nobody knows which way was taken.
    max_stride_m: float = 250.0

    # Tracing. `maps.hpp` has the formula for a path's reach.

    sigmas: float = 2.8
    # Errors have heavy tails, so a busy path has passes much further out than a quiet one.
    tail: float = 0.4
    # A line that crosses a path at over 70 degrees is off it, however near.
    heading_cost: float = 1.6
    # Of leaving the network or joining it, in points off it.
    leave_cost: float = 1.5
    # Each round traces all tracks again, with what the last one learned about their scatter.
    rounds: int = 3

    # Strays

    # A point this many usual standard deviations from its path is wild. A path needs more passes
    # than go wild on busier paths around it. A wild point counts within so many times its own
    # error, up to `halo_m`.
    wild_sigmas: float = 3.0
    halo_errors: float = 6.0
    halo_m: float = 100.0

    # Centring

    # The passes' standard deviation across a path, until it is measured, and at the least.
    scatter_m: float = 4.0
    least_scatter_m: float = 3.0
    # The usual scatter counts as this many passes against the scatter on one path.
    usual_passes: float = 3.0
    # The scatter on a path is taken to be the same within about this distance.
    noise_reach_m: float = 24.0
    # Of Student's t.
    degrees_of_freedom: float = 4.0
    # How far either direction keeps from the middle of a path, however many passes it has.
    lane_m: float = 2.5
    # Of the smoother, as in a repair.
    stiffness: float = 1.0
    corner_m: float = 0.3

    # Junctions

    # Junctions that are closer are one, and a shorter dead end is a stop or an overshoot.
    junction_m: float = 20.0
    spur_m: float = 25.0
    # Paths that are further apart do not touch, however unsure their lines are.
    touch_m: float = 20.0
    # Turning tracks round a junction off within this distance, so it is placed from further out.
    rounding_m: float = 18.0

    # Carriageways

    # The two directions have a path each where they keep this far apart, for this long.
    divided_m: float = 7.5
    divided_length_m: float = 100.0
    # The gap must also be this many times its standard error.
    gap_sigmas: float = 3.0

    # The audit

    # A way is right while it lies this near to its path, and so much more if it is a road that is
    # walked or cycled along its side.
    right_m: float = 7.0
    roadside_m: float = 3.0
    # The share of the passes' variance that they all have in common, as by one wall's reflections.
    shared_error: float = 0.1
    # A way is reported as misplaced only if it is this far off somewhere.
    least_offset_m: float = 10.0
    # An untravelled way this near to an unmapped path is that path, drawn in the wrong place.
    # It may be twice as far off if the path passes both its ends.
    misplaced_m: float = 20.0
    # A way is interrupted if, past its end, its path is this much further from the map, and twice
    # this far in all.
    side_step_m: float = 2.5
    # Two ways that passes link are disconnected if they come this close. Else a way is missing.
    gap_m: float = 15.0
    # Some travellers break any rule, so a one-way street is in doubt only if this share of them do.
    wrong_way_share: float = 0.25


DEFAULTS = Parameters()
