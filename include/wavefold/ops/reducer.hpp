// The operator concept: an identity, a lift, an associative combine, and a finish, all written in `ir`.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "wavefold/api/operators.hpp"
#include "wavefold/core/shared.hpp"
#include "wavefold/ir/math.hpp"

namespace wavefold::detail {

/// One element of the input.
struct item {
  ir::values parts;    ///< One for each component, two for a complex one.
  ir::value valid;     ///< If false the parts hold anything, and the item must not count.
  ir::value position;  ///< An int32 below 2^31 that rises through a batch. `advance` moves its origin.
};

/// The 1 to 256 items that an invocation holds at once. Lifting them together is what makes hard operators cheap:
/// `logsumexp` rescales, `moments` divides and an integer sum widens once a batch, not once an element.
using batch = std::vector<item>;

struct exact_form;

/// Some float32s, summed up: their mean, in two parts, and their squared deviations from it. Those count in a unit, a
/// power of two with that exponent field, and in its square.
struct spread {
  ir::value count, head, tail, squared_deviations, exponent;
};

class reducer;

/// Lanes that each hold a state, of fewer than 2^32 items in all. Every lane gets the same result of each call.
class team_exchange {
 public:
  virtual ir::values sums(const ir::values& own) const = 0;
  virtual ir::value greatest(ir::value own) const = 0;
  virtual ir::values combined(const reducer& op, const ir::values& own) const = 0;

 protected:
  ~team_exchange() = default;
};

/// An operator bound to the types of its input. Kernels and the host device know operators only through this.
class reducer : immovable {
 public:
  virtual ~reducer() = default;

  virtual ir::values identity(ir::builder& b) const = 0;
  virtual ir::values lift(const batch& items) const = 0;
  virtual ir::values combine(const ir::values& a, const ir::values& b) const = 0;
  /// The combined states of a team. A few sums and maxima can cost much less than a `combine` at each level of a tree.
  virtual ir::values combine_team(const ir::values& own, const team_exchange& team) const {
    return team.combined(*this, own);
  }
  /// The parts of the fields in `results`.
  virtual ir::values finish(const ir::values& state) const { return state; }
  /// The state had its items come `count` (an int64) places later. Only an `indexed` operator changes.
  virtual ir::values advance(const ir::values& state, ir::value /*count*/) const { return state; }
  /// Not null if the exact family of kernels can accumulate this operator's state.
  virtual const exact_form* exact() const { return nullptr; }
  /// The state of the items that have this spread, if it `follows_from_spread`.
  virtual ir::values from_spread(const spread& /*of_items*/) const { return {}; }

  std::string key;                          ///< Equal keys promise equal `ir`.
  std::vector<scalar> results;              ///< The result's fields, flattened.
  ir::builtin builtin = ir::builtin::none;  ///< What `combine` does to every field, if an API has it built in.
  bool indexed = false;                     ///< The state depends on positions.
  bool ordered = false;                     ///< `combine` need not commute: states must meet in their items' order.
  bool is_compensated = false;   ///< Its sums carry their rounding errors, so a long run of them loses nothing.
  bool combines_slowly = false;  ///< It pays to branch round a `combine` with the identity, which changes no result.
  bool has_user_code = false;
  bool follows_from_spread = false;
  bool gives_count = false;  ///< Its result is one number, which is at most that of the items.

 protected:
  template <class... Parameters>
  void describe(std::string_view name, std::vector<scalar> fields, Parameters... parameters) {
    key = name;
    (ir::add_to_key(key, parameters), ...);
    results = std::move(fields);
  }

 private:
  friend u32 state_words(const reducer& op);
  mutable std::atomic<u32> known_state_words_ = 0;
};

template <std::derived_from<reducer> Reducer, class... Arguments>
reducer_ptr make_reducer(Arguments&&... arguments) {
  return share_opaque<const reducer>(new Reducer(std::forward<Arguments>(arguments)...));
}

/// Pairwise, so that rounding errors grow with the logarithm of the count and independent steps can overlap. Only
/// neighbours meet, the earlier one first.
template <class T, class Combine>
T fold_pairwise(std::vector<T> terms, const Combine& combine) {
  for (std::size_t count = terms.size(); count > 1; count = (count + 1) / 2) {
    for (std::size_t i = 0; i < count / 2; ++i) terms[i] = combine(terms[2 * i], terms[2 * i + 1]);
    if (count % 2 == 1) terms[count / 2] = terms[count - 1];
  }
  return terms[0];
}

/// The same where order does not matter: the upper half meets the lower, as vector units and compilers like it.
template <class T, class Combine>
T fold_halves(std::vector<T> terms, const Combine& combine) {
  for (std::size_t count = terms.size(); count > 1; count = (count + 1) / 2) {
    for (std::size_t i = 0; i < count / 2; ++i) terms[i] = combine(terms[i], terms[i + (count + 1) / 2]);
  }
  return terms[0];
}

/// Folds `term(item)` over a batch, with `neutral` standing in for the items that are not valid.
template <class Term>
ir::value fold_items(const batch& items, ir::value (*combine)(const ir::value_or_literal&, const ir::value_or_literal&),
                     const ir::value_or_literal& neutral, const Term& term) {
  ir::values terms;
  for (const item& i : items) terms.push_back(select(i.valid, term(i), neutral));
  return fold_halves(std::move(terms), combine);
}

template <class Term>
ir::value sum_of(const batch& items, const Term& term) {
  return fold_items(items, ir::operator+, 0, term);
}

/// As an int32.
inline ir::value count_of(const batch& items) {
  return sum_of(items, [](const item& i) { return i.valid.owner->word(1); });
}

/// The lift of an operator whose items are states already. It keeps their order, as an adapter may need.
inline ir::values combine_items(const reducer& op, const batch& items) {
  const ir::values neutral = op.identity(*items[0].valid.owner);
  std::vector<ir::values> states;
  for (const item& i : items) states.push_back(select(i.valid, i.parts, neutral));
  return fold_pairwise(std::move(states), [&](const ir::values& a, const ir::values& b) { return op.combine(a, b); });
}

/// The words in which a state is stored, as `ir::to_words` orders them.
inline u32 state_words(const reducer& op) {
  if (op.known_state_words_ == 0) {
    ir::builder b;
    op.known_state_words_ = static_cast<u32>(ir::to_words(op.identity(b)).size());
  }
  return op.known_state_words_;
}

/// Whether the operator's `combine` takes longer than moving an element does.
inline bool combines_at_length(const reducer& op) {
  constexpr std::size_t most_instructions = 64;
  ir::builder b;
  ir::values first = op.identity(b), second = first;
  for (ir::values* state : {&first, &second}) {
    for (ir::value& field : *state) field = b.parameter(field.type());
  }
  return op.exact() == nullptr && b.finish(op.combine(first, second)).code.size() > most_instructions;
}

/// The words in which each field of a state's result is stored.
inline std::vector<ir::values> finished_fields(const reducer& op, const ir::values& state) {
  const ir::values parts = op.finish(state);
  std::vector<ir::values> fields;
  std::span<const ir::value> rest = parts;
  for (const scalar type : op.results) {
    fields.push_back(ir::encode(rest.first(ir::parts_of(type)), type));
    rest = rest.subspan(ir::parts_of(type));
  }
  return fields;
}

/// Another reducer, with whatever a derived class overrides.
class adapter : public reducer {
 public:
  adapter(std::string_view name, reducer_ptr wrapped) : inner(std::move(wrapped)) {
    describe(text(name, '(', inner->key, ')'), inner->results);
    builtin = inner->builtin;
    indexed = inner->indexed;
    ordered = inner->ordered;
    is_compensated = inner->is_compensated;
    combines_slowly = inner->combines_slowly;
    has_user_code = inner->has_user_code;
    gives_count = inner->gives_count;
  }

  ir::values identity(ir::builder& b) const override { return inner->identity(b); }
  ir::values lift(const batch& items) const override { return inner->lift(items); }
  ir::values combine(const ir::values& a, const ir::values& b) const override { return inner->combine(a, b); }
  ir::values finish(const ir::values& state) const override { return inner->finish(state); }
  ir::values advance(const ir::values& state, ir::value count) const override { return inner->advance(state, count); }

 protected:
  const reducer_ptr inner;
};

/// Another reducer, on a function of each item's parts. The name must tell the function from any other.
class mapped_reducer final : public adapter {
 public:
  using function = std::function<ir::values(const ir::values&)>;

  mapped_reducer(std::string_view name, reducer_ptr wrapped, function map)
      : adapter(name, std::move(wrapped)), map_(std::move(map)) {}

  ir::values lift(const batch& items) const override {
    batch mapped = items;
    for (item& i : mapped) i.parts = map_(i.parts);
    return inner->lift(mapped);
  }

 private:
  function map_;
};

}  // namespace wavefold::detail
