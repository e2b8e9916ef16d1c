// Packs the elements that raise a count. A workgroup learns the count before its tiles from the scan's first kernel, or
// by looking back. It gathers each tile's kept elements in shared memory, and writes them side by side. A last kernel
// gives the count.
//
// Where the elements will go is not known on the host, so a launch has a window on the outputs and writes what falls
// in it. Counts have 32 bits. A piece of the input hands on its state, and a 64-bit base that they count from.
#pragma once

#include "wavefold/algorithms/scan/kernel.hpp"
#include "wavefold/kernels/encode.hpp"
#include "wavefold/ops/counting.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct packing_arguments {
  sweep_arguments<Word> sweep;
  Word runs;
  Word totals_at, carry_from, carry_to;  ///< Words of scratch; 0 stands for none.
  Word window_low, window_high, window_length;
  std::array<Word, max_bindings> rooms;  ///< How much of the window each sink has.
  std::array<Word, max_bindings> steps;
  look_back_arguments<Word> look_back = {};
};

class packing_kernel : context {
 public:
  explicit packing_kernel(const scan_spec& what)
      : context(what, what.field_count),
        scan_(what),
        first_field_(what.first_field),
        op_(static_cast<const counter&>(*what.op)),
        words_(state_words(op_)),
        a_(declare_arguments<packing_arguments>()),
        scratch_(declare_scratch(*this)),
        group_(b, what.tuning, what.device, op_),
        sweep_(*this, group_, a_.sweep) {}

  /// The shared memory that each element of a tile takes. A bound is staged as its index in the piece.
  static u32 staged_words(const counter& op) {
    u32 words = op.gives_bounds ? 1 : 0;
    for (const scalar type : op.components()) words += (bytes_of(type) + 3) / 4;
    return words;
  }

  generated_kernel pack() {
    if (scan_.looks_back) {
      pack_once();
    } else {
      sweep_.for_each_task([&](const sweep::task& t) { pack_run(t); });
    }
    return finish(group_.pinned_subgroup_size(), group_.shared_words());
  }

  /// For one workgroup. Its sinks are the bounds, if there are any, and the count.
  generated_kernel close() {
    progress all = progress_before(a_.runs);
    const ir::word_pair count = all.base + ir::as_pair(all.state[0]);
    ir::when(sweep_.rank() == 0, [&] {
      all.state[0] = ir::lesser(all.state[0], 1);  // A state with no runs would forget its last key.
      const ir::word_pair base = count - ir::as_pair(all.state[0]);
      store_words(scratch_, a_.carry_to, ir::to_words(all.state));
      store_words(scratch_, a_.carry_to + words_, {base.low, base.high});
      store_run(sinks.back(), g.sinks[sinks.size() - 1].first, values{count.low, count.high});
      const ir::word_pair place = count - window();
      ir::when(b.truth(op_.gives_bounds) && place.high == 0 && place.low < a_.rooms[0],
               [&] { store_run(sinks[0], address_of(0, place.low), position_words(g.length)); });
    });
    return finish(group_.pinned_subgroup_size(), group_.shared_words());
  }

 private:
  struct progress {
    values state;
    ir::word_pair base;
  };

  ir::word_pair window() const { return {a_.window_low, a_.window_high}; }
  value address_of(std::size_t sink, value place) const { return g.sinks[sink].first + place * a_.steps[sink]; }
  values position_words(value index) const {
    const ir::word_pair position = ir::word_pair{g.positions.base_low, g.positions.base_high} + ir::as_pair(index);
    return {position.low, position.high};
  }
  bool is_bounds(std::size_t sink) const { return first_field_ + sink == op_.components().size(); }
  u32 tile_elements() const { return group_.size() * spec.loads * spec.width; }
  u32 stage_elements() const { return std::min(tile_elements(), scan_.most_staged); }

  void pack_run(const sweep::task& t) {
    const progress so_far = progress_before(t.run);
    const ir::word_pair shift = so_far.base - window();
    const ir::word_pair furthest = shift + ir::as_pair(so_far.state[0]) + ir::as_pair(sweep_.run_length());
    const value may_hit = furthest.high == 0 && furthest.low < a_.window_length + sweep_.run_length();
    sweep_.scan(t, select(may_hit, a_.sweep.tiles, 0), so_far.state, lifter(), packer(shift.low));
  }

  /// There is one window, and the whole piece is one run.
  void pack_once() {
    const progress so_far = carried();
    const value may_hit = so_far.base < ir::as_pair(a_.window_length);
    look_back(group_, sweep_, op_, scratch_, a_.look_back, a_.sweep.tasks)
        .scan(so_far.state, lifter(), packer(select(may_hit, so_far.base.low, a_.window_length)),
              [&](const values& total) { store_words(scratch_, a_.totals_at, ir::to_words(total)); });
  }

  sweep::lifter lifter() const {
    return [this](const sweep::vector& v) {
      states each;
      for (const item& i : v.items) each.push_back(op_.lift({i}));
      return each;
    };
  }

  /// A tile that keeps more than the stage holds takes several turns.
  sweep::consumer packer(value shift) {
    return [this, shift](const std::vector<sweep::scanned_vector>& vectors, const scanned& tile) {
      const auto turn = [&](value first) {
        stage(vectors, first);
        group_.barrier();
        drain(shift + first, ir::lesser(tile.total[0] - first, stage_elements()));
        group_.barrier();
      };
      stage_elements() == tile_elements() ? turn(tile.before[0])
                                          : ir::loop(tile.before[0], tile.total[0], stage_elements(), turn);
    };
  }

  progress carried() {
    const ir::variables state(op_.identity(b)), base({b.word(0), b.word(0)});
    ir::when(a_.carry_from != 0, [&] {
      state.set(load_state(scratch_, a_.carry_from, op_));
      base.set({scratch_.load(a_.carry_from + words_), scratch_.load(a_.carry_from + words_ + 1)});
    });
    const values base_words = base.get();
    return {state.get(), {base_words[0], base_words[1]}};
  }

  progress progress_before(value run) {
    const progress given = carried();
    return {op_.combine(given.state, sweep_.reduce_states(scratch_, a_.totals_at, b.word(words_), run)), given.base};
  }

  void stage(const std::vector<sweep::scanned_vector>& vectors, value first) {
    for (const sweep::scanned_vector& v : vectors) {
      for (u32 j = 0; j < spec.width; ++j) {
        const std::vector<values> components = stored_words(v.items[j].parts, op_.components());
        const value slot = v.totals[j][0] - first;
        const value fits = stage_elements() == tile_elements() ? b.truth(true) : slot < stage_elements();
        ir::when(v.totals[j + 1][0] != v.totals[j][0] && fits, [&] {
          u32 row = 0;
          for (std::size_t sink = 0; sink < sinks.size(); ++sink) {
            for (const value word : is_bounds(sink) ? values{v.first + j} : components[first_field_ + sink])
              ir::shared_store(slot, word, row++ * stage_elements());
          }
          group_.reserve_shared(row * stage_elements());
        });
      }
    }
  }

  /// A place before the window has wrapped to beyond it.
  void drain(value first_place, value count) {
    ir::loop(sweep_.rank(), count, group_.size(), [&](value slot) {
      u32 row = 0;
      for (std::size_t sink = 0; sink < sinks.size(); ++sink) {
        const u32 bytes = bytes_of(op_.results[first_field_ + sink]);
        values words(is_bounds(sink) ? 1 : (bytes + 3) / 4);
        for (value& word : words) word = ir::shared_load(slot, row++ * stage_elements());
        if (is_bounds(sink)) words = position_words(words[0]);
        ir::when(first_place + slot < a_.rooms[sink],
                 [&] { store_element(sinks[sink], address_of(sink, first_place + slot), words, bytes); });
      }
    });
  }

  const scan_spec& scan_;
  const u32 first_field_;
  const counter& op_;
  const u32 words_;
  const packing_arguments<value> a_;
  const ir::buffer scratch_;
  workgroup group_;
  const sweep sweep_;
};

}  // namespace wavefold::detail::kernels
