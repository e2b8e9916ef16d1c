// Packs the elements that raise a count. A workgroup learns the count before its tiles from a first launch, or
// by looking back. It gathers each tile's kept elements in shared memory, and writes them side by side. A last kernel
// gives the count.
//
// Where the elements will go is not known on the host, so a launch has a slice of the outputs and writes what falls
// in it. Counts have 32 bits. Each piece of the input carries on its state and the 64-bit base of its counts.
#pragma once

#include "wavefold/kernels/encode.hpp"
#include "wavefold/kernels/prefix.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct packing_arguments {
  prefix_arguments<Word> prefix;
  Word runs;
  Word slice_low, slice_high, slice_length;
  std::array<Word, max_bindings> rooms;  ///< How much of the slice each sink has.
  std::array<Word, max_bindings> steps;
};

/// The results of a compaction are these, then the bounds of runs if it finds those, then the count.
inline scalar_list kept_components(scalar_list results, bool finds_runs) {
  return results.first(results.size() - (finds_runs ? 2 : 1));
}

class packing_kernel : prefix_context<packing_arguments> {
 public:
  explicit packing_kernel(const prefix_spec& what)
      : prefix_context(what, ir::access::read), components_(kept_components(op_.results, what.finds_runs)) {}

  /// The shared memory that each element of a tile takes. A bound is staged as its index in the piece.
  static u32 staged_words(scalar_list results, bool finds_runs) {
    u32 words = finds_runs ? 1 : 0;
    for (const scalar type : kept_components(results, finds_runs)) words += (bytes_of(type) + 3) / 4;
    return words;
  }

  generated_kernel generate() {
    const auto count = [&](const in_order_pass::vector& v) { return states{op_.lift(v.items)}; };
    if (own_.looks_back) {
      pack_once();
    } else {
      rows_.for_each_task(
          [&](const in_order_pass::task& t) { own_.field_count == 0 ? store_total(t, count) : pack_run(t); });
    }
    return finished();
  }

  /// The last kernel, for one workgroup. It writes the carry, the count, and the last bound of any runs.
  generated_kernel close() {
    progress all = progress_before(a_.runs);
    const ir::word_pair count = all.base + ir::as_pair(all.state[0]);
    ir::when(rows_.rank() == 0, [&] {
      all.state[0] = ir::lesser(all.state[0], 1);  // A state with no runs would forget its last key.
      const ir::word_pair base = count - ir::as_pair(all.state[0]);
      store_words(scratch_, a_.prefix.carry_to, ir::to_words(all.state));
      store_words(scratch_, a_.prefix.carry_to + words_, {base.low, base.high});
      store_run(sinks.back(), g.sinks[sinks.size() - 1].first, values{count.low, count.high});
      const ir::word_pair place = count - slice();
      ir::when(b.truth(own_.finds_runs) && place.high == 0 && place.low < a_.rooms[0],
               [&] { store_run(sinks[0], address_of(0, place.low), position_words(g.length)); });
    });
    return finished();
  }

 private:
  struct progress {
    values state;
    ir::word_pair base;
  };

  ir::word_pair slice() const { return {a_.slice_low, a_.slice_high}; }
  value address_of(std::size_t sink, value place) const { return g.sinks[sink].first + place * a_.steps[sink]; }
  values position_words(value index) const {
    const ir::word_pair position = ir::word_pair{g.positions.base_low, g.positions.base_high} + ir::as_pair(index);
    return {position.low, position.high};
  }
  bool is_bounds(std::size_t sink) const { return own_.first_field + sink == components_.size(); }
  u32 stage_elements() const { return std::min(own_.tile_elements(), own_.most_staged); }

  void pack_run(const in_order_pass::task& t) {
    const progress so_far = progress_before(t.run);
    const ir::word_pair shift = so_far.base - slice();
    const ir::word_pair furthest = shift + ir::as_pair(so_far.state[0]) + ir::as_pair(rows_.run_length());
    const value may_hit = furthest.high == 0 && furthest.low < a_.slice_length + rows_.run_length();
    const values own_total = load_state(scratch_, a_.prefix.totals_at + t.run * words_, op_);
    const value keeps_any = op_.combine(so_far.state, own_total)[0] != so_far.state[0];
    rows_.scan(t, select(may_hit && keeps_any, a_.prefix.runs.tiles, 0), so_far.state, lifter(), packer(shift.low));
  }

  /// There is one slice, and the whole piece is one run.
  void pack_once() {
    const progress so_far = carried();
    const value may_hit = so_far.base < ir::as_pair(a_.slice_length);
    single_pass().scan(so_far.state, lifter(), packer(select(may_hit, so_far.base.low, a_.slice_length)),
                       [&](const values& total) { store_words(scratch_, a_.prefix.totals_at, ir::to_words(total)); });
  }

  in_order_pass::lifter lifter() const {
    return [this](const in_order_pass::vector& v) {
      states each;
      for (const item& i : v.items) each.push_back(op_.lift({i}));
      return each;
    };
  }

  /// A tile that keeps more elements than shared memory holds is written in several turns.
  in_order_pass::consumer packer(value shift) {
    return [this, shift](const std::vector<in_order_pass::scanned_vector>& vectors, const scanned& tile) {
      const auto turn = [&](value first) {
        stage(vectors, first);
        group_.barrier();
        drain(shift + first, ir::lesser(tile.total[0] - first, stage_elements()));
        group_.barrier();
      };
      stage_elements() == own_.tile_elements() ? turn(tile.before[0])
                                               : ir::loop(tile.before[0], tile.total[0], stage_elements(), turn);
    };
  }

  progress carried() {
    const ir::variables state(op_.identity(b)), base({b.word(0), b.word(0)});
    ir::when(a_.prefix.carry_from != 0, [&] {
      state.set(load_state(scratch_, a_.prefix.carry_from, op_));
      base.set({scratch_.load(a_.prefix.carry_from + words_), scratch_.load(a_.prefix.carry_from + words_ + 1)});
    });
    const values base_words = base.get();
    return {state.get(), {base_words[0], base_words[1]}};
  }

  progress progress_before(value run) {
    const progress given = carried();
    return {op_.combine(given.state, rows_.reduce_states(scratch_, a_.prefix.totals_at, b.word(words_), run)),
            given.base};
  }

  void stage(const std::vector<in_order_pass::scanned_vector>& vectors, value first) {
    for (const in_order_pass::scanned_vector& v : vectors) {
      for (u32 j = 0; j < spec.width; ++j) {
        const std::vector<values> components = stored_words(v.items[j].parts, components_);
        const value slot = v.totals[j][0] - first;
        const value fits = stage_elements() == own_.tile_elements() ? b.truth(true) : slot < stage_elements();
        ir::when(v.totals[j + 1][0] != v.totals[j][0] && fits, [&] {
          u32 row = 0;
          for (std::size_t sink = 0; sink < sinks.size(); ++sink) {
            for (const value word : is_bounds(sink) ? values{v.first + j} : components[own_.first_field + sink])
              ir::shared_store(slot, word, row++ * stage_elements());
          }
          group_.reserve_shared(row * stage_elements());
        });
      }
    }
  }

  /// Writes the staged elements. A place before the slice has wrapped round, so one comparison drops it too.
  void drain(value first_place, value count) {
    ir::loop(rows_.rank(), count, group_.size(), [&](value slot) {
      u32 row = 0;
      for (std::size_t sink = 0; sink < sinks.size(); ++sink) {
        const u32 bytes = bytes_of(op_.results[own_.first_field + sink]);
        values words(is_bounds(sink) ? 1 : (bytes + 3) / 4);
        for (value& word : words) word = ir::shared_load(slot, row++ * stage_elements());
        if (is_bounds(sink)) words = position_words(words[0]);
        ir::when(first_place + slot < a_.rooms[sink],
                 [&] { store_element(sinks[sink], address_of(sink, first_place + slot), words, bytes); });
      }
    });
  }

  const scalar_list components_;
};

}  // namespace wavefold::detail::kernels
