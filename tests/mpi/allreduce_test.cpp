// Reductions over ranks that take turns among the devices, against plain loops over the whole data.
#include <doctest/doctest.h>

#include <numeric>

#include "mpi/ranks.hpp"
#include "ops/exact_cases.hpp"

namespace wavefold::test {
namespace {

TEST_CASE("indices count through the ranks in order, and a tie goes to the first") {
  for (const std::size_t peak : {0U, 62U, 300U, 999U}) {
    std::vector<float> data(1000, 1);
    data[peak] = data.back() = 7;
    const auto [value, index] = mpi::allreduce(MPI_COMM_WORLD, my_share(data), op::argmax);
    CHECK(value == 7);
    CHECK(index == peak);
  }
}

TEST_CASE("indices follow the communicator's order, not the world's") {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, static_cast<int>(ranks() - rank()), &reversed);
  const buffer<float> mine(my_device(), {0.0F, rank() == 0 ? 7.0F : 1.0F});
  CHECK(mpi::allreduce(reversed, mine, op::argmax).index == 2 * ranks() - 1);
  MPI_Comm_free(&reversed);
}

TEST_CASE("an operator that does not commute meets the ranks in order") {
  std::vector<int> data(1000);
  std::iota(data.begin(), data.end(), 1);
  CHECK(mpi::allreduce(MPI_COMM_WORLD, my_share(data), op::fuse(op::first, op::last)) == std::tuple{1, 1000});
}

TEST_CASE("states are merged before they are finished, whatever the operator") {
  std::vector<std::int32_t> data(1001);
  std::iota(data.begin(), data.end(), -300);
  const auto [total, range, spread, length, parity, doubled] = mpi::allreduce(
      MPI_COMM_WORLD, my_share(data),
      op::fuse(op::sum, op::minmax, op::moments, op::norm2, op::custom(0, [](auto a, auto b) { return a ^ b; }),
               op::then(op::max, [](auto m) { return m * 2; })));
  const auto [low, high] = range;
  CHECK(total == 200200);
  CHECK(low == -300);
  CHECK(high == 700);
  CHECK(spread.count == 1001);
  CHECK(spread.variance() == doctest::Approx(83500));
  CHECK(length == doctest::Approx(std::sqrt(std::inner_product(data.begin(), data.end(), data.begin(), 0.0))));
  CHECK(parity == std::accumulate(data.begin(), data.end(), 0, std::bit_xor()));
  CHECK(doubled == 1400);
}

TEST_CASE("statistics keep their range and their digits across ranks") {
  const auto over_ranks = [](const auto& whole, const auto& op) {
    return mpi::allreduce(MPI_COMM_WORLD, my_share(whole), op);
  };
  const auto ratio_of_one = doctest::Approx(1).epsilon(3e-7);
  std::vector<float> data(4096, 1);
  data[0] = 1e9F;
  CHECK(over_ranks(data, op::moments).mean / ((1e9 + 4095) / 4096) == ratio_of_one);
  CHECK(over_ranks(std::vector{1000000001, 1000000002, 1000000003}, op::sample_variance) == ratio_of_one);
  CHECK(over_ranks(std::vector{1000000001, -1000000000}, op::mean) == 0.5F);
  CHECK(over_ranks(std::vector(3, 3e38F), op::mean) / 3e38F == ratio_of_one);
  CHECK(over_ranks(std::vector{0x1p100F, 0x1p100F, 0x1p100F, 0x1p-100F, 0x1p-100F, 0x1p-99F}, op::product) == 2);
  CHECK(over_ranks(std::vector{1e-25F, 1e-25F, -1e-25F, -1e-25F}, op::stddev) / 1e-25F == ratio_of_one);
  CHECK(over_ranks(std::vector{0.0F, -20.0F}, op::logsumexp) / std::log1p(std::exp(-20.0)) == ratio_of_one);
}

TEST_CASE("an exact sum has the same bits on any number of ranks") {
  std::mt19937_64 random(8);
  for (int trial = 0; trial < 10; ++trial) {
    const std::vector<float> data = ill_conditioned<float>(random, 500).x;
    CHECK(exact_bits(mpi::allreduce(MPI_COMM_WORLD, my_share(data), op::exact_sum)) == exact_reference<float>(data));
  }
}

TEST_CASE("ranks that are all empty give the identity") {
  CHECK(mpi::allreduce(MPI_COMM_WORLD, my_share(std::vector<float>()), op::argmax).index == no_index);
}

TEST_CASE("a rank may merge pieces of its own first") {
  const buffer<float> first(my_device(), {1.0F, 2.0F}), second(my_device(), {is_last() ? 9.0F : 0.0F});
  const auto mine = merge(reduce_partial(first, op::argmax), reduce_partial(second, op::argmax));
  CHECK(mpi::allreduce(MPI_COMM_WORLD, mine).index == 3 * ranks() - 1);
}

TEST_CASE("a failure on one rank is an error on all, and the next call works") {
  const buffer<float> x(open("host"), {1.0F});
  const options options{.strategy = is_last() ? strategy::hybrid : strategy::automatic};
  const error refused = error_of([&] { mpi::allreduce(MPI_COMM_WORLD, x, op::sum, options); });
  CHECK(refused.code() == (is_last() ? errc::unsupported : errc::remote_failure));
  const std::string message = refused.what();
  CHECK(message.find("hybrid") != std::string::npos);
  CHECK((message.find("rank " + std::to_string(ranks() - 1)) != std::string::npos) == !is_last());

  const partial<float> mine = is_last() ? partial<float>() : reduce_partial(x, op::sum);
  CHECK(error_of([&] { mpi::allreduce(MPI_COMM_WORLD, mine); }).code() ==
        (is_last() ? errc::invalid_argument : errc::remote_failure));
  CHECK(mpi::allreduce(MPI_COMM_WORLD, x, op::sum) == static_cast<float>(ranks()));
}

TEST_CASE("ranks that disagree on the operator all get an error") {
  const buffer<float> x(open("host"), {1.0F});
  for (const partial<float>& other : {reduce_partial(x, op::product), reduce_partial(x, op::exact_sum)}) {
    const errc code =
        error_of([&] { mpi::allreduce(MPI_COMM_WORLD, is_last() ? other : reduce_partial(x, op::sum)); }).code();
    CHECK(code == (ranks() > 1 ? errc::invalid_argument : errc{}));
  }
}

TEST_CASE("results by key, in bins and along axes span the ranks") {
  std::vector<float> data(1000, 1);
  std::vector<int> labels(1000);
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = static_cast<int>(i % 2);
  data[0] = 0x1p60F;
  data[998] = -0x1p60F;
  data[701] = 2;
  const buffer<float> x = my_share(data);
  const keys by{my_share(labels), 3};
  CHECK(mpi::allreduce(MPI_COMM_WORLD, x, op::exact_sum, by).read() == std::vector<float>{498, 501, 0});
  const auto [peaks, where] = mpi::allreduce(MPI_COMM_WORLD, x, op::argmax, by);
  CHECK(where.read() == std::vector<std::uint64_t>{0, 701, no_index});
  CHECK(mpi::allreduce(MPI_COMM_WORLD, x, bins{2, 0, 4}).read() == std::vector<std::uint64_t>{997, 1});
  CHECK(mpi::allreduce(MPI_COMM_WORLD, x, bins{2, 0, 4}, x).read() == std::vector<float>{997, 2});
  const auto [lows, rows] = mpi::allreduce(MPI_COMM_WORLD, x.strided(0, {x.size(), 2}, {1, 0}), op::argmin, axes{0});
  CHECK(rows.read() == std::vector<std::uint64_t>{998, 998});
  const errc code = error_of([&] { mpi::allreduce(MPI_COMM_WORLD, x, bins{is_last() ? 3 : 2, 0, 4}); }).code();
  CHECK(code == (ranks() > 1 ? errc::invalid_argument : errc{}));
  CHECK(error_of([&] { mpi::allreduce(MPI_COMM_WORLD, x, bins{2, 0, is_last() ? 100 : 10}); }).code() == code);
}

TEST_CASE("a null communicator is refused") {
  const buffer<float> x(open("host"), {1.0F});
  CHECK(error_of([&] { mpi::allreduce(MPI_COMM_NULL, x, op::sum); }).code() == errc::invalid_argument);
}

}  // namespace
}  // namespace wavefold::test
