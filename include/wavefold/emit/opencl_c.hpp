// The kernel language as OpenCL C, in the dialect that a device speaks.
#pragma once

#include <string>
#include <string_view>

#include "wavefold/emit/printer.hpp"

namespace wavefold::detail::emit {

/// The default is plain OpenCL C 1.2.
struct opencl_dialect {
  enum class subgroup_calls {
    none,
    khronos,  ///< cl_khr_subgroups or its core form, with cl_khr_subgroup_shuffle for shuffles.
    intel,    ///< cl_intel_subgroups.
    ptx,      ///< NVIDIA's warps, which only inline assembly reaches.
  };

  subgroup_calls subgroups = subgroup_calls::none;
  bool size_attribute = false;  ///< Has intel_reqd_sub_group_size.
  bool device_atomics = false;  ///< Has atomics that acquire and release at device scope.
};

inline constexpr const char* opencl_entry_point = "wavefold";

/// A kernel takes its buffers and then one struct of words: its parameters, followed by the offset of each buffer
/// in units of this many bytes. One argument for them all saves a driver call for each.
inline constexpr u32 opencl_offset_unit = 256;

/// The length of that struct. C has no empty ones.
inline std::size_t opencl_argument_words(const ir::kernel& k) {
  const std::size_t words = k.body.parameters.size() + k.buffers.size();
  return words == 0 ? 1 : words;
}

class opencl_printer final : printer {
 public:
  opencl_printer(const ir::kernel& kernel, const opencl_dialect& dialect) : kernel_(kernel), dialect_(dialect) {}

  std::string as_kernel() {
    launched_ = true;
    std::string out =
        text(pragmas(), "#pragma OPENCL FP_CONTRACT OFF\n\ntypedef struct { uint word[", opencl_argument_words(kernel_),
             "]; } argument_block;\n\n", attributes(), "\nkernel void ", opencl_entry_point, '(');
    std::string locals;
    for (std::size_t slot = 0; slot < kernel_.buffers.size(); ++slot) {
      const std::string pointer = pointer_to("uint", slot);
      out += text(pointer, kernel_.buffers[slot] == ir::access::read ? " restrict" : "", " base", slot, ", ");
      locals += text("  ", pointer, " buffer", slot, " = base", slot, " + (size_t)arguments.word[",
                     kernel_.body.parameters.size() + slot, "] * ", opencl_offset_unit / 4, ";\n");
    }
    if (kernel_.shared_words != 0) locals += text("  local uint scratch[", kernel_.shared_words, "];\n");
    return out + "argument_block arguments) {\n" + locals + statements(kernel_.body) + "}\n";
  }

  /// Shared memory is its last parameter, as only a kernel may declare any.
  std::string as_function(const signature& declared) const {
    const ir::function& f = kernel_.body;
    const bool returns = f.results.size() == 1;
    std::string parameters;
    std::string ending;
    for (std::size_t i = 0; i < f.parameters.size(); ++i) parameters += text(", ", declared.parameters[i], " in", i);
    for (std::size_t i = 0; i < f.results.size(); ++i) {
      if (!returns) parameters += text(", ", declared.results[i], "* out", i);
      ending += returns ? "  return (" : text("  *out", i, " = (");
      ending += declared.results[i] + ')' + name_of(f, f.results[i]) + ";\n";
    }
    if (kernel_.shared_words != 0) parameters += ", local uint* scratch";
    // Inside the braces the pragma leaves the user's own arithmetic alone.
    return pragmas() + (returns ? declared.results[0] : "void") + ' ' + declared.name + '(' + parameters.erase(0, 2) +
           ") {\n#pragma OPENCL FP_CONTRACT OFF\n" + statements(f) + ending + "}\n";
  }

  /// The extensions that the code calls on.
  std::vector<std::string> extensions() const {
    using enum ir::opcode;
    const ir::function& f = kernel_.body;
    std::vector<std::string> names;
    bool subgroups = false;
    for (const ir::opcode op : {subgroup_id, subgroup_lane, subgroup_count, shuffle_xor, subgroup_reduce}) {
      subgroups = subgroups || uses(f, op);
    }
    if (uses(f, ir::type::float64)) names.emplace_back("cl_khr_fp64");
    if (subgroups && dialect_.subgroups == calls::intel) names.emplace_back("cl_intel_subgroups");
    if (subgroups && dialect_.subgroups == calls::khronos) {
      names.emplace_back("cl_khr_subgroups");
      if (uses(f, shuffle_xor)) names.emplace_back("cl_khr_subgroup_shuffle");
    }
    return names;
  }

  /// What must stand before the kernel that runs the code.
  std::string attributes() const {
    std::string out = text("__attribute__((reqd_work_group_size(", kernel_.workgroup_size, ", 1, 1)))");
    if (kernel_.subgroup_size != 0 && dialect_.size_attribute) {
      out += text(" __attribute__((intel_reqd_sub_group_size(", kernel_.subgroup_size, ")))");
    }
    return out;
  }

 private:
  using calls = opencl_dialect::subgroup_calls;
  static constexpr u32 warp_size = 32;

  /// Where an extension has become a core feature, its name is unknown and needs no pragma.
  std::string pragmas() const {
    std::string out;
    for (const std::string& name : extensions()) {
      out += text("#ifdef ", name, "\n#pragma OPENCL EXTENSION ", name, " : enable\n#endif\n");
    }
    return out;
  }

  std::string pointer_to(std::string_view element, std::size_t slot) const {
    const ir::access use = kernel_.buffers[slot];
    const char* qualifier = use == ir::access::read ? "const " : use == ir::access::coherent ? "volatile " : "";
    return text("global ", qualifier, element, '*');
  }

  /// Element a of the instruction's buffer. Bindings are aligned, so vectors need no vload.
  std::string element(std::string_view type, const ir::instruction& i) const {
    return type == "uint" ? "$m[$a]" : "((" + pointer_to(type, i.buffer) + ")$m)[$a]";
  }

  std::string_view type_name(ir::type t) const override {
    constexpr std::string_view names[] = {"void", "bool", "uint", "ulong", "float", "double"};
    return names[static_cast<std::size_t>(t)];
  }

  std::string literal(ir::type t, u64 bits) const override {
    if (t == ir::type::boolean) return bits != 0 ? "true" : "false";
    const std::string suffix = words_of(t) == 2 ? "ul" : "u";
    if (is_float(t)) return text("as_", type_name(t), '(', hexadecimal(bits), suffix, ')');
    return (bits < 65536 ? std::to_string(bits) : hexadecimal(bits)) + suffix;
  }

  std::string pattern(const ir::instruction& i, ir::type operand) const override {
    using enum ir::opcode;
    const bool wide = operand == ir::type::int64;
    const bool ptx = dialect_.subgroups == calls::ptx;
    const u64 n = i.immediate;
    switch (i.op) {
      case parameter: return launched_ ? "arguments.word[$n]" : "($t)in$n";
      case local_id: return "(uint)get_local_id(0)";
      case group_id: return "(uint)get_group_id(0)";
      case group_count: return "(uint)get_num_groups(0)";
      case subgroup_id:
      case subgroup_lane:
      case subgroup_count:
      case shuffle_xor:
      case subgroup_reduce: return ptx ? warp_pattern(i.op) : subgroup_pattern(i);
      case workgroup_reduce: return reduction("work_group", i);

      case multiply_high: return "mul_hi($a, $b)";
      case shift_right_signed: return wide ? "as_ulong(as_long($a) >> $b)" : "as_uint(as_int($a) >> $b)";
      case less_signed: return wide ? "as_long($a) < as_long($b)" : "as_int($a) < as_int($b)";
      case leading_zeros: return "clz($a)";
      case bitcast: return "as_$t($a)";
      case join: return i.result == ir::type::int64 ? "(ulong)$b << 32 | $a" : "as_double((uint2)($a, $b))";
      case low: return wide ? "(uint)$a" : "as_uint2($a).x";
      case high: return wide ? "(uint)($a >> 32)" : "as_uint2($a).y";
      case to_float:
      case convert: return "($t)$a";
      case to_float_signed: return wide ? "($t)as_long($a)" : "($t)as_int($a)";
      // A cast out of range is undefined, which is worse than any value.
      case to_integer: return "convert_$t_sat($a)";
      case widen_half:
        if (!ptx) return "uint $r_pair = $a; float $r = vload_half($n, (const private half*)&$r_pair);";
        return R"(float $r; asm("cvt.f32.f16 %0, %1;" : "=f"($r) : "h"((ushort)($a >> 16 * $n)));)";

      case extract: return kernel_.body.code[i.operands[0]].immediate == 1 ? "$a" : "$a.s$n";
      case load: {
        const std::string run = n == 1 ? "uint" : "uint$n";
        return run + " $r = " + element(run, i) + ';';
      }
      case load_narrow: return element(n == 1 ? "uchar" : "ushort", i);
      case store: return "$m[$a] = $b;";
      case store_narrow:
        return n == 1 ? element("uchar", i) + " = (uchar)$b;" : element("ushort", i) + " = (ushort)$b;";
      case atomic_add: return dialect_.device_atomics ? fetch_add("relaxed", "$b") : "atomic_add($m + $a, $b)";
      case take_ticket: return ticket_pattern();
      case shared_load: return "scratch[$a]";
      case shared_store: return "scratch[$a] = $b;";
      case shared_atomic_add: return "atomic_add(scratch + $a, $b)";
      case barrier:
        return n == 1 ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);" : "barrier(CLK_LOCAL_MEM_FENCE);";
      default: return std::string(common_pattern(i.op));
    }
  }

  static std::string reduction(const std::string& group, const ir::instruction& i) {
    return group + (static_cast<ir::builtin>(i.immediate) == ir::builtin::add ? "_reduce_add($a)" : "_reduce_max($a)");
  }

  static std::string fetch_add(const std::string& order, const char* amount) {
    return "atomic_fetch_add_explicit((global volatile atomic_uint*)$m + $a, " +
           (amount + (", memory_order_" + order)) + ", memory_scope_device)";
  }

  std::string ticket_pattern() const {
    if (dialect_.device_atomics) return fetch_add("acq_rel", "1u");
    if (dialect_.subgroups != calls::ptx)
      fail(errc::unsupported, "OpenCL C 1.2 cannot order memory between workgroups");
    // NVIDIA's mem_fence stops at the workgroup.
    const std::string fence = R"(asm volatile("membar.gl;" ::: "memory");)";
    return fence + " uint $r = atomic_inc($m + $a); " + fence;
  }

  std::string subgroup_pattern(const ir::instruction& i) const {
    if (dialect_.subgroups == calls::none) fail(errc::unsupported, "this OpenCL device has no subgroups");
    switch (i.op) {
      case ir::opcode::subgroup_id: return "get_sub_group_id()";
      case ir::opcode::subgroup_lane: return "get_sub_group_local_id()";
      case ir::opcode::subgroup_count: return "get_num_sub_groups()";
      case ir::opcode::subgroup_reduce: return reduction("sub_group", i);
      default: return text(dialect_.subgroups == calls::intel ? "intel_" : "", "sub_group_shuffle_xor($a, $b)");
    }
  }

  /// A warp is 32 consecutive invocations.
  std::string warp_pattern(ir::opcode op) const {
    const u32 lanes = kernel_.workgroup_size < warp_size ? kernel_.workgroup_size : warp_size;
    switch (op) {
      case ir::opcode::subgroup_id: return "(uint)get_local_id(0) >> 5";
      case ir::opcode::subgroup_lane: return "(uint)get_local_id(0) & 31u";
      case ir::opcode::subgroup_count: return literal(ir::type::int32, divide_up(kernel_.workgroup_size, warp_size));
      case ir::opcode::shuffle_xor:
        return R"(uint $r; asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, )" + hexadecimal((u64{1} << lanes) - 1) +
               R"(;" : "=r"($r) : "r"($a), "r"($b));)";
      default: fail(errc::unsupported, "NVIDIA's OpenCL has shuffles, but no subgroup reduction");
    }
  }

  const ir::kernel& kernel_;
  opencl_dialect dialect_;
  bool launched_ = false;
};

/// A whole program with one kernel, named `opencl_entry_point`.
inline std::string opencl_c(const ir::kernel& kernel, const opencl_dialect& dialect) {
  return opencl_printer(kernel, dialect).as_kernel();
}

}  // namespace wavefold::detail::emit
