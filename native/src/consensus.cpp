#include "trodden/consensus.hpp"

#include <array>

namespace trodden {
namespace {

// Each search starts close to its answer, and the caller votes again afterwards.
constexpr int kRounds = 4;

// Votes are 4 m apart along a pass, so even a perfect one scatters. And a pass that happens to
// lie on the line must not outvote the rest.
constexpr double kLeastVarianceM2 = 4.0;

double distance2(Point a, Point b) { return dot(a - b, a - b); }

// Moves each point to the mean of its votes under weight(pass, vote, squared residual), repeatedly.
template <class Weight>
Consensus reweighted_means(std::span<const Vote> votes, std::span<const double> shares,
                           LineView start, Weight weight) {
  const size_t size = start.size();
  Consensus found{Line(start.begin(), start.end()), {}};
  for (int round = 0; round < kRounds; ++round) {
    Line pull(size);
    found.precision.assign(size, 0.0);
    for (size_t pass = 0; pass < shares.size(); ++pass) {
      if (shares[pass] == 0) continue;
      for (size_t i = 0; i < size; ++i) {
        const Vote& vote = votes[pass * size + i];
        const Point off = vote.at - found.line[i];
        const double w = weight(pass, vote, dot(off, off));
        pull[i] = pull[i] + off * w;
        found.precision[i] += w;
      }
    }
    for (size_t i = 0; i < size; ++i) {
      found.line[i] = found.line[i] + pull[i] * (1 / found.precision[i]);
    }
  }
  return found;
}

// The median squared residual of one pass's votes, but for those on long chords.
double scatter_m2(std::span<const Vote> row, LineView line) {
  constexpr size_t kEvery = 3;  // neighbouring residuals are nearly the same
  std::vector<double> residuals;
  residuals.reserve(line.size() / kEvery + 1);
  for (size_t i = 0; i < line.size(); i += kEvery) {
    if (row[i].interpolation_m <= kTrustedInterpolationM)
      residuals.push_back(distance2(row[i].at, line[i]));
  }
  if (residuals.empty()) return 0;
  const auto middle = residuals.begin() + std::ssize(residuals) / 2;
  std::ranges::nth_element(residuals, middle);
  return *middle;
}

// The upper half of a symmetric matrix with five diagonals: row i holds columns i to i + 2.
using Bands = std::vector<std::array<double, 3>>;

Line solve(Bands matrix, Line values) {
  const size_t size = values.size();
  for (size_t i = 0; i < size; ++i) {
    for (size_t k = 1; k < 3 && i + k < size; ++k) {
      const double factor = matrix[i][k] / matrix[i][0];
      for (size_t c = k; c < 3; ++c) matrix[i + k][c - k] -= factor * matrix[i][c];
      values[i + k] = values[i + k] - values[i] * factor;
    }
  }
  for (size_t i = size; i-- > 0;) {
    for (size_t k = 1; k < 3 && i + k < size; ++k) {
      values[i] = values[i] - values[i + k] * matrix[i][k];
    }
    values[i] = values[i] * (1 / matrix[i][0]);
  }
  return values;
}

}  // namespace

Line geometric_medians(std::span<const Vote> votes, std::span<const double> shares, LineView line) {
  const auto weight = [&](size_t pass, const Vote& vote, double residual2) {
    return shares[pass] /
           std::sqrt(residual2 + kLeastVarianceM2 + interpolation_variance(vote.interpolation_m));
  };
  return reweighted_means(votes, shares, line, weight).line;
}

Consensus student_means(std::span<const Vote> votes, std::span<const double> shares, LineView line,
                        double degrees_of_freedom) {
  std::vector<double> variance;
  for (size_t pass = 0; pass < shares.size(); ++pass) {
    const auto row = votes.subspan(pass * line.size());
    variance.push_back(shares[pass] > 0 ? kLeastVarianceM2 + scatter_m2(row, line) : 0);
  }
  const auto weight = [&](size_t pass, const Vote& vote, double residual2) {
    const double expected = variance[pass] + interpolation_variance(vote.interpolation_m);
    return shares[pass] * (degrees_of_freedom + 1) / (degrees_of_freedom * expected + residual2);
  };
  return reweighted_means(votes, shares, line, weight);
}

Line smooth(LineView line, std::span<const double> precision, double stiffness, double corner_m) {
  constexpr std::array kBend{1.0, -2.0, 1.0};
  Line weighted, smoothed(line.begin(), line.end());
  for (size_t i = 0; i < line.size(); ++i) weighted.push_back(line[i] * precision[i]);
  for (int round = 0; round < kRounds; ++round) {
    Bands matrix;
    for (const double weight : precision) matrix.push_back({weight, 0, 0});
    for (size_t i = 0; i + 2 < line.size(); ++i) {
      const double bend_m = norm(smoothed[i] - smoothed[i + 1] * 2 + smoothed[i + 2]);
      const double cost = stiffness * corner_m / std::max(bend_m, corner_m);
      for (size_t r = 0; r < 3; ++r) {
        for (size_t c = r; c < 3; ++c) matrix[i + r][c - r] += cost * kBend[r] * kBend[c];
      }
    }
    smoothed = solve(std::move(matrix), weighted);
  }
  return smoothed;
}

}  // namespace trodden
