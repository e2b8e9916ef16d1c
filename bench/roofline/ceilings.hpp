// The most that a device reads and computes in a second, from kernels that do nothing else.
#pragma once

#include <wavefold/ir/math.hpp>
#include <wavefold/ir/statements.hpp>

#include "roofline/observer.hpp"
#include "support/parallel.hpp"
#include "wavefold/backend/device.hpp"

namespace wavefold::bench {

using detail::u32;

inline u32 ceiling_workgroup_size(const backend::device& driver) {
  return std::min(256U, std::bit_floor(driver.capabilities().max_workgroup_size));
}

/// Times a kernel whose last binding is one word that it must set to `expected`.
inline double checked_seconds(backend::device& driver, const ir::kernel& kernel, u32 groups,
                              std::vector<backend::binding> bindings, std::vector<u32> arguments, u32 expected,
                              int runs) {
  const auto out = driver.allocate(64, backend::placement::device);
  u32 word = ~expected;
  driver.write(out, 0, std::as_bytes(std::span(&word, 1)));
  bindings.push_back({out, 0, 64});
  const backend::command launch{driver.build(kernel, ""),          groups, 0,
                                static_cast<u32>(bindings.size()), 0,      static_cast<u32>(arguments.size())};
  const double seconds = median_seconds(driver, {{launch}, std::move(bindings), std::move(arguments)}, runs);
  driver.read(out, 0, std::as_writable_bytes(std::span(&word, 1)));
  if (word != expected) throw std::runtime_error("a ceiling's kernel gave a wrong answer");
  return seconds;
}

/// Each invocation folds 64 bytes of `data` with xor, and stores only if that gives what the very last one should get.
inline double bytes_per_second(backend::device& driver, std::span<const float> data, int runs) {
  constexpr u32 loads = 4;
  const u32 size = ceiling_workgroup_size(driver);
  const detail::device_capabilities& limits = driver.capabilities();
  const u64 tile_bytes = u64{size} * loads * 16;
  const u64 most = std::min({u64{data.size_bytes()}, limits.max_binding_bytes, limits.max_allocation_bytes});
  const auto groups = static_cast<u32>(std::min<u64>(most / tile_bytes, limits.max_groups));
  const u64 bytes = groups * tile_bytes;

  ir::builder b;
  const ir::value wanted = b.parameter(ir::type::int32);
  const ir::value first =
      b.emit(ir::opcode::group_id, ir::type::int32) * (size * loads) + b.emit(ir::opcode::local_id, ir::type::int32);
  ir::value folded = b.word(0);
  u32 expected = 0;
  for (u32 load = 0; load < loads; ++load) {
    for (const ir::value word : ir::buffer{0}.load(first + load * size, 4)) folded = folded ^ word;
    for (const float x : data.subspan(bytes / 4 - 4 - u64{load} * size * 4, 4)) expected ^= std::bit_cast<u32>(x);
  }
  ir::when(folded == wanted, [&] { ir::buffer{1}.store(b.word(0), folded); });

  const auto input = driver.allocate(bytes, backend::placement::device);
  driver.write(input, 0, std::as_bytes(data).first(bytes));
  const ir::kernel kernel{b.finish(), {ir::access::read, ir::access::write}, size};
  return static_cast<double>(bytes) /
         checked_seconds(driver, kernel, groups, {{input, 0, bytes}}, {expected}, expected, runs);
}

/// Independent chains of x = x * one + one, where the compiler cannot know that `one` is 1.
inline double flops_per_second(backend::device& driver, bool fused, int runs) {
  constexpr u32 chains = 16;
  constexpr u32 steps = 16;
  const u32 size = ceiling_workgroup_size(driver);
  const u32 groups = driver.capabilities().compute_units * 32;
  const u32 turns = driver.info().kind == device_kind::cpu ? 16 : 256;

  ir::builder b;
  const ir::value one = ir::from_bits(b.parameter(ir::type::int32));
  const ir::value end = b.parameter(ir::type::int32);
  const ir::value lane = b.emit(ir::opcode::local_id, ir::type::int32);
  ir::values starts;
  for (u32 chain = 0; chain < chains; ++chain) {
    starts.push_back(ir::unary(ir::opcode::to_float, ir::type::float32, lane + chain));
  }
  const ir::variables state(starts);
  ir::loop(b.word(0), end, 1, [&](ir::value /*turn*/) {
    ir::values xs = state.get();
    for (u32 step = 0; step < steps; ++step) {
      for (ir::value& x : xs) x = fused ? ir::fma(x, one, one) : x * one + one;
    }
    state.set(xs);
  });
  ir::value total = b.real(ir::type::float32, 0);
  for (const ir::value x : state.get()) total = total + x;
  // Only lane 0 gets this total, but every lane must work to find that out.
  const u32 whole = chains * turns * steps + chains * (chains - 1) / 2;
  const auto expected = std::bit_cast<u32>(static_cast<float>(whole));
  ir::when(ir::to_bits(total) == expected, [&] { ir::buffer{0}.store(b.word(0), ir::to_bits(total)); });

  const ir::kernel kernel{b.finish(), {ir::access::write}, size};
  return 2.0 * chains * steps * turns * size * groups /
         checked_seconds(driver, kernel, groups, {}, {std::bit_cast<u32>(1.0F), turns}, expected, runs);
}

}  // namespace wavefold::bench
