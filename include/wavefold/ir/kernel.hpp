// The kernel language as plain data: typed scalar instructions in single-assignment form, with structured control flow.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "wavefold/core/integer.hpp"

namespace wavefold::detail::ir {

/// Integers have no sign and wrap; the few operations that care come in a signed form too.
enum class type : std::uint8_t { none, boolean, int32, int64, float32, float64 };

constexpr bool is_float(type t) { return t >= type::float32; }
constexpr u32 words_of(type t) { return t == type::int64 || t == type::float64 ? 2 : 1; }

/// Below, `a`, `b` and `c` are the operands and `n` is the immediate. All memory is made of 32-bit words.
enum class opcode : std::uint8_t {
  // Leaves. They come first in a finished function.
  constant,   ///< The bits `n`.
  parameter,  ///< Parameter `n`. A launched kernel's are all int32.
  local_id,
  group_id,
  group_count,
  subgroup_id,
  subgroup_lane,
  subgroup_count,

  // Pure operations. Floating-point ones are neither contracted nor reassociated.
  add,
  subtract,
  multiply,
  multiply_high,  ///< The upper word of the unsigned product of two int32.
  multiply_wide,  ///< The int64 product of two signed int32.
  divide,         ///< Unsigned, with b != 0; or floating-point.
  remainder,      ///< Unsigned, with b != 0.
  bit_and,        ///< These three take integers or booleans.
  bit_or,
  bit_xor,
  shift_left,  ///< In all three shifts b is an int32 below the width of a.
  shift_right,
  shift_right_signed,
  equal,          ///< Integers or floats. Comparisons with NaN are false.
  less,           ///< Unsigned or floating-point.
  less_signed,    ///< Integers.
  less_equal,     ///< Floats.
  select,         ///< a ? b : c, of any type.
  leading_zeros,  ///< Of an int32; 32 for 0.
  popcount,       ///< The set bits of an int32.
  bitcast,        ///< Between int32 and float32.
  join,           ///< The int64 or float64 with low word a and high word b.
  low,            ///< The words of an int64 or float64.
  high,
  to_float,         ///< From an unsigned integer of either width, to nearest.
  to_float_signed,  ///< The same from a signed one.
  to_integer,       ///< Truncates a float to an unsigned integer. Out of range it gives any value.
  convert,          ///< Between float32 and float64.
  widen_half,       ///< The float32 equal to the half in the low (n = 0) or high (n = 1) 16 bits of a.
  narrow_half,      ///< The bits of the half nearest to the float32 a, in an int32. A NaN gives any NaN.
  sqrt,
  floor,
  fma,
  exp,  ///< These four reach an emitter as float32 only: `lower` expands the float64 forms.
  exp2,
  log,
  log2,
  extract,  ///< Word `n` of the `load` or `fetch` a.

  // Reads. They are dropped if unused, and never shared.
  load,         ///< The a-th run of `n` words (1, 2 or 4) of `buffer`. It has no type: `extract` gives the words.
  load_narrow,  ///< The a-th run of `n` bytes (1 or 2) of `buffer`, zero-extended to int32.
  fetch,   ///< The `n` = 4 channels of the texel in column a and row b of the image `buffer`, as `load` gives words.
  bundle,  ///< The run of `n` words (2 or 4) whose halves are a and b, for `store`. It has no type either.
  shared_load,  ///< Word a + n of the workgroup's shared memory. The sum does not wrap, which lets n join the address.
  variable,     ///< Declares a mutable variable of the instruction's type, set to a each time this is reached.
  read,         ///< The value of variable a.
  shuffle_xor,  ///< The int32 a of lane `subgroup_lane ^ b`. The whole subgroup takes part, with one b.
  subgroup_reduce,   ///< The `builtin` n of a over the subgroup, in every lane. See also `over_earlier_lanes`.
  workgroup_reduce,  ///< The same over the workgroup.

  // Effects.
  write,              ///< Sets variable a to b.
  store,              ///< Sets the a-th run of `n` words (1, 2 or 4) of `buffer` to b, a word or a `bundle`.
  store_narrow,       ///< Sets the a-th run of `n` bytes (1 or 2), while other invocations may set its neighbours.
  atomic_add,         ///< Adds b to word a of `buffer`, relaxed, and gives the old word.
  atomic_or,          ///< Sets the bits b of word a of `buffer`, relaxed, and gives the old word.
  atomic_max,         ///< Raises word a of `buffer` to the unsigned b, relaxed, and gives the old word.
  atomic_load,        ///< Word a of `buffer`, relaxed at device scope. It needs the capability `single_launch`.
  take_ticket,        ///< Adds 1 to word a of `buffer`, acquiring and releasing at device scope; gives the old word.
  shared_store,       ///< Sets shared word a + n to b.
  shared_atomic_add,  ///< Adds b to shared word a, relaxed, and gives the old word.
  shared_atomic_max,  ///< Raises shared word a to the unsigned b, relaxed, and gives the old word.
  barrier,  ///< Of the workgroup. It orders shared memory, and with n = 1 buffers too. With n = 2, only the subgroups
            ///< need meet.

  // Control flow. A value is visible from its definition to the end of its block.
  if_begin,  ///< On a.
  if_else,
  if_end,
  loop_begin,
  loop_while,  ///< Leaves the loop unless a. Each loop has one, outside any nested block.
  loop_end,
};

constexpr bool is_leaf(opcode op) { return op <= opcode::subgroup_count; }
constexpr bool is_pure(opcode op) { return op <= opcode::extract; }
constexpr bool has_effect(opcode op) { return op >= opcode::write; }

/// The reductions that APIs have built in. Minima and float maxima are left out: drivers differ on NaN and on zeros.
enum class builtin : std::uint8_t { none, add, unsigned_max };
/// Added to a `builtin`, it makes a reduction an exclusive scan, in which the first lane gets 0.
inline constexpr u64 over_earlier_lanes = 0x100;

/// An instruction's place in its function, which also names its value.
using id = u32;
inline constexpr id no_id = ~id{0};

struct instruction {
  opcode op = opcode::constant;
  type result = type::none;
  std::uint16_t buffer = 0;
  std::array<id, 3> operands = {no_id, no_id, no_id};
  u64 immediate = 0;

  friend bool operator==(const instruction&, const instruction&) = default;
};

struct function {
  std::vector<type> parameters;
  std::vector<instruction> code;
  std::vector<id> results;
  bool is_guarded = false;  ///< Its last result is a boolean that says whether the others count.
};

enum class access : std::uint8_t {
  read,      ///< Nothing writes the elements that the kernel uses while it runs. Gaps that it fetches may change.
  aliased,   ///< Only read, but the kernel may then overwrite what it has read, through another binding.
  write,     ///< Read or written. Several such bindings may share memory.
  coherent,  ///< Also carries data between the workgroups of one launch, ordered by `take_ticket`.
  // Not buffers but images, which are only fetched from. Both APIs must be told what their channels give.
  float_image,
  signed_image,
  unsigned_image,
};

constexpr bool is_image(access how) { return how >= access::float_image; }
constexpr bool is_written(access how) { return how == access::write || how == access::coherent; }

/// With int32 parameters and no results it can be launched; otherwise it is a function for a user's own kernel.
struct kernel {
  function body;
  std::vector<access> buffers;
  u32 workgroup_size = 1;
  u32 subgroup_size = 0;  ///< If not 0, the kernel demands full subgroups of this size.
  u32 shared_words = 0;
  std::string name = {};  ///< Lower-case letters, digits and underscores.
  /// If not 0, more resident workgroups gain more than registers beyond this. Only NVIDIA's OpenCL can be told.
  u32 most_registers = 0;

  /// What drivers, and so profilers, call it.
  std::string entry_point() const { return name.empty() ? "wavefold" : "wavefold_" + name; }
};

inline bool uses(const function& f, opcode op) {
  for (const instruction& i : f.code) {
    if (i.op == op) return true;
  }
  return false;
}

inline bool uses(const function& f, type t) {
  for (const type parameter : f.parameters) {
    if (parameter == t) return true;
  }
  for (const instruction& i : f.code) {
    if (i.result == t) return true;
  }
  return false;
}

/// Appends the bytes of a number to a key. Caches compare whole keys, so that no collision can pick a wrong kernel.
template <class T>
requires std::is_scalar_v<T>
void add_to_key(std::string& key, T item) { key.append(reinterpret_cast<const char*>(&item), sizeof item); }

inline void add_to_key(std::string& key, const function& f) {
  for (const std::size_t count : {f.parameters.size(), f.code.size(), f.results.size()}) add_to_key(key, count);
  for (const type t : f.parameters) add_to_key(key, t);
  static_assert(std::has_unique_object_representations_v<instruction>);
  key.append(reinterpret_cast<const char*>(f.code.data()), f.code.size() * sizeof(instruction));
  for (const id result : f.results) add_to_key(key, result);
  if (f.is_guarded) key += '?';
}

inline std::string key_of(const kernel& k) {
  std::string key;
  add_to_key(key, k.body);
  for (const u32 size : {k.workgroup_size, k.subgroup_size, k.shared_words, k.most_registers}) add_to_key(key, size);
  for (const access a : k.buffers) add_to_key(key, a);
  return key + k.name;
}

}  // namespace wavefold::detail::ir
