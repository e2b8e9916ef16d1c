// What every operator must give, by plain loops in long double or MPFR. It includes nothing of the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace wavefold::test {

/// Holds a value of any element type exactly.
struct wide {
  long double re = 0;
  long double im = 0;
};
using wides = std::vector<wide>;

/// How an element is stored.
struct format {
  enum { signed_integer, unsigned_integer, real, complex } kind;
  std::size_t bytes;
  int digits;  ///< Binary, of one part.

  bool integer() const { return kind < real; }
  bool double_precision() const { return !integer() && digits == 53; }
  std::string name() const;
  /// The limits of an integer, and otherwise the infinities.
  long double lowest() const;
  long double highest() const;
  long double least_positive() const;

  /// Integers wrap. The 16-bit floats drop the digits that they have no room for.
  void store(wide value, std::byte* to) const;
  wide load(const std::byte* from) const;
};

enum class operation {
  sum,
  sum_as_uint32,
  product,
  min,
  max,
  argmin,
  argmax,
  any,
  all,
  count_nonzero,
  norm1,
  norm2,
  norm_inf,
  mean,
  mean_as_double,
  moments,
  moments_as_double,
  variance,
  stddev,
  sample_variance,
  sample_stddev,
  logsumexp,
  exact_sum,
  exclusive_or,
  dot,
  dotc,
  exact_dot,
  covariance,
  largest_gap,  ///< The maximum of 2 |a - b|.
};

/// One field of a result. Any NaN matches a NaN.
struct expectation {
  wide value;
  long double tolerance = 0;
  bool signed_zero = false;
  /// An infinity will do if the tolerance reaches past this.
  long double largest = std::numeric_limits<long double>::infinity();
  bool only_not_finite = false;  ///< Any value will do that has an infinite or NaN part.

  bool admits(wide found) const;
};

/// Appends the fields that `op` gives for the elements `a`, and `b` if it takes two inputs.
void expect(operation op, const format& type, const wides& a, const wides& b, bool skip_nan,
            std::vector<expectation>& fields);

std::string describe(wide value);

}  // namespace wavefold::test
