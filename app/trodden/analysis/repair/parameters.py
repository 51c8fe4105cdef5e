"""Every number of the method. `benchmarks/repair_ablation.py` switches each guard off in turn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    # Limits

    # Memory grows with the length: with 60 passes, by about 3.5 MB for each kilometre.
    max_segment_m: float = 500_000.0
    # The number of passes times their length. This much takes about 800 MB. A repair gathers fewer
    # passes to stay within a third of it, and `average` refuses more.
    max_work_m: float = 20_000_000.0
    # Lines that start further apart are not passes along one path, and do not fit on one plane.
    max_apart_m: float = 1_000_000.0

    # Gathering passes

    min_passes: int = 3
    # Enough to see a path that one pass in twenty takes. More would hardly change a line.
    max_passes: int = 200
    # Wider than efforts are matched, since the passes that match a bad line are few and biased.
    # The wider two are tried while too few are found, for passes that follow half of the line.
    corridors_m: tuple[float, ...] = (50.0, 120.0, 300.0)
    # A fix this far beyond the line is no part of a pass.
    spike_m: float = 1000.0
    # A pass that is this many times as long as the line shows something else.
    max_length_ratio: float = 5.0
    # More passes than this add time and no accuracy to the medoid, DBA and the reported distances.
    # It is also the most laps of one recording, so that they do not crowd out other athletes, and
    # the fixes beyond each end of a pass with which it is timed on a candidate.
    sample: int = 30

    # The average

    # The average starts from the medoid without its wiggles, which DTW would keep alive.
    start_simplify_m: float = 6.0
    # Of Student's t. Tails this heavy give a stray pass little weight, and cost little otherwise.
    degrees_of_freedom: float = 8.0
    # Of each search for a maximum. They all start close to it.
    iterations: int = 4
    # What a bend of a metre over one step costs, beside votes weighted in 1/m². Above `corner_m`
    # the cost grows only in proportion, so straights come out straight and corners stay.
    stiffness: float = 100.0
    corner_m: float = 0.03
    # Far from any fix, the chords together weigh this much of one vote. So the line follows chords
    # that agree, as those of drawn lines do, and takes a smooth curve where they scatter.
    chord_weight: float = 0.3
    # A vote with no more interpolation error than this is at a real fix.
    at_fix_m: float = 2.5
    # A line's shape (its direction, a corner) is read over this distance to each side of a point.
    shape_m: float = 12.0
    # A turnaround stands out beyond the chord that reaches `far_m` each way by this share of that.
    tip_share: float = 0.8
    # The medoid and DBA do not weigh passes. So they leave out one that is this many times as
    # sparse as the median, and DBA also one that is so many times as long.
    outlier_ratio: float = 1.3
    # The ridge's kernel is this many times as wide as the fixes' median distance from the line.
    ridge_width: float = 4.5

    # The segment's faults

    # Further than this from a line, a fix is not noise but somewhere else.
    far_m: float = 30.0
    # How much the passes scatter is taken to be the same within about this distance.
    noise_reach_m: float = 100.0
    # How far a right line may be from the middle of any number of passes: from point to point, and
    # for long stretches, by an error that all receivers share.
    right_m: float = 0.7
    shared_m: float = 0.3
    # An average rounds a corner off, by about this share of the corner's height over `shape_m`.
    rounding: float = 1.0
    # The kinds of fault, as a standard deviation and the distance over which it changes: a line
    # that lies aside, a bulge or a cut corner, and zigzags.
    fault_kinds_m: tuple[tuple[float, float], ...] = (
        (12.0, 20_000.0),
        (20.0, 400.0),
        (25.0, 100.0),
    )
    # The log-likelihood that each faulty stretch must earn.
    fault_cost: float = 9.0
    # The same, for the whole line to be just one more recording.
    recording_cost: float = 2.0
    # A line with faults on more than this share of its length is redrawn whole.
    faulty_share: float = 0.5

    # Two paths

    # GPS cannot tell two paths apart that are closer than this.
    separate_m: float = 8.0
    # The log-likelihood that a second path must earn: anywhere, on top of the logarithm of the
    # line's number of points, and along the segment's own line.
    fork_cost: float = 3.7
    own_path_cost: float = 2.0
    # The usual scatter counts as this many passes, against the scatter within one stretch.
    usual_scatter_passes: float = 10.0
    # A path is taken by at least this many passes. Fewer are strays.
    path_passes: int = 5

    # The verdict

    folds: int = 3
    # A smaller gain is not worth a change.
    min_gain_m: float = 1.0
    # For one segment, and as the false discovery rate of a batch.
    accept_p: float = 0.05
    # A gain that misses `accept_p` and meets this is worth a person's look.
    review_p: float = 0.2
    # Good lines fit so alike that chance would pick among them, so another candidate goes before
    # the robust one only at this level.
    better_p: float = 0.005
    # With fewer than these, no test is trusted to change a segment with nobody looking.
    enough_passes: int = 10
    enough_athletes: int = 6
    # A whole switchback fits between fixes this far apart.
    blind_m: float = 90.0
    # A line that is this far off for most of its length, or at an end, may mean another road.
    elsewhere_m: float = 30.0
    # A bad segment was often drawn from a bad track, so the loss of one effort is no objection.
    lost_efforts: int = 1


DEFAULTS = Parameters()
