// The binary form of SPIR-V: the numbers that the specification assigns, and a module that collects instructions.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "wavefold/core/integer.hpp"

namespace wavefold::detail::emit::spv {

using id = u32;
using words = std::vector<u32>;

// clang-format off
enum class op : u32 {
  extension = 10, ext_inst_import = 11, ext_inst = 12, memory_model = 14, entry_point = 15, execution_mode = 16,
  capability = 17, type_void = 19, type_bool = 20, type_int = 21, type_float = 22, type_vector = 23, type_image = 25,
  type_array = 28, type_runtime_array = 29, type_struct = 30, type_pointer = 32, type_function = 33, constant_true = 41,
  constant_false = 42, constant = 43, function = 54, function_end = 56, variable = 59, load = 61, store = 62,
  access_chain = 65, decorate = 71, member_decorate = 72, composite_construct = 80, composite_extract = 81,
  image_fetch = 95,
  convert_f_to_u = 109, convert_s_to_f = 111, convert_u_to_f = 112, u_convert = 113, s_convert = 114, f_convert = 115, bitcast = 124, i_add = 128,
  f_add = 129, i_sub = 130, f_sub = 131, i_mul = 132, f_mul = 133, u_div = 134, f_div = 136, u_mod = 137,
  u_mul_extended = 151, logical_equal = 164, logical_not_equal = 165, logical_or = 166, logical_and = 167, select = 169,
  i_equal = 170, u_less_than = 176, s_less_than = 177, f_ord_equal = 180, f_ord_less_than = 184,
  f_ord_less_than_equal = 188, shift_right_logical = 194, shift_right_arithmetic = 195, shift_left_logical = 196,
  bitwise_or = 197, bitwise_xor = 198, bitwise_and = 199, bitwise_not = 200, bit_count = 205,
  control_barrier = 224,
  memory_barrier = 225, atomic_load = 227, atomic_i_add = 234, atomic_u_max = 239, atomic_and = 240, atomic_or = 241,
  loop_merge = 246, selection_merge = 247,
  label = 248, branch = 249, branch_conditional = 250, return_void = 253, group_shuffle_xor = 346, group_i_add = 349,
  group_f_add = 350, group_u_max = 357,
};

// Operands are plain numbers, so that they can stand in a list of words.
namespace capability {
inline constexpr u32 shader = 1, float64 = 10, int64 = 11, group = 61, group_arithmetic = 63, group_shuffle = 65,
                     storage_buffer_16bit = 4433, storage_buffer_8bit = 4448, denorm_preserve = 4464, signed_zero_inf_nan_preserve = 4466, rounding_mode_rte = 4467,
                     vulkan_memory_model = 5345;
}
namespace mode {
inline constexpr u32 local_size = 17, denorm_preserve = 4459, signed_zero_inf_nan_preserve = 4461,
                     rounding_mode_rte = 4462;
}
namespace decoration {
inline constexpr u32 block = 2, array_stride = 6, built_in = 11, restricted = 19, aliased = 20, coherent = 23,
                     non_writable = 24, binding = 33, descriptor_set = 34, offset = 35, no_contraction = 42;
}
namespace built_in {
inline constexpr u32 num_workgroups = 24, workgroup_id = 26, local_invocation_id = 27, num_subgroups = 38,
                     subgroup_id = 40, subgroup_local_invocation_id = 41;
}
namespace storage {
inline constexpr u32 uniform_constant = 0, input = 1, uniform = 2, workgroup = 4, function = 7, push_constant = 9,
                     buffer = 12;
}
namespace scope {
inline constexpr u32 device = 1, workgroup = 2, subgroup = 3, queue_family = 5;
}
namespace semantics {
inline constexpr u32 relaxed = 0, acquire_release = 0x8, buffers = 0x40, workgroup = 0x100, make_available = 0x2000,
                     make_visible = 0x4000;
}
namespace image {
inline constexpr u32 two_dimensions = 1, sampled = 1, unknown_format = 0, level_operand = 0x2;
}
namespace glsl {
inline constexpr u32 floor = 8, exp = 27, log = 28, exp2 = 29, log2 = 30, sqrt = 31, fma = 50, pack_half = 58, unpack_half = 62,
                     find_msb = 75;
}
inline constexpr u32 logical_addressing = 0, glsl_memory_model = 1, vulkan_memory_model = 3, compute_stage = 5,
                     no_control = 0, group_reduce = 0, group_exclusive_scan = 2, non_private_pointer = 0x20;
// clang-format on

/// The parts of a module, in the order that the specification demands.
enum class section { capabilities, extensions, preamble, modes, decorations, globals, prologue, code };

/// `before`, a string with its terminating zero, and `after`.
inline words with_string(words before, std::string_view string, std::span<const u32> after = {}) {
  const std::size_t first = before.size();
  before.resize(first + string.size() / 4 + 1);
  for (std::size_t i = 0; i < string.size(); ++i) before[first + i / 4] |= static_cast<u32>(string[i]) << i % 4 * 8;
  for (const u32 word : after) before.push_back(word);
  return before;
}

class assembler {
 public:
  id fresh() { return bound_++; }

  void add(section where, op code, const words& operands) {
    words& out = sections_[static_cast<std::size_t>(where)];
    out.push_back(static_cast<u32>(operands.size() + 1) << 16 | static_cast<u32>(code));
    out.insert(out.end(), operands.begin(), operands.end());
  }

  /// An instruction with a result. Types pass 0 for `type`, having none themselves.
  id define(section where, op code, id type, words operands) {
    const id result = fresh();
    operands.insert(operands.begin(), result);
    if (type != 0) operands.insert(operands.begin(), type);
    add(where, code, operands);
    return result;
  }

  /// A type or a constant, defined the first time that it is asked for.
  id intern(op code, id type, const words& operands) {
    id& known = entry(code, type, operands);
    if (known == 0) known = define(section::globals, code, type, operands);
    return known;
  }

  void require(u32 capability) { add_once(section::capabilities, op::capability, {capability}); }
  void require(std::string_view extension) { add_once(section::extensions, op::extension, with_string({}, extension)); }
  void decorate(const words& operands) { add_once(section::decorations, op::decorate, operands); }

  words finish() const {
    constexpr u32 magic = 0x07230203;
    constexpr u32 version = 0x00010300;  // The newest that Vulkan 1.1 takes.
    words out{magic, version, 0, bound_, 0};
    for (const words& part : sections_) out.insert(out.end(), part.begin(), part.end());
    return out;
  }

 private:
  id& entry(op code, id type, words key) {
    key.push_back(type);
    key.push_back(static_cast<u32>(code));
    return known_[key];
  }

  void add_once(section where, op code, const words& operands) {
    if (entry(code, 0, operands)++ == 0) add(where, code, operands);
  }

  id bound_ = 1;
  words sections_[static_cast<std::size_t>(section::code) + 1];
  std::map<words, id> known_;
};

}  // namespace wavefold::detail::emit::spv
