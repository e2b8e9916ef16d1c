// Checks a row's contenders and times them in turns.
#pragma once

#include "compare/row.hpp"

namespace wavefold::bench {

struct measurement {
  double seconds = 0;  ///< The median for one call. 0 if it was not timed.
  double spread = 0;   ///< The interquartile range over the median.
};

struct result {
  std::string row;
  u64 bytes = 0;
  std::string library;
  std::string variant;
  std::optional<plan_report> report = {};  ///< Of our own contenders.
  measurement queued = {};
  measurement to_host = {};
  double error = 0;                         ///< The largest relative one.
  std::string failure = {};                 ///< Why it gave no answer, or a wrong one.
  std::string device = {};                  ///< The id of the one that our library ran on. Empty for a peer.
  std::vector<timed_launch> launches = {};  ///< Of one call of ours.
  std::optional<u64> scratch_bytes = {};    ///< Of that call when captured, if the row has a budget for them.

  double bytes_per_second(timing how) const {
    const double seconds = (how == timing::queued ? queued : to_host).seconds;
    return seconds > 0 ? static_cast<double>(bytes) / seconds : 0;
  }
};

struct entrants {
  std::vector<device> devices;
  std::vector<peer> peers = {};
  std::vector<std::string> settings = {};  ///< Each is tried on each device, beside the library's own choice.
  int rounds = 7;
  bool has_cuda = false;
  bool alone = false;  ///< No peer is wanted.
};

/// Whatever goes wrong with one contender is its `failure`, and the others go on.
std::vector<result> race(const row& work, const entrants& field);

}  // namespace wavefold::bench
