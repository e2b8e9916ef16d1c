// A call as a list of steps with temporaries. Each step is one algorithm's call, with an input that its kernels can
// bind. Plain calls, plans and algorithms that are made of others all go through this.
#pragma once

#include <functional>
#include <map>

#include "wavefold/algorithms/relayout.hpp"
#include "wavefold/data/copy.hpp"
#include "wavefold/data/deferred.hpp"
#include "wavefold/data/dependence.hpp"
#include "wavefold/data/merge.hpp"

namespace wavefold::detail {

class step_list {
 public:
  /// It is given each step in order.
  using runner = std::function<void(const task&, const call&)>;
  /// Whether kernels are specialised for operands that are equal or share a buffer. A plan's are not unless they must
  /// be, so that it takes any buffers.
  enum class merging { always, if_needed };

  step_list(const std::shared_ptr<device_engine>& device, merging merges, runner run)
      : device_(device), is_host_(device->info().backend == "host"), merges_(merges), run_(std::move(run)) {}

  void add(const task& what, const call& c) {
    if (c.in.along != nullptr && &what.algorithm == &assignment()) return c.in.along->add_steps(*this, what, c);
    if (std::ranges::any_of(c.in.operands, is_deferred)) {
      const input in = computed(c.in, what.options);
      return add(what, {in, c.groups, c.outputs, c.unfinished});
    }
    if (what.algorithm.families.empty()) return what.algorithm.add_steps(*this, what, c);
    if (!is_host_) {
      const relayout copies(what, c, merges_ == merging::always);
      if (copies.operands != 0) return add_in_blocks(what, c, copies);
      if (copies.results_follow != nullptr) return add_through_temporaries(what, c, copies);
    }
    add_with_binder(what, c);
  }

  /// Adds the jobs of the input's deferred operands, each at most once, and gives it with their results.
  input computed(input in, const options& options) {
    for (operand& o : in.operands) {
      if (is_deferred(o)) o.data = results_of(o.data->source, options)[o.data->field].data;
    }
    return in;
  }

  bool is_host() const { return is_host_; }

  void add_as_it_is(const task& what, const call& c) const {
    if (const u32 excess = excess_bindings(what, c); excess != 0) {
      const u32 most = kernels::most_bindings(device_->capabilities());
      fail(errc::unsupported, "this call needs ", most + excess,
           " bindings for its images, outputs and large buffers, and a kernel on this device has ", most,
           "; combine fewer inputs or outputs in one call");
    }
    run_(what, c);
  }

  /// How many more bindings the call's kernels need than the device allows.
  u32 excess_bindings(const task& what, const call& c) const {
    if (is_host_) return 0;
    const u32 most = kernels::most_bindings(device_->capabilities());
    return std::max(kernels::binding_count(c.in.operands) + what.algorithm.general().other_bindings(c), most) - most;
  }

  /// Adds an assignment of an input that has the output's shape and type. It never starts a search.
  void assign(const array& to, const input& from) {
    add({assignment(), nullptr, {strategy::shared_memory}}, {from, grouping::elementwise(), {&to, 1}});
  }

  /// Dense memory that holds anything. It stays out of the pool until this list is dropped, and once the caller has
  /// dropped it, later temporaries take its place.
  array temporary(scalar type, const shape& extents) {
    // A few words would keep a large one from a step that needs it.
    const auto is_free = [&, bytes = size_of(extents) * bytes_of(type)](const array& held) {
      const u64 room = held.where.size() * bytes_of(held.type);
      return held.data.use_count() == 1 && room >= bytes && room / 64 <= bytes;
    };
    const auto found = std::ranges::find_if(temporaries_, is_free);
    if (found != temporaries_.end()) return {found->data, type, layout::dense(extents)};
    return temporaries_.emplace_back(allocate_array(device_, type, extents));
  }

  /// For commands that run outside the order of the device's calls: the temporaries then never go back to the pool.
  void expose_temporaries() const {
    for (const array& held : temporaries_) {
      for (const std::shared_ptr<backend::memory>& part : held.data->parts) part->is_exposed = true;
    }
  }

 private:
  /// A block's copy stays in the cache of a large GPU.
  static constexpr u64 block_bytes = 16 << 20;
  /// A thinner block would leave part of each cache line unused, and too few rows to fill a GPU.
  static constexpr u64 least_block_entries = 256;
  static constexpr u64 most_blocks = 1024;

  const std::vector<array>& results_of(const std::shared_ptr<const job>& work, const options& options) {
    const auto [found, is_new] = results_.try_emplace(work, work->outputs);
    if (!is_new) return found->second;
    for (array& output : found->second) output = temporary(output.type, output.where.extents);
    const input in = work->in.map ? without_unused_operands(work->in) : work->in;
    add({work->algorithm, work->op, options}, {in, work->groups, found->second});
    return found->second;
  }

  void add_with_binder(const task& what, const call& c) {
    const bool needs_binder =
        c.in.binder != nullptr && (excess_bindings(what, c) != 0 || std::ranges::any_of(c.in.operands, is_far) ||
                                   (merges_ == merging::always && !is_host_ && repeats_a_buffer(c.in)));
    needs_binder ? c.in.binder->add_steps(*this, what, c) : add_as_it_is(what, c);
  }

  static void narrow(layout& where, std::size_t axis, u64 first, u64 count) {
    where.offset += first * static_cast<u64>(where.steps[axis]);
    where.extents[axis] = count;
  }

  void add_in_blocks(const task& what, const call& c, const relayout& copies) {
    const std::optional<std::size_t> axis = copies.block_axis();
    const u64 entries = axis ? c.in.extents[*axis] : 1;
    const u64 entry_bytes = size_of(c.in.extents) / entries *
                            bytes_of(c.in.operands[static_cast<u32>(std::countr_zero(copies.operands))].type);
    const u64 fitting = std::min(device_->capabilities().max_binding_bytes, u64{1} << 31) / 2 / entry_bytes;
    const u64 wanted = std::max(round_down(block_bytes / entry_bytes, least_block_entries), least_block_entries);
    const u64 each = std::max({std::min(wanted, fitting), divide_up(entries, most_blocks), u64{1}});
    for (u64 first = 0; first < entries; first += each) {
      input block = c.in;
      std::vector<array> outputs(c.outputs.begin(), c.outputs.end());
      if (axis) {
        const u64 count = block.extents[*axis] = std::min(each, entries - first);
        for (operand& o : block.operands) narrow(o.where, *axis, first, count);
        for (array& output : outputs) narrow(output.where, copies.result_axis(*axis), first, count);
      }
      copy_operands(block, copies);
      add_with_binder(what, {block, c.groups, outputs, c.unfinished});
    }
  }

  void copy_operands(input& in, const relayout& copies) {
    const std::vector<operand> given = in.operands;
    for (std::size_t i = 0; i < given.size(); ++i) {
      if ((copies.operands >> i & 1) == 0) continue;
      const auto same = std::ranges::find_if(given, [&](const operand& o) { return are_alike(o, given[i]); });
      if (&*same != &given[i]) {
        in.operands[i] = in.operands[static_cast<std::size_t>(same - given.begin())];
        continue;
      }
      array from = given[i];
      for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
        if (from.where.steps[axis] == 0) from.where.extents[axis] = 1;
      }
      const array to{temporary(from.type, from.where.extents).data, from.type,
                     dense_in_order(from.where.extents, copies.nesting_of_operands())};
      assign(to, input_of(from));
      in.operands[i] = stored({to.data, to.type, stretch(to.where, in.extents)});
    }
  }

  /// A field that is not stored has the next one's output, and so gets its temporary.
  void add_through_temporaries(const task& what, const call& c, const relayout& copies) {
    const auto is_stored = [&](std::size_t i) {
      return i + 1 == c.outputs.size() || c.outputs[i].data != c.outputs[i + 1].data ||
             c.outputs[i].where.offset != c.outputs[i + 1].where.offset;
    };
    std::vector<array> fields(c.outputs.begin(), c.outputs.end());
    for (std::size_t i = fields.size(); i-- > 0;) {
      const shape extents = fields[i].where.extents;
      fields[i] = is_stored(i) ? array{temporary(fields[i].type, extents).data, fields[i].type,
                                       dense_in_order(extents, copies.nesting_of_results())}
                               : fields[i + 1];
    }
    add_with_binder(what, {c.in, c.groups, fields});
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (is_stored(i)) assign(c.outputs[i], input_of(fields[i]));
    }
  }

  static bool repeats_a_buffer(const input& in) {
    return std::ranges::any_of(in.operands, [&](const operand& o) {
      return o.data && std::ranges::count(in.operands, o.data, &operand::data) > 1;
    });
  }

  const std::shared_ptr<device_engine>& device_;
  bool is_host_;
  merging merges_;
  runner run_;
  std::vector<array> temporaries_;
  std::map<std::shared_ptr<const job>, std::vector<array>> results_;
};

}  // namespace wavefold::detail
