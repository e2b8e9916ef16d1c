// The family that takes any operator by a few keys. Each workgroup keeps a private table of states in shared memory.
#pragma once

#include "wavefold/algorithms/by_key/family.hpp"
#include "wavefold/algorithms/by_key/private_table/schedule.hpp"

namespace wavefold::detail {

class partition_family final : public keyed_family {
 public:
  constexpr partition_family() : keyed_family(kernel_family::partition) {}

  /// Whether it takes that many keys. Entries must be single elements, not rows.
  static bool holds(u64 keys, const reducer& op, const device_capabilities& device) {
    return has_room(device) && kernels::private_table_shape{1U << cell_bits_for(keys), state_words(op)}.fits(device);
  }
  bool runs_on(const device_capabilities& device) const override { return has_room(device); }

  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = ranks_and_keys(space);
    out.entry_bits = static_cast<std::uint8_t>(std::min(static_cast<u32>(std::bit_width(space.length() / 2)), 30U));
    return out;
  }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<private_table_kernels>(work, wanted, device);
  }

  /// The table of results, and a private one for each run of entries.
  u64 scratch_bytes(const request& work) const override {
    const u64 tables = 1 + divide_up(u64{2} << work.layout.entry_bits, kernels::private_table_shape::run);
    return scratch_for(tables * work.state_bytes() << work.layout.cell_bits);
  }

  tuning_case case_of(u64 elements) const override { return case_with(tuned_keys, elements); }
  reducer_ptr tuning_operator() const override { return make_reducer<keyed_reducer>(op::logsumexp.bind<float>().op); }

 private:
  static constexpr u32 tuned_keys = 256, tuned_state_words = 3;

  static bool has_room(const device_capabilities& device) {
    return device.max_workgroup_size >= kernels::private_table_shape::lanes &&
           kernels::private_table_shape{tuned_keys, tuned_state_words}.fits(device);
  }
};

}  // namespace wavefold::detail
