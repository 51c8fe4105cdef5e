#include "trodden/forks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace trodden {
namespace {

constexpr double kUnusual = 1.4;
constexpr int64_t kHalf = 3;  // of a swing, in blocks
constexpr std::array<double, 2 * kHalf> kShape{0.2588, 0.7071, 0.9659, 0.9659, 0.7071, 0.2588};

// What each of eight blocks about an edge adds to a swing's height, and the height's precision.
struct Filter {
  std::array<double, 2 * kHalf + 2> weights{};
  double information = 0;
};

// The shape times the inverse of the drift's covariance, which has 1 + ρ² on its diagonal, but 1 at
// both ends, and -ρ beside it. Blocks beyond the line's ends weigh nothing.
Filter matched_filter(int64_t edge, int64_t blocks, double rho) {
  const auto shape = [&](int64_t block) {
    const int64_t k = block - edge + kHalf;
    return block >= 0 && block < blocks && k >= 0 && k < 2 * kHalf ? kShape[k] : 0;
  };
  Filter filter;
  for (int64_t k = 0; k < std::ssize(filter.weights); ++k) {
    const int64_t block = edge - kHalf - 1 + k;
    if (block < 0 || block >= blocks) continue;
    const double diagonal = block == 0 || block == blocks - 1 ? 1 : 1 + rho * rho;
    filter.weights[k] = diagonal * shape(block) - rho * (shape(block - 1) + shape(block + 1));
    filter.information += filter.weights[k] * shape(block);
  }
  for (double& weight : filter.weights) weight /= filter.information;
  return filter;
}

// Sums along the rows, stored by column so that all passes are worked on together.
template <class T>
std::vector<double> running_sums(std::span<const T> table, size_t rows) {
  const size_t width = table.size() / rows;
  std::vector<double> sums((width + 1) * rows);
  for (size_t i = 0; i < width; ++i) {
    for (size_t k = 0; k < rows; ++k)
      sums[(i + 1) * rows + k] = sums[i * rows + k] + table[k * width + i];
  }
  return sums;
}

struct Value {
  double value, count, variance;
  std::array<double, 2> chance, heed{1, 1};
};

double otsu_cut(std::vector<Value> values) {
  std::ranges::sort(values, {}, &Value::value);
  double total = 0, sum = 0, below = 0, sum_below = 0, best = -1, cut = 0;
  for (const Value& each : values) total += each.count, sum += each.count * each.value;
  for (const Value& each : values) {
    below += each.count, sum_below += each.count * each.value;
    const double pull = sum_below * total - sum * below;
    const double between = pull * pull / (below * (total - below) + 1e-9);
    if (between > best) best = between, cut = each.value;
  }
  return cut;
}

struct Fit {
  double log_likelihood;
  std::array<double, 2> means;
};

// From each value's chance of being in each group, which it updates.
Fit fitted(std::vector<Value>& values, size_t groups, const MixtureModel& model) {
  const double freedom = model.degrees_of_freedom, prior = model.usual_count * model.usual_scale;
  Fit fit{};
  for (int round = 1; round <= model.iterations; ++round) {
    std::array<double, 2> sizes{};
    double squares = prior;
    for (size_t g = 0; g < groups; ++g) {
      double weights = 1e-12, sum = 0, sum2 = 0;
      for (const Value& each : values) {
        const double weight = each.chance[g] * each.count * each.heed[g] / each.variance;
        weights += weight, sum += weight * each.value, sum2 += weight * each.value * each.value;
        sizes[g] += each.chance[g] * each.count;
      }
      const double mean = g && !std::isnan(model.upper_mean) ? model.upper_mean : sum / weights;
      fit.means[g] = mean;
      squares += sum2 - 2 * mean * sum + mean * mean * weights;
    }
    const double total = sizes[0] + sizes[1], counted = total + model.usual_count;
    const double scale = std::max(squares / counted, model.least_scale);
    const bool last = round == model.iterations;
    fit.log_likelihood = -(counted * std::log(scale) + prior / scale) / 2;
    for (Value& each : values) {
      std::array<double, 2> density{};
      for (size_t g = 0; g < groups; ++g) {
        const double off = each.value - fit.means[g];
        each.heed[g] = (freedom + 1) / (freedom + off * off / (each.variance * scale));
        if (groups == 1 && !last)
          density[g] = 1;
        else
          density[g] =
              sizes[g] / total * std::pow(float(each.heed[g]), float(freedom + 1) / 2) + 1e-300;
      }
      const double both = density[0] + density[1];
      each.chance = {density[0] / both, density[1] / both};
      if (last) fit.log_likelihood += each.count * std::log(both);
    }
  }
  return fit;
}

}  // namespace

std::vector<Swing> swings(std::span<const double> offset_m, std::span<const bool> at_fix,
                          std::span<const bool> on_path, std::span<const double> weights,
                          double correlation, double block) {
  const size_t passes = weights.size();
  const auto width = static_cast<int64_t>(offset_m.size() / passes);
  const auto sums = running_sums(offset_m, passes), fixes = running_sums(at_fix, passes),
             kept = running_sums(on_path, passes);
  std::vector<Swing> found;
  for (; block * 1.5 < width; block *= 1.5) {
    const int64_t blocks = std::max<int64_t>(std::llround(width / block), 2);
    const auto point = [&](int64_t edge) {
      return std::clamp<int64_t>(edge, 0, blocks) * width / blocks;
    };
    const double rho = std::pow(correlation, static_cast<double>(width) / blocks);
    std::vector<double> heights((blocks + 1) * passes), spreads, informations;
    for (int64_t edge = 0; edge <= blocks; ++edge) {
      const Filter filter = matched_filter(edge, blocks, rho);
      double* height = &heights[edge * passes];
      for (int64_t j = 0; j < std::ssize(filter.weights); ++j) {
        const int64_t from = point(edge - kHalf - 1 + j), to = point(edge - kHalf + j);
        const double weight = from < to ? filter.weights[j] / (to - from) : 0;
        for (size_t k = 0; k < passes; ++k)
          height[k] += weight * (sums[to * passes + k] - sums[from * passes + k]);
      }
      const int64_t start = point(edge - 2), stop = point(edge + 2);
      const int64_t first = point(edge - kHalf - 1), last = point(edge + kHalf + 1);
      double squares = 0, total = 1e-9;
      for (size_t k = 0; k < passes; ++k) {
        if (fixes[stop * passes + k] > fixes[start * passes + k] &&
            kept[last * passes + k] - kept[first * passes + k] == last - first) {
          squares += weights[k] * height[k] * height[k], total += weights[k];
        } else {
          height[k] = NAN;
        }
      }
      spreads.push_back(squares / total * filter.information);
      informations.push_back(filter.information);
    }
    std::vector<double> ranked = spreads;
    std::ranges::nth_element(ranked, ranked.begin() + blocks / 2);
    for (int64_t edge = 0; edge <= blocks; ++edge) {
      const double spread = spreads[edge];
      // A fork adds to the usual spread, unless it is so long that it is the usual spread.
      if (blocks > 3 * kHalf && spread < kUnusual * ranked[blocks / 2]) continue;
      if (spread == 0 || (edge > 0 && spread < spreads[edge - 1]) ||
          (edge < blocks && spread <= spreads[edge + 1]))
        continue;
      const auto row = heights.begin() + edge * passes;
      found.push_back({point(edge - 2),
                       point(edge + 2),
                       ranked[blocks / 2] / informations[edge],
                       {row, row + passes}});
    }
  }
  return found;
}

Groups two_groups(const Sample& sample, const MixtureModel& model) {
  std::vector<Value> values;
  for (size_t k = 0; k < sample.values.size(); ++k) {
    if (std::isnan(sample.values[k])) continue;
    values.push_back({sample.values[k], sample.counts[k], sample.variances[k], {1, 0}});
  }
  Groups groups{0, 0, std::vector<uint8_t>(sample.values.size())};
  if (values.size() < 2) return groups;
  const double cut = std::isnan(model.upper_mean) ? otsu_cut(values) : model.upper_mean / 2;
  const Fit one = fitted(values, 1, model);
  for (Value& each : values) {
    const double upper = each.value > cut ? 0.99 : 0.01;
    each.chance = {1 - upper, upper}, each.heed = {1, 1};
  }
  const Fit two = fitted(values, 2, model);
  groups.evidence = two.log_likelihood - one.log_likelihood;
  groups.apart = two.means[1] - two.means[0];
  auto next = values.begin();
  for (size_t k = 0; k < sample.values.size(); ++k) {
    if (!std::isnan(sample.values[k])) groups.upper[k] = next++->chance[1] > 0.5;
  }
  return groups;
}

}  // namespace trodden
