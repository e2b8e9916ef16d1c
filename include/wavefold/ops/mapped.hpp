// Applies a user's lambda to each element before an operator sees it.
#pragma once

#include "wavefold/ir/tracer.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

class lambda_mapped_reducer final : public adapter {
 public:
  lambda_mapped_reducer(reducer_ptr wrapped, const any_lambda& before)
      : adapter("mapped", std::move(wrapped)), before_(ir::trace(before, before.results)) {
    has_user_code = true;
    ir::add_to_key(key, before_);
  }

  ir::values lift(const batch& items) const override {
    batch mapped = items;
    for (item& i : mapped) i.parts = i.valid.owner->call(before_, i.parts);
    return inner->lift(mapped);
  }

 private:
  ir::function before_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_mapped(const reducer_ptr& inner, const any_lambda& before) {
  return make_reducer<lambda_mapped_reducer>(inner, before);
}

}  // namespace wavefold::detail
