// Packs on the host device, a block at a time on each thread. `host.hpp` does the same plainly, as the check's oracle.
#pragma once

#include <vector>

#include "wavefold/algorithms/compact/kernel.hpp"
#include "wavefold/algorithms/family.hpp"
#include "wavefold/host/element_rows.hpp"
#include "wavefold/host/plan_base.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

class vector_packing_plan final : public plan_base {
 public:
  vector_packing_plan(const input& in, const request& work)
      : plan_base(kernel_family::compaction),
        finds_runs_(work.yields == yield::runs),
        key_words_(finds_runs_ ? state_words(*work.op) : 0),
        code_(trace(in, work)),
        counter_(trace_rows(
            in, {}, [](const item& element, const ir::values& /*extra*/) { return ir::values{element.valid}; })) {}

  void run(const call& c) const override {
    const std::vector<input_channel> channels = input_channel::all_of(c.in, {});
    const output_channels outputs(c.outputs.first(c.outputs.size() - 1));
    const u64 size = size_of(c.in.extents);
    block_chain blocks(divide_up(size, block_size));
    u64 count = 0;
    std::vector<u32> latest_key;
    blocks.run(size, [&] {
      packer own(*this, channels, outputs, std::min(size, block_size));
      while (const std::optional<u64> block = blocks.take()) {
        own.load(*block * block_size, std::min(size, (*block + 1) * block_size));
        u64 at = 0;
        std::size_t skipped = 0;
        blocks.in_turn(*block, [&] {
          if (finds_runs_ && own.kept != 0) skipped = std::exchange(latest_key, own.last_key) == own.first_key ? 1 : 0;
          at = std::exchange(count, count + own.kept - skipped);
        });
        own.store(at, skipped);
      }
    });
    const array& offsets = c.outputs[c.outputs.size() - 2];
    if (finds_runs_ && count < offsets.where.size()) std::memcpy(element_of(offsets, count), &size, sizeof size);
    std::memcpy(element_of(c.outputs.back(), 0), &count, sizeof count);
  }

 private:
  static constexpr u64 block_size = 16384;

  /// It gives whether an element counts, the rows of its components, and for runs the words of its key.
  vector_program trace(const input& in, const request& work) const {
    const auto rows_of = [&](const item& element, const ir::values& /*extra*/) {
      const scalar_list types = kernels::kept_components(work.results, finds_runs_);
      ir::values rows = channel_rows(joined_words(stored_words(element.parts, types)), types);
      rows.insert(rows.begin(), element.valid);
      for (const ir::value word : finds_runs_ ? to_words(work.op->lift({element})) : ir::values{}) rows.push_back(word);
      return rows;
    };
    return trace_rows(in, {}, rows_of, passed_through::borrowed);
  }

  /// One thread's kept elements. Of runs, a block's first is kept here, though it may continue the block before.
  class packer {
   public:
    packer(const vector_packing_plan& plan, const std::vector<input_channel>& channels, const output_channels& outputs,
           u64 room)
        : first_key(plan.key_words_),
          last_key(plan.key_words_),
          outputs_(outputs.all),
          components_(outputs_.size() - (plan.finds_runs_ ? 1 : 0)),
          only_counts_(!plan.finds_runs_ && std::ranges::all_of(outputs_, [](const auto& to) { return to.size == 0; })),
          rows_(only_counts_ ? plan.counter_ : plan.code_, channels),
          packed_(outputs_.size(), static_cast<std::size_t>(room)) {}

    void load(u64 first, u64 end) {
      kept = 0;
      rows_.for_each_row(first, end, [&](u64 position, std::size_t count) {
        const std::byte* const counts = rows_.result(0);
        if (only_counts_) return void(kept += count_true(counts, count));
        std::size_t found = list_true(counts, count, lanes_.data());
        if (!last_key.empty() && found != 0) found = keep_heads(found);
        for (std::size_t i = 0; i < outputs_.size(); ++i) {
          if (outputs_[i].size != 0) append(i, position, found);
        }
        kept += found;
      });
    }

    void store(u64 at, std::size_t skipped) const {
      for (std::size_t i = 0; i < outputs_.size(); ++i) {
        const output_channels::output_channel& to = outputs_[i];
        const u64 fitting = std::min<u64>(kept - skipped, to.size - std::min(at, to.size));
        to.write(to.runs, at, static_cast<std::size_t>(fitting), packed_[i] + skipped * to.row_bytes());
      }
    }

    std::size_t kept = 0;
    std::vector<u32> first_key, last_key;

   private:
    std::size_t keep_heads(std::size_t found) {
      std::array<u32, most_lanes> changes{kept == 0 ? 1U : 0U};
      for (std::size_t word = 0; word < last_key.size(); ++word) {
        const std::byte* const row = rows_.result(components_ + 1 + word);
        if (kept == 0) first_key[word] = lane_of<u32>(row, lanes_[0]);
        u32 previous = last_key[word];
        for (std::size_t i = 0; i < found; ++i) {
          const u32 own = lane_of<u32>(row, lanes_[i]);
          changes[i] |= own ^ std::exchange(previous, own);
        }
        last_key[word] = previous;
      }
      std::size_t heads = 0;
      for (std::size_t i = 0; i < found; ++i) {
        lanes_[heads] = lanes_[i];
        heads += changes[i] != 0 ? 1U : 0U;
      }
      return heads;
    }

    // The arguments of these loops are values, which stores of bytes cannot change, so they stay in registers.
    static std::size_t count_true(const std::byte* truths, std::size_t count) {
      u64 pairs = count % 2 != 0 ? lane_of<u32>(truths, count - 1) & 1 : 0;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count / 2; ++i) pairs += lane_of<u64>(truths, i) & 0x100000001;
      return static_cast<u32>(pairs + (pairs >> 32));
    }
    /// It appends the lanes of four truths at once.
    static std::size_t list_true(const std::byte* truths, std::size_t count, std::uint8_t* lanes) {
      static constexpr auto chosen = [] {
        std::array<std::array<std::uint8_t, 4>, 16> out{};
        for (std::size_t mask = 0; mask < out.size(); ++mask) {
          for (std::uint8_t lane = 0, at = 0; lane < 4; ++lane) out[mask][at] = lane, at += mask >> lane & 1;
        }
        return out;
      }();
      std::size_t found = 0, lane = 0;
#pragma GCC unroll 4
      for (; lane + 4 <= count; lane += 4) {
        const u64 pairs =
            (lane_of<u64>(truths, lane / 2) & 0x200000001) | (lane_of<u64>(truths, lane / 2 + 1) & 0x800000004);
        const auto mask = static_cast<u32>(pairs | pairs >> 32);
        const u32 four = std::bit_cast<u32>(chosen[mask]) + static_cast<u32>(lane) * 0x01010101;
        std::memcpy(lanes + found, &four, sizeof four);
        found += static_cast<std::size_t>(0x4332322132212110 >> 4 * mask & 7);
      }
      for (; lane < count; found += lane_of<u32>(truths, lane++) & 1) lanes[found] = static_cast<std::uint8_t>(lane);
      return found;
    }
    template <class Word>
    static void copy_chosen(const std::byte* from, std::span<const std::uint8_t> lanes, std::byte* to) {
      const std::size_t count = lanes.size();
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; ++i) set_lane(to, i, lane_of<Word>(from, lanes[i]));
    }

    void append(std::size_t output, u64 position, std::size_t found) const {
      std::byte* const to = packed_[output] + kept * outputs_[output].row_bytes();
      if (output == components_) {
        for (std::size_t i = 0; i < found; ++i) set_lane(to, i, position + lanes_[i]);
        return;
      }
      by_lane_size(outputs_[output].row_bytes(),
                   [=, from = rows_.result(1 + output), lanes = lanes_.data()]<class Word>(Word) {
                     copy_chosen<Word>(from, {lanes, found}, to);
                   });
    }

    const std::vector<output_channels::output_channel>& outputs_;
    const std::size_t components_;
    const bool only_counts_;
    element_rows rows_;
    row_block packed_;
    std::array<std::uint8_t, most_lanes> lanes_{};  ///< Those of a row that are kept.
  };

  bool finds_runs_;
  std::size_t key_words_;
  vector_program code_;
  vector_program counter_;  ///< It reads only what decides whether an element counts.
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
