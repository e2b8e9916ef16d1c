// Packs on the host: the map is interpreted on a block of elements at a time, and a plain loop keeps them.
#pragma once

#include "wavefold/algorithms/compact/kernel.hpp"
#include "wavefold/algorithms/family.hpp"
#include "wavefold/host/element_program.hpp"
#include "wavefold/host/plan_base.hpp"

namespace wavefold::detail::host {

class packing_plan final : public plan_base {
 public:
  /// The program gives an element's state, which is equal for equal keys, and then the words of its components.
  packing_plan(const input& in, const request& work, const rewrite& change)
      : plan_base(kernel_family::compaction),
        finds_runs_(work.yields == yield::runs),
        state_words_(state_words(*work.op)),
        code_(in, change, [&](const item& element, ir::value /*position*/) {
          std::vector<ir::values> words =
              stored_words(element.parts, kernels::kept_components(work.results, finds_runs_));
          words.insert(words.begin(), to_words(work.op->lift({element})));
          return joined_words(words);
        }) {}

  void run(const call& c) const override {
    const elements data(c.in, {});
    const std::size_t components = c.outputs.size() - (finds_runs_ ? 2 : 1);
    std::vector<u64> latest(state_words_), own(state_words_);
    u64 count = 0;
    code_.for_each(data, {.begin = 0, .end = data.size()}, [&](const frame& f, u64 position, std::size_t lane) {
      for (std::size_t word = 0; word < own.size(); ++word) own[word] = f.result(word)[lane];
      if (own[0] == 0 || (finds_runs_ && own == latest)) return;
      latest = own;
      std::size_t row = state_words_;
      for (const array& output : c.outputs.first(components)) put(output, count, field_of(f, row, lane, output.type));
      if (finds_runs_) put(c.outputs[components], count, position);
      ++count;
    });
    if (finds_runs_) put(c.outputs[components], count, data.size());
    put(c.outputs.back(), 0, count);
  }

 private:
  template <class T>
  static void put(const array& output, u64 place, const T& bits) {
    if (place < output.where.size()) std::memcpy(element_of(output, place), &bits, bytes_of(output.type));
  }

  bool finds_runs_;
  std::size_t state_words_;
  element_program code_;
};

}  // namespace wavefold::detail::host
