// Kernels that a vendor's compiler must object to, to prove that its objections are seen.
#pragma once

#include "backend/sample_kernels.hpp"

namespace wavefold::test {

/// It uses a value outside the branch that made it.
inline ir::kernel ill_formed_kernel() {
  sample_builder b;
  const ir::buffer data{0};
  ir::value stray;
  ir::when(b.local == 0, [&] { stray = data.load(b.global); });
  data.store(b.global, stray);
  return {b.finish(), {ir::access::write}, sample_group};
}

/// It keeps more words alive around a loop than a lane has registers: at most 256 on AMD's GPUs and 128 on Intel's.
inline ir::kernel spilling_kernel() {
  constexpr u32 words = 272;
  sample_builder b;
  const ir::buffer data{0};
  ir::values initial;
  for (u32 i = 0; i < words; ++i) initial.push_back(data.load(b.local + i * sample_group));
  const ir::variables alive(initial);
  ir::loop(b.word(0), b.parameter(ir::type::int32), 1, [&](ir::value) {
    ir::values next = alive.get();
    for (u32 i = 0; i < words; ++i) next[i] = next[i] + next[(i + 1) % words];
    alive.set(next);
  });
  const ir::values last = alive.get();
  for (u32 i = 0; i < words; ++i) data.store(b.local + i * sample_group, last[i]);
  return {b.finish(), {ir::access::write}, sample_group};
}

}  // namespace wavefold::test
