// What the kernels of a scan and of a compaction share. Both reduce, then scan: if a row is split between teams, a
// first launch gives the total of each run, and in the second each team combines the totals before its own run and goes
// on from there. No workgroup waits, and the order of all roundings is fixed. A long row may instead be read once, as
// `kernels/look_back.hpp` describes.
#pragma once

#include "wavefold/kernels/look_back.hpp"

namespace wavefold::detail::kernels {

struct prefix_spec : kernel_spec {
  bool segmented = false;   ///< Then `op` is a `restarting_reducer`.
  bool finds_runs = false;  ///< It is a compaction that also writes where each run of equal elements begins.
  /// The fields of the result that it writes. With none, it gives the totals of runs.
  u32 first_field = 0;
  u32 field_count = 0;
  bool looks_back = false;  ///< It needs no totals from an earlier launch.
  /// Its vectors are long, and their totals come from one `lift`, so an element takes 1.5 combines in place of 3.7.
  bool lifts_vectors = false;
  u32 state_words = 0;
  u32 most_staged = 0;  ///< The elements that a compaction has room for in shared memory.

  u32 tile_elements() const { return tuning.workgroup_size * loads * width; }
};

template <class Word>
struct prefix_arguments {
  in_order_arguments<Word> runs;
  /// Words of scratch. A piece of the input takes a carry from the one before it; 0 stands for none.
  Word totals_at, carry_from, carry_to;
  look_back_arguments<Word> look_back = {};
};

/// `Arguments` begins with a member `prefix` of `prefix_arguments`.
template <template <class> class Arguments>
class prefix_context : public context {
 protected:
  prefix_context(const prefix_spec& what, ir::access operand_use)
      : context(what, what.field_count, operand_use),
        own_(what),
        op_(*what.op),
        words_(what.state_words),
        a_(declare_arguments<Arguments>()),
        scratch_(bind(ir::access::write)),
        group_(b, what.tuning, what.device, op_),
        rows_(*this, group_, a_.prefix.runs) {}

  generated_kernel finished() const { return finish(group_.pinned_subgroup_size(), group_.shared_words()); }

  /// The first launch's work on one run.
  void store_total(const in_order_pass::task& t, const in_order_pass::lifter& lift) {
    const values total = rows_.reduce(t, lift, op_.ordered);
    ir::when(t.is_live && rows_.rank() == 0, [&] {
      store_words(scratch_, a_.prefix.totals_at + (t.run * rows_.rows() + t.output) * words_,
                  ir::to_words(op_.advance(total, origin())));
    });
  }

  look_back single_pass() { return {group_, rows_, op_, scratch_, a_.prefix.look_back, a_.prefix.runs.tasks}; }

  const prefix_spec& own_;
  const reducer& op_;
  const u32 words_;
  const Arguments<value> a_;
  const ir::buffer scratch_;
  workgroup group_;
  const in_order_pass rows_;
};

}  // namespace wavefold::detail::kernels
