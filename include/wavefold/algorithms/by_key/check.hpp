// The rounds that check the by-key kernels on a device against the host.
#pragma once

#include "wavefold/algorithms/by_key/even_bins.hpp"
#include "wavefold/algorithms/by_key/kernel_set.hpp"
#include "wavefold/verify/kernel_check.hpp"

namespace wavefold::detail {

class keyed_check {
 public:
  keyed_check(kernel_check& checker, const keyed_kernels& set, const keyed_kernels::reader_facts& facts,
              std::size_t reader)
      : checker_(checker),
        set_(set),
        facts_(facts),
        spec_(facts.spec),
        reader_(reader),
        key_operands_(count_key_operands()) {}

  void run() {
    checker_.set_launch(2);
    const u64 length = std::max<u64>(2 * facts_.tile + facts_.tile / 3 + 3, 1200);
    compare("many keys", length, 600, values::benign);
    compare("few keys", length / 2, 3, facts_.adds_exactly ? values::spread : values::benign);
    checker_.policy.tiles_for_a_launch = 16;
    compare("a short input with a head and a tail", spec_.width + 2, 3, values::benign);
    checker_.policy.tiles_for_a_launch = 0;
    if (facts_.adds_exactly && !checker_.work.has_user_code()) compare("infinities", 99, 16, values::infinite);
    if (facts_.sliced_cells != 0 && !checker_.work.has_user_code())
      compare("slices of the keys", length, facts_.sliced_cells, values::far_apart);
  }

 private:
  enum class values { benign, spread, far_apart, infinite };
  static constexpr u64 bin_count = 16;

  /// The number of leading operands that the key is computed from.
  std::size_t count_key_operands() const {
    if (!spec_.map) return 1;
    ir::builder b;
    ir::values parts;
    for (const ir::type t : spec_.map->parameters) parts.push_back(b.parameter(t));
    const ir::value key = b.call(*spec_.map, parts)[0];
    u64 used = 0;
    for (const ir::instruction& i : b.finish({&key, 1}).code) {
      if (i.op == ir::opcode::parameter) used = std::max(used, i.immediate + 1);
    }
    std::size_t count = 0;
    for (u64 part = 0; part < used; ++count) part += spec_.operands[count].kind->parts(spec_.operands[count].type);
    return count;
  }

  /// A quarter of the keys come in runs, key 1 is common, and some are out of range. Half of the floats lie on an edge.
  u64 key_bits(scalar type, std::size_t operand, u64 index, u64 keys) const {
    const u64 random = checker_.random(operand, index % 256 < 64 ? index / 64 : index);
    if (!is_floating(type)) return random % 8 == 0 ? 1 : (random >> 8) % (keys + 2) - 1;
    return benign_bits(type, random % 2 == 0 ? random : random >> 59 << 59);
  }

  u64 value_bits(scalar type, u64 random, values kind) const {
    const u64 bits = benign_bits(type, random), one = bits_of_one(type);
    if (!is_floating(type) || kind == values::benign) return bits;
    const u64 binade = one & (0 - one);
    if (kind == values::spread) return bytes_of(type) < 4 || spec_.map ? bits : bits - random % 48 * binade;
    if (kind == values::far_apart) return bytes_of(type) < 4 ? bits : bits + (random % 112 - 56) * binade;
    return random % 16 != 0 ? bits : one | one << 1 | (random >> 4 & 1) << (8 * bytes_of(part_of(type)) - 1);
  }

  /// About `length` elements, over all the axes that the kernel has code for. Vectors run along the last axis.
  synthetic_layout layout_for(u64 length) const {
    const u32 rank = facts_.entry_axes + facts_.column_axes;
    const u64 unit = rank > 1 ? spec_.width : 1;
    shape extents;
    while (extents.rank() < rank) extents.push_back(2);
    if (facts_.column_axes != 0) extents[rank - 1] = round_up(3, unit);
    u64& entries = extents[facts_.entry_axes - 1];
    entries = std::max<u64>(divide_up(length, size_of(extents) / 2), 2);
    extents[rank - 1] = round_up(extents[rank - 1], unit);
    if (spec_.tiled && length > facts_.tile) extents = tiled_extents(spec_, length);
    return synthetic_layout::with_gaps(extents, rank - 1, spec_.width, round_up(spec_.width - 1, unit));
  }

  grouping groups_on(backend::device& on, u64 count) const {
    keying keys{count, set_.rule};
    if (keys.rule.method == key_method::guess) {
      const bool is_real = is_floating(keys.rule.type);
      keys = even_bins(keys.rule.type, {bin_count, {is_real ? 1.125 : 1}, {is_real ? 1.625 : 30}}).on(on);
    } else if (set_.rule.has_bins()) {
      keys = {bin_count, set_.rule, {}, rising_edges(on, keys.rule.edge_type)};
    }
    grouping out{(1U << facts_.entry_axes) - 1};
    out.keys = std::make_shared<const keying>(std::move(keys));
    return out;
  }

  /// Edges within the range of the keys that `key_bits` makes, whatever the two types are.
  array rising_edges(backend::device& on, scalar type) const {
    const u64 one = bits_of_one(type);
    const u64 step = !is_floating(type) ? 2 : (one & (0 - one)) / (is_floating(set_.rule.type) ? 2 * bin_count : 4);
    return private_array(on, type, {bin_count + 1},
                         made_up(type, bin_count + 1, [&](u64 i) { return one + i * step; }));
  }

  void compare(std::string_view round, u64 length, u64 cells, values kind) {
    const synthetic_layout shaped = layout_for(length);
    const shape& extents = shaped.where.extents;
    u64 columns = 1;
    for (std::size_t axis = facts_.entry_axes; axis < extents.rank(); ++axis) columns *= extents[axis];
    const u64 keys = std::max<u64>(cells / columns, 3);
    kernel_check::mirrored_input t = checker_.make(spec_, shaped, [&](std::size_t o, scalar type, u64 i) {
      return o < key_operands_ ? key_bits(type, o, i, set_.rule.has_bins() ? 2 * bin_count + 3 : keys)
                               : value_bits(type, checker_.random(o, i), kind);
    });
    for (std::size_t o = 0; o < key_operands_; ++o) {
      const kernels::operand_spec& key = spec_.operands[o];
      if (facts_.column_axes == 0 || !key.kind->varies || key.mode == kernels::load_mode::wide) continue;
      layout same_in_a_row = shaped.where;
      for (std::size_t axis = facts_.entry_axes; axis < extents.rank(); ++axis) same_in_a_row.steps[axis] = 0;
      t.on_device.operands[o].where = t.on_host.operands[o].where = same_in_a_row;
    }
    t.device_groups = groups_on(checker_.queue, keys);
    t.host_groups = groups_on(checker_.reference_device, keys);

    const strictness how = spec_.op->exact() != nullptr && !spec_.map ? strictness::bits : strictness::rounding;
    const auto schedule = [&](const call& c, const launch_target& target) {
      return set_.schedule_with(reader_, keyed_space(c), true, target);
    };
    checker_.compare(round, t, t.result_shape(), kind == values::infinite ? strictness::infinities : how, schedule);
  }

  kernel_check& checker_;
  const keyed_kernels& set_;
  const keyed_kernels::reader_facts& facts_;
  const kernels::kernel_spec& spec_;
  std::size_t reader_, key_operands_;
};

inline void keyed_kernels::check_readers(kernel_check& checker) const {
  const std::vector<reader_facts> all = readers();
  for (std::size_t reader = 0; reader < all.size(); ++reader) keyed_check(checker, *this, all[reader], reader).run();
}

}  // namespace wavefold::detail
