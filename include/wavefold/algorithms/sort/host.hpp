// Sorts on the host. The keys and the outputs' elements are first assigned to dense arrays. The check's oracle then
// uses `std::stable_sort`, and the host device a radix sort.
#pragma once

#include <numeric>

#include "wavefold/algorithms/sort/spec.hpp"
#include "wavefold/algorithms/store/algorithm.hpp"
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
    for (const scalar type : types_) columns.push_back(private_array(memory, type, listed.extents, {}));
    lister_->enqueue({listed, grouping::elementwise(), columns});

    const u64 rows = size / length, each = divide_up(thread_group::elements_per_thread, length);
    thread_group(hardware_threads()).for_each(divide_up(rows, each), size, [&](u64 index) {
      std::vector<entry> order, spare;
      for (u64 row = index * each; row < std::min(rows, (index + 1) * each); ++row) {
        sort_row(columns, row * length, length, order, spare);
        for (std::size_t i = 0; i < c.outputs.size(); ++i)
          deliver(columns[key_words_ + i], order, c.outputs[i], c.groups, row * length);
      }
    });
  }

 private:
  /// One word of an element's key, above its position in the row.
  using entry = u64;
  static constexpr u32 radix_bits = 11;
  static constexpr std::size_t least_for_radix = 1024;

  static u64 position_of(entry e) { return e & 0xffffffffU; }

  void sort_row(std::span<const array> columns, u64 first, u64 length, std::vector<entry>& order,
                std::vector<entry>& spare) const {
    order.resize(static_cast<std::size_t>(length));
    std::iota(order.begin(), order.end(), 0);
    if (is_guarded_)
      std::erase_if(order, [&](entry e) { return *address_of(*columns.back().data, first + e) == std::byte{0}; });
    for (const array& words : columns.first(key_words_)) {
      for (entry& e : order)
        e = u64{lane_of<u32>(address_of(*words.data, 4 * (first + position_of(e))), 0)} << 32 | position_of(e);
      if (is_oracle_ || order.size() < least_for_radix) {
        std::ranges::stable_sort(order, {}, [](entry e) { return e >> 32; });
        continue;
      }
      spare.resize(order.size());
      for (u32 shift = 32; shift < 64; shift += radix_bits) {
        if (distribute(order, spare, shift)) order.swap(spare);
      }
    }
  }

  /// False if all have the same digit, and so stay where they are.
  static bool distribute(std::span<const entry> from, std::span<entry> to, u32 shift) {
    std::array<std::size_t, 1U << radix_bits> next{};
    const auto digit_of = [shift](entry e) { return static_cast<std::size_t>(e >> shift) % (1U << radix_bits); };
    for (const entry e : from) ++next[digit_of(e)];
    if (next[digit_of(from[0])] == from.size()) return false;
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const entry e : from) to[next[digit_of(e)]++] = e;
    return true;
  }

  static void deliver(const array& from, std::span<const entry> order, const array& to, const grouping& groups,
                      u64 first) {
    const run_finder places(results_in_turn(to.where, groups));
    row_block row(1, std::min(order.size(), most_lanes));
    std::array<u64, most_lanes> sources;
    for (std::size_t done = 0; done < order.size(); done += most_lanes) {
      const std::size_t count = std::min(most_lanes, order.size() - done);
      for (std::size_t i = 0; i < count; ++i) sources[i] = position_of(order[done + i]);
      for (u32 part = 0; part < ir::parts_of(to.type); ++part) {
        channel(from.data.get(), from.type, part)
            .read(std::span(sources).first(count), first, nullptr, nullptr, row[0]);
        channel(to.data.get(), to.type, part).write(places, first + done, count, row[0]);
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
