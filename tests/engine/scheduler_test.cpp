// Inputs that pass a device's limits: on a binding, an allocation, an index, a loop or the number of buffers.
#include "support/checks.hpp"
#include "support/trial.hpp"

namespace wavefold::test::scheduler_test {

TEST_CASE("inputs and outputs larger than a binding and an allocation are reduced in parts") {
  const subject tested = full_subject<one<float>, op::argmax>("argmax", {operation::argmax});
  on_every_device([&](const device& real) {
    const device dev =
        open(real.info().id, {.limits = {.buffers = 4, .binding_bytes = 1000, .allocation_bytes = 3000}});
    for (std::uint64_t seed = 0; seed < (builds_slowly(dev) ? 1U : 8U); ++seed) {
      INFO("seed ", seed);
      dice random(seed, 1000);
      trial_kind kind = trial_kind::draw(random);
      kind.most_elements = 2048;
      kind.offset_bytes = 2816;
      kind.planned = true;
      const trial cases(dev, tested, kind, brief(), random);
      for (std::uint64_t number = 0; number < 20; ++number) CHECK(cases.run(dice(seed, number)) == "");
    }
  });
}

TEST_CASE("the offsets of segments, and the edges of bins, may span allocations") {
  on_quick_devices([](const device& real) {
    if (real.info().id == "host") return;
    const device dev = open(real.info().id, {.limits = {.allocation_bytes = 256}});
    const buffer x(dev, counting<float>(100));
    const buffer offsets(dev, counting<int>(101));
    CHECK(sum(x, segments{offsets}, brief()).read() == counting<float>(100));
    CHECK(plan(x, op::sum, segments{offsets}, brief()).run(x, segments{offsets}).read() == counting<float>(100));
    CHECK(sum(x, segments{offsets.slice_axis(0, 1, 2, 90)}, brief()).read() == std::vector<float>{4095});
    CHECK(median(x, segments{offsets}, brief()).read() == counting<float>(100));
    CHECK(histogram(x, bins{x.slice_axis(0, 50, 3, 10)}, brief()).read() == std::vector<std::uint64_t>{10, 11});
  });
}

TEST_CASE("an index passes 32 bits") {
  constexpr std::uint64_t four_billion = std::uint64_t{1} << 32;
  on_every_device([&](const device& dev) {
    // Merging a piece with itself doubles it, so this takes no time on any device.
    auto zeros = reduce_partial(buffer<std::uint8_t>(dev, 4096), op::argmax, brief());
    while (zeros.count() < four_billion) zeros = merge(zeros, zeros);
    const auto tail = reduce_partial(buffer<std::uint8_t>(dev, {0, 0, 0, 0, 1}), op::argmax, brief());
    CHECK(finish(merge(zeros, tail)).index == 4294967300);
    if (dev.info().kind != device_kind::discrete_gpu || dev.info().memory_bytes < 2 * four_billion) return;
    for (const std::uint64_t binding : {0U, 1U << 24}) {
      const buffer<std::uint8_t> bytes(open(dev.info().id, {.limits = {.binding_bytes = binding}}), four_billion + 5);
      bytes.write({1}, four_billion + 4);
      CHECK(argmax(bytes).index == 4294967300);
    }
  });
}

TEST_CASE("no invocation loops for so long that a driver cuts it short") {
  // lavapipe 22 leaves every loop after 65535 iterations in all.
  const options lonely{.settings = settings{strategy::shared_memory, 1, 4, 1, 1, traversal::contiguous}};
  on_quick_devices([&](const device& dev) {
    constexpr unsigned size = 600000;
    const buffer x(dev, std::vector<float>(size, 1));
    CHECK(sum(x, lonely) == size);
    for (const unsigned width : {2U, 200U, size / 2}) {
      INFO("width ", width);
      const auto m = x.reshape({size / width, width});
      CHECK(sum(m, axes{1}, lonely).read() == std::vector(size / width, static_cast<float>(width)));
      CHECK(sum(m, axes{0}, lonely).read() == std::vector(width, static_cast<float>(m.shape()[0])));
      std::vector<unsigned> offsets;
      for (unsigned offset = 0; offset <= size; offset += width) offsets.push_back(offset);
      CHECK(sum(x, segments{buffer(dev, offsets)}, lonely).read() ==
            std::vector(size / width, static_cast<float>(width)));
    }
  });
}

TEST_CASE("a huge input is spread over many launches, with no more scratch than a small one") {
  on_quick_devices([](const device& dev) {
    if (dev.info().id == "host") return;
    const plan_report few = plan(iota<int>(dev, 1000), op::max, brief()).report();
    const plan_report many = plan(iota<int>(dev, std::uint64_t{1} << 36), op::max, brief()).report();
    CHECK(few.launches <= 2);
    CHECK(many.launches >= 64);
    CHECK(many.scratch_bytes == few.scratch_bytes);
    CHECK(many.scratch_bytes <= 1 << 20);
    CHECK(plan(iota<int>(dev, {1 << 24, 1 << 10}), op::max, axes{1}, brief()).report().scratch_bytes <= 16 << 20);
  });
}

TEST_CASE("with four buffers to a kernel any number of fields is written") {
  on_quick_devices([](const device& real) {
    if (real.info().id == "host") return;
    const device dev = open(real.info().id, {.limits = {.buffers = 4}});
    const buffer<float> x(dev, {1, 2, 3, 4});
    const auto [low, high, total, top, place] =
        reduce(x.reshape({2, 2}), op::fuse(op::minmax, op::sum, op::argmax), axes{1}, brief());
    CHECK(low.read() == std::vector<float>{1, 3});
    CHECK(total.read() == std::vector<float>{3, 7});
    CHECK(place.read() == std::vector<std::uint64_t>{1, 1});
  });
}

TEST_CASE("settings beyond any device are lowered, not refused") {
  on_quick_devices([](const device& dev) {
    const buffer x(dev, counting<float>(1000, 1));
    for (const strategy choice : strategies_of(dev)) {
      for (const unsigned size : {0U, 7U, ~0U}) {
        INFO(std::string(to_string(choice)), ", every size ", size);
        CHECK(sum(x, {.settings = settings{choice, size, size, std::min(size, 1U), size, traversal::striped, false,
                                           hybrid_order::subgroup_first, size, true, size}}) == 500500);
      }
    }
  });
}

}  // namespace wavefold::test::scheduler_test
