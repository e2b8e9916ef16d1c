// Samples a language model's next token by top-k and then top-p. Nothing leaves the device but the token.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

/// `chance` is uniform in 0..1.
std::uint64_t sample(const wf::view<float>& logits, int k, float p, float chance) {
  const auto [best, tokens] = wf::top_k(logits, k);
  const auto weights = wf::map([](auto logit, auto most) { return wf::exp(logit - most); }, best, best.slice(0, 1));
  const wf::buffer<float> through = wf::inclusive_scan(weights, wf::op::sum);

  // Neighbouring sums are rounded separately, so one can rise at a weight of 0. Such tokens must not count.
  const auto possible = wf::where(through, weights);

  // The nucleus ends with the first token that brings it to p of the weight.
  const auto reaches_draw = [](auto so_far, auto share, auto draw) {
    const auto total = wf::across(so_far, wf::op::max);
    const auto nucleus = wf::across(wf::select(so_far >= share * total, so_far, total), wf::op::min);
    return so_far >= draw * nucleus;
  };
  return wf::reduce(wf::where(tokens, wf::map_along(reaches_draw, wf::axes{0}, possible, p, chance)), wf::op::first);
}

/// Whether the last draw there is avoids the masked tokens, whatever the number of others.
bool avoids_masked_tokens(const wf::device& dev, std::vector<float> scores) {
  constexpr int k = 1000;
  for (std::size_t allowed = k - 1; allowed > 900; --allowed) {
    std::fill(scores.begin() + static_cast<std::ptrdiff_t>(allowed), scores.end(), -1e9F);
    if (sample(wf::buffer(dev, scores), k, 1, 1) >= allowed) return false;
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

  // Nearly all the weight is on four tokens, and a nucleus of 0.9 holds three of them.
  for (const auto& [token, weight] : {std::pair{464U, 0.5F}, {13U, 0.3F}, {50256U, 0.15F}, {7U, 0.05F}})
    scores[token] = std::log(weight);

  const wf::buffer logits(dev, scores);
  std::vector<std::uint64_t> drawn;
  for (const float chance : {0.1F, 0.5F, 0.55F, 0.999F}) {
    drawn.push_back(sample(logits, 50, 0.9F, chance));
    std::printf("a chance of %.3f draws token %zu\n", chance, static_cast<std::size_t>(drawn.back()));
  }
  return drawn == std::vector<std::uint64_t>{464, 464, 13, 50256} ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
