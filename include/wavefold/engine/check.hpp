// Has a plan's own kernels reproduce the host's answers on private data, in rounds that are each made to expose one
// kind of fault. All rounds share one scratch and differ in their data, so a stale partial or ticket shows in the next.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wavefold/engine/programs.hpp"
#include "wavefold/engine/workspace.hpp"
#include "wavefold/host/plan.hpp"
#include "wavefold/verify/comparison.hpp"
#include "wavefold/verify/synthetic_input.hpp"

namespace wavefold::detail {

class kernel_check {
 public:
  kernel_check(backend::device& private_queue, const built_kernels& built)
      : private_queue_(private_queue),
        kernels_(built),
        op_(*built.main.spec.op),
        oracle_(synthetic_input(built.main.spec, {}), built.main.spec.op, 1),
        scratch_(workspace(private_queue, true).scratch(scratch_bytes)) {}

  /// The round in which an answer was wrong, or nothing if all were right.
  std::string find_fault() {
    const u64 busy_groups = u64{spec().device.compute_units} * spec().tuning.groups_per_unit;
    check_main(busy_groups);
    if (kernels_.general) {
      // Only a cut input reaches every fold.
      const u64 length = spec().family == kernel_family::short_rows ? 3 : 3000;
      set_launch(2, 2048);
      compare("an input cut into pieces", benign(length, 3000 / length + 2, 1));
      kernels_.main = *std::exchange(kernels_.general, std::nullopt);
      check_main(busy_groups);
    }
    return fault_;
  }

 private:
  static constexpr u64 scratch_bytes = 1 << 20;

  /// One call, with the same data on the device and on the host.
  struct twins {
    input there, here;
    grouping groups_there, groups_here;
  };
  using filler = std::function<u64(std::size_t operand, scalar type, u64 index)>;

  const kernels::kernel_spec& spec() const { return kernels_.main.spec; }
  u64 lanes() const { return spec().tuning.workgroup_size; }
  u64 tile() const { return lanes() * spec().loads * spec().width; }
  /// Every sum is disturbed by a lost term. A maximum, say, is not, unless the term is the one that decides it.
  bool hides_losses() const { return op_.builtin != ir::builtin::add; }

  void check_main(u64 busy_groups) {
    const u64 vector = spec().width;
    set_launch(3);
    switch (spec().family) {
      case kernel_family::short_rows:
        check_shape(3, 2 * lanes() * spec().rows_in_flight + 3);
        check_shape(short_row_bytes / 4, lanes() + 3);
        break;
      case kernel_family::rows:
        check_shape(7, 2 * lanes() + 3);
        check_shape(std::min(lanes(), narrow_team) * vector * spec().loads - 1, 35);
        set_launch(4);
        check_shape(2 * tile() + 5, 2);
        break;
      case kernel_family::columns:
        check_shape(5, (2 * lanes() + 3) * vector);
        check_shape(67, 33 * vector);
        check_shape(2 * lanes() * spec().loads + 3, 2 * vector);
        break;
      case kernel_family::segments:
        check_shape(9 * tile() + 6000, 2);
        compare("segments of one lane each", benign(600, 2, 1));
        break;
      default: check_one_output(busy_groups);
    }
    compare("a short input with a head and a tail", benign(vector + 2, 3, vector - 1));
    const auto is_half = [](const kernels::operand_spec& o) { return o.type == scalar::half; };
    if (std::any_of(spec().operands.begin(), spec().operands.end(), is_half)) {
      compare("subnormal halves", make({spec(), 2 * vector + 1, 3, 0}, [&](std::size_t o, scalar type, u64 i) {
                return type == scalar::half ? (random(o, i) & 0x3ff) | 1 : bits_of_one(type);
              }));
    }
  }

  /// Each result has its extreme in another lane; and sparse data does the same for the likes of `any` and `all`.
  void check_shape(u64 length, u64 outputs) {
    compare("many results", benign(length, outputs, 1));
    const u64 rarity = spec().family == kernel_family::segments ? 16 : length;
    for (u64 usual = 0; usual < 2 && hides_losses(); ++usual) {
      compare("rare values", make({spec(), length, outputs, 2}, [&](std::size_t o, scalar type, u64 i) {
                return o != first_buffer() || (random(o, i) % rarity == 0) != usual ? bits_of_one(type) : 0;
              }));
    }
  }

  void check_one_output(u64 busy_groups) {
    if (spec().reduced_rank == 1) check_many_groups(std::min(busy_groups, lanes() + 1));
    set_launch(2);
    compare("several tiles", benign(2 * tile() + tile() / 3 + 3, 1, 1));
    if (!hides_losses() || first_buffer() == spec().operands.size()) return;
    check_spikes(false);
    check_spikes(true);
  }

  /// Gives a partial to every lane of the last step. The data repeats, so the host needs only to double its state.
  void check_many_groups(u64 groups) {
    constexpr u64 period = 1031;
    const u64 repeats = std::bit_ceil(divide_up(std::min<u64>(groups * tile(), 1 << 21), period));
    set_launch(static_cast<u32>(groups));
    twins t = make({spec(), period * repeats, 1, 0}, benign_filler(), period);
    hold_iotas(t);
    t.here.extents[0] = period;
    partial_state state = oracle_.run_partial(t.here);
    while (state.count < period * repeats) state = host::merge(op_, state, state);
    std::vector<result_field> expected(op_.results.size());
    host::finish(op_, state, expected);
    backend::command_list list;
    const std::vector<array> outputs = poisoned(private_queue_, {});
    schedule({t.there, t.groups_there, outputs}, list);
    judge("many workgroups", list, outputs, [&](std::size_t field, u64) { return expected[field]; });
  }

  /// Slides the view over one odd element, so that it falls in every lane in turn. The answer stays the same, but for a
  /// position, so the host gives just two.
  void check_spikes(bool is_dip) {
    const u64 length = 2 * tile() + 2 * spec().width + 3;
    const u64 spike = round_up(length, max_vector);
    synthetic_layout flat(spec(), 0, 1, 0);
    // A kernel with wide loads along several axes is covered by the rounds above.
    if (spec().reduced_rank > 1 && spec().width > 1) return;
    flat.where = layout::dense({length});
    flat.reduced_axes = 1;
    flat.room = 2 * spike;
    twins t = make(flat, [&](std::size_t o, scalar type, u64 i) {
      return o != first_buffer() || (i == spike) != is_dip ? bits_of_one(type) : 0;
    });
    hold_iotas(t);
    const auto move_to = [&](input& in, u64 position) {
      for (std::size_t o = 0; o < in.operands.size(); ++o) {
        const auto [spacing, field] = spec().operands[o].field;
        if (in.operands[o].where.steps[0] != 0) in.operands[o].where.offset = (spike - position) * spacing + field;
      }
    };
    // Position 0 is left out: where the spike loses, it would move the first of the tied winners.
    std::vector<u64> positions{1, 2, length - 2, length - 1};
    for (u64 lane = 0; lane < std::max<u64>(lanes(), 2 * spec().loads); ++lane) {
      const u64 vector = lane % lanes() + lanes() * ((lane + 1) % (2 * spec().loads));
      positions.push_back(std::max<u64>(vector * spec().width, 1));
    }
    std::vector<result_field> first(op_.results.size()), second = first;
    move_to(t.here, 1);
    oracle_.run(t.here, first);
    move_to(t.here, 2);
    if (op_.indexed) oracle_.run(t.here, second);

    backend::command_list list;
    const std::vector<array> outputs = poisoned(private_queue_, {positions.size()});
    std::vector<array> one = outputs;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      move_to(t.there, positions[i]);
      for (array& output : one) output.where = {i, {}, {}};
      schedule({t.there, t.groups_there, one}, list);
    }
    judge("one odd element in each lane", list, outputs, [&](std::size_t field, u64 i) {
      result_field expected = first[field];
      const bool is_position = op_.indexed && !is_floating(op_.results[field]) && second[field][0] == expected[0] + 1;
      if (is_position) expected[0] += static_cast<u32>(positions[i] - 1);
      return expected;
    });
  }

  /// The shape of a launch is only arguments, so a few workgroups on little data run the code that a full device does.
  void set_launch(u32 groups, u64 binding_bytes = 0) {
    for (built_kernel* kernel : each_kernel(kernels_)) {
      kernel->spec.device.compute_units = 1;
      kernel->spec.device.max_binding_bytes =
          binding_bytes != 0 ? binding_bytes : private_queue_.capabilities().max_binding_bytes;
      kernel->spec.tuning.groups_per_unit = groups;
      kernel->spec.tuning.tiles_per_lane = 1;
    }
  }

  /// Of those that have an element for each item. One past the operands if there is none.
  std::size_t first_buffer() const {
    const auto varies = [](const kernels::operand_spec& o) {
      return o.kind == operand_kind::buffer && o.mode != kernels::load_mode::repeated;
    };
    const auto& all = spec().operands;
    return static_cast<std::size_t>(std::find_if(all.begin(), all.end(), varies) - all.begin());
  }

  static void hold_iotas(twins& t) {
    for (input* in : {&t.there, &t.here}) {
      for (operand& o : in->operands) {
        if (o.kind == operand_kind::iota) o.where = stretch({1, {}, {}}, in->extents);
      }
    }
  }

  u64 random(std::size_t operand, u64 index) const { return scrambled(round_ << 48 | u64{operand} << 40 | index); }
  filler benign_filler() const {
    // An exact sum minds no cancellation, so it also gets both signs and several exponents.
    const bool is_exact = op_.exact() != nullptr && !spec().map;
    return [this, is_exact](std::size_t o, scalar type, u64 i) {
      const u64 bits = random(o, i);
      const u64 varied = (bits & 1) << (8 * bytes_of(part_of(type)) - 1) | (bits >> 1 & 7)
                                                                               << std::countr_zero(bits_of_one(type));
      return benign_bits(type, bits) ^ (is_exact ? varied : 0);
    };
  }
  twins benign(u64 length, u64 outputs, u64 offset) { return make({spec(), length, outputs, offset}, benign_filler()); }

  /// With a `period`, the data repeats on the device and the host has it only once.
  twins make(const synthetic_layout& shaped, const filler& fill, u64 period = 0) {
    ++round_;
    const input in = synthetic_input(spec(), shaped.where);
    twins t{in, in, {shaped.reduced_axes}, {shaped.reduced_axes}};
    const u64 count = period != 0 ? period : shaped.room;
    for (std::size_t o = 0; o < in.operands.size(); ++o) {
      if (in.operands[o].kind != operand_kind::buffer) continue;
      const scalar type = in.operands[o].type;
      const kernels::record_field field = spec().operands[o].field;
      const std::vector<std::byte> bytes = made_up(type, count * field.spacing, [&](u64 i) {
        return i % field.spacing == field.index ? fill(o, type, i / field.spacing) : ~u64{0};
      });
      t.there.operands[o].data = private_array(private_queue_, type, {shaped.room * field.spacing}, bytes).data;
      t.here.operands[o].data = private_array(host_, type, {count * field.spacing}, bytes).data;
    }
    if (spec().family == kernel_family::segments) {
      // Mostly short or empty, and a few long ones, which each take another pass.
      const u64 length = in.extents[0];
      u64 bound = 0;
      const std::vector<std::byte> bytes = made_up(spec().offset_type, 300, [&](u64 i) {
        const u64 size = i == 299 ? length : i % 64 == 63 ? 2 * i : i == 200 ? length / 16 : random(0, i) % 13;
        return bound = std::min(bound + size, length);
      });
      t.groups_there.offsets = private_array(private_queue_, spec().offset_type, {300}, bytes);
      t.groups_here.offsets = private_array(host_, spec().offset_type, {300}, bytes);
    }
    return t;
  }

  std::vector<array> poisoned(backend::device& on, const shape& extents) const {
    const std::vector<std::byte> poison(16, std::byte{0xa5});
    std::vector<array> out;
    for (const scalar type : op_.results) out.push_back(private_array(on, type, extents, poison));
    return out;
  }

  void schedule(const call& c, backend::command_list& list) const {
    scheduler(kernels_, {scratch_, scratch_bytes}, list).schedule(space_of(c, op_), true);
  }

  void compare(std::string_view round, const twins& t) {
    const shape extents = t.groups_here.result_shape(t.here.extents);
    const std::vector<array> expected = poisoned(host_, extents);
    const std::vector<array> outputs = poisoned(private_queue_, extents);
    oracle_.enqueue({t.here, t.groups_here, expected});
    backend::command_list list;
    schedule({t.there, t.groups_there, outputs}, list);
    judge(round, list, outputs, [&](std::size_t field, u64 i) {
      return field_at(host::element_of(expected[field], i), expected[field].type);
    });
  }

  /// A kernel that has been wrong once is not launched again.
  void judge(std::string_view round, const backend::command_list& list, const std::vector<array>& outputs,
             const std::function<result_field(std::size_t field, u64 index)>& expected) {
    if (fault_.empty()) private_queue_.submit(list);
    for (std::size_t field = 0; field < outputs.size() && fault_.empty(); ++field) {
      const scalar type = outputs[field].type;
      std::vector<std::byte> bytes(outputs[field].where.size() * bytes_of(type));
      private_queue_.read(outputs[field].data->parts[0], 0, bytes);
      for (u64 i = 0; i < outputs[field].where.size() && fault_.empty(); ++i) {
        const result_field got = field_at(&bytes[i * bytes_of(type)], type);
        const result_field right = expected(field, i);
        if (agree(got, right, type, op_.exact() != nullptr)) continue;
        fault_ =
            text("a wrong answer on ", round, " (", to_string(spec().family), " kernel, field ", field, " of result ",
                 i, ": the words ", got[1], ' ', got[0], " in place of ", right[1], ' ', right[0], ')');
      }
    }
  }

  backend::device& private_queue_;
  host::device host_;
  built_kernels kernels_;
  const reducer& op_;
  const host::plan oracle_;
  const std::shared_ptr<backend::memory> scratch_;
  u64 round_ = 0;
  std::string fault_;
};

}  // namespace wavefold::detail
