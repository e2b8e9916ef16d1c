// One instruction on whole rows of lanes, with the processor's vector instructions where it has them.
//
// A row holds 8 bytes a lane for a 64-bit type, else 4. A boolean is a mask: all ones or 0.
#pragma once

#include <cmath>
#include <cstring>
#include <span>

#include "wavefold/core/attributes.hpp"
#include "wavefold/ir/evaluate.hpp"

namespace wavefold::detail::host {

/// Loops run over a multiple of this many lanes, and rows have room for that.
inline constexpr std::size_t lane_multiple = 8;

constexpr std::size_t lane_bytes(ir::type t) { return std::size_t{4} * ir::words_of(t); }

template <class T>
T lane_of(const std::byte* row, std::size_t lane) {
  T out;
  std::memcpy(&out, row + lane * sizeof(T), sizeof out);
  return out;
}

template <class T>
void set_lane(std::byte* row, std::size_t lane, T item) {
  std::memcpy(row + lane * sizeof(T), &item, sizeof item);
}

/// Calls `use` with an unsigned integer of a lane's size.
template <class Use>
void by_lane_size(std::size_t bytes, const Use& use) {
  bytes == 8 ? use(u64{}) : use(u32{});
}

inline u64 read_lane(const std::byte* row, std::size_t lane, ir::type t) {
  u64 wide = 0;
  u32 narrow = 0;
  if (lane_bytes(t) == 8) std::memcpy(&wide, row + 8 * lane, 8);
  if (lane_bytes(t) == 4) std::memcpy(&narrow, row + 4 * lane, 4);
  return (wide | narrow) & ir::mask_of(t);
}

inline void write_lane(std::byte* row, std::size_t lane, ir::type t, u64 bits) {
  const auto narrow = static_cast<u32>(t == ir::type::boolean ? 0 - bits : bits);
  if (lane_bytes(t) == 8) std::memcpy(row + 8 * lane, &bits, 8);
  if (lane_bytes(t) == 4) std::memcpy(row + 4 * lane, &narrow, 4);
}

/// Sets at least `lane_multiple` lanes.
inline void fill_row(std::byte* row, std::size_t lanes, ir::type t, u64 bits) {
  for (std::size_t lane = 0; lane < lane_multiple; ++lane) write_lane(row, lane, t, bits);
  const std::size_t size = round_up(lanes, lane_multiple) * lane_bytes(t);
  for (std::size_t done = lane_multiple * lane_bytes(t); done < size; done *= 2) {
    std::memcpy(row + done, row, done < size - done ? done : size - done);
  }
}

struct row_operation {
  ir::instruction code;
  std::array<ir::type, 3> operand_types;
};

using operand_rows = std::array<const std::byte*, 4>;
using row_loop = void (*)(const row_operation&, std::byte* out, const operand_rows& from, std::size_t lanes);

/// Serves every instruction on every processor.
inline void lane_by_lane(const row_operation& what, std::byte* out, const operand_rows& from, std::size_t lanes) {
  const auto [first, second, third] = what.operand_types;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    write_lane(out, lane, what.code.result,
               evaluate(what.code, first, read_lane(from[0], lane, first), read_lane(from[1], lane, second),
                        read_lane(from[2], lane, third)));
  }
}

#ifdef __GNUC__

template <class T>
inline constexpr ir::type lane_type = std::floating_point<T> ? (sizeof(T) == 4 ? ir::type::float32 : ir::type::float64)
                                                             : (sizeof(T) == 4 ? ir::type::int32 : ir::type::int64);

/// The same for one instruction that has no vector form. Its second operand is of type `A` too, or is not read.
template <ir::opcode Op, class A, class Result>
WAVEFOLD_FLATTEN void by_lanes(const row_operation& /*what*/, std::byte* out, const operand_rows& from,
                               std::size_t lanes) {
  using operand_bits = std::conditional_t<sizeof(A) == 4, u32, u64>;
  using result_bits = std::conditional_t<sizeof(Result) == 4, u32, u64>;
  const std::byte *const first = from[0], *const second = from[1];
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const u64 bits = evaluate({Op, lane_type<Result>}, lane_type<A>, lane_of<operand_bits>(first, lane),
                              lane_of<operand_bits>(second, lane), 0);
    set_lane(out, lane, static_cast<result_bits>(bits));
  }
}

// On x86 the loops are for AVX2 whatever the program is compiled for: SSE2 has no variable shifts or 64-bit
// comparisons.
#ifdef __x86_64__
#define WAVEFOLD_VECTOR_TARGET [[gnu::target("avx2,fma")]]
#if defined(_WIN32) && !defined(__clang__)
inline constexpr std::size_t vector_bytes = 16;  // There GCC cannot align the stack for more.
#else
inline constexpr std::size_t vector_bytes = 32;
#endif
inline bool has_vectors() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#else
#define WAVEFOLD_VECTOR_TARGET
inline constexpr std::size_t vector_bytes = 16;
inline bool has_vectors() { return true; }
#endif

/// It may lie anywhere, in memory of any type.
template <class T, std::size_t Count>
struct vector_of {
  typedef T type  // NOLINT(modernize-use-using): GCC drops these attributes from a dependent alias.
      __attribute__((vector_size(Count * sizeof(T)), aligned(1), may_alias));
};

/// `A` is the type of the first operand, or for `select` of the others. One function holds every case, since a vector
/// cannot be passed to one that is compiled for another target.
template <ir::opcode Op, class A, class Result>
WAVEFOLD_VECTOR_TARGET void by_vectors(const row_operation& what, std::byte* out, const operand_rows& from,
                                       std::size_t lanes) {
  using enum ir::opcode;
  const std::byte *first = from[0], *second = from[1], *third = from[2];
  constexpr std::size_t count = vector_bytes / (sizeof(A) > sizeof(Result) ? sizeof(A) : sizeof(Result));
  using operands = typename vector_of<A, count>::type;
  using results = typename vector_of<Result, count>::type;
  using words = typename vector_of<i32, count>::type;
  using floats = typename vector_of<float, count>::type;
  [[maybe_unused]] const auto* a = reinterpret_cast<const operands*>(first);
  [[maybe_unused]] const auto* b = reinterpret_cast<const operands*>(second);
  [[maybe_unused]] const auto* c = reinterpret_cast<const operands*>(third);
  [[maybe_unused]] const auto half_shift = static_cast<u32>(16 * what.code.immediate);
  const std::size_t vectors = lanes / count;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < vectors; ++i) {
    results r{};
    if constexpr (Op == add) r = a[i] + b[i];
    if constexpr (Op == subtract) r = a[i] - b[i];
    if constexpr (Op == multiply) r = a[i] * b[i];
    if constexpr (Op == divide) r = a[i] / b[i];
    if constexpr (Op == bit_and) r = a[i] & b[i];
    if constexpr (Op == bit_or) r = a[i] | b[i];
    if constexpr (Op == bit_xor) r = a[i] ^ b[i];
    if constexpr (Op == equal) r = __builtin_convertvector(a[i] == b[i], results);
    if constexpr (Op == less || Op == less_signed) r = __builtin_convertvector(a[i] < b[i], results);
    if constexpr (Op == less_equal) r = __builtin_convertvector(a[i] <= b[i], results);
    if constexpr (Op == convert || Op == to_float || Op == to_float_signed) r = __builtin_convertvector(a[i], results);
    if constexpr (Op == to_integer) {
      // The processor converts only to signed words, so the top bit is taken off first.
      const operands x = a[i] >= 0 && a[i] < 0x1p32F ? a[i] : 0, top = x >= 0x1p31F ? x - x + 0x1p31F : 0;
      r = reinterpret_cast<results>(__builtin_convertvector(x - top, words) + __builtin_convertvector(-top, words));
    }
    if constexpr (Op == multiply_high) {
      using pairs = typename vector_of<u64, count / 2>::type;
      const auto x = reinterpret_cast<pairs>(a[i]), y = reinterpret_cast<pairs>(b[i]);
      r = reinterpret_cast<results>((x & 0xffffffff) * (y & 0xffffffff) >> 32 |
                                    ((x >> 32) * (y >> 32) & ~u64{0} << 32));
    }
    if constexpr (Op == leading_zeros) {
      // The float's exponent gives the highest bit. Clearing the bit below that keeps it from rounding up.
      const operands top = a[i] & ~(a[i] >> 1);
      const floats as_float = __builtin_convertvector(reinterpret_cast<words>(top >> 1), floats);
      r = a[i] > 1 ? 157 - (reinterpret_cast<results>(as_float) >> 23) : 32 - a[i];
    }
    if constexpr (Op == multiply_wide) {
      r = __builtin_convertvector(a[i], results) * __builtin_convertvector(b[i], results);
    }
    if constexpr (Op == shift_left || Op == shift_right || Op == shift_right_signed) {
      const operands by =
          __builtin_convertvector(reinterpret_cast<const words*>(second)[i], operands) & (8 * sizeof(A) - 1);
      r = Op == shift_left ? a[i] << by : a[i] >> by;
    }
    if constexpr (Op == select) {
      const operands mask = __builtin_convertvector(reinterpret_cast<const words*>(first)[i], operands);
      r = (b[i] & mask) | (c[i] & ~mask);
    }
    if constexpr (Op == widen_half) {
      // Every half is a normal float, so no step meets a subnormal.
      const operands bits = a[i] >> half_shift, size = bits & 0x7fff;
      const auto tiny = reinterpret_cast<operands>(size < 0x400), beyond = reinterpret_cast<operands>(size >= 0x7c00);
      const floats scaled = __builtin_convertvector(reinterpret_cast<words>(size), floats) * 0x1p-24F;
      const operands normal = (size << 13) + 0x38000000 + (beyond & 0x38000000);
      r = (bits & 0x8000) << 16 | (reinterpret_cast<operands>(scaled) & tiny) | (normal & ~tiny);
    }
    if constexpr (Op == narrow_half) {
      // Adding 0.5 rounds to a multiple of the least subnormal half.
      const auto bits = reinterpret_cast<results>(a[i]), size = bits & 0x7fffffff;
      const results subnormal = reinterpret_cast<results>(reinterpret_cast<floats>(size) + 0.5F) - 0x3f000000;
      const results normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
      const results finite = size < 0x38800000 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
      r = (bits >> 16 & 0x8000) | (size > 0x7f800000 ? 0x7e00 : finite);
    }
    if constexpr (Op == sqrt || Op == floor || Op == fma) {
      // On copies, which the result cannot overlap, the compiler makes one instruction of the lanes' calls.
      const operands x = a[i], y = b[i], z = c[i];
#pragma GCC unroll 8
      for (std::size_t k = 0; k < count; ++k)
        r[k] = Op == sqrt ? std::sqrt(x[k]) : Op == floor ? std::floor(x[k]) : std::fma(x[k], y[k], z[k]);
    }
    reinterpret_cast<results*>(out)[i] = r;
  }
}

/// `low`, `high` and `join` only move words. GCC makes far better code of shuffles than of conversions.
template <ir::opcode Op, std::size_t... Lane>
WAVEFOLD_VECTOR_TARGET void shuffle_words(const row_operation& /*what*/, std::byte* out, const operand_rows& from,
                                          std::size_t lanes) {
  constexpr std::size_t count = sizeof...(Lane);
  using words = vector_of<u32, vector_bytes / 4>::type;
  const auto *a = reinterpret_cast<const words*>(from[0]), *b = reinterpret_cast<const words*>(from[1]);
  auto* to = reinterpret_cast<words*>(out);
  for (std::size_t i = 0; i < lanes / count; ++i) {
    if constexpr (Op == ir::opcode::join) {
      const words low = a[i], high = b[i];
      to[2 * i] = words{(Lane % 2 == 0 ? low : high)[Lane / 2]...};
      to[2 * i + 1] = words{(Lane % 2 == 0 ? low : high)[(count + Lane) / 2]...};
    } else {
      const words first = a[2 * i], second = a[2 * i + 1];
      to[i] = words{(2 * Lane < count ? first : second)[2 * Lane % count + (Op == ir::opcode::high ? 1 : 0)]...};
    }
  }
}

template <std::size_t... Lane>
row_loop shuffling_loop(ir::opcode op, std::index_sequence<Lane...> /*lanes*/) {
  using enum ir::opcode;
  return op == join  ? shuffle_words<join, Lane...>
         : op == low ? shuffle_words<low, Lane...>
                     : shuffle_words<high, Lane...>;
}

/// a < b ? c : d, on words. Minima, maxima and their indices are made of it, and would else take three loops.
WAVEFOLD_VECTOR_TARGET inline void select_if_less(const row_operation& /*what*/, std::byte* out,
                                                  const operand_rows& from, std::size_t lanes) {
  using words = vector_of<u32, vector_bytes / 4>::type;
  const auto *a = reinterpret_cast<const words*>(from[0]), *b = reinterpret_cast<const words*>(from[1]);
  const auto *c = reinterpret_cast<const words*>(from[2]), *d = reinterpret_cast<const words*>(from[3]);
  const std::size_t vectors = lanes / (vector_bytes / 4);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < vectors; ++i) {
    const words yes = c[i], no = d[i];
    reinterpret_cast<words*>(out)[i] = a[i] >= b[i] ? no : yes;
  }
}

/// The ordered bits of the float a, less b; or b less those. That is a float's key in a minimum or maximum, and would
/// else take four loops.
template <bool Reversed>
WAVEFOLD_VECTOR_TARGET void key_of_float(const row_operation& /*what*/, std::byte* out, const operand_rows& from,
                                         std::size_t lanes) {
  using words = vector_of<u32, vector_bytes / 4>::type;
  const auto *a = reinterpret_cast<const words*>(from[0]), *b = reinterpret_cast<const words*>(from[1]);
  const std::size_t vectors = lanes / (vector_bytes / 4);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < vectors; ++i) {
    const words rank = a[i] ^ (-(a[i] >> 31) | 0x80000000);
    reinterpret_cast<words*>(out)[i] = Reversed ? b[i] - rank : rank - b[i];
  }
}

#undef WAVEFOLD_VECTOR_TARGET

/// Lane j of the four at `to[i]` becomes lane i of those at `from[j]`.
template <class Word, class Byte>
void transpose_square(const std::array<Byte*, 4>& from, const std::array<std::byte*, 4>& to) {
  using four = typename vector_of<Word, 4>::type;
  const auto at = [&](std::size_t j) { return reinterpret_cast<const four*>(from[j]); };
  const four a = *at(0), b = *at(1), c = *at(2), d = *at(3);
  const four first_ab{a[0], b[0], a[1], b[1]}, last_ab{a[2], b[2], a[3], b[3]};
  const four first_cd{c[0], d[0], c[1], d[1]}, last_cd{c[2], d[2], c[3], d[3]};
  *reinterpret_cast<four*>(to[0]) = four{first_ab[0], first_ab[1], first_cd[0], first_cd[1]};
  *reinterpret_cast<four*>(to[1]) = four{first_ab[2], first_ab[3], first_cd[2], first_cd[3]};
  *reinterpret_cast<four*>(to[2]) = four{last_ab[0], last_ab[1], last_cd[0], last_cd[1]};
  *reinterpret_cast<four*>(to[3]) = four{last_ab[2], last_ab[3], last_cd[2], last_cd[3]};
}

// These are null on a processor that has no such loop.
inline row_loop selecting_loop() { return has_vectors() ? select_if_less : nullptr; }
inline row_loop keying_loop(bool reversed) {
  if (!has_vectors()) return nullptr;
  return reversed ? key_of_float<true> : key_of_float<false>;
}

inline void prefetch(std::uintptr_t address) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr): it may be no object's.
}

struct vector_loop {
  ir::opcode op;
  ir::type operand;
  std::size_t result_bytes;
  row_loop run;
};

template <class A, class Result, ir::opcode... Ops>
inline constexpr std::array<vector_loop, sizeof...(Ops)> loops_of{
    {{Ops, lane_type<A>, sizeof(Result), by_vectors<Ops, A, Result>}...}};
template <class A, class Result, ir::opcode... Ops>
inline constexpr std::array<vector_loop, sizeof...(Ops)> lane_loops_of{
    {{Ops, lane_type<A>, sizeof(Result), by_lanes<Ops, A, Result>}...}};

inline row_loop loop_for(const row_operation& what) {
  using enum ir::opcode;
  static constexpr std::span<const vector_loop> all[] = {
      loops_of<u32, u32, add, subtract, multiply, bit_and, bit_or, bit_xor, shift_left, shift_right, equal, less,
               select, widen_half, multiply_high, leading_zeros>,
      loops_of<u64, u64, add, subtract, multiply, bit_and, bit_or, bit_xor, shift_left, shift_right, select>,
      loops_of<u64, u32, equal, less>,
      loops_of<i32, i32, shift_right_signed, less_signed>,
      loops_of<i64, i64, shift_right_signed>,
      loops_of<i64, i32, less_signed>,
      loops_of<i32, i64, multiply_wide>,
      loops_of<u32, float, to_float>,
      loops_of<i32, float, to_float_signed>,
      loops_of<i32, double, to_float_signed>,
      loops_of<float, float, add, subtract, multiply, divide, sqrt, floor, fma>,
      loops_of<double, double, add, subtract, multiply, divide, sqrt, floor, fma>,
      loops_of<float, u32, narrow_half, to_integer>,
      loops_of<float, i32, equal, less, less_equal>,
      loops_of<double, i32, equal, less, less_equal>,
      loops_of<float, double, convert>,
      loops_of<double, float, convert>,
      lane_loops_of<u32, u32, divide, remainder, popcount>,
      lane_loops_of<u64, u64, divide, remainder>,
      lane_loops_of<u32, double, to_float>,
      lane_loops_of<u64, float, to_float, to_float_signed>,
      lane_loops_of<u64, double, to_float, to_float_signed>,
      lane_loops_of<float, u64, to_integer>,
      lane_loops_of<double, u32, to_integer>,
      lane_loops_of<double, u64, to_integer>,
      lane_loops_of<float, float, log, log2>,
      lane_loops_of<double, double, exp, exp2, log, log2>};
  const ir::opcode op = what.code.op;
  ir::type operand = what.operand_types[op == select ? 1 : 0];
  // These take their operands as bits.
  if (op == select || (op >= bit_and && op <= bit_xor)) {
    operand = lane_bytes(operand) == 8 ? ir::type::int64 : ir::type::int32;
  }
  if (!has_vectors()) return lane_by_lane;
  if (op == join || op == low || op == high) return shuffling_loop(op, std::make_index_sequence<vector_bytes / 4>());
  for (const std::span<const vector_loop> some : all) {
    for (const vector_loop& l : some) {
      if (l.op == op && l.operand == operand && l.result_bytes == lane_bytes(what.code.result)) return l.run;
    }
  }
  return lane_by_lane;
}

#else

inline row_loop loop_for(const row_operation& /*what*/) { return lane_by_lane; }
inline bool has_vectors() { return false; }
inline row_loop selecting_loop() { return nullptr; }
inline row_loop keying_loop(bool /*reversed*/) { return nullptr; }
inline void prefetch(std::uintptr_t /*address*/) {}

template <class Word, class Byte>
void transpose_square(const std::array<Byte*, 4>& from, const std::array<std::byte*, 4>& to) {
  for (std::size_t i = 0; i < 16; ++i) set_lane(to[i / 4], i % 4, lane_of<Word>(from[i % 4], i / 4));
}

#endif

}  // namespace wavefold::detail::host
