// Assigns on the host device, a row of lanes at a time. `host.hpp` does the same plainly, as the check's oracle.
#pragma once

#include "wavefold/host/element_rows.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/kernels/encode.hpp"

namespace wavefold::detail::host {

class vector_store_plan final : public plan_base {
 public:
  /// After the outputs' rows, the program gives which elements count, if some may not.
  vector_store_plan(const input& in, scalar_list results)
      : plan_base(kernel_family::store),
        code_(trace_rows(in, {}, [&](const item& element, const ir::values& /*extra*/) {
          ir::values rows = channel_rows(joined_words(stored_words(element.parts, results)), results);
          if (element.valid.known() != 1) rows.push_back(element.valid);
          return rows;
        })) {}

  void run(const call& c) const override {
    constexpr u64 share = thread_group::elements_per_thread;
    const std::vector<input_channel> channels = input_channel::all_of(c.in, {});
    const output_channels outputs(c.outputs);
    const u64 size = size_of(c.in.extents);
    thread_group(hardware_threads()).for_each(divide_up(size, share), size, [&](u64 index) {
      element_rows rows(code_, channels);
      const std::byte* counts = code_.result_count() > outputs.all.size() ? rows.result(outputs.all.size()) : nullptr;
      rows.for_each_row(index * share, std::min(size, (index + 1) * share),
                        [&](u64 first, std::size_t count) { outputs.write(rows, first, count, counts); });
    });
  }

 private:
  vector_program code_;
};

}  // namespace wavefold::detail::host
