// Any call with its compiling, tuning, checking and allocating done once.
#pragma once

#include "wavefold/api/planned.hpp"
#include "wavefold/calls/grouping.hpp"
#include "wavefold/calls/jobs.hpp"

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

/// Any integer is let through for a 64-bit one, to be narrowed or refused with a message.
template <class... Given, class... Wanted>
requires(sizeof...(Given) == sizeof...(Wanted)) &&
    ((std::same_as<Given, Wanted> || (std::integral<Given> && std::same_as<Wanted, u64>)) &&
     ...) void match_outputs(type_list<Given...>, type_list<Wanted...>);

template <class Outputs, class Result>
concept outputs_for = output_views<Outputs> && requires {
  detail::match_outputs(elements_t<Outputs>{}, stored_elements_t<Result>{});
};

/// Whether they may be counts in 32 bits. Only the plan can tell a count from a sum.
template <class Result, class... Given, class... Wanted>
constexpr bool may_narrow(type_list<Given...>, type_list<Wanted...>) {
  constexpr bool has_index = requires { Result::index; };
  return !has_index && ((std::same_as<Given, Wanted> || sizeof(Given) == 4) && ...);
}

inline regrouping regroup(const segments& by) { return {&internals::of(by)}; }
regrouping regroup(const std::same_as<keys> auto& by) { return {nullptr, internals::of(by)}; }

template <class Result, class... Arguments>
concept plans_as = std::same_as<Result, job_result_t<Arguments...>>;

/// Gives `start` the engine's plan and the call, once that has passed every check.
template <class Result, class In, class Outputs, std::invocable<const plan_engine&, const call&> Start>
auto start_checked(const planned_ptr& plan, const In& input, const regrouping& by, const Outputs& outputs,
                   const Start& start) {
  constexpr bool is_exact = std::same_as<elements_t<Outputs>, stored_elements_t<Result>>;
  static_assert(is_exact || may_narrow<Result>(elements_t<Outputs>{}, stored_elements_t<Result>{}),
                "wavefold: indices, counts and unsigned sums are 64-bit; give their output as a view of std::uint64_t, "
                "or that of a count or offsets in 32 bits");
  auto arrays = arrays_of(outputs);
  const auto& in = describe(input);
  const accepted checked = accept(plan, in, scalars_of(components_t<In>{}), by, arrays);
  if constexpr (!is_exact) {
    return start(*narrowing_engine_of(plan, scalars_of(stored_elements_t<Result>{}), arrays),
                 call{checked.in(), checked.groups, arrays});
  } else if constexpr (output_views<Result>) {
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

  /// The arguments are those of the plain call, with the input first. For a scan, a compaction or a selection, an
  /// object such as `op::inclusive(op::sum)` takes the operator's place. With only an input, it is the plan of
  /// `evaluate`.
  template <reduction_input In>
  requires detail::plans_as<Result, In>
  explicit plan(const In& input, const options& options = {}) : plan(options, job_for(detail::any_job{}, input)) {}

  template <reduction_input In, class What>
  requires detail::plans_as<Result, In, What> plan(const In& input, const What& what, const options& options = {})
      : plan(options, job_for(detail::any_job{}, input, what)) {}

  template <reduction_input In, class What, class By>
  requires detail::plans_as<Result, In, What, By> plan(const In& input, const What& what, const By& by,
                                                       const options& options = {})
      : plan(options, job_for(detail::any_job{}, input, what, by)) {}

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

  template <class Components>
  plan(const options& options, detail::typed_job<Result, Components> work)
      : inside_(detail::make_plan(std::move(work), detail::scalars_of(Components{}), options)) {}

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
          detail::refuse_in_capture("plan::run of a quantile", "use plan::enqueue to leave the result in a buffer");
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

template <reduction_input In>
explicit plan(const In&, const options& = {}) -> plan<detail::job_result_t<In>>;
template <reduction_input In, class What>
plan(const In&, const What&, const options& = {}) -> plan<detail::job_result_t<In, What>>;
template <reduction_input In, class What, class By>
plan(const In&, const What&, const By&, const options& = {}) -> plan<detail::job_result_t<In, What, By>>;

}  // namespace wavefold
