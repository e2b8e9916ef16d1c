#include "support/sequence_trial.hpp"

#include <cstring>

#include "support/trial.hpp"

namespace wavefold::test {
namespace {

using std::uint64_t;

/// Stays within 0..1, and changes with every bit of both arguments.
constexpr auto stir = [](auto a, auto b) {
  const auto mixed = 1.7F * a + 0.37F * b + 0.11F;
  return mixed - floor(mixed);
};

enum class random_call { update, evaluate, total, scan, row_sums, by_key, median, compact, zeros, drop, count };

/// Calls on some vectors that persist from one run to the next, and on results that each run makes anew.
class random_program {
 public:
  static constexpr uint64_t width = 8, vectors = 3, slots = 4;

  random_program(const device& dev, const options& chosen, uint64_t kind, uint64_t number, uint64_t rows)
      : dev_(dev), options_(chosen), kind_(kind), number_(number), rows_(rows) {
    dice random(number, 0);
    std::vector<float> values(rows * width);
    while (state.size() < vectors) {
      for (float& value : values) value = static_cast<float>(random.below(1 << 24)) * 0x1p-24F;
      state.emplace_back(dev, values);
    }
  }

  void run() {
    results.assign(slots, {});
    // A kind has four of the calls beside the update, so that its cases share their kernels.
    dice menu(kind_, 1), random(number_, 2);
    std::array<random_call, 6> calls{random_call::update, random_call::drop};
    for (random_call& each : std::span(calls).subspan(2))
      each = static_cast<random_call>(menu.below(static_cast<uint64_t>(random_call::count)));
    for (uint64_t left = 1 + random.below(24); left != 0; --left) make(calls[random.below(calls.size())], random);
  }

  std::vector<buffer<float>> state, results;

 private:
  /// A vector, or a result repeated to a vector's size.
  view<float> any_input(dice& random) const {
    const view<float>& result = results[random.below(slots)];
    if (result.empty() || random.one_in(3)) return state[random.below(vectors)];
    return result.size() == rows_ * width ? result : result.strided(result.size() - 1, rows_ * width, 0);
  }

  void make(random_call what, dice& random) {
    const view<float> a = any_input(random), b = any_input(random);
    const buffer<float>& target = state[random.below(vectors)];
    buffer<float>& result = results[random.below(slots)];
    const auto label = [](auto v) { return cast<int>(v * 11) % 7; };
    switch (what) {
      case random_call::update: return assign(target, map(stir, target, b), options_);
      case random_call::evaluate: result = evaluate(map(stir, a, b), options_); return;
      case random_call::total: result = sum(a, axes{0}, options_); return;
      case random_call::scan: result = inclusive_scan(target, op::sum, options_); return;
      case random_call::row_sums: result = sum(target.reshape({rows_, width}), axes{1}, options_); return;
      case random_call::by_key: result = sum(a, keys{map(label, target), 7}, options_); return;
      case random_call::median: result = median(target, axes{0}, options_); return;
      case random_call::compact: {
        const auto kept = where(a, map(label, target));
        result = std::get<0>(plan(kept, op::compact, options_).run(kept));
        return;
      }
      case random_call::zeros: result = buffer<float>(dev_, rows_ * width); return;
      default: result = {};
    }
  }

  device dev_;
  options options_;
  uint64_t kind_, number_, rows_;
};

bool have_same_bits(const std::vector<buffer<float>>& a, const std::vector<buffer<float>>& b) {
  return std::ranges::equal(a, b, [](const buffer<float>& one, const buffer<float>& other) {
    if (one.empty() || other.empty()) return one.size() == other.size();
    return std::ranges::equal(std::as_bytes(std::span<const float>(one.read())),
                              std::as_bytes(std::span<const float>(other.read())));
  });
}

}  // namespace

std::string sequence_trial(const device& dev, const options& chosen, uint64_t kind, uint64_t number,
                           uint64_t most_elements) {
  dice random(number, 3);
  const uint64_t most_rows = (most_elements / random_program::width >> dice(kind, 3).below(6)) + 2;
  const uint64_t rows = most_rows - random.below(most_rows / 2);
  random_program plain(dev, chosen, kind, number, rows), replayed(dev, chosen, kind, number, rows);
  sequence step = capture(dev, [&] { replayed.run(); });
  if (!have_same_bits(plain.state, replayed.state)) return "the capture changed a buffer";
  uint64_t runs_each = 1;
  if (random.one_in(4)) step = capture(dev, [&, inner = step] { inner.enqueue(runs_each = 2); });

  for (int round = 0; round < 3; ++round) {
    // The plain calls and these buffers take whatever the pool holds.
    const std::vector<float> marks(rows * random_program::width >> random.below(4), -1);
    const std::vector<buffer<float>> bystanders{buffer(dev, marks), buffer(dev, marks), buffer(dev, marks)};
    const uint64_t times = 1 + random.below(3);
    for (uint64_t run = 0; run < times * runs_each; ++run) plain.run();
    step.enqueue(times);
    if (round == 2) step = {};
    const std::string where = detail::text(" after round ", round, " on ", rows, " rows");
    if (!have_same_bits(plain.state, replayed.state)) return "a vector differs" + where;
    if (!have_same_bits(plain.results, replayed.results)) return "a result differs" + where;
    for (const buffer<float>& each : bystanders) {
      if (each.read() != marks) return "another buffer was written" + where;
    }
  }
  return "";
}

}  // namespace wavefold::test
