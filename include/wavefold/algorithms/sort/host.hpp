// Sorts on the host. The keys and the outputs' elements are first assigned to dense arrays. The check's oracle then
// uses `std::stable_sort`, and the host device a radix sort.
#pragma once

#include <numeric>

#include "wavefold/algorithms/sort/host_radix.hpp"
#include "wavefold/algorithms/sort/spec.hpp"
#include "wavefold/algorithms/store/algorithm.hpp"
#include "wavefold/data/copy.hpp"
#include "wavefold/data/merge.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

class sort_plan final : public plan_base {
 public:
  /// The oracle has a rewrite, which may be empty.
  sort_plan(const input& in, const request& work, const std::optional<rewrite>& of_oracle)
      : plan_base(work.family->name),
        key_words_((work.order->key_bits + 31) / 32),
        is_oracle_(of_oracle),
        is_guarded_(work.map->is_guarded) {
    ir::builder b;
    ir::values parts;
    add_parameters(b, in.operands, parts);
    parts = b.call(*work.map, parts);
    parts[key_words_ - 1] = parts[key_words_ - 1] & ~0U >> (32 * key_words_ - work.order->key_bits);
    types_.assign(key_words_, scalar::uint32);
    types_.insert(types_.end(), work.results.begin(), work.results.end());
    if (is_guarded_) types_.push_back(scalar::boolean);
    input listed = in;
    listed.map = map_ = std::make_shared<const ir::expression>(b.finish(parts));
    lister_ = is_oracle_
                  ? std::shared_ptr<const plan_engine>(make_shared_opaque<store_plan>(listed, types_, *of_oracle))
                  : make_shared_opaque<vector_store_plan>(listed, types_);
  }

  void run(const call& c) const override {
    const u64 size = size_of(c.in.extents), length = c.groups.length_in(c.in.extents);
    if (size == 0) return;
    input listed = c.in;
    listed.map = map_;
    for (operand& o : listed.operands) o.where = results_in_turn(o.where, c.groups);
    listed.extents = listed.operands[0].where.extents;
    device memory;
    std::vector<array> columns;
    for (const scalar type : types_) {
      columns.push_back(is_oracle_ ? private_array(memory, type, listed.extents, {})
                                   : allocate_array(c.in.device, type, listed.extents));
    }
    lister_->enqueue({listed, grouping::elementwise(), columns});

    const output_channels outputs(results_in_turn(c.outputs, c.groups));
    const u64 rows = size / length, each = divide_up(thread_group::elements_per_thread, length);
    thread_group(hardware_threads()).for_each(divide_up(rows, each), size, [&](u64 index) {
      std::vector<entry> order, spare;
      const row_block room(1, most_lanes);
      for (u64 row = index * each; row < std::min(rows, (index + 1) * each); ++row) {
        sort_row(columns, row * length, length, order, spare);
        deliver(std::span(columns).subspan(key_words_), order, outputs, row * length, room[0]);
      }
    });
  }

 private:
  using entry = sort_entry;

  void sort_row(std::span<const array> columns, u64 first, u64 length, std::vector<entry>& order,
                std::vector<entry>& spare) const {
    order.resize(static_cast<std::size_t>(length));
    std::iota(order.begin(), order.end(), 0);
    if (is_guarded_)
      std::erase_if(order, [&](entry e) { return *address_of(*columns.back().data, first + e) == std::byte{0}; });
    for (const array& words : columns.first(key_words_)) {
      for (entry& e : order)
        e = u64{lane_of<u32>(address_of(*words.data, 4 * (first + position_of(e))), 0)} << 32 | position_of(e);
      if (is_oracle_) {
        std::ranges::stable_sort(order, {}, word_of);
      } else {
        spare.resize(order.size());
        radix_sorter::sort(order, spare);
      }
    }
  }

  static void deliver(std::span<const array> columns, std::span<const entry> order, const output_channels& outputs,
                      u64 first, std::byte* room) {
    std::array<u64, most_lanes> sources;
    for (std::size_t done = 0; done < order.size(); done += most_lanes) {
      const std::size_t count = std::min(most_lanes, order.size() - done);
      for (std::size_t i = 0; i < count; ++i) sources[i] = position_of(order[done + i]);
      const array* from = columns.data();
      for (auto to = outputs.all.begin(); to != outputs.all.end(); ++from) {
        for (u32 part = 0; part < ir::parts_of(from->type); ++part, ++to) {
          channel(from->data.get(), from->type, part)
              .read(std::span(sources).first(count), first, nullptr, nullptr, room);
          to->write(to->runs, first + done, count, room);
        }
      }
    }
  }

  u32 key_words_;
  bool is_oracle_, is_guarded_;
  std::vector<scalar> types_;  ///< Of the key's words, of the outputs, and of whether an element counts.
  std::shared_ptr<const ir::expression> map_;
  std::shared_ptr<const plan_engine> lister_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
