// Builds inputs: from a view, an iota or a number, and from other inputs joined by broadcasting and a traced function.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "wavefold/api/entries.hpp"
#include "wavefold/data/merge.hpp"
#include "wavefold/data/storage.hpp"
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

inline bool is_guarded(const input& in) { return in.map && in.map->last_step().is_guarded; }

/// The operands of all the members, broadcast to one shape, with no map.
inline input joined(std::span<const input> members) {
  input out;
  std::size_t operands = 0;
  for (const input& member : members) {
    operands += member.operands.size();
    if (!out.device) out.device = member.device;
    if (member.device) require_same_device(*out.device, *member.device, "the inputs");
    out.extents = broadcast(out.extents, member.extents);
  }
  out.operands.reserve(operands);
  for (const input& member : members) {
    for (const operand& o : member.operands) out.operands.emplace_back(o).where = stretch(o.where, out.extents);
    if (member.along == nullptr) continue;
    out.along = member.along;
    out.row_axes = member.row_axes << (out.extents.rank() - member.extents.rank());
  }
  out.binder = &input_binder();
  return out;
}

/// Equal operands are merged here only if there are too many. Until then, a plan takes the same expression of any
/// views.
inline input within_bounds(input in) {
  if (in.operands.size() > max_operands) in = operand_merger::merged(in, true);
  if (in.operands.size() > max_operands) {
    fail(errc::too_large, "an input combines ", in.operands.size(), " distinct views, iotas and numbers; the most is ",
         max_operands, ", so wf::evaluate a part of it first");
  }
  return in;
}

/// Where every element now counts, no kernel may stop at the limit of a `first_n`.
inline void read_past_limits(input& in) {
  for (operand& o : in.operands) {
    if (o.kind == &entry_operand) o.kind = &filled_entry_operand;
  }
}

/// Joins inputs, which must outlive it, and adds a step to the function from their operands to their elements.
class composer {
 public:
  explicit composer(std::span<const input> members) : joined_(joined(members)) {
    parts.reserve(joined_.operands.size());
    sources_.reserve(joined_.operands.size());
    for (const input& member : members) {
      const std::size_t before = parts.size();
      if (!member.map) {
        add_parameters(b, member.operands, parts);
        sources_.resize(sources_.size() + parts.size() - before);
        continue;
      }
      sources_.push_back(member.map.get());
      const ir::function& last = member.map->last_step();
      for (const ir::id result : last.results) parts.push_back(b.parameter(last.code[result].result));
      if (!last.is_guarded) continue;
      require(parts.back());
      parts.pop_back();
    }
  }

  /// An element counts only if this holds, and it counts in every member.
  void require(ir::value condition) { guard = guard ? *guard && condition : condition; }

  /// Whether an element counted. Now all do.
  std::optional<ir::value> take_guard() {
    read_past_limits(joined_);
    return std::exchange(guard, std::nullopt);
  }

  /// The joined input, whose elements have these parts.
  input with(ir::values results) {
    ir::function step = step_for(std::move(results));
    memo known("step");
    known.add(step);
    for (const ir::expression* source : sources_) known.add_source(source);
    joined_.map = known.recall(joined_.device, [&] { return ir::expression(std::move(step), sources_); });
    return within_bounds(std::move(joined_));
  }
  ir::expression expression_for(ir::values results) const {
    return ir::expression(step_for(std::move(results)), sources_);
  }

  ir::builder b;
  ir::values parts;  ///< Of the members' elements, one after another.
  std::optional<ir::value> guard;

 private:
  ir::function step_for(ir::values results) const {
    if (guard) results.push_back(*guard);
    ir::function step = b.finish(results);
    step.is_guarded = guard.has_value();
    return step;
  }

  input joined_;
  std::vector<const ir::expression*> sources_;
};

inline void add_parts(memo& known, std::span<const operand> operands) {
  known.add(operands.size());
  for (const operand& o : operands) known.add(static_cast<u32>(o.type) << 8 | o.kind->parts(o.type));
}

/// Adds all that a step sees of an input.
inline void add_elements(memo& known, const input& in) {
  known.add_source(in.map.get());
  if (!in.map) add_parts(known, in.operands);
}

/// As `composer::with`, but nothing is built if the step is remembered. Beside the members, it depends only on `known`.
template <std::invocable<composer&> MakeParts>
input composed(std::span<const input> members, memo known, const MakeParts& make_parts) {
  input out = joined(members);
  for (const input& member : members) add_elements(known, member);
  out.map = known.recall(out.device, [&] {
    composer map(members);
    return map.expression_for(make_parts(map));
  });
  return within_bounds(std::move(out));
}

/// The same for a step that takes the guard, which it gets as its second argument.
template <std::invocable<composer&, ir::value> MakeParts>
input composed_with_guard(std::span<const input> members, memo known, const MakeParts& make_parts) {
  input out = composed(members, std::move(known),
                       [&](composer& map) { return make_parts(map, map.take_guard().value_or(map.b.truth(true))); });
  read_past_limits(out);
  return out;
}

/// Every element counts, and has one more part before the others, which says whether it did.
inline input with_guard_as_part(const input& in) {
  return composed_with_guard({&in, 1}, memo("guard as part"), [](composer& map, ir::value counts) {
    map.parts.insert(map.parts.begin(), counts);
    return map.parts;
  });
}

WAVEFOLD_ENGINE_ENTRY input zipped(std::initializer_list<input> members) {
  if (std::ranges::none_of(members, [](const input& member) { return member.map != nullptr; }))
    return within_bounds(joined(members));
  return composed(members, memo("zip"), [](composer& zip) { return zip.parts; });
}

WAVEFOLD_ENGINE_ENTRY input mapped(std::initializer_list<input> members, const any_lambda& lambda) {
  ir::recording done;
  done.run(lambda, lambda.results);
  memo known("map");
  known.add(done);
  return composed(members, std::move(known),
                  [&](composer& map) { return ir::expansion(done, map.b).resume(map.parts); });
}

/// The input with each component converted as by `cast`. A real one becomes the real part of a complex one.
inline input converted(const input& in, scalar_list from, scalar_list to) {
  memo known("cast");
  known.add(from);
  known.add(to);
  return composed({&in, 1}, std::move(known), [&](composer& map) {
    ir::values results;
    for (std::size_t i = 0, first = 0; i < from.size(); first += ir::parts_of(from[i++])) {
      for (u32 part = 0; part < ir::parts_of(to[i]); ++part) {
        results.push_back(part < ir::parts_of(from[i])
                              ? ir::cast(map.parts[first + part], part_of(from[i]), part_of(to[i]))
                              : map.b.real(ir::type_of(to[i]), 0));
      }
    }
    return results;
  });
}

WAVEFOLD_ENGINE_ENTRY input filled(const input& in, const input& numbers) {
  if (!is_guarded(in)) return in;
  const std::initializer_list<input> members{in, numbers};
  return composed_with_guard(members, memo("fill"), [&](composer& map, ir::value counts) {
    const std::size_t own = map.parts.size() - numbers.operands.size();
    ir::values results;
    for (std::size_t i = 0; i < own; ++i) {
      const ir::value other = numbers.operands.empty() ? map.b.constant(map.parts[i].type(), 0) : map.parts[own + i];
      results.push_back(select(counts, map.parts[i], other));
    }
    return results;
  });
}

WAVEFOLD_ENGINE_ENTRY input zero_filled(const input& in) { return filled(in, {}); }

}  // namespace wavefold::detail
