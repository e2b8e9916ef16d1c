// The host suite: the `host` device on one core and on two, beside the standard algorithms.
#include <numeric>

#include "compare/on_cores.hpp"
#include "compare/reference.hpp"

namespace wavefold::bench {
namespace {

/// `ours` takes two views of the inputs, and `theirs` two spans.
template <class Ours, class Theirs>
struct host_case {
  std::string name;
  u64 inputs;
  Ours ours;
  std::string routine;
  Theirs theirs;
  double most_time;  ///< Ours on one core, over theirs.
  std::function<answer()> reference;
  double least_gain = 1.6;  ///< Of two cores over one.
};

template <class Ours, class Theirs>
void add_rows(std::vector<row>& rows, const operand& x, const operand& y, const host_case<Ours, Theirs>& work) {
  const u64 count = x.data->count();
  const auto peers = [=] {
    const std::span a(on_host<float>(x), count);
    const std::span b(on_host<float>(y), count);
    contender entry = enter_on_cores(1, [a, b, theirs = work.theirs] { return theirs(a, b); });
    entry.library = standard;
    entry.variant = work.routine;
    return std::vector{entry};
  };
  const auto add = [&](const std::string& name, int cores, const target& goal) {
    const auto ours = [=, call = work.ours](const device& dev, const options&) {
      const view<float> a = on_device<float>(dev, x, count);
      const view<float> b = on_device<float>(dev, y, count);
      return planned{enter_on_cores(cores, [=] { return call(a, b); })};
    };
    rows.push_back({.name = name,
                    .bytes = work.inputs * count * sizeof(float),
                    .ours = ours,
                    .reference = work.reference,
                    .targets = {goal},
                    .scratch_limit = no_scratch_limit,
                    .peer_tolerance = 0.1,  // One float that adds up 2^24 terms is a few percent off.
                    .host_peers = peers});
  };
  const std::string on_one = "one_core/" + work.name;
  const bool judged = count == u64{1} << 24;
  add(on_one, 1, {.least = 1 / work.most_time, .library = standard, .anywhere = judged});
  if (std::thread::hardware_concurrency() < 2) return;
  add("two_cores/" + work.name, 2,
      {.least = work.least_gain, .library = our_library, .row = on_one, .anywhere = judged});
}

template <class Ours, class Theirs, class Reference>
host_case(const char*, int, Ours, const char*, Theirs, double, Reference, double = 0) -> host_case<Ours, Theirs>;

using float_span = std::span<const float>;

float standard_sum(float_span a, float_span /*b*/) { return std::reduce(a.begin(), a.end()); }
float standard_dot(float_span a, float_span b) { return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F); }

arg_result<float> standard_argmax(float_span a, float_span /*b*/) {
  const auto found = std::ranges::max_element(a);
  return {*found, static_cast<u64>(found - a.begin())};
}

float looped_gaps(float_span a, float_span b) {
  float total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) total += std::fabs(a[i] - b[i]);
  return total;
}

/// Each loop writes into memory that it keeps, as our pool does. It runs in `double` for the reference.
template <class Result, class Ours, class Loop>
void add_looped_rows(std::vector<row>& rows, const operand& x, const operand& y, const char* name, u64 inputs,
                     Ours ours, Loop loop) {
  const u64 count = x.data->count();
  const auto theirs = [=, out = std::make_shared<std::vector<Result>>()](float_span a, float_span b) {
    out->resize(count);
    return loop(a, b, std::span(*out));
  };
  const auto reference = [=] {
    std::vector<double> out(count);
    const std::span<double> all =
        loop(float_span(on_host<float>(x), count), float_span(on_host<float>(y), count), std::span(out));
    return answer{{tabulate_sample(all.size(), [&](u64 i) { return all[i]; })}};
  };
  add_rows(rows, x, y, host_case<Ours, decltype(theirs)>{name, inputs, ours, "loop", theirs, 3, reference, 1.5});
}

constexpr auto index_of = [](auto v, auto count) { return cast<std::uint32_t>(v * count); };

/// The algorithms other than plain reductions. Keys, masks and indices are made from the second input.
void add_algorithms(std::vector<row>& rows, const operand& x, const operand& y) {
  const auto add = [&]<class Result>(const char* name, u64 inputs, Result, auto ours, auto loop) {
    add_looped_rows<Result>(rows, x, y, name, inputs, ours, loop);
  };
  static constexpr auto is_chosen = [](auto v) { return v < 0.5F; };
  const auto cleared = [](auto out, std::size_t count) {
    return std::ranges::fill(out.first(count), 0), out.first(count);
  };
  add(
      "keys", 2, 0.0F,
      [](const auto& a, const auto& b) {
        return sum(a, keys{map(index_of, b, 1024.0F), 1024});
      },
      [=](float_span a, float_span b, auto room) {
        const auto out = cleared(room, 1024);
        for (std::size_t i = 0; i < a.size(); ++i) out[static_cast<std::uint32_t>(b[i] * 1024)] += a[i];
        return out;
      });
  add(
      "histogram", 1, u64{0},
      [](const auto& a, const auto&) {
        return histogram(a, bins{1024, 0, 1});
      },
      [=](float_span a, float_span, auto room) {
        const auto out = cleared(room, 1024);
        for (const float v : a) {
          if (v >= 0 && v <= 1) ++out[std::min(static_cast<std::uint32_t>(v * 1024), 1023U)];
        }
        return out;
      });
  add(
      "scan", 2, 0.0F, [](const auto& a, const auto&) { return inclusive_scan(a, op::sum); },
      [](float_span a, float_span, auto out) {
        std::inclusive_scan(a.begin(), a.end(), out.begin(), std::plus(), typename decltype(out)::value_type{0});
        return out;
      });
  add(
      "compact", 2, 0.0F, [](const auto& a, const auto& b) { return compact(where(a, map(is_chosen, b))); },
      [](float_span a, float_span b, auto out) {
        std::size_t kept = 0;
        for (std::size_t i = 0; i < a.size(); kept += is_chosen(b[i++]) ? 1U : 0U) out[kept] = a[i];
        return out.first(kept);
      });
  add(
      "mask", 2, 0.0F, [](const auto& a, const auto& b) { return sum(where(a, map(is_chosen, b)), axes{0}); },
      [=](float_span a, float_span b, auto out) {
        typename decltype(out)::value_type total = 0;
        for (std::size_t i = 0; i < a.size(); ++i) total += static_cast<float>(is_chosen(b[i])) * a[i];
        return out[0] = total, out.first(1);
      });
  add(
      "gather", 2, 0.0F, [](const auto& a, const auto& b) { return evaluate(gather(a, map(index_of, b, 65536.0F))); },
      [](float_span a, float_span b, auto out) {
        for (std::size_t i = 0; i < b.size(); ++i) out[i] = a[static_cast<std::uint32_t>(b[i] * 65536)];
        return out;
      });
  add(
      "top_k", 1, 0.0F, [](const auto& a, const auto&) { return std::get<0>(top_k(a, 100)); },
      [](float_span a, float_span, auto out) {
        std::partial_sort_copy(a.begin(), a.end(), out.begin(), out.begin() + 100, std::greater());
        return out.first(100);
      });
  add(
      "median", 1, 0.0F, [](const auto& a, const auto&) { return median(a, axes{0}); },
      [](float_span a, float_span, auto out) {
        const auto middle = std::ranges::copy(a, out.begin()).out - std::ssize(a) / 2;
        std::nth_element(out.begin(), middle, out.end());
        return out[0] = (*middle + *std::max_element(out.begin(), middle)) / 2, out.first(1);
      });
}

}  // namespace

std::vector<row> host_suite(const workload& shared) {
  const u64 count = std::min(shared.count, u64{1} << 24);
  const operand x{uniform<float>(count, 16)};
  const operand y{uniform<float>(count, 17)};
  const auto our_sum = [](const auto& a, const auto&) { return sum(a); };
  const auto our_dot = [](const auto& a, const auto& b) { return dot(a, b); };
  const auto our_argmax = [](const auto& a, const auto&) { return argmax(a); };
  const auto our_gaps = [](const auto& a, const auto& b) {
    return sum(map([](auto u, auto v) { return abs(u - v); }, a, b));
  };
  const auto gaps_reference = [=] {
    const auto gap = [a = on_host<float>(x), b = on_host<float>(y)](u64 i) { return std::fabs(a[i] - b[i]); };
    return answer{{{parallel_sum(count, gap)}}};
  };
  std::vector<row> rows;
  add_rows(rows, x, y, host_case{"sum", 1, our_sum, "reduce", standard_sum, 1.5, sum_reference<float>(x, count)});
  add_rows(rows, x, y, host_case{"dot", 2, our_dot, "transform_reduce", standard_dot, 1.5, dot_reference(x, y, count)});
  add_rows(rows, x, y,
           host_case{"argmax", 1, our_argmax, "max_element", standard_argmax, 1.5, argmax_reference(x, 1, count)});
  add_rows(rows, x, y, host_case{"map", 2, our_gaps, "loop", looped_gaps, 4.0, gaps_reference});
  add_algorithms(rows, x, y);
  return rows;
}

}  // namespace wavefold::bench
