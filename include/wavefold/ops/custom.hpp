// A user's own operator: an identity, and an associative, commutative lambda.
#pragma once

#include "wavefold/ir/tracer.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

class custom_reducer final : public reducer {
 public:
  custom_reducer(scalar_list from, scalar_list fields, ir::function neutral, ir::function merge)
      : from_(from.begin(), from.end()), identity_(std::move(neutral)), combine_(std::move(merge)) {
    describe("custom", {fields.begin(), fields.end()});
    has_user_code = true;
    ir::add_to_key(key, identity_);
    ir::add_to_key(key, combine_);
    for (std::size_t i = 0; i < from_.size(); ++i)
      key += text(static_cast<char>(from_[i]), static_cast<char>(results[i]));
  }

  ir::values identity(ir::builder& b) const override { return b.call(identity_, {}); }

  ir::values lift(const batch& items) const override {
    batch states = items;
    for (item& i : states) {
      for (std::size_t part = 0; part < from_.size(); ++part)
        i.parts[part] = ir::cast(i.parts[part], from_[part], results[part]);
    }
    return combine_items(*this, states);
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    ir::values both = a;
    both.insert(both.end(), b.begin(), b.end());
    return a[0].owner->call(combine_, both);
  }

 private:
  std::vector<scalar> from_;
  ir::function identity_, combine_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_custom(scalar_list from, std::span<const any_term> identity,
                                              const any_lambda& combine) {
  ir::builder b;
  ir::values neutral;
  for (const any_term& field : identity) neutral.push_back(ir::value_of(b, field, field.type));
  const scalar_list fields = combine.parameters.first(identity.size());
  return make_reducer<custom_reducer>(from, fields, b.finish(neutral), ir::trace(combine, fields));
}

}  // namespace wavefold::detail
