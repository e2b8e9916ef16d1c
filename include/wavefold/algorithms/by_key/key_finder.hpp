// Kernel code that finds each item's key: the item's first part, or the bin that this part falls in.
#pragma once

#include "wavefold/algorithms/by_key/order.hpp"
#include "wavefold/kernels/context.hpp"

namespace wavefold::detail::kernels {

/// Stands for no key, and for no cell.
inline constexpr u32 no_key = ~0U;

template <class Word>
struct key_arguments {
  Word first_low, first_high, count;  ///< The keys that the table holds now.
  Word first_edge = {}, edge_step = {}, bins = {};
  bin_guess<Word> guess = {};
};

/// `key` counts from the table's first key, and is undefined unless `counts` is true.
struct found_key {
  value key, counts;
};

class key_finder {
 public:
  /// Declares the binding of the edges, if there are any.
  key_finder(context& k, const key_rule& rule, const key_arguments<value>& arguments)
      : b_(k.b), rule_(rule), a_(arguments), compared_(compared_as(rule.type, rule.edge_type)) {
    if (!rule.has_bins()) return;
    edges_ = k.bind(ir::access::read);
    lowest_ = edge(b_.word(0));
    highest_ = codes_of_edge(edge(a_.bins));
  }

  std::vector<found_key> find(const batch& items) const {
    std::vector<found_key> out;
    if (rule_.method == key_method::search) {
      values codes;
      for (const item& i : items) codes.push_back(code_of(i.parts[0]));
      const values bins = search(codes);
      for (std::size_t i = 0; i < bins.size(); ++i) out.push_back(in_table(bins[i], is_inside(items[i].parts[0])));
      return out;
    }
    for (const item& i : items) {
      const value x = i.parts[0];
      out.push_back(!rule_.has_bins()        ? in_table(x, b_.truth(true))
                    : is_floating(compared_) ? guess_for_float(x)
                                             : guess_for_integer(x));
    }
    return out;
  }

 private:
  /// A negative key fails the unsigned test, because `count` stops at the largest key of the type.
  found_key in_table(value key, value exists) const {
    if (key.type() == ir::type::boolean) key = as_word(key);
    if (key.type() == ir::type::int32) return {key - a_.first_low, exists && key - a_.first_low < a_.count};
    key = key - join(a_.first_low, a_.first_high);
    return {low(key), exists && high(key) == 0 && low(key) < a_.count};
  }

  value edge(value index) const {
    const values words = load_words(edges_, a_.first_edge + index * a_.edge_step, rule_.edge_type);
    return ir::decode(words, rule_.edge_type)[0];
  }
  order_codes codes_of_edge(value number) const { return order_codes::of(number, rule_.edge_type, compared_); }
  value edge_code(value index) const { return codes_of_edge(edge(index)).ceiling; }
  value lowest_code() const { return codes_of_edge(lowest_).ceiling; }

  value code_of(value x) const { return order_codes::of(x, rule_.type, compared_).floor; }
  value is_inside(value x) const {
    const order_codes codes = order_codes::of(x, rule_.type, compared_);
    return codes.is_at_least(codes_of_edge(lowest_)) && highest_.is_at_least(codes);
  }

  /// The bin in fixed point, still as a float, of an element that lies `distance` above edge 0.
  value scaled(value distance) const { return distance * from_bits(a_.guess.scale) + from_bits(a_.guess.offset); }
  static value truncated(value x) { return unary(ir::opcode::to_integer, ir::type::int32, x); }
  value is_in_doubt(value fixed) const {
    return (fixed & ((b_.word(1) << a_.guess.fraction_bits) - 1)) < a_.guess.doubt;
  }
  value likely_bin(value fixed) const { return ir::lesser(fixed >> a_.guess.fraction_bits, a_.bins - 1); }
  value corrected(value likely, value code) const { return likely - as_word(code < edge_code(likely)); }

  found_key guess_for_integer(value x) const {
    const value code = code_of(x);
    const scalar unsigned_type = code.type() == ir::type::int32 ? scalar::uint32 : scalar::uint64;
    const value fixed = truncated(scaled(ir::cast(code - lowest_code(), unsigned_type, scalar::float32)));
    const ir::variable bin(likely_bin(fixed));
    ir::when(is_inside(x) && is_in_doubt(fixed), [&] { bin.set(corrected(bin.get(), code)); });
    return in_table(bin.get(), is_inside(x));
  }

  /// A float near either end is in doubt too, so for all other floats the guess alone decides whether they are inside.
  /// A negative guess fails the unsigned comparison of its bits.
  found_key guess_for_float(value x) const {
    const value guess = scaled(ir::cast(x - lowest_, compared_, scalar::float32));
    const value beyond = ir::cast((a_.bins + 1) << a_.guess.fraction_bits, scalar::uint32, scalar::float32);
    const value may_be_inside = is_finite(x) && to_bits(guess) < to_bits(beyond);
    const value fixed = truncated(guess);
    const ir::variable bin(fixed >> a_.guess.fraction_bits);
    ir::when(may_be_inside && is_in_doubt(fixed),
             [&] { bin.set(select(is_inside(x), corrected(likely_bin(fixed), code_of(x)), a_.bins)); });
    return in_table(bin.get(), may_be_inside);
  }

  /// A binary search of the edges. The whole batch takes each step together, so that its loads overlap.
  values search(const values& codes) const {
    const ir::variables bins(values(codes.size(), b_.word(0)));
    const ir::variable step(b_.word(1U << 31) >> leading_zeros(a_.bins));
    ir::loop_while(
        b_, [&] { return step.get() != 0; },
        [&] {
          values next = bins.get();
          for (std::size_t i = 0; i < next.size(); ++i) {
            const value probe = ir::lesser(next[i] + step.get(), a_.bins - 1);
            next[i] = select(edge_code(probe) <= codes[i], probe, next[i]);
          }
          bins.set(next);
          step.set(step.get() >> 1);
        });
    return bins.get();
  }

  ir::builder& b_;
  key_rule rule_;
  key_arguments<value> a_;
  scalar compared_;
  ir::buffer edges_;
  value lowest_;
  order_codes highest_;
};

}  // namespace wavefold::detail::kernels
