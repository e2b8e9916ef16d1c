// Tuning rows as plain data: which devices and workloads a row is for, and which row is nearest to a workload.
#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wavefold/core/capabilities.hpp"
#include "wavefold/core/settings.hpp"

namespace wavefold::detail::tuning {

struct workload {
  kernel_family family = {};
  u32 element_bytes = 4;
  u32 state_bytes = 4;
  u64 input_bytes = 0;
};

/// Inputs below 64 KiB, 1 MiB, 16 MiB and 256 MiB, and the rest.
enum class size_class { tiny, small_input, medium, large, huge };
inline constexpr u32 size_classes = 5;

/// The size at which a class is timed: 16 KiB to 1 GiB, each in the middle of its class.
constexpr u64 typical_bytes(size_class size) { return u64{1} << (14 + 4 * static_cast<int>(size)); }

constexpr size_class class_of(u64 input_bytes) {
  u32 size = 0;
  while (size + 1 < size_classes && input_bytes >= 4 * typical_bytes(static_cast<size_class>(size))) ++size;
  return static_cast<size_class>(size);
}

enum class origin { measured, published, by_default };

struct row {
  std::optional<kernel_family> family = {};  ///< Empty for any.
  u32 element_bytes = 4;
  u32 state_bytes = 4;
  size_class size = size_class::large;
  tuning::origin origin = origin::measured;
  wavefold::settings settings = {};

  /// Equal for rows of the same workload. A table's sizes of element and state are at most 2^16.
  u64 workload_key() const {
    const u64 place = family ? static_cast<u64>(*family) + 1 : 0;
    return ((place << 20 | element_bytes) << 20 | state_bytes) << 4 | static_cast<u64>(size);
  }
  friend bool operator==(const row&, const row&) = default;
};

/// Names some devices. An empty field admits all.
struct selector {
  std::string backend = {};
  std::string kind = {};  ///< "cpu" or "gpu".
  std::string vendor = {};
  std::string architecture = {};
  std::string driver = {};  ///< Any part of the driver's name, as a CPU driver names its device after the processor.
  std::string name = {};

  bool is_generic() const { return name.empty() && driver.empty(); }

  /// 0 if the device is not admitted, else the higher the more narrowly it is named.
  u32 closeness(const device_info& device) const {
    u32 score = 1;
    u32 weight = 1;
    const auto consider = [&](const std::string& field, bool matches) {
      weight *= 2;
      if (!field.empty()) score = matches && score != 0 ? score + weight : 0;
    };
    consider(backend, backend == device.backend);
    consider(kind, (kind == "cpu") == (device.kind == device_kind::cpu));
    consider(vendor, vendor == device.vendor);
    consider(architecture, architecture == device.architecture);
    consider(driver, device.driver.find(driver) != std::string::npos);
    consider(name, name == device.name);
    return score;
  }
  friend bool operator==(const selector&, const selector&) = default;
};

/// Whether the kernels with this fingerprint reproduced known answers.
struct verdict {
  u64 kernels = 0;
  bool passed = false;
  friend bool operator==(const verdict&, const verdict&) = default;
};

struct section {
  selector devices = {};
  std::vector<row> rows = {};
  std::vector<verdict> verdicts = {};
  /// Rows with a family, key or word that this release does not know, as text. They serve nothing and are written back.
  std::vector<std::string> skipped_rows = {};

  /// Adds the row, in place of any for the same workload. It takes a pass over the rows, so add many with `put_all`.
  void put(const row& added) {
    for (row& r : rows) {
      if (r.workload_key() == added.workload_key()) return void(r = added);
    }
    rows.push_back(added);
  }

  void put_all(std::span<const row> added) {
    std::map<u64, std::size_t> places;
    for (std::size_t i = 0; i < rows.size(); ++i) places[rows[i].workload_key()] = i + 1;
    for (const row& r : added) {
      std::size_t& place = places[r.workload_key()];
      if (place == 0) {
        rows.push_back(r);
        place = rows.size();
      }
      rows[place - 1] = r;
    }
  }

  friend bool operator==(const section&, const section&) = default;
};

/// Null if no row serves the family. The size class weighs most, as it decides the launch shape; then the state's
/// size, which decides what fits in registers and shared memory. A tie goes to the smaller workload.
inline const row* nearest_row(std::span<const row> rows, const workload& work) {
  const auto apart = [](auto a, auto b) { return static_cast<u32>(a < b ? b - a : a - b); };
  const row* best = nullptr;
  u32 least = ~0U;
  for (const row& r : rows) {
    if (r.family && r.family != work.family) continue;
    const u32 distance = (r.family ? 0 : 1U << 24) |
                         apart(static_cast<int>(r.size), static_cast<int>(class_of(work.input_bytes))) << 16 |
                         apart(std::bit_width(r.state_bytes), std::bit_width(work.state_bytes)) << 8 |
                         apart(std::bit_width(r.element_bytes), std::bit_width(work.element_bytes));
    if (distance < least || (distance == least && r.workload_key() < best->workload_key())) {
      least = distance;
      best = &r;
    }
  }
  return best;
}

/// Those of the section that names the device most narrowly, among those that serve the family. The last wins a tie.
inline std::span<const row> rows_for(std::span<const section> sections, const device_info& device,
                                     kernel_family family) {
  std::span<const row> best;
  u32 closest = 1;
  for (const section& s : sections) {
    const u32 closeness = s.devices.closeness(device);
    if (closeness >= closest && nearest_row(s.rows, {family}) != nullptr) {
      best = s.rows;
      closest = closeness;
    }
  }
  return best;
}

/// Settings that were chosen for one strategy, made fit for another.
inline settings suited_to(strategy wanted, settings s) {
  if (wanted == strategy::automatic || wanted == s.strategy) return s;
  s.strategy = wanted;
  // A CPU's workgroup of one has no subgroup to work with.
  if (wanted != strategy::shared_memory) s.workgroup_size = std::max(s.workgroup_size, 32U);
  // The workgroup may shrink to one subgroup, and a GPU then needs many more of them to hide its memory's latency.
  if (wanted == strategy::workgroup && s.traversal == traversal::striped && s.workgroup_size > 64)
    s.groups_per_unit = std::max(s.groups_per_unit, 32U);
  return s;
}

/// The settings, then ever plainer ones to fall back on: without subgroups, without the single launch, and without the
/// wide loads that drivers have been seen to merge wrongly.
inline std::vector<settings> fallbacks(settings s, bool keeps_strategy) {
  std::vector<settings> out{s};
  const auto add = [&] {
    if (s != out.back()) out.push_back(s);
  };
  if (!keeps_strategy) s.strategy = strategy::shared_memory;
  add();
  s.single_launch = false;
  add();
  s = {s.strategy,
       std::min(s.workgroup_size, 64U),
       4,
       1,
       s.groups_per_unit,
       s.traversal,
       false,
       hybrid_order::subgroup_first,
       1,
       false,
       1};
  add();
  return out;
}

}  // namespace wavefold::detail::tuning
