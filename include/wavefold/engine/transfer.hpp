// Copies between host memory and a view of any layout. Long runs go as they are, and on a CPU so do whole spans;
// anything else is assigned to or from a dense block on the device.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>

#include "wavefold/algorithms/store/algorithm.hpp"
#include "wavefold/data/overlap.hpp"
#include "wavefold/data/permute.hpp"
#include "wavefold/data/slicing.hpp"
#include "wavefold/engine/entries.hpp"

namespace wavefold::detail {

/// The most elements from `first` on, up to `most`, that are a box of a view: some entries of one axis, whole.
inline layout box_at(const layout& view, u64 first, u64 most) {
  layout box{view.place_of(first), view.extents, view.steps};
  u64 inner = view.size();
  for (std::size_t axis = 0; axis < view.extents.rank(); ++axis) {
    inner /= view.extents[axis];
    const bool begins_entry = first % inner == 0 && inner <= most;
    box.extents[axis] =
        begins_entry ? std::min(most / inner, view.extents[axis] - first / inner % view.extents[axis]) : 1;
    if (begins_entry) break;
  }
  return box;
}

/// The elements in each of the runs that a view lies in.
inline u64 run_length(const layout& view) {
  u64 run = 1;
  for (std::size_t axis = view.extents.rank();
       axis-- > 0 && (view.extents[axis] == 1 || view.steps[axis] == static_cast<i64>(run));)
    run *= view.extents[axis];
  return run;
}

/// `Byte` is const for a write.
template <class Byte>
class transfer {
 public:
  /// With `arrival`, a read does not wait, and leaves its end there.
  static void run(const array& view, u64 first, std::span<Byte> bytes,
                  std::shared_ptr<backend::completion>* arrival = nullptr) {
    const u64 size = bytes_of(view.type);
    if (!bytes.empty()) device_of(view);  // Refuses a view that has no buffer.
    require_within({first, bytes.size() / size, 1}, view.where.size());
    while (!bytes.empty()) {
      const transfer box(view, first, bytes.size() / size, arrival);
      const auto taken = static_cast<std::size_t>(box.where_.size() * size);
      box.copy(bytes.first(taken));
      first += taken / size;
      bytes = bytes.subspan(taken);
    }
  }

 private:
  static constexpr bool writes = std::is_const_v<Byte>;
  /// The dense block, which the device keeps for the next transfer.
  static constexpr u64 block_bytes = u64{16} << 20;
  /// Copying a run of 1 MiB takes longer than its trip to the device, and 4 trips cost less than a kernel.
  static constexpr u64 long_run_bytes = u64{1} << 20;
  static constexpr u64 few_runs = 4;
  /// A span of up to this many bytes is copied whole on any device, and its elements moved here.
  static constexpr u64 short_span_bytes = u64{64} << 10;
  /// A slab that is thinner would use only a part of each cache line of the caller's memory.
  static constexpr u64 slab_bytes = u64{2} << 20, least_slab_entries = 64;

  transfer(const array& view, u64 first, u64 count, std::shared_ptr<backend::completion>* arrival)
      : view_(view),
        device_(engine::of(*view.data->device)),
        size_(bytes_of(view.type)),
        arrival_(device_.is_host() ? nullptr : arrival) {
    const u64 run = run_length(view.where);
    // Where elements repeat, the last write must win, so they go in order.
    const bool by_runs = run * size_ >= long_run_bytes || count <= few_runs * run || (writes && may_repeat(view.where));
    const u64 block =
        std::min(block_bytes, round_down(device_.capabilities().max_allocation_bytes, backend::binding_alignment));
    where_ = by_runs ? layout{view.where.place_of(first), std::min(count, run - first % run), 1}
                     : box_at(view.where, first, std::min(count, block / size_));
  }

  void copy(std::span<Byte> bytes) const {
    if (run_length(where_) == where_.size()) return copy_run(*view_.data, where_.offset * size_, bytes);
    if (arrival_ == nullptr && suits_host()) return copy_through_span(bytes);
    std::optional<workspace::staging> lent;
    const workspace::staging& block =
        *device_.pool().with_room([&] { return &lent.emplace(device_.space(), bytes.size()); });
    if (writes) copy_run(*block.place, 0, bytes);
    assign(block.place);
    if (!writes) copy_run(*block.place, 0, bytes);
  }

  void copy_run(const storage& data, u64 offset, std::span<Byte> bytes) const {
    if constexpr (writes) {
      data.write(device_.driver(), offset, bytes);
    } else {
      data.read(device_.driver(), offset, bytes, arrival_);
    }
  }

  /// A kernel moves elements no faster than this thread does if the device is a CPU. A write must own its whole span,
  /// or it would undo another thread's writes to the gaps.
  bool suits_host() const {
    const u64 span = where_.span().last + 1 - where_.span().first;
    if (writes && span != where_.size()) return false;
    const bool is_cpu = device_.info().kind == device_kind::cpu;
    return span * size_ <= (is_cpu ? 2 * block_bytes : short_span_bytes) &&
           (span * size_ <= short_span_bytes || span <= 4 * where_.size());
  }

  /// In slabs along the coarsest axis, each of which stays in the cache between its copy and its permutation.
  void copy_through_span(std::span<Byte> bytes) const {
    const auto stride = [&](std::size_t axis) { return where_.extents[axis] > 1 ? magnitude(where_.steps[axis]) : 0; };
    std::size_t axis = 0;
    for (std::size_t other = 1; other < where_.extents.rank(); ++other)
      axis = stride(other) > stride(axis) ? other : axis;
    const u64 entries = std::max(slab_bytes / size_ / std::max<u64>(stride(axis), 1), least_slab_entries);
    layout spread = where_, dense = layout::dense(where_.extents);
    std::unique_ptr<std::byte[]> slab;
    for (u64 done = 0; done < where_.extents[axis]; done += entries) {
      dense.extents[axis] = spread.extents[axis] = std::min(entries, where_.extents[axis] - done);
      dense.offset = done * static_cast<u64>(dense.steps[axis]);
      spread.offset = where_.offset + done * static_cast<u64>(spread.steps[axis]);
      const auto [first, last] = spread.span();
      spread.offset -= first;
      const auto count = static_cast<std::size_t>((last + 1 - first) * size_);
      if (!slab) slab.reset(new std::byte[count]);  // No later one is larger.
      if constexpr (writes) permute({spread, dense}, size_, slab.get(), bytes.data());
      copy_run(*view_.data, first * size_, {slab.get(), count});
      if constexpr (!writes) permute({dense, spread}, size_, bytes.data(), slab.get());
    }
  }

  /// As unsigned integers, which every device has. The strategy is named so that a copy never starts a search.
  void assign(const std::shared_ptr<storage>& block) const {
    const u32 pieces = std::max(size_ / 8, 1U);
    const scalar type = size_ == 1   ? scalar::uint8
                        : size_ == 2 ? scalar::uint16
                        : size_ == 4 ? scalar::uint32
                                     : scalar::uint64;
    for (u32 piece = 0; piece < pieces; ++piece) {
      array from{view_.data, type, where_}, to{block, type, layout::dense(where_.extents)};
      for (layout* side : {&from.where, &to.where}) {
        side->offset = side->offset * pieces + piece;
        for (std::size_t axis = 0; axis < side->steps.rank(); ++axis) side->steps[axis] *= pieces;
      }
      if (writes) std::swap(from, to);
      assign_once(to, {view_.data->device, where_.extents, {stored(from)}, nullptr});
    }
  }

  const array& view_;
  engine& device_;
  u32 size_;
  std::shared_ptr<backend::completion>* arrival_;
  layout where_;
};

WAVEFOLD_ENGINE_ENTRY void read_elements(const array& from, u64 first, std::span<std::byte> to) {
  refuse_in_capture("read", "read the buffer after the sequence's enqueue");
  transfer<std::byte>::run(from, first, to);
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::completion> start_reading(const array& from, u64 first,
                                                                         std::span<std::byte> to) {
  refuse_in_capture("read_async", "call it after the sequence's enqueue");
  std::shared_ptr<backend::completion> arrival;
  transfer<std::byte>::run(from, first, to, &arrival);
  return arrival;
}

WAVEFOLD_ENGINE_ENTRY void write_elements(const array& to, u64 first, std::span<const std::byte> from) {
  refuse_write_in_capture();
  transfer<const std::byte>::run(to, first, from);
}

}  // namespace wavefold::detail
