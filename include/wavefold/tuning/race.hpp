// Timing settings against each other in turns, so that a drifting clock or a busy neighbour touches all alike.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "wavefold/core/immovable.hpp"
#include "wavefold/tuning/rows.hpp"

namespace wavefold::detail::tuning {

inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The time of settings that cannot take an input in one piece. It is finite for the sake of -ffast-math.
inline constexpr double never = 1e30;

/// A reduction on private data that settings can be tried on.
class benchmark : immovable {
 public:
  virtual ~benchmark() = default;

  /// Builds what the settings need and gives them as they would run. Nothing if the device cannot run them.
  virtual std::optional<settings> prepare(const settings& wanted) = 0;
  /// Whether prepared settings reproduce known answers.
  virtual bool verify(const settings& prepared) = 0;
  /// One sample of what a call costs, the host's part included.
  virtual double seconds(const settings& prepared, size_class size) = 0;
};

struct runner {
  wavefold::settings settings;
  std::vector<double> samples = {};  ///< In rising order.
  bool dropped = false;

  void add(double sample) { samples.insert(std::upper_bound(samples.begin(), samples.end(), sample), sample); }
  double median() const { return samples[samples.size() / 2]; }
  double lower_quartile() const { return samples[(samples.size() - 1) / 4]; }
  double upper_quartile() const { return samples[samples.size() - 1 - (samples.size() - 1) / 4]; }
};

struct race_rules {
  u32 rounds = 7;
  double least_gain = 0.01;  ///< A smaller gain is not worth leaving the default for, however steady.
};

/// Fewer samples than this say nothing about noise.
inline constexpr std::size_t least_samples = 3;

/// Ends early once `out_of_time`, or when the first runner, the holder, has no challenger left.
inline void race(benchmark& t, size_class size, std::vector<runner>& field, const race_rules& rules,
                 const std::function<bool()>& out_of_time) {
  for (u32 round = 0; round < rules.rounds; ++round) {
    double best = 0;
    for (runner& r : field) {
      if (r.dropped) continue;
      if (out_of_time()) return;
      r.add(t.seconds(r.settings, size));
      if (best == 0 || r.median() < best) best = r.median();
    }
    // One sample may be a hiccup. After that, a loser is one whose best is clearly worse than the leader's usual.
    if (round == 0) continue;
    bool contested = false;
    for (std::size_t i = 1; i < field.size(); ++i) {
      field[i].dropped = field[i].dropped || field[i].samples[0] > best * (round == 1 ? 1.1 : 1.03);
      contested = contested || !field[i].dropped;
    }
    if (!contested) return;
  }
}

/// The gain must be worth having, and larger than the noise: the middle halves of the samples may not overlap.
inline bool beats(const runner& challenger, const runner& holder, const race_rules& rules) {
  return challenger.samples.size() >= least_samples && challenger.upper_quartile() < holder.lower_quartile() &&
         challenger.median() < holder.median() * (1 - rules.least_gain);
}

}  // namespace wavefold::detail::tuning
