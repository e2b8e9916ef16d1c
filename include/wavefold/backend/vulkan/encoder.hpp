// Records launches and copies into a command buffer, with their barriers and descriptors.
//
// Each command opens with a barrier against the launches before it, and each transfer also closes with one. So a launch
// waits for the compute stage alone, whatever came before it.
#pragma once

#include <array>

#include "wavefold/backend/vulkan/image.hpp"
#include "wavefold/backend/vulkan/memory.hpp"
#include "wavefold/backend/vulkan/program.hpp"

namespace wavefold::detail::backend::vulkan {

/// One side of a barrier.
struct stage {
  VkPipelineStageFlags stages;
  VkAccessFlags writes;
  VkAccessFlags reads;
};

inline constexpr stage launches{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_SHADER_READ_BIT};
inline constexpr stage transfers{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
                                 VK_ACCESS_TRANSFER_READ_BIT};
inline constexpr stage host_reads{VK_PIPELINE_STAGE_HOST_BIT, 0, VK_ACCESS_HOST_READ_BIT};
inline constexpr stage all_commands{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
                                    VK_ACCESS_MEMORY_READ_BIT};

constexpr stage operator|(stage a, stage b) { return {a.stages | b.stages, a.writes | b.writes, a.reads | b.reads}; }

constexpr bool includes(stage whole, stage part) { return (whole.stages & (part.stages | all_commands.stages)) != 0; }

/// The descriptor sets of one command buffer, on a device without push descriptors.
class descriptor_arena {
 public:
  /// Frees the sets, which must be out of use, and allocates one for each launch of `list`.
  void refill(const context& c, const command_list& list) {
    layouts_.clear();
    for (const command& launch : list.commands) {
      if (launch.kernel) layouts_.push_back(native(*launch.kernel).set_layout());
    }
    if (layouts_.empty()) return;
    if (layouts_.size() > sets_.size()) {
      grow(c, static_cast<u32>(layouts_.size()));
    } else {
      check(c.vk.vkResetDescriptorPool(c.handles.device, pool_.get(), 0), "vkResetDescriptorPool");
    }
    auto info = tagged<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
    info.descriptorPool = pool_.get();
    info.descriptorSetCount = static_cast<u32>(layouts_.size());
    info.pSetLayouts = layouts_.data();
    check(c.vk.vkAllocateDescriptorSets(c.handles.device, &info, sets_.data()), "vkAllocateDescriptorSets");
  }

  /// Null if it was never filled.
  VkDescriptorSet set_of(std::size_t launch) const { return sets_.empty() ? VK_NULL_HANDLE : sets_[launch]; }

 private:
  void grow(const context& c, u32 sets) {
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, sets * c.capabilities.max_buffers},
                                          {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, sets * c.physical.most_images()},
                                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets}};
    auto info = tagged<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
    info.maxSets = sets;
    info.poolSizeCount = 3;
    info.pPoolSizes = sizes;
    pool_ = c.create(c.vk.vkCreateDescriptorPool, c.vk.vkDestroyDescriptorPool, info, "vkCreateDescriptorPool");
    sets_.resize(sets);
  }

  owned<VkDescriptorPool> pool_;
  std::vector<VkDescriptorSetLayout> layouts_;
  std::vector<VkDescriptorSet> sets_;  ///< As many as the pool has room for.
};

/// What must outlive the execution of a command buffer.
using resources = std::vector<std::shared_ptr<const resource>>;

inline void hold(resources& held, const command_list& list) {
  for (const command& c : list.commands) held.push_back(c.kernel);
  for (const binding& b : list.bindings) held.push_back(b.storage);
}

inline u64 serial_of(const backend::memory& bound) {
  return bound.pitch != 0 ? native_image(bound).serial : native(bound).serial;
}

class encoder {
 public:
  encoder(const shared_context& owner, VkCommandBuffer commands)
      : context_(owner), vk_(owner->vk), commands_(commands) {}

  void barrier(stage before, stage after) {
    ordered_ = includes(before, launches) && includes(after, launches);
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, before.writes, after.writes | after.reads};
    vk_.vkCmdPipelineBarrier(commands_, before.stages, after.stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
  }

  void copy(const memory& from, const memory& to, const VkBufferCopy& region) {
    barrier(launches, transfers);
    vk_.vkCmdCopyBuffer(commands_, from.handle(), to.handle(), 1, &region);
    barrier(transfers, launches | transfers | host_reads);
  }

  /// Gives a new image of ours all its texels, and the layout in which it is read.
  void fill(const memory& from, const image& to) {
    VkImageMemoryBarrier change = tagged<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
    change.srcQueueFamilyIndex = change.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
    change.image = to.own_handle();
    change.subresourceRange = image::whole;
    const auto change_layout = [&](VkImageLayout layout, stage after, VkAccessFlags use) {
      change.oldLayout = std::exchange(change.newLayout, layout);
      change.srcAccessMask = std::exchange(change.dstAccessMask, use);
      vk_.vkCmdPipelineBarrier(commands_, transfers.stages, after.stages, 0, 0, nullptr, 0, nullptr, 1, &change);
    };
    const VkBufferImageCopy region{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, to.extent};
    change_layout(VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, transfers, transfers.writes);
    vk_.vkCmdCopyBufferToImage(commands_, from.handle(), change.image, change.newLayout, 1, &region);
    change_layout(to.descriptor().imageLayout, launches, launches.reads);
  }

  /// `arguments` is made if a kernel has too many to push. Command buffers that run on one queue may share it.
  /// Whatever can fail comes first, so that a failure leaves the command buffer as it was.
  void encode(const command_list& list, descriptor_arena& arena, std::unique_ptr<memory>& arguments) {
    if (!context_->handles.enabled.push_descriptor) arena.refill(*context_, list);
    for (const command& c : list.commands) {
      if (arguments || !c.kernel || native(*c.kernel).pushes_arguments) continue;
      arguments = std::make_unique<memory>(context_, argument_block_bytes, placement::device);
    }

    std::size_t launched = 0;
    for (const command& c : list.commands) {
      if (c.kernel == nullptr) {
        zero(list.bindings[c.first_binding]);
        continue;
      }
      const program& kernel = native(*c.kernel);
      const std::span<const u32> words = list.arguments_of(c);
      if (!kernel.pushes_arguments) {
        upload(words, *arguments);
      } else if (!ordered_ && !c.may_overlap) {
        barrier(launches, launches);
      }
      ordered_ = false;
      vk_.vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.pipeline());
      bind(kernel, list.bindings_of(c), arguments.get(), arena.set_of(launched++));
      if (kernel.pushes_arguments && !words.empty()) {
        const auto size = static_cast<u32>(words.size_bytes());
        vk_.vkCmdPushConstants(commands_, kernel.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0, size, words.data());
      }
      dispatch(kernel, c.groups);
    }
  }

  /// Writes query 0 or 1 of a pair, once all earlier commands have finished.
  void timestamp(VkQueryPool pool, u32 query) const {
    if (query == 0) vk_.vkCmdResetQueryPool(commands_, pool, 0, 2);
    vk_.vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
  }

 private:
  void dispatch(const program& kernel, u32 groups) const {
    const instance_functions& debug = context_->debug;
    if (debug.vkCmdBeginDebugUtilsLabelEXT == nullptr) return vk_.vkCmdDispatch(commands_, groups, 1, 1);
    auto label = tagged<VkDebugUtilsLabelEXT>(VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT);
    label.pLabelName = kernel.entry_point.c_str();
    debug.vkCmdBeginDebugUtilsLabelEXT(commands_, &label);
    vk_.vkCmdDispatch(commands_, groups, 1, 1);
    debug.vkCmdEndDebugUtilsLabelEXT(commands_);
  }

  void zero(const binding& range) {
    const memory& target = native(*range.storage);
    barrier(launches, transfers);
    vk_.vkCmdFillBuffer(commands_, target.handle(), range.offset, range.bytes, 0);
    barrier(transfers, target.mapped() != nullptr ? launches | transfers | host_reads : launches | transfers);
    ordered_ = true;
  }

  void upload(std::span<const u32> words, const memory& to) {
    constexpr stage uniform_reads{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, VK_ACCESS_UNIFORM_READ_BIT};
    barrier(launches, launches | transfers);
    vk_.vkCmdUpdateBuffer(commands_, to.handle(), 0, words.size_bytes(), words.data());
    barrier(transfers, uniform_reads | transfers);
  }

  void bind(const program& kernel, std::span<const binding> bindings, const memory* arguments,
            VkDescriptorSet set) const {
    std::array<VkDescriptorBufferInfo, max_descriptors> ranges;
    std::array<VkWriteDescriptorSet, max_descriptors> writes;
    u32 count = 0;
    const auto add = [&](VkDescriptorType type, const VkDescriptorBufferInfo& range) {
      ranges[count] = range;
      writes[count] = {
          VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, count, 0, 1, type, nullptr, &ranges[count], nullptr};
      ++count;
    };
    for (const binding& b : bindings) {
      if (b.storage->pitch == 0) {
        add(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {native(*b.storage).handle(), b.offset, b.bytes});
      } else {
        add(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, {});
        writes[count - 1].pImageInfo = &native_image(*b.storage).descriptor();
      }
    }
    if (!kernel.pushes_arguments)
      add(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, {arguments->handle(), 0, argument_block_bytes});
    if (count == 0) return;
    if (set == VK_NULL_HANDLE) {
      vk_.vkCmdPushDescriptorSetKHR(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.layout(), 0, count,
                                    writes.data());
    } else {
      vk_.vkUpdateDescriptorSets(context_->handles.device, count, writes.data(), 0, nullptr);
      vk_.vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.layout(), 0, 1, &set, 0, nullptr);
    }
  }

  const shared_context& context_;
  const device_functions& vk_;
  VkCommandBuffer commands_;
  bool ordered_ = false;  ///< A launch that came next would follow all earlier ones without a barrier of its own.
};

}  // namespace wavefold::detail::backend::vulkan
