// Assigns on the host, by interpreting the map on a block of elements at a time.
#pragma once

#include "wavefold/host/elements.hpp"
#include "wavefold/host/interpreter.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/host/thread_group.hpp"
#include "wavefold/kernels/encode.hpp"

namespace wavefold::detail::host {

class store_plan final : public plan_base {
 public:
  store_plan(const input& in, scalar_list results, const rewrite& change)
      : plan_base(kernel_family::store), code_(trace(in, results), change) {}

  std::shared_ptr<backend::completion> enqueue(const call& c) const override {
    const trap_guard masked;
    const elements data(c.in, {});
    std::size_t words = 0;
    for (const array& output : c.outputs) words += words_of(output.type);
    thread_group(hardware_threads()).for_each(divide_up(data.size(), share), data.size(), [&](u64 index) {
      const u64 end = std::min(data.size(), (index + 1) * share);
      const auto lanes = static_cast<std::size_t>(std::min(block, end - index * share));
      frame f(code_, lanes);
      for (u64 first = index * share; first < end; first += lanes) {
        const auto count = static_cast<std::size_t>(std::min<u64>(lanes, end - first));
        for (std::size_t lane = 0; lane < count; ++lane)
          data.fetch({0, 0, first + lane, first + lane + 1}, 1, f.parameter(0) + lane, lanes);
        f.run();
        store_results(f, c.outputs, first, count, f.result(words));
      }
    });
    return std::make_shared<finished>();
  }

 private:
  /// The elements that are interpreted together, and that a thread takes at once.
  static constexpr u64 block = 256;
  static constexpr u64 share = 64 * block;

  static ir::function trace(const input& in, scalar_list results) {
    ir::builder b;
    ir::values all;
    const item element = fetched_items(b, in, 1)[0];
    for (const ir::values& words : stored_words(element.parts, results))
      all.insert(all.end(), words.begin(), words.end());
    all.push_back(as_word(element.valid));
    return b.finish(all);
  }

  program code_;
};

}  // namespace wavefold::detail::host
