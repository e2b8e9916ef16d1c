// wf::opencl::wrap_image.
#include "images/cases.hpp"
#include "images/formats.hpp"
#include "support/opencl_application.hpp"

namespace wavefold::test::images::opencl_test {
namespace {

namespace wf = wavefold;

cl::Context context_of(const device& dev) { return opencl::native(dev).getInfo<CL_QUEUE_CONTEXT>(); }

cl::Image2D image_of(const cl::Context& home, cl_image_format format, std::size_t width, std::size_t height,
                     const void* texels) {
  return {home,
          CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
          {format.image_channel_order, format.image_channel_data_type},
          width,
          height,
          0,
          const_cast<void*>(texels)};
}

/// Each is opened anew, since asking for its queue changes how a device runs.
void on_opencl_images(const std::function<void(const device&, const image_maker&)>& test) {
  for (const device& listed : devices("opencl")) {
    INFO(listed.info().name);
    if (native_device(listed).getInfo<CL_DEVICE_IMAGE_SUPPORT>() == 0) return skip("the device has no images");
    const device dev = open(listed.info().id);
    // Only the library holds the image once it is wrapped.
    test(dev, [&](std::uint32_t width, std::uint32_t height, const std::vector<float>& texels) {
      return opencl::wrap_image<float>(dev,
                                       image_of(context_of(dev), {CL_RGBA, CL_FLOAT}, width, height, texels.data()));
    });
  }
}

TEST_CASE("an OpenCL image of any format gives the texels that the specification says") {
  using enum encoding;
  constexpr cl_channel_order srgba = 0x10c1;
  const std::pair<cl_image_format, texel_format> formats[] = {
      {{CL_R, CL_UNORM_INT8}, in_order(1, 8, unorm)},
      {{CL_RG, CL_UNORM_INT16}, in_order(2, 16, unorm)},
      {{CL_RGBA, CL_UNORM_INT8}, in_order(4, 8, unorm)},
      {{CL_RGBA, CL_SNORM_INT8}, in_order(4, 8, snorm)},
      {{CL_BGRA, CL_UNORM_INT8}, {4, unorm, {{{16, 8}, {8, 8}, {0, 8}, {24, 8}}}}},
      {{srgba, CL_UNORM_INT8}, in_order(4, 8, srgb)},
      {{CL_RGBA, CL_HALF_FLOAT}, in_order(4, 16, real)},
      {{CL_R, CL_FLOAT}, in_order(1, 32, real)},
      {{CL_RGBA, CL_FLOAT}, in_order(4, 32, real)},
      {{CL_RGBA, CL_UNSIGNED_INT8}, in_order(4, 8, unsigned_integer)},
      {{CL_R, CL_UNSIGNED_INT32}, in_order(1, 32, unsigned_integer)},
      {{CL_RGBA, CL_SIGNED_INT16}, in_order(4, 16, signed_integer)},
      {{CL_RGBA, CL_SIGNED_INT32}, in_order(4, 32, signed_integer)}};
  on_opencl_images([&](const device& dev, const image_maker&) {
    const cl::Context home = context_of(dev);
    std::vector<cl::ImageFormat> offered;
    home.getSupportedImageFormats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, &offered);
    unsigned tried = 0;
    for (const auto& entry : formats) {
      const cl_image_format named = entry.first;
      if (std::ranges::none_of(offered,
                               [&](const cl_image_format& f) { return std::memcmp(&f, &named, sizeof f) == 0; }))
        continue;
      INFO("order ", named.image_channel_order, ", type ", named.image_channel_data_type);
      const raw_texels raw = random_texels(std::size_t{21} * 13 * entry.second.bytes, ++tried);
      const cl::Image2D made = image_of(home, named, 21, 13, raw.data());
      const auto wrap = [&]<class T>(T) { return opencl::wrap_image<T>(dev, made); };
      CHECK(first_wrong_texel(wrap, entry.second, raw) == "");
    }
    CHECK(tried >= 7);  // So many of them are required.
  });
}

TEST_CASE("an OpenCL image is reduced, counted into bins and assigned") {
  on_opencl_images([](const device&, const image_maker& make) {
    check_means(make);
    check_histogram(make);
    check_assignment(make);
  });
}

TEST_CASE("an OpenCL image goes through every other family") {
  on_opencl_images([](const device& dev, const image_maker& make) {
    if (builds_slowly(dev)) return skip("this needs a device that builds kernels quickly");
    check_tiles(make);
    check_widths(make);
    check_groupings(make);
    check_scans_and_choices(make);
    check_order_statistics(make);
  });
}

TEST_CASE("the manual's OpenCL image has the means that it says") {
  on_opencl_images([](const device& dev, const image_maker&) {
    const std::vector<std::uint32_t> magenta(64 * 48, 0xffff00ff);
    const cl::Image2D image2d = image_of(context_of(dev), {CL_RGBA, CL_UNORM_INT8}, 64, 48, magenta.data());
    const wf::image<float> frame = wf::opencl::wrap_image<float>(dev, image2d);
    const auto [r, g, b, a] = wf::mean(wf::region(frame, {.x = 8, .y = 4, .width = 32, .height = 24}));
    CHECK(std::vector{r, g, b, a} == std::vector<float>{1, 0, 1, 1});
  });
}

TEST_CASE("an OpenCL image that cannot be read is refused") {
  on_opencl_images([](const device& dev, const image_maker& make) {
    const cl::Context home = context_of(dev), foreign(native_device(dev));
    const cl::Image2D reals(home, CL_MEM_READ_WRITE, {CL_RGBA, CL_UNORM_INT8}, 4, 4);
    const cl::Image2D integers(home, CL_MEM_READ_WRITE, {CL_RGBA, CL_SIGNED_INT8}, 4, 4);
    const auto wrap = [&](cl_mem handle) { return opencl::wrap_image<float>(dev, handle); };
    CHECK_REFUSED(invalid_argument, "is null", wrap(nullptr));
    CHECK_REFUSED(unsupported, "two-dimensional", wrap(cl::Buffer(home, CL_MEM_READ_WRITE, 64)()));
    CHECK_REFUSED(unsupported, "two-dimensional",
                  wrap(cl::Image3D(home, CL_MEM_READ_ONLY, {CL_RGBA, CL_FLOAT}, 2, 2, 2)()));
    CHECK_REFUSED(invalid_argument, "CL_MEM_WRITE_ONLY",
                  wrap(cl::Image2D(home, CL_MEM_WRITE_ONLY, {CL_RGBA, CL_FLOAT}, 4, 4)()));
    CHECK_REFUSED(device_mismatch, "another OpenCL context",
                  wrap(cl::Image2D(foreign, CL_MEM_READ_ONLY, {CL_RGBA, CL_FLOAT}, 4, 4)()));
    CHECK_REFUSED(invalid_argument, "wrap_image<int32_t>", wrap(integers()));
    CHECK_REFUSED(invalid_argument, "wrap_image<int32_t>", opencl::wrap_image<std::uint32_t>(dev, integers));
    CHECK_REFUSED(invalid_argument, "wrap_image<float>", opencl::wrap_image<std::int32_t>(dev, reals));
    CHECK(reals.getInfo<CL_MEM_REFERENCE_COUNT>() == 1);
    CHECK_REFUSED(device_mismatch, "not an OpenCL device", opencl::wrap_image<float>(device("host"), reals));
    check_regions_are_refused(picture(make, 5, 3, 1).frame);

    detail::backend::opencl::api calls = detail::backend::opencl::installed().cl;
    calls.clGetDeviceInfo = [](cl_device_id id, cl_device_info what, std::size_t room, void* to, std::size_t* size) {
      const cl_int status = clGetDeviceInfo(id, what, room, to, size);
      if (what == CL_DEVICE_IMAGE_SUPPORT && to != nullptr) std::memset(to, 0, room);
      return status;
    };
    calls.clGetImageInfo = [](cl_mem image, cl_image_info what, std::size_t room, void* to, std::size_t* size) {
      const cl_int status = clGetImageInfo(image, what, room, to, size);
      if (what == CL_IMAGE_FORMAT && to != nullptr) static_cast<cl_image_format*>(to)->image_channel_data_type = 0x10e3;
      return status;
    };
    const auto without = detail::internals::make<device>(
        detail::make_engine(detail::backend::opencl::adopt(opencl::native(dev)(), calls), with_defaults("opencl")));
    CHECK_REFUSED(unsupported, "has no images", opencl::wrap_image<float>(without, reals));
    calls.clGetDeviceInfo = clGetDeviceInfo;
    const auto with_raw_formats = detail::internals::make<device>(
        detail::make_engine(detail::backend::opencl::adopt(opencl::native(dev)(), calls), with_defaults("opencl")));
    CHECK_REFUSED(unsupported, "channel type 0x10e3", opencl::wrap_image<float>(with_raw_formats, reals));
  });
}

}  // namespace
}  // namespace wavefold::test::images::opencl_test
