// The kernel language as OpenCL C, in the dialect that a device speaks.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wavefold/emit/printer.hpp"
#include "wavefold/ir/math.hpp"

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
  /// PoCL 7 moves a plain read of local memory past the next barrier, where the word has been overwritten.
  bool volatile_shared = false;
};

/// A kernel takes its buffers and then one struct of words: its parameters, followed by the offset of each buffer
/// in units of this many bytes. One argument for them all saves a driver call for each.
inline constexpr u32 opencl_offset_unit = 256;

/// The length of that struct. C has no empty ones.
inline std::size_t opencl_argument_words(const ir::kernel& k) {
  const std::size_t words = k.body.parameters.size() + k.buffers.size();
  return words == 0 ? 1 : words;
}

/// NVIDIA's compiler ignores its option for `most_registers` in a kernel with a required workgroup size.
inline bool limits_registers(const ir::kernel& k, const opencl_dialect& dialect) {
  return k.most_registers != 0 && dialect.subgroups == opencl_dialect::subgroup_calls::ptx;
}

class opencl_printer final : public printer {
 public:
  /// `subgroup_size` is 0 unless the code demands one.
  opencl_printer(const opencl_dialect& dialect, u32 workgroup_size, u32 subgroup_size)
      : dialect_(dialect), workgroup_size_(workgroup_size), subgroup_size_(subgroup_size) {}

  std::string program(const ir::kernel& kernel) {
    buffers_ = kernel.buffers;
    const std::size_t parameters = kernel.body.parameters.size();
    for (std::size_t i = 0; i < parameters; ++i) inputs_.push_back(text("arguments.word[", i, ']'));
    std::string out =
        text(preamble(extensions(kernel.body), 0), no_contraction, "\ntypedef struct { uint word[",
             opencl_argument_words(kernel), "]; } argument_block;\n", half_word_type, '\n',
             limits_registers(kernel, dialect_) ? "" : attributes(), "\nkernel void ", kernel.entry_point(), '(');
    std::string locals;
    for (std::size_t slot = 0; slot < buffers_.size(); ++slot) {
      if (is_image(buffers_[slot])) {
        out += text("read_only image2d_t buffer", slot, ", ");
        continue;
      }
      const std::string pointer = pointer_to("uint", slot);
      out += text(pointer, buffers_[slot] == ir::access::read ? " restrict" : "", " base", slot, ", ");
      locals += text("  ", pointer, " buffer", slot, " = base", slot, " + (size_t)arguments.word[", parameters + slot,
                     "] * ", opencl_offset_unit / 4, ";\n");
    }
    if (kernel.shared_words != 0)
      locals += text("  local uint scratch[", kernel.shared_words, "] __attribute__((aligned(8)));\n");
    return out + "argument_block arguments) {\n" + locals + statements(kernel.body) + "}\n";
  }

  std::string_view number_name(ir::type t, bool is_signed) const override {
    constexpr std::string_view names[] = {"void", "bool", "uint", "ulong", "float", "double"};
    return names[static_cast<std::size_t>(t)].substr(is_signed ? 1 : 0);
  }

  std::string struct_definition(const record& type) const override {
    return "typedef struct " + members(type) + ' ' + type.name + ";\n";
  }

  /// Inside the braces the pragma leaves the user's own arithmetic alone.
  std::string function_definition(const ir::function& f, const signature& declared) override {
    return function_text(f, declared, no_contraction);
  }

  std::vector<std::string> extensions(const ir::function& f) const override {
    std::vector<std::string> names;
    if (uses(f, ir::type::float64)) names.emplace_back("cl_khr_fp64");
    if (uses_subgroups(f) && dialect_.subgroups == calls::intel) names.emplace_back("cl_intel_subgroups");
    if (uses_subgroups(f) && dialect_.subgroups == calls::khronos) {
      names.emplace_back("cl_khr_subgroups");
      if (uses(f, ir::opcode::shuffle_xor)) names.emplace_back("cl_khr_subgroup_shuffle");
    }
    return names;
  }

  /// Where an extension has become a core feature, its name is unknown and needs no pragma. Only a kernel may declare
  /// local memory.
  std::string preamble(const std::vector<std::string>& enabled, u32 /*shared_words*/) const override {
    std::string out;
    for (const std::string& name : enabled) {
      out += text("#ifdef ", name, "\n#pragma OPENCL EXTENSION ", name, " : enable\n#endif\n");
    }
    return out;
  }

  std::string attributes() const override {
    std::string out = text("__attribute__((reqd_work_group_size(", workgroup_size_, ", 1, 1)))");
    if (subgroup_size_ != 0 && dialect_.size_attribute) {
      out += text(" __attribute__((intel_reqd_sub_group_size(", subgroup_size_, ")))");
    }
    return out;
  }

 private:
  using calls = opencl_dialect::subgroup_calls;
  static constexpr u32 warp_size = 32;
  static constexpr std::string_view no_contraction = "#pragma OPENCL FP_CONTRACT OFF\n";
  /// C lets a compiler assume that a ushort and a uint are never the same memory, which in place they are.
  static constexpr std::string_view half_word_type = "typedef ushort __attribute__((may_alias)) half_word;\n";

  std::string cast(std::string_view type, const std::string& expression) const override {
    return text('(', type, ')', expression);
  }

  std::string pointer_to(std::string_view element, std::size_t slot) const {
    const ir::access use = buffers_[slot];
    const char* qualifier = use == ir::access::read ? "const " : use == ir::access::coherent ? "volatile " : "";
    return text("global ", qualifier, element, '*');
  }

  /// Element a of the instruction's buffer. Bindings are aligned, so vectors need no vload.
  std::string element(std::string_view type, const ir::instruction& i) const {
    return type == "uint" ? "$m[$a]" : "((" + pointer_to(type, i.buffer) + ")$m)[$a]";
  }

  std::string literal(ir::type t, u64 bits) const override {
    if (!is_float(t)) return integer_literal(t, bits);
    return text("as_", type_name(t), '(', in_hexadecimal(bits), words_of(t) == 2 ? "ul)" : "u)");
  }

  std::string pattern(const ir::instruction& i, const ir::instruction& a) const override {
    using enum ir::opcode;
    const bool wide = a.result == ir::type::int64;
    const bool ptx = dialect_.subgroups == calls::ptx;
    const u64 n = i.immediate;
    switch (i.op) {
      case local_id: return "(uint)get_local_id(0)";
      case group_id: return "(uint)get_group_id(0)";
      case group_count: return "(uint)get_num_groups(0)";
      case subgroup_id:
      case subgroup_lane:
      case subgroup_count:
      case shuffle_xor:
      case subgroup_reduce: return ptx ? warp_pattern(i.op) : subgroup_pattern(i);
      case workgroup_reduce: return reduction("work_group", i);

      case multiply_wide: return "(ulong)((long)as_int($a) * (long)as_int($b))";
      case multiply_high: return "mul_hi($a, $b)";
      case shift_right_signed: return wide ? "as_ulong(as_long($a) >> $b)" : "as_uint(as_int($a) >> $b)";
      case less_signed: return wide ? "as_long($a) < as_long($b)" : "as_int($a) < as_int($b)";
      case popcount: return "popcount($a)";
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
      // A half is passed through memory, and only bytes may be read as another type. Intel's optimiser acts on that.
      case widen_half:
        if (!ptx) return "uchar4 $r_pair = as_uchar4($a); float $r = vload_half($n, (const private half*)&$r_pair);";
        return R"(float $r; asm("cvt.f32.f16 %0, %1;" : "=f"($r) : "h"((ushort)($a >> 16 * $n)));)";
      case narrow_half:
        if (!ptx)
          return "uchar2 $r_half; vstore_half_rte($a, 0, (private half*)&$r_half); uint $r = as_ushort($r_half);";
        return R"(ushort $r_half; asm("cvt.rn.f16.f32 %0, %1;" : "=h"($r_half) : "f"($a)); uint $r = $r_half;)";
      case exp2:
        if (!ptx || n != ir::has_normal_result) return std::string(common_pattern(i.op));
        return R"(float $r; asm("ex2.approx.ftz.f32 %0, %1;" : "=f"($r) : "f"($a));)";

      case extract: return a.immediate == 1 ? "$a" : "$a.s$n";
      case load: {
        const std::string run = n == 1 ? "uint" : "uint$n";
        return run + " $r = " + element(run, i) + ';';
      }
      case load_narrow: return element(n == 1 ? "uchar" : "half_word", i);
      case fetch: return fetch_pattern(buffers_[i.buffer]);
      case bundle: return "uint$n $r = (uint$n)($a, $b);";
      case store: return element(n == 1 ? "uint" : "uint$n", i) + " = $b;";
      case store_narrow:
        return n == 1 ? element("uchar", i) + " = (uchar)$b;" : element("half_word", i) + " = (ushort)$b;";
      case atomic_add:
        return dialect_.device_atomics ? atomic_fetch("add", "relaxed", "$b") : "atomic_add($m + $a, $b)";
      case atomic_or: return dialect_.device_atomics ? atomic_fetch("or", "relaxed", "$b") : "atomic_or($m + $a, $b)";
      case atomic_max:
        return dialect_.device_atomics ? atomic_fetch("max", "relaxed", "$b") : "atomic_max($m + $a, $b)";
      case atomic_load:
        if (!dialect_.device_atomics) return "((global volatile uint*)$m)[$a]";
        return "atomic_load_explicit((global volatile atomic_uint*)$m + $a, memory_order_relaxed, memory_scope_device)";
      case take_ticket: return ticket_pattern();
      case shared_load:
        return dialect_.volatile_shared ? "((local volatile uint*)scratch + $a)[$n]" : "(scratch + $a)[$n]";
      case shared_store: return "(scratch + $a)[$n] = $b;";
      case shared_atomic_add: return "atomic_add(scratch + $a, $b)";
      case shared_atomic_max: return "atomic_max(scratch + $a, $b)";
      case barrier:
        if (n == 2 && ptx) return R"(asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");)";
        return n == 1 ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);" : "barrier(CLK_LOCAL_MEM_FENCE);";
      default: return std::string(common_pattern(i.op));
    }
  }

  static std::string reduction(const std::string& group, const ir::instruction& i) {
    return text(group, (i.immediate & ir::over_earlier_lanes) != 0 ? "_scan_exclusive" : "_reduce",
                static_cast<ir::builtin>(i.immediate) == ir::builtin::add ? "_add($a)" : "_max($a)");
  }

  static std::string fetch_pattern(ir::access image) {
    const char* suffix = image == ir::access::float_image ? "f" : image == ir::access::signed_image ? "i" : "ui";
    return text("uint4 $r = as_uint4(read_image", suffix, "($m, (int2)((int)$a, (int)$b)));");
  }

  static std::string atomic_fetch(const char* change, const char* order, const char* amount) {
    return text("atomic_fetch_", change, "_explicit((global volatile atomic_uint*)$m + $a, ", amount, ", memory_order_",
                order, ", memory_scope_device)");
  }

  std::string ticket_pattern() const {
    if (dialect_.device_atomics) return atomic_fetch("add", "acq_rel", "1u");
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
    const u32 lanes = workgroup_size_ < warp_size ? workgroup_size_ : warp_size;
    switch (op) {
      case ir::opcode::subgroup_id: return "(uint)get_local_id(0) >> 5";
      case ir::opcode::subgroup_lane: return "(uint)get_local_id(0) & 31u";
      case ir::opcode::subgroup_count: return literal(ir::type::int32, divide_up(workgroup_size_, warp_size));
      case ir::opcode::shuffle_xor:
        return R"(uint $r; asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, )" + in_hexadecimal((u64{1} << lanes) - 1) +
               R"(;" : "=r"($r) : "r"($a), "r"($b));)";
      default: fail(errc::unsupported, "NVIDIA's OpenCL has shuffles, but no subgroup reduction");
    }
  }

  opencl_dialect dialect_;
  u32 workgroup_size_;
  u32 subgroup_size_;
  std::vector<ir::access> buffers_;
};

/// A whole program with one kernel.
inline std::string opencl_c(const ir::kernel& kernel, const opencl_dialect& dialect) {
  return opencl_printer(dialect, kernel.workgroup_size, kernel.subgroup_size).program(kernel);
}

}  // namespace wavefold::detail::emit
