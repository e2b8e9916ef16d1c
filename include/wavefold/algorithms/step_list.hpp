// A call as a list of steps with temporaries. Each step is one algorithm's call, with an input that its kernels can
// bind. Plain calls, plans and algorithms that are made of others all go through this.
#pragma once

#include <functional>
#include <map>

#include "wavefold/algorithms/family.hpp"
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
    if (c.in.along != nullptr && what.algorithm.assigns()) return c.in.along->add_steps(*this, what, c);
    if (std::ranges::any_of(c.in.operands, is_deferred)) {
      const input in = computed(c.in, what.options);
      return add(what, {in, c.groups, c.outputs, c.unfinished});
    }
    if (what.algorithm.families.empty()) {
      const trap_guard masked;  // Once here, in place of once for each step's builder.
      return what.algorithm.add_steps(*this, what, c);
    }
    if (is_host_ || !what.algorithm.add_relaid || !what.algorithm.add_relaid(*this, what, c)) add_with_binder(what, c);
  }

  void add_with_binder(const task& what, const call& c) {
    const bool needs_binder =
        c.in.binder != nullptr && (excess_bindings(what, c) != 0 || std::ranges::any_of(c.in.operands, is_far) ||
                                   (merges_ == merging::always && !is_host_ && repeats_a_buffer(c.in)));
    needs_binder ? c.in.binder->add_steps(*this, what, c) : add_as_it_is(what, c);
  }

  /// Adds the jobs of the input's deferred operands, each at most once, and gives it with their results.
  input computed(input in, const options& options) {
    for (operand& o : in.operands) {
      if (is_deferred(o)) o.data = results_of(o.data->source, options)[o.data->field].data;
    }
    return in;
  }

  bool is_host() const { return is_host_; }
  bool is_for_a_plan() const { return merges_ == merging::if_needed; }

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
  const std::vector<array>& results_of(const std::shared_ptr<const job>& work, const options& options) {
    const auto [found, is_new] = results_.try_emplace(work, work->outputs);
    if (!is_new) return found->second;
    for (array& output : found->second) output = temporary(output.type, output.where.extents);
    const input in = work->in.map ? without_unused_operands(work->in) : work->in;
    add({work->algorithm, work->op, options}, {in, work->groups, found->second});
    return found->second;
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
