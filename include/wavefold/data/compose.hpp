// Builds inputs: from a view, an iota or a number, and from other inputs joined by broadcasting and a traced function.
#pragma once

#include <memory>
#include <span>

#include "wavefold/api/entries.hpp"
#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/data/storage.hpp"
#include "wavefold/ir/expression.hpp"
#include "wavefold/ir/tracer.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY const std::shared_ptr<device_engine>& device_of(const array& view) {
  if (!view.data) fail(errc::invalid_argument, "this view has no buffer: it was default-constructed or moved from");
  return view.data->device;
}

WAVEFOLD_ENGINE_ENTRY input input_of(const array& view) {
  return {device_of(view), view.where.extents, {stored(view)}, nullptr};
}

WAVEFOLD_ENGINE_ENTRY input iota_input(const std::shared_ptr<device_engine>& device, scalar type,
                                       const shape& extents) {
  size_of(extents);
  return {device, extents, {{{nullptr, type, layout::dense(extents)}, &iota_operand}}, nullptr};
}

WAVEFOLD_ENGINE_ENTRY input number_input(scalar type, u64 bits) {
  return {nullptr, {}, {{{nullptr, type, {bits, {}, {}}}, &number_operand}}, nullptr};
}

inline void require_same_device(const device_engine& a, const device_engine& b, std::string_view what) {
  if (&a != &b) {
    fail(errc::device_mismatch, what, " are on two devices, ", a.info().id, " and ", b.info().id,
         "; make them all from one wf::device or its copies");
  }
}

/// Joins inputs, which must outlive it, and adds a step to the function from their operands to their elements.
class composer {
 public:
  explicit composer(std::initializer_list<input> members) {
    for (const input& member : members) {
      if (!joined_.device) joined_.device = member.device;
      if (member.device) require_same_device(*joined_.device, *member.device, "the inputs");
      joined_.extents = broadcast(joined_.extents, member.extents);
    }
    for (const input& member : members) {
      if (member.map) sources_.push_back(member.map.get());
      for (const operand& o : member.operands) {
        joined_.operands.emplace_back(o).where = stretch(o.where, joined_.extents);
        if (!member.map) sources_.resize(sources_.size() + ir::parts_of(o.type));
      }
    }
    if (joined_.operands.size() > max_operands) {
      fail(errc::too_large, "an input combines ", joined_.operands.size(), " buffers and numbers; the most is ",
           max_operands);
    }
  }

  /// Parameters for the parts of the members' elements, one after another.
  static ir::values parameters(ir::builder& b, std::initializer_list<input> members) {
    ir::values parts;
    for (const input& member : members) {
      if (member.map) {
        const ir::function& last = member.map->last_step();
        for (const ir::id result : last.results) parts.push_back(b.parameter(last.code[result].result));
        continue;
      }
      for (const operand& o : member.operands) {
        for (u32 part = 0; part < ir::parts_of(o.type); ++part) parts.push_back(b.parameter(ir::type_of(o.type)));
      }
    }
    return parts;
  }

  /// The joined input, whose elements are what `step` makes of those parameters.
  input with(ir::function step) && {
    joined_.map = std::make_shared<const ir::expression>(std::move(step), sources_);
    return std::move(joined_);
  }
  input unmapped() && { return std::move(joined_); }

 private:
  input joined_;
  std::vector<const ir::expression*> sources_;
};

WAVEFOLD_ENGINE_ENTRY input zipped(std::initializer_list<input> members) {
  for (const input& member : members) {
    if (!member.map) continue;
    ir::builder b;
    const ir::values parts = composer::parameters(b, members);
    return composer(members).with(b.finish(parts));
  }
  return composer(members).unmapped();
}

WAVEFOLD_ENGINE_ENTRY input mapped(std::initializer_list<input> members, const any_lambda& lambda) {
  ir::builder b;
  const ir::values results = ir::run(b, lambda, composer::parameters(b, members), lambda.results);
  return composer(members).with(b.finish(results));
}

/// The input with each component converted as by `cast`. A real one becomes the real part of a complex one.
inline input converted(const input& in, scalar_list from, scalar_list to) {
  ir::builder b;
  const ir::values parts = composer::parameters(b, {in});
  ir::values results;
  for (std::size_t i = 0, first = 0; i < from.size(); first += ir::parts_of(from[i++])) {
    for (u32 part = 0; part < ir::parts_of(to[i]); ++part) {
      results.push_back(part < ir::parts_of(from[i]) ? ir::cast(parts[first + part], part_of(from[i]), part_of(to[i]))
                                                     : b.real(ir::type_of(to[i]), 0));
    }
  }
  return composer({in}).with(b.finish(results));
}

}  // namespace wavefold::detail
