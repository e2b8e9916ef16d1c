// A call as a list of steps with temporaries. Each step is one algorithm's call, with an input that its kernels can
// bind. Plain calls, plans and algorithms that are made of others all go through this.
#pragma once

#include <functional>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/data/compose.hpp"
#include "wavefold/data/copy.hpp"
#include "wavefold/data/sharing.hpp"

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
    const u32 most = kernels::most_bindings(device_->capabilities()),
              others = what.algorithm.general().other_bindings(c);
    const bool is_too_wide = kernels::binding_count(c.in.operands) + others > most;
    if ((!is_too_wide && (merges_ == merging::if_needed || !repeats_a_buffer(c.in))) ||
        device_->info().backend == "host")
      return run_(what, c);

    input in = operand_merger::merged(c.in, false);
    const binding_sharer sharer(device_->capabilities());
    std::vector<binding_group> groups = sharer.share(in, false);
    if (groups.size() + others > most) groups = sharer.share(in, true);
    for (; groups.size() + others > most; groups = sharer.share(in, true)) {
      const std::vector<binding_group> chosen =
          sharer.to_copy(groups, groups.size() + others - most, device_->capabilities().max_allocation_bytes);
      if (chosen.empty() || others >= most || in.copier == nullptr) {
        fail(errc::unsupported, "this call needs ", groups.size() + others,
             " bindings for its images, outputs and large buffers, and a kernel on this device has ", most,
             "; combine fewer inputs or outputs in one call");
      }
      copy_together(chosen, *in.copier);
    }
    run_(what, {in, c.groups, c.outputs, c.unfinished});
  }

  /// Adds an assignment of an input that has the output's shape and type. It never starts a search.
  void assign(const algorithm& store, const array& to, const input& from) {
    add({store, nullptr, {strategy::shared_memory}}, {from, grouping::elementwise(), {&to, 1}});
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
    for (auto o = in.operands.begin(); o != in.operands.end(); ++o) {
      if (o->data &&
          std::any_of(in.operands.begin(), o, [&](const operand& earlier) { return earlier.data == o->data; }))
        return true;
    }
    return false;
  }

  /// Moves some operands into one temporary. Each keeps its alignment, and so its wide loads.
  void copy_together(std::span<const binding_group> groups, const algorithm& store) {
    u64 size = 0, at = 0;
    for (const binding_group& g : groups) size += g.bytes.aligned().size();
    const array together = temporary(scalar::uint8, size);
    for (const binding_group& g : groups) {
      const u64 move = at - g.bytes.aligned().first;
      const array from{g.owner().data, scalar::uint8, {g.bytes.first, g.bytes.size(), 1}};
      assign(store, {together.data, scalar::uint8, {g.bytes.first + move, g.bytes.size(), 1}}, input_of(from));
      for (operand* o : g.members) {
        o->data = together.data;
        o->where.offset = (o->where.offset * bytes_of(o->type) + move) / bytes_of(o->type);
      }
      at += g.bytes.aligned().size();
    }
  }

  const std::shared_ptr<device_engine>& device_;
  merging merges_;
  runner run_;
  std::vector<array> temporaries_;
};

}  // namespace wavefold::detail
