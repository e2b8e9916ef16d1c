// Makes any operator ignore the elements that hold a NaN.
#pragma once

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

class nan_skipping_reducer final : public adapter {
 public:
  explicit nan_skipping_reducer(reducer_ptr wrapped) : adapter("skip_nan", std::move(wrapped)) {}

  ir::values lift(const batch& items) const override {
    batch numbers = items;
    for (item& i : numbers) {
      for (const ir::value part : i.parts) {
        if (is_float(part.type())) i.valid = i.valid && !is_nan(part);
      }
    }
    return inner->lift(numbers);
  }
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_nan_skipping(const reducer_ptr& inner) {
  return make_reducer<nan_skipping_reducer>(inner);
}

}  // namespace wavefold::detail
