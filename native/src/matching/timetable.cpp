#include "trodden/matching/timetable.hpp"

#include <algorithm>

namespace trodden::matching {

// A place is left this far beyond where it is reached. The margin is for rounding.
constexpr double kMarginM = 0.06;

void Timetable::add(const Fix& fix, double along_m, bool is_on_road) {
  bool is_unseen = fix.before == Movement::kUnseen;
  if (!knots_.empty()) {
    const Knot last = knots_.back();
    along_m = std::max(along_m, last.along_m);
    // The stay is taken to be off the road if it can be, and else where the last fix was: a
    // receiver that is switched on misses the start of the trip.
    if (is_stay(model_, along_m - last.along_m, fix.time_s - last.time_s)) {
      const double travel_s = (along_m - last.along_m) / model_.pace.usual_mps;
      is_unseen = true;
      knots_.push_back(is_on_road ? Knot{last.along_m, fix.time_s - travel_s, true}
                                  : Knot{along_m, last.time_s + travel_s, true});
    }
  }
  knots_.push_back({along_m, fix.time_s, is_unseen});
}

double Timetable::time_at(double along_m) {
  while (after_ + 1 < knots_.size() && knots_[after_].along_m < along_m) before_ = after_++;
  const Knot &a = knots_[before_], &b = knots_[after_];
  if (along_m >= b.along_m) return b.time_s;
  if (along_m <= a.along_m) return a.time_s;
  return a.time_s + (b.time_s - a.time_s) * (along_m - a.along_m) / (b.along_m - a.along_m);
}

void Timetable::fill_in(MatchedEdge& pass, const Traversal& traversal, double start_m,
                        const MatchedEdge* follows, bool is_last) {
  const double length_m = traversal.to_m - traversal.from_m;
  if (traversal.starts_at_stay) {
    pass.enter_s = time_at(start_m + kMarginM);
  } else {
    pass.enter_s = follows ? follows->exit_s : time_at(start_m - 1e-6);
  }

  time_at(start_m + length_m / 2);
  const double between_m = knots_[after_].along_m - knots_[before_].along_m;
  const double blind = between_m / (model_.parameters.blind_s * model_.pace.brisk_mps);
  pass.confidence /= 1 + blind * blind;
  pass.guessed = knots_[after_].is_unseen && between_m > length_m / 2;

  // A short stop at the very end counts on the last pass, and a stay on none.
  const double beyond_m = traversal.ends_at_stay ? -kMarginM : is_last ? 1e-6 : 0;
  pass.exit_s = std::max(pass.enter_s, time_at(start_m + length_m + beyond_m));
}

}  // namespace trodden::matching
