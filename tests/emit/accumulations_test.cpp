// Which floating-point operations may go without NoContraction.
#include <doctest/doctest.h>

#include "wavefold/emit/spirv.hpp"
#include "wavefold/ir/numbers.hpp"
#include "wavefold/ir/statements.hpp"

namespace wavefold::detail::emit::accumulations_test {
namespace {

/// The operations that keep the decoration over Metal, when `term` of four loaded floats is added to a running total.
template <class Term>
int kept_exact(const Term& term, const spirv_target& target = {.exact_math_is_slow = true}) {
  ir::builder b;
  ir::values x;
  for (const ir::value word : ir::buffer{0}.load(b.word(0), 4))
    x.push_back(b.emit(ir::opcode::bitcast, ir::type::float32, word));
  const ir::variables total({b.constant(ir::type::float32, 0)});
  total.set({total.get()[0] + term(x)});
  ir::buffer{0}.store(b.word(0), b.emit(ir::opcode::bitcast, ir::type::int32, total.get()[0]));
  const std::vector<u32> code = spirv({b.finish(), {ir::access::write}}, target);
  int count = 0;
  for (std::size_t at = 5; at < code.size(); at += code[at] >> 16) {
    const bool decorates = (code[at] & 0xffff) == static_cast<u32>(spv::op::decorate);
    count += decorates && code[at + 2] == spv::decoration::no_contraction ? 1 : 0;
  }
  return count;
}

TEST_CASE("over Metal the terms of a sum or a dot are added without NoContraction, and elsewhere with it") {
  const auto dot = [](const ir::values& x) { return x[0] * x[1] + x[2] * x[3]; };
  CHECK(kept_exact(dot) == 0);
  CHECK(kept_exact(dot, {}) == 4);
  CHECK(kept_exact([](const ir::values& x) { return (x[0] + x[1]) + (x[2] + x[3] * x[3]); }) == 0);
}

TEST_CASE("what depends on a rounding keeps NoContraction over Metal") {
  // The error of a sum, written with and without a subtraction.
  CHECK(kept_exact([](const ir::values& x) { return x[1] - ((x[0] + x[1]) - x[0]); }) == 3);
  CHECK(kept_exact([](const ir::values& x) { return x[1] + negate((x[0] + x[1]) + negate(x[0])); }) == 3);
  // Rounding by a large number, a common factor that keeps a sum in range, and a product's order.
  CHECK(kept_exact([](const ir::values& x) { return (x[0] + 0x3p22) + -0x3p22; }) == 2);
  CHECK(kept_exact([](const ir::values& x) { return x[0] * x[2] + x[1] * x[2]; }) == 2);
  CHECK(kept_exact([](const ir::values& x) { return x[0] * x[1] * x[2]; }) == 1);
  // A sum that is looked into.
  CHECK(kept_exact([](const ir::values& x) { return select(x[0] + x[1] < x[2], x[2], x[3]); }) == 1);
}

}  // namespace
}  // namespace wavefold::detail::emit::accumulations_test
