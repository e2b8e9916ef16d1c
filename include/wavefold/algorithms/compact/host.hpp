// Packs on the host: the map is interpreted on a block of elements at a time, and a plain loop keeps them.
#pragma once

#include "wavefold/host/elements.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/kernels/encode.hpp"
#include "wavefold/ops/counting.hpp"

namespace wavefold::detail::host {

class packing_plan final : public plan_base {
 public:
  packing_plan(const input& in, const counter& op, const rewrite& change)
      : plan_base(kernel_family::compaction),
        components_(op.components().size()),
        state_words_(state_words(op)),
        gives_bounds_(op.gives_bounds),
        code_(trace(in, op), change) {}

  std::shared_ptr<backend::completion> enqueue(const call& c) const override {
    const trap_guard masked;
    const elements data(c.in, {});
    frame f(code_, block);
    std::vector<u64> latest(state_words_), own(state_words_);
    u64 count = 0;
    for (u64 first = 0; first < data.size(); first += block) {
      const auto lanes = static_cast<std::size_t>(std::min<u64>(block, data.size() - first));
      for (std::size_t lane = 0; lane < lanes; ++lane)
        data.fetch({0, 0, first + lane, first + lane + 1}, 1, f.parameter(0) + lane, block);
      f.run();
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        for (std::size_t word = 0; word < own.size(); ++word) own[word] = f.result(word)[lane];
        if (own[0] == 0 || (gives_bounds_ && own == latest)) continue;
        latest = own;
        keep(f, lane, c.outputs.first(components_), count);
        if (gives_bounds_) put(c.outputs[components_], count, first + lane);
        ++count;
      }
    }
    if (gives_bounds_) put(c.outputs[components_], count, data.size());
    put(c.outputs.back(), 0, count);
    return std::make_shared<finished>();
  }

 private:
  static constexpr std::size_t block = 256;

  /// It gives an element's state, which is equal for equal keys, and then the words of its components.
  static ir::function trace(const input& in, const counter& op) {
    ir::builder b;
    const item given = fetched_items(b, in, 1)[0];
    ir::values all = to_words(op.lift({given}));
    for (const ir::values& words : stored_words(given.parts, op.components()))
      all.insert(all.end(), words.begin(), words.end());
    return b.finish(all);
  }

  template <class T>
  static void put(const array& output, u64 place, const T& bits) {
    if (place < output.where.size()) std::memcpy(element_of(output, place), &bits, bytes_of(output.type));
  }

  void keep(const frame& f, std::size_t lane, std::span<const array> outputs, u64 place) const {
    std::size_t row = state_words_;
    for (const array& output : outputs) {
      result_field field{};
      for (u32 word = 0; word < words_of(output.type); ++word) field[word] = static_cast<u32>(f.result(row++)[lane]);
      put(output, place, field);
    }
  }

  std::size_t components_, state_words_;
  bool gives_bounds_;
  program code_;
};

}  // namespace wavefold::detail::host
