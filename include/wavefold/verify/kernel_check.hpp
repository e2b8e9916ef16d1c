// Has a plan's own kernels reproduce the host's answers on private data. The family supplies the rounds, each made to
// expose one kind of fault. All rounds share one scratch and differ in their data, so a stale partial or ticket shows
// in the next.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "wavefold/host/elements.hpp"
#include "wavefold/schedule/workspace.hpp"
#include "wavefold/verify/lambda_probe.hpp"

namespace wavefold::detail {

class kernel_check {
 public:
  struct findings {
    std::string fault;             ///< The first wrong answer.
    std::string excused;           ///< The first mismatch that the host showed to hang on rounding or on order.
    bool is_inconclusive = false;  ///< There was such a mismatch, or mostly NaN or infinities, which hide faults.
  };

  /// One call's input, with the same data on the device and on the host.
  struct mirrored_input {
    input on_device, on_host;
    grouping device_groups = {}, host_groups = {};

    shape result_shape() const { return host_groups.result_shape(on_host.extents); }
  };
  using filler = std::function<u64(std::size_t operand, scalar type, u64 index)>;
  /// Appends the launches of a call, or gives false.
  using scheduler = std::function<bool(const call&, const launch_target&)>;
  /// What a host plan gives: every element of the first output, then of the next.
  using expectation = std::function<std::vector<result_field>(const plan_engine& reference)>;

  kernel_check(backend::device& private_queue, const request& checked, const settings& lowered,
               const device_capabilities& target)
      : queue(private_queue),
        work(checked),
        policy(lowered, target),
        busy_groups(policy.busy_groups()),
        scratch_(workspace(private_queue).scratch(scratch_bytes)) {
    policy.tiles_for_a_launch = 0;  // So that little data is split too.
  }

  const findings& found() const { return found_; }

  /// The shape of a launch is only arguments, so a few workgroups on little data run the code that a full device does.
  void set_launch(u64 groups, u64 binding_bytes = 0) {
    policy.compute_units = policy.tiles_per_lane = 1;
    policy.groups_per_unit = groups;
    policy.max_binding_bytes = binding_bytes != 0 ? binding_bytes : queue.capabilities().max_binding_bytes;
  }

  /// Runs a round on a row of `cut_row` elements, with launches so short that it takes three pieces or more.
  template <std::invocable<u64> Round>
  void in_pieces(const Round& round) {
    const u64 max_work = std::exchange(policy.max_work, 1100);
    round(cut_row);
    policy.max_work = max_work;
  }
  static constexpr u64 cut_row = 2400;

  /// What is scheduled on this runs at the next `judge`.
  launch_target target() { return {policy, scratch_, scratch_bytes, commands_}; }

  u64 random(std::size_t operand, u64 index) const {
    return scrambled(round_ << 48 | channel_ << 46 | u64{operand} << 40 | index);
  }

  /// With a `period`, the data repeats on the device and the host has it only once.
  mirrored_input make(const kernels::kernel_spec& spec, const synthetic_layout& shaped, const filler& fill,
                      u64 period = 0) {
    ++round_;
    const input in = synthetic_input(spec, shaped.where);
    mirrored_input t{in, in};
    const u64 count = period != 0 ? period : shaped.room;
    for (std::size_t o = 0; o < in.operands.size(); ++o) {
      if (!in.operands[o].kind->is_stored) continue;
      const scalar type = in.operands[o].type;
      const kernels::record_field field = spec.operands[o].field;
      const auto is_gathered = [](const kernels::operand_spec& later) { return later.shift != nullptr; };
      const bool may_index =
          !is_floating(type) && std::ranges::any_of(std::span(spec.operands).subspan(o + 1), is_gathered);
      const auto bits_at = [&](u64 i) {
        if (in.operands[o].kind == &limit_operand) return std::min(shaped.room - shaped.room / 3, ir::highest_of(type));
        const u64 bits = i % field.spacing == field.index ? fill(o, type, i / field.spacing) : ~u64{0};
        return may_index ? bits % (entries_operand.sample + 1) : bits;
      };
      const u64 margin = std::ranges::any_of(spec.operands, is_gathered) ? gather_margin : 0;  // It may share an image.
      if (in.operands[o].kind->is_image()) {
        const std::vector<std::byte> texels = made_up_texels(type, count, bits_at);
        t.on_device.operands[o].data = image_for(queue, type, shaped.room + margin, texels);
        t.on_host.operands[o].data = image_for(reference_device, type, count + margin, texels);
        continue;
      }
      const std::vector<std::byte> bytes = made_up(type, count * field.spacing, bits_at);
      t.on_device.operands[o].data = private_array(queue, type, {shaped.room * field.spacing + margin}, bytes).data;
      t.on_host.operands[o].data = private_array(reference_device, type, {count * field.spacing + margin}, bytes).data;
    }
    for (std::size_t o = 0; o < in.operands.size(); ++o) share_binding(o, t);
    return t;
  }

  std::vector<std::byte> bytes_in(const storage& allocation) const {
    u64 size = 0;
    for (const std::shared_ptr<backend::memory>& part : allocation.parts) size += part->bytes;
    std::vector<std::byte> bytes(static_cast<std::size_t>(size));
    allocation.read(queue, 0, bytes);
    return bytes;
  }

  /// Gives some operands one new allocation with these bytes, in which each keeps its `start`.
  void move_into(std::span<const std::byte> bytes, std::span<operand* const> sharers) const {
    const std::shared_ptr<storage> all = private_array(queue, scalar::uint8, bytes.size(), bytes).data;
    for (operand* o : sharers)
      o->data = std::make_shared<storage>(storage{nullptr, all->parts, all->part_bytes, o->data->start});
  }

  /// An operand, and those that use its binding.
  static std::vector<operand*> sharers_of(input& in, std::size_t owner) {
    std::vector<operand*> out;
    for (std::size_t o = owner; o < in.operands.size(); ++o) {
      if (in.operands[o].shares_back == o - owner) out.push_back(&in.operands[o]);
    }
    return out;
  }

  void add_offsets(mirrored_input& t, std::span<const u64> bounds) {
    const std::vector<std::byte> bytes =
        made_up(work.offset_type, bounds.size(), [&](u64 i) { return bounds[static_cast<std::size_t>(i)]; });
    t.device_groups.offsets = private_array(queue, work.offset_type, {bounds.size()}, bytes);
    t.host_groups.offsets = private_array(reference_device, work.offset_type, {bounds.size()}, bytes);
  }

  /// Dense outputs, filled with something that is no answer.
  std::vector<array> poisoned(backend::device& on, const shape& extents) const {
    const std::vector<std::byte> poison(16, std::byte{0xa5});
    std::vector<array> out;
    for (const scalar type : work.results) out.push_back(private_array(on, type, extents, poison));
    return out;
  }

  /// Runs what has been scheduled. It gives false, and runs nothing, once a kernel has been wrong.
  bool run_scheduled() {
    const backend::command_list list = std::exchange(commands_, {});
    if (found_.fault.empty()) queue.submit(list);
    return found_.fault.empty();
  }

  void note_fault(std::string_view round, std::string_view details) {
    if (found_.fault.empty()) found_.fault = wrong_answer(round, details);
  }

  /// Runs what has been scheduled, and compares its dense outputs.
  void judge(std::string_view round, const input& host_input, std::span<const array> outputs, strictness how,
             const expectation& expect) {
    if (!run_scheduled()) return;
    const std::vector<result_field> expected = expect(reference(host_input, 0));
    std::vector<std::vector<result_field>> noisy;
    const auto is_excused = [&](const difference& seen, std::size_t at, std::size_t first, std::size_t count,
                                scalar type) {
      if (how != strictness::rounding && !work.has_user_code()) return false;
      while (noisy.size() < rounding_noise::variants) noisy.push_back(expect(reference(host_input, noisy.size() + 1)));
      for (const std::vector<result_field>& other : noisy) {
        if (seen.is_explained_by({other[at], expected[at], type, how})) return true;
        // An integer that is made from a float jumps only now and then, so any of the field's may show that it can.
        if (!is_floating(type) && !std::equal(&other[first], &other[first] + count, &expected[first])) return true;
      }
      if (!is_lawful_) is_lawful_ = lambda_probe(work).is_lawful();
      return !*is_lawful_;
    };
    for (std::size_t field = 0, at = 0; field < outputs.size(); ++field) {
      const scalar type = outputs[field].type;
      const auto count = static_cast<std::size_t>(outputs[field].where.size());
      std::vector<std::byte> bytes(count * bytes_of(type));
      queue.read(outputs[field].data->parts[0], 0, bytes);
      std::size_t specials = 0;
      const double scale = results_may_cancel ? greatest_size(std::span(expected).subspan(at, count), type) : 0;
      for (std::size_t i = 0; i < count; ++i, ++at) {
        const result_field got = field_at(&bytes[i * bytes_of(type)], type);
        const difference seen(got, expected[at], type, how, scale);
        found_.is_inconclusive |= !seen.is_tolerable();
        specials += seen.is_special ? 1 : 0;
        if (seen.is_tolerable()) continue;
        std::string& note = is_excused(seen, at, at - i, count, type) ? found_.excused : found_.fault;
        if (note.empty()) {
          note = wrong_answer(round, text("field ", field, " of result ", i, ": the words ", got[1], ' ', got[0],
                                          " in place of ", expected[at][1], ' ', expected[at][0]));
        }
        if (!found_.fault.empty()) return;
      }
      found_.is_inconclusive |= 2 * specials > count;
    }
  }

  /// One round: the device and the host make the same call into `poisoned` outputs of these extents, and all of those
  /// are compared. `placed` picks the part that the call writes.
  void compare(std::string_view round, const mirrored_input& t, const shape& extents, strictness how,
               const scheduler& schedule,
               const std::function<std::vector<array>(std::vector<array>)>& placed = std::identity()) {
    const std::vector<array> outputs = poisoned(queue, extents);
    if (!schedule({t.on_device, t.device_groups, placed(outputs)}, target()) && skips_declined_rounds) return;
    judge(round, t.on_host, outputs, how, [&](const plan_engine& plan) {
      const std::vector<array> expected = poisoned(reference_device, extents);
      plan.enqueue({t.on_host, t.host_groups, placed(expected)});
      return fields_in(expected);
    });
  }

  /// Every element of the first of some outputs on the host, then of the next.
  static std::vector<result_field> fields_in(std::span<const array> outputs) {
    std::vector<result_field> fields;
    for (const array& output : outputs) {
      for (u64 i = 0; i < output.where.size(); ++i)
        fields.push_back(field_at(host::element_of(output, i), output.type));
    }
    return fields;
  }

  backend::device& queue;
  host::device reference_device;
  const request& work;
  launch_policy policy;
  const u64 busy_groups;               ///< On the whole device.
  bool skips_declined_rounds = false;  ///< Otherwise such a round leaves its poison, and fails.
  /// For results such as an element less its row's mean: each is allowed the error of the greatest in its output.
  bool results_may_cancel = false;

 private:
  static constexpr u64 scratch_bytes = 1 << 20;

  /// Puts the buffers that share a binding side by side in one allocation. An image is simply used again.
  void share_binding(std::size_t o, mirrored_input& t) const {
    const std::size_t owner = o - t.on_device.operands[o].shares_back;
    const std::vector<operand*> sharers = sharers_of(t.on_device, o);
    if (t.on_device.operands[o].kind->is_image()) {
      for (input* in : {&t.on_device, &t.on_host}) in->operands[o].data = in->operands[owner].data;
    } else if (o == owner && sharers.size() > 1) {
      std::vector<std::byte> all;
      for (const operand* each : sharers) {
        const std::vector<std::byte> own = bytes_in(*each->data);
        each->data->start = all.size();
        all.insert(all.end(), own.begin(), own.end());
      }
      move_into(all, sharers);
    }
  }

  std::string wrong_answer(std::string_view round, std::string_view details) const {
    return text("a wrong answer on ", round, " (", to_string(work.family->name), " kernel, ", details, ')');
  }

  /// Every channel follows `bits_at`, with random numbers of its own. A fetch need not keep subnormals or a NaN's bits.
  std::vector<std::byte> made_up_texels(scalar type, u64 count, const std::function<u64(u64)>& bits_at) {
    std::vector<std::byte> out = made_up(type, count * backend::texel_channels, [&](u64 i) {
      channel_ = i % backend::texel_channels;
      const u64 bits = bits_at(i / backend::texel_channels), exponent = bits >> 23 & 0xff;
      const bool is_fragile = is_floating(type) && (exponent == 0 || exponent == 0xff) && (bits & 0x7fffff) != 0;
      return is_fragile ? benign_bits(type, scrambled(bits)) : bits;
    });
    channel_ = 0;
    return out;
  }

  /// An image of at least `places` texels. Its rows are short and odd, so that every round crosses many.
  static std::shared_ptr<storage> image_for(backend::device& on, scalar type, u64 places,
                                            std::span<const std::byte> pattern) {
    constexpr u64 least_width = 61, most_height = 2048;
    const u64 width = std::max(least_width, divide_up(places, most_height));
    return private_image(on, type, {divide_up(places, width), width}, pattern).data;
  }

  /// The host's own plan, or from 1 on its noisy variants.
  const plan_engine& reference(const input& host_input, std::size_t which) {
    if (!references_[which]) {
      const host::rewrite noise = which == 0 ? host::rewrite{} : rounding_noise{static_cast<u32>(which - 1)};
      references_[which] = work.family->host_plan(host_input, work, noise);
    }
    return *references_[which];
  }

  const std::shared_ptr<backend::memory> scratch_;
  backend::command_list commands_;
  std::array<std::shared_ptr<const plan_engine>, 1 + rounding_noise::variants> references_;
  std::optional<bool> is_lawful_;
  u64 round_ = 0, channel_ = 0;
  findings found_;
};

}  // namespace wavefold::detail
