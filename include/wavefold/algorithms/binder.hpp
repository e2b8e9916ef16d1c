// Fits an input to a kernel's bindings. Equal operands merge, and the views of one buffer share a binding. If that
// leaves too many, steps copy the smallest buffers into one temporary. A gather from a table that no binding
// holds is fetched into a temporary, from a few parts of the table at a time.
#pragma once

#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/data/choosing.hpp"
#include "wavefold/data/sharing.hpp"

namespace wavefold::detail {

/// Each operand keeps its alignment, and so its wide loads.
inline void copy_together(step_list& steps, std::span<const binding_group> groups) {
  u64 size = 0, at = 0;
  for (const binding_group& g : groups) size += g.bytes.aligned().size();
  const array together = steps.temporary(scalar::uint8, size);
  for (const binding_group& g : groups) {
    const u64 move = at - g.bytes.aligned().first;
    const array from{g.owner().data, scalar::uint8, {g.bytes.first, g.bytes.size(), 1}};
    steps.assign({together.data, scalar::uint8, {g.bytes.first + move, g.bytes.size(), 1}}, input_of(from));
    for (operand* o : g.members) {
      o->data = together.data;
      o->where.offset = (o->where.offset * bytes_of(o->type) + move) / bytes_of(o->type);
    }
    at += g.bytes.aligned().size();
  }
}

/// For each element of a far operand, its place in the table less `origin`. Axes along which that repeats have
/// extent 1.
inline input places_in_table(const input& in, std::size_t far_one, u64 origin) {
  const operand& o = in.operands[far_one];
  input out{in.device, in.extents, {in.operands.data(), &o}, nullptr, in.binder};
  ir::builder b;
  ir::values parts;
  add_parameters(b, out.operands, parts);
  ir::value place = shift_of(*o.moved.shift, parts);
  for (const layout& where : {o.where, stretch({0 - origin, {}, {}}, in.extents)}) {
    out.operands.push_back(
        {{nullptr, scalar::uint64, where},
         out.operands.size() == far_one ? static_cast<const operand_kind*>(&iota_operand) : &number_operand});
    place = place + b.parameter(ir::type::int64);
  }
  out.map = std::make_shared<const ir::expression>(b.finish({&place, 1}));
  out = without_unused_operands(std::move(out));
  for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
    if (std::ranges::all_of(out.operands, [&](const operand& each) { return each.where.steps[axis] == 0; }))
      out.extents[axis] = std::min<u64>(out.extents[axis], 1);
  }
  for (operand& each : out.operands) each.where.extents = out.extents;
  return out;
}

/// Each element counts in at most one of the inputs. A pass reads as many of them as a kernel has room for.
inline void assign_from_any(step_list& steps, const array& to, std::span<const input> all) {
  const u32 bindings = kernels::most_bindings(all[0].device->capabilities());
  const std::size_t fitting = std::min<std::size_t>(max_operands / all[0].operands.size(),
                                                    (bindings - 1) / kernels::binding_count(all[0].operands));
  const std::size_t each = std::clamp<std::size_t>(fitting, 1, 4);
  for (std::size_t first = 0; first < all.size(); first += each) {
    std::vector<input> members;
    for (const input& in : all.subspan(first, std::min(each, all.size() - first)))
      members.push_back(with_guard_as_part(in));
    composer map(members);
    const auto stride = std::ssize(map.parts) / std::ssize(members);
    ir::values chosen(map.parts.begin(), map.parts.begin() + stride);
    for (auto next = map.parts.begin() + stride; next != map.parts.end(); next += stride)
      chosen = select(*next, ir::values(next, next + stride), chosen);
    // The first pass writes every element, and so whole vectors.
    if (first != 0) map.require(chosen[0]);
    steps.assign(to, map.with({chosen.begin() + 1, chosen.end()}));
  }
}

inline void fetch_far_operand(step_list& steps, input& in, std::size_t far_one) {
  operand& o = in.operands[far_one];
  const input places = places_in_table(in, far_one, 0);
  const array fetched = steps.temporary(o.type, places.extents);
  if (!o.kind->is_stored) steps.assign(fetched, converted(places, scalars<u64>, {&o.type, 1}));
  if (o.kind->is_stored && size_of(in.extents) != 0) {
    const u64 size = bytes_of(o.type), part = o.data->part_bytes / size;
    const u64 most_bytes = std::min<u64>(in.device->capabilities().max_binding_bytes, size << 29);
    const u64 most = round_down(std::min<u64>(most_bytes, 1U << 31), backend::binding_alignment) / size;
    const auto [lowest, highest] = reachable(o).where.span();
    std::vector<input> parts;
    for (u64 first = round_down(lowest, backend::binding_alignment / size), count = 0; first <= highest;
         first += count) {
      count = std::min({most, part - first % part, highest + 1 - first});
      parts.push_back(
          gathered(input_of({o.data, o.type, {first, count, 1}}), places_in_table(in, far_one, first), scalar::uint64));
    }
    assign_from_any(steps, fetched, parts);
  }
  o = stored({fetched.data, o.type, stretch(fetched.where, in.extents)});
}

inline void add_bound_steps(step_list& steps, const task& what, const call& c) {
  input in = operand_merger::merged(c.in, false);
  const call bound{in, c.groups, c.outputs, c.unfinished};
  for (std::size_t i = 0; i < in.operands.size(); ++i) {
    if (is_far(in.operands[i])) fetch_far_operand(steps, in, i);
  }
  if (in.device->info().backend == "host") return steps.add_as_it_is(what, bound);
  const binding_sharer sharer(in.device->capabilities());
  sharer.share(in, false);
  while (steps.excess_bindings(what, bound) != 0) {
    const std::vector<binding_group> groups = sharer.share(in, true);
    const std::vector<binding_group> chosen = sharer.to_copy(groups, steps.excess_bindings(what, bound));
    if (chosen.empty()) break;
    copy_together(steps, chosen);
  }
  steps.add_as_it_is(what, bound);
}

WAVEFOLD_ENGINE_ENTRY const algorithm& input_binder() {
  static constexpr algorithm made{{}, add_bound_steps};
  return made;
}

}  // namespace wavefold::detail
