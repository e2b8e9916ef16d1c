// Assigns on the host, by interpreting the map.
#pragma once

#include "wavefold/core/thread_group.hpp"
#include "wavefold/host/element_program.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/kernels/encode.hpp"

namespace wavefold::detail::host {

class store_plan final : public plan_base {
 public:
  store_plan(const input& in, scalar_list results, const rewrite& change)
      : plan_base(kernel_family::store), code_(in, change, [&](const item& element, ir::value /*position*/) {
          ir::values words = joined_words(stored_words(element.parts, results));
          counts_row_ = words.size();
          words.push_back(as_word(element.valid));
          return words;
        }) {}

  void run(const call& c) const override {
    constexpr u64 share = 64 * element_program::block;  // The elements that a thread takes at once.
    const elements data(c.in, {});
    thread_group(hardware_threads()).for_each(divide_up(data.size(), share), data.size(), [&](u64 index) {
      const range own{.begin = index * share, .end = std::min(data.size(), (index + 1) * share)};
      code_.for_each_block(data, own, [&](const frame& f, u64 first, std::size_t count) {
        store_results(f, c.outputs, first, count, f.result(counts_row_));
      });
    });
  }

 private:
  std::size_t counts_row_ = 0;  ///< The result that says whether an element counts.
  element_program code_;
};

}  // namespace wavefold::detail::host
