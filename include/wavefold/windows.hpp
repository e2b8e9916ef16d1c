// Windows that slide along an axis, as a grouping for every reduction and for quantiles.
#pragma once

#include <limits>
#include <vector>

#include "wavefold/api/windows.hpp"
#include "wavefold/reduce.hpp"
#include "wavefold/select.hpp"

namespace wavefold {
namespace detail {

/// A member of an aggregate that braces fill from any integer, without narrowing.
class any_integer {
 public:
  template <std::integral I>
  constexpr any_integer(I number) : number_(std::cmp_less(+number, greatest) ? static_cast<i64>(number) : greatest) {}
  constexpr operator i64() const { return number_; }

 private:
  static constexpr i64 greatest = (std::numeric_limits<i64>::max)();
  i64 number_;
};

}  // namespace detail

/// Result i along the axis covers `width` places from i * step - before on, and places outside the input do not count.
/// So n elements give (n + before + after - width) / step + 1 results, or none. Indices count along the axis.
struct windows {
  detail::any_integer width = 0;
  detail::any_integer step = 1;
  detail::any_integer axis = 0;  ///< A negative one counts from the last.
  detail::any_integer before = 0;
  detail::any_integer after = 0;
};

namespace detail {

inline grouping group(const input& in, const windows& by) {
  return over_windows(in, by.axis, {0, by.width, by.step, by.before, by.after});
}

template <reduction_input In, reduction_operator Op>
job_of<buffers_t<In, Op>, In> job_for(any_job /*tag*/, const In& input, const Op& op, const windows& by) {
  const auto& in = describe(input);
  const grouping groups = group(in, by);
  return {{windowed_reduction(), bind_for_buffers<In>(op), in, groups}};
}

template <class Recipe>
concept of_quantiles =
    std::same_as<decltype(Recipe::fraction), double> || std::same_as<decltype(Recipe::fractions), std::vector<double>>;

/// The job along the windows' axis has the operator and the ranks.
template <real_input In, of_quantiles Recipe>
auto job_for(any_job tag, const In& input, const Recipe& q, const windows& by) {
  const grouping groups = group(describe(input), by);
  auto along_axis = job_for(tag, input, q, axes{groups.windows->axis});
  along_axis.groups.windows = groups.windows;
  return decltype(along_axis){selecting_in_windows(std::move(along_axis))};
}

/// This only explains a mistake.
template <reduction_input In, class Recipe>
requires(!reduction_operator<Recipe> &&
         !of_quantiles<Recipe>) job_of<buffer<float>, In> job_for(any_job /*tag*/, const In& /*input*/,
                                                                  const Recipe& /*what*/, const windows& /*by*/) {
  static_assert(never<Recipe>, "wavefold: only reductions and quantiles take windows; use axes or segments");
  fail(errc::invalid_argument, "only reductions and quantiles take windows");
}

}  // namespace detail
}  // namespace wavefold

#include "wavefold/calls/refused_windows.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/windows/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
