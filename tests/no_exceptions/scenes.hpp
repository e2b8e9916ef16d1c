// What the file with exceptions offers the file without.
#pragma once

#include <wavefold/wavefold.hpp>

namespace wavefold::test {

/// Sums along an axis that is not there, and tells whether that threw the right error.
bool catches_bad_axis(const buffer<float>& x);
/// Calls `action` from inside a `try`, by way of a `noexcept` function.
void call_behind_noexcept(void (*action)(const buffer<float>&), const buffer<float>& x);
[[noreturn]] void throw_something_else();

}  // namespace wavefold::test
