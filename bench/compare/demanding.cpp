// The demanding suite: plain calls that huge results, short rows or arithmetic make hard to keep fast.
#include "compare/random_case.hpp"

namespace wavefold::bench {
namespace {

/// The plan of a call whose result has the input's size.
template <class... What>
alternative plan_of(u64 count, What... what) {
  const auto make = [=](const device& dev, const options& chosen) {
    const auto uniform = [](auto i) { return cast<float>(hashed(i, 0U) >> 8) * 0x1p-24F; };
    const buffer<float> x = evaluate(map(uniform, iota<std::uint32_t>(dev, count))), out(dev, count);
    const auto call = [x, out, ready = plan(x, what..., chosen)] {
      ready.enqueue(x, out);
      return std::vector<any_field>{out};
    };
    return enter_call(dev, {call, count * sizeof(float)});
  };
  return {"its plan", make};
}

}  // namespace

std::vector<row> demanding_suite(const workload& shared) {
  const u64 count = shared.count;
  std::vector<row> rows;
  const auto add = [&](const random_case& c, std::vector<target> targets) -> row& {
    row& added = rows.emplace_back(row_of(c, "case/demanding"));
    added.targets = std::move(targets);
    return added;
  };
  const target pytorch{0.9, "PyTorch"}, its_plan{0.95, "its plan"};
  add({"evaluate", 0, "float32", "plain", {count}, "dense", "whole"}, {its_plan}).alternatives = {plan_of(count)};
  add({"cumsum", 0, "float32", "plain", {count}, "dense", "whole"}, {its_plan}).alternatives = {
      plan_of(count, op::inclusive(op::sum))};
  for (const u64 length : {3U, 9U, 20U, 32U}) {
    for (const auto& [job, k] : {std::pair("median", 0U), {"quantile", 0U}, {"top_k", 2U}}) {
      add({job, k, "float32", "plain", {count / 4 / length, length}, "dense", "axes", {1}},
          {shared.share_of_flat_sum(0.5)});
      add({job, k, "float32", "plain", {length, count / 4 / length}, "dense", "axes", {0}},
          {shared.share_of_flat_sum(0.5)});
    }
  }
  for (const u64 length : {100U, 250U, 1000U, 6000U}) {
    for (const auto& [job, k] : {std::pair("median", 0U), {"top_k", 8U}}) {
      add({job, k, "float32", "plain", {count / 4 / length, length}, "dense", "axes", {1}}, {pytorch});
      add({job, k, "float32", "plain", {length, count / 4 / length}, "dense", "axes", {0}}, {pytorch});
    }
  }
  add({"evaluate", 0, "float16", "gelu", {count / 4}, "dense", "whole"}, {pytorch});
  add({"logcumsumexp", 0, "float32", "plain", {count / 8 / 2048, 2048}, "dense", "axes", {1}}, {pytorch});
  for (const int axis : {0, 1})
    add({"gaussians", 0, "float32", "plain", {u64{4} << shared.size / 2}, "dense", "axes", {axis}}, {pytorch});
  for (const char* job : {"read", "write"}) add({job, 0, "float32", "plain", {count}, "dense", "whole"}, {pytorch});
  return rows;
}

}  // namespace wavefold::bench
