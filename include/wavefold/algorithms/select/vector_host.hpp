// Selects on the host device: keys and results are computed a row of lanes at a time, and long rows are shared between
// threads. `host.hpp` does the same plainly, as the check's oracle.
#pragma once

#include <algorithm>
#include <mutex>
#include <numeric>
#include <vector>

#include "wavefold/algorithms/select/results_kernel.hpp"
#include "wavefold/host/element_rows.hpp"
#include "wavefold/host/plan_base.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

/// One thread's keys. It keeps the last row of them, which the next short row of the input may begin in.
class key_reader {
 public:
  key_reader(const vector_program& code, const std::vector<input_channel>& channels, u64 size)
      : rows_(code, channels), size_(size) {}

  /// Gives `use` the key and the index of each element that counts. It may leave out those whose keys pass `greatest`,
  /// which `use` may lower.
  template <std::invocable<u64, u64> Use>
  void for_each(u64 first, u64 end, const Use& use, const u64& greatest = ~u64{0}) {
    const std::byte *const keys = rows_.result(0), *const counts = rows_.result(1);
    while (first < end) {
      if (first < begin_ || first >= end_) {
        begin_ = first;
        end_ = std::min<u64>(first + most_lanes, size_);
        rows_.read(begin_, static_cast<std::size_t>(end_ - begin_));
      }
      const u64 origin = begin_, stop = std::min(end, end_);
      const auto count = static_cast<std::size_t>(stop - origin);
      for (std::size_t lane = skipped(keys, static_cast<std::size_t>(first - origin), count, greatest); lane < count;
           ++lane) {
        if (lane_of<u32>(counts, lane) != 0) use(lane_of<u64>(keys, lane), origin + lane);
      }
      first = stop;
    }
  }

 private:
  /// Moves past the keys above the bound, four at a time.
  static std::size_t skipped(const std::byte* keys, std::size_t lane, std::size_t count, u64 bound) {
    const auto least_of_two = [keys](std::size_t at) {
      return std::min(lane_of<u64>(keys, at), lane_of<u64>(keys, at + 1));
    };
    while (lane + 4 <= count && std::min(least_of_two(lane), least_of_two(lane + 2)) > bound) lane += 4;
    return lane;
  }

  element_rows rows_;
  u64 size_, begin_ = 0, end_ = 0;
};

/// The least entries of those that it is offered, whose indices must rise.
class best_entries {
 public:
  void restart(u64 count) {
    all.clear();
    count_ = static_cast<std::size_t>(count);
    is_bounded_ = false;
    bound = ~u64{0};
  }

  void offer(u64 key, u64 index) {
    if (key >= bound && is_bounded_) return;
    all.emplace_back(key, index);
    if (all.size() >= 2 * count_ + 8) prune();
  }

  void prune() {
    if (all.size() <= count_) return;
    std::nth_element(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(count_ - 1), all.end());
    all.resize(count_);
    bound = all.back().first;
    is_bounded_ = true;
  }

  std::vector<std::pair<u64, u64>> all;
  u64 bound = 0;  ///< No greater key is wanted.

 private:
  std::size_t count_ = 0;
  bool is_bounded_ = false;
};

class vector_select_plan final : public plan_base {
 public:
  vector_select_plan(const input& in, const ranker& order)
      : plan_base(kernel_family::select),
        order_(order),
        keys_(trace_rows(in, {},
                         [&](const item& element, const ir::values& /*extra*/) {
                           const ir::value key = order.key_for(element.parts[0]);
                           return ir::values{order.key_words() == 1 ? zero_extend(key) : key, element.valid};
                         })),
        result_(trace_result(order, false)),
        whole_result_(trace_result(order, true)) {
    ir::builder b;
    if (is_floating(order.type)) nan_key_ = order.nan_key(b).known();
  }

  void run(const call& c) const override {
    const ranking& ranks = *c.groups.ranks;
    const elements data(c.in, c.groups);
    const job work{ranks, data, channels_in_turn(c.in, c.groups), output_channels(with_ranks_last(c))};
    const u64 rows = ranks.count == 0 ? 0 : data.result_count();
    const u64 share =
        std::max<u64>(rows / std::max<u64>((data.size() + rows) / thread_group::elements_per_thread, 1), 1);
    thread_group(hardware_threads()).for_each(divide_up(rows, share), data.size() + rows, [&](u64 index) {
      selector own(*this, work, index * share * ranks.count);
      for (u64 row = index * share; row < std::min(rows, (index + 1) * share); ++row)
        own.select_from(data.range_of(row));
      own.flush();
    });
  }

 private:
  struct job {
    const ranking& ranks;
    const elements& data;
    std::vector<input_channel> channels;
    output_channels outputs;
  };

  static std::vector<array> with_ranks_last(const call& c) {
    std::vector<array> outputs(c.outputs.begin(), c.outputs.end());
    const std::size_t rank = c.in.extents.rank(),
                      later = rank - std::min(rank, c.groups.last_reduced(c.in.extents) + 1);
    for (array& output : outputs) {
      if (c.groups.ranks->has_axis)
        output.where = results_in_turn(output.where, {1U << (output.where.extents.rank() - 1 - later)});
    }
    return outputs;
  }

  /// A quantile that lies `at_whole_rank` is that of its one element, which needs no interpolation.
  static vector_program trace_result(const ranker& order, bool at_whole_rank) {
    ir::builder b;
    ir::values words = kernels::result_words(b, order);
    if (at_whole_rank && !order.picks) {
      const ir::function general = b.finish(words);
      const ir::value key{&b, 0};
      words = b.call(general, ir::values{key, key, b.constant(ir::type::int64, 0), b.constant(ir::type::int64, 1)});
    }
    const std::array types{ranked_type(order), scalar::uint64};
    return vector_program(b.finish(channel_rows(words, std::span(types).first(order.picks ? 2 : 1))));
  }

  /// One thread's rows, whose results follow one another.
  class selector {
   public:
    selector(const vector_select_plan& plan, const job& work, u64 first_result)
        : plan_(plan),
          work_(work),
          reader_(new_reader()),
          results_(plan.result_, most_lanes),
          whole_results_(plan.whole_result_, most_lanes),
          next_result_(first_result) {}

    void select_from(const range& row) {
      const u64 first = row.kept * work_.data.reduced_count() + row.origin;
      plan_.order_.picks ? pick(first, first + row.size()) : find_quantiles(first, first + row.size());
    }

    void flush() {
      if (waiting_ == 0) return;
      whole_results_.bind(0, results_.room(0));
      vector_frame& results = std::exchange(interpolates_, false) || plan_.order_.picks ? results_ : whole_results_;
      results.run(waiting_);
      work_.outputs.write(results, next_result_, waiting_);
      next_result_ += std::exchange(waiting_, 0);
    }

   private:
    /// A longer row is shared between threads, and its quantiles are first narrowed down by the keys' top bits.
    static constexpr u64 long_row = 1 << 19;
    static constexpr u32 bucket_bits = 16;

    key_reader new_reader() const { return {plan_.keys_, work_.channels, work_.data.size()}; }

    void put(std::initializer_list<u64> parameters) {
      for (std::size_t i = 0; i < parameters.size(); ++i) set_lane(results_.room(i), waiting_, parameters.begin()[i]);
      if (++waiting_ == most_lanes) flush();
    }

    /// `part` takes a reader and a range, and gives what it has found to `merge`, which runs alone.
    template <class Part, class Merge>
    void in_parts(u64 first, u64 end, const Part& part, const Merge& merge) const {
      const u64 each = divide_up(end - first, hardware_threads());
      std::mutex merging;
      thread_group(hardware_threads()).for_each(divide_up(end - first, each), end - first, [&](u64 i) {
        key_reader own = new_reader();
        const auto found = part(own, first + i * each, std::min(end, first + (i + 1) * each));
        const std::lock_guard alone(merging);
        merge(found);
      });
    }

    void pick(u64 first, u64 end) {
      const u64 count = std::clamp<u64>(end - first, 1, work_.ranks.count);
      const auto offer_all = [&](key_reader& from, u64 begin, u64 stop, best_entries& to) {
        to.restart(count);
        from.for_each(
            begin, stop, [&](u64 key, u64 index) { to.offer(key, index); }, to.bound);
      };
      const auto of_part = [&](key_reader& from, u64 begin, u64 stop) {
        best_entries found;
        offer_all(from, begin, stop, found);
        return std::move(found.all);
      };
      offer_all(reader_, first, end - first < long_row ? end : first, best_);
      if (end - first >= long_row)
        in_parts(first, end, of_part,
                 [&](const auto& found) { best_.all.insert(best_.all.end(), found.begin(), found.end()); });
      best_.prune();
      std::ranges::sort(best_.all);
      for (const auto& [key, index] : best_.all) put({key, index - first});
      for (u64 rank = best_.all.size(); rank < work_.ranks.count; ++rank) put({~u64{0}, no_index});
    }

    static u64 rank_of(double fraction, u64 count) {
      return std::min(static_cast<u64>(fraction * static_cast<double>(count - 1)), count - 1);
    }
    std::size_t bucket_of(u64 key) const {
      return static_cast<std::size_t>(key >> (32 * plan_.order_.key_words() - bucket_bits));
    }

    /// Lists only the keys in the buckets that hold a wanted rank or NaN. It gives the row's count, and
    /// leaves for each quantile how many keys before it were left out.
    u64 list_near_ranks(u64 first, u64 end) {
      std::vector<u64> sizes(std::size_t{1} << bucket_bits);
      const auto count_part = [&](key_reader& from, u64 begin, u64 stop) {
        std::vector<u64> own(sizes.size());
        from.for_each(begin, stop, [&](u64 key, u64 /*index*/) { ++own[bucket_of(key)]; });
        return own;
      };
      in_parts(first, end, count_part,
               [&](const auto& own) { std::ranges::transform(sizes, own, sizes.begin(), std::plus{}); });
      std::vector<u64> ends(sizes.size());
      std::partial_sum(sizes.begin(), sizes.end(), ends.begin());
      const u64 count = ends.back();
      if (count == 0) return 0;
      const auto bucket_at = [&](u64 rank) {
        return static_cast<std::size_t>(std::ranges::upper_bound(ends, std::min(rank, count - 1)) - ends.begin());
      };
      std::vector<char> is_wanted(sizes.size());
      if (plan_.nan_key_) is_wanted[bucket_of(*plan_.nan_key_)] = 1;
      for (const double q : work_.ranks.fractions)
        is_wanted[bucket_at(rank_of(q, count))] = is_wanted[bucket_at(rank_of(q, count) + 1)] = 1;
      for (std::size_t i = 0; i < sizes.size(); ++i)
        sizes[i] = (i != 0 ? sizes[i - 1] : 0) + (is_wanted[i] != 0 ? 0 : sizes[i]);
      for (std::size_t i = 0; i < left_out_.size(); ++i)
        left_out_[i] = sizes[bucket_at(rank_of(work_.ranks.fractions[i], count))];
      const auto list_part = [&](key_reader& from, u64 begin, u64 stop) {
        std::vector<u64> own;
        from.for_each(begin, stop, [&](u64 key, u64 /*index*/) {
          if (is_wanted[bucket_of(key)] != 0) own.push_back(key);
        });
        return own;
      };
      in_parts(first, end, list_part, [&](const auto& own) { keys_.insert(keys_.end(), own.begin(), own.end()); });
      return count;
    }

    void find_quantiles(u64 first, u64 end) {
      keys_.clear();
      left_out_.assign(work_.ranks.fractions.size(), 0);
      if (end - first < long_row) reader_.for_each(first, end, [&](u64 key, u64 /*index*/) { keys_.push_back(key); });
      u64 count = end - first < long_row ? keys_.size() : list_near_ranks(first, end);
      if (plan_.nan_key_ && std::ranges::count(keys_, *plan_.nan_key_) != 0) count = 0;
      keys_.push_back(~u64{0});  // A sentinel, so that every rank has a successor.
      for (std::size_t i = 0; i < left_out_.size(); ++i) {
        const double q = work_.ranks.fractions[i];
        const auto at = keys_.begin() + static_cast<std::ptrdiff_t>(count == 0 ? 0 : rank_of(q, count) - left_out_[i]);
        std::nth_element(keys_.begin(), at, keys_.end());
        const bool is_whole =
            count != 0 && q * static_cast<double>(count - 1) == static_cast<double>(rank_of(q, count));
        interpolates_ = interpolates_ || !is_whole;
        put({*at, count == 0 || is_whole ? *at : *std::min_element(at + 1, keys_.end()), std::bit_cast<u64>(q), count});
      }
    }

    const vector_select_plan& plan_;
    const job& work_;
    key_reader reader_;
    vector_frame results_, whole_results_;
    bool interpolates_ = false;  ///< For some result that is waiting.
    u64 next_result_;
    std::size_t waiting_ = 0;
    best_entries best_;
    std::vector<u64> keys_, left_out_;
  };

  ranker order_;
  vector_program keys_, result_, whole_result_;
  std::optional<u64> nan_key_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
