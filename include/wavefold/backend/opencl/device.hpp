// The OpenCL back end: finding devices, opening or adopting one, and the interface that the engine drives it through.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "wavefold/backend/opencl/image.hpp"
#include "wavefold/backend/opencl/staging.hpp"

namespace wavefold::detail::backend::opencl {

class device final : public backend::device {
 public:
  /// Without a `calls` queue it is a workshop, on a private queue that can be timed.
  device(const std::shared_ptr<context>& home, std::shared_ptr<queue> calls) : home_(home), queue_(std::move(calls)) {
    if (queue_ == nullptr) {
      queue_ = std::make_shared<queue>(home, cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE});
    } else {
      private_queue_ = std::make_unique<device>(home, nullptr);
      if (!queue_->shared()) home->drivers.stop_at_exit(queue_);
      if (home->facts.intel_cpu()) home->drivers.end_children_early();
      life_cycle::note_open_device();
    }
  }

  const device_info& info() const override { return home_->facts.info; }
  const device_capabilities& capabilities() const override { return home_->facts.capabilities; }
  std::string compiler_version() const override { return home_->facts.compiler_version; }

  std::shared_ptr<memory> allocate(u64 bytes, placement where) override {
    std::shared_ptr<memory> made = create_buffer(home_, bytes, where);
    // Drivers find the memory at its first use, and only then say that there is none.
    command_list first_use;
    first_use.add_zeroing({made, 0, 4});
    unshared_queue().submit(first_use)->wait();
    return made;
  }

  void write(const std::shared_ptr<memory>& to, u64 offset, std::span<const std::byte> from) override {
    if (const std::unique_lock lent = borrow_staging(from.size()))
      return staging_->write(*queue_, buffer_of(to), static_cast<std::size_t>(offset), from);
    // A blocking write would not do: it may return before other queues can see the data.
    for (std::size_t done = 0; done < from.size(); done += copy_bytes) {
      queue_->await(queue_->write_async(buffer_of(to), static_cast<std::size_t>(offset) + done,
                                        from.subspan(done, std::min(copy_bytes, from.size() - done))));
    }
  }

  void read(const std::shared_ptr<memory>& from, u64 offset, std::span<std::byte> to) override {
    if (const std::unique_lock lent = borrow_staging(to.size()))
      return staging_->read(*queue_, buffer_of(from), static_cast<std::size_t>(offset), to);
    for (std::size_t done = 0; done < to.size(); done += copy_bytes) {
      queue_->read(buffer_of(from), static_cast<std::size_t>(offset) + done,
                   to.subspan(done, std::min(copy_bytes, to.size() - done)));
    }
  }

  std::shared_ptr<completion> read_async(const std::shared_ptr<memory>& from, u64 offset,
                                         std::span<std::byte> to) override {
    std::shared_ptr<completion> last;
    for (std::size_t done = 0; done < to.size(); done += copy_bytes) {
      last = queue_->read_async(buffer_of(from), static_cast<std::size_t>(offset) + done,
                                to.subspan(done, std::min(copy_bytes, to.size() - done)));
    }
    return last;
  }

  std::shared_ptr<memory> make_table(std::span<const std::byte> contents) override {
    return create_buffer(home_, contents.size(), placement::device, contents.data());
  }

  std::shared_ptr<memory> make_image(const texels& contents) override { return create_image(home_, contents); }

  std::shared_ptr<program> build(const ir::kernel& kernel, const std::string& binary) override {
    const trap_guard masked;
    return std::make_shared<built_kernel>(home_, kernel, binary);
  }

  std::shared_ptr<completion> submit(const command_list& list) override { return queue_->submit(list); }

  /// Each launch gets a cl_kernel of its own, whose arguments are set here and never again.
  std::shared_ptr<const prepared_commands> prepare(command_list list) override {
    for (command& c : list.commands) {
      if (!c.kernel) continue;
      const auto own = std::make_shared<built_kernel>(std::static_pointer_cast<built_kernel>(c.kernel));
      own->with_arguments(list.bindings_of(c), list.arguments_of(c));
      c.kernel = own;
    }
    return backend::device::prepare(std::move(list));
  }

  void run(const command_list& list, const std::shared_ptr<memory>& result, std::span<std::byte> to) override {
    if (to.empty()) return submit(list)->wait();
    buffer& place = buffer_of(result);
    const std::lock_guard lock(place.fetching);
    queue_->start(list);
    queue_->read(place, 0, to);
  }

  /// Profiling slows every launch, so only the workshop's queue has it.
  double time(const command_list& list) override {
    if (private_queue_ != nullptr) submit({})->wait();
    return unshared_queue().time(list);
  }

  backend::device* private_queue() override { return queue_->shared() ? private_queue_.get() : this; }

  const std::shared_ptr<context>& home() const { return home_; }
  queue& calls() const { return *queue_; }

 private:
  /// A driver may stage a whole copy, so long ones go in pieces.
  static constexpr std::size_t copy_bytes = std::size_t{64} << 20;

  queue& unshared_queue() const { return private_queue_ != nullptr ? *private_queue_->queue_ : *queue_; }

  /// It holds no lock if the driver should copy by itself, as it does while another thread has the staging.
  std::unique_lock<std::mutex> borrow_staging(std::size_t bytes) {
    if (bytes < pinned_staging::least_bytes || info().kind != device_kind::discrete_gpu || !private_queue_) return {};
    home_->require_driver();
    std::unique_lock lock(staging_mutex_, std::try_to_lock);
    if (lock && !staging_) staging_.emplace(home_, private_queue_->queue_);
    return lock;
  }

  std::shared_ptr<context> home_;
  std::shared_ptr<queue> queue_;
  std::unique_ptr<device> private_queue_;
  std::mutex staging_mutex_;
  std::optional<pinned_staging> staging_;
};

/// The system's loader and the usable devices behind it.
struct installation {
  api cl = load(library(loader_names(this_system)));
  std::vector<cl_device_id> ids;
  std::vector<device_info> infos;

  installation() {
    cl_uint count = 0;
    if (!cl) return;
    life_cycle::opencl.require_compiler();
    if (cl.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return;
    std::vector<cl_platform_id> platforms(count);
    if (cl.clGetPlatformIDs(count, platforms.data(), nullptr) != CL_SUCCESS) return;
    for (cl_platform_id platform : platforms) {
      if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
      std::vector<cl_device_id> found(count);
      if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, found.data(), nullptr) != CL_SUCCESS) continue;
      for (cl_device_id id : found) add(id);
    }
    life_cycle::opencl.enter();  // For good: drivers start their threads when they are listed, and never end them.
  }

  void add(cl_device_id id) {
    try {
      description facts = describe(cl, id);
      if (!facts.usable) return;
      facts.info.id = text("opencl:", ids.size());
      ids.push_back(id);
      infos.push_back(std::move(facts.info));
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): one broken driver must not hide the others.
    }
  }
};

/// Found once: drivers that start up on two threads at a time report no devices to one of them. Never destroyed, since
/// exit handlers may ask for it.
inline const installation& installed() {
  const trap_guard masked;  // The threads that a driver starts inherit the mask.
  static const auto* const found = new installation;
  return *found;
}

inline std::vector<device_info> list() { return installed().infos; }

/// `cl` stands in for the loader's calls.
inline std::shared_ptr<backend::device> open_with(const api& cl, std::size_t index) {
  const trap_guard masked;
  const installation& found = installed();
  if (index >= found.ids.size()) fail(errc::no_device, "there is no device opencl:", index);
  life_cycle::opencl.require_compiler();
  const auto home = std::make_shared<context>(cl, found.ids[index], nullptr, found.infos[index].id);
  return std::make_shared<device>(home, std::make_shared<queue>(home, cl_command_queue_properties{0}));
}

inline std::shared_ptr<backend::device> open(std::size_t index) { return open_with(installed().cl, index); }

/// A device that sends its calls to an application's queue.
inline std::shared_ptr<backend::device> adopt(cl_command_queue handle, const api& cl = installed().cl) {
  if (!cl) fail(errc::no_device, "the OpenCL loader could not be opened; install one for OpenCL 1.2 or later");
  if (handle == nullptr) fail(errc::invalid_argument, "the OpenCL queue to adopt is null");
  const trap_guard masked;
  life_cycle::opencl.require_compiler();
  const auto ask = [&]<class T>(cl_command_queue_info what, T) {
    return query<T>("clGetCommandQueueInfo", cl.clGetCommandQueueInfo, handle, what);
  };
  cl_device_id id = ask(CL_QUEUE_DEVICE, cl_device_id{});
  const std::vector<cl_device_id>& ids = installed().ids;
  const auto listed = std::find(ids.begin(), ids.end(), id);  // A sub-device is not.
  const std::string name = listed == ids.end() ? "opencl:adopted" : text("opencl:", listed - ids.begin());
  const auto home = std::make_shared<context>(cl, id, ask(CL_QUEUE_CONTEXT, cl_context{}), name);
  return std::make_shared<device>(home, std::make_shared<queue>(home, handle));
}

}  // namespace wavefold::detail::backend::opencl
