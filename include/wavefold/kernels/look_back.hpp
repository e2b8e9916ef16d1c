// Lets a scan read its input once. Each workgroup posts the total of its tile in the tile status, and looks there for
// what comes before it.
//
// The tile status is a tree of four levels. The last tile under a node posts that node, and a tile's start is the nodes
// to the left of its path, so the order of all roundings is fixed. A workgroup looks a bounded number of times. If a
// node is still missing it writes no result, and leaves its tile to the next launch. Each launch completes one more
// level whatever the device's order of workgroups, so one more than there are levels always suffices.
#pragma once

#include <algorithm>
#include <bit>

#include "wavefold/kernels/in_order.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct look_back_arguments {
  Word status_at;  ///< A word of scratch. The tile status is all 0 before the first pass.
  Word pass;       ///< The first takes every tile, and later ones those that were left to them.
  Word patience;   ///< How often a node is looked for.
  Word backwards;  ///< If not 0, the last tile goes first. The check withholds totals in that way.
};

/// The tile status has a word for each pass, set if tiles are left to it; the pass that each tile is left to; and the
/// nodes.
struct tile_status_layout {
  static constexpr u32 levels = 4;
  static constexpr u32 flag_words = 8;

  /// The children of a node, which is also the number of lanes that read each level.
  u32 radix() const { return std::min(workgroup_size / levels, 32U); }
  /// A state is posted in halves of words, each beside a bit that says so. No order between the words is then needed.
  u32 node_words() const { return 2 * state_words; }
  u64 words_for(u64 tiles) const {
    return flag_words + tiles + (tiles + (levels - 1) * (tiles / radix())) * node_words();
  }

  u32 workgroup_size, state_words;
};

class look_back {
 public:
  look_back(workgroup& group, const in_order_pass& tiles_of_row, const reducer& op, ir::buffer scratch,
            const look_back_arguments<value>& arguments, value tiles)
      : b_(*tiles.owner),
        group_(group),
        rows_(tiles_of_row),
        op_(op),
        scratch_(scratch),
        a_(arguments),
        tiles_(tiles),
        status_{group.size(), state_words(op)},
        bits_(static_cast<u32>(std::countr_zero(status_.radix()))),
        misses_(b_.word(group.size() * status_.state_words)) {
    group.reserve_shared(group.size() * status_.state_words + 1);
  }

  /// Scans the one row, which comes after `before`, in runs of one tile. `end` gets the total up to the row's end,
  /// which leaves `before` out, in one invocation.
  template <std::invocable<const values&> End>
  void scan(const values& before, const in_order_pass::lifter& lift, const in_order_pass::consumer& use,
            const End& end) const {
    const auto scan_tile = [&](in_order_pass::task t) {
      t.run = select(a_.backwards != 0, tiles_ - 1 - t.run, t.run);
      ir::when(read_if_later(pass_at(t.run)) == a_.pass, [&] {
        in_order_pass::loaded_tile tile = rows_.load(t, b_.word(0), lift);
        exchange(t.run, tile.strips.total, [&](const values& earlier) {
          rows_.complete(tile, op_.combine(before, earlier), use);
          ir::when(t.run + 1 == tiles_ && rows_.rank() == 0, [&] { end(op_.combine(earlier, tile.strips.total)); });
        });
      });
    };
    ir::when(a_.pass == 0 || read_if_later(a_.status_at + a_.pass) != 0, [&] { rows_.for_each_task(scan_tile); });
  }

 private:
  static constexpr u32 posted = 0x10000;

  /// Posts a tile's total, and gives `use` all that comes before the tile unless some of that is missing.
  template <std::invocable<const values&> Use>
  void exchange(value tile, const values& total, const Use& use) const {
    const value rank = rows_.rank();
    const u32 radix = status_.radix(), top = tile_status_layout::levels - 1;
    ir::when(rank == 0, [&] {
      post(b_.word(0), tile, total);
      ir::shared_store(misses_, b_.word(0));
    });
    group_.barrier();
    value closed = b_.word(0);
    for (u32 level = 1; level < tile_status_layout::levels; ++level)
      closed = closed + as_word(((tile + 1) & ((1U << level * bits_) - 1)) == 0);

    // The nodes that end with this tile come first, since other tiles are looking for them.
    const ir::variables found(total);
    const ir::variable is_complete(b_.truth(true));
    ir::loop(b_.word(0), closed + 1, 1, [&](value stage) {
      const value closes = stage < closed;
      const value level = select(closes, stage, top - ir::lesser(rank / radix, top));
      const value own = tile >> level * bits_, sibling = select(closes || rank / radix > top, rank, rank % radix);
      const ir::variables mine(select(closes && sibling == radix - 1, found.get(), op_.identity(b_)));
      ir::when(sibling < own % radix, [&] { mine.set(look_for(level, own - own % radix + sibling)); });
      group_.barrier();
      is_complete.set(ir::shared_load(misses_) == 0);
      // NVIDIA's OpenCL 580 moves shuffles above the barrier, where some lanes may still be looking. It cannot if they
      // depend on what is read after it.
      found.set(rows_.teams()(select(is_complete.get(), mine.get(), op_.identity(b_))).total);
      ir::when(closes && is_complete.get() && rank == 0, [&] { post(stage + 1, own / radix, found.get()); });
      group_.barrier();
    });
    ir::when(is_complete.get(), [&] { use(found.get()); });
    ir::when(!is_complete.get() && rank == 0, [&] {
      scratch_.atomic_or(a_.status_at + a_.pass + 1, b_.word(1));
      scratch_.store(pass_at(tile), a_.pass + 1);
    });
    // Without it PoCL has every invocation follow the first through the branches above.
    group_.barrier();
  }

  value pass_at(value tile) const { return a_.status_at + tile_status_layout::flag_words + tile; }
  value node_at(value level, value index) const {
    const value first = select(level == 0, 0, tiles_ + (level - 1) * (tiles_ >> bits_));
    return pass_at(tiles_) + (first + index) * status_.node_words();
  }

  value read_if_later(value at) const {
    const ir::variable word(b_.word(0));
    ir::when(a_.pass != 0, [&] { word.set(scratch_.atomic_load(at)); });
    return word.get();
  }

  /// Only one tile posts each node. If it was left to a later pass, what it posted before stays as it is.
  void post(value level, value index, const values& state) const {
    const value first = node_at(level, index);
    ir::when(read_if_later(first) == 0, [&] {
      u32 half = 0;
      for (const value word : ir::to_words(state)) {
        for (const value part : {word & 0xffffU, word >> 16}) scratch_.atomic_or(first + half++, part | posted);
      }
    });
  }

  values look_for(value level, value index) const {
    const value first = node_at(level, index);
    const ir::variables words(values(status_.state_words, b_.word(0)));
    const ir::variable looks(b_.word(0)), is_missing(b_.truth(true));
    ir::loop_while(
        b_, [&] { return is_missing.get() && looks.get() < a_.patience; },
        [&] {
          values seen;
          value all = b_.word(posted);
          for (u32 half = 0; half < status_.node_words(); half += 2) {
            const value low = scratch_.atomic_load(first + half), high = scratch_.atomic_load(first + half + 1);
            all = all & low & high;
            seen.push_back((low & 0xffffU) | high << 16);
          }
          words.set(seen);
          is_missing.set(all == 0);
          looks.set(looks.get() + 1);
        });
    ir::when(is_missing.get(), [&] { ir::shared_atomic_add(misses_, b_.word(1)); });
    return ir::from_words(op_.identity(b_), words.get());
  }

  ir::builder& b_;
  const workgroup& group_;
  const in_order_pass& rows_;
  const reducer& op_;
  const ir::buffer scratch_;
  const look_back_arguments<value> a_;
  const value tiles_;
  const tile_status_layout status_;
  const u32 bits_;
  const value misses_;  ///< A word of shared memory, past those that the teams use.
};

}  // namespace wavefold::detail::kernels
