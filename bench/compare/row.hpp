// A row of the comparison: its work for the library and the peers, its right answer, and its targets.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include <wavefold/wavefold.hpp>

#include "peers/peer.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace wavefold::bench {

inline constexpr const char* our_library = "Wavefold";
inline constexpr int full_size = 28;  ///< The targets are set for 2^28 floats.

/// The error that a floating-point sum of positive terms is promised to stay within.
inline constexpr double float_tolerance = 128 * 0x1p-23;
inline constexpr double double_tolerance = 128 * 0x1p-52;

/// For a row with no plan to report its scratch.
inline constexpr u64 no_scratch_limit = ~u64{0};

struct expected_field {
  std::vector<double> values;
  double tolerance = float_tolerance;  ///< Relative.
  double least_scale = 0;              ///< The error of a smaller value is taken relative to this.
};

enum class timing { queued, to_host };

/// The least ratio of our bytes a second to another's.
struct target {
  double least = 1;
  std::string library;       ///< `our_library`, or the name of an `alternative`, means the same device.
  std::string row = {};      ///< Where the other is timed, if not in this row.
  double noise = 0;          ///< A shortfall that still counts, as "within noise".
  std::string backend = {};  ///< The only one that it is set for, if any.
  bench::timing timing = timing::queued;
  bool on_cpu = false;       ///< Every other target is for a GPU.
  bool anywhere = false;     ///< It holds for every device and size.
  double spare_seconds = 0;  ///< A call that takes at most this much longer than the other's meets it too.
};

/// The most that one call of ours may take, on a GPU at full size.
struct budget {
  enum class unit { microseconds, launches, scratch_bytes };
  unit of;
  double most;
  std::string backend = {};  ///< The only one that it is set for, if any.
};

struct planned {
  contender entry;
  std::optional<plan_report> report = {};
  u64 bytes = 0;            ///< For a row that learns them from its call.
  u64 allocated_bytes = 0;  ///< Of the results that each call allocates, which are not its scratch.
};

using entry_maker = std::function<planned(const device&, const options&)>;

/// Another use of our own library, timed on each device for a target to refer to. It gives the row's answer.
struct alternative {
  std::string name;
  entry_maker make;
};

/// A peer's contenders for one row, for work that no `task` names.
using peer_maker = std::function<std::vector<contender>()>;

/// Name a function of peers/cuda/ only under `if constexpr (with_cuda)`.
#ifdef WAVEFOLD_WITH_CUDA
inline constexpr bool with_cuda = true;
#else
inline constexpr bool with_cuda = false;
#endif

struct row {
  std::string name;
  u64 bytes = 0;  ///< Read and written by one call.
  entry_maker ours;
  std::function<std::vector<expected_field>()> reference;
  std::vector<job> jobs = {};
  std::vector<target> targets = {};
  u64 scratch_limit = u64{1} << 20;
  double peer_tolerance = 1e-3;  ///< Peers promise no bound on their error, and none of them is exact.
  std::vector<alternative> alternatives = {};
  peer_maker cuda_peers = {};  ///< Called only if CUDA has the device.
  peer_maker host_peers = {};  ///< A row that has these runs on the `host` device alone.
  /// `launch_floor` or `wait_floor`, if only memory should bound the row. Its floor is then that row's time, plus its
  /// bytes at the speed of `copy_floor`.
  std::string floor = {};
  std::vector<budget> budgets = {};
};

inline constexpr const char* copy_floor = "floor/copy";
inline constexpr const char* launch_floor = "floor/launch";
inline constexpr const char* wait_floor = "floor/wait";

template <class T, class Function>
std::shared_ptr<dataset> make_dataset(u64 count, Function value_at) {
  return std::make_shared<dataset>(count, sizeof(T), [=](void* memory) {
    in_parallel(count, [&](u64 first, u64 last) {
      for (u64 i = first; i < last; ++i) static_cast<T*>(memory)[i] = value_at(i);
    });
  });
}

template <class T>
std::shared_ptr<dataset> uniform(u64 count, u64 seed) {
  using real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  return make_dataset<T>(count, [seed](u64 i) { return static_cast<real>(random_unit(seed, i)); });
}

inline std::shared_ptr<dataset> random_bytes(u64 count, u64 seed) {
  return make_dataset<std::uint8_t>(count, [seed](u64 i) { return static_cast<std::uint8_t>(random_bits(seed, i)); });
}

/// What the suites share. A dataset is freed with the last row that holds it.
struct workload {
  explicit workload(int log2) : size(log2), count(u64{1} << log2), floats(uniform<float>(count + 16, 1)) {}

  /// The row that shares of our own speed refer to.
  std::string flat_sum() const { return "sum/2^" + std::to_string(size); }
  target share_of_flat_sum(double least) const { return {least, our_library, flat_sum()}; }

  int size;
  u64 count;
  std::shared_ptr<dataset> floats;
  u64 seed = 1;          ///< Of the random suite's cases.
  bool on_h200 = false;  ///< Its memory outruns its arithmetic, so one target is lower there.
};

/// As fast as the peer, where 2% is within noise.
inline target level_with(const std::string& library) { return {.least = 1, .library = library, .noise = 0.02}; }

/// Each is defined in the file of its name, and listed in suites.hpp.
using suite_maker = std::vector<row>(const workload&);

}  // namespace wavefold::bench
