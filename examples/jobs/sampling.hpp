// Samples a language model's next tokens by temperature, top-k and top-p. Nothing waits, so it can be captured.
#pragma once

#include <cstdint>
#include <wavefold/wavefold.hpp>

namespace jobs {

namespace wf = wavefold;

struct sampling_rule {
  float temperature = 1;
  int k = 50;
  float p = 1;
};

/// A token for each row of `logits`. `chances` has a number for each row, uniform in 0..1.
inline wf::buffer<std::uint64_t> sample_tokens(const wf::view<float>& logits, const wf::view<float>& chances,
                                               const sampling_rule& rule) {
  const wf::axes row{1};
  const auto [best, tokens] = wf::top_k(logits, rule.k, row);
  const auto weight = [](auto logit, auto most, auto temperature) { return wf::exp((logit - most) / temperature); };
  const auto weights = wf::map(weight, best, best.slice_axis(1, 0, 1), rule.temperature);
  const wf::buffer<float> through = wf::inclusive_scan(weights, wf::op::sum, row);

  // Neighbouring sums are rounded separately, so one can rise at a weight of 0. Such tokens must not count.
  const auto possible = wf::where(through, weights);

  // The nucleus ends with the first token that brings it to p of the weight.
  const auto reaches_draw = [](auto so_far, auto share, auto draw) {
    const auto total = wf::across(so_far, wf::op::max);
    const auto nucleus = wf::across(wf::select(so_far >= share * total, so_far, total), wf::op::min);
    return so_far >= draw * nucleus;
  };
  const auto reached =
      wf::evaluate(wf::map_along(reaches_draw, row, possible, rule.p, chances.reshape({chances.size(), 1})));
  return wf::reduce(wf::where(tokens, reached), wf::op::first, row);
}

}  // namespace jobs
