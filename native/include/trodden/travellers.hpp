// How well a leg's motion fits each kind of traveller, such as a runner, a town bus or a ship.
//
// A leg is a row of inputs: some conditions of the recording, and then its measures. For each kind,
// a measure follows Student's t about a linear function of the inputs before it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace trodden::modes {

constexpr double kDegreesOfFreedom = 12;

struct Travellers {
  size_t conditions, measures;
  std::vector<double> mean;       // kinds × measures × inputs: the weights of its centre
  std::vector<double> log_scale;  // kinds × measures × conditions: those of its spread
  std::vector<double> shift;      // kinds × inputs: taken from the inputs first
  std::vector<double> weight;     // for each measure, how much of its log density counts
  std::vector<int64_t> function;  // for each measure, the function that it is part of; never falls
  std::vector<double> share;      // for each kind, of all legs aboard something
  std::vector<double> modes;      // kinds × modes: which modes move like that kind, as shares

  size_t inputs() const { return conditions + measures; }
  size_t kinds() const { return share.size(); }
  size_t functions() const { return static_cast<size_t>(function.back()) + 1; }
};

// Legs × kinds: the weighted log density of the measures, less a constant. NaNs are left out.
std::vector<double> log_likelihoods(const Travellers& travellers, std::span<const double> inputs);

// Legs × functions × modes: by what factor each function's measures multiply the probability of
// each mode, from `prior` on. The last mode is "none of these". In it, every measure has the log
// density `stray`, which is negative. A function with only NaNs has all factors 1.
std::vector<double> lifts(const Travellers& travellers, std::span<const double> inputs,
                          std::span<const double> prior, double stray);

}  // namespace trodden::modes
