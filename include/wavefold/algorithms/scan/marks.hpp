// Turns segments' offsets into a bit for each element of a piece of the input, set where a segment begins or ends.
// The scan then costs the same whatever the segments' lengths, and never binds the offsets.
#pragma once

#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/load.hpp"
#include "wavefold/kernels/offsets.hpp"

namespace wavefold::detail::kernels {

/// The marks, in words. The elements from `begin` up to `end` lie in some segment.
struct marks_layout {
  enum : u32 { begin, end, bits };
};

template <class Word>
struct mark_arguments {
  Word origin_low, origin_high, length;  ///< The piece.
  Word first_offset, last_offset;        ///< Which of this launch's offsets are those of the whole call, if any.
  Word marks_at;
};

/// Its one operand is the offsets. The marks have been set to 0.
inline generated_kernel mark_kernel(const kernel_spec& spec) {
  context k(spec, 0);
  const mark_arguments<value> a = k.declare_arguments<mark_arguments>();
  const ir::buffer scratch = k.bind(ir::access::write);
  const u32 lanes = spec.tuning.workgroup_size;
  const value lane = lanes == 1 ? k.b.word(0) : k.b.emit(ir::opcode::local_id, ir::type::int32);
  const ir::word_pair origin{a.origin_low, a.origin_high};
  ir::loop(k.group_id() * lanes + lane, k.g.outputs, k.group_count() * lanes, [&](value i) {
    const value at = k.g.operands[0].first + i * k.g.operands[0].kept_steps[0];
    const ir::word_pair bound = load_bound(k.operands[0], at, spec.operands[0].type);
    const value index = clamp_bound(bound, origin, a.length);
    ir::when(!(bound < origin) && index < a.length,
             [&] { scratch.atomic_or(a.marks_at + u32{marks_layout::bits} + index / 32, k.b.word(1) << index % 32); });
    ir::when(i == a.first_offset, [&] { scratch.store(a.marks_at + u32{marks_layout::begin}, index); });
    ir::when(i == a.last_offset, [&] { scratch.store(a.marks_at + u32{marks_layout::end}, index); });
  });
  return k.finish(0, 0);
}

}  // namespace wavefold::detail::kernels
