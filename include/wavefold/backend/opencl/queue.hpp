// A command queue that keeps calls in order, whether or not the driver does, and makes as few events as it can.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "wavefold/backend/opencl/program.hpp"
#include "wavefold/core/trap_guard.hpp"

namespace wavefold::detail::backend::opencl {

class queue;

/// The end of some calls. On a queue that only the library uses, it gets its cl_event when it is first asked about,
/// and until then every call returns the same one: an event for each launch would cost a good part of the launch.
class marker final : public completion {
 public:
  marker(std::shared_ptr<context> home, std::weak_ptr<queue> source, owned<cl_event> event)
      : home_(std::move(home)), queue_(std::move(source)), event_(std::move(event)) {}

  void wait() override {
    if (cl_event event = native()) check(home_->cl.clWaitForEvents(1, &event), "clWaitForEvents");
  }

  bool ready() override;
  /// Null if the queue has been drained and is gone.
  cl_event native();

 private:
  friend class queue;
  std::shared_ptr<context> home_;
  std::weak_ptr<queue> queue_;
  owned<cl_event> event_;
};

class queue final : public stoppable, public std::enable_shared_from_this<queue>, immovable {
 public:
  /// Makes an in-order queue.
  queue(std::shared_ptr<context> home, cl_command_queue_properties properties)
      : home_(std::move(home)), cl_(home_->cl) {
    cl_int status = CL_SUCCESS;
    handle_ =
        own(cl_.clCreateCommandQueue(home_->handle.get(), home_->id, properties, &status), cl_.clReleaseCommandQueue);
    check(status, "clCreateCommandQueue");
  }

  /// Retains an application's queue.
  queue(std::shared_ptr<context> home, cl_command_queue adopted)
      : home_(std::move(home)), cl_(home_->cl), shared_(true) {
    const auto properties = query<cl_command_queue_properties>("clGetCommandQueueInfo", cl_.clGetCommandQueueInfo,
                                                               adopted, cl_command_queue_info{CL_QUEUE_PROPERTIES});
    in_order_ = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    check(cl_.clRetainCommandQueue(adopted), "clRetainCommandQueue");
    handle_ = own(adopted, cl_.clReleaseCommandQueue);
  }

  ~queue() { stop(); }

  /// Drivers crash if a program exits while they work. A shared queue may wait for its application, so is left to it.
  void stop() noexcept override {
    if (!shared_ && home_->drivers.is_callable(home_->facts.pocl)) cl_.clFinish(handle_.get());
  }

  /// From here on the application may put commands of its own in the queue.
  cl_command_queue share() {
    if (!shared_) {
      const std::unique_lock lock = home_->lock_queues();
      close();
      shared_ = true;
    }
    return handle_.get();
  }

  bool shared() const { return shared_; }

  /// An application's events are only for a shared queue.
  std::shared_ptr<marker> submit(const command_list& list, std::span<const cl_event> after = {}) {
    const std::unique_lock lock = home_->lock_queues();
    waits_.assign(after.begin(), after.end());
    enqueue(list, shared_);
    if (shared_) {
      if (list.commands.empty()) mark();
      return last_;
    }
    // NVIDIA's driver starts work unasked; others may hold it back until the next wait.
    if (!home_->facts.nvidia()) flush();
    if (open_ == nullptr) open_ = std::make_shared<marker>(home_, weak_from_this(), nullptr);
    return open_;
  }

  /// Enqueues commands that a `read` is about to follow.
  void start(const command_list& list) {
    const std::unique_lock lock = home_->lock_queues();
    waits_.clear();
    enqueue(list, false);
  }

  void read(const buffer& from, std::size_t offset, std::span<std::byte> to) {
    home_->require_driver();
    if (in_order_ && from.on_host) return read_in_place(from, offset, to);
    if (!in_order_) return await(read_async(from, offset, to));
    check(cl_.clEnqueueReadBuffer(handle_.get(), from.native(), CL_TRUE, offset, to.size(), to.data(), 0, nullptr,
                                  nullptr),
          "clEnqueueReadBuffer");
  }

  std::shared_ptr<marker> read_async(const buffer& from, std::size_t offset, std::span<std::byte> to) {
    return start_copy([&](auto... events) {
      check(cl_.clEnqueueReadBuffer(handle_.get(), from.native(), CL_FALSE, offset, to.size(), to.data(), events...),
            "clEnqueueReadBuffer");
    });
  }

  std::shared_ptr<marker> write_async(const buffer& to, std::size_t offset, std::span<const std::byte> from) {
    return start_copy([&](auto... events) {
      check(cl_.clEnqueueWriteBuffer(handle_.get(), to.native(), CL_FALSE, offset, from.size(), from.data(), events...),
            "clEnqueueWriteBuffer");
    });
  }

  /// It does not hold up other threads.
  void await(const std::shared_ptr<marker>& copy) {
    cl_event event = copy->event_.get();
    const cl_int status = cl_.clWaitForEvents(1, &event);
    if (status != CL_SUCCESS) cl_.clFinish(handle_.get());  // The caller is about to free the host's side of the copy.
    check(status, "clWaitForEvents");
  }

  /// For a queue that is in order.
  std::byte* map(const buffer& whole) {
    cl_int status = CL_SUCCESS;
    void* place = cl_.clEnqueueMapBuffer(handle_.get(), whole.native(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                         static_cast<std::size_t>(whole.bytes), 0, nullptr, nullptr, &status);
    check(status, "clEnqueueMapBuffer");
    return static_cast<std::byte*>(place);
  }
  void unmap(const buffer& whole, std::byte* place) noexcept {
    if (home_->drivers.is_callable(home_->facts.pocl))
      cl_.clEnqueueUnmapMemObject(handle_.get(), whole.native(), place, 0, nullptr, nullptr);
  }

  /// Needs a queue made with profiling.
  double time(const command_list& list) {
    if (list.commands.empty()) return 0;
    std::shared_ptr<marker> first;
    std::shared_ptr<marker> last;
    {
      const std::unique_lock lock = home_->lock_queues();
      waits_.clear();
      for (const command& c : list.commands) {
        enqueue(list, c, first == nullptr || &c == &list.commands.back());
        if (first == nullptr) first = last_;
      }
      last = last_;
    }
    last->wait();
    const auto clock = [&](const marker& at, cl_profiling_info moment) {
      return query<cl_ulong>("clGetEventProfilingInfo", cl_.clGetEventProfilingInfo, at.event_.get(), moment);
    };
    const cl_ulong start = clock(*first, CL_PROFILING_COMMAND_START);
    return static_cast<double>(std::max(clock(*last, CL_PROFILING_COMMAND_END), start) - start) * 1e-9;
  }

 private:
  friend class marker;

  void flush() { check(cl_.clFlush(handle_.get()), "clFlush"); }

  /// A read is a command of the device's, which costs an H200 8 us more than mapping memory that is here already.
  void read_in_place(const buffer& from, std::size_t offset, std::span<std::byte> to) {
    cl_int status = CL_SUCCESS;
    void* place = cl_.clEnqueueMapBuffer(handle_.get(), from.native(), CL_TRUE, CL_MAP_READ, offset, to.size(), 0,
                                         nullptr, nullptr, &status);
    check(status, "clEnqueueMapBuffer");
    std::memcpy(to.data(), place, to.size());
    check(cl_.clEnqueueUnmapMemObject(handle_.get(), from.native(), place, 0, nullptr, nullptr),
          "clEnqueueUnmapMemObject");
  }

  /// Gives `call` the last three arguments of a clEnqueue call. Scratch memory is shared between calls, so out of order
  /// each command waits for the one before.
  template <class Call>
  void chain(bool wants_event, const Call& call) {
    if (!in_order_ && last_ != nullptr) waits_.push_back(last_->event_.get());
    cl_event event = nullptr;
    call(static_cast<cl_uint>(waits_.size()), waits_.empty() ? nullptr : waits_.data(),
         wants_event || !in_order_ ? &event : nullptr);
    waits_.clear();
    if (event != nullptr) last_ = std::make_shared<marker>(home_, weak_from_this(), own(event, cl_.clReleaseEvent));
  }

  /// What is flushed together may be one submission to a watchdog.
  void enqueue(const command_list& list, bool ends_with_event) {
    u64 work = 0;
    for (const command& c : list.commands) {
      if (work != 0 && work + c.work > home_->facts.capabilities.max_submitted_work) {
        flush();
        work = 0;
      }
      work += c.work;
      enqueue(list, c, ends_with_event && &c == &list.commands.back());
    }
  }

  void enqueue(const command_list& list, const command& c, bool wants_event) {
    chain(wants_event || (c.kernel == nullptr && home_->facts.fill_needs_event), [&](auto... events) {
      const std::span<const binding> bindings = list.bindings_of(c);
      if (c.kernel == nullptr) {
        const binding& target = bindings.front();
        const u32 zero = 0;
        check(cl_.clEnqueueFillBuffer(handle_.get(), buffer_of(target.storage).native(), &zero,
                                      target.bytes % 4 == 0 ? 4 : 1, static_cast<std::size_t>(target.offset),
                                      static_cast<std::size_t>(target.bytes), events...),
              "clEnqueueFillBuffer");
      } else if (c.groups == 0) {  // An empty launch is an error before OpenCL 2.1.
        check(cl_.clEnqueueMarkerWithWaitList(handle_.get(), events...), "clEnqueueMarkerWithWaitList");
      } else {
        auto& built = static_cast<built_kernel&>(*c.kernel);
        const std::size_t invocations = c.groups * built.workgroup_size;
        built.note_launch(invocations);
        std::optional<trap_guard> masked;  // A CPU's driver may compile it, or run it, on this thread.
        if (home_->facts.info.kind == device_kind::cpu) masked.emplace();
        check(cl_.clEnqueueNDRangeKernel(handle_.get(), built.with_arguments(bindings, list.arguments_of(c)), 1,
                                         nullptr, &invocations, &built.workgroup_size, events...),
              "clEnqueueNDRangeKernel");
      }
    });
  }

  void mark() {
    chain(true, [&](auto... events) {
      check(cl_.clEnqueueMarkerWithWaitList(handle_.get(), events...), "clEnqueueMarkerWithWaitList");
    });
  }

  /// Gives the open marker its event.
  void close() {
    if (open_ == nullptr) return;
    waits_.clear();
    mark();
    std::exchange(open_, nullptr)->event_ = std::move(std::exchange(last_, nullptr)->event_);
  }

  template <class Call>
  std::shared_ptr<marker> start_copy(const Call& call) {
    const std::unique_lock lock = home_->lock_queues();
    waits_.clear();
    chain(true, call);
    flush();
    return last_;
  }

  std::shared_ptr<context> home_;
  const api& cl_;
  owned<cl_command_queue> handle_;
  bool in_order_ = true;
  std::atomic<bool> shared_ = false;
  std::shared_ptr<marker> last_;  ///< Of the latest command that has an event.
  std::shared_ptr<marker> open_;  ///< Handed out, and without an event yet.
  std::vector<cl_event> waits_;   ///< For the next command.
};

inline cl_event marker::native() {
  const std::shared_ptr<queue> source = queue_.lock();
  const std::unique_lock lock = home_->lock_queues();
  if (event_ == nullptr && source != nullptr) source->close();
  return event_.get();
}

inline bool marker::ready() {
  cl_event event = native();
  if (event == nullptr) return true;
  if (const std::shared_ptr<queue> source = queue_.lock()) source->flush();
  const auto status = query<cl_int>("clGetEventInfo", home_->cl.clGetEventInfo, event,
                                    cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS});
  if (status < 0) fail_call(status, "a queued command");
  return status == CL_COMPLETE;
}

}  // namespace wavefold::detail::backend::opencl
