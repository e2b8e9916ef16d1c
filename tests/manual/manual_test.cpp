// The code that the manual quotes, with its answers checked.
#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "support/devices.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wf = wavefold;

namespace wavefold::detail::manual_test {
namespace {

class even_reducer final : public reducer {
 public:
  explicit even_reducer(scalar from) { describe("evens", {scalar::uint64}, from); }

  ir::values identity(ir::builder& b) const override { return {b.constant(ir::type::int64, 0)}; }
  ir::values lift(const batch& items) const override {
    return {zero_extend(sum_of(items, [](const item& i) { return as_word((i.parts[0] & 1) == 0); }))};
  }
  ir::values combine(const ir::values& a, const ir::values& b) const override { return {a[0] + b[0]}; }
};

reducer_ptr make_evens(scalar_list from, scalar_list /*to*/) { return make_reducer<even_reducer>(from[0]); }

constexpr built_in<make_evens, gives::count> evens{};

TEST_CASE("the manual's new operator runs with no other change") {
  for (const device& dev : test::devices("vulkan")) CHECK(reduce(iota<int>(dev, 1001), evens) == 501);
}

}  // namespace
}  // namespace wavefold::detail::manual_test

TEST_CASE("the manual's devices open") {
  std::vector<std::string> ids;
  // clang-format off
  for (const wf::device_info& d : wf::list_devices()) ids.push_back(d.id);  // "opencl:0", "vulkan:0", "host"
  const wf::device best;          // WAVEFOLD_DEVICE overrides
  const wf::device host("host");  // an id, a back end, or "opencl:<part of a name>"
  // clang-format on
  CHECK(std::count(ids.begin(), ids.end(), best.info().id) == 1);
  CHECK(ids.back() == host.info().id);
}

TEST_CASE("the reference's calls give what it says") {
  const std::size_t rows = 3, columns = 3, n = rows * columns;
  std::vector<float> host_vector(n);
  std::iota(host_vector.begin(), host_vector.end(), 0.0f);
  const wf::device dev = wf::test::open("host");

  const wf::buffer<float> x(dev, host_vector), y(dev, n), z(dev, {1.0f, 2.0f});
  y.write(host_vector);
  const std::vector<float> back = y.read();
  const wf::view<float> odd = x.slice(1, n / 2, 2);
  const auto matrix = x.reshape({rows, columns});
  const auto transposed = x.strided(0, {columns, rows}, {1, columns});
  CHECK(back == host_vector);
  CHECK(z.size() == 2);
  CHECK(odd.read() == std::vector<float>{1, 3, 5, 7});
  CHECK(transposed.read() == std::vector<float>{0, 3, 6, 1, 4, 7, 2, 5, 8});

  y.write({4.0f}, 8);
  const auto ids = wf::iota<std::uint32_t>(dev, n);
  const auto gap = wf::map([](auto a, auto b, auto k) { return k * wf::abs(a - b); }, x, y, 0.5f);
  const auto both = wf::zip(x, y);

  const float total = wf::sum(x), product = wf::dot(x, y), worst = wf::max(gap);
  const auto [value, index] = wf::argmax(x);
  const std::uint32_t wrapped = wf::sum<std::uint32_t>(ids);
  const float forced = wf::sum(x, {.strategy = wf::strategy::shared_memory});
  CHECK(std::vector{total, product, worst, value, forced} == std::vector<float>{36, 172, 2, 8, 36});
  CHECK(std::vector<std::uint64_t>{index, wrapped} == std::vector<std::uint64_t>{8, 36});

  const auto [lo, hi, sum] = wf::reduce(x, wf::op::fuse(wf::op::min, wf::op::max, wf::op::sum));
  const auto best = wf::reduce(x, wf::op::skip_nan(wf::op::argmax));
  const float root = wf::reduce(x, wf::op::then(wf::op::sum, [](auto t) { return wf::sqrt(t); }));
  const auto parity = wf::reduce(ids, wf::op::custom(0u, [](auto a, auto b) { return a ^ b; }));
  CHECK(std::vector{lo, hi, sum, best.value, root} == std::vector<float>{0, 8, 36, 8, 6});
  CHECK(parity == 8);

  const wf::buffer<float> query(dev, {1.0f, 0.0f, 2.0f});
  const wf::buffer<std::uint32_t> offsets(dev, {0, 2, 3});
  const wf::buffer<float> per_row = wf::sum(matrix, wf::axes{1}), scores = wf::dot(matrix, query, wf::axes{1});
  const auto [values, indices] = wf::argmax(matrix, wf::axes{1});
  const auto [lows, highs] = wf::minmax(matrix, wf::segments{offsets});
  CHECK(per_row.read() == std::vector<float>{3, 12, 21});
  CHECK(scores.read() == std::vector<float>{4, 13, 22});
  CHECK(values.read() == std::vector<float>{2, 5, 8});
  CHECK(indices.read() == std::vector<std::uint64_t>{2, 2, 2});
  CHECK(lows.read() == std::vector<float>{0, 1, 2, 6, 7, 8});
  CHECK(highs.read() == std::vector<float>{3, 4, 5, 6, 7, 8});

  const wf::buffer<float> out(dev, 4);
  const wf::plan plan(both, wf::op::dot);  // wf::plan<float>
  const float now = plan.run(both);
  const wf::event done = plan.enqueue(both, out.slice(3, 1));
  done.wait();
  CHECK(out.read() == std::vector<float>{0, 0, 0, now});
  CHECK(now == 172);
}

TEST_CASE("the reference's element-wise calls give what it says") {
  const wf::device dev = wf::test::open("host");
  const wf::buffer<float> x(dev, {1.0f, 2.0f, 3.0f, 6.0f}), p(dev, {1.0f, 0.0f, 1.0f, 0.0f});
  const auto matrix = x.reshape({2, 2});
  const float alpha = 2;

  const auto means = wf::mean(matrix, wf::axes{1}.keep());
  const wf::buffer<float> centred = wf::evaluate(wf::map([](auto v, auto m) { return v - m; }, matrix, means));
  wf::assign(x, wf::map([](auto a, auto b, auto k) { return a + k * b; }, x, p, alpha));
  CHECK(centred.read() == std::vector<float>{-0.5, 0.5, -1.5, 1.5});
  CHECK(x.read() == std::vector<float>{3, 2, 5, 6});
}

TEST_CASE("the reference's choices give what it says") {
  const wf::device dev = wf::test::open("host");
  const wf::buffer<float> x(dev, {1.0f, 2.0f, 4.0f}), values(dev, {5.0f, 7.0f});
  const wf::buffer<std::uint32_t> count(dev, {2}), columns(dev, {2, 0}), rows(dev, {0, 1, 2});

  const float large = wf::mean(wf::where(x, wf::map([](auto v) { return v > 1; }, x)));
  const float live = wf::sum(wf::first_n(x, count));
  const wf::buffer<float> product = wf::dot(values, wf::gather(x, columns), wf::segments{rows});  // CSR times x
  CHECK(std::vector{large, live} == std::vector<float>{3, 3});
  CHECK(product.read() == std::vector<float>{20, 7});
}
