// What the families that reduce by key have in common.
#pragma once

#include "wavefold/algorithms/by_key/bins.hpp"
#include "wavefold/algorithms/by_key/check.hpp"
#include "wavefold/algorithms/by_key/vector_host.hpp"

namespace wavefold::detail {

class keyed_family : public family {
 public:
  iteration_space space_of(const call& c, const reducer* /*op*/) const final { return keyed_space(c); }
  /// One binding for the scratch, and one for the edges if there are bins.
  u32 other_bindings(const call& c) const final { return c.groups.keys->rule.has_bins() ? 2 : 1; }

  std::shared_ptr<const plan_engine> host_plan(const input& /*in*/, const request& work,
                                               const host::rewrite& rewrite) const final {
    return make_shared_opaque<host::keyed_plan>(name, work.op, rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const final {
    return make_shared_opaque<host::vector_keyed_plan>(name, in, work);
  }

 protected:
  using family::family;
  ~keyed_family() = default;

  static tuning_case case_with(u32 keys, u64 elements) {
    tuning_case out{elements / 2, 0b1};
    out.key_count = keys;
    for (u64 i = 0; i < 1 << 14; ++i) out.keys.push_back(static_cast<u32>(scrambled(i) % keys));
    return out;
  }

  static std::uint8_t cell_bits_for(u64 cells) {
    return static_cast<std::uint8_t>(std::bit_width(std::clamp<u64>(cells, 32, u64{1} << 30) - 1));
  }

  /// The pattern's kept rank counts the axes of columns, and leaves out the axis of keys.
  static access_pattern ranks_and_keys(const iteration_space& space) {
    access_pattern out = access_pattern::with_ranks(space.kept_rank() - 1, space.reduced_rank);
    out.keys = space.keys->rule;
    out.cell_bits = cell_bits_for(space.outputs());
    return out;
  }

  /// Scratch is one binding, and Vulkan guarantees only 128 MiB for a binding. A larger table is filled in blocks.
  static u64 scratch_for(u64 bytes) {
    return std::min(round_up(bytes + ticket_bytes, mebibyte), device_capabilities{}.max_binding_bytes);
  }
};

}  // namespace wavefold::detail
