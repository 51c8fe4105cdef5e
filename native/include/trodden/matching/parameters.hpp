// The numbers of the model. Costs are in nats: a cost of 1 makes a route e times less likely.
#pragma once

namespace trodden::matching {

// How a profile's travellers behave. `domain/profiles.py` describes each field.
struct Pace {
  double usual_mps, brisk_mps, top_mps, minor_road_weight, turn_weight, leave_cost;
};

struct Parameters {
  // Noise

  // What to expect of a receiver before its track is seen, and the variance of the logarithm of
  // each of drift², scatter² and time among receivers.
  double usual_drift_m = 5.1;
  double usual_scatter_m = 1.5;
  double usual_drift_s = 49;
  double drift_spread = 2.5;
  double scatter_spread = 6;
  double drift_s_spread = 0.3;
  // Lanes, pavements and the map's own errors keep even a perfect receiver about this far from the
  // line. That offset is forgotten over the second distance.
  double map_error_m = 3.4;
  double map_error_range_m = 210;
  // Fast roads are wider and are drawn more coarsely. At this speed that adds so many times the
  // track's usual offset from the roads, up to a limit.
  double fast_offsets = 3;
  double fast_map_error_m = 14;
  double fast_mps = 20;
  // Corners are cut, and a road has a width, whatever the receiver.
  double least_scatter_m = 4.8;
  // The chance, for each metre that a fix is off its road and each other edge within 50 m, that it
  // is nearer to the other.
  double crowding_per_m = 0.005;
  // Where the offset from the roads and the roughness disagree, the offset is in doubt by this
  // share of the difference.
  double offset_doubt = 1;
  // To assume too little drift does more harm than to assume too much, so it is raised by this.
  double drift_margin = 1.08;
  // A traveller's velocity changes by about its own size in this time.
  double manoeuvre_s = 30;
  // Nothing is learnt from a lag at which that moves a fix this far.
  double most_manoeuvre_m = 30;

  // Anchors

  // They are at least this far apart: in metres, in multiples of the noise, and in seconds.
  double spacing_m = 14;
  double spacing_noises = 2.4;
  double spacing_s = 4;
  // However slow the traveller, anchors are no further apart than this.
  double longest_wait_s = 30;
  // No road is a candidate beyond this distance plus so many times the noise.
  double radius_m = 41;
  double radius_noises = 3;
  // A stated accuracy worse than this says no more than that the fix is useless.
  double worst_accuracy_m = 200;

  // Stays

  // To stand this long is a stay. Indoors, fixes then wander at up to this speed and this far.
  double stay_s = 300;
  double stay_drift_mps = 0.2;
  double stay_drift_m = 100;
  // Traffic takes up to this many times the usual time. A slower step holds a stay.
  double crawl_ratio = 6;
  // Off the road, a stay covers as much ground as this time takes at the usual speed.
  double yard_s = 20;

  // The distance travelled between anchors

  // Its standard deviation, as a share of it: where the fixes show the way, and where they hide it.
  double advance_share = 0.33;
  double hidden_advance_share = 0.55;
  // Noise adds this share of its variance to that, since the expectation came from noisy fixes.
  double advance_noise_share = 0.25;
  // Fixes this long apart can hide a loop, a hairpin or a U-turn.
  double hiding_s = 15;
  // The distance is then in doubt by this many times what the chord lacks of the usual.
  double hidden_doubt = 2;
  // And routes are judged as if the step were longer by this share of that.
  double hidden_share = 0.6;
  // Only a route this direct may call for more than a brisk speed. It may even outrun the profile
  // if it is short, since clocks stutter.
  double direct_share = 1.5;
  double longest_hasty_step_m = 400;
  // Without times, a route may be this many times as long as the step that it explains.
  double untimed_detours = 4;

  // Route choice

  // A route is e times less likely for each so many weighted metres by which it is longer than
  // another. Over a long step, people stray further: by this share of the step, up to a limit.
  double detour_m = 190;
  double detour_share = 0.24;
  double most_detour_m = 700;
  // The class of a road counts for this share where the fixes show the way, and fully where they
  // hide it.
  double seen_class_share = 0.5;
  // The weighted metres of a right angle at a junction, of one along an edge, and of leaving the
  // road that runs on through a junction.
  double right_angle_m = 88;
  double bend_m = 18;
  double turn_off_m = 24;
  // Most travellers take the very best route, so to take another is an event in itself. It costs
  // this much once the other is longer by clearly more than the distance.
  double second_best_cost = 1.1;
  double second_best_m = 11;
  // Nearby the best route is the shortest, and further off the simplest. So in this comparison
  // turns count up to so many times, and half of that over a step of the second length.
  double turn_share = 1.7;
  double turn_share_m = 960;
  // Turning round between fixes that are close in time, and where the time hides it.
  double u_turn_cost = 8;
  double hidden_u_turn_cost = 2.4;
  // A position may be corrected backwards by this many of its standard deviations. More is a
  // U-turn.
  double backward_deviations = 3;
  // Nobody has turned round whose next anchor lies this straight ahead.
  double straight_on_cosine = 0.3;
  // A turn that a restriction or a barrier forbids.
  double banned_turn_cost = 5;
  // Crossing a short break in the map.
  double map_break_cost = 4.5;
  // A silence of this many usual steps is a lost signal. A tunnel or a ferry then counts for this
  // share of its length.
  double gap_steps = 2.5;
  double covered_share = 0.3;

  // Emission

  // Beyond this many standard deviations, costs grow linearly: real errors have heavy tails.
  double tail_deviations = 2.8;
  // Having a fix in a tunnel.
  double covered_fix_cost = 0.15;
  // Passing over an anchor as an outlier.
  double outlier_cost = 14;
  // A sparse fix may lie in a yard that the map lacks, within this distance of the road that leads
  // there.
  double yard_cost = 8;
  double yard_m = 300;
  // Off the road, a metre counts for this many on a minor road. An anchor there costs what one on
  // the road does on average, plus what a steady drift of 2.6 standard deviations would.
  double off_road_weight = 2.9;
  double off_road_fix_cost = 1.1;
  double off_road_drift_cost = 3.4;
  // Journeys begin, end and stay indoors or in car parks. There, to leave the road costs less.
  double door_discount = 5;
  // Leaving the map is costly, so a hypothesis clings to the road for as long as it can pass the
  // distance off as drift. Within this many standard deviations, it is believed.
  double clinging_noises = 2;
  // It clings for no further than this many times the radius of the candidates.
  double clinging_radii = 4;

  // Search

  // Hypotheses that cost this much more than the best are dropped.
  double beam = 4.2;
  // A route is followed only while it promises to cost no more than this beyond the best, not
  // counting what its hypothesis was behind already.
  double detour_beam = 1.5;
  // Once the best is found, runners-up are sought among as many arcs again, and so many more.
  double patience = 40;
  // A* expects the rest of a route to weigh this much more than a straight line, as a share of a
  // minor road's weight, and to need turns that cost this much to reach the candidates.
  double crooked_share = 0.16;
  double approach_cost = 1.1;
  // The turns towards the candidates are yet to be paid for from well over this far beyond them.
  double approach_m = 50;
  // A route that reaches an arc at this much more than another hypothesis's will not make up for it
  // by what it believes of the drift.
  double merge_margin = 0.7;
  // Positions this close on one arc differ only by the noise.
  double same_place_m = 30;
  // Roads are looked up only while being off them is within this cost of the best hypothesis.
  double rejoin_margin = 5;
  // A CUSUM adds up what the best hypothesis pays beyond this share of being off the road. At the
  // threshold a better one may have been dropped, so the last seconds get a second look, with
  // beams that are so much wider and so many times the patience.
  double cusum_allowance = 0.9;
  double cusum_threshold = 3;
  double second_look_s = 240;
  double second_look_beam = 8;
  double second_look_patience = 6;

  // Confidence

  // The model is surer than it should be, by about this factor.
  double overconfidence = 1.3;
  // The likeliest route is right about half of the time between fixes that are this long apart at a
  // brisk speed: 3.5 km by car, and 500 m on foot.
  double blind_s = 100;
};

}  // namespace trodden::matching
