// Runs a traced function on bit patterns, and draws the patterns that find faults.
#pragma once

#include <algorithm>
#include <functional>
#include <random>

#include "wavefold/host/interpreter.hpp"
#include "wavefold/ir/math.hpp"

namespace wavefold::test {

using detail::i32, detail::i64, detail::u32, detail::u64;
namespace ir = detail::ir;

/// A function of up to two values, which it takes and gives as words, so that lowering leaves its signature alone.
inline ir::function trace(ir::type operand, const std::function<ir::value(ir::value, ir::value)>& body) {
  ir::builder b;
  ir::values words;
  while (words.size() < 4) words.push_back(b.parameter(ir::type::int32));
  const ir::value result = body(from_words(operand, words), from_words(operand, std::span(words).subspan(2)));
  ir::values out = ir::to_words({&result, 1});
  out.resize(2, b.word(0));
  return b.finish(out);
}

class evaluator {
 public:
  explicit evaluator(const ir::function& f) : code_(f), frame_(code_, 1) {}
  evaluator(ir::type operand, const std::function<ir::value(ir::value, ir::value)>& body)
      : evaluator(trace(operand, body)) {}

  u64 operator()(u64 a, u64 b = 0) {
    std::ranges::copy(std::array{a & 0xffffffffU, a >> 32, b & 0xffffffffU, b >> 32}, frame_.parameter(0));
    frame_.run();
    return *frame_.result(0) | *frame_.result(1) << 32;
  }

 private:
  detail::host::program code_;
  detail::host::frame frame_;
};

/// Of any length, and often with long runs of equal bits, where carries and roundings go wrong.
inline u64 awkward_bits(std::mt19937_64& random) {
  u64 bits = random() % 2 == 0 ? random() : 0;
  for (u64 runs = random() % 4; runs > 0; --runs) bits ^= ~u64{0} >> random() % 64;
  return random() % 2 == 0 ? bits : bits >> random() % 64;
}

}  // namespace wavefold::test
