// Samples a language model's next token for each of several rows, as one sequence.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "jobs/sampling.hpp"

namespace wf = wavefold;

/// Whether the last draw there is avoids the masked tokens, whatever the number of others.
bool avoids_masked_tokens(const wf::device& dev, std::vector<float> scores) {
  constexpr int k = 1000;
  for (std::size_t allowed = k - 1; allowed > 900; --allowed) {
    std::fill(scores.begin() + static_cast<std::ptrdiff_t>(allowed), scores.end(), -1e9F);
    const auto logits = wf::buffer(dev, scores).reshape({1, k});
    if (jobs::sample_tokens(logits, wf::buffer<float>(dev, {1}), {.k = k}).read()[0] >= allowed) return false;
  }
  return true;
}

int main() try {
  std::mt19937 random(1);
  std::normal_distribution<float> normal(-20, 1);
  std::vector<float> scores(50257);
  for (float& score : scores) score = normal(random);
  const wf::device dev;
  if (!avoids_masked_tokens(dev, {scores.begin(), scores.begin() + 1000})) return 1;

  // At this temperature nearly all the weight is on four tokens, and a nucleus of 0.9 holds three of them.
  constexpr jobs::sampling_rule rule{.temperature = 0.5F, .k = 50, .p = 0.9F};
  for (const auto& [token, weight] : {std::pair{464U, 0.5F}, {13U, 0.3F}, {50256U, 0.15F}, {7U, 0.05F}})
    scores[token] = rule.temperature * std::log(weight);

  const auto logits = wf::buffer(dev, scores).strided(0, {4, scores.size()}, {0, 1});  // The same row four times.
  const wf::buffer<float> chances(dev, 4);
  wf::buffer<std::uint64_t> tokens;
  const wf::sequence step = wf::capture(dev, [&] { tokens = jobs::sample_tokens(logits, chances, rule); });
  chances.write(std::vector{0.1F, 0.5F, 0.55F, 0.999F});
  step.enqueue();
  const std::vector<std::uint64_t> drawn = tokens.read();
  for (const std::uint64_t token : drawn) std::printf("drew token %zu\n", static_cast<std::size_t>(token));
  return drawn == std::vector<std::uint64_t>{464, 464, 13, 50256} ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
