// The family that takes any operator by key. Each workgroup keeps a private table of states if one fits shared memory.
// Otherwise the entries' indices are sorted by key, and the entries are reduced in that order.
#pragma once

#include "wavefold/algorithms/by_key/family.hpp"
#include "wavefold/algorithms/by_key/private_table/schedule.hpp"
#include "wavefold/algorithms/by_key/sorted/schedule.hpp"

namespace wavefold::detail {

class partition_family final : public keyed_family {
 public:
  constexpr partition_family() : keyed_family(kernel_family::partition) {}

  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = ranks_and_keys(space);
    out.entry_bits = static_cast<std::uint8_t>(std::min(static_cast<u32>(std::bit_width(space.length() / 2)), 30U));
    return out;
  }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    if (private_table_kernels::serves(work, wanted, device))
      return make_shared_opaque<private_table_kernels>(work, wanted, device);
    return make_shared_opaque<sorted_kernels>(work, wanted, device);
  }

  /// The sort's digit counts + 16 bytes an entry + 2 * the table.
  u64 scratch_bytes(const request& work) const override {
    return scratch_for(4 * sorted_kernels::count_words + (u64{16} << work.layout.entry_bits) +
                       (u64{2} * work.state_bytes() << work.layout.cell_bits));
  }

  /// Too many keys for a private table, whose kernel no setting changes.
  tuning_case case_of(u64 elements) const override { return case_with(1 << 15, elements); }
  reducer_ptr tuning_operator() const override { return make_reducer<keyed_reducer>(op::logsumexp.bind<float>().op); }
};

}  // namespace wavefold::detail
