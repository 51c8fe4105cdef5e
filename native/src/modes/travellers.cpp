#include "trodden/travellers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trodden::modes {
namespace {

// Adds each measure's weighted log density to its function's entry of `terms`.
void add_densities(const Travellers& model, size_t kind, const double* row,
                   std::span<double> shifted, std::span<double> terms) {
  const size_t inputs = model.inputs();
  for (size_t i = 0; i < inputs; ++i) {
    shifted[i] = std::isnan(row[i]) ? 0 : row[i] - model.shift[kind * inputs + i];
  }
  for (size_t j = 0; j < model.measures; ++j) {
    const size_t own = model.conditions + j, at = kind * model.measures + j;
    if (std::isnan(row[own])) continue;
    const double* x = shifted.data();
    const double centre = std::inner_product(x, x + own, &model.mean[at * inputs], 0.0);
    const double log_scale =
        std::inner_product(x, x + model.conditions, &model.log_scale[at * model.conditions], 0.0);
    const double z = (x[own] - centre) * std::exp(-log_scale);
    const double misfit = (kDegreesOfFreedom + 1) / 2 * std::log(1 + z * z / kDegreesOfFreedom);
    terms[static_cast<size_t>(model.function[j])] -= model.weight[j] * (log_scale + misfit);
  }
}

}  // namespace

std::vector<double> log_likelihoods(const Travellers& model, std::span<const double> inputs) {
  std::vector<double> found, shifted(model.inputs()), terms(model.functions());
  for (size_t row = 0; row < inputs.size(); row += model.inputs()) {
    for (size_t kind = 0; kind < model.kinds(); ++kind) {
      std::ranges::fill(terms, 0);
      add_densities(model, kind, &inputs[row], shifted, terms);
      found.push_back(std::reduce(terms.begin(), terms.end()));
    }
  }
  return found;
}

std::vector<double> lifts(const Travellers& model, std::span<const double> inputs,
                          std::span<const double> prior, double stray) {
  // Keeps every probability above zero, so that each can be divided by.
  constexpr double kLeast = 1e-100;
  const size_t functions = model.functions(), kinds = model.kinds(), modes = prior.size();
  // Each has one more kind than the model: something else.
  std::vector<double> terms((kinds + 1) * functions), chances;
  std::vector<double> found, shifted(model.inputs()), before, after(modes);
  found.reserve(inputs.size() / model.inputs() * functions * modes);
  for (size_t row = 0; row < inputs.size(); row += model.inputs()) {
    std::ranges::fill(terms, 0);
    const auto terms_of = [&](size_t kind) {
      return std::span(terms).subspan(kind * functions, functions);
    };
    for (size_t kind = 0; kind < kinds; ++kind) {
      add_densities(model, kind, &inputs[row], shifted, terms_of(kind));
    }
    for (size_t j = 0; j < model.measures; ++j) {
      if (std::isnan(inputs[row + model.conditions + j])) continue;
      terms_of(kinds)[static_cast<size_t>(model.function[j])] += model.weight[j] * stray;
    }
    chances = model.share;
    chances.push_back(prior.back());
    before.assign(prior.begin(), prior.end());
    for (size_t function = 0; function < functions; ++function) {
      if (terms_of(kinds)[function] == 0) {
        found.insert(found.end(), modes, 1.0);
        continue;
      }
      for (size_t kind = 0; kind <= kinds; ++kind) {
        chances[kind] = chances[kind] * std::exp(terms_of(kind)[function]) + kLeast;
      }
      const double total = std::reduce(chances.begin(), chances.end());
      for (double& chance : chances) chance /= total;
      std::ranges::fill(after, kLeast);
      after.back() += chances.back();
      for (size_t kind = 0; kind < kinds; ++kind) {
        for (size_t mode = 0; mode < modes; ++mode) {
          after[mode] += chances[kind] * model.modes[kind * modes + mode];
        }
      }
      for (size_t mode = 0; mode < modes; ++mode) found.push_back(after[mode] / before[mode]);
      before = after;
    }
  }
  return found;
}

}  // namespace trodden::modes
