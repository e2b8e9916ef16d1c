// A reduction with its compiling, tuning, checking and allocating done once.
#pragma once

#include "wavefold/api/planned.hpp"
#include "wavefold/grouping.hpp"
#include "wavefold/results.hpp"

namespace wavefold {
namespace detail {

template <class Outputs>
concept output_views = requires(const Outputs& outputs) {
  detail::elements_of(outputs);
};

/// The buffers that would hold a plan's result.
template <class Result>
struct stored_as {
  using type = decltype(buffers_for(fields_t<Result>{}));
};
template <output_views Result>
struct stored_as<Result> {
  using type = Result;
};

template <class Outputs, class Result>
concept outputs_for = output_views<Outputs> &&
    std::same_as<decltype(detail::elements_of(std::declval<const Outputs&>())),
                 decltype(detail::elements_of(std::declval<const typename stored_as<Result>::type&>()))>;

}  // namespace detail

/// `Result` is what `reduce` would return. A plan accepts any input of the same expression, types and rank, up to the
/// planned number of elements. It is a cheap shared handle, safe to use from several threads, and reads no data when
/// made.
template <class Result>
class plan {
 public:
  plan() = default;

  template <reduction_input In, reduction_operator Op>
  requires std::same_as<Result, result_t<In, Op>> plan(const In& input, const Op& op, const options& options = {})
      : inside_(make_planned(detail::describe(input), detail::bind_to_input<In>(op).op, {}, options)) {}

  template <reduction_input In, reduction_operator Op, axes_or_segments By>
  requires std::same_as<Result, buffers_t<In, Op>> plan(const In& input, const Op& op, const By& by,
                                                        const options& options = {})
      : inside_(make_planned(detail::describe(input), detail::bind_to_input<In>(op).op,
                             detail::group(detail::describe(input), by), options)) {}

  /// As `reduce`. A plan over segments uses the offsets that it was made with, as they are now.
  template <reduction_input In>
  Result run(const In& input) const {
    const detail::input& in = detail::describe(input);
    const detail::grouping groups = detail::accept(inside_, in, nullptr);
    if constexpr (detail::output_views<Result>) {
      return detail::run_into_buffers<Result>(engine_of(inside_), in, groups);
    } else {
      return detail::fetch_result<Result>(
          [&](std::span<detail::result_field> fields) { engine_of(inside_).run(in, fields); });
    }
  }

  template <reduction_input In>
  requires detail::output_views<Result> Result run(const In& input, const segments& by)
  const {
    const detail::input& in = detail::describe(input);
    return detail::run_into_buffers<Result>(engine_of(inside_), in,
                                            detail::accept(inside_, in, &detail::internals::of(by)));
  }

  /// Leaves the result in a view, or a tuple with one for each field. It never compiles or tunes, and waits only
  /// if the host is so far ahead of a Vulkan device that its backlog would otherwise grow without bound.
  template <reduction_input In, detail::outputs_for<Result> Outputs>
  event enqueue(const In& input, const Outputs& outputs) const {
    return detail::start_checked(inside_, detail::describe(input), nullptr, detail::arrays_of(outputs), start);
  }

  template <reduction_input In, detail::outputs_for<Result> Outputs>
  event enqueue(const In& input, const segments& by, const Outputs& outputs) const {
    return detail::start_checked(inside_, detail::describe(input), &detail::internals::of(by),
                                 detail::arrays_of(outputs), start);
  }

  const plan_report& report() const { return engine_of(inside_).report(); }

 private:
  friend detail::internals;

  static event start(const detail::plan_engine& engine, const detail::call& c) {
    return detail::internals::make<event>(engine.enqueue(c));
  }

  detail::planned_ptr inside_;
};

template <reduction_input In, reduction_operator Op>
plan(const In&, const Op&, const options& = {}) -> plan<result_t<In, Op>>;
template <reduction_input In, reduction_operator Op, axes_or_segments By>
plan(const In&, const Op&, const By&, const options& = {}) -> plan<buffers_t<In, Op>>;

}  // namespace wavefold
