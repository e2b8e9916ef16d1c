// A call as a list of steps with temporaries. Each step is one algorithm's call, with an input that its kernels can
// bind. Plain calls, plans and algorithms that are made of others all go through this.
#pragma once

#include <functional>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/data/copy.hpp"

namespace wavefold::detail {

class step_list {
 public:
  /// It is given each step in order.
  using runner = std::function<void(const task&, const call&)>;
  /// Whether kernels are specialised for operands that are equal or share a buffer. A plan's are not unless they must
  /// be, so that it takes any buffers.
  enum class merging { always, if_needed };

  step_list(const std::shared_ptr<device_engine>& device, merging merges, runner run)
      : device_(device), merges_(merges), run_(std::move(run)) {}

  void add(const task& what, const call& c) {
    if (what.algorithm.families.empty()) return what.algorithm.add_steps(*this, what, c);
    if (device_->info().backend == "host") return run_(what, c);
    const bool needs_binder = c.in.binder != nullptr &&
                              (excess_bindings(what, c) != 0 || (merges_ == merging::always && repeats_a_buffer(c.in)));
    needs_binder ? c.in.binder->add_steps(*this, what, c) : add_as_it_is(what, c);
  }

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
    const auto is_free = [&](const array& held) {
      return held.data.use_count() == 1 && held.where.size() * bytes_of(held.type) >= size_of(extents) * bytes_of(type);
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
  static bool repeats_a_buffer(const input& in) {
    return std::ranges::any_of(in.operands, [&](const operand& o) {
      return o.data && std::ranges::count(in.operands, o.data, &operand::data) > 1;
    });
  }

  const std::shared_ptr<device_engine>& device_;
  merging merges_;
  runner run_;
  std::vector<array> temporaries_;
};

}  // namespace wavefold::detail
