// What a lambda did, as a list of operations. A lambda is run in every call, since it may read a global. Recording it
// costs little, and its operations are expanded into instructions only if they have not been seen lately.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "wavefold/api/term.hpp"
#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail::ir {

class arguments;

/// One call of a primitive or of a longer function.
struct operation {
  using expander = value (*)(const arguments&);
  static constexpr std::size_t most_arguments = 4;
  static constexpr std::uint8_t kept = 1 << most_arguments;

  std::array<u64, most_arguments> contents = {};  ///< Of each argument, as in `any_term`.
  std::array<scalar, most_arguments> types = {};
  std::uint8_t count = 0;
  std::uint8_t flags = 0;  ///< A bit for each argument that is no constant, and then `kept`.
  primitive which = {};
  scalar operand = {};
  expander expand = nullptr;  ///< Null for an unknown, such as a parameter.
};

/// The arguments of an operation that is being expanded.
class arguments {
 public:
  arguments(builder& b, const operation& of, std::span<const value> earlier) : call(of), b_(b), earlier_(earlier) {}

  value as(std::size_t index, scalar type) const {
    const u64 content = call.contents[index];
    const value own = (call.flags >> index & 1) != 0 ? earlier_[static_cast<std::size_t>(content)]
                                                     : b_.constant(type_of(call.types[index]), content);
    return cast(own, call.types[index], type);
  }
  value operator[](std::size_t index) const { return as(index, call.operand); }

  const operation& call;

 private:
  builder& b_;
  std::span<const value> earlier_;
};

class recording : immovable {
 public:
  /// Runs the lambda on unknowns, and converts what it returns to the parts of `result_types`.
  WAVEFOLD_OUT_OF_LINE void run(const any_lambda& lambda, scalar_list result_types) {
    const trap_guard masked;  // The lambda may compute with plain numbers too.
    operations_.reserve(first_capacity);
    std::vector<any_term> terms;
    terms.reserve(2 * (lambda.parameters.size() + result_types.size()));
    for (const scalar type : lambda.parameters) {
      for (u32 part = 0; part < parts_of(type); ++part) terms.push_back(unknown(part_of(type)));
    }
    const std::size_t parameters = terms.size();
    for (const scalar type : result_types) terms.resize(terms.size() + parts_of(type));
    lambda.call(lambda.target, terms.data(), terms.data() + parameters);
    const any_term* next = terms.data() + parameters;
    for (const scalar type : result_types) {
      for (u32 part = 0; part < parts_of(type); ++part) keep(*next++, part_of(type));
    }
  }

  any_term unknown(scalar type) { return append({.operand = type}, type); }
  /// Records a conversion whose value the expansion gives to its caller.
  void keep(const any_term& term, scalar as) {
    const auto converted = [](const arguments& given) { return given[0]; };
    append(with_arguments({.flags = operation::kept, .operand = as, .expand = converted}, {term}), as);
  }

  /// Appends an operation to the recording that its arguments belong to. If all are constants, so is the result.
  WAVEFOLD_OUT_OF_LINE static any_term record(operation::expander expand, scalar result, scalar operand,
                                              std::initializer_list<any_term> given, primitive which = {}) {
    recording* owner = nullptr;
    for (const any_term& term : given) owner = owner != nullptr ? owner : term.owner;
    const operation call{.which = which, .operand = operand, .expand = expand};
    if (owner != nullptr) return owner->append(owner->with_arguments(call, given), result);
    builder folder;
    const operation constants = recording().with_arguments(call, given);
    return {result, nullptr, folder[expand({folder, constants, {}}).id].immediate};
  }

  std::size_t size() const { return operations_.size(); }

  friend void add_to_key(std::string& key, const recording& r) {
    constexpr std::size_t used_bytes = offsetof(operation, expand) + sizeof(operation::expander);
    static_assert(offsetof(operation, expand) == sizeof(operation::contents) + sizeof(operation::types) + 4);
    add_to_key(key, r.size());
    for (const operation& each : r.operations_) key.append(reinterpret_cast<const char*>(&each), used_bytes);
  }

 private:
  friend class expansion;

  /// Most lambdas fit, and the allocator keeps blocks of this size at hand.
  static constexpr std::size_t first_capacity = 20;

  operation with_arguments(operation call, std::initializer_list<any_term> given) const {
    for (const any_term& term : given) {
      if (term.owner != nullptr && (term.owner != this || term.content >= size()))
        fail(errc::invalid_argument, "a lambda uses a traced number of another call; pass values as arguments");
      call.contents[call.count] = term.content;
      call.types[call.count] = term.type;
      call.flags |= static_cast<std::uint8_t>((term.owner != nullptr ? 1U : 0U) << call.count++);
    }
    return call;
  }

  any_term append(const operation& call, scalar result) {
    require_size(size() + 1);
    operations_.push_back(call);
    return {result, this, size() - 1};
  }

  std::vector<operation> operations_;
};

/// Turns a recording into instructions, up to each unknown in turn.
class expansion {
 public:
  expansion(const recording& from, builder& b) : operations_(from.operations_), b_(b) {}

  /// Gives the next unknowns these values, and expands all that comes before the one after them. The result is what was
  /// kept on the way.
  WAVEFOLD_OUT_OF_LINE values resume(std::span<const value> unknowns) {
    made_.insert(made_.end(), unknowns.begin(), unknowns.end());
    values kept;
    while (made_.size() < operations_.size() && operations_[made_.size()].expand != nullptr) {
      const operation& next = operations_[made_.size()];
      made_.push_back(next.expand({b_, next, made_}));
      if ((next.flags & operation::kept) != 0) kept.push_back(made_.back());
    }
    return kept;
  }

 private:
  const std::vector<operation>& operations_;
  builder& b_;
  values made_;  ///< The value of each operation that has been expanded.
};

}  // namespace wavefold::detail::ir
