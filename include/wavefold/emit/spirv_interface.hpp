// What a SPIR-V kernel declares outside its code: types, constants, built-ins, arguments, bindings and shared memory.
#pragma once

#include <array>
#include <vector>

#include "wavefold/emit/spirv_module.hpp"
#include "wavefold/ir/kernel.hpp"

namespace wavefold::detail::emit {

/// What the device lets a module declare.
struct spirv_target {
  u32 push_constant_words = 32;
  /// Each is the sum of the float widths, of 16, 32 and 64, for which that mode may be set.
  u32 keeps_special_values = 0;
  u32 rounds_to_nearest = 0;
  u32 keeps_subnormals = 0;
  /// Device scope is forbidden where vulkanMemoryModel is enabled without it. Only the Vulkan memory model has another
  /// scope that spans workgroups (VUID-RuntimeSpirv-vulkanMemoryModel-06265 and 06266).
  bool vulkan_memory_model = false;
  /// MoltenVK makes each operation that is marked NoContraction a call of an unoptimised function.
  bool exact_math_is_slow = false;
  /// The sum of the sizes, of 1 and 2 bytes, that can be stored in a buffer. Others take two atomics on their word.
  u32 narrow_stores = 0;

  /// If not, they are a uniform block, bound after the kernel's buffers.
  bool pushes_arguments(std::size_t count) const { return count <= push_constant_words; }
};

namespace spv {

/// Declares each thing on its first use.
class declarations {
 public:
  declarations(assembler& out, const ir::kernel& kernel, const spirv_target& target)
      : out_(out), kernel_(kernel), target_(target), views_(kernel.buffers.size()) {
    for (const ir::instruction& i : kernel.body.code) {
      if (i.op == ir::opcode::barrier && i.immediate != 0) orders_buffers_ = true;
    }
  }

  id type(ir::type t) {
    if (t == ir::type::int64) out_.require(capability::int64);
    if (t == ir::type::float64) out_.require(capability::float64);
    if (t == ir::type::none) return out_.intern(op::type_void, 0, {});
    if (t == ir::type::boolean) return out_.intern(op::type_bool, 0, {});
    const u32 bits = 32 * words_of(t);
    return is_float(t) ? out_.intern(op::type_float, 0, {bits}) : out_.intern(op::type_int, 0, {bits, 0});
  }
  id vector(ir::type t, u32 count) { return count == 1 ? type(t) : out_.intern(op::type_vector, 0, {type(t), count}); }
  id word_type(u32 count = 1) { return vector(ir::type::int32, count); }
  id pointer(u32 storage, id to) { return out_.intern(op::type_pointer, 0, {storage, to}); }

  id constant(ir::type t, u64 bits) {
    if (t == ir::type::boolean) return out_.intern(bits != 0 ? op::constant_true : op::constant_false, type(t), {});
    words parts{static_cast<u32>(bits), static_cast<u32>(bits >> 32)};
    parts.resize(words_of(t));
    return out_.intern(op::constant, type(t), parts);
  }
  id word(u32 bits) { return constant(ir::type::int32, bits); }

  /// A built-in of `count` words. The builder shares leaves, so each is asked for once.
  id input(u32 which, u32 count) {
    inputs_.push_back(global(storage::input, word_type(count)));
    out_.decorate({inputs_.back(), decoration::built_in, which});
    return inputs_.back();
  }
  const words& inputs() const { return inputs_; }

  id argument_pointer(u32 index) {
    const auto count = static_cast<u32>(kernel_.body.parameters.size());
    const u32 where = target_.pushes_arguments(count) ? storage::push_constant : storage::uniform;
    if (arguments_ == 0) {
      arguments_ = global(where, block(words(count, word_type())));
      if (where == storage::uniform) bind(arguments_, static_cast<u32>(kernel_.buffers.size()));
    }
    return out_.define(section::code, op::access_chain, pointer(where, word_type()), {arguments_, word(index)});
  }

  id shared_pointer(id index) {
    if (shared_ == 0) {
      shared_ = global(storage::workgroup, out_.intern(op::type_array, 0, {word_type(), word(kernel_.shared_words)}));
    }
    return out_.define(section::code, op::access_chain, pointer(storage::workgroup, word_type()), {shared_, index});
  }

  /// Each width is a variable of its own on the same binding, which is the only way to ask for a wide load or store.
  id buffer_pointer(u32 slot, id index, u32 width = 1) {
    id& view = views_[slot][width / 2];
    if (view == 0) view = declare_buffer(slot, word_type(width), 4 * width);
    const id element = pointer(storage::buffer, word_type(width));
    return out_.define(section::code, op::access_chain, element, {view, word(0), index});
  }

  id narrow_type(u32 bytes) {
    out_.require(bytes == 1 ? capability::storage_buffer_8bit : capability::storage_buffer_16bit);
    if (bytes == 1) out_.require("SPV_KHR_8bit_storage");
    return out_.intern(op::type_int, 0, {8 * bytes, 0});
  }
  id narrow_pointer(u32 slot, id index, u32 bytes) {
    id& view = views_[slot][2 + bytes];
    if (view == 0) view = declare_buffer(slot, narrow_type(bytes), bytes);
    return out_.define(section::code, op::access_chain, pointer(storage::buffer, narrow_type(bytes)),
                       {view, word(0), index});
  }

  id channel_type(u32 slot) {
    const ir::access how = kernel_.buffers[slot];
    if (how == ir::access::signed_image) return out_.intern(op::type_int, 0, {32, 1});
    return type(how == ir::access::float_image ? ir::type::float32 : ir::type::int32);
  }

  /// A sampled image, which unlike a storage image may have any format, and needs no sampler to be fetched from.
  id load_image(u32 slot) {
    const id plane = out_.intern(
        op::type_image, 0, {channel_type(slot), image::two_dimensions, 0, 0, 0, image::sampled, image::unknown_format});
    id& variable = views_[slot][0];
    if (variable == 0) {
      variable = global(storage::uniform_constant, plane);
      bind(variable, slot);
    }
    return out_.define(section::code, op::load, plane, {variable});
  }

 private:
  id global(u32 where, id of) { return out_.define(section::globals, op::variable, pointer(where, of), {where}); }

  /// Members lie a word apart.
  id block(const words& members) {
    const id whole = out_.define(section::globals, op::type_struct, 0, members);
    out_.decorate({whole, decoration::block});
    for (u32 i = 0; i < members.size(); ++i) {
      out_.add(section::decorations, op::member_decorate, {whole, i, decoration::offset, 4 * i});
    }
    return whole;
  }

  void bind(id variable, u32 slot) {
    out_.decorate({variable, decoration::descriptor_set, 0});
    out_.decorate({variable, decoration::binding, slot});
  }

  id declare_buffer(u32 slot, id element, u32 bytes) {
    const id array = out_.intern(op::type_runtime_array, 0, {element});
    out_.decorate({array, decoration::array_stride, bytes});
    const id whole = block({array});
    const id variable = global(storage::buffer, whole);
    bind(variable, slot);

    // On the member and on the variable, as GLSL compilers write them: drivers differ on where they look.
    const auto qualify = [&](u32 how) {
      out_.add(section::decorations, op::member_decorate, {whole, 0, how});
      out_.decorate({variable, how});
    };
    const ir::access access = kernel_.buffers[slot];
    out_.decorate({variable, access == ir::access::read ? decoration::restricted : decoration::aliased});
    // NVIDIA takes NonWritable to mean that the memory never changes, even on an Aliased variable, and then moves a
    // load past the store that overwrites it.
    if (access == ir::access::read) qualify(decoration::non_writable);
    // Without Coherent, not even a barrier shows one invocation's writes to another.
    const bool is_shared = access == ir::access::coherent || (access == ir::access::write && orders_buffers_);
    if (is_shared && !target_.vulkan_memory_model) qualify(decoration::coherent);
    return variable;
  }

  assembler& out_;
  const ir::kernel& kernel_;
  const spirv_target& target_;
  std::vector<std::array<id, 5>> views_;  ///< Of 1, 2 and 4 words, and of 1 and 2 bytes.
  words inputs_;
  id arguments_ = 0;
  id shared_ = 0;
  bool orders_buffers_ = false;
};

}  // namespace spv
}  // namespace wavefold::detail::emit
