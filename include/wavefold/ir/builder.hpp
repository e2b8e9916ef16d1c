// Appends instructions to a function, simplifying as it goes: constants fold, identities vanish, repeats are shared.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "wavefold/core/error.hpp"
#include "wavefold/core/trap_guard.hpp"
#include "wavefold/ir/evaluate.hpp"

namespace wavefold::detail::ir {

class builder;

/// The result of an instruction. `arithmetic.hpp` gives it operators.
struct value {
  builder* owner = nullptr;
  ir::id id = no_id;

  ir::type type() const;
  /// The bits, if the value is a constant.
  std::optional<u64> known() const;
};

using values = std::vector<value>;

/// The most instructions in a function. It bounds the time and memory that a runaway loop in a lambda can take.
inline constexpr std::size_t max_instructions = std::size_t{1} << 22;

inline void require_size(std::size_t instructions) {
  if (instructions > max_instructions) {
    fail(errc::too_large, "a lambda or its kernel has more than ", max_instructions,
         " instructions; unroll fewer steps, or store a part of the expression in a buffer");
  }
}

/// Folding computes on the host, so floating-point traps are masked while a builder lives. Keep one on the stack.
class builder : immovable {
 public:
  WAVEFOLD_OUT_OF_LINE builder() : slots_(2 * first_capacity, no_id) {
    function_.code.reserve(first_capacity);
    function_.parameters.reserve(first_capacity);
    entries_.reserve(first_capacity);
  }
  WAVEFOLD_OUT_OF_LINE ~builder() = default;

  WAVEFOLD_OUT_OF_LINE value constant(type t, u64 bits) {
    return emit(opcode::constant, t, {}, {}, {}, bits & mask_of(t));
  }
  value word(u32 bits) { return constant(type::int32, bits); }
  value truth(bool holds) { return constant(type::boolean, holds ? 1 : 0); }
  value real(type t, double x) { return constant(t, t == type::float32 ? bits_of(static_cast<float>(x)) : bits_of(x)); }

  value parameter(type t) {
    function_.parameters.push_back(t);
    return emit(opcode::parameter, t, {}, {}, {}, function_.parameters.size() - 1);
  }

  WAVEFOLD_OUT_OF_LINE value emit(opcode op, type result, value a = {}, value b = {}, value c = {}, u64 immediate = 0,
                                  u32 buffer = 0) {
    return {this, add({op, result, static_cast<std::uint16_t>(buffer), {a.id, b.id, c.id}, immediate})};
  }

  /// Copies a pure function in, with `arguments` for its parameters.
  values call(const function& callee, std::span<const value> arguments) {
    make_room(callee.code.size());
    std::vector<id> copy(callee.code.size());
    for (id at = 0; at < copy.size(); ++at) {
      instruction i = callee.code[at];
      rename(i, copy);
      copy[at] = i.op == opcode::parameter ? arguments[i.immediate].id : add(i);
    }
    values results;
    results.reserve(callee.results.size());
    for (const id result : callee.results) results.push_back({this, copy[result]});
    return results;
  }

  const instruction& operator[](id at) const { return function_.code[at]; }

  /// The function, without what no result or effect needs, and with its leaves first.
  function finish(std::span<const value> results = {}) const {
    const std::vector<char> live = needed_for(results);
    function out{function_.parameters, {}, {}};
    out.code.reserve(live.size());
    out.results.reserve(results.size());
    std::vector<id> copy(live.size(), no_id);
    for (const bool leaves : {true, false}) {
      for (id at = 0; at < live.size(); ++at) {
        instruction i = (*this)[at];
        if (live[at] == 0 || is_leaf(i.op) != leaves) continue;
        rename(i, copy);
        copy[at] = static_cast<id>(out.code.size());
        out.code.push_back(i);
      }
    }
    for (const value result : results) out.results.push_back(copy[result.id]);
    return out;
  }

 private:
  /// Most lambdas fit, so tracing one allocates each array once.
  static constexpr std::size_t first_capacity = 32;

  static void rename(instruction& i, const std::vector<id>& names) {
    for (id& operand : i.operands) {
      if (operand != no_id) operand = names[operand];
    }
  }

  std::vector<char> needed_for(std::span<const value> results) const {
    std::vector<char> live(function_.code.size());
    for (const value result : results) live[result.id] = 1;
    // A loop may write a variable after the read that needs it, so one backward pass is not enough.
    for (bool grew = true; std::exchange(grew, false);) {
      for (auto at = static_cast<id>(live.size()); at-- > 0;) {
        const instruction& i = (*this)[at];
        if (i.op == opcode::write ? live[i.operands[0]] != 0 : has_effect(i.op)) live[at] = 1;
        for (const id operand : i.operands) {
          if (live[at] == 0 || operand == no_id || live[operand] != 0) continue;
          live[operand] = 1;
          grew = grew || i.op == opcode::read;
        }
      }
    }
    return live;
  }

  WAVEFOLD_OUT_OF_LINE id add(instruction i) {
    if (!is_pure(i.op)) return push(i);
    if (!is_leaf(i.op) && i.op != opcode::extract) {
      if (commutes(i.op) && is_constant(i.operands[0])) std::swap(i.operands[0], i.operands[1]);
      if (const id simpler = simplify(i); simpler != no_id) return simpler;
    }
    return share(i);
  }

  id push(const instruction& i) {
    const auto at = static_cast<id>(entries_.size());
    require_size(entries_.size() + 1);
    if (i.op == opcode::if_else || i.op == opcode::if_end || i.op == opcode::loop_end) {
      for (id inner = blocks_.back(); inner < at; ++inner) entries_[inner].visible = is_leaf((*this)[inner].op);
      blocks_.pop_back();
    }
    if (i.op == opcode::if_begin || i.op == opcode::if_else || i.op == opcode::loop_begin) blocks_.push_back(at);
    function_.code.push_back(i);
    entries_.emplace_back();
    return at;
  }

  /// The slot that holds the latest copy of the instruction, or the empty one where it belongs.
  id& slot_of(const instruction& i) {
    u64 hash = i.immediate + static_cast<u64>(i.op);
    for (const id operand : i.operands) hash = (hash + operand) * 0x9e3779b97f4a7c15U;
    const u64 last = slots_.size() - 1;
    auto at = static_cast<std::size_t>(hash >> std::countl_zero(last));
    while (slots_[at] != no_id && (*this)[slots_[at]] != i) at = (at + 1) & last;
    return slots_[at];
  }

  void make_room(std::size_t instructions) {
    const std::size_t size = entries_.size() + instructions;
    if (2 * size <= slots_.size()) return;
    slots_ = std::vector<id>(std::bit_ceil(3 * size), no_id);
    function_.code.reserve(slots_.size() / 2);
    entries_.reserve(slots_.size() / 2);
    for (id at = 0; at < entries_.size(); ++at) {
      if (entries_[at].visible && is_pure((*this)[at].op)) slot_of((*this)[at]) = at;
    }
  }

  /// Finds the same instruction where it is still visible, or appends it.
  id share(const instruction& i) {
    make_room(1);
    id& slot = slot_of(i);
    if (slot == no_id || !entries_[slot].visible) slot = push(i);
    return slot;
  }

  static bool commutes(opcode op) {
    return op == opcode::add || op == opcode::multiply || op == opcode::multiply_high || op == opcode::equal ||
           (op >= opcode::bit_and && op <= opcode::bit_xor);
  }

  bool is_constant(id at) const { return at == no_id || (*this)[at].op == opcode::constant; }
  u64 bits_at(id at) const { return at == no_id ? 0 : (*this)[at].immediate; }

  /// A value that is there already, or a cheaper one, that equals the instruction; else `no_id`.
  id simplify(const instruction& i) {
    const auto [a, b, c] = i.operands;
    const instruction source = (*this)[a];
    if (is_constant(a) && is_constant(b) && is_constant(c)) {
      return constant(i.result, evaluate(i, source.result, bits_at(a), bits_at(b), bits_at(c))).id;
    }
    switch (i.op) {
      case opcode::select:
        if (is_constant(a)) return bits_at(a) != 0 ? b : c;
        return b == c ? b : no_id;
      case opcode::bitcast: return source.op == opcode::bitcast ? source.operands[0] : no_id;
      case opcode::low: return source.op == opcode::join ? source.operands[0] : no_id;
      case opcode::high: return source.op == opcode::join ? source.operands[1] : no_id;
      case opcode::join: {
        const id whole = source.operands[0];
        const bool halves =
            source.op == opcode::low && (*this)[b].op == opcode::high && (*this)[b].operands[0] == whole;
        return halves && (*this)[whole].result == i.result ? whole : no_id;
      }
      default: return b != no_id && is_constant(b) && !is_float(source.result) ? with_constant(i, bits_at(b)) : no_id;
    }
  }

  /// Integer identities. Floats have next to none: x + 0 changes -0, and x * 0 changes NaN.
  id with_constant(const instruction& i, u64 k) {
    const value a{this, i.operands[0]};
    const id b = i.operands[1];
    const bool power = std::has_single_bit(k);
    const auto shifted = [&](opcode op) { return emit(op, i.result, a, word(static_cast<u32>(std::countr_zero(k)))); };
    switch (i.op) {
      case opcode::multiply: return k == 0 ? b : power ? shifted(opcode::shift_left).id : no_id;
      case opcode::multiply_high: return k <= 1 ? word(0).id : no_id;
      case opcode::divide: return power ? shifted(opcode::shift_right).id : no_id;
      case opcode::remainder: return power ? emit(opcode::bit_and, i.result, a, constant(i.result, k - 1)).id : no_id;
      case opcode::bit_and: return k == 0 ? b : k == mask_of(i.result) ? a.id : no_id;
      case opcode::bit_or: return k == 0 ? a.id : k == mask_of(i.result) ? b : no_id;
      case opcode::less: return k == 0 ? truth(false).id : no_id;
      case opcode::add:
      case opcode::subtract:
      case opcode::bit_xor:
      case opcode::shift_left:
      case opcode::shift_right:
      case opcode::shift_right_signed: return k == 0 ? a.id : no_id;
      default: return no_id;
    }
  }

  struct entry {
    bool visible = true;  ///< Until its block ends.
  };

  trap_guard masked_;
  function function_;
  std::vector<entry> entries_;
  std::vector<id> blocks_;  ///< Where each open block began.
  std::vector<id> slots_;   ///< A hash table of the pure instructions. It is kept half empty, so building is linear.
};

inline type value::type() const { return (*owner)[id].result; }

inline std::optional<u64> value::known() const {
  const instruction& i = (*owner)[id];
  return i.op == opcode::constant ? std::optional(i.immediate) : std::nullopt;
}

}  // namespace wavefold::detail::ir
