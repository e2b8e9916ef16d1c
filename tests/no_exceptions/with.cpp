// A file with exceptions, which shares its templates with one without.
#include <cstdio>

#include "no_exceptions/scenes.hpp"

namespace wavefold::test {

bool catches_bad_axis(const buffer<float>& x) {
  try {
    sum(x, axes{3});
  } catch (const error& failure) {
    return failure.code() == errc::invalid_argument;
  }
  return false;
}

void call_behind_noexcept(void (*action)(const buffer<float>&), const buffer<float>& x) {
  try {
    [&]() noexcept { action(x); }();
  } catch (...) {
    std::printf("escaped;");
  }
}

void throw_something_else() { throw std::runtime_error("not the library's"); }

}  // namespace wavefold::test
