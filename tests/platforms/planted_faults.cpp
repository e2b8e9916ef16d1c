// Assumptions that each hold on x86-64 Linux with lavapipe, and that one of CI's other platforms must expose.
#include <doctest/doctest.h>

#include <limits>
#include <string>

#include "support/devices.hpp"

namespace wavefold::test {
namespace {

TEST_SUITE("planted" * doctest::skip()) {
  TEST_CASE("x86_32: a size holds 4 GiB") { CHECK(std::numeric_limits<std::size_t>::digits > 32); }

  TEST_CASE("aarch64: char is signed") { CHECK(std::numeric_limits<char>::is_signed); }

  TEST_CASE("windows: long has 64 bits") { CHECK(std::numeric_limits<unsigned long>::digits == 64); }

  TEST_CASE("libcxx: a string takes 32 bytes") { CHECK(sizeof(std::string) == 32); }

  TEST_CASE("swiftshader: every Vulkan device has double") {
    for (const device& dev : devices("vulkan")) CHECK(sum(buffer<double>(dev, {1.0, 2.0})) == 3);
  }
}

}  // namespace
}  // namespace wavefold::test
