// Applies a user's lambda to an operator's result, on the device.
#pragma once

#include "wavefold/ir/tracer.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

class then_reducer final : public adapter {
 public:
  then_reducer(reducer_ptr wrapped, const any_lambda& after)
      : adapter("then", std::move(wrapped)), after_(ir::trace(after, after.results)) {
    results.assign(after.results.begin(), after.results.end());
    has_user_code = true;
    gives_count = false;
    ir::add_to_key(key, after_);
    for (const scalar type : results) ir::add_to_key(key, type);
  }

  ir::values finish(const ir::values& state) const override {
    return state[0].owner->call(after_, inner->finish(state));
  }
  const exact_form* exact() const override { return inner->exact(); }

 private:
  ir::function after_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_then(const reducer_ptr& inner, const any_lambda& after) {
  return make_reducer<then_reducer>(inner, after);
}

}  // namespace wavefold::detail
