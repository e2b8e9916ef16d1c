// Expresses an operator as totals that integer atomics can keep: counts, sums and maxima. The form is derived from the
// operator's `ir`, so any operator that only adds or takes maxima has one, even if fused or custom. Floats are added
// exactly, as integers, and rounded once, so the order of additions changes no bit and each key keeps its own accuracy.
// The index of a maximum, or its lower word, is a second maximum. A variance follows from the sums of floats and of
// their squares.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "wavefold/algorithms/by_key/atomic/power_sums.hpp"
#include "wavefold/algorithms/by_key/atomic/total.hpp"
#include "wavefold/ops/extremum.hpp"

namespace wavefold::detail::kernels {

class atomic_form {
 public:
  /// Bounds the size of the kernel, which has code for each total.
  static constexpr std::size_t most_fields = 32;

  static bool exists(const reducer& op) {
    if (op.follows_from_spread) return true;
    return op.exact() != nullptr ? op.exact()->factors.size() == 1 : !merges_of(op).empty();
  }

  /// Any part of `sample` that is a known constant must be that constant in every item of the input.
  atomic_form(const reducer& op, const item& sample) : op_(op) {
    if (op.exact() != nullptr) {
      append({total_kind::real, op.exact()->factors[0]});
      return;
    }
    if (op.follows_from_spread) {
      append({total_kind::count, ir::type::int64});
      append({total_kind::real, ir::type::float32});
      append({.kind = total_kind::real, .type = ir::type::float32, .squares = true});
      return;
    }
    const std::vector<merge> merges = merges_of(op);
    const values lifted = lift(sample);
    std::vector<std::pair<total_kind, ir::id>> seen;
    for (u32 field = 0; field < lifted.size(); ++field) {
      const value term = lifted[field];
      field_source& source = sources_.emplace_back();
      const bool has_index = field + 1 < merges.size() && merges[field + 1] == merge::first_index;
      if (term.known() == u64{0} && !has_index) continue;
      if (merges[field] == merge::wide_maximum) {
        source.total = totals.size();
        seen.insert(seen.end(), 2, {total_kind::maximum, ir::no_id});
        append({.kind = total_kind::maximum, .type = ir::type::int32, .field = field, .is_half = true});
        append({.kind = total_kind::maximum,
                .type = ir::type::int32,
                .field = field,
                .is_half = true,
                .paired_maximum = source.total});
        continue;
      }
      if (merges[field] == merge::first_index) {
        source.total = totals.size();
        seen.emplace_back(total_kind::maximum, ir::no_id);
        append({.kind = total_kind::maximum,
                .type = ir::type::int32,
                .field = field,
                .paired_maximum = sources_[field - 1].total});
        continue;
      }
      // A mean keeps two sums at different scales, in case one overflows. One exact total serves both.
      const bool is_given = std::ranges::any_of(sample.parts, [&](value part) { return part.id == term.id; });
      const std::optional<i32> power =
          merges[field] == merge::add_with_error && !is_given ? scale_of(term) : std::nullopt;
      const std::pair identity{kind_of(merges[field], term), power ? unscaled(term).id : term.id};
      source = {static_cast<std::size_t>(std::ranges::find(seen, identity) - seen.begin()), power.value_or(0)};
      if (source.total != seen.size()) continue;
      seen.push_back(identity);
      append({identity.first, term.type(), field, power.has_value()});
    }
  }

  u32 words() const { return totals.empty() ? 0 : totals.back().first_word + totals.back().words(); }
  bool has_reals() const { return std::ranges::any_of(totals, &total::is_real); }
  u32 passes() const {
    return std::ranges::any_of(totals, [](const total& t) { return t.paired_maximum.has_value(); }) ? 2 : 1;
  }

  /// A valid item's term for each total. The item's position is its index, which is less than 2^32 - 1.
  values terms(const item& i) const {
    if (op_.exact() != nullptr) return {i.parts[1]};
    if (op_.follows_from_spread) return {i.valid.owner->constant(ir::type::int64, 1), i.parts[1], i.parts[1]};
    const values lifted = lift(i);
    values out;
    for (const total& t : totals) {
      const value term = lifted[t.field];
      out.push_back(t.is_half          ? (t.paired_maximum ? low(term) : high(term))
                    : t.paired_maximum ? ~low(term)
                    : t.is_scaled      ? unscaled(term)
                                       : term);
    }
    return out;
  }

  /// The operator's state, from the words of a cell. If `down_shifts` is not empty, real total i is stored 32 -
  /// down_shifts[i] bits higher than usual.
  values state(ir::builder& b, std::span<const value> cell, const values& down_shifts) const {
    const auto exact = [&](std::size_t i) {
      return exact_state(totals[i], cell.subspan(totals[i].first_word),
                         down_shifts.empty() ? nullptr : &down_shifts[i]);
    };
    if (op_.exact() != nullptr) return exact(0);
    if (op_.follows_from_spread) {
      values sum = exact(1), squares = exact(2);
      const value not_finite = exact_form::unless_flagged(sum.back(), b.real(ir::type::float32, 0));
      sum.pop_back();
      squares.pop_back();
      return op_.from_spread(spread_of(join(cell[0], cell[1]), sum, squares, not_finite));
    }
    values out = op_.identity(b);
    for (std::size_t field = 0; field < out.size(); ++field) {
      const auto [index, power] = sources_[field];
      if (!index) continue;
      const total& t = totals[*index];
      const std::span<const value> words = cell.subspan(t.first_word);
      out[field] = t.is_real()        ? nearest(t, exact(*index), power)
                   : t.is_half        ? join(words[1], words[0])
                   : t.paired_maximum ? select(words[0] == 0, out[field], zero_extend(~words[0]))
                                      : from_words(t.type, words);
    }
    return out;
  }

  std::vector<total> totals;

 private:
  enum class merge { add, add_with_error, maximum, wide_maximum, first_index };

  /// A field with no total stays 0.
  struct field_source {
    std::optional<std::size_t> total;
    i32 power = 0;
  };

  void append(total t) {
    t.first_word = words();
    totals.push_back(t);
  }

  /// How each field combines, or an empty list if any field has no `merge`. The builder interns instructions, so a
  /// candidate matches the operator's `combine` if emitting it gives the same id.
  static std::vector<merge> merges_of(const reducer& op) {
    ir::builder b;
    values first = op.identity(b), second = first;
    const values identity = first;
    if (first.size() > most_fields) return {};
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (first[i].type() == ir::type::boolean) return {};
      first[i] = b.parameter(first[i].type());
      second[i] = b.parameter(first[i].type());
    }
    const values both = op.combine(first, second);
    std::vector<merge> out;
    for (std::size_t i = 0; i < both.size(); i = out.size()) {
      const ir::type type = first[i].type();
      if (identity[i].known() != u64{0}) return {};
      if (type == ir::type::int32 && i + 1 < both.size() && identity[i + 1].known() == no_index &&
          better_or_earlier({first[i], first[i + 1]}, {second[i], second[i + 1]})[1].id == both[i + 1].id) {
        out.insert(out.end(), {merge::maximum, merge::first_index});
      } else if (!is_float(type) && greater(first[i], second[i]).id == both[i].id) {
        out.push_back(type == ir::type::int32 ? merge::maximum : merge::wide_maximum);
      } else if ((first[i] + second[i]).id != both[i].id) {
        return {};
      } else if (is_float(type) && i + 1 < both.size() && first[i + 1].type() == type &&
                 identity[i + 1].known() == u64{0} &&
                 plus({first[i], first[i + 1]}, {second[i], second[i + 1]}).tail.id == both[i + 1].id) {
        out.insert(out.end(), {merge::add_with_error, merge::add});
      } else {
        out.push_back(merge::add);
      }
    }
    return op.indexed == (std::ranges::count(out, merge::first_index) != 0) ? out : std::vector<merge>{};
  }

  values lift(item i) const {
    i.valid = i.valid.owner->truth(true);
    return op_.lift({i});
  }

  static bool is_bit(value word) {
    const ir::instruction i = (*word.owner)[word.id];
    if (i.op != ir::opcode::select) return word.known().value_or(2) <= 1;
    return is_bit({word.owner, i.operands[1]}) && is_bit({word.owner, i.operands[2]});
  }

  static total_kind kind_of(merge how, value term) {
    if (how == merge::maximum) return total_kind::maximum;
    if (is_float(term.type())) return total_kind::real;
    const bool counts = term.type() == ir::type::int64 && high(term).known() == u64{0} && is_bit(low(term));
    return counts ? total_kind::count : total_kind::sum;
  }

  static std::optional<i32> scale_of(value term) {
    const ir::instruction i = (*term.owner)[term.id];
    if (i.op != ir::opcode::multiply) return std::nullopt;
    const u64 bits = value{term.owner, i.operands[1]}.known().value_or(0);
    const u64 exponent = bits >> ir::fraction_bits(i.result);
    const u32 bias = ir::exponent_bias(i.result);
    if (exponent << ir::fraction_bits(i.result) != bits || exponent == 0 || exponent > 2 * bias) return std::nullopt;
    return static_cast<i32>(exponent) - static_cast<i32>(bias);
  }

  static value unscaled(value term) { return {term.owner, (*term.owner)[term.id].operands[0]}; }

  /// Propagates the carries of the signed digits, which gives the two's-complement state of an exact sum.
  static values exact_state(const total& t, std::span<const value> words, const value* down_shift) {
    values out;
    value carry = words[0].owner->constant(ir::type::int64, 0);
    for (u32 i = 0; i < t.digits(); ++i) {
      const value sum = sign_extend(words[i]) + carry;
      out.push_back(low(sum));
      carry = sign_extend(high(sum));
    }
    if (down_shift != nullptr) out = fixed_point::shift_bits(out, *down_shift);
    out.erase(out.begin(), out.end() - (t.digits() - 1));
    out.push_back(words[t.digits()]);
    return out;
  }

  /// The float nearest to the sum times 2^`power`.
  static value nearest(const total& t, values sum, i32 power) {
    const value flags = sum.back();
    sum.pop_back();
    return exact_form::unless_flagged(flags, fixed_point::round(sum, exact_form{{t.type}}.unit() + power, t.type));
  }

  const reducer& op_;
  std::vector<field_source> sources_;
};

}  // namespace wavefold::detail::kernels
