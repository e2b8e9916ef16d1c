// A kernel built into a compute pipeline.
#pragma once

#include <array>
#include <bit>

#include "wavefold/backend/vulkan/context.hpp"
#include "wavefold/emit/spirv.hpp"

namespace wavefold::detail::backend::vulkan {

/// The least that a device allows a uniform block.
inline constexpr u32 argument_block_bytes = 16384;

/// Drivers check none of this: passing a limit is undefined behaviour.
inline void refuse_beyond_limits(const ir::kernel& k, const properties& physical,
                                 const device_capabilities& capabilities) {
  const auto limit = [&](std::string_view what, u64 wanted, u64 most) {
    if (wanted <= most) return;
    fail(errc::unsupported, "a kernel needs ", wanted, ' ', what, " but ", physical.core.deviceName, " has ", most,
         "; choose smaller settings or a simpler expression");
  };
  limit("invocations in a workgroup", k.workgroup_size, capabilities.max_workgroup_size);
  limit("bytes of shared memory", u64{4} * k.shared_words, capabilities.shared_bytes);
  limit("buffers", k.buffers.size(), capabilities.max_buffers);
  limit("images", static_cast<u64>(std::ranges::count_if(k.buffers, ir::is_image)), physical.most_images());
  limit("bytes of arguments", 4 * k.body.parameters.size(), argument_block_bytes);
  if ((!capabilities.int64 && uses(k.body, ir::type::int64)) ||
      (!capabilities.float64 && uses(k.body, ir::type::float64))) {
    fail(errc::unsupported, "a kernel needs a 64-bit type; enable shaderInt64 and shaderFloat64 on the device");
  }
  if (k.subgroup_size == 0) return;
  const VkPhysicalDeviceSubgroupSizeControlProperties& control = physical.size_control;
  if (!capabilities.pins_subgroup_size || k.subgroup_size < control.minSubgroupSize ||
      k.subgroup_size > control.maxSubgroupSize || k.workgroup_size % k.subgroup_size != 0) {
    fail(errc::unsupported, "the device cannot fill a workgroup of ", k.workgroup_size, " with subgroups of ",
         k.subgroup_size, "; choose another strategy or workgroup size");
  }
  limit("subgroups in a workgroup", k.workgroup_size / k.subgroup_size, control.maxComputeWorkgroupSubgroups);
}

class program final : public backend::program {
 public:
  program(shared_context owner, const ir::kernel& kernel, const std::string& binary)
      : backend::program(kernel),
        serial(owner->next_serial()),
        entry_point(kernel.entry_point()),
        pushes_arguments(owner->target.pushes_arguments(kernel.body.parameters.size())),
        context_(std::move(owner)),
        subgroup_size_(kernel.subgroup_size) {
    context_->drivers().require_compiler();
    refuse_beyond_limits(kernel, context_->physical, context_->capabilities);
    code_ = emit::spirv(kernel, context_->target);
    lay_out(kernel);
    // A driver silently ignores a cache whose header is not its own.
    is_from_binary = binary.size() >= sizeof(VkPipelineCacheHeaderVersionOne) &&
                     binary.compare(offsetof(VkPipelineCacheHeaderVersionOne, pipelineCacheUUID), VK_UUID_SIZE,
                                    context_->physical.pipeline_cache_id()) == 0;
    auto info = tagged<VkPipelineCacheCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO);
    info.initialDataSize = binary.size();
    info.pInitialData = binary.empty() ? nullptr : binary.data();  // An Android driver refuses a pointer to nothing.
    cache_ = context_->create(vk().vkCreatePipelineCache, vk().vkDestroyPipelineCache, info, "vkCreatePipelineCache");
    pipeline_ = compile(cache_.get(), 0);
    name_for_tools();
    life_cycle::watch_for_exit();
  }

  std::string binary() const override {
    std::size_t size = 0;
    check(vk().vkGetPipelineCacheData(device(), cache_.get(), &size, nullptr), "vkGetPipelineCacheData");
    std::string data(size, '\0');
    check(vk().vkGetPipelineCacheData(device(), cache_.get(), &size, data.data()), "vkGetPipelineCacheData");
    data.resize(size);
    return data;
  }

  std::vector<artifact> artifacts() const override {
    std::vector<artifact> all{{"spv", std::string(reinterpret_cast<const char*>(code_.data()), 4 * code_.size())}};
    if (context_->handles.enabled.pipeline_executable_info) all.push_back({"txt", statistics()});
    return all;
  }

  VkPipeline pipeline() const { return pipeline_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }
  VkDescriptorSetLayout set_layout() const { return set_layout_.get(); }

  /// lavapipe compiles a kernel as it is first launched. The caller holds the queue's lock.
  void note_launch() const {
    if (!launched_) context_->drivers().require_compiler();
    launched_ = true;
  }

  const u64 serial;
  const std::string entry_point;
  const bool pushes_arguments;

 private:
  const device_functions& vk() const { return context_->vk; }
  VkDevice device() const { return context_->handles.device; }

  void name_for_tools() const {
    if (context_->debug.vkSetDebugUtilsObjectNameEXT == nullptr) return;
    auto info = tagged<VkDebugUtilsObjectNameInfoEXT>(VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    info.objectType = VK_OBJECT_TYPE_PIPELINE;
    info.objectHandle = std::bit_cast<u64>(pipeline());
    info.pObjectName = entry_point.c_str();
    context_->debug.vkSetDebugUtilsObjectNameEXT(device(), &info);
  }

  void lay_out(const ir::kernel& kernel) {
    const auto buffers = static_cast<u32>(kernel.buffers.size());
    std::array<VkDescriptorSetLayoutBinding, max_descriptors> bindings{};
    for (u32 i = 0; i <= buffers; ++i) {
      VkDescriptorType type = i < buffers ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
      if (i < buffers && is_image(kernel.buffers[i])) type = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
      bindings[i] = {i, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
    }
    auto set = tagged<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    if (context_->handles.enabled.push_descriptor) set.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    set.bindingCount = pushes_arguments ? buffers : buffers + 1;
    set.pBindings = bindings.data();
    set_layout_ = context_->create(vk().vkCreateDescriptorSetLayout, vk().vkDestroyDescriptorSetLayout, set,
                                   "vkCreateDescriptorSetLayout");

    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                    4 * static_cast<u32>(kernel.body.parameters.size())};
    auto info = tagged<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    info.setLayoutCount = 1;
    info.pSetLayouts = &set_layout_.get();
    info.pushConstantRangeCount = pushes_arguments && range.size != 0 ? 1 : 0;
    info.pPushConstantRanges = &range;
    layout_ =
        context_->create(vk().vkCreatePipelineLayout, vk().vkDestroyPipelineLayout, info, "vkCreatePipelineLayout");
  }

  owned<VkPipeline> compile(VkPipelineCache cache, VkPipelineCreateFlags flags) const {
    auto source = tagged<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    source.codeSize = 4 * code_.size();
    source.pCode = code_.data();
    const owned<VkShaderModule> shader =
        context_->create(vk().vkCreateShaderModule, vk().vkDestroyShaderModule, source, "vkCreateShaderModule");

    auto info = tagged<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.flags = flags;
    info.layout = layout_.get();
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.module = shader.get();
    info.stage.pName = entry_point.c_str();
    auto pinned = tagged<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    if (subgroup_size_ != 0) {
      pinned.requiredSubgroupSize = subgroup_size_;
      chain(info.stage, pinned);
      info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    }
    VkPipeline made = VK_NULL_HANDLE;
    const VkResult result =
        vk().vkCreateComputePipelines(device(), cache, 1, &info, context_->as_parent().callbacks(), &made);
    // When their compilers give up, Intel's ANV says that the host is out of memory, and older Adrenos VK_INCOMPLETE.
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || (result >= 0 && made == VK_NULL_HANDLE)) {
      fail(errc::build_failed, context_->physical.core.deviceName, " could not build a kernel (VkResult ",
           static_cast<int>(result), "); choose smaller settings or a simpler expression");
    }
    check(result, "vkCreateComputePipelines", errc::build_failed);
    return {context_->as_parent(), made, vk().vkDestroyPipeline};
  }

  /// From a pipeline of its own, because capturing statistics makes some drivers bypass their caches.
  std::string statistics() const {
    using statistic = VkPipelineExecutableStatisticKHR;
    const owned<VkPipeline> captured = compile(VK_NULL_HANDLE, VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR);
    auto which = tagged<VkPipelineExecutableInfoKHR>(VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR);
    which.pipeline = captured.get();
    const auto query = [&](u32* count, statistic* items) {
      return vk().vkGetPipelineExecutableStatisticsKHR(device(), &which, count, items);
    };
    std::string lines;
    for (const statistic& s : enumerate("vkGetPipelineExecutableStatisticsKHR", query,
                                        tagged<statistic>(VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR))) {
      lines += text(s.name, ": ", value_of(s), '\n');
    }
    return lines;
  }

  static std::string value_of(const VkPipelineExecutableStatisticKHR& s) {
    switch (s.format) {
      case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR: return text(s.value.b32);
      case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR: return text(s.value.i64);
      case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR: return text(s.value.u64);
      default: return text(static_cast<i64>(s.value.f64 * 1000), "e-3");
    }
  }

  shared_context context_;
  u32 subgroup_size_;
  std::vector<u32> code_;
  owned<VkDescriptorSetLayout> set_layout_;
  owned<VkPipelineLayout> layout_;
  owned<VkPipelineCache> cache_;
  owned<VkPipeline> pipeline_;
  mutable bool launched_ = context_->physical.core.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
};

inline const program& native(const backend::program& ours) { return static_cast<const program&>(ours); }

}  // namespace wavefold::detail::backend::vulkan
