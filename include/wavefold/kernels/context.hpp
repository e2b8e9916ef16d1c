// What every kernel starts from: its builder, arguments, bindings and workgroup, and the way its results leave.
#pragma once

#include <bit>
#include <vector>

#include "wavefold/kernels/geometry.hpp"
#include "wavefold/kernels/workgroup.hpp"

namespace wavefold::detail::kernels {

/// An index as its coordinates, innermost first.
inline values coordinates_of(value index, const axis_words<value>& extents, u32 rank) {
  values coordinates;
  for (u32 axis = 0; axis < rank; ++axis) {
    const value outer = axis + 1 < rank ? index / extents[axis] : index.owner->word(0);
    coordinates.push_back(index - outer * extents[axis]);
    index = outer;
  }
  return coordinates;
}

inline value step_along(value address, const values& coordinates, const axis_words<value>& steps) {
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) address = address + coordinates[axis] * steps[axis];
  return address;
}

/// The pieces of work, tiles or rounds, that fall to one sharer.
struct share {
  value first, end, step;
  bool is_short = false;  ///< It has at most `cascade_run` pieces.
};

inline share share_of(const sharing<value>& rule, value sharer, value total) {
  const value first = sharer * rule.spacing;
  return {first, ir::lesser(first + rule.run, total), rule.step};
}

class context {
 public:
  explicit context(const kernel_spec& what)
      : spec(what), op(*what.op), g(parameters(b)), group(b, what.tuning, what.device, op) {
    for (const operand_spec& operand : spec.operands) {
      operands.push_back(operand.kind == operand_kind::buffer ? bind(ir::access::read) : ir::buffer{});
    }
    if (spec.family == kernel_family::segments) offsets = bind(ir::access::read);
    if (spec.uses_scratch()) scratch = bind(spec.tuning.single_launch ? ir::access::coherent : ir::access::write);
    for (u32 sink = 0; sink < spec.sinks(); ++sink) sinks_.push_back(bind(ir::access::write));
  }

  value group_id() { return b.emit(ir::opcode::group_id, ir::type::int32); }
  value group_count() { return b.emit(ir::opcode::group_count, ir::type::int32); }
  values kept_coordinates(value output) const { return coordinates_of(output, g.kept_extents, spec.kept_rank); }
  /// The position of the launch's first element.
  value origin() const { return join(g.positions.base_low, g.positions.base_high); }

  /// Where a kernel with no fields to finish writes its states.
  ir::buffer state_sink() const { return sinks_[0]; }

  static void store_words(ir::buffer to, value first, const values& words) {
    for (std::size_t word = 0; word < words.size(); ++word) to.store(first + word, words[word]);
  }

  /// Writes an output, or the state that is its `split`-th part.
  void deliver(const values& kept, value split, const values& state) {
    const auto address = [&](u32 sink) { return step_along(g.sinks[sink].first, kept, g.sinks[sink].kept_steps); };
    const auto unfinished = [&] {
      const values words = ir::to_words(state);
      store_words(sinks_[0], address(0) + split * words.size(), words);
    };
    const auto finished = [&] {
      const values parts = op.finish(state);
      std::span<const value> rest = parts;
      for (u32 field = 0; field < spec.first_field + spec.field_count; ++field) {
        const scalar type = op.results[field];
        const values words = ir::encode(rest.first(ir::parts_of(type)), type);
        rest = rest.subspan(ir::parts_of(type));
        if (field < spec.first_field) continue;
        const u32 sink = field - spec.first_field;
        if (bytes_of(type) < 4) {
          sinks_[sink].store_narrow(address(sink), words[0], bytes_of(type));
        } else {
          store_words(sinks_[sink], address(sink) * words.size(), words);
        }
      }
    };
    ir::when(spec.field_count != 0 ? g.finishes != 0 : b.truth(false), finished, unfinished);
  }

  ir::kernel finish() const {
    return {b.finish(), buffers_, group.size(), group.pinned_subgroup_size(), group.shared_words()};
  }

  ir::builder b;
  const kernel_spec& spec;
  const reducer& op;
  const geometry<value> g;
  workgroup group;
  std::vector<ir::buffer> operands;
  ir::buffer offsets, scratch;

 private:
  static geometry<value> parameters(ir::builder& into) {
    std::array<value, geometry_words> words;
    for (value& word : words) word = into.parameter(ir::type::int32);
    return std::bit_cast<geometry<value>>(words);
  }

  ir::buffer bind(ir::access how) {
    buffers_.push_back(how);
    return {static_cast<u32>(buffers_.size() - 1)};
  }

  std::vector<ir::access> buffers_;
  std::vector<ir::buffer> sinks_;
};

}  // namespace wavefold::detail::kernels
