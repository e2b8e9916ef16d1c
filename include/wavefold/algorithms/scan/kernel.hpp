// A scan's kernels: the totals of runs, and the scan itself with or without looking back.
#pragma once

#include "wavefold/algorithms/scan/marks.hpp"
#include "wavefold/kernels/prefix.hpp"
#include "wavefold/kernels/store.hpp"
#include "wavefold/ops/restarting.hpp"

namespace wavefold::detail::kernels {

/// A piece carries on two states for each row: the total of the latest pieces, and that of all before them. They are
/// merged once in 32 pieces, so that rounding errors grow no faster than within a piece.
template <class Word>
struct scan_arguments {
  prefix_arguments<Word> prefix;
  Word marks_at;  ///< A word of scratch.
  Word merges_carry;
  Word exclusive;
};

class scan_kernel : prefix_context<scan_arguments> {
 public:
  explicit scan_kernel(const prefix_spec& what)
      : prefix_context(what, what.field_count == 0 ? ir::access::read : ir::access::aliased) {}

  generated_kernel generate() {
    if (own_.segmented) {
      begin_ = scratch_.load(a_.marks_at + u32{marks_layout::begin});
      end_ = scratch_.load(a_.marks_at + u32{marks_layout::end});
    }
    if (own_.looks_back) {
      scan_once();
    } else {
      rows_.for_each_task([&](const in_order_pass::task& t) { own_.field_count == 0 ? total_run(t) : scan_run(t); });
    }
    return finished();
  }

 private:
  void total_run(const in_order_pass::task& t) {
    store_total(
        t, [&](const in_order_pass::vector& v) { return own_.segmented ? lift_each(v) : states{op_.lift(v.items)}; });
  }

  struct carry {
    values settled, recent;
  };

  void scan_run(const in_order_pass::task& t) {
    const carry given = carry_into(t.output);
    const ir::variables recent(given.recent);
    ir::when(a_.prefix.runs.tasks > rows_.rows(), [&] {
      const value first = a_.prefix.totals_at + t.output * words_;
      recent.set(op_.combine(given.recent, rows_.reduce_states(scratch_, first, rows_.rows() * words_, t.run)));
    });
    const values own =
        rows_.scan(t, a_.prefix.runs.tiles, op_.combine(given.settled, recent.get()), lifter(), writer(t));
    ir::when((t.run + 1) * rows_.rows() == a_.prefix.runs.tasks && t.is_live && rows_.rank() == 0, [&] {
      hand_on(t.output, {given.settled, op_.combine(recent.get(), own)});
    });
  }

  void scan_once() {
    const in_order_pass::task row{b.word(0), b.word(0), b.truth(true), {}};
    const carry given = carry_into(row.output);
    single_pass().scan(op_.combine(given.settled, given.recent), lifter(), writer(row), [&](const values& own) {
      hand_on(row.output, {given.settled, op_.combine(given.recent, own)});
    });
  }

  carry carry_into(value row) {
    const ir::variables settled(op_.identity(b)), recent(op_.identity(b));
    ir::when(a_.prefix.carry_from != 0, [&] {
      settled.set(load_state(scratch_, a_.prefix.carry_from + row * 2 * words_, op_));
      recent.set(load_state(scratch_, a_.prefix.carry_from + (row * 2 + 1) * words_, op_));
    });
    return {settled.get(), recent.get()};
  }

  void hand_on(value row, const carry& next) {
    ir::when(a_.prefix.carry_to != 0, [&] {
      const value merges = a_.merges_carry != 0;
      const values settled = select(merges, op_.combine(next.settled, next.recent), next.settled);
      store_words(scratch_, a_.prefix.carry_to + row * 2 * words_, ir::to_words(settled));
      store_words(scratch_, a_.prefix.carry_to + (row * 2 + 1) * words_,
                  ir::to_words(select(merges, op_.identity(b), next.recent)));
    });
  }

  in_order_pass::lifter lifter() {
    return [this](const in_order_pass::vector& v) {
      states each = lift_each(v);
      if (own_.lifts_vectors) each.push_back(op_.lift(v.items));
      for (values& state : each) state = op_.advance(state, origin());
      return each;
    };
  }

  in_order_pass::consumer writer(const in_order_pass::task& t) {
    return [this, t](const std::vector<in_order_pass::scanned_vector>& vectors, const scanned& /*tile*/) {
      for (const in_order_pass::scanned_vector& v : vectors) write(t, v);
    };
  }

  /// Bit j says whether item j of the vector begins a segment.
  value heads_of(const in_order_pass::vector& v) {
    if (!own_.segmented) return b.word(0);
    for (const auto& [first, bits] : heads_) {
      if (first == v.first.id) return bits;
    }
    const value word = scratch_.load(a_.marks_at + u32{marks_layout::bits} + ir::lesser(v.first, g.length - 1) / 32);
    return heads_.emplace_back(v.first.id, select(v.first < g.length, word >> v.first % 32, 0)).second;
  }

  states lift_each(const in_order_pass::vector& v) {
    states out;
    for (item i : v.items) {
      const value is_head = (heads_of(v) >> out.size() & 1) != 0;
      if (own_.segmented) i.valid = i.valid && i.position >= begin_ && i.position < end_;
      out.push_back(own_.segmented ? restarting_reducer::marked(op_.lift({i}), is_head, i.position) : op_.lift({i}));
    }
    return out;
  }

  /// Only the last vector of a row of one axis can be incomplete.
  void write(const in_order_pass::task& t, const in_order_pass::scanned_vector& v) {
    std::vector<std::vector<values>> encoded;
    for (u32 j = 0; j < spec.width; ++j) {
      const values before = select((heads_of(v) >> j & 1) != 0, op_.identity(b), v.totals[j]);
      encoded.push_back(finished_fields(op_, select(a_.exclusive != 0, before, v.totals[j + 1])));
    }
    const values place = coordinates_of(v.first, g.reduced_extents, spec.reduced_rank);
    const value length = select(t.is_live, g.length, 0);
    const auto address = [&](std::size_t sink, u32 j) {
      return step_along(sink_address(sink, t.kept), place, g.sinks[sink].reduced_steps) +
             j * g.sinks[sink].reduced_steps[0];
    };
    const auto write_one = [&](std::size_t sink, u32 j) {
      store_element(sinks[sink], address(sink, j), encoded[j][own_.first_field + sink],
                    bytes_of(op_.results[own_.first_field + sink]));
    };
    const auto write_whole = [&] {
      for (std::size_t sink = 0; sink < sinks.size(); ++sink) {
        std::vector<values> elements;
        for (u32 j = 0; j < spec.width; ++j) {
          own_.wide_sinks[own_.first_field + sink] ? elements.push_back(encoded[j][own_.first_field + sink])
                                                   : write_one(sink, j);
        }
        if (!elements.empty())
          store_vector(sinks[sink], address(sink, 0), elements, bytes_of(op_.results[own_.first_field + sink]));
      }
    };
    const auto write_tail = [&] {
      for (u32 j = 0; j + 1 < spec.width && spec.reduced_rank == 1; ++j) {
        ir::when(v.first + j < length, [&] {
          for (std::size_t sink = 0; sink < sinks.size(); ++sink) write_one(sink, j);
        });
      }
    };
    ir::when(v.first + spec.width <= length, write_whole, write_tail);
  }

  value begin_, end_;
  std::vector<std::pair<ir::id, value>> heads_;  ///< Each vector's marks, so that they are loaded once.
};

}  // namespace wavefold::detail::kernels
