// Reduces by key on the host. Each block of elements becomes a list of states sorted by cell, and lists merge pairwise,
// so order is kept and rounding error grows with log(length).
#pragma once

#include <algorithm>
#include <numeric>

#include "wavefold/algorithms/by_key/bin_finder.hpp"
#include "wavefold/core/thread_group.hpp"
#include "wavefold/host/element_program.hpp"
#include "wavefold/host/many_states.hpp"
#include "wavefold/host/plan_base.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

class keyed_run {
 public:
  keyed_run(const call& c, const reducer& op, const many_states& states, const rewrite& change)
      : c_(c),
        keys_(*c.groups.keys),
        states_(states),
        data_(c.in, {}),
        columns_(c.outputs[0].where.size() / keys_.count),
        finder_(keys_),
        lift_(c.in, change, [&](const item& element, ir::value position) { return lift(op, element, position); }) {}

  void run() const {
    thread_group threads(hardware_threads());
    const list all = reduce(0, data_.size(), threads);
    std::size_t next = 0;
    const auto state = [&](u64 cell) {
      return next < all.cells.size() && all.cells[next] == cell ? &all.words[states_.words() * next++]
                                                                : states_.identity();
    };
    states_.deliver(state, c_);
  }

 private:
  static constexpr u64 block = 64 * element_program::block;

  /// A cell is a result's row-major index.
  struct list {
    std::vector<u64> cells;
    std::vector<u32> words;
  };

  /// Results 0 to 2 are the element's codes (a direct key, three times), 3 is whether it counts, and its state follows.
  ir::values lift(const reducer& op, const item& element, ir::value position) const {
    const ir::value entry = position / columns_;
    ir::values out = bin_finder::traced_codes(keys_.rule, element.parts[0], keys_.rule.type);
    out.push_back(as_word(element.valid));
    for (const ir::value word : to_words(op.advance(op.lift({element}), entry))) out.push_back(word);
    return out;
  }

  list reduce(u64 begin, u64 end, thread_group& threads) const {
    if (end - begin <= block) return folded(lifted(begin, end));
    const std::array<u64, 3> bounds{begin, begin + round_up((end - begin) / 2, element_program::block), end};
    std::array<list, 2> halves;
    threads.for_each(2, end - begin, [&](u64 i) { halves[i] = reduce(bounds[i], bounds[i + 1], threads); });
    auto& [both, later] = halves;
    both.cells.insert(both.cells.end(), later.cells.begin(), later.cells.end());
    both.words.insert(both.words.end(), later.words.begin(), later.words.end());
    return folded(std::move(both));
  }

  list lifted(u64 begin, u64 end) const {
    list out;
    lift_.for_each(data_, {.begin = begin, .end = end}, [&](const frame& f, u64 position, std::size_t lane) {
      const u64 key = finder_.key_of({f.result(0)[lane], f.result(1)[lane], f.result(2)[lane]});
      if (f.result(3)[lane] == 0 || key >= keys_.count) return;
      out.cells.push_back(key * columns_ + position % columns_);
      for (std::size_t w = 0; w < states_.words(); ++w) out.words.push_back(static_cast<u32>(f.result(4 + w)[lane]));
    });
    return out;
  }

  /// Sorts by cell, and merges each cell's states pairwise into one.
  list folded(list given) const {
    std::vector<std::size_t> order(given.cells.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    // With clang, libstdc++ 12's stable_sort gives users a deprecation warning.
    std::sort(order.begin(), order.end(),
              [&](auto a, auto b) { return std::pair(given.cells[a], a) < std::pair(given.cells[b], b); });
    const auto state = [&](std::size_t at) { return &given.words[at * states_.words()]; };
    for (std::vector<many_states::pair> pairs;; pairs.clear()) {
      std::size_t kept = 0;
      for (std::size_t i = 0; i < order.size(); ++i) {
        const std::size_t at = order[kept++] = order[i];
        if (i + 1 < order.size() && given.cells[at] == given.cells[order[i + 1]])
          pairs.push_back({state(at), state(order[++i])});
      }
      if (pairs.empty()) break;
      order.resize(kept);
      states_.merge(pairs);
    }
    list out;
    for (const std::size_t at : order) {
      out.cells.push_back(given.cells[at]);
      out.words.insert(out.words.end(), state(at), state(at) + states_.words());
    }
    return out;
  }

  const call& c_;
  const keying& keys_;
  const many_states& states_;
  const elements data_;
  const u64 columns_;
  const bin_finder finder_;
  const element_program lift_;
};

class keyed_plan final : public plan_base {
 public:
  keyed_plan(kernel_family family, reducer_ptr op, rewrite change)
      : plan_base(family), op_(std::move(op)), change_(std::move(change)), states_(*op_, change_) {}

  void run(const call& c) const override {
    if (c.outputs[0].where.size() != 0) keyed_run(c, *op_, states_, change_).run();
  }

 private:
  reducer_ptr op_;
  rewrite change_;
  many_states states_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
