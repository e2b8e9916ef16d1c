// Makes any operator ignore the elements that hold a NaN.
#pragma once

#include "wavefold/ops/fuse.hpp"

namespace wavefold {
namespace detail {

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

template <class Op>
struct skip_nan_operator : operator_of<Op::components> {
  Op inner;

  template <class... T>
  auto bind() const {
    auto out = inner.template bind<T...>();
    out.op = make_reducer<nan_skipping_reducer>(std::move(out.op));
    return out;
  }
};

}  // namespace detail

namespace op {

template <reduction_operator Op>
constexpr detail::skip_nan_operator<Op> skip_nan(const Op& inner) {
  return {{}, inner};
}

}  // namespace op
}  // namespace wavefold
