// Reductions on an application's own OpenCL queue and buffers, as OpenCL-CLHPP objects or raw handles.
#pragma once

#ifdef WAVEFOLD_NO_OPENCL
#error "<wavefold/opencl.hpp> needs the OpenCL back end, which WAVEFOLD_NO_OPENCL leaves out"
#endif

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// Its macros are the application's to set. Only its wrappers are used here: their calls throw or not by those macros.
#include <CL/opencl.hpp>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "wavefold/api/opencl.hpp"
#include "wavefold/wavefold.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")

namespace wavefold::detail {

/// An argument that takes a raw handle or its wrapper. It owns nothing.
template <class Raw, class Wrapper>
struct opencl_handle {
  opencl_handle(Raw given) : raw(given) {}
  opencl_handle(const Wrapper& given) : raw(given()) {}

  Raw raw;
};
using queue_handle = opencl_handle<cl_command_queue, cl::CommandQueue>;
using buffer_handle = opencl_handle<cl_mem, cl::Buffer>;
using image_handle = opencl_handle<cl_mem, cl::Image>;
using event_handle = opencl_handle<cl_event, cl::Event>;

inline auto enqueuing_after(std::span<const cl_event> after) {
  return [after](const plan_engine& engine, const call& c) { return cl::Event(enqueue_opencl(engine, c, after)); };
}

}  // namespace wavefold::detail

namespace wavefold::opencl {

/// An argument that takes a braced list or a container of events, raw or wrapped. It owns none of them.
class wait_list {
 public:
  wait_list() = default;
  wait_list(std::initializer_list<detail::event_handle> events) { add(events); }
  template <class Events>
  requires requires(const Events& events) { detail::event_handle(*std::begin(events)); }
  wait_list(const Events& events) { add(events); }

 private:
  friend detail::internals;

  void add(const auto& events) {
    for (const detail::event_handle event : events) {
      if (event.raw == nullptr) detail::fail(errc::invalid_argument, "the wait list holds a null event; leave it out");
      inside_.push_back(event.raw);
    }
  }

  std::vector<cl_event> inside_;
};

/// A device whose calls go to `queue`, which may be in order or out of order. It retains the queue.
inline device adopt(detail::queue_handle queue, const device_options& options = {}) {
  return detail::internals::make<device>(detail::make_engine(detail::adopt_opencl(queue.raw), options));
}

/// The same, but it returns its error.
inline expected<device> try_adopt(detail::queue_handle queue, const device_options& options = {}) {
  return detail::as_handle<device>(detail::try_adopt_opencl(queue.raw, options));
}

/// `count` elements of a buffer in the device's context. It retains the buffer and copies nothing.
template <element T>
view<T> wrap(const device& on, detail::buffer_handle buffer, std::uint64_t byte_offset, std::uint64_t count) {
  return detail::internals::make<view<T>>(
      detail::wrap_opencl(detail::internals::of(on), buffer.raw, detail::scalar_of<T>, byte_offset, count));
}

/// All the elements that the buffer has room for.
template <element T>
view<T> wrap(const device& on, detail::buffer_handle buffer) {
  return detail::internals::make<view<T>>(
      detail::wrap_opencl(detail::internals::of(on), buffer.raw, detail::scalar_of<T>, 0, std::nullopt));
}

/// The texels of a two-dimensional image in the device's context, as `read_imagef`, `read_imagei` or `read_imageui`
/// gives them. It retains the image and copies nothing.
template <texel_component T>
image<T> wrap_image(const device& on, detail::image_handle given) {
  return detail::internals::make<image<T>>(
      detail::wrap_opencl_image(detail::internals::of(on), given.raw, detail::scalar_of<T>));
}

struct native_view {
  cl::Buffer buffer;
  std::uint64_t byte_offset = 0;  ///< Of the view's first element.
};

/// The buffer that a view lies in. A view that is split over several is `errc::too_large`.
template <element T>
native_view native(const view<T>& elements) {
  const auto [buffer, byte_offset] = detail::unwrap_opencl(detail::internals::of(elements));
  return {cl::Buffer(buffer, true), byte_offset};
}

/// The queue that an OpenCL device's calls go to, whether it was adopted or opened by name.
inline cl::CommandQueue native(const device& on) {
  return cl::CommandQueue(detail::share_opencl_queue(*detail::internals::of(on)), true);
}

/// As `plan::enqueue`, once the events in `after` have happened. It never blocks.
template <class Result, reduction_input In, detail::outputs_for<Result> Outputs>
cl::Event enqueue(const plan<Result>& planned, const In& input, const Outputs& outputs, const wait_list& after = {}) {
  return detail::start_checked<Result>(detail::internals::of(planned), input, {}, outputs,
                                       detail::enqueuing_after(detail::internals::of(after)));
}

template <class Result, reduction_input In, segments_or_keys By, detail::outputs_for<Result> Outputs>
cl::Event enqueue(const plan<Result>& planned, const In& input, const By& by, const Outputs& outputs,
                  const wait_list& after = {}) {
  return detail::start_checked<Result>(detail::internals::of(planned), input, detail::regroup(by), outputs,
                                       detail::enqueuing_after(detail::internals::of(after)));
}

}  // namespace wavefold::opencl

#define WAVEFOLD_ENGINE_PART "wavefold/interop/opencl.hpp"
#include "wavefold/engine/include_part.hpp"
