// Sizes have 64 bits on every host, and a pointer may have 32.
#include <doctest/doctest.h>

#include "support/devices.hpp"
#include "support/failure.hpp"

namespace wavefold::test::address_space_test {
namespace {

TEST_CASE("a host buffer that no address space holds is refused, and not cut down to its low bits") {
  const std::uint64_t count = std::uint64_t{sizeof(void*) == 4 ? 1 : 1 << 26} << 30 | 16;
  CHECK(refusal_of([&] { buffer<float>(open("host"), count); }) == errc::out_of_memory);
}

TEST_CASE("a lazy input is indexed past 32 bits on any host") {
  constexpr std::uint64_t first = std::uint64_t{5} << 32;
  const auto tail = iota<std::uint64_t>(open("host"), first + 3).slice(first, 3);
  CHECK(sum(tail) == 3 * first + 3);
}

}  // namespace
}  // namespace wavefold::test::address_space_test
