// What the queues of one device share: the OpenCL context, and the buffers in it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "wavefold/backend/opencl/describe.hpp"

namespace wavefold::detail::backend::opencl {

struct context {
  /// Retains `adopted`, or makes a context if that is null.
  context(const api& calls, cl_device_id device_id, cl_context adopted, std::string name)
      : cl(calls), id(device_id), facts(describe(cl, id)) {
    if (!facts.usable) fail(errc::unsupported, facts.info.name, " is not an OpenCL 1.2 device with a compiler");
    facts.info.id = std::move(name);
    const auto platform =
        query<cl_platform_id>("clGetDeviceInfo", cl.clGetDeviceInfo, id, cl_device_info{CL_DEVICE_PLATFORM});
    // An address for an extension's function does not mean that the extension is there.
    if (facts.places_buffers) {
      create_placed = reinterpret_cast<decltype(create_placed)>(
          cl.clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV"));
    }
    if (adopted != nullptr) {
      check(cl.clRetainContext(adopted), "clRetainContext");
      handle = own(adopted, cl.clReleaseContext);
      return;
    }
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform),
                                                0};
    cl_int status = CL_SUCCESS;
    handle = own(cl.clCreateContext(properties, 1, &id, nullptr, nullptr, &status), cl.clReleaseContext);
    check(status, "clCreateContext");
  }

  /// Comes before any call of the driver, other than a release.
  void require_driver() const { drivers.require_driver(facts.pocl); }

  std::unique_lock<std::mutex> lock_queues() {
    require_driver();
    return std::unique_lock(enqueueing);
  }

  life_cycle& drivers = life_cycle::opencl;  ///< As the module that opened it sees them.
  const api cl;
  cl_device_id id;
  description facts;
  owned<cl_context> handle;
  /// Of cl_nv_create_buffer, or null. Its third argument says where the memory is.
  cl_mem(CL_API_CALL* create_placed)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*) = nullptr;
  std::atomic<u64> buffers_made = 0;
  std::atomic<u64> bytes_held = 0;
  /// Held while enqueueing, never while waiting. It guards the queues' state and the kernels' arguments.
  std::mutex enqueueing;
};

class buffer final : public memory {
 public:
  /// `counted` bytes of it weigh on the device's memory until it is dropped. A sub-buffer has a parent and an offset.
  buffer(std::shared_ptr<context> home, owned<cl_mem> handle, u64 size, cl_mem_flags flags, u64 counted,
         cl_mem parent = nullptr, u64 offset = 0)
      : memory(size, parent != nullptr ? parent : handle.get(), offset),
        serial(++home->buffers_made),
        readable((flags & CL_MEM_WRITE_ONLY) == 0),
        writable((flags & CL_MEM_READ_ONLY) == 0),
        home_(std::move(home)),
        handle_(std::move(handle)),
        counted_(counted) {
    home_->bytes_held += counted_;
  }
  ~buffer() override { home_->bytes_held -= counted_; }

  cl_mem native() const { return handle_.get(); }

  const u64 serial;     ///< Unlike a cl_mem, never used again for another buffer.
  const bool readable;  ///< By kernels.
  const bool writable;
  bool on_host = false;  ///< Kernels write it across the bus, and mapping it copies nothing.
  std::mutex fetching;   ///< Held from the launch that writes a result here until it has been read.

 private:
  std::shared_ptr<context> home_;
  owned<cl_mem> handle_;
  u64 counted_;
};

inline buffer& buffer_of(const std::shared_ptr<memory>& storage) { return static_cast<buffer&>(*storage); }

inline std::shared_ptr<buffer> create_buffer(const std::shared_ptr<context>& home, u64 bytes, placement where,
                                             const std::byte* contents = nullptr, cl_mem_flags more = 0) {
  home->require_driver();
  // Drivers promise more than they have, and fail or swap when it is used.
  const u64 total = home->facts.info.memory_bytes;
  if (const u64 held = home->bytes_held; bytes > total || held > total - bytes) {
    fail(errc::out_of_memory, "cannot allocate ", bytes, " bytes on ", home->facts.info.name, ", which has ", total,
         " with ", held, " in use; free some buffers or use less data");
  }
  constexpr cl_bitfield location_host = 1;
  const bool on_host = where == placement::readback && home->create_placed != nullptr;
  const auto size = static_cast<std::size_t>(bytes);
  const cl_mem_flags flags = more | (contents != nullptr ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE);
  cl_int status = CL_SUCCESS;
  owned<cl_mem> handle =
      own(on_host ? home->create_placed(home->handle.get(), flags, location_host, size, nullptr, &status)
                  : home->cl.clCreateBuffer(home->handle.get(), flags, size, const_cast<std::byte*>(contents), &status),
          home->cl.clReleaseMemObject);
  check(status == CL_INVALID_BUFFER_SIZE ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status, "clCreateBuffer");
  auto made = std::make_shared<buffer>(home, std::move(handle), bytes, flags, bytes);
  made->on_host = on_host;
  return made;
}

/// Retains an application's buffer.
inline std::shared_ptr<buffer> wrap_buffer(const std::shared_ptr<context>& home, cl_mem handle) {
  home->require_driver();
  const api& cl = home->cl;
  const auto ask = [&]<class T>(cl_mem_info what, T) {
    return query<T>("clGetMemObjectInfo", cl.clGetMemObjectInfo, handle, what);
  };
  if (handle == nullptr || ask(CL_MEM_TYPE, cl_mem_object_type{}) != CL_MEM_OBJECT_BUFFER) {
    fail(errc::invalid_argument, "only an OpenCL buffer can be wrapped, and this is null or an image; see wrap_image");
  }
  if (ask(CL_MEM_CONTEXT, cl_context{}) != home->handle.get()) {
    fail(errc::device_mismatch, "the buffer belongs to another OpenCL context; adopt a queue of that context");
  }
  // Kernels load aligned vectors. A driver may work on such memory in place or on a copy, and does not say which.
  const auto address = reinterpret_cast<std::uintptr_t>(ask(CL_MEM_HOST_PTR, static_cast<void*>(nullptr)));
  if (address % 16 != 0 && home->facts.info.kind != device_kind::discrete_gpu) {
    fail(errc::invalid_argument,
         "the buffer uses host memory that is not aligned to 16 bytes; create it from an "
         "aligned address and pass the rest as the byte offset");
  }
  const u64 bytes = ask(CL_MEM_SIZE, std::size_t{});
  const cl_mem_flags flags = ask(CL_MEM_FLAGS, cl_mem_flags{});
  auto* const parent = static_cast<cl_mem>(ask(CL_MEM_ASSOCIATED_MEMOBJECT, static_cast<void*>(nullptr)));
  const u64 offset = ask(CL_MEM_OFFSET, std::size_t{});
  check(cl.clRetainMemObject(handle), "clRetainMemObject");
  return std::make_shared<buffer>(home, own(handle, cl.clReleaseMemObject), bytes, flags, 0, parent, offset);
}

}  // namespace wavefold::detail::backend::opencl
