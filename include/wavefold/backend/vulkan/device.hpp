// The back-end interface on Vulkan, and the listing and opening of its devices.
#pragma once

#include <bit>
#include <cstring>
#include <list>

#include "wavefold/backend/vulkan/instance.hpp"
#include "wavefold/backend/vulkan/queue.hpp"
#include "wavefold/backend/vulkan/recording.hpp"
#include "wavefold/core/thread_group.hpp"
#include "wavefold/core/trap_guard.hpp"

namespace wavefold::detail::backend::vulkan {

class completion final : public backend::completion {
 public:
  completion(std::shared_ptr<queue> on, u64 number) : queue_(std::move(on)), number_(number) {}
  void wait() override { queue_->wait(number_); }
  bool ready() override { return queue_->ready(number_); }

 private:
  std::shared_ptr<queue> queue_;
  u64 number_;
};

class device final : public backend::device {
 public:
  device(shared_context owner, std::string id)
      : context_(std::move(owner)), info_(info_of(context_->physical, std::move(id))) {
    if (context_->handles.queue != VK_NULL_HANDLE) queue_ = std::make_shared<queue>(context_);
    if (!context_->adopted()) context_->drivers().stop_at_exit(queue_);
    if (!context_->adopted() && info_.vendor == "nvidia") context_->drivers().end_children_early();
    life_cycle::note_open_device();
  }

  const device_info& info() const override { return info_; }
  const device_capabilities& capabilities() const override { return context_->capabilities; }
  std::string compiler_version() const override {
    return text(context_->physical.core.driverVersion, ' ', context_->physical.pipeline_cache_id());
  }
  backend::device* private_queue() override { return queue_ ? this : nullptr; }
  const shared_context& shared() const { return context_; }
  const std::shared_ptr<recording::pool>& recordings() const { return recordings_; }

  std::shared_ptr<backend::memory> allocate(u64 bytes, placement where) override {
    context_->require_driver();
    if (queue_) queue_->tidy();
    try {
      return std::make_shared<memory>(context_, bytes, where);
    } catch (const error& failure) {
      if (failure.code() != errc::out_of_memory || !queue_ || bytes > capabilities().max_allocation_bytes) throw;
    }
    queue_->drain();  // Calls in flight may be all that holds buffers which were dropped.
    return std::make_shared<memory>(context_, bytes, where);
  }

  void write(const std::shared_ptr<backend::memory>& to, u64 offset, std::span<const std::byte> from) override {
    const std::lock_guard lock(staging_mutex_);
    for (std::size_t done = 0; done < from.size(); done += staging_bytes) {
      const std::size_t bytes = std::min(from.size() - done, staging_bytes);
      staging& through = next_staging(bytes);
      copy_in_parallel(native(*through.storage).mapped(), from.data() + done, bytes);
      through.last_submission = work().copy(through.storage, to, {0, offset + done, bytes});
    }
  }

  void read(const std::shared_ptr<backend::memory>& from, u64 offset, std::span<std::byte> to) override {
    const std::lock_guard lock(staging_mutex_);
    const auto request = [&](std::size_t done) -> const staging* {
      if (done >= to.size()) return nullptr;
      const std::size_t bytes = std::min(to.size() - done, staging_bytes);
      staging& through = next_staging(bytes);
      through.last_submission = work().copy(from, through.storage, {offset + done, 0, bytes});
      return &through;
    };
    const staging* coming = request(0);
    for (std::size_t done = 0; coming != nullptr; done += staging_bytes) {
      const staging* piece = std::exchange(coming, request(done + staging_bytes));
      work().wait(piece->last_submission);
      copy_in_parallel(to.data() + done, native(*piece->storage).mapped(), std::min(to.size() - done, staging_bytes));
    }
  }

  std::shared_ptr<backend::completion> read_async(const std::shared_ptr<backend::memory>& from, u64 offset,
                                                  std::span<std::byte> to) override {
    const std::lock_guard lock(staging_mutex_);
    u64 last = 0;
    for (std::size_t done = 0; done < to.size(); done += staging_bytes) {
      const std::size_t bytes = std::min(to.size() - done, staging_bytes);
      staging& through = next_staging(bytes, most_staged_bytes);
      last = through.last_submission = work().copy(from, through.storage, {offset + done, 0, bytes}, &to[done]);
    }
    return std::make_shared<completion>(queue_, last);
  }

  std::shared_ptr<backend::memory> make_table(std::span<const std::byte> contents) override {
    std::shared_ptr<backend::memory> made = allocate(contents.size(), placement::table);
    std::memcpy(native(*made).mapped(), contents.data(), contents.size());
    return made;
  }

  std::shared_ptr<backend::memory> make_image(const texels& contents) override {
    queue& through = work();
    const auto made = std::make_shared<image>(context_, contents.channel, contents.width, contents.height);
    const std::shared_ptr<backend::memory> staged = allocate(round_up(contents.bytes.size(), 64), placement::readback);
    std::memcpy(native(*staged).mapped(), contents.bytes.data(), contents.bytes.size());
    through.fill(staged, made);
    return made;
  }

  std::shared_ptr<backend::program> build(const ir::kernel& kernel, const std::string& binary) override {
    const trap_guard masked;
    try {
      return std::make_shared<program>(context_, kernel, binary);
    } catch (const error&) {
      if (binary.empty()) throw;
    }
    return build(kernel, {});
  }

  std::shared_ptr<backend::completion> submit(const command_list& list) override {
    return std::make_shared<completion>(queue_, work().submit(list, purpose::queued));
  }

  std::shared_ptr<const prepared_commands> prepare(command_list list) override {
    work();
    return std::make_shared<recorded_commands>(context_, std::move(list));
  }

  std::shared_ptr<backend::completion> replay(const std::shared_ptr<const prepared_commands>& commands,
                                              u64 times) override {
    return std::make_shared<completion>(
        queue_, work().replay(std::static_pointer_cast<const recorded_commands>(commands), times));
  }

  void run(const command_list& list, const std::shared_ptr<backend::memory>& result, std::span<std::byte> to) override {
    work().wait(work().submit(list, purpose::readback));
    if (!to.empty()) std::memcpy(to.data(), native(*result).mapped(), to.size());
  }

  double time(const command_list& list) override {
    const VkQueryPool pool = work().timestamps();
    const context& c = *context_;
    const u32 valid_bits = c.physical.families[c.handles.queue_family].timestampValidBits;
    if (valid_bits == 0) return time_on_host(list);

    const std::lock_guard lock(clock_mutex_);
    work().wait(work().submit(list, purpose::timing));
    u64 ticks[2] = {};
    check(c.vk.vkGetQueryPoolResults(c.handles.device, pool, 0, 2, sizeof ticks, ticks, sizeof(u64),
                                     VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "vkGetQueryPoolResults");
    const u64 elapsed = (ticks[1] - ticks[0]) & (~u64{0} >> (64 - valid_bits));
    return static_cast<double>(elapsed) * static_cast<double>(c.physical.core.limits.timestampPeriod) * 1e-9;
  }

 private:
  /// Copies go through buffers of at most this size in turn, so that the host fills one while another is in use.
  static constexpr std::size_t staging_bytes = std::size_t{4} << 20;
  static constexpr u64 most_staged_bytes = 8 * staging_bytes;

  struct staging {
    std::shared_ptr<backend::memory> storage;
    u64 last_submission = 0;
  };

  queue& work() const {
    context_->require_driver();
    if (queue_) return *queue_;
    fail(errc::unsupported, "this Vulkan device was adopted without a queue; give it one, or use vulkan::record");
  }

  /// Never the one that it gave last. Rather than wait for one, it makes another while all take less than `room`.
  staging& next_staging(std::size_t bytes, u64 room = 0) {
    const u64 size = std::max<u64>(std::bit_ceil(bytes), 65536);
    if (staging_.size() < 2 || (staged_bytes_ + size <= room && !work().ready(staging_.front().last_submission)))
      staging_.emplace_front();
    work().wait(staging_.front().last_submission);
    staging_.splice(staging_.end(), staging_, staging_.begin());
    staging& next = staging_.back();
    if (next.storage && next.storage->bytes >= bytes) return next;
    if (next.storage) staged_bytes_ -= std::exchange(next.storage, nullptr)->bytes;
    while (staged_bytes_ + size > most_staged_bytes) {
      work().wait(staging_.front().last_submission);
      staged_bytes_ -= staging_.front().storage ? staging_.front().storage->bytes : 0;
      staging_.pop_front();
    }
    next.storage = allocate(size, placement::readback);
    staged_bytes_ += size;
    return next;
  }

  double time_on_host(const command_list& list) {
    work().drain();
    const auto start = std::chrono::steady_clock::now();
    run(list, nullptr, {});
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  shared_context context_;
  device_info info_;
  std::shared_ptr<queue> queue_;
  std::shared_ptr<recording::pool> recordings_ = std::make_shared<recording::pool>();
  std::mutex staging_mutex_;
  std::list<staging> staging_;  ///< The one that was used longest ago comes first.
  u64 staged_bytes_ = 0;
  std::mutex clock_mutex_;
};

inline std::vector<device_info> list(PFN_vkGetInstanceProcAddr entry = system_entry_point()) {
  const trap_guard masked;
  const instance system(entry);
  std::vector<device_info> found;
  for (const VkPhysicalDevice physical : system.physical_devices()) {
    found.push_back(info_of({system.functions(), physical, instance::api_version}, text("vulkan:", found.size())));
  }
  return found;
}

inline std::shared_ptr<backend::device> open(std::size_t index,
                                             PFN_vkGetInstanceProcAddr entry = system_entry_point()) {
  const trap_guard masked;  // The threads that a driver starts inherit the mask.
  const auto system = std::make_shared<instance>(entry);
  const std::vector<VkPhysicalDevice> all = system->physical_devices();
  if (index >= all.size()) fail(errc::no_device, "there is no vulkan:", index, "; Vulkan has ", all.size(), " devices");
  const device_handles& handles = system->create_device(all[index]);
  return std::make_shared<device>(std::make_shared<context>(handles, system->functions(), system),
                                  text("vulkan:", index));
}

inline constexpr std::string_view adopted_id = "vulkan:adopted";

inline void validate(const device_handles& given) {
  if (given.get_instance_proc_addr == nullptr || given.instance == VK_NULL_HANDLE ||
      given.physical_device == VK_NULL_HANDLE || given.device == VK_NULL_HANDLE) {
    fail(errc::invalid_argument,
         "adopting a Vulkan device needs get_instance_proc_addr, instance, physical_device and "
         "device; one of them is null");
  }
  life_cycle::vulkan.require_compiler();
  const instance_functions vk(given.get_instance_proc_addr, given.instance);
  VkPhysicalDeviceProperties core{};
  vk.vkGetPhysicalDeviceProperties(given.physical_device, &core);
  if (std::min(given.api_version, core.apiVersion) < VK_API_VERSION_1_1 ||
      vk.vkGetPhysicalDeviceProperties2 == nullptr) {
    fail(errc::unsupported, "Vulkan 1.1 is needed; create the instance with that apiVersion, on a device that has it");
  }
}

/// The application keeps its instance and device alive for as long as anything made on this one.
inline std::shared_ptr<backend::device> adopt(const device_handles& given) {
  validate(given);
  auto adopted =
      std::make_shared<context>(given, instance_functions(given.get_instance_proc_addr, given.instance), nullptr);
  const std::vector<VkQueueFamilyProperties>& families = adopted->physical.families;
  if (given.queue != VK_NULL_HANDLE && (given.queue_family >= families.size() ||
                                        (families[given.queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0)) {
    fail(errc::invalid_argument, "queue family ", given.queue_family, " cannot compute; adopt a queue of one that can");
  }
  if (given.enabled.push_descriptor && adopted->vk.vkCmdPushDescriptorSetKHR == nullptr) {
    fail(errc::invalid_argument,
         "push_descriptor is stated, but the device was created without VK_KHR_push_descriptor");
  }
  return std::make_shared<device>(std::move(adopted), std::string(adopted_id));
}

}  // namespace wavefold::detail::backend::vulkan
