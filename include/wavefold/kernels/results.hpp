// A kernel that ends in an operator's states: its workgroup, and how it writes each state or its result.
#pragma once

#include <span>
#include <vector>

#include "wavefold/kernels/context.hpp"
#include "wavefold/kernels/store.hpp"
#include "wavefold/kernels/workgroup.hpp"
#include "wavefold/ops/needed_state.hpp"

namespace wavefold::detail::kernels {

struct results_spec : kernel_spec {
  u32 state_words = 0;
  /// The fields of the result that it can finish. With none it only ever writes states.
  u32 first_field = 0;
  u32 field_count = 0;

  u32 sinks() const { return field_count != 0 ? field_count : 1; }
};

class results_context : public context {
 public:
  explicit results_context(const results_spec& what)
      : context(what, what.sinks()), op(*what.op), group(b, what.tuning, what.device, op), own_(what) {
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
      std::vector<std::vector<values>> fields(op.results.size());
      for (const values& state : run) {
        auto field = fields.begin();
        for (values& words : finished_fields(op, state)) field++->push_back(std::move(words));
      }
      for (u32 sink = 0; sink < own_.field_count; ++sink)
        write(sink, kept, fields[own_.first_field + sink], bytes_of(op.results[own_.first_field + sink]));
    };
    if (own_.first_field != 0) return finished();  // Only the first fold is launched to write states.
    ir::when(own_.field_count != 0 ? g.finishes != 0 : b.truth(false), finished, unfinished);
  }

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

  const results_spec& own_;
};

}  // namespace wavefold::detail::kernels
