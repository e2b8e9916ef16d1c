// Runs the MPI tests on every rank, after checking what a call outside MPI's lifetime does.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <wavefold/mpi.hpp>

namespace {

bool refuses_without_mpi() {
  try {
    const wavefold::buffer<float> x(wavefold::device("host"), {1.0F});
    wavefold::mpi::allreduce(MPI_COMM_WORLD, x, wavefold::op::sum);
  } catch (const wavefold::error& e) {
    return e.code() == wavefold::errc::invalid_argument;
  }
  std::puts("allreduce ran without MPI");
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  if (!refuses_without_mpi()) return 1;
  MPI_Init(&argc, &argv);
  const int status = doctest::Context(argc, argv).run();
  MPI_Finalize();
  return refuses_without_mpi() ? status : 1;
}
