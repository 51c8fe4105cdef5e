// Every number of the matcher. Costs are in nats: a cost of 1 makes a route e times less likely.
#pragma once

namespace trodden::matching {

// How a profile's travellers behave. `domain/profiles.py` describes each field.
struct Pace {
  double usual_mps, brisk_mps, top_mps, minor_road_weight, turn_weight, leave_cost;
};

struct Parameters {
  // Noise

  // What to expect of a receiver before its track is seen.
  double usual_drift_m = 6;
  double usual_scatter_m = 1.5;
  double usual_drift_s = 35;
  double drift_spread = 2.5;
  double scatter_spread = 6;
  double drift_s_spread = 0.5;
  double map_spread = 0.01;
  double offset_power = 1;
  double offset_clip = 4;
  double map_margin = 1;
  double fast_map_m = 0;
  // Lanes, pavements and the map's own errors keep even a perfect receiver about this far from the
  // line. That offset is forgotten over the second distance.
  double map_error_m = 4;
  double map_error_range_m = 160;
  // Where the drift is large it also changes faster, by this share of its square.
  double drift_feedback = 0;
  // Corners are cut, and a road has a width, whatever the receiver.
  double least_scatter_m = 4;
  // Fast roads are wider and are drawn more coarsely: by up to this much.
  double fast_scatter_m = 9;
  // The chance, for each metre that a fix is off its road and each other edge within 50 m, that it
  // is nearer to the other.
  double crowding_per_m = 0.004;
  // Where the offset from the roads and the roughness disagree, the offset is in doubt by this
  // share of the difference.
  double offset_doubt = 1;
  // To assume too little drift does more harm than to assume too much, so it is raised by this.
  double drift_margin = 1.1;

  // Anchors

  // They are at least this far apart: in metres, in multiples of the noise, and in seconds.
  double spacing_m = 15;
  double spacing_noises = 2;
  double spacing_s = 4;
  // No road is a candidate beyond this distance plus so many times the noise.
  double radius_m = 35;
  double radius_noises = 3;
  // To stand this long is a stay: indoors or in a car park, about so far from the road.
  double stay_s = 300;
  double stay_offset_m = 6;
  // Fixes that wander within this distance during a stay have gone along no street.
  double stay_drift_m = 100;
  double stay_drift_mps = 0.2;
  // Traffic takes up to this many times the usual time. A slower step holds a stay.
  double crawl_ratio = 6;
  // Off the road, a stay covers as much ground as this time takes at the usual speed.
  double yard_s = 20;

  // The distance travelled between anchors

  // Roads are longer than the chord by this share over a long step, and by half of it over a step
  // of the second length.
  double winding = 0.05;
  double winding_m = 200;
  // Its standard deviation, as a share of it, over a short step and over a long one.
  double short_advance_share = 0.35;
  double long_advance_share = 0.8;
  // Noise adds this share of its variance to that, since the expectation came from noisy fixes.
  double advance_noise_share = 0.25;
  // Fixes this long apart can hide a loop, a hairpin or a U-turn.
  double hiding_s = 15;
  // The distance is then in doubt by this many times what the chord lacks of the usual.
  double hidden_doubt = 2;
  // And routes are judged as if the step were longer by this share of that.
  double hidden_share = 0.6;

  // Route choice

  // A route is e times less likely for each so many weighted metres by which it is longer than
  // another. Over a long step, people stray further: by this share of the step, up to a limit.
  double detour_m = 140;
  double detour_share = 0.25;
  double most_detour_m = 500;
  // Most travellers take the very best route, so to take another is an event in itself. It costs
  // this much once the other is longer by clearly more than the distance.
  double second_best_cost = 1.3;
  double second_best_m = 14;
  // The weighted metres of a right angle at a junction, of one along an edge, and of leaving the
  // road that runs on through a junction.
  double right_angle_m = 70;
  double bend_m = 20;
  double turn_off_m = 35;
  // Turning round between fixes that are close in time, and where the time hides it.
  double u_turn_cost = 8;
  double hidden_u_turn_cost = 3;
  // What is left of that where the road gives no choice.
  double dead_end_share = 0.5;
  // A turn that a restriction or a barrier forbids.
  double banned_turn_cost = 5;
  // Crossing a short break in the map.
  double map_break_cost = 4.5;
  // While the signal is lost, a tunnel or a ferry counts for this share of its length.
  double covered_share = 0.3;

  // Emission

  // Beyond this many standard deviations, costs grow linearly: real errors have heavy tails.
  double tail_deviations = 2;
  // Having a fix in a tunnel.
  double covered_fix_cost = 0.15;
  // Passing over an anchor as an outlier.
  double outlier_cost = 14;
  // A sparse fix may lie in a yard that the map lacks, within this distance of the road that leads
  // there.
  double yard_cost = 8;
  double yard_m = 300;
  // Off the road, a metre counts for this many on a minor road. An anchor there costs what one on
  // the road does on average, plus what a steady drift of 2.5 standard deviations would.
  double off_road_weight = 1.6;
  double off_road_fix_cost = 1.1;
  double off_road_drift_cost = 3.5;
  // Journeys begin, end and stay indoors or in car parks, so there it costs less to leave the road.
  double door_discount = 5;

  // Search

  // Hypotheses that cost this much more than the best are dropped. The beam narrows for each one
  // that survived the last anchor, as tangles offer many ways back to the true route.
  double beam = 6;
  double beam_per_survivor = 0.5;
  double narrowest_beam = 3;
  // A route is followed only while it promises to cost no more than this beyond the best, not
  // counting this share of what its hypothesis was behind already.
  double detour_beam = 1.6;
  double lag_share = 0.7;
  // A* expects the rest of a route to weigh this much more than a straight line, as a share of a
  // minor road's weight, and to need turns that cost this much to reach the candidates.
  double crooked_share = 0.25;
  double approach_cost = 1;
  // A route that reaches an arc at this much more than another hypothesis's will not make up for it
  // by what it believes of the drift.
  double merge_margin = 1;
  // A CUSUM adds up what the best hypothesis pays beyond this share of being off the road. At the
  // threshold a better one may have been dropped, so the last seconds get wider beams.
  double cusum_allowance = 0.9;
  double cusum_threshold = 3;
  double second_look_beam = 7;
  double second_look_s = 120;

  // Confidence

  // The model is surer than it should be, by about this factor.
  double overconfidence = 1.3;
  // The likeliest route is right about half of the time between fixes that are this long apart at a
  // brisk speed: 2.5 km by car, and 500 m on foot.
  double blind_s = 100;
};

}  // namespace trodden::matching
