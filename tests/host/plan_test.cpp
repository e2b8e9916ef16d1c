// The host's reductions, through the engine's own interface, against plain loops.
#include "wavefold/host/plan.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "wavefold/host/vector_plan.hpp"

namespace wavefold::detail::host_plan_test {
namespace {

/// The sum of each element times its position, which goes wrong if either is misplaced.
class weighted_sum final : public reducer {
 public:
  weighted_sum() {
    describe("weighted", {scalar::uint64});
    indexed = true;
  }
  ir::values identity(ir::builder& b) const override { return ir::values(2, b.constant(ir::type::int64, 0)); }
  ir::values lift(const batch& items) const override {
    return {sum_of(items, [](const item& i) { return zero_extend(i.parts[0]) * zero_extend(i.position + 1); }),
            sum_of(items, [](const item& i) { return zero_extend(i.parts[0]); })};
  }
  ir::values combine(const ir::values& a, const ir::values& b) const override { return {a[0] + b[0], a[1] + b[1]}; }
  ir::values advance(const ir::values& s, ir::value count) const override { return {s[0] + s[1] * count, s[1]}; }
  ir::values finish(const ir::values& s) const override { return {s[0]}; }
};

template <class T>
array upload(const std::vector<T>& data, u64 allocation_bytes = 256) {
  host::device driver;
  device_capabilities limits;
  limits.max_allocation_bytes = allocation_bytes;
  const auto bytes = std::as_bytes(std::span(data));
  const auto stored = allocate_storage(driver, limits, bytes.size());
  stored->write(driver, 0, bytes);
  return {stored, scalar_of<T>, layout::dense({data.size()})};
}

input whole_input(const array& a) { return {nullptr, a.where.extents, {{a, &buffer_operand}}, nullptr}; }

template <class Plan, class T>
T run(const input& in, const reducer_ptr& op, u32 threads = 1) {
  result_field field;
  Plan(in, op, threads).fetch(in, false, std::as_writable_bytes(std::span(field)));
  T out;
  std::memcpy(&out, field.data(), sizeof out);
  return out;
}

template <class Plan>
std::vector<u64> weighted(const input& in, const grouping& groups) {
  const shape extents = groups.result_shape(in.extents);
  std::vector<u64> out(size_of(extents), 123);
  array output = upload(out);
  output.where = layout::dense(extents);
  Plan(in, make_reducer<weighted_sum>()).enqueue({in, groups, {&output, 1}})->wait();
  for (std::size_t i = 0; i < out.size(); ++i) std::memcpy(&out[i], host::element_of(output, i), 8);
  return out;
}

std::vector<u32> random_words(std::size_t count) {
  std::vector<u32> out(count);
  std::generate(out.begin(), out.end(), [random = std::mt19937(1)]() mutable { return static_cast<u32>(random()); });
  return out;
}

u64 weigh(std::span<const u32> data) {
  u64 total = 0;
  for (std::size_t i = 0; i < data.size(); ++i) total += data[i] * u64{i + 1};
  return total;
}

TEST_CASE_TEMPLATE("the host counts every element once, at its position, at any length", Plan, host::plan,
                   host::vector_plan) {
  for (const std::size_t n : {0U, 1U, 7U, 8U, 9U, 127U, 128U, 129U, 2047U, 2049U, 32769U, 300001U}) {
    const std::vector<u32> data = random_words(n);
    CHECK(run<Plan, u64>(whole_input(upload(data)), make_reducer<weighted_sum>()) == weigh(data));
    CHECK(run<Plan, u64>(whole_input(upload(data, 1 << 20)), make_reducer<weighted_sum>(), 3) == weigh(data));
  }
}

TEST_CASE_TEMPLATE("the host reduces any set of axes of a reversed and padded view", Plan, host::plan,
                   host::vector_plan) {
  const std::vector<u32> data = random_words(3 * 140 * 4);
  array view = upload(data);
  view.where = {2 * 560, {3, 140, 3}, {-560, 4, 1}};
  for (u32 axes = 0; axes < 8; ++axes) {
    const grouping groups{axes};
    std::vector<std::vector<u32>> members(size_of(groups.result_shape(view.where.extents)));
    for (u32 i = 0; i < 3 * 140 * 3; ++i) {
      const std::array<u32, 3> at{i / 420, i / 3 % 140, i % 3};
      u64 result = 0;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        if (!groups.reduces(axis)) result = result * view.where.extents[axis] + at[axis];
      }
      members[result].push_back(data[(2 - at[0]) * 560 + at[1] * 4 + at[2]]);
    }
    std::vector<u64> expected;
    for (const auto& group : members) expected.push_back(weigh(group));
    CHECK(weighted<Plan>(whole_input(view), groups) == expected);
  }
}

TEST_CASE_TEMPLATE("the host reduces rows and columns of any length", Plan, host::plan, host::vector_plan) {
  const std::vector<u32> data = random_words(200000);
  array view = upload(data, 1 << 20);
  for (const auto& [rows, columns] :
       {std::pair<u64, u64>{1100, 8}, {600, 300}, {3, 60000}, {40000, 5}, {17, 256}, {0, 9}}) {
    view.where = layout::dense({rows, columns});
    std::vector<u64> of_rows(rows), of_columns(columns);
    for (u64 i = 0; i < rows * columns; ++i) {
      of_rows[i / columns] += data[i] * (i % columns + 1);
      of_columns[i % columns] += data[i] * (i / columns + 1);
    }
    CHECK(weighted<Plan>(whole_input(view), {2}) == of_rows);
    CHECK(weighted<Plan>(whole_input(view), {1}) == of_columns);
  }
}

TEST_CASE_TEMPLATE("the host clamps segments and counts positions from their beginnings", Plan, host::plan,
                   host::vector_plan) {
  const std::vector<u32> data = random_words(1000);
  const auto part = [&](std::size_t first, std::size_t end) { return weigh({&data[first], end - first}); };
  const grouping groups{1, upload(std::vector<i32>{-5, 3, 3, 900, 700, 5000, 6000})};
  CHECK(weighted<Plan>(whole_input(upload(data)), groups) ==
        std::vector<u64>{part(0, 3), 0, part(3, 900), 0, part(700, 1000), 0});
}

TEST_CASE_TEMPLATE("the host maps narrow buffers, iotas and numbers", Plan, host::plan, host::vector_plan) {
  ir::builder b;
  const ir::value x = b.parameter(ir::type::int32), i = b.parameter(ir::type::int32), k = b.parameter(ir::type::int32);
  const ir::value mapped = x * i + k;
  input in = whole_input(upload(std::vector<std::int8_t>{-1, 2, -3}));
  in.operands.push_back({{nullptr, scalar::int32, {10, {3}, {2}}}, &iota_operand});
  in.operands.push_back({{nullptr, scalar::int32, {100, {3}, {0}}}, &number_operand});
  in.map = std::make_shared<ir::expression>(b.finish({&mapped, 1}));
  CHECK(run<Plan, i64>(in, op::sum.bind<i32>().op) == -10 + 24 - 42 + 300);
}

TEST_CASE_TEMPLATE("a float sum on the host is cascaded, and the same on any number of threads", Plan, host::plan,
                   host::vector_plan) {
  array tenth = upload(std::vector<float>{0.1F});
  tenth.where = {0, {300001}, {0}};
  const float alone = run<Plan, float>(whole_input(tenth), op::sum.bind<float>().op);
  CHECK(std::abs(alone / (300001 * double{0.1F}) - 1) < 8 * 0x1p-23);
  CHECK(run<Plan, float>(whole_input(tenth), op::sum.bind<float>().op, 4) == alone);
}

TEST_CASE_TEMPLATE("merging states on the host counts the later elements after the earlier", Plan, host::plan,
                   host::vector_plan) {
  const std::vector<u32> data = random_words(300);
  const reducer_ptr op = make_reducer<weighted_sum>();
  const input head = whole_input(upload(std::vector(data.begin(), data.begin() + 77)));
  const input tail = whole_input(upload(std::vector(data.begin() + 77, data.end())));
  const Plan plan(head, op);

  partial_state later{std::vector<u32>(4), 223};
  const array words = upload(later.words);
  plan.enqueue({tail, {}, {&words, 1}, true});
  std::memcpy(later.words.data(), host::element_of(words, 0), 16);

  partial_state earlier{std::vector<u32>(4), 77};
  plan.fetch(head, true, std::as_writable_bytes(std::span(earlier.words)));
  const partial_state whole = host::merge(*op, earlier, later);
  result_field field;
  host::finish(*op, whole, {&field, 1});
  CHECK(whole.count == 300);
  CHECK((field[0] | u64{field[1]} << 32) == weigh(data));
  CHECK_THROWS_AS(host::merge(*op, whole, {{1, 2}, 0}), error);
}

TEST_CASE("the host device zeroes ranges and refuses kernels") {
  host::device driver;
  const auto memory = driver.allocate(512, backend::placement::device);
  std::vector<u32> words(128, 1);
  driver.write(memory, 0, std::as_bytes(std::span(words)));
  driver.run({{{nullptr, 0, 0, 1}}, {{memory, 256, 8}}, {}}, memory, std::as_writable_bytes(std::span(words)));
  CHECK(std::accumulate(words.begin(), words.end(), 0U) == 126);
  CHECK(words[64] + words[65] == 0);
  CHECK_THROWS_AS(driver.build({}, {}), error);
}

}  // namespace
}  // namespace wavefold::detail::host_plan_test
