// Dot products: sums of a product of two components.
#pragma once

#include <vector>

#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

/// The product of two numbers, each of one part or two, in the precision of `to`.
inline ir::values multiply(std::span<const ir::value> a, scalar a_type, std::span<const ir::value> b, scalar b_type,
                           scalar to, bool conjugate_a) {
  const auto x = [&](u32 part) {
    const ir::value cast = ir::cast(a[part], part_of(a_type), part_of(to));
    return part == 1 && conjugate_a ? negate(cast) : cast;
  };
  const auto y = [&](u32 part) { return ir::cast(b[part], part_of(b_type), part_of(to)); };
  if (is_complex(a_type) && is_complex(b_type)) return {x(0) * y(0) - x(1) * y(1), x(0) * y(1) + x(1) * y(0)};
  if (is_complex(to)) return {x(0) * y(0), is_complex(a_type) ? x(1) * y(0) : x(0) * y(1)};
  return {x(0) * y(0)};
}

inline reducer_ptr dot_reducer(scalar a, scalar b, scalar to, bool conjugate_a) {
  // The product of two bytes fits 16 bits, signed if either is, which lets the sum widen once a batch.
  const bool bytes = bytes_of(a) == 1 && bytes_of(b) == 1;
  const scalar term = !bytes ? to : is_signed_integer(to) ? scalar::int16 : scalar::uint16;
  const auto product = [=](const ir::values& parts) {
    return multiply(parts, a, std::span(parts).subspan(ir::parts_of(a)), b, computed_as(term), conjugate_a);
  };
  return make_reducer<mapped_reducer>(text("dot", static_cast<char>(a), static_cast<char>(b), conjugate_a),
                                      make_reducer<sum_reducer>(term, to), product);
}

/// The state is the upper triangle, row by row.
class gram_reducer final : public sum_reducer {
 public:
  gram_reducer(std::vector<scalar> from, scalar to) : sum_reducer(to, to), from_(std::move(from)) {
    describe("gram", std::vector(from_.size() * from_.size(), to), to);
    for (const scalar type : from_) ir::add_to_key(key, type);
  }

  ir::values identity(ir::builder& b) const override {
    return ir::values(from_.size() * (from_.size() + 1) / 2, sum_reducer::identity(b)[0]);
  }

  ir::values lift(const batch& items) const override {
    const auto factor = [&](const item& i, std::size_t which) {
      return ir::cast(i.parts[which], from_[which], results[0]);
    };
    ir::values state;
    for (std::size_t row = 0; row < from_.size(); ++row) {
      for (std::size_t column = row; column < from_.size(); ++column) {
        state.push_back(sum_of(items, [&](const item& i) { return factor(i, row) * factor(i, column); }));
      }
    }
    return state;
  }

  ir::values finish(const ir::values& state) const override {
    const std::size_t n = from_.size();
    ir::values matrix(n * n);
    auto next = state.begin();
    for (std::size_t row = 0; row < n; ++row) {
      for (std::size_t column = row; column < n; ++column)
        matrix[row * n + column] = matrix[column * n + row] = *next++;
    }
    return matrix;
  }

 private:
  std::vector<scalar> from_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_dot(scalar_list from, scalar_list to) {
  return dot_reducer(from[0], from[1], to[0], false);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_dotc(scalar_list from, scalar_list to) {
  return dot_reducer(from[0], from[1], to[0], true);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_gram(scalar_list from, scalar_list to) {
  return make_reducer<gram_reducer>(std::vector(from.begin(), from.end()), to[0]);
}

}  // namespace wavefold::detail
