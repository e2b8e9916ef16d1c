// What <wavefold/sequence.hpp> asks of the engine, and what it reports.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wavefold/api/engine.hpp"

namespace wavefold {

struct sequence_report {
  std::uint64_t launches = 0;         ///< Of one replay. On the host device, each call counts as one.
  std::uint64_t scratch_bytes = 0;    ///< What all its calls share.
  std::uint64_t temporary_bytes = 0;  ///< Of the buffers that were made inside the capture, kept or dropped.
};

struct timed_launch {
  std::string name;  ///< The algorithm, the family and the operator, such as "reduce_rows_sum".
  double seconds = 0;
};

namespace detail {

/// Defined in `engine/sequence.hpp`. A null one is that of an empty sequence.
class sequence_engine;
using sequence_ptr = std::shared_ptr<const sequence_engine>;

// engine/capture.hpp
WAVEFOLD_ENGINE_ENTRY sequence_ptr capture_calls(const std::shared_ptr<device_engine>& device,
                                                 const std::function<void()>& calls);
// engine/sequence.hpp
WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::completion> replay(const sequence_ptr& captured, u64 times);
WAVEFOLD_ENGINE_ENTRY const sequence_report& report_of(const sequence_ptr& captured);
// engine/profile.hpp
WAVEFOLD_ENGINE_ENTRY std::vector<timed_launch> profile_calls(device_engine& device,
                                                              const std::function<void()>& calls);

}  // namespace detail
}  // namespace wavefold
