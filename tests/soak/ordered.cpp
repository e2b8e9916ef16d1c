#include "soak/ordered.hpp"

#include <stdexcept>

namespace wavefold::test {
namespace {

using std::uint64_t;
using numbers = std::vector<uint64_t>;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string(what) + " is wrong");
}

}  // namespace

void scans_past_32_bits(const device& dev, unsigned shrink) {
  const uint64_t size = (uint64_t{1} << (32 - shrink)) + 5;
  const buffer<std::uint8_t> bytes(dev, size);
  bytes.write({1}, 7);
  bytes.write({2, 3}, size - 3);
  const auto [keys, bounds] = runs(bytes);
  require(bounds.read() == numbers{0, 7, 8, size - 3, size - 2, size - 1, size}, "a bound of the runs");
  require(reduce(bytes.slice(0, size - 1), op::last) == 3, "the last element");

  // Each result is checked where it is made, since they would fill 32 GiB.
  const auto is_own_index =
      op::then(op::fuse(op::argmax, op::max), [](auto at, auto most) { return at.index + 9 == most; });
  const auto places = map([](auto i) { return i + 9; }, iota<uint64_t>(dev, size));
  require(all(inclusive_scan(places, is_own_index)), "an index of the running maximum");

  const auto index_residue = op::then(op::argmax, [](auto at) { return cast<std::uint8_t>(at.index % 251); });
  const buffer<uint64_t> offsets(dev, {0, 9, size});
  require(inclusive_scan(bytes, index_residue, segments{offsets}).slice(size - 1, 1).read()[0] == (size - 11) % 251,
          "the index within a segment");

  plan(bytes, op::inclusive(op::sum_as<std::uint8_t>)).enqueue(bytes, bytes);
  require(sum(bytes) == size - 10 + 3 + 6 + 6, "the scan in place");
  const buffer<std::uint8_t> kept(dev, size);
  const buffer<uint64_t> count(dev, 1);
  plan(bytes, op::compact).enqueue(bytes, std::tuple{kept, count});
  require(count.read()[0] == size && sum(kept) == sum(bytes), "the compaction");
}

void selections_past_32_bits(const device& dev, unsigned shrink) {
  const uint64_t size = (uint64_t{1} << (32 - shrink)) + 5;
  const buffer<std::uint8_t> bytes(dev, size);
  bytes.write({1}, 7);
  bytes.write({3, 2, 3}, size - 3);
  require(std::get<1>(top_k(bytes, 6)).read() == numbers{size - 3, size - 1, size - 2, 7, 0, 1},
          "an index of the picks");
  require(quantiles(bytes, {0.5, 1}) == std::vector{0.0F, 3.0F}, "a quantile of the bytes");
  const auto centred = map([](auto i, auto half) { return i - half; }, iota<std::int64_t>(dev, size), size / 2 - 9);
  require(median(map([](auto i) { return cast<std::int64_t>(i); }, centred)) == 9, "the median of a count");
}

void repeated_scans(const device& dev, unsigned shrink) {
  const uint64_t size = uint64_t{1} << (25 - shrink);
  const buffer<float> x =
      evaluate(map([](auto i) { return cast<float>(i * 2654435761U) * 0x1p-32F; }, iota<unsigned>(dev, size)));
  const plan running(x, op::inclusive(op::sum));
  const buffer<float> first = running.run(x), again(dev, size);
  for (unsigned run = 0; run < 10000U >> shrink / 2; ++run) {
    running.enqueue(x, again);
    require(!any(map([](auto a, auto b) { return a != b; }, first, again)), "a repeated scan");
  }
}

}  // namespace wavefold::test
