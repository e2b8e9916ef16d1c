// The steps that make a call on copies of its data, where `relayout` asks for that.
#pragma once

#include "wavefold/algorithms/relayout.hpp"
#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/algorithms/store/algorithm.hpp"
#include "wavefold/data/slicing.hpp"

namespace wavefold::detail {

class relayout_steps {
 public:
  /// Gives false, and adds nothing, if the call needs no copy.
  static bool add(step_list& to, const task& what, const call& c) {
    relayout_steps steps(to, what, c);
    if (steps.copies_.offsets) {
      steps.add_in_blocks_of_segments();
    } else if (steps.copies_.edges) {
      steps.add_with_copied_edges();
    } else if (steps.copies_.operands != 0) {
      steps.add_in_blocks();
    } else if (steps.copies_.results_follow != nullptr) {
      steps.add_through_temporaries();
    }
    return steps.copies_.is_needed();
  }

 private:
  /// Blocks of 16 MiB would stay in an H100's cache, but their launches make a call 10 to 30% slower.
  static constexpr u64 block_bytes = 64 << 20;
  /// A thinner block would leave part of each cache line unused, and too few rows to fill a GPU.
  static constexpr u64 least_block_entries = 256;
  static constexpr u64 most_blocks = 1024;
  static constexpr u32 most_copy_parts = 4;

  relayout_steps(step_list& to, const task& what, const call& c)
      : steps_(to), what_(what), c_(c), copies_(what, c, !to.is_for_a_plan()) {}

  array dense_copy(const array& from) const {
    array copy = steps_.temporary(from.type, from.where.extents);
    steps_.assign(copy, input_of(from));
    return copy;
  }

  void add_in_blocks_of_segments() const {
    const device_capabilities& device = c_.in.device->capabilities();
    const u64 bytes = std::min({device.max_binding_bytes / 2, device.max_allocation_bytes / 2, block_bytes});
    const u64 segments = c_.groups.offsets->where.size() - 1, each = bytes / bytes_of(c_.groups.offsets->type) - 1;
    for (u64 first = 0; first < segments; first += each) {
      const u64 count = std::min(each, segments - first);
      grouping block = c_.groups;
      block.offsets->where = sliced(block.offsets->where, first, count + 1, 1);
      block.offsets = dense_copy(*block.offsets);
      std::vector<array> outputs(c_.outputs.begin(), c_.outputs.end());
      for (array& output : outputs) output.where = sliced(output.where, first, count, 1);
      steps_.add(what_, {c_.in, block, outputs, c_.unfinished});
    }
  }

  void add_with_copied_edges() const {
    keying bins = *c_.groups.keys;
    bins.edges = dense_copy(bins.edges);
    grouping groups = c_.groups;
    groups.keys = std::make_shared<const keying>(std::move(bins));
    steps_.add_with_binder(what_, {c_.in, groups, c_.outputs, c_.unfinished});
  }

  void add_in_blocks() {
    const std::optional<std::size_t> axis = copies_.block_axis();
    const u64 entries = axis ? c_.in.extents[*axis] : 1;
    const u64 entry_bytes = size_of(c_.in.extents) / entries *
                            bytes_of(c_.in.operands[static_cast<u32>(std::countr_zero(copies_.operands))].type);
    const u64 fitting = std::min(c_.in.device->capabilities().max_binding_bytes, u64{1} << 31) / 2 / entry_bytes;
    const u64 wanted = std::max(round_down(block_bytes / entry_bytes, least_block_entries), least_block_entries);
    const u64 each = std::max({std::min(wanted, fitting), divide_up(entries, most_blocks), u64{1}});
    for (u64 first = 0; first < entries; first += each) {
      input block = c_.in;
      std::vector<array> outputs(c_.outputs.begin(), c_.outputs.end());
      if (axis) {
        const u64 count = block.extents[*axis] = std::min(each, entries - first);
        for (operand& o : block.operands) o.where = sliced(o.where, first, count, 1, static_cast<i64>(*axis));
        for (array& output : outputs)
          output.where = sliced(output.where, first, count, 1, static_cast<i64>(copies_.result_axis(*axis)));
      }
      copy_operands(block);
      const call part{block, c_.groups, outputs, c_.unfinished};
      relayout_steps further(steps_, what_, part);
      further.copies_.results_follow != nullptr ? further.add_through_temporaries()
                                                : steps_.add_with_binder(what_, part);
    }
  }

  void copy_operands(input& in) {
    const std::vector<operand> given = in.operands;
    for (std::size_t i = 0; i < given.size(); ++i) {
      if ((copies_.operands >> i & 1) == 0) continue;
      const auto same = std::ranges::find_if(given, [&](const operand& o) { return are_alike(o, given[i]); });
      if (&*same != &given[i]) {
        in.operands[i] = in.operands[static_cast<std::size_t>(same - given.begin())];
        continue;
      }
      array from = given[i];
      for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
        if (from.where.steps[axis] == 0) from.where.extents[axis] = 1;
      }
      const array to{steps_.temporary(from.type, from.where.extents).data, from.type,
                     dense_in_order(from.where.extents, copies_.nesting_of_operands())};
      copy_in_parts(to, from, most_copy_parts);
      in.operands[i] = stored({to.data, to.type, stretch(to.where, in.extents)});
    }
  }

  /// A store that is cut to fit its bindings keeps the kernel of its whole shape, or else takes the plainest. Parts
  /// that are cut here each get the kernel that suits them.
  void copy_in_parts(const array& to, const array& from, u32 most_parts) const {
    const byte_range bytes = byte_range::of(from.where.span(), bytes_of(from.type));
    if (most_parts == 1 || bytes.fits(from.data->part_bytes, c_.in.device->capabilities().max_binding_bytes))
      return steps_.assign(to, input_of(from));
    const std::size_t axis = furthest_axis(from.where);
    const u64 extent = from.where.extents[axis];
    const auto copy = [&](u64 first, u64 count) {
      const auto part = [&](const array& whole) {
        return array{whole.data, whole.type, sliced(whole.where, first, count, 1, static_cast<i64>(axis))};
      };
      copy_in_parts(part(to), part(from), most_parts / 2);
    };
    copy(0, extent / 2);
    copy(extent / 2, extent - extent / 2);
  }

  /// A field that is not stored has the next one's output, and so gets its temporary.
  void add_through_temporaries() {
    const auto is_stored = [&](std::size_t i) {
      return i + 1 == c_.outputs.size() || c_.outputs[i].data != c_.outputs[i + 1].data ||
             c_.outputs[i].where.offset != c_.outputs[i + 1].where.offset;
    };
    std::vector<array> fields(c_.outputs.begin(), c_.outputs.end());
    for (std::size_t i = fields.size(); i-- > 0;) {
      const shape extents = fields[i].where.extents;
      fields[i] = is_stored(i) ? array{steps_.temporary(fields[i].type, extents).data, fields[i].type,
                                       dense_in_order(extents, copies_.nesting_of_results())}
                               : fields[i + 1];
    }
    steps_.add_with_binder(what_, {c_.in, c_.groups, fields});
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (is_stored(i)) steps_.assign(c_.outputs[i], input_of(fields[i]));
    }
  }

  step_list& steps_;
  const task& what_;
  const call& c_;
  const relayout copies_;
};

/// An algorithm of these families, which takes copies where a layout is slow or cannot be bound.
template <std::derived_from<family>... Family>
const algorithm& relaying_algorithm_of() {
  static constexpr algorithm made{families_of<Family...>, nullptr, relayout_steps::add};
  return made;
}

}  // namespace wavefold::detail
