// A reduction or an assignment with its compiling, tuning, checking and allocating done once.
#pragma once

#include "wavefold/api/planned.hpp"
#include "wavefold/assign.hpp"
#include "wavefold/keys.hpp"

namespace wavefold {
namespace detail {

/// The buffers that would hold a plan's result.
template <class Result>
struct stored_as {
  using type = decltype(buffers_for(stored_fields_t<Result>{}));
};
template <output_views Result>
struct stored_as<Result> {
  using type = Result;
};

template <class Result>
using stored_elements_t = elements_t<typename stored_as<Result>::type>;

/// Indices and counts in a narrower integer are let through, to be refused with a message.
template <class... Given, class... Wanted>
requires(sizeof...(Given) == sizeof...(Wanted)) &&
    ((std::same_as<Given, Wanted> || (std::integral<Given> && std::same_as<Wanted, u64>)) &&
     ...) void match_outputs(type_list<Given...>, type_list<Wanted...>);

template <class Outputs, class Result>
concept outputs_for = output_views<Outputs> && requires {
  detail::match_outputs(elements_t<Outputs>{}, stored_elements_t<Result>{});
};

inline regrouping regroup(const segments& by) { return {&internals::of(by)}; }
inline regrouping regroup(const keys& by) { return {nullptr, internals::of(by)}; }

inline planned_ptr plan_keyed(const keyed_call& c, const options& options) {
  return plan_reduction({keyed_reduction(), c.op, options}, c.in, c.groups);
}

/// A recipe's plain call.
template <class Recipe, class In, class... By>
auto into_new_buffers(const Recipe& what, const options& options, const In& input, const By&... by) {
  const detail::input& in = describe(input);
  const job work = what.job_for(input, by...);
  auto out = allocate_buffers<typename Recipe::template result<In>>(in, work.groups);
  enqueue_once({work.algorithm, work.op, options}, {in, work.groups, arrays_of(out)});
  return out;
}

/// What a recipe gives for the whole input: its `whole_result`, if that is not in buffers.
/// `Buffers` is a parameter because clang 14 substitutes this before it has checked that `Recipe` is one.
template <class Recipe, class In, class Buffers = typename Recipe::template result<In>>
struct whole_result_of {
  using type = Buffers;
};
template <class Recipe, class In, class Buffers>
requires requires { typename Recipe::template whole_result<In>; }
struct whole_result_of<Recipe, In, Buffers> {
  using type = typename Recipe::template whole_result<In>;
};

/// Gives `start` the engine's plan and the call, once that has passed every check.
template <class Result, class In, class Outputs, std::invocable<const plan_engine&, const call&> Start>
auto start_checked(const planned_ptr& plan, const In& input, const regrouping& by, const Outputs& outputs,
                   const Start& start) {
  static_assert(std::same_as<elements_t<Outputs>, stored_elements_t<Result>>,
                "wavefold: indices, counts and unsigned sums are 64-bit; give their output as a view of std::uint64_t");
  auto arrays = arrays_of(outputs);
  const auto& in = describe(input);
  const accepted checked = accept(plan, in, scalars_of(components_t<In>{}), by, arrays);
  if constexpr (output_views<Result>) {
    return start(engine_of(plan), call{checked.in(), checked.groups, arrays});
  } else {
    return start(engine_of(plan), call{checked.in(), checked.groups, with_unstored_fields<Result>(std::move(arrays))});
  }
}

}  // namespace detail

/// `Result` is what `reduce` or `evaluate` would return. A plan accepts any input of the same expression, types and
/// rank, up to the planned number of elements. It is a cheap shared handle, safe to use from several threads, and reads
/// no data when made.
template <class Result>
class plan {
 public:
  plan() = default;

  template <reduction_input In, reduction_operator Op>
  requires std::same_as<Result, result_t<In, Op>> plan(const In& input, const Op& op, const options& options = {})
      : inside_(detail::plan_reduction({detail::whole_reduction(), detail::bind_to_input<In>(op).op, options},
                                       detail::describe(input), {})) {}

  template <reduction_input In, reduction_operator Op, axes_or_segments By>
  requires std::same_as<Result, buffers_t<In, Op>> plan(const In& input, const Op& op, const By& by,
                                                        const options& options = {})
      : inside_(detail::plan_reduction({detail::reduction_by(by), detail::bind_for_buffers<In>(op), options},
                                       detail::describe(input), detail::group(detail::describe(input), by))) {}

  template <reduction_input In, reduction_operator Op>
  requires std::same_as<Result, buffers_t<In, Op>> plan(const In& input, const Op& op, const keys& by,
                                                        const options& options = {})
      : inside_(detail::plan_keyed(detail::keyed(input, op, by), options)) {}

  /// The plan of `histogram`. Edges that are in a view are read by each call, and not checked.
  template <real_input In>
  requires std::same_as<Result, buffer<std::uint64_t>> plan(const In& input, const bins& by,
                                                            const options& options = {})
      : inside_(detail::plan_keyed(detail::binned(input, by), options)) {}

  /// The same with weights. Its calls take `zip(input, weights)`.
  template <real_input In, reduction_input Weights>
  requires std::same_as<Result, weighted_t<Weights>> plan(const In& input, const bins& by, const Weights& weights,
                                                          const options& options = {})
      : inside_(detail::plan_keyed(detail::binned(input, by, weights), options)) {}

  /// The plan of a scan, a compaction or the like, such as `op::inclusive(op::sum)`.
  template <reduction_input In, std::derived_from<detail::recipe> Recipe>
  requires std::same_as<Result, typename detail::whole_result_of<Recipe, In>::type> plan(const In& input,
                                                                                         const Recipe& what,
                                                                                         const options& options = {})
      : plan(what.job_for(input), detail::describe(input), options) {}

  template <reduction_input In, std::derived_from<detail::recipe> Recipe, axes_or_segments By>
  requires std::same_as<Result, typename Recipe::template result<In>> plan(const In& input, const Recipe& what,
                                                                           const By& by, const options& options = {})
      : plan(what.job_for(input, by), detail::describe(input), options) {}

  /// With no operator it is the plan of `evaluate`, which is fastest into dense outputs.
  template <reduction_input In>
  requires std::same_as<Result, evaluated_t<In>>
  explicit plan(const In& input, const options& options = {}) : plan(input, Result{}, options) {}

  /// The plan of `assign`, which is fastest into outputs that are laid out as these are.
  template <reduction_input In, detail::output_views Outputs>
  requires std::same_as<Result, decltype(detail::buffers_for(detail::elements_t<Outputs>{}))> plan(
      const In& input, const Outputs& outputs, const options& options = {}) {
    static_assert(detail::converts(detail::components_t<In>{}, detail::elements_t<Outputs>{}));
    auto arrays = detail::arrays_of(outputs);
    inside_ = detail::plan_assignment({detail::assignment(), nullptr, options}, detail::describe(input),
                                      detail::scalars_of(detail::components_t<In>{}), arrays);
  }

  /// As `reduce` or `evaluate`. A plan uses the segment offsets or keys that it was made with, as they are now.
  template <reduction_input In>
  Result run(const In& input) const {
    return run_with(detail::describe(input), detail::scalars_of(detail::components_t<In>{}), {});
  }

  template <reduction_input In, segments_or_keys By>
  requires detail::output_views<Result> Result run(const In& input, const By& by)
  const {
    return run_with(detail::describe(input), detail::scalars_of(detail::components_t<In>{}), detail::regroup(by));
  }

  /// Leaves the result in a view, or a tuple with one for each field. It never compiles or tunes, and waits only
  /// if the host is so far ahead of a Vulkan device that its backlog would otherwise grow without bound.
  template <reduction_input In, detail::outputs_for<Result> Outputs>
  event enqueue(const In& input, const Outputs& outputs) const {
    return detail::start_checked<Result>(inside_, input, {}, outputs, start);
  }

  template <reduction_input In, segments_or_keys By, detail::outputs_for<Result> Outputs>
  event enqueue(const In& input, const By& by, const Outputs& outputs) const {
    return detail::start_checked<Result>(inside_, input, detail::regroup(by), outputs, start);
  }

  const plan_report& report() const { return engine_of(inside_).report(); }

 private:
  friend detail::internals;

  plan(const detail::job& work, const detail::input& in, const options& options)
      : inside_(detail::plan_reduction({work.algorithm, work.op, options}, in, work.groups)) {}

  static event start(const detail::plan_engine& engine, const detail::call& c) {
    return detail::internals::make<event>(engine.enqueue(c));
  }

  Result run_with(const detail::input& in, detail::scalar_list components, const detail::regrouping& by) const {
    const detail::accepted checked = detail::accept(inside_, in, components, by, {});
    if constexpr (detail::output_views<Result>) {
      auto out = detail::allocate_buffers<Result>(in, checked.groups);
      const auto arrays = detail::arrays_of(out);
      detail::fill_gaps(checked, arrays);
      engine_of(inside_).enqueue({checked.in(), checked.groups, arrays});
      return out;
    } else {
      if constexpr (detail::real_precision<Result>) {
        if (checked.groups.ranks) {  // A quantile has no state to fetch.
          const auto out = detail::allocate_buffers<buffer<Result>>(in, checked.groups);
          engine_of(inside_).enqueue({in, checked.groups, detail::arrays_of(out)});
          return out.read()[0];
        }
      }
      return detail::fetch_result<Result>([&](std::span<detail::result_field> fields) {
        engine_of(inside_).fetch(in, false, std::as_writable_bytes(fields));
      });
    }
  }

  detail::planned_ptr inside_;
};

template <reduction_input In, reduction_operator Op>
plan(const In&, const Op&, const options& = {}) -> plan<result_t<In, Op>>;
template <reduction_input In, reduction_operator Op, reduction_grouping By>
plan(const In&, const Op&, const By&, const options& = {}) -> plan<buffers_t<In, Op>>;
template <real_input In>
plan(const In&, const bins&, const options& = {}) -> plan<buffer<std::uint64_t>>;
template <real_input In, reduction_input Weights>
plan(const In&, const bins&, const Weights&, const options& = {}) -> plan<weighted_t<Weights>>;
template <reduction_input In, std::derived_from<detail::recipe> Recipe>
plan(const In&, const Recipe&, const options& = {}) -> plan<typename detail::whole_result_of<Recipe, In>::type>;
template <reduction_input In, std::derived_from<detail::recipe> Recipe, axes_or_segments By>
plan(const In&, const Recipe&, const By&, const options& = {}) -> plan<typename Recipe::template result<In>>;
template <reduction_input In>
explicit plan(const In&, const options& = {}) -> plan<evaluated_t<In>>;
template <reduction_input In, detail::output_views Outputs>
plan(const In&, const Outputs&, const options& = {})
    -> plan<decltype(detail::buffers_for(detail::elements_t<Outputs>{}))>;

}  // namespace wavefold
