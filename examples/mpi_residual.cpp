// The residual of a linear system whose rows are spread over MPI ranks. It has the same bits on any number of them.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>
#include <wavefold/mpi.hpp>

namespace wf = wavefold;

constexpr std::int64_t rows = 100000;

/// A guess at x in A x = 1, where A is the (2, -1) Laplacian. It is 0 beyond both ends.
float guess(std::int64_t row) { return row < 0 || row >= rows ? 0.0F : static_cast<float>(row * 7919 % 1009) / 997.0F; }

/// Each rank takes a run of rows, and the row on either side of it.
float residual(const wf::device& dev, MPI_Comm ranks) {
  int rank = 0, size = 0;
  MPI_Comm_rank(ranks, &rank);
  MPI_Comm_size(ranks, &size);
  std::vector<float> mine;
  for (std::int64_t row = rows * rank / size - 1; row <= rows * (rank + 1) / size; ++row) mine.push_back(guess(row));
  const wf::buffer<float> x(dev, mine);
  const std::size_t count = mine.size() - 2;

  const auto r = wf::map([](auto before, auto here, auto after) { return 1.0F - ((here - before) + (here - after)); },
                         x.slice(0, count), x.slice(1, count), x.slice(2, count));
  const float squares = wf::mpi::allreduce(ranks, wf::zip(r, r), wf::op::exact_dot);
  return std::sqrt(squares);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const wf::device dev;
  const float together = residual(dev, MPI_COMM_WORLD);
  const float alone = residual(dev, MPI_COMM_SELF);
  if (rank == 0) std::printf("residual %a; on one rank %a\n", together, alone);
  MPI_Finalize();
  return together == alone && together > 0 ? 0 : 1;
}
