// What every kernel starts from: its builder, its arguments and its bindings.
#pragma once

#include <bit>
#include <vector>

#include "wavefold/ir/lower.hpp"
#include "wavefold/kernels/geometry.hpp"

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

struct generated_kernel {
  ir::kernel code;
  std::vector<u32> arguments;  ///< For each of its parameters, which word of the geometry and the family's arguments.

  /// Ends the kernel's name, where a family has several.
  generated_kernel in_role(std::string_view role) && {
    code.name = role;
    return std::move(*this);
  }
  generated_kernel within_registers(u32 most) && {
    code.most_registers = most;
    return std::move(*this);
  }
};

/// Bindings come in this order: the stored operands, the sinks, then the family's own.
class context {
 public:
  context(const kernel_spec& what, std::size_t sink_count, ir::access operand_use = ir::access::read)
      : spec(what), g(declare_arguments<geometry>()) {
    for (const operand_spec& o : spec.operands) {
      operands.push_back(o.shares_back != 0  ? operands[operands.size() - o.shares_back]
                         : o.kind->is_stored ? bind(o.kind->binding(o.type, operand_use))
                                             : ir::buffer{});
    }
    while (sinks.size() < sink_count) sinks.push_back(bind(ir::access::write));
  }

  /// The launch arguments after the geometry, as the struct that launches fill. Those of several calls follow each
  /// other.
  template <template <class> class Arguments>
  Arguments<value> declare_arguments() {
    std::array<value, sizeof(Arguments<u32>) / sizeof(u32)> words;
    for (value& word : words) word = b.parameter(ir::type::int32);
    return std::bit_cast<Arguments<value>>(words);
  }
  ir::buffer bind(ir::access how) {
    uses_.push_back(how);
    return {static_cast<u32>(uses_.size() - 1)};
  }

  value group_id() { return b.emit(ir::opcode::group_id, ir::type::int32); }
  value group_count() { return b.emit(ir::opcode::group_count, ir::type::int32); }
  values kept_coordinates(value output) const { return coordinates_of(output, g.kept_extents, spec.kept_rank); }
  value sink_address(std::size_t sink, const values& kept) const {
    return step_along(g.sinks[sink].first, kept, g.sinks[sink].kept_steps);
  }
  /// The position of the launch's first element.
  value origin() const { return join(g.positions.base_low, g.positions.base_high); }

  /// Lowers the code to the device, and leaves out the arguments that it does not use.
  generated_kernel finish(u32 subgroup_size, u32 shared_words) const {
    generated_kernel out{
        {ir::lower(b.finish(), spec.device), uses_, spec.tuning.workgroup_size, subgroup_size, shared_words}, {}};
    for (ir::instruction& i : out.code.body.code) {
      if (i.op != ir::opcode::parameter) continue;
      out.arguments.push_back(static_cast<u32>(i.immediate));
      i.immediate = out.arguments.size() - 1;
    }
    out.code.body.parameters.resize(out.arguments.size());
    return out;
  }

  ir::builder b;
  const kernel_spec& spec;
  const geometry<value> g;
  std::vector<ir::buffer> operands, sinks;

 private:
  std::vector<ir::access> uses_;
};

inline void store_words(ir::buffer to, value first, const values& words, const ir::value_or_literal& step = 1) {
  for (u32 word = 0; word < words.size(); ++word) to.store(first + first.owner->word(word) * step, words[word]);
}

}  // namespace wavefold::detail::kernels
