// The host's vector loops, against each opcode's meaning in plain C++.
#include "wavefold/host/vector_program.hpp"

#include <doctest/doctest.h>

#include "backend/pure_cases.hpp"
#include "support/widened_half.hpp"
#include "wavefold/ir/math.hpp"

namespace wavefold::test::vector_program_test {
namespace {

namespace host = detail::host;

bool agrees(const pure_case& c, u64 found, u64 wanted) {
  if (found == wanted || !ir::is_float(c.result)) return found == wanted;
  const auto real = [&](u64 bits) {
    return c.result == ir::type::float32 ? from_bits<float>(bits) : from_bits<double>(bits);
  };
  return (std::isnan(real(found)) && std::isnan(real(wanted))) ||
         std::abs(real(found) - real(wanted)) < c.tolerance * std::abs(real(wanted));
}

TEST_CASE("every pure opcode is right on rows, with the processor's vectors and without") {
  constexpr u32 lanes = 200;
  std::mt19937_64 random(1);
  detail::device_capabilities everything;
  everything.int64 = everything.float64 = everything.converts_half_exactly = true;
  for (const pure_case& c : pure_cases(everything)) {
    if (c.op == ir::opcode::bitcast) continue;  // It takes no loop.
    INFO("opcode ", static_cast<int>(c.op), " giving type ", static_cast<int>(c.result));
    const host::row_block rows(4, lanes);
    host::row_operation what{{c.op, c.result, 0, {}, c.immediate}, {}};
    std::vector<std::array<u64, 3>> given(lanes);
    for (std::size_t k = 0; k < 3; ++k) {
      const auto [type, source] = c.operands[k < c.operands.size() ? k : 0];
      what.operand_types[k] = type;
      for (u32 lane = 0; lane < lanes; ++lane)
        host::write_lane(rows[k], lane, type, given[lane][k] = source(lane, random));
    }
    for (const host::row_loop loop : {host::loop_for(what), &host::lane_by_lane}) {
      host::fill_row(rows[3], lanes, ir::type::int64, 0x5555555555555555U);
      loop(what, rows[3], {rows[0], rows[1], rows[2]}, lanes);
      u32 wrong = 0;
      for (u32 lane = 0; lane < lanes; ++lane) {
        const auto [x, y, z] = given[lane];
        wrong += agrees(c, host::read_lane(rows[3], lane, c.result), c.expected(x, y, z)) ? 0U : 1U;
      }
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("every half widens on rows as it does alone") {
  constexpr u32 lanes = 1 << 16;
  ir::builder b;
  const ir::value word = b.parameter(ir::type::int32);
  const host::vector_program code(
      b.finish(ir::values{b.emit(ir::opcode::widen_half, ir::type::float32, word, {}, {}, 1)}));
  host::vector_frame f(code, lanes);
  for (u32 bits = 0; bits < lanes; ++bits) host::write_lane(f.room(0), bits, ir::type::int32, bits << 16 | 0x1234);
  f.run(lanes);
  u32 wrong = 0;
  for (u32 bits = 0; bits < lanes; ++bits) {
    wrong += host::read_lane(f.result(0), bits, ir::type::float32) == test::widened_half(bits) ? 0U : 1U;
  }
  CHECK(wrong == 0);
}

TEST_CASE("the exponentials of floats on rows are within 1.5 ulp, down to subnormal results and past the range") {
  std::vector<float> given{0,
                           -0.0F,
                           1,
                           -1,
                           88.72283F,
                           88.72284F,
                           127.99999F,
                           128,
                           -103.97F,
                           -149,
                           -150,
                           3e38F,
                           -3e38F,
                           std::numeric_limits<float>::infinity(),
                           -std::numeric_limits<float>::infinity()};
  for (u32 bits = 0x30000000; bits < 0x43400000; bits += 4099)
    given.insert(given.end(), {std::bit_cast<float>(bits), -std::bit_cast<float>(bits)});
  given.push_back(std::numeric_limits<float>::quiet_NaN());
  for (const ir::opcode base : {ir::opcode::exp, ir::opcode::exp2}) {
    ir::builder b;
    const host::vector_program code(b.finish(ir::values{exponential(base, b.parameter(ir::type::float32))}));
    host::vector_frame f(code, given.size());
    host::fill_row(f.room(0), given.size(), ir::type::float32, 0);
    std::memcpy(f.room(0), given.data(), given.size() * sizeof(float));
    f.run(given.size());
    u32 wrong = 0;
    for (std::size_t i = 0; i + 1 < given.size(); ++i) {
      const double exact = base == ir::opcode::exp ? std::exp(double{given[i]}) : std::exp2(double{given[i]});
      const double found = host::lane_of<float>(f.result(0), i);
      const double ulp = std::ldexp(1.0, std::max(std::ilogb(std::clamp(exact, 1e-50, 1e50)), -126) - 23);
      wrong += (exact >= 0x1p128 ? std::isinf(found) : std::abs(found - exact) <= 1.5 * ulp) ? 0U : 1U;
    }
    CHECK(wrong == 0);
    CHECK(std::isnan(host::lane_of<float>(f.result(0), given.size() - 1)));
  }
}

TEST_CASE("a float's key, which takes one loop, is right, and so is what only looks like one") {
  constexpr u32 lanes = 200, sign = 0x80000000;
  ir::builder b;
  const ir::value u = b.parameter(ir::type::float32), v = b.parameter(ir::type::float32);
  const ir::value x = to_bits(u), y = to_bits(v);
  const host::vector_program code(
      b.finish(ir::values{ordered_bits(u) - y, y - ordered_bits(u), ordered_bits(u) - ordered_bits(v),
                          (x ^ (shift_signed(y, 31) | sign)) - y, (x ^ (shift_signed(x, 30) | sign)) - y,
                          (x ^ (shift_signed(x, 31) | 1)) - y}));
  host::vector_frame f(code, lanes);
  std::mt19937_64 random(2);
  std::vector<std::array<u32, 2>> given(lanes);
  for (u32 lane = 0; lane < lanes; ++lane) {
    for (std::size_t k = 0; k < 2; ++k)
      host::write_lane(f.room(k), lane, ir::type::int32, given[lane][k] = static_cast<u32>(random()));
  }
  f.run(lanes);
  const auto spread = [](u32 word, int by) { return static_cast<u32>(static_cast<std::int32_t>(word) >> by); };
  const auto rank = [](u32 word) { return word >= sign ? ~word : word + sign; };
  for (u32 lane = 0; lane < lanes; ++lane) {
    const auto [p, q] = given[lane];
    const std::array wanted{rank(p) - q,
                            q - rank(p),
                            rank(p) - rank(q),
                            (p ^ (spread(q, 31) | sign)) - q,
                            (p ^ (spread(p, 30) | sign)) - q,
                            (p ^ (spread(p, 31) | 1)) - q};
    for (std::size_t k = 0; k < wanted.size(); ++k)
      CHECK(host::read_lane(f.result(k), lane, ir::type::int32) == wanted[k]);
  }
}

TEST_CASE("a result that is a parameter survives that parameter's being overwritten") {
  ir::builder b;
  const ir::value x = b.parameter(ir::type::float32), y = b.parameter(ir::type::int64);
  const host::vector_program code(b.finish(ir::values{y, to_bits(x)}));
  host::vector_frame f(code, 3);
  host::fill_row(f.room(0), 3, ir::type::float32, 0x7f800001);
  host::fill_row(f.room(1), 3, ir::type::int64, 0x123456789U);
  f.run(3);
  for (const std::size_t parameter : {0U, 1U}) host::fill_row(f.room(parameter), 3, ir::type::int64, 0);
  CHECK(host::read_lane(f.result(0), 2, ir::type::int64) == 0x123456789U);
  CHECK(host::read_lane(f.result(1), 2, ir::type::int32) == 0x7f800001);
}

}  // namespace
}  // namespace wavefold::test::vector_program_test
