// One case of the random suite. Its name spells all of it out, and bench/pytorch_random.py makes the same data from
// that.
#pragma once

#include <variant>

#include "compare/row.hpp"
#include "peers/hashed.hpp"

namespace wavefold::bench {

struct random_case {
  std::string job;    ///< An operator, "evaluate", "cumsum", "top_k", "histogram" and so on.
  u64 parameter = 0;  ///< The k of a top-k, the number of bins, the width of windows, or a size of a whole job.
  std::string type;   ///< As PyTorch names it.
  std::string input;  ///< "plain", "affine", "gap", "gelu", "where", "gather", or one in key_distributions.hpp.
  std::vector<u64> extents;
  std::string layout;    ///< "dense", "transposed", "offset", "pitched" or "stepped".
  std::string grouping;  ///< "whole", "axes", "segments", "keys" or "windows".
  std::vector<int> axes = {};
  std::string spread = {};  ///< Of segments: "even", "ragged" or "power". Of keys: "uniform", "zipf" or "sorted".
  u64 groups = 0;
};

/// A field of a result: a buffer, or a number on the host.
using any_field = std::variant<double, view<std::uint8_t>, view<std::int32_t>, view<std::int64_t>, view<u64>,
                               view<half>, view<bfloat16>, view<float>, view<double>>;

struct random_call {
  std::function<std::vector<any_field>()> run;
  u64 input_bytes = 0;
  std::function<void()> reset = [] {};  ///< Before the checked call: spoils its outputs, and restores what it updates.
  bool has_checksums = false;  ///< Its results are exact, so each one's checksum is checked too, after the samples.
  bool allocates_results = true;
};

planned enter_call(const device& dev, const random_call& call);
/// `prefix` is the first two parts of its name.
row row_of(const random_case& c, const std::string& prefix);

/// `copy_floor`, `launch_floor` and `wait_floor`.
std::vector<row> floor_rows(const workload& shared);

/// The offsets of a case's segments.
std::vector<std::int64_t> offsets_of(const random_case& c);

/// Whether the job is one of those in sort_calls.cpp.
bool is_sort(const std::string& job);
/// Whether the job is one of those in row_functions.cpp.
bool is_row_function(const std::string& job);

/// Whether the case is one of those in group_calls.cpp.
bool is_group_call(const random_case& c);

/// The 64-bit key that stands for a label. It has 63 bits that vary, and no two labels share one.
inline constexpr auto id_of_label = [](auto label) {
  return cast<u64>(label) * u64{0x1e3779b97f4a7c15} & ~u64{0} >> 1;
};

/// Each makes the case's data on the device. They are defined apart so that they compile side by side.
random_call call_row_function(const random_case& drawn, const device& dev, const options& chosen);
random_call call_sort(const random_case& drawn, const device& dev, const options& chosen);
random_call call_in_groups(const random_case& drawn, const device& dev, const options& chosen);
random_call call_job(const random_case& drawn, const device& dev);
random_call call_on_floats(const random_case& drawn, const device& dev, const options& chosen);
random_call call_on_other_types(const random_case& drawn, const device& dev, const options& chosen);

}  // namespace wavefold::bench
