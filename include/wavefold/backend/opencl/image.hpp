// Two-dimensional OpenCL images: an application's, and the library's own.
#pragma once

#include <memory>

#include "wavefold/backend/opencl/context.hpp"

namespace wavefold::detail::backend::opencl {

inline void require_images(const context& home) {
  home.require_driver();
  if (!home.facts.capabilities.images) {
    fail(errc::unsupported, home.facts.info.id, " (", home.facts.info.name,
         ") has no images; put the texels in a buffer, or use another device");
  }
}

/// To a launch, an image is one more cl_mem.
inline std::shared_ptr<buffer> hold_image(const std::shared_ptr<context>& home, cl_mem retained, u32 width,
                                          u32 height) {
  auto made = std::make_shared<buffer>(home, own(retained, home->cl.clReleaseMemObject),
                                       u64{width} * height * texel_bytes, CL_MEM_READ_ONLY, 0);
  made->pitch = pitch_for(width);
  return made;
}

inline std::shared_ptr<buffer> create_image(const std::shared_ptr<context>& home, const texels& contents) {
  require_images(*home);
  cl_image_format format{CL_RGBA, CL_FLOAT};
  if (contents.channel == scalar::uint8) format.image_channel_data_type = CL_UNORM_INT8;
  if (contents.channel == scalar::half) format.image_channel_data_type = CL_HALF_FLOAT;
  if (contents.channel == scalar::int32) format.image_channel_data_type = CL_SIGNED_INT32;
  if (contents.channel == scalar::uint32) format.image_channel_data_type = CL_UNSIGNED_INT32;
  cl_image_desc described{};
  described.image_type = CL_MEM_OBJECT_IMAGE2D;
  described.image_width = contents.width;
  described.image_height = contents.height;
  cl_int status = CL_SUCCESS;
  cl_mem made = home->cl.clCreateImage(home->handle.get(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &described,
                                       const_cast<std::byte*>(contents.bytes.data()), &status);
  check(status == CL_INVALID_IMAGE_SIZE ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status, "clCreateImage");
  return hold_image(home, made, contents.width, contents.height);
}

/// What an application's image says of itself. One that kernels cannot read is refused.
struct image_facts {
  image_facts(const context& home, cl_mem handle) {
    require_images(home);
    const api& cl = home.cl;
    const auto ask_memory = [&]<class T>(cl_mem_info what, T) {
      return query<T>("clGetMemObjectInfo", cl.clGetMemObjectInfo, handle, what);
    };
    const auto ask_image = [&]<class T>(cl_image_info what, T) {
      return query<T>("clGetImageInfo", cl.clGetImageInfo, handle, what);
    };
    if (handle == nullptr) fail(errc::invalid_argument, "the OpenCL image to wrap is null");
    if (ask_memory(CL_MEM_TYPE, cl_mem_object_type{}) != CL_MEM_OBJECT_IMAGE2D)
      fail(errc::unsupported,
           "only a two-dimensional OpenCL image can be wrapped, and this is another kind or a buffer");
    if (ask_memory(CL_MEM_CONTEXT, cl_context{}) != home.handle.get())
      fail(errc::device_mismatch, "the image belongs to another OpenCL context; adopt a queue of that context");
    if ((ask_memory(CL_MEM_FLAGS, cl_mem_flags{}) & CL_MEM_WRITE_ONLY) != 0)
      fail(errc::invalid_argument, "the image is CL_MEM_WRITE_ONLY; create it with CL_MEM_READ_WRITE");
    const cl_image_format format = ask_image(CL_IMAGE_FORMAT, cl_image_format{});
    if (format.image_channel_order == depth || format.image_channel_order == depth_stencil)
      fail(errc::unsupported, "an OpenCL depth image cannot be wrapped; give it the channel order CL_R");
    component = component_of(format.image_channel_data_type);
    const cl_channel_order order = format.image_channel_order;
    has_alpha = order != CL_R && order != CL_Rx && order != CL_RG && order != CL_RGx;
    width = static_cast<u32>(ask_image(CL_IMAGE_WIDTH, std::size_t{}));
    height = static_cast<u32>(ask_image(CL_IMAGE_HEIGHT, std::size_t{}));
  }

  scalar component = scalar::float32;
  u32 width = 0, height = 0;
  bool has_alpha = true;  ///< Right for the channel orders that integers can have.

 private:
  /// Kernels take these as a type of their own. Which headers name them depends on the version.
  static constexpr cl_channel_order depth = 0x10bd, depth_stencil = 0x10be;
  static constexpr cl_channel_type unorm_int_101010_2 = 0x10e0;

  static scalar component_of(cl_channel_type type) {
    if (type == CL_SIGNED_INT8 || type == CL_SIGNED_INT16 || type == CL_SIGNED_INT32) return scalar::int32;
    if (type == CL_UNSIGNED_INT8 || type == CL_UNSIGNED_INT16 || type == CL_UNSIGNED_INT32) return scalar::uint32;
    const bool is_normalised = (type >= CL_SNORM_INT8 && type <= CL_UNORM_INT_101010) || type == unorm_int_101010_2;
    if (is_normalised || type == CL_HALF_FLOAT || type == CL_FLOAT) return scalar::float32;
    fail(errc::unsupported, "the image has the channel type 0x", hexadecimal(type, 4),
         ", and it is not known whether that is read as floats or integers; use a type of OpenCL 3.0");
  }
};

}  // namespace wavefold::detail::backend::opencl
