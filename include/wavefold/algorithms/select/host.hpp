// Selects on the host: the interpreter gives each element its key, and the standard library ranks the keys.
#pragma once

#include <algorithm>

#include "wavefold/algorithms/select/results_kernel.hpp"
#include "wavefold/core/thread_group.hpp"
#include "wavefold/host/element_program.hpp"
#include "wavefold/host/plan_base.hpp"

namespace wavefold::detail::host {

class select_plan final : public plan_base {
 public:
  select_plan(const input& in, const ranker& order, const rewrite& change)
      : plan_base(kernel_family::select),
        picks_(order.picks),
        keys_(in, change, [&](const item& element, ir::value /*position*/) { return key_results(order, element); }),
        rank_(trace_rank()),
        result_(trace_result(order)) {}

  void run(const call& c) const override {
    const ranking& ranks = *c.groups.ranks;
    const elements data(c.in, c.groups);
    u64 inner = 1;  // The results between one rank and the next.
    for (std::size_t axis = c.groups.last_reduced(c.in.extents) + 1; axis < c.in.extents.rank(); ++axis)
      inner *= c.in.extents[axis];
    thread_group(hardware_threads()).for_each(ranks.count == 0 ? 0 : data.result_count(), data.size(), [&](u64 row) {
      frame f(result_, 1);
      const auto put = [&](u64 rank, std::initializer_list<u64> parameters) {
        std::copy(parameters.begin(), parameters.end(), f.parameter(0));
        f.run();
        store_results(f, c.outputs, (row / inner * ranks.count + rank) * inner + row % inner, 1);
      };
      picks_ ? pick(data, data.range_of(row), ranks.count, put) : find_quantiles(data, data.range_of(row), ranks, put);
    });
  }

 private:
  using result_user = std::function<void(u64 rank, std::initializer_list<u64> parameters)>;

  /// Whether an element counts, its key, and whether it is a NaN.
  static ir::values key_results(const ranker& order, const item& element) {
    const ir::value key = order.key_for(element.parts[0]);
    return {as_word(element.valid), order.key_words() == 1 ? zero_extend(key) : key, as_word(order.is_nan_key(key))};
  }

  static ir::function trace_rank() {
    ir::builder b;
    const ir::value fraction = b.parameter(ir::type::int64), count = b.parameter(ir::type::int64);
    return b.finish(ir::values{quantile_place(fraction, count).rank});
  }

  static ir::function trace_result(const ranker& order) {
    ir::builder b;
    return b.finish(kernels::result_words(b, order));
  }

  template <std::invocable<u64, u64, bool> Use>
  void for_each_key(const elements& data, const range& row, const Use& use) const {
    keys_.for_each(data, row, [&](const frame& f, u64 position, std::size_t lane) {
      if (f.result(0)[lane] != 0) use(f.result(1)[lane], position, f.result(2)[lane] != 0);
    });
  }

  /// A heap holds the best entries so far, with the worst on top.
  void pick(const elements& data, const range& row, u64 count, const result_user& put) const {
    std::vector<std::pair<u64, u64>> best;
    for_each_key(data, row, [&](u64 key, u64 position, bool /*is_nan*/) {
      if (best.size() == count) {
        if (key >= best.front().first) return;
        std::ranges::pop_heap(best);
        best.pop_back();
      }
      best.emplace_back(key, position);
      std::ranges::push_heap(best);
    });
    std::ranges::sort_heap(best);
    for (std::size_t rank = 0; rank < best.size(); ++rank) put(rank, {best[rank].first, best[rank].second});
    for (u64 rank = best.size(); rank < count; ++rank) put(rank, {~u64{0}, no_index});
  }

  void find_quantiles(const elements& data, const range& row, const ranking& ranks, const result_user& put) const {
    std::vector<u64> keys;
    bool has_nan = false;
    for_each_key(data, row, [&](u64 key, u64 /*position*/, bool is_nan) {
      keys.push_back(key);
      has_nan = has_nan || is_nan;
    });
    const u64 count = has_nan ? 0 : keys.size();
    keys.push_back(~u64{0});  // A sentinel, so that every rank has a successor.
    frame place(rank_, 1);
    for (std::size_t i = 0; i < ranks.fractions.size(); ++i) {
      const u64 fraction = *place.parameter(0) = std::bit_cast<u64>(ranks.fractions[i]);
      *place.parameter(1) = count;
      place.run();
      const auto at = keys.begin() + static_cast<std::ptrdiff_t>(*place.result(0));
      std::nth_element(keys.begin(), at, keys.end());
      put(i, {*at, count == 0 ? *at : *std::min_element(at + 1, keys.end()), fraction, count});
    }
  }

  bool picks_;
  element_program keys_;
  program rank_, result_;
};

}  // namespace wavefold::detail::host
