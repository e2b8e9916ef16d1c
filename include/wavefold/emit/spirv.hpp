// Translates a kernel into a SPIR-V 1.3 compute shader, whose buffers are set 0.
#pragma once

#include <vector>

#include "wavefold/core/error.hpp"
#include "wavefold/emit/accumulations.hpp"
#include "wavefold/emit/spirv_interface.hpp"

namespace wavefold::detail::emit {
namespace spv {

class translator {
 public:
  translator(const ir::kernel& kernel, const spirv_target& target)
      : kernel_(kernel), target_(target), declared_(out_, kernel, target) {}

  words run() {
    out_.require(capability::shader);
    glsl_ = out_.define(section::preamble, op::ext_inst_import, 0, with_string({}, "GLSL.std.450"));
    declare_memory_model();
    if (target_.exact_math_is_slow) loose_ = plain_accumulations(kernel_.body);

    const id nothing = declared_.type(ir::type::none);
    const id signature = out_.intern(op::type_function, 0, {nothing});
    const id entry = out_.define(section::prologue, op::function, nothing, {no_control, signature});
    out_.define(section::prologue, op::label, 0, {});
    for (const ir::instruction& i : kernel_.body.code) ids_.push_back(translate(i));
    perform(op::return_void, {});
    perform(op::function_end, {});

    out_.add(section::preamble, op::entry_point,
             with_string({compute_stage, entry}, kernel_.entry_point(), declared_.inputs()));
    out_.add(section::modes, op::execution_mode, {entry, mode::local_size, kernel_.workgroup_size, 1, 1});
    set_float_mode(entry, mode::signed_zero_inf_nan_preserve, capability::signed_zero_inf_nan_preserve,
                   target_.keeps_special_values);
    set_float_mode(entry, mode::rounding_mode_rte, capability::rounding_mode_rte, target_.rounds_to_nearest);
    set_float_mode(entry, mode::denorm_preserve, capability::denorm_preserve, target_.keeps_subnormals);
    return out_.finish();
  }

 private:
  using opcode = ir::opcode;

  /// An open branch or loop. `next` is the else block, or the loop's continue target.
  struct construct {
    id header, next, merge;
  };

  void declare_memory_model() {
    const bool vulkan = target_.vulkan_memory_model;
    if (vulkan) out_.require(capability::vulkan_memory_model);
    if (vulkan) out_.require("SPV_KHR_vulkan_memory_model");
    out_.add(section::preamble, op::memory_model,
             {logical_addressing, vulkan ? vulkan_memory_model : glsl_memory_model});
  }

  void set_float_mode(id entry, u32 float_mode, u32 needed, u32 widths) {
    for (const u32 width : {16U, 32U, 64U}) {
      if ((widths & width) == 0) continue;
      out_.require(needed);
      out_.require("SPV_KHR_float_controls");
      out_.add(section::modes, op::execution_mode, {entry, float_mode, width});
    }
  }

  id compute(op code, id type, const words& operands) { return out_.define(section::code, code, type, operands); }
  id on_words(op code, const words& operands) { return compute(code, declared_.word_type(), operands); }
  id perform(op code, const words& operands) {
    out_.add(section::code, code, operands);
    return 0;
  }
  id word(u32 bits) { return declared_.word(bits); }
  id operand(const ir::instruction& i, std::size_t n) const {
    return i.operands[n] == ir::no_id ? 0 : ids_[i.operands[n]];
  }
  const ir::instruction& source(const ir::instruction& i) const { return kernel_.body.code[i.operands[0]]; }

  id translate(const ir::instruction& i) {
    if (is_leaf(i.op)) return leaf(i);
    if (is_pure(i.op)) return pure(i);
    return i.op < opcode::if_begin ? statement(i) : control(i);
  }

  id leaf(const ir::instruction& i) {
    const auto first_of = [&](u32 which) {
      return on_words(op::composite_extract,
                      {compute(op::load, declared_.word_type(3), {declared_.input(which, 3)}), 0});
    };
    const auto of_subgroup = [&](u32 which) {
      out_.require(capability::group);
      return on_words(op::load, {declared_.input(which, 1)});
    };
    switch (i.op) {
      case opcode::constant: return declared_.constant(i.result, i.immediate);
      case opcode::parameter: return on_words(op::load, {declared_.argument_pointer(static_cast<u32>(i.immediate))});
      case opcode::local_id: return first_of(built_in::local_invocation_id);
      case opcode::group_id: return first_of(built_in::workgroup_id);
      case opcode::group_count: return first_of(built_in::num_workgroups);
      case opcode::subgroup_id: return of_subgroup(built_in::subgroup_id);
      case opcode::subgroup_lane: return of_subgroup(built_in::subgroup_local_invocation_id);
      default: return of_subgroup(built_in::num_subgroups);
    }
  }

  /// The instruction's own operands after `before`.
  id apply(const ir::instruction& i, op code, words before = {}) {
    for (std::size_t n = 0; n < i.operands.size() && operand(i, n) != 0; ++n) before.push_back(operand(i, n));
    return compute(code, declared_.type(i.result), before);
  }

  /// Without the decoration a driver may fuse and reassociate, which turns a compensation term into 0.
  id exactly(const ir::instruction& i, id result) {
    if (is_float(i.result) && (loose_.empty() || !loose_[ids_.size()]))
      out_.decorate({result, decoration::no_contraction});
    return result;
  }

  /// A device that promises no rounding mode may round a word twice, as SwiftShader does from 2^31 on. The word's
  /// halves convert exactly, and their sum rounds once. Over Metal that sum would cost a call.
  id unsigned_to_float(const ir::instruction& i) {
    const bool is_trusted = (target_.rounds_to_nearest & 32) != 0 || target_.exact_math_is_slow;
    if (i.result != ir::type::float32 || source(i).result != ir::type::int32 || is_trusted)
      return apply(i, op::convert_u_to_f);
    const id real = declared_.type(i.result);
    const auto part = [&](u32 mask) {
      return compute(op::convert_u_to_f, real, {on_words(op::bitwise_and, {operand(i, 0), word(mask)})});
    };
    return exactly(i, compute(op::f_add, real, {part(0xffff0000), part(0xffff)}));
  }

  id pure(const ir::instruction& i) {
    const id a = operand(i, 0);
    const auto n = static_cast<u32>(i.immediate);
    const bool real = is_float(source(i).result);
    const bool logical = source(i).result == ir::type::boolean;
    switch (i.op) {
      case opcode::add: return exactly(i, apply(i, real ? op::f_add : op::i_add));
      case opcode::subtract: return exactly(i, apply(i, real ? op::f_sub : op::i_sub));
      case opcode::multiply: return exactly(i, apply(i, real ? op::f_mul : op::i_mul));
      case opcode::divide: return exactly(i, apply(i, real ? op::f_div : op::u_div));
      case opcode::remainder: return apply(i, op::u_mod);
      case opcode::multiply_wide: {
        const id wide = declared_.type(i.result);
        return compute(op::i_mul, wide,
                       {compute(op::s_convert, wide, {a}), compute(op::s_convert, wide, {operand(i, 1)})});
      }
      case opcode::multiply_high: {
        const id both = out_.intern(op::type_struct, 0, {declared_.word_type(), declared_.word_type()});
        return on_words(op::composite_extract, {compute(op::u_mul_extended, both, {a, operand(i, 1)}), 1});
      }
      case opcode::bit_and: return apply(i, logical ? op::logical_and : op::bitwise_and);
      case opcode::bit_or: return apply(i, logical ? op::logical_or : op::bitwise_or);
      case opcode::bit_xor: return apply(i, logical ? op::logical_not_equal : op::bitwise_xor);
      case opcode::shift_left: return apply(i, op::shift_left_logical);
      case opcode::shift_right: return apply(i, op::shift_right_logical);
      case opcode::shift_right_signed: return apply(i, op::shift_right_arithmetic);
      case opcode::equal: return apply(i, real ? op::f_ord_equal : logical ? op::logical_equal : op::i_equal);
      case opcode::less: return apply(i, real ? op::f_ord_less_than : op::u_less_than);
      case opcode::less_signed: return apply(i, op::s_less_than);
      case opcode::less_equal: return apply(i, op::f_ord_less_than_equal);
      case opcode::select: return apply(i, op::select);
      case opcode::popcount: return apply(i, op::bit_count);
      case opcode::leading_zeros:
        return on_words(op::i_sub, {word(31), apply(i, op::ext_inst, {glsl_, glsl::find_msb})});
      case opcode::bitcast: return apply(i, op::bitcast);
      case opcode::join: {
        const id pair = compute(op::composite_construct, declared_.word_type(2), {a, operand(i, 1)});
        return compute(op::bitcast, declared_.type(i.result), {pair});
      }
      case opcode::low:
      case opcode::high: {
        const id pair = compute(op::bitcast, declared_.word_type(2), {a});
        return on_words(op::composite_extract, {pair, i.op == opcode::low ? 0U : 1U});
      }
      case opcode::to_float: return unsigned_to_float(i);
      case opcode::to_float_signed: return apply(i, op::convert_s_to_f);
      case opcode::to_integer: return apply(i, op::convert_f_to_u);
      case opcode::convert: return apply(i, op::f_convert);
      case opcode::widen_half: {
        const id pair = compute(op::ext_inst, declared_.vector(i.result, 2), {glsl_, glsl::unpack_half, a});
        return compute(op::composite_extract, declared_.type(i.result), {pair, n});
      }
      case opcode::narrow_half: {
        const id pair = compute(op::composite_construct, declared_.vector(ir::type::float32, 2), {a, a});
        return on_words(op::bitwise_and, {on_words(op::ext_inst, {glsl_, glsl::pack_half, pair}), word(0xffff)});
      }
      case opcode::sqrt: return apply(i, op::ext_inst, {glsl_, glsl::sqrt});
      case opcode::floor: return apply(i, op::ext_inst, {glsl_, glsl::floor});
      case opcode::fma: return exactly(i, apply(i, op::ext_inst, {glsl_, glsl::fma}));
      case opcode::exp: return apply(i, op::ext_inst, {glsl_, glsl::exp});
      case opcode::exp2: return apply(i, op::ext_inst, {glsl_, glsl::exp2});
      case opcode::log: return apply(i, op::ext_inst, {glsl_, glsl::log});
      case opcode::log2: return apply(i, op::ext_inst, {glsl_, glsl::log2});
      default: return source(i).immediate == 1 ? a : on_words(op::composite_extract, {a, n});
    }
  }

  /// Under the Vulkan memory model, barriers order only the accesses that ask for it.
  words shareable(words operands) const {
    if (target_.vulkan_memory_model) operands.push_back(non_private_pointer);
    return operands;
  }
  id ordering(u32 memories) {
    const u32 flush = target_.vulkan_memory_model ? semantics::make_available | semantics::make_visible : 0;
    return word(semantics::acquire_release | memories | flush);
  }
  id all_workgroups() { return word(target_.vulkan_memory_model ? scope::queue_family : scope::device); }
  id atomic(op code, id pointer, id among, id value) {
    return on_words(code, {pointer, among, word(semantics::relaxed), value});
  }

  /// Where in its word a run of 1 or 2 bytes lies.
  struct narrow_place {
    id pointer, shift, mask;
  };
  narrow_place locate_narrow(const ir::instruction& i) {
    const bool byte = i.immediate == 1;
    const id index = on_words(op::shift_right_logical, {operand(i, 0), word(byte ? 2 : 1)});
    const id within = on_words(op::bitwise_and, {operand(i, 0), word(byte ? 3 : 1)});
    return {declared_.buffer_pointer(i.buffer, index), on_words(op::shift_left_logical, {within, word(byte ? 3 : 4)}),
            word(byte ? 0xff : 0xffff)};
  }

  id shared_word(id index, u32 further) {
    return declared_.shared_pointer(further == 0 ? index : on_words(op::i_add, {index, word(further)}));
  }

  id fetch(const ir::instruction& i) {
    const id texel_type = out_.intern(op::type_vector, 0, {declared_.channel_type(i.buffer), 4});
    const id place = compute(op::composite_construct, declared_.word_type(2), {operand(i, 0), operand(i, 1)});
    const id texel =
        compute(op::image_fetch, texel_type, {declared_.load_image(i.buffer), place, image::level_operand, word(0)});
    return texel_type == declared_.word_type(4) ? texel : compute(op::bitcast, declared_.word_type(4), {texel});
  }

  id statement(const ir::instruction& i) {
    const id a = operand(i, 0);
    const id b = operand(i, 1);
    const auto n = static_cast<u32>(i.immediate);
    switch (i.op) {
      case opcode::load:
        return compute(op::load, declared_.word_type(n), shareable({declared_.buffer_pointer(i.buffer, a, n)}));
      case opcode::load_narrow: {
        const narrow_place at = locate_narrow(i);
        const id whole = on_words(op::load, shareable({at.pointer}));
        return on_words(op::bitwise_and, {on_words(op::shift_right_logical, {whole, at.shift}), at.mask});
      }
      case opcode::fetch: return fetch(i);
      case opcode::bundle: return compute(op::composite_construct, declared_.word_type(n), {a, b});
      case opcode::store: return perform(op::store, shareable({declared_.buffer_pointer(i.buffer, a, n), b}));
      case opcode::store_narrow: {
        if ((target_.narrow_stores & n) != 0) {
          const id place = declared_.narrow_pointer(i.buffer, a, n);
          return perform(op::store, shareable({place, compute(op::u_convert, declared_.narrow_type(n), {b})}));
        }
        const narrow_place at = locate_narrow(i);
        const id others = on_words(op::bitwise_not, {on_words(op::shift_left_logical, {at.mask, at.shift})});
        const id placed = on_words(op::shift_left_logical, {on_words(op::bitwise_and, {b, at.mask}), at.shift});
        atomic(op::atomic_and, at.pointer, all_workgroups(), others);
        return atomic(op::atomic_or, at.pointer, all_workgroups(), placed);
      }
      case opcode::atomic_add:
        return atomic(op::atomic_i_add, declared_.buffer_pointer(i.buffer, a), all_workgroups(), b);
      case opcode::atomic_or: return atomic(op::atomic_or, declared_.buffer_pointer(i.buffer, a), all_workgroups(), b);
      case opcode::atomic_max:
        return atomic(op::atomic_u_max, declared_.buffer_pointer(i.buffer, a), all_workgroups(), b);
      case opcode::atomic_load:
        return on_words(op::atomic_load,
                        {declared_.buffer_pointer(i.buffer, a), all_workgroups(), word(semantics::relaxed)});
      case opcode::take_ticket: {
        // Fences round a relaxed atomic are what GLSL compiles to, and so what drivers are tested with.
        const words fence{all_workgroups(), ordering(semantics::buffers)};
        perform(op::memory_barrier, fence);
        const id ticket = atomic(op::atomic_i_add, declared_.buffer_pointer(i.buffer, a), all_workgroups(), word(1));
        perform(op::memory_barrier, fence);
        return ticket;
      }
      case opcode::shared_load: return on_words(op::load, shareable({shared_word(a, n)}));
      case opcode::shared_store: return perform(op::store, shareable({shared_word(a, n), b}));
      case opcode::shared_atomic_add:
        return atomic(op::atomic_i_add, declared_.shared_pointer(a), word(scope::workgroup), b);
      case opcode::shared_atomic_max:
        return atomic(op::atomic_u_max, declared_.shared_pointer(a), word(scope::workgroup), b);
      case opcode::barrier: {
        const id order = ordering(semantics::workgroup | (n == 1 ? semantics::buffers : 0));
        const id among = word(n == 2 ? scope::subgroup : scope::workgroup);
        return perform(op::control_barrier, {among, among, order});
      }
      case opcode::variable: {
        const id type = declared_.pointer(storage::function, declared_.type(i.result));
        const id slot = out_.define(section::prologue, op::variable, type, {storage::function});
        perform(op::store, {slot, a});
        return slot;
      }
      case opcode::read: return apply(i, op::load);
      case opcode::write: return perform(op::store, {a, b});
      case opcode::shuffle_xor:
        out_.require(capability::group_shuffle);
        return apply(i, op::group_shuffle_xor, {word(scope::subgroup)});
      case opcode::subgroup_reduce: {
        out_.require(capability::group_arithmetic);
        const op sum = is_float(i.result) ? op::group_f_add : op::group_i_add;
        const bool adds = static_cast<ir::builtin>(n) == ir::builtin::add;
        const u32 lanes = (n & ir::over_earlier_lanes) != 0 ? group_exclusive_scan : group_reduce;
        return apply(i, adds ? sum : op::group_u_max, {word(scope::subgroup), lanes});
      }
      default: fail(errc::unsupported, "Vulkan has no built-in reduction over a workgroup; use another strategy");
    }
  }

  /// Ends the current block with a jump to `target`, and begins the block `next`.
  void jump(id target, id next) {
    perform(op::branch, {target});
    perform(op::label, {next});
  }
  void enter_if(id condition, id otherwise) {
    const id body = out_.fresh();
    perform(op::branch_conditional, {condition, body, otherwise});
    perform(op::label, {body});
  }

  /// Whether the `if` that is being translated has an `else`.
  bool has_else() const {
    u32 depth = 0;
    for (const ir::instruction& i : std::span(kernel_.body.code).subspan(ids_.size())) {
      if (depth == 1 && (i.op == opcode::if_else || i.op == opcode::if_end)) return i.op == opcode::if_else;
      if (i.op == opcode::if_begin) ++depth;
      if (i.op == opcode::if_end) --depth;
    }
    return false;
  }

  id control(const ir::instruction& i) {
    if (i.op == opcode::if_begin || i.op == opcode::loop_begin)
      open_.push_back({out_.fresh(), out_.fresh(), out_.fresh()});
    const auto [header, next, merge] = open_.back();
    switch (i.op) {
      case opcode::if_begin:
        perform(op::selection_merge, {merge, no_control});
        // An empty else block would be valid, but each one in a loop doubles the time of SwiftShader's compiler.
        enter_if(operand(i, 0), has_else() ? next : merge);
        break;
      case opcode::if_else: jump(merge, next); break;
      case opcode::if_end:
        jump(merge, merge);
        open_.pop_back();
        break;
      case opcode::loop_begin: {
        const id test = out_.fresh();
        jump(header, header);
        perform(op::loop_merge, {merge, next, no_control});
        jump(test, test);
        break;
      }
      case opcode::loop_while: enter_if(operand(i, 0), merge); break;
      default:
        jump(next, next);
        jump(header, merge);
        open_.pop_back();
    }
    return 0;
  }

  const ir::kernel& kernel_;
  const spirv_target& target_;
  assembler out_;
  declarations declared_;
  id glsl_ = 0;
  words ids_;  ///< The result of each instruction so far.
  std::vector<construct> open_;
  std::vector<char> loose_;  ///< The instructions that go without NoContraction. Empty if none do.
};

}  // namespace spv

inline std::vector<u32> spirv(const ir::kernel& kernel, const spirv_target& target) {
  return spv::translator(kernel, target).run();
}

}  // namespace wavefold::detail::emit
