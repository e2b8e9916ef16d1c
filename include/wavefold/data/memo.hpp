// What a device remembers of the expressions of its latest calls. A loop of plain calls builds the same ones each time,
// and finding one again costs less than joining its steps into one function.
#pragma once

#include "wavefold/api/engine.hpp"
#include "wavefold/core/lru_cache.hpp"
#include "wavefold/core/shared.hpp"
#include "wavefold/ir/expression.hpp"
#include "wavefold/ir/recording.hpp"

namespace wavefold::detail {

template <class T>
concept counts_instructions = requires(const T& code) {
  { code.size() } -> std::same_as<std::size_t>;
};

/// All that a result depends on. Earlier expressions count by their identity, so one that is remembered leads to
/// others.
class memo {
 public:
  /// The name stands for one way of making a result.
  explicit memo(std::string_view name) {
    key_.reserve(1000);
    add(name);
  }

  template <class Number>
  requires std::is_scalar_v<Number>
  void add(Number number) { ir::add_to_key(key_, number); }
  void add(std::string_view name) {
    add(name.size());
    key_ += name;
  }
  void add(scalar_list types) {
    add(types.size());
    for (const scalar type : types) add(type);
  }
  void add(const ir::function& step) {
    ir::add_to_key(key_, step);
    instructions_ += step.code.size();
  }
  void add(const ir::recording& lambda) {
    instructions_ += lambda.size();
    if (instructions_ <= most_instructions) add_to_key(key_, lambda);
  }
  void add_source(const ir::expression* earlier) {
    add(earlier != nullptr ? earlier->identity().get() : nullptr);
    if (earlier == nullptr) return;
    sources_.push_back(earlier);
    instructions_ += earlier->size();
  }

  /// The result of `make`, from this call or an earlier one. Inputs of plain numbers have no device to remember them.
  template <std::invocable Make, counts_instructions Result = std::invoke_result_t<Make>>
  std::shared_ptr<const Result> recall(const std::shared_ptr<device_engine>& device, const Make& make) {
    const bool is_kept = device && instructions_ <= most_instructions;
    std::shared_ptr<const void> known = is_kept ? device->known_expressions().find(key_) : nullptr;
    if (known) return std::static_pointer_cast<const Result>(std::move(known));
    const std::shared_ptr<entry<Result>> made = share_opaque<entry<Result>>(new entry<Result>{make()});
    std::shared_ptr<const Result> result(made, &made->result);
    if (!is_kept || result->size() > most_instructions) return result;
    for (const ir::expression* source : sources_) made->sources.push_back(source->identity());
    device->known_expressions().add(key_, result);
    return result;
  }

 private:
  /// With this bound, all that a device remembers takes under 100 MiB, and usually under 1.
  static constexpr std::size_t most_instructions = 2048;

  template <class Result>
  struct entry {
    Result result;
    std::vector<std::shared_ptr<const void>> sources = {};  ///< Held, so that no others can take their addresses.
  };

  std::string key_;
  std::vector<const ir::expression*> sources_;
  std::size_t instructions_ = 0;
};

}  // namespace wavefold::detail
