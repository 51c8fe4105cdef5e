// Every number of the segment matcher. docs/efforts.md explains the method.
#pragma once

namespace trodden {

// A "width" is the corridor's, to one side of the line. Lengths in widths follow it as it narrows.
struct EffortParameters {
  // --- The corridor ---

  // Room for a line that is 25 m off, plus a receiver's drift. At 45 m, neighbouring roads match.
  double corridor_m = 35;
  // A line that stays within this distance of its start gets a narrower corridor, in proportion,
  // or it could be passed without moving.
  double small_line_m = 60;
  // A start or finish line stands square to this much of the line: above jitter, below a bend.
  double gate_heading_m = 15;
  // How far short of either a pass may begin or end. Receivers take a while to find themselves,
  // and people stop the clock on sight of the finish.
  double max_short_m = 25;

  // --- The alignment ---

  // The line is cut into stations this far apart, and the track into steps of so many stations.
  double spacing_widths = 0.3;
  double step_stations = 3;
  // The line's course is its moving average over this many stations to each side, taken twice.
  // Its length leaves out movements within a dead band. That removes zigzags, and the knots of
  // jitter where a line was drawn from a stop, and leaves switchbacks.
  double smoothing_stations = 2;
  double dead_band_widths = 0.4;
  // A step covers no station whose course runs against it by more than this (a cosine).
  double max_opposition = 0.4;
  // The cost of a metre of line that the track does not cover, and of one by which it misses the
  // middle of a gate, in metres.
  double miss_cost = 2;
  // How much of the line may be missed at a time, in the default corridor.
  double max_detour_m = 150;
  // By how much a missed stretch may be longer than the straight way past it.
  double max_cut_widths = 0.6;
  // An alignment is dropped if it costs this much more than one that is further along.
  double beam_widths = 1;
  // How far back along the line an athlete may go. It bounds the work for each step.
  double max_double_back_m = 5000;

  // --- Sparse fixes ---

  // Between fixes that are further apart than this in time, or in space if there are no times,
  // the athlete may have gone round a bend.
  double dense_s = 3;
  double dense_m = 25;
  // Their pace is then this quantile of the speeds in so many steps to each side. On switchbacks
  // few sparse steps are straight, and the very fastest may be noise.
  double pace_quantile = 0.8;
  int pace_steps = 10;
  // How much further than that pace suggests they may have gone, along the line and round a gate.
  double reach_slack = 1.4;
  double gate_reach_slack = 1.1;
  // The way through a gap is at most this many times its chord, or a pause could pass for a lap.
  double gap_winding = 2;
  // Likewise for a step round a gate, or over most of the line: a turn of 140°.
  double max_winding = 3;

  // --- What counts as a pass ---

  double min_progress = 0.75;
  // A metre of travel accounts for this much of the course, as people take the inside of bends.
  double travel_slack = 1.05;
  // Over any stretch, the course may be longer than that by this much. More is a shortcut.
  double max_shortfall_widths = 1.4;
  // Noise takes a parallel road into the corridor now and then, so most fixes must be nearer.
  double usual_offset_widths = 0.85;
  // A tunnel may hide this share of a segment.
  double max_unrecorded = 0.75;
  // A track that moves sideways by this share of a segment's length crosses it, at 35° or more.
  double max_sideways = 0.7;
  // A loop that encloses this share of what a circle would has a plain sense, which a pass shares.
  double min_roundness = 0.5;
  // Of two passes over much the same fixes, the later wins only if a metre costs this much less.
  double clearly_cheaper = 0.2;
  // What leaving the corridor costs in jump quality, on top of the distance travelled outside.
  double jump_m = 100;

  // --- Timing ---

  // A difference in position that is more than a good receiver's noise.
  double noise_m = 5;
  // How far a receiver's position drifts while it stands.
  double drift_m = 10;
  // A stop this far past the start, or short of the finish, is at the line and takes no time.
  // It is the drift, and the noise in the place of the stop.
  double gate_zone_m = 15;
  // The pace with which someone comes up to a line is taken over this distance.
  double pace_m = 35;
  // A delay at a line is a stop if it lasts this long, plus the time that drift could explain.
  double min_stop_s = 3;

  // --- Pace, for flags ---

  // How wrong the fixes on either side of a gap may be, together.
  double gap_error_m = 150;
  double acceleration_block_s = 3;
};

}  // namespace trodden
