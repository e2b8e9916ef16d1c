// Command buffers for the device's own queue: their pool, what opens and closes each, and those of a sequence.
#pragma once

#include <list>

#include "wavefold/backend/vulkan/encoder.hpp"

namespace wavefold::detail::backend::vulkan {

class command_pool {
 public:
  explicit command_pool(const shared_context& owner) : context_(owner), vk_(owner->vk) {
    auto info = tagged<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    info.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    info.queueFamilyIndex = context_->handles.queue_family;
    pool_ = context_->create(vk_.vkCreateCommandPool, vk_.vkDestroyCommandPool, info, "vkCreateCommandPool");
  }

  VkCommandBuffer allocate() const {
    auto info = tagged<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    info.commandPool = pool_.get();
    info.commandBufferCount = 1;
    VkCommandBuffer made = VK_NULL_HANDLE;
    check(vk_.vkAllocateCommandBuffers(context_->handles.device, &info, &made), "vkAllocateCommandBuffers");
    return made;
  }

  template <std::invocable<encoder&> Body>
  void record(VkCommandBuffer commands, VkCommandBufferUsageFlags usage, const Body& body) const {
    auto begin = tagged<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    begin.flags = usage;
    check(vk_.vkBeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
    encoder out(context_, commands);
    // An application's own commands may touch the same buffers from any stage.
    if (context_->adopted()) out.barrier(all_commands, launches | transfers);
    body(out);
    if (context_->adopted()) out.barrier(launches | transfers, all_commands | host_reads);
    check(vk_.vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  }

 private:
  shared_context context_;
  const device_functions& vk_;
  owned<VkCommandPool> pool_;
};

inline u64 work_of(const command_list& list) {
  u64 work = 0;
  for (const command& c : list.commands) work += c.work;
  return work;
}

/// Cuts a list into pieces of at most `most_work`, or of one command. `take` is told which piece is the last. A barrier
/// reaches back into earlier submissions, so a list can be cut between any two commands.
template <std::invocable<const command_list&, bool> Take>
void for_each_submission(const command_list& list, u64 most_work, const Take& take) {
  command_list piece{{}, list.bindings, list.arguments};
  u64 work = 0;
  for (const command& c : list.commands) {
    if (work != 0 && work + c.work > most_work) {
      take(piece, false);
      piece.commands.clear();
      work = 0;
    }
    piece.commands.push_back(c);
    work += c.work;
  }
  take(piece, true);
}

/// Recorded once. They may be submitted again while they are pending.
class recorded_commands final : public prepared_commands {
 public:
  struct piece {
    VkCommandBuffer commands;
    u64 work;
    descriptor_arena descriptors = {};
  };

  recorded_commands(const shared_context& owner, command_list commands)
      : prepared_commands(std::move(commands)), pool_(owner) {
    for_each_submission(list, owner->capabilities.max_submitted_work, [&](const command_list& part, bool /*is_last*/) {
      piece& made = pieces_.emplace_back(piece{pool_.allocate(), work_of(part)});
      pool_.record(made.commands, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                   [&](encoder& out) { out.encode(part, made.descriptors, arguments_); });
    });
  }

  const std::list<piece>& pieces() const { return pieces_; }

 private:
  command_pool pool_;
  std::unique_ptr<memory> arguments_;
  std::list<piece> pieces_;
};

}  // namespace wavefold::detail::backend::vulkan
