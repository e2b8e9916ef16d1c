// The host's one loop over elements: a function of each is traced once, and interpreted on a block of them at a time.
#pragma once

#include "wavefold/host/elements.hpp"

namespace wavefold::detail::host {

class element_program {
 public:
  static constexpr std::size_t block = 256;

  /// `trace` takes an element and its position in a range, as an int64, and gives the results that are wanted of them.
  template <std::invocable<const item&, ir::value> Trace>
  element_program(const input& in, const rewrite& change, const Trace& trace) : code_(traced(in, trace), change) {}

  /// Gives `use` a frame with the results for each block, the position of its first element, and its length.
  template <std::invocable<const frame&, u64, std::size_t> Use>
  void for_each_block(const elements& data, const range& r, const Use& use) const {
    const auto lanes = static_cast<std::size_t>(std::min<u64>(block, r.size()));
    frame f(code_, lanes);
    for (u64 first = r.begin; first < r.end; first += lanes) {
      const auto count = static_cast<std::size_t>(std::min<u64>(lanes, r.end - first));
      for (std::size_t lane = 0; lane < count; ++lane) {
        f.parameter(0)[lane] = first + lane;
        data.fetch({r.kept, r.origin, first + lane, first + lane + 1}, 1, f.parameter(1) + lane, lanes);
      }
      f.run();
      use(f, first, count);
    }
  }

  /// The same for each element in turn, with its position and its lane of the frame.
  template <std::invocable<const frame&, u64, std::size_t> Use>
  void for_each(const elements& data, const range& r, const Use& use) const {
    for_each_block(data, r, [&](const frame& f, u64 first, std::size_t count) {
      for (std::size_t lane = 0; lane < count; ++lane) use(f, first + lane, lane);
    });
  }

 private:
  static ir::function traced(const input& in, const auto& trace) {
    ir::builder b;
    const ir::value position = b.parameter(ir::type::int64);
    return b.finish(trace(fetched_items(b, in, 1)[0], position));
  }

  program code_;
};

}  // namespace wavefold::detail::host
