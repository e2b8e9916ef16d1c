// Compares elements with the edges of bins as unsigned integers, so that no driver's view of NaN or subnormals matters.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "wavefold/api/keying.hpp"
#include "wavefold/host/elements.hpp"

namespace wavefold::detail {

/// A type of 32 or 64 bits that holds both. Where none does, it is double, as in NumPy.
constexpr scalar compared_as(scalar a, scalar b) {
  const auto fits_float = [](scalar s) { return bytes_of(s) <= (is_floating(s) ? 4U : 2U); };
  if (is_floating(a) || is_floating(b)) return fits_float(a) && fits_float(b) ? scalar::float32 : scalar::float64;
  const bool is_signed = is_signed_integer(a) || is_signed_integer(b);
  const auto bytes = [&](scalar s) { return bytes_of(s) * (is_signed && !is_signed_integer(s) ? 2 : 1); };
  const u32 most = std::max(bytes(a), bytes(b));
  if (most > 8) return scalar::float64;
  if (most == 8) return is_signed ? scalar::int64 : scalar::uint64;
  return is_signed ? scalar::int32 : scalar::uint32;
}

/// Rises with the number. The two zeros are equal, and NaNs lie beyond the infinities.
inline ir::value order_code(ir::value x, scalar from, scalar compared) {
  x = ir::cast(x, from, compared);
  const u64 middle = ir::sign_bit(x.type());
  if (!is_floating(compared)) return is_signed_integer(compared) ? x ^ middle : x;
  return select(is_negative(x), 0 - to_bits(x), to_bits(x) | middle);
}

/// Those of dense elements on the host.
inline std::vector<u64> order_codes(std::span<const std::byte> bytes, scalar from, scalar compared) {
  constexpr std::size_t lanes = 256;
  ir::builder b;
  const ir::value code = order_code(ir::decode(host::word_parameters(b, 2), from)[0], from, compared);
  const host::program traced(b.finish({&code, 1}));
  host::frame f(traced, lanes);
  std::vector<u64> out(bytes.size() / bytes_of(from));
  for (std::size_t first = 0; first < out.size(); first += lanes) {
    const std::size_t count = std::min(lanes, out.size() - first);
    for (std::size_t lane = 0; lane < count; ++lane) {
      std::array<u32, 2> words{};
      std::memcpy(words.data(), &bytes[(first + lane) * bytes_of(from)], bytes_of(from));
      f.parameter(0)[lane] = words[0];
      f.parameter(1)[lane] = words[1];
    }
    f.run();
    std::copy_n(f.result(0), count, &out[first]);
  }
  return out;
}

}  // namespace wavefold::detail
