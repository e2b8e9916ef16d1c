// What the builder folds, shares and drops, and what it must leave alone.
#include <doctest/doctest.h>

#include <algorithm>

#include "wavefold/ir/statements.hpp"

namespace wavefold::detail::ir::builder_test {
namespace {

auto count(const function& f, opcode op) { return std::ranges::count(f.code, op, &instruction::op); }

TEST_CASE("constants fold, wrapping at their own width") {
  builder b;
  CHECK((b.word(0xffffffffU) + 2).known() == 1);
  CHECK((b.constant(type::int64, 0xffffffffU) + 2).known() == 0x100000001U);
  CHECK(shift_signed(b.word(0x80000000U), 4).known() == 0xf8000000U);
  CHECK(less_signed(b.word(~0U), 0).known() == 1);
  CHECK((b.real(type::float32, 0x1p24) + 1).known() == bits_of(0x1p24F));
  CHECK((b.real(type::float64, 0x1p24) + 1).known() == bits_of(0x1p24 + 1));
}

TEST_CASE("integer identities vanish and float ones stay") {
  builder b;
  const value i = b.parameter(type::int32), x = b.parameter(type::float32);
  for (const value same : {i + 0, 0 + i, i - 0, i * 1, i / 1, i | 0, i ^ 0, i & ~0U, i << 0, to_bits(from_bits(i))}) {
    CHECK(same.id == i.id);
  }
  for (const value zero : {i * 0, i & 0, i % 1, i < 0}) CHECK(zero.known() == 0);
  CHECK((0 - i).id != i.id);
  CHECK((x + 0).id != x.id);
  CHECK_FALSE((x * 0).known());
}

TEST_CASE("a power of two makes a shift on either side of a product, but only below a quotient") {
  builder b;
  for (const type t : {type::int32, type::int64}) {
    const value i = b.parameter(t);
    CHECK((i * 8).id == (i << 3).id);
    CHECK((8 * i).id == (i << 3).id);
    CHECK((i / 8).id == (i >> 3).id);
    CHECK((i % 8).id == (i & 7).id);
    CHECK(b[(8 / i).id].op == opcode::divide);
  }
}

TEST_CASE("the words of a value join back to it only as its own type") {
  builder b;
  const value x = b.parameter(type::float64);
  CHECK(from_bits(to_bits(x)).id == x.id);
  CHECK(to_bits(x).type() == type::int64);
  CHECK(join(high(x), low(x), type::float64).id != x.id);
}

TEST_CASE("a value is shared into inner blocks but never out of one") {
  builder b;
  const value i = b.parameter(type::int32);
  const value outer = i + 1;
  value first, second, looped;
  const auto then = [&] {
    CHECK((i + 1).id == outer.id);
    first = i + 2;
  };
  when(i < 5, then, [&] { second = i + 2; });
  loop(i, 9, 1, [&](value) { looped = i + 2; });
  CHECK(first.id != second.id);
  for (const value hidden : {first, second, looped}) CHECK((i + 2).id != hidden.id);
}

TEST_CASE("reads are never shared") {
  builder b;
  const value i = b.parameter(type::int32);
  const variable v(i);
  CHECK(v.get().id != v.get().id);
  CHECK(shared_load(i).id != shared_load(i).id);
  CHECK(buffer{}.load(i).id != buffer{}.load(i).id);
}

TEST_CASE("finishing drops what nothing needs and puts the leaves first") {
  builder b;
  const value i = b.parameter(type::int32);
  const variable unread(i * i);
  unread.set(buffer{}.load(i));
  when(i < 3, [&] { shared_atomic_add(i, i + 77); });
  const function f = b.finish();
  for (const opcode gone : {opcode::multiply, opcode::load, opcode::variable, opcode::write})
    CHECK_FALSE(uses(f, gone));
  CHECK(count(f, opcode::shared_atomic_add) == 1);
  CHECK(std::ranges::is_partitioned(f.code, is_leaf, &instruction::op));
}

TEST_CASE("a write that only a later iteration reads is kept") {
  builder b;
  const value zero = b.word(0);
  const variable first(zero), second(zero);
  loop(zero, b.parameter(type::int32), 1, [&](value i) {
    shared_store(i, first.get());
    first.set(second.get());
    second.set(i * i);
  });
  const function f = b.finish();
  CHECK(count(f, opcode::write) == 3);
  CHECK(count(f, opcode::multiply) == 1);
}

TEST_CASE("a call folds the callee with its arguments") {
  builder inner, outer;
  const value x = inner.parameter(type::int32), y = inner.parameter(type::int32);
  const function callee = inner.finish(values{x - y, y});
  const values results = outer.call(callee, values{outer.word(7), outer.word(2)});
  CHECK(results[0].known() == 5);
  CHECK(results[1].known() == 2);
}

}  // namespace
}  // namespace wavefold::detail::ir::builder_test
