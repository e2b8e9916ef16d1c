// Reduce, then scan. If a row is split between teams, a first launch gives the total of each run; in the second, each
// team combines the totals before its own run and scans that. Nobody waits, and the order of all roundings is fixed.
// A long row may instead be read once, as `kernels/look_back.hpp` says.
#pragma once

#include "wavefold/algorithms/scan/marks.hpp"
#include "wavefold/algorithms/scan/spec.hpp"
#include "wavefold/kernels/look_back.hpp"
#include "wavefold/kernels/store.hpp"
#include "wavefold/ops/restarting.hpp"

namespace wavefold::detail::kernels {

/// A piece hands on two states for each row: the total of the latest pieces, and that of all before them. They are
/// merged only now and then, which continues the cascade. The places are words of scratch, and 0 stands for none.
template <class Word>
struct scan_arguments {
  sweep_arguments<Word> sweep;
  Word marks_at, totals_at, carry_from, carry_to;
  Word merges_carry;
  Word exclusive;
  look_back_arguments<Word> look_back = {};
};

class scan_kernel : context {
 public:
  explicit scan_kernel(const scan_spec& what)
      : context(what, what.field_count, what.field_count == 0 ? ir::access::read : ir::access::aliased),
        scan_(what),
        op_(*what.op),
        words_(state_words(op_)),
        a_(declare_arguments<scan_arguments>()),
        scratch_(declare_scratch(*this)),
        group_(b, what.tuning, what.device, op_),
        sweep_(*this, group_, a_.sweep) {}

  generated_kernel generate() {
    if (scan_.segmented) {
      begin_ = scratch_.load(a_.marks_at + u32{marks_layout::begin});
      end_ = scratch_.load(a_.marks_at + u32{marks_layout::end});
    }
    if (scan_.looks_back) {
      scan_once();
    } else {
      sweep_.for_each_task([&](const sweep::task& t) { scan_.field_count == 0 ? total_run(t) : scan_run(t); });
    }
    return finish(group_.pinned_subgroup_size(), group_.shared_words());
  }

 private:
  void total_run(const sweep::task& t) {
    const auto lift = [&](const sweep::vector& v) {
      return scan_.segmented ? lift_each(v) : states{op_.lift(v.items)};
    };
    const values total = sweep_.reduce(t, lift, op_.ordered);
    ir::when(t.is_live && sweep_.rank() == 0, [&] {
      store_words(scratch_, a_.totals_at + (t.run * sweep_.rows() + t.output) * words_,
                  ir::to_words(op_.advance(total, origin())));
    });
  }

  struct carry {
    values settled, recent;
  };

  void scan_run(const sweep::task& t) {
    const carry given = carry_into(t.output);
    const ir::variables recent(given.recent);
    ir::when(a_.sweep.tasks > sweep_.rows(), [&] {
      const value first = a_.totals_at + t.output * words_;
      recent.set(op_.combine(given.recent, sweep_.reduce_states(scratch_, first, sweep_.rows() * words_, t.run)));
    });
    const values own = sweep_.scan(t, a_.sweep.tiles, op_.combine(given.settled, recent.get()), lifter(), writer(t));
    ir::when((t.run + 1) * sweep_.rows() == a_.sweep.tasks && t.is_live && sweep_.rank() == 0, [&] {
      hand_on(t.output, {given.settled, op_.combine(recent.get(), own)});
    });
  }

  void scan_once() {
    const sweep::task row{b.word(0), b.word(0), b.truth(true), {}};
    const carry given = carry_into(row.output);
    look_back(group_, sweep_, op_, scratch_, a_.look_back, a_.sweep.tasks)
        .scan(op_.combine(given.settled, given.recent), lifter(), writer(row), [&](const values& own) {
          hand_on(row.output, {given.settled, op_.combine(given.recent, own)});
        });
  }

  carry carry_into(value row) {
    const ir::variables settled(op_.identity(b)), recent(op_.identity(b));
    ir::when(a_.carry_from != 0, [&] {
      settled.set(load_state(scratch_, a_.carry_from + row * 2 * words_, op_));
      recent.set(load_state(scratch_, a_.carry_from + (row * 2 + 1) * words_, op_));
    });
    return {settled.get(), recent.get()};
  }

  void hand_on(value row, const carry& next) {
    ir::when(a_.carry_to != 0, [&] {
      const value merges = a_.merges_carry != 0;
      const values settled = select(merges, op_.combine(next.settled, next.recent), next.settled);
      store_words(scratch_, a_.carry_to + row * 2 * words_, ir::to_words(settled));
      store_words(scratch_, a_.carry_to + (row * 2 + 1) * words_,
                  ir::to_words(select(merges, op_.identity(b), next.recent)));
    });
  }

  sweep::lifter lifter() {
    return [this](const sweep::vector& v) {
      states each = lift_each(v);
      for (values& state : each) state = op_.advance(state, origin());
      return each;
    };
  }

  sweep::consumer writer(const sweep::task& t) {
    return [this, t](const std::vector<sweep::scanned_vector>& vectors, const scanned& /*tile*/) {
      for (const sweep::scanned_vector& v : vectors) write(t, v);
    };
  }

  /// Bit j says whether item j of the vector is a head.
  value heads_of(const sweep::vector& v) {
    if (!scan_.segmented) return b.word(0);
    for (const auto& [first, bits] : heads_) {
      if (first == v.first.id) return bits;
    }
    const value word = scratch_.load(a_.marks_at + u32{marks_layout::bits} + ir::lesser(v.first, g.length - 1) / 32);
    return heads_.emplace_back(v.first.id, select(v.first < g.length, word >> v.first % 32, 0)).second;
  }

  states lift_each(const sweep::vector& v) {
    states out;
    for (item i : v.items) {
      const value is_head = (heads_of(v) >> out.size() & 1) != 0;
      if (scan_.segmented) i.valid = i.valid && i.position >= begin_ && i.position < end_;
      out.push_back(scan_.segmented ? restarting_reducer::marked(op_.lift({i}), is_head, i.position) : op_.lift({i}));
    }
    return out;
  }

  /// Only the last vector of a row of one axis can be incomplete.
  void write(const sweep::task& t, const sweep::scanned_vector& v) {
    std::vector<std::vector<values>> encoded;
    for (u32 j = 0; j < spec.width; ++j) {
      const values before = select((heads_of(v) >> j & 1) != 0, op_.identity(b), v.totals[j]);
      encoded.push_back(fields_of(op_.finish(select(a_.exclusive != 0, before, v.totals[j + 1]))));
    }
    const values place = coordinates_of(v.first, g.reduced_extents, spec.reduced_rank);
    const value length = select(t.is_live, g.length, 0);
    const auto address = [&](std::size_t sink, u32 j) {
      return step_along(sink_address(sink, t.kept), place, g.sinks[sink].reduced_steps) +
             j * g.sinks[sink].reduced_steps[0];
    };
    const auto write_one = [&](std::size_t sink, u32 j) {
      store_element(sinks[sink], address(sink, j), encoded[j][sink], bytes_of(op_.results[scan_.first_field + sink]));
    };
    const auto write_whole = [&] {
      for (std::size_t sink = 0; sink < sinks.size(); ++sink) {
        std::vector<values> elements;
        for (u32 j = 0; j < spec.width; ++j) {
          scan_.wide_sinks[scan_.first_field + sink] ? elements.push_back(encoded[j][sink]) : write_one(sink, j);
        }
        if (!elements.empty())
          store_vector(sinks[sink], address(sink, 0), elements, bytes_of(op_.results[scan_.first_field + sink]));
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

  /// The words of each field that this kernel writes.
  std::vector<values> fields_of(const values& parts) const {
    std::vector<values> out;
    std::span<const value> rest = parts;
    for (u32 field = 0; field < scan_.first_field + scan_.field_count; ++field) {
      const scalar type = op_.results[field];
      if (field >= scan_.first_field) out.push_back(ir::encode(rest.first(ir::parts_of(type)), type));
      rest = rest.subspan(ir::parts_of(type));
    }
    return out;
  }

  const scan_spec& scan_;
  const reducer& op_;
  const u32 words_;
  const scan_arguments<value> a_;
  const ir::buffer scratch_;
  workgroup group_;
  const sweep sweep_;
  value begin_, end_;
  std::vector<std::pair<ir::id, value>> heads_;  ///< Of each vector, so that they are loaded once.
};

}  // namespace wavefold::detail::kernels
