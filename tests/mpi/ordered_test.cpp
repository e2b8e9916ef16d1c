// Scans and order statistics over ranks, against plain loops and sorts of the whole data.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "mpi/ranks.hpp"

namespace wavefold::test {
namespace {

using std::uint64_t;

/// The same on every rank.
template <class T>
std::vector<T> drawn(std::size_t count, uint64_t spread, std::int64_t least = 0) {
  std::mt19937_64 random(count);
  std::vector<T> out;
  while (out.size() < count) out.push_back(static_cast<T>(least + static_cast<std::int64_t>(random() % spread)));
  return out;
}

TEST_CASE("a scan goes on from the ranks before") {
  const std::vector<int> data = drawn<int>(5000, 100, -50);
  std::vector<std::int64_t> sums(data.size()), earlier(data.size());
  std::inclusive_scan(data.begin(), data.end(), sums.begin(), std::plus<>(), std::int64_t{0});
  std::exclusive_scan(data.begin(), data.end(), earlier.begin(), std::int64_t{0});
  CHECK(mpi::inclusive_scan(MPI_COMM_WORLD, my_share(data), op::sum).read() == my_part(sums));
  CHECK(mpi::exclusive_scan(MPI_COMM_WORLD, my_share(data), op::sum).read() == my_part(earlier));
}

TEST_CASE("a scan's indices count through the ranks, though a rank's first element does not count") {
  std::vector<float> data = drawn<float>(1440, 1000);
  std::vector<std::uint8_t> mask(data.size());
  std::vector<uint64_t> best_before;
  uint64_t best = no_index;
  for (std::size_t i = 0; i < data.size(); ++i) {
    data[i] += static_cast<float>(i - i % 500) / 5;
    mask[i] = i % 10 != 0;
    best_before.push_back(best);
    if (mask[i] != 0 && (best == no_index || data[i] > data[best])) best = i;
  }
  const auto found = mpi::exclusive_scan(MPI_COMM_WORLD, where(my_share(data), my_share(mask)), op::argmax);
  CHECK(std::get<1>(found).read() == my_part(best_before));
}

TEST_CASE("a scan keeps the order, and an exact one is rounded once") {
  const std::vector<std::uint32_t> data = drawn<std::uint32_t>(300, 1000, 1);
  CHECK(mpi::inclusive_scan(MPI_COMM_WORLD, my_share(data), op::first).read() ==
        my_part(std::vector(data.size(), data[0])));

  const auto check_exact = [&]<class T>(T huge) {
    std::vector<T> terms(48, 1), sums(48, huge);
    terms[0] = huge;
    terms[47] = -huge;
    sums[47] = 46;
    const buffer<T> mine(devices().back(), my_part(terms));
    CHECK(mpi::inclusive_scan(MPI_COMM_WORLD, mine, op::exact_sum).read() == my_part(sums));
  };
  check_exact(0x1p60F);
  check_exact(0x1p600);
}

TEST_CASE("picks are the best of all ranks, and a tie goes to the lowest index") {
  const std::vector<float> data = drawn<float>(3000, 200);
  std::vector<uint64_t> order(data.size());
  for (const bool greatest : {true, false}) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order,
                             [&](uint64_t a, uint64_t b) { return greatest ? data[a] > data[b] : data[a] < data[b]; });
    const auto [values, indices] =
        greatest ? mpi::top_k(MPI_COMM_WORLD, my_share(data), 40) : mpi::bottom_k(MPI_COMM_WORLD, my_share(data), 40);
    CHECK(indices.read() == std::vector(order.begin(), order.begin() + 40));
    CHECK(values.read().back() == data[order[39]]);
  }
  const auto [values, indices] = mpi::top_k(MPI_COMM_WORLD, my_share<float>({-INFINITY, 2, NAN}), 5);
  CHECK(indices.read() == std::vector<uint64_t>{2, 1, 0, no_index, no_index});
  CHECK(values.read().back() == -INFINITY);
  CHECK(std::get<0>(mpi::top_k(MPI_COMM_WORLD, my_share(data), 0)).empty());
}

template <class T>
void check_quantiles(std::vector<T> data) {
  const std::vector<double> q{0, 0.25, 0.5, 0.875, 1};
  const auto found = mpi::quantiles(MPI_COMM_WORLD, my_share(data), q);
  std::ranges::sort(data, {}, [](T v) { return static_cast<double>(v); });
  for (std::size_t i = 0; i < q.size(); ++i) {
    const double place = q[i] * static_cast<double>(data.size() - 1), part = place - std::floor(place);
    const auto lower = static_cast<double>(data[static_cast<std::size_t>(place)]);
    const auto upper = static_cast<double>(data[static_cast<std::size_t>(std::ceil(place))]);
    CHECK(found[i] == static_cast<float>(lower + part * (upper - lower)));
  }
}

TEST_CASE("quantiles take a type and an interpolation") {
  const auto times = my_share<std::int64_t>({1700000007, 1700000001, 1700000005, 1700000003});
  CHECK(mpi::median<double>(MPI_COMM_WORLD, times) == 1700000004);
  CHECK(mpi::median<double>(MPI_COMM_WORLD, times, interpolation::lower) == 1700000003);
  CHECK(mpi::median<double>(MPI_COMM_WORLD, times, interpolation::nearest) == 1700000005);
  CHECK(mpi::quantile<double>(MPI_COMM_WORLD, times, 0.1, interpolation::higher) == 1700000003);
  CHECK(mpi::quantiles<double>(MPI_COMM_WORLD, times, {0, 0.1}, interpolation::midpoint) ==
        std::vector<double>{1700000001, 1700000002});
}

TEST_CASE("quantiles are those of all the elements, sorted") {
  check_quantiles(drawn<float>(2000, 1 << 24, -(1 << 23)));
  check_quantiles(drawn<std::int64_t>(500, uint64_t{1} << 46, -(std::int64_t{1} << 45)));
  check_quantiles(drawn<std::int8_t>(70, 256, -128));
  check_quantiles(std::vector{half(-2.0F), half(0.5F), half(7.0F), half(-0.25F)});
  check_quantiles(std::vector<float>(100, 7));

  const buffer<double> extremes(devices().back(), my_part<double>({INFINITY, -1e-310, 1e308, -INFINITY, -1e308}));
  CHECK(mpi::quantiles(MPI_COMM_WORLD, extremes, {0, 0.5, 0.75, 0.8}) ==
        std::vector<double>{-INFINITY, -1e-310, 1e308, INFINITY});
  CHECK(std::isnan(mpi::median(MPI_COMM_WORLD, my_share<float>({1, 2, 3, NAN}))));
  CHECK(std::isnan(mpi::quantile(MPI_COMM_WORLD, my_share<float>({}), 0.1)));
}

TEST_CASE("a failure or a disagreement in a scan or a selection reaches every rank") {
  const buffer<float> mine = my_share(drawn<float>(100, 10)), broken = is_last() ? buffer<float>() : mine;
  const errc expected = is_last() ? errc::invalid_argument : errc::remote_failure;
  CHECK(error_of([&] { mpi::inclusive_scan(MPI_COMM_WORLD, broken, op::sum); }).code() == expected);
  CHECK(error_of([&] { mpi::median(MPI_COMM_WORLD, broken); }).code() == expected);
  CHECK(error_of([&] { mpi::top_k(MPI_COMM_WORLD, mine, is_last() ? -1 : 3); }).code() == expected);
  CHECK(error_of([&] { mpi::quantile(MPI_COMM_WORLD, mine, is_last() ? 2 : 1); }).code() == expected);
  if (ranks() > 1) {
    CHECK(error_of([&] { mpi::top_k(MPI_COMM_WORLD, mine, is_last() ? 2 : 3); }).code() == errc::invalid_argument);
    CHECK(error_of([&] { mpi::quantile(MPI_COMM_WORLD, mine, is_last() ? 0 : 1); }).code() == errc::invalid_argument);
  }
  CHECK(mpi::quantile(MPI_COMM_WORLD, mine, 1) == 9);
}

}  // namespace
}  // namespace wavefold::test
