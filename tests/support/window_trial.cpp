#include "support/window_trial.hpp"

#include <cmath>
#include <numeric>

#include "support/trial_data.hpp"

namespace wavefold::test {
namespace {

class window_case {
 public:
  using u64 = std::uint64_t;
  static constexpr u64 operators = 8;

  window_case(const device& dev, const options& chosen, u64 kind, u64 number, u64 most_elements)
      : dev_(dev), how_(chosen), operator_(kind % operators), random_(number, 2) {
    dice style(kind, 1);
    const u64 rank = style.one_in(10) ? 4 + style.below(4) : 1 + style.below(3),
              widths = style.below(operator_ == 7 ? 3 : 6);
    axis_ = style.below(rank);
    is_masked_ = style.one_in(3);
    is_reversed_ = style.one_in(4);
    is_planned_ = style.one_in(4);
    constexpr u64 least[] = {1, 4, 16, 65, 65, 65}, spread[] = {3, 12, 49, 300, 1200, 40000};
    width_ = least[widths] + (operator_ == 7 ? style : random_).below(spread[widths]);
    // A window and its totals must each fit a binding.
    const detail::device_capabilities& limits = detail::internals::of(dev)->capabilities();
    width_ = std::min(width_, std::min(limits.max_binding_bytes, limits.max_allocation_bytes) / 32);
    step_ = style.one_in(3) ? 2 + random_.below(style.one_in(2) ? 3 : 2 * width_) : 1;
    before_ = random_.one_in(3) ? 0 : random_.below(width_ + 3);
    after_ = random_.one_in(3) ? 0 : random_.below(width_ + 3);
    for (u64 axis = 0; axis < rank; ++axis) {
      extents_.push_back(axis == axis_ ? 1 : 2 + random_.below(rank > 3 ? 1 : style.one_in(3) ? 20 : 3));
      (axis < axis_ ? outer_ : inner_) *= extents_[axis];
    }
    const u64 most_length = std::max<u64>(most_elements / (outer_ * inner_), 2);
    length_ = extents_[axis_] = random_.one_in(20) ? random_.below(3) : 1 + random_.below(most_length);
    before_ = std::min(before_, 2 * most_length);
    after_ = std::min(after_, 2 * most_length);
    if (length_ + before_ + after_ < width_ && !random_.one_in(4)) width_ = 1 + (length_ + before_ + after_) * 3 / 4;
    draw_elements();
  }

  std::string run() {
    std::vector<float> stored = numbers_;
    if (is_reversed_) std::ranges::reverse(stored);
    stored.insert(stored.begin(), 3, NAN);
    stored.push_back(NAN);
    const bool runs_back = is_reversed_ && !numbers_.empty();
    const view<float> x = buffer<float>(dev_, stored)
                              .slice(runs_back ? 2 + numbers_.size() : 3, numbers_.size(), runs_back ? -1 : 1)
                              .reshape(extents_);
    std::string fault = is_masked_ ? run_on(where(x, buffer<std::uint8_t>(dev_, mask_).reshape(extents_)))
                                   : run_on(map([](auto v) { return v; }, x));
    if (fault.empty()) return fault;
    return detail::text("operator ", operator_, " on ", extents_, ", axis ", axis_, ", width ", width_, ", step ",
                        step_, ", before ", before_, ", after ", after_, ": ", fault);
  }

 private:
  /// The elements of one window that count.
  struct window {
    std::vector<double> numbers;
    std::vector<u64> places;

    double sum() const { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }
    double mean() const { return sum() / static_cast<double>(numbers.size()); }
    bool has_nan() const {
      return std::ranges::any_of(numbers, [](double v) { return std::isnan(v); });
    }
  };

  /// Small integers, whose sums are exact, and a few numbers that would spoil every later window of a running sum.
  void draw_elements() {
    const bool is_hostile = operator_ != 3 && operator_ != 4 && random_.one_in(2);
    const float poison[] = {NAN, INFINITY, operator_ == 6 ? 1e15F : 1e30F};
    for (u64 i = 0; i < outer_ * length_ * inner_; ++i) {
      const bool is_poison = is_hostile && random_.one_in(4 * width_ + 20);
      numbers_.push_back(is_poison ? poison[random_.below(3)] : static_cast<float>(random_.below(200)));
      mask_.push_back(is_masked_ && random_.one_in(3) ? 0 : 1);
    }
  }

  template <class In, class Op>
  auto results_of(const In& in, const Op& op) const {
    const windows by{.width = width_, .step = step_, .axis = axis_, .before = before_, .after = after_};
    if constexpr (reduction_operator<Op>) {
      if (!is_planned_) return reduce(in, op, by, how_);
    }
    return plan(in, op, by, how_).run(in);
  }

  template <class In>
  std::string run_on(const In& in) {
    const auto to_word = [](auto v) { return cast<std::uint32_t>(v); };
    switch (operator_) {
      case 0: return compare(results_of(in, op::sum), 1e-6, [](const window& w) { return w.sum(); });
      case 1: return compare(results_of(in, op::max), 0, greatest);
      case 2: return compare(std::get<1>(results_of(in, op::argmin)), 0, place_of_least);
      case 3: return compare(std::get<1>(results_of(map(as_affine, map(to_word, in)), composition)), 0, composed);
      case 4: return compare(results_of(map([](auto v) { return cast<std::uint8_t>(v); }, in), op::last), 0, last);
      case 5: return compare(results_of(in, op::mean), 1e-6, [](const window& w) { return w.mean(); });
      case 6: return compare(results_of(in, op::stddev), 2e-5, deviation);
      default: return compare(results_of(in, op::median), 1e-6, middle);
    }
  }

  static constexpr auto as_affine = [](auto v) { return std::tuple{2U * v + 1U, v}; };
  static constexpr auto composition = op::ordered(std::tuple{1U, 0U}, [](auto earlier, auto later) {
    const auto [a, b] = earlier;
    const auto [c, d] = later;
    return std::tuple{a * c, b * c + d};
  });

  static double greatest(const window& w) {
    return w.has_nan() ? NAN : w.numbers.empty() ? -INFINITY : std::ranges::max(w.numbers);
  }
  static double place_of_least(const window& w) {
    if (w.numbers.empty()) return static_cast<double>(no_index);
    const auto is_better = [](double a, double b) { return !std::isnan(b) && (std::isnan(a) || a < b); };
    const auto found = std::ranges::min_element(w.numbers, is_better) - w.numbers.begin();
    return static_cast<double>(w.places[static_cast<std::size_t>(found)]);
  }
  static double composed(const window& w) {
    std::uint32_t state = 0;
    for (const double v : w.numbers)
      state = state * (2 * static_cast<std::uint32_t>(v) + 1) + static_cast<std::uint32_t>(v);
    return state;
  }
  static double last(const window& w) { return w.numbers.empty() ? 0 : w.numbers.back(); }
  static double deviation(const window& w) {
    const double mean = w.mean();
    double squares = 0;
    for (const double v : w.numbers) squares += (v - mean) * (v - mean);
    return std::sqrt(squares / static_cast<double>(w.numbers.size()));
  }
  static double middle(window w) {
    if (w.numbers.empty() || w.has_nan()) return NAN;
    std::ranges::sort(w.numbers);
    return (w.numbers[(w.numbers.size() - 1) / 2] + w.numbers[w.numbers.size() / 2]) / 2;
  }

  window window_at(u64 result, u64 count) const {
    window out;
    const u64 first = result / inner_ % count * step_;
    for (u64 padded = std::max(first, before_); padded < std::min(first + width_, before_ + length_); ++padded) {
      const u64 at = (result / inner_ / count * length_ + padded - before_) * inner_ + result % inner_;
      if (mask_[at] == 0) continue;
      out.numbers.push_back(numbers_[at]);
      out.places.push_back(padded - before_);
    }
    return out;
  }

  /// Of many wide windows, it tries a sample.
  template <class T, class Reference>
  std::string compare(const buffer<T>& results, double tolerance, const Reference& reference) {
    const u64 padded = length_ + before_ + after_, count = padded < width_ ? 0 : (padded - width_) / step_ + 1;
    shape wanted_shape = extents_;
    wanted_shape[axis_] = count;
    if (results.shape() != wanted_shape) return detail::text("the shape is ", results.shape());
    const std::vector<T> got = results.read();
    const u64 most_skipped = 1 + got.size() * std::min(width_, length_) / 300000;
    for (u64 i = 0; i < got.size(); i += 1 + (i + most_skipped < got.size() ? random_.below(most_skipped) : 0)) {
      const double wanted = reference(window_at(i, count)), found = static_cast<double>(got[i]);
      const bool is_close = std::isfinite(wanted) && std::abs(found - wanted) <= tolerance * std::abs(wanted);
      if (!is_close && found != wanted && !(std::isnan(found) && std::isnan(wanted)))
        return detail::text("result ", i, " is ", std::to_string(found), " and not ", std::to_string(wanted));
    }
    return {};
  }

  const device& dev_;
  const options& how_;
  const u64 operator_;
  dice random_;
  shape extents_;
  u64 axis_ = 0, outer_ = 1, length_ = 0, inner_ = 1;
  u64 width_ = 0, step_ = 0, before_ = 0, after_ = 0;
  bool is_masked_ = false, is_reversed_ = false, is_planned_ = false;
  std::vector<float> numbers_;
  std::vector<std::uint8_t> mask_;
};

}  // namespace

std::string window_trial(const device& dev, const options& chosen, std::uint64_t kind, std::uint64_t number,
                         std::uint64_t most_elements) {
  return window_case(dev, chosen, kind, number, most_elements).run();
}

}  // namespace wavefold::test
