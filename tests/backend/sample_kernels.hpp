// Small kernels that between them use every opcode which reads memory, has an effect or steers control.
#pragma once

#include "wavefold/core/capabilities.hpp"
#include "wavefold/ir/statements.hpp"

namespace wavefold::test {

using detail::u32;
namespace ir = detail::ir;

inline constexpr u32 sample_group = 64;

struct sample_builder : ir::builder {
  ir::value leaf(ir::opcode op) { return emit(op, ir::type::int32); }
  void barrier(u32 buffers_too = 0) { emit(ir::opcode::barrier, ir::type::none, {}, {}, {}, buffers_too); }
  ir::value reduce(ir::opcode over, ir::builtin how, ir::value x) {
    return emit(over, x.type(), x, {}, {}, static_cast<u32>(how));
  }

  const ir::value local = leaf(ir::opcode::local_id);
  const ir::value group = leaf(ir::opcode::group_id);
  const ir::value global = group * sample_group + local;
};

/// x[i] = x[i] * p0 + (p1 + 2 p2 + 3 p3 + ...) in buffer 0.
inline ir::kernel update_kernel(u32 parameters = 2) {
  sample_builder b;
  ir::value x = ir::buffer{0}.load(b.global) * b.parameter(ir::type::int32);
  for (u32 i = 1; i < parameters; ++i) x = x + b.parameter(ir::type::int32) * i;
  ir::buffer{0}.store(b.global, x);
  return {b.finish(), {ir::access::write}, sample_group};
}

/// Invocation i writes ten of twelve words to buffer 1, by stores of every width: run i of 1, 2 and 4 words of buffer
/// 0, of 1 and 2 bytes, and the count of workgroups. In buffer 2 it sets byte i + 1 and half-word i + 201 to i +
/// 0xabc00, and in buffer 3 it adds i to word 0.
inline ir::kernel memory_kernel() {
  sample_builder b;
  const ir::buffer in{0}, out{1}, narrow{2}, total{3};
  ir::values words;
  for (const u32 width : {1U, 2U, 4U}) {
    for (const ir::value word : in.load(b.global, width)) words.push_back(word);
  }
  for (const u32 bytes : {1U, 2U}) words.push_back(in.load_narrow(b.global, bytes));
  words.push_back(b.leaf(ir::opcode::group_count));
  const std::span<const ir::value> all = words;
  out.store(b.global * 3, all.first(4));
  out.store(b.global * 6 + 2, all.subspan(4, 2));
  for (u32 i = 6; i < words.size(); ++i) out.store(b.global * 12 + i, words[i]);
  narrow.store_narrow(b.global + 1, b.global + 0xabc00, 1);
  narrow.store_narrow(b.global + 201, b.global + 0xabc00, 2);
  total.store(total.atomic_add(b.word(1), b.word(1)) + 2, b.word(7));
  total.atomic_add(b.word(0), b.global);
  total.atomic_or(b.word(2 * sample_group + 2), b.word(1) << b.global % 5 * 2);
  total.atomic_max(b.word(2 * sample_group + 3), b.global << 26);
  return {b.finish(), {ir::access::read, ir::access::write, ir::access::write, ir::access::write}, sample_group};
}

/// Word 2 i is the count of Collatz steps from 1, 2, ... i down to 1. Word 2 i + 1 is what TwoSum loses of 2^24 + i.
inline ir::kernel control_kernel() {
  sample_builder b;
  const ir::variable steps(b.word(0));
  ir::loop(b.word(0), b.global, 1, [&](ir::value start) {
    const ir::variable n(start + 1);
    const ir::variable going(start != 0);
    ir::loop_while(
        b, [&] { return going.get(); },
        [&] {
          ir::when((n.get() & 1) == 0, [&] { n.set(n.get() / 2); }, [&] { n.set(n.get() * 3 + 1); });
          ir::when(n.get() == 1, [&] { going.set(b.truth(false)); });
          steps.set(steps.get() + 1);
        });
  });
  const ir::buffer out{0};
  out.store(b.global * 2, steps.get());
  const ir::value small = ir::unary(ir::opcode::to_float, ir::type::float32, b.global);
  const ir::value big = ir::from_bits(b.parameter(ir::type::int32));
  out.store(b.global * 2 + 1, ir::to_bits(small - ((big + small) - big)));
  return {b.finish(), {ir::access::write}, sample_group};
}

/// Each invocation writes three words: its mirror's global id by way of shared memory, the sum of the local ids plus
/// 2^26 times the greatest, and its mirror's first word by way of the buffer.
inline ir::kernel shared_kernel() {
  sample_builder b;
  const ir::buffer out{0};
  const ir::value counter = b.word(sample_group);
  const ir::value mirror = (sample_group - 1) - b.local;
  ir::shared_store(b.local, b.global);
  ir::when(b.local == 0, [&] { ir::shared_store(counter, b.word(0)); });
  b.barrier();
  out.store(b.global * 3, ir::shared_load(mirror));
  ir::shared_atomic_add(counter, b.local);
  b.barrier(1);
  ir::shared_atomic_max(b.word(0), b.local << 26);
  b.barrier();
  out.store(b.global * 3 + 1, ir::shared_load(counter) + ir::shared_load(b.word(0)));
  out.store(b.global * 3 + 2, out.load((b.group * sample_group + mirror) * 3));
  return {b.finish(), {ir::access::write}, sample_group, 0, sample_group + 1};
}

/// Workgroup g releases g + p0 in buffer 0. The last to arrive adds them up into buffer 1, and resets the ticket.
inline ir::kernel ticket_kernel() {
  sample_builder b;
  const ir::buffer partials{0};
  const ir::value groups = b.leaf(ir::opcode::group_count);
  partials.store(b.group + 1, b.group + b.parameter(ir::type::int32));
  ir::when(partials.take_ticket(b.word(0)) == groups - 1, [&] {
    const ir::variable total(b.word(0));
    ir::loop(b.word(0), groups, 1, [&](ir::value g) { total.set(total.get() + partials.load(g + 1)); });
    ir::buffer{1}.store(b.word(0), total.get() + partials.atomic_load(b.word(0)) - groups);
    partials.store(b.word(0), b.word(0));
  });
  return {b.finish(), {ir::access::coherent, ir::access::write}};
}

/// The words that an invocation of `collective_kernel` writes. Those that the device cannot make are left alone.
enum collective_word : u32 {
  its_subgroup,
  its_lane,
  subgroups,
  neighbour,
  word_sum,
  word_maximum,
  float_sum,
  double_sum,
  wide_maximum,
  earlier_sum,
  collective_words
};

/// Reduces local id + 1 `over` the subgroup or the workgroup.
inline ir::kernel collective_kernel(const detail::device_capabilities& capabilities, ir::opcode over) {
  sample_builder b;
  const auto put = [&](collective_word which, ir::value x) {
    ir::buffer{0}.store(b.local * u32{collective_words} + u32{which}, x);
  };
  const bool subgroup = over == ir::opcode::subgroup_reduce;
  const ir::value x = b.local + 1;
  if (subgroup) {
    put(its_subgroup, b.leaf(ir::opcode::subgroup_id));
    put(its_lane, b.leaf(ir::opcode::subgroup_lane));
    put(subgroups, b.leaf(ir::opcode::subgroup_count));
    if (capabilities.subgroup_shuffle) put(neighbour, ir::shuffle_xor(x, b.word(1)));
  }
  if (!subgroup || capabilities.subgroup_reduce) {
    const auto sum_as = [&](ir::type t) {
      const ir::value total = b.reduce(over, ir::builtin::add, ir::unary(ir::opcode::to_float, t, x));
      return ir::unary(ir::opcode::to_integer, ir::type::int32, total);
    };
    put(word_sum, b.reduce(over, ir::builtin::add, x));
    put(word_maximum, b.reduce(over, ir::builtin::unsigned_max, x << 25));
    put(earlier_sum,
        b.emit(over, ir::type::int32, x, {}, {}, static_cast<u32>(ir::builtin::add) | ir::over_earlier_lanes));
    put(float_sum, sum_as(ir::type::float32));
    if (capabilities.float64) put(double_sum, sum_as(ir::type::float64));
  }
  if (subgroup ? capabilities.subgroup_reduce_64 : capabilities.int64) {
    put(wide_maximum, ir::high(b.reduce(over, ir::builtin::unsigned_max, ir::join(~x, x << 25))));
  }
  return {b.finish(),
          {ir::access::write},
          sample_group,
          subgroup && capabilities.pins_subgroup_size ? capabilities.subgroup_size : 0};
}

}  // namespace wavefold::test
