// Functions of the kernel language as Vulkan GLSL, for a user's own compute shader. They use no buffers.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wavefold/emit/printer.hpp"

namespace wavefold::detail::emit {

class glsl_printer final : public printer {
 public:
  /// `scratch` names the array in shared memory.
  glsl_printer(u32 workgroup_size, std::string scratch)
      : workgroup_size_(workgroup_size), scratch_(std::move(scratch)) {}

  std::string_view number_name(ir::type t, bool is_signed) const override {
    constexpr std::string_view names[] = {"void", "bool", "uint", "uint64_t", "float", "double"};
    return names[static_cast<std::size_t>(t)].substr(is_signed ? 1 : 0);
  }

  std::string struct_definition(const record& type) const override {
    return "struct " + type.name + ' ' + members(type) + ";\n";
  }

  std::string function_definition(const ir::function& f, const signature& declared) override {
    return function_text(f, declared, "");
  }

  std::vector<std::string> extensions(const ir::function& f) const override {
    const bool wide = uses(f, ir::type::int64);
    std::vector<std::string> names;
    if (wide) names.emplace_back("GL_EXT_shader_explicit_arithmetic_types_int64");
    if (uses_subgroups(f)) names.emplace_back("GL_KHR_shader_subgroup_basic");
    if (uses(f, ir::opcode::shuffle_xor)) names.emplace_back("GL_KHR_shader_subgroup_shuffle");
    if (uses(f, ir::opcode::subgroup_reduce)) {
      names.emplace_back("GL_KHR_shader_subgroup_arithmetic");
      if (wide) names.emplace_back("GL_EXT_shader_subgroup_extended_types_int64");
    }
    return names;
  }

  std::string preamble(const std::vector<std::string>& enabled, u32 shared_words) const override {
    std::string out;
    for (const std::string& name : enabled) out += "#extension " + name + " : require\n";
    if (shared_words != 0) out += text("shared uint ", scratch_, '[', shared_words, "];\n");
    return out;
  }

  std::string attributes() const override { return text("layout(local_size_x = ", workgroup_size_, ") in;"); }

 private:
  std::string cast(std::string_view type, const std::string& expression) const override {
    return text(type, '(', expression, ')');
  }

  std::string literal(ir::type t, u64 bits) const override {
    if (t == ir::type::float32) return "uintBitsToFloat(" + in_hexadecimal(bits) + "u)";
    if (t != ir::type::float64) return integer_literal(t, bits);
    return "packDouble2x32(uvec2(" + in_hexadecimal(bits & 0xffffffffU) + "u, " + in_hexadecimal(bits >> 32) + "u))";
  }

  std::string pattern(const ir::instruction& i, const ir::instruction& a) const override {
    using enum ir::opcode;
    const bool wide = a.result == ir::type::int64;
    const bool boolean = i.result == ir::type::boolean;
    switch (i.op) {
      case local_id: return "gl_LocalInvocationIndex";
      case subgroup_id: return "gl_SubgroupID";
      case subgroup_lane: return "gl_SubgroupInvocationID";
      case subgroup_count: return "gl_NumSubgroups";
      case shuffle_xor: return "subgroupShuffleXor($a, $b)";
      case subgroup_reduce:
        return text((i.immediate & ir::over_earlier_lanes) != 0 ? "subgroupExclusive" : "subgroup",
                    static_cast<ir::builtin>(i.immediate) == ir::builtin::add ? "Add($a)" : "Max($a)");

      // Without `precise` a driver may contract and reassociate.
      case add:
      case subtract:
      case multiply:
      case divide:
      case fma: return text(is_float(i.result) ? "precise " : "", "$t $r = ", common_pattern(i.op), ';');
      case bit_and: return boolean ? "$a && $b" : "$a & $b";
      case bit_or: return boolean ? "$a || $b" : "$a | $b";
      case bit_xor: return boolean ? "$a != $b" : "$a ^ $b";
      case multiply_wide: return "uint64_t(int64_t(int($a)) * int64_t(int($b)))";
      case multiply_high: return "uint $r, $r_low; umulExtended($a, $b, $r, $r_low);";
      case shift_right_signed: return wide ? "$t(int64_t($a) >> $b)" : "$t(int($a) >> $b)";
      case less_signed: return wide ? "int64_t($a) < int64_t($b)" : "int($a) < int($b)";
      case popcount: return "uint(bitCount($a))";
      case leading_zeros: return "uint(31 - findMSB($a))";
      case bitcast: return is_float(i.result) ? "uintBitsToFloat($a)" : "floatBitsToUint($a)";
      case join: return is_float(i.result) ? "packDouble2x32(uvec2($a, $b))" : "packUint2x32(uvec2($a, $b))";
      case low: return wide ? "unpackUint2x32($a).x" : "unpackDouble2x32($a).x";
      case high: return wide ? "unpackUint2x32($a).y" : "unpackDouble2x32($a).y";
      case to_float:
      case to_integer:
      case convert: return "$t($a)";
      case to_float_signed: return wide ? "$t(int64_t($a))" : "$t(int($a))";
      case narrow_half: return "packHalf2x16(vec2($a, 0.0))";
      case widen_half: return "unpackHalf2x16($a)[$n]";

      case shared_load: return scratch_ + "[$a + $nu]";
      case shared_store: return scratch_ + "[$a + $nu] = $b;";
      case shared_atomic_add: return "atomicAdd(" + scratch_ + "[$a], $b)";
      case barrier: return i.immediate == 1 ? "groupMemoryBarrier(); barrier();" : "barrier();";
      default: return std::string(common_pattern(i.op));
    }
  }

  u32 workgroup_size_;
  std::string scratch_;
};

}  // namespace wavefold::detail::emit
