// What a reduction's kernel is specialised for, its workgroup, and the way that its results leave.
#pragma once

#include <span>
#include <vector>

#include "wavefold/algorithms/reduce/needed_state.hpp"
#include "wavefold/kernels/context.hpp"
#include "wavefold/kernels/store.hpp"
#include "wavefold/kernels/workgroup.hpp"

namespace wavefold::detail {

class reduction_family;

struct reduction_spec : kernels::kernel_spec {
  const reduction_family* family = nullptr;
  u32 state_words = 0;
  scalar offset_type = scalar::uint32;
  bool may_be_cut = false;    ///< It can be a leg of a relay.
  bool folds_splits = false;  ///< The last workgroup to arrive at an output can fold the others' states.
  bool is_opening = false;    ///< It is the main kernel's first pass alone.
  u32 outputs_in_flight = 1;  ///< That a team has in hand at once.
  u32 splits_in_flight = 1;   ///< Of each of those, that a lane loads at once to fold them.
  /// The fields of the result that it can finish. With none it only ever writes states.
  u32 first_field = 0;
  u32 field_count = 0;

  u32 sinks() const { return field_count != 0 ? field_count : 1; }
};

namespace kernels {

class reduction_context : public context {
 public:
  explicit reduction_context(const reduction_spec& what)
      : context(what, what.sinks()), reduction(what), op(*what.op), group(b, what.tuning, what.device, op) {
    // A result with more fields than a kernel can bind takes several folds, and drivers are slow to build large states.
    if (what.first_field != 0) group.combine_only(words_needed_for(op, what.first_field, what.field_count));
  }

  /// Writes an output, or the state that is its `split`-th part.
  void deliver(const values& kept, value split, const values& state) { deliver_run(kept, split, {&state, 1}); }

  /// The same for neighbours along the first kept axis, whose number is a power of two.
  void deliver_run(const values& kept, value split, std::span<const values> run) {
    const auto unfinished = [&] {
      for (u32 j = 0; j < run.size(); ++j) {
        const values words = ir::to_words(run[j]);
        store_words(sinks[0], address_of(0, kept, j) + split * words.size(), words);
      }
    };
    const auto finished = [&] {
      std::vector<std::vector<values>> fields(reduction.first_field + reduction.field_count);
      for (const values& state : run) {
        const values parts = op.finish(state);
        std::span<const value> rest = parts;
        for (u32 field = 0; field < fields.size(); rest = rest.subspan(ir::parts_of(op.results[field++])))
          fields[field].push_back(ir::encode(rest.first(ir::parts_of(op.results[field])), op.results[field]));
      }
      for (u32 sink = 0; sink < reduction.field_count; ++sink)
        write(sink, kept, fields[reduction.first_field + sink], bytes_of(op.results[reduction.first_field + sink]));
    };
    if (reduction.first_field != 0) return finished();  // Only the first fold is launched to write states.
    ir::when(reduction.field_count != 0 ? g.finishes != 0 : b.truth(false), finished, unfinished);
  }

  const reduction_spec& reduction;
  const reducer& op;
  workgroup group;

 private:
  value address_of(u32 sink, const values& kept, u32 further) const {
    return sink_address(sink, kept) + further * g.sinks[sink].kept_steps[0];
  }

  void write(u32 sink, const values& kept, std::span<const values> elements, u32 bytes) {
    const value first = sink_address(sink, kept);
    const bool fills_words = elements.size() > 1 && elements.size() * bytes >= 4;
    ir::when(
        b.truth(fills_words) && g.sinks[sink].kept_steps[0] == 1 && first % elements.size() == 0,
        [&] { store_vector(sinks[sink], first, elements, bytes); },
        [&] {
          for (u32 j = 0; j < elements.size(); ++j)
            store_element(sinks[sink], address_of(sink, kept, j), elements[j], bytes);
        });
  }
};

}  // namespace kernels
}  // namespace wavefold::detail
