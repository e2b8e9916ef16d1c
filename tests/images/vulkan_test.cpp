// wf::vulkan::wrap_image, and the check of the kernels that read images.
#include <volk.h>

#include <list>

#include "../examples/vulkan_image.hpp"
#include "engine/tuning_rig.hpp"
#include "images/cases.hpp"
#include "images/formats.hpp"
#include "wavefold/backend/vulkan/formats.hpp"
#include "wavefold/verify/synthetic_input.hpp"

namespace wavefold::test::images::vulkan_test {
namespace {

/// An application that keeps every image which it has made.
class studio {
 public:
  explicit studio(const app::options& wanted, bool with_queue = true) : gpu(wanted), dev(adopt(with_queue)) {}

  vulkan::sampled_image upload(const app::image_options& wanted, std::span<const std::byte> texels,
                               VkImageLayout layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL) {
    const app::image& made = kept.emplace_back(gpu, wanted);
    const app::buffer staged(gpu, texels.size(), app::buffer::place::host);
    std::ranges::copy(texels, staged.data<std::byte>());
    const app::command_buffer commands(gpu);
    const VkCommandBuffer handle = commands.begin();
    made.copy_from(handle, staged);
    made.barrier(handle, app::image::copied, {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT, layout});
    commands.end();
    commands.submit();
    commands.wait();
    return {made.view, layout, wanted.format, wanted.width, wanted.height};
  }

  image_maker maker() {
    return [this](std::uint32_t width, std::uint32_t height, const std::vector<float>& texels) {
      return vulkan::wrap_image<float>(
          dev, upload({VK_FORMAT_R32G32B32A32_SFLOAT, width, height}, std::as_bytes(std::span(texels))));
    };
  }

  bool samples(VkFormat format) const {
    VkFormatProperties uses{};
    vkGetPhysicalDeviceFormatProperties(gpu.physical_device, format, &uses);
    return (uses.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0;
  }

  /// The image is destroyed afterwards, so the next one may get its handles.
  std::string first_wrong(const vulkan::sampled_image& given, const texel_format& format, const raw_texels& raw,
                          std::size_t channels = 4) {
    std::string wrong =
        first_wrong_texel([&]<class T>(T) { return vulkan::wrap_image<T>(dev, given); }, format, raw, channels);
    kept.clear();
    return wrong;
  }

  app::gpu gpu;
  std::list<app::image> kept;
  device dev;

 private:
  device adopt(bool with_queue) const {
    vulkan::device_handles handles = gpu.handles();
    if (!with_queue) handles.queue = VK_NULL_HANDLE;
    return vulkan::adopt(handles, with_defaults("vulkan"));
  }
};

void in_every_studio(void (*test)(studio&)) {
  for (const device& listed : devices("vulkan")) {
    INFO(listed.info().name);
    studio made({.name = listed.info().name});
    test(made);
  }
}

TEST_CASE("a Vulkan image of any colour format, level, layer and layout gives the texels that the specification says") {
  in_every_studio([](studio& s) {
    using enum encoding;
    const std::pair<VkFormat, texel_format> formats[] = {
        {VK_FORMAT_R8_UNORM, in_order(1, 8, unorm)},
        {VK_FORMAT_R8G8_SNORM, in_order(2, 8, snorm)},
        {VK_FORMAT_R8G8B8A8_UNORM, in_order(4, 8, unorm)},
        {VK_FORMAT_R8G8B8A8_SRGB, in_order(4, 8, srgb)},
        {VK_FORMAT_B8G8R8A8_SRGB, {4, srgb, {{{16, 8}, {8, 8}, {0, 8}, {24, 8}}}}},
        {VK_FORMAT_R16G16B16A16_SFLOAT, in_order(4, 16, real)},
        {VK_FORMAT_R32_SFLOAT, in_order(1, 32, real)},
        {VK_FORMAT_R32G32B32A32_SFLOAT, in_order(4, 32, real)},
        {VK_FORMAT_R5G6B5_UNORM_PACK16, {2, unorm, {{{11, 5}, {5, 6}, {0, 5}}}}},
        {VK_FORMAT_A2B10G10R10_UNORM_PACK32, {4, unorm, {{{0, 10}, {10, 10}, {20, 10}, {30, 2}}}}},
        {VK_FORMAT_B10G11R11_UFLOAT_PACK32, {4, real, {{{0, 11}, {11, 11}, {22, 10}}}}},
        {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, {4, shared_exponent, {{{0, 9}, {9, 9}, {18, 9}}}}},
        {VK_FORMAT_R8G8B8A8_UINT, in_order(4, 8, unsigned_integer)},
        {VK_FORMAT_R32_UINT, in_order(1, 32, unsigned_integer)},
        {VK_FORMAT_R16G16_SINT, in_order(2, 16, signed_integer)},
        {VK_FORMAT_R32G32B32A32_SINT, in_order(4, 32, signed_integer)}};
    for (unsigned n = 0; const auto& entry : formats) {
      INFO("VkFormat ", entry.first);
      const raw_texels raw = random_texels(std::size_t{21} * 13 * entry.second.bytes, ++n);
      const VkImageLayout layout = n % 4 == 0 ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
      const auto given = s.upload({entry.first, 21, 13, n % 3, n % 2}, std::as_bytes(std::span(raw)), layout);
      CHECK(s.first_wrong(given, entry.second, raw) == "");
    }
  });
}

TEST_CASE("the depth or the stencil of a Vulkan image is its first component") {
  in_every_studio([](studio& s) {
    constexpr VkImageAspectFlags depth = VK_IMAGE_ASPECT_DEPTH_BIT, stencil = VK_IMAGE_ASPECT_STENCIL_BIT;
    const VkFormat both =
        s.samples(VK_FORMAT_D32_SFLOAT_S8_UINT) ? VK_FORMAT_D32_SFLOAT_S8_UINT : VK_FORMAT_D24_UNORM_S8_UINT;
    const std::pair<app::image_options, texel_format> views[] = {
        {{VK_FORMAT_D16_UNORM, 20, 13, 0, 0, depth}, in_order(1, 16, encoding::unorm)},
        {{VK_FORMAT_D32_SFLOAT, 20, 13, 0, 0, depth}, in_order(1, 32, encoding::real)},
        {{both, 20, 13, 0, 0, stencil, depth}, in_order(1, 8, encoding::unsigned_integer)}};
    for (const auto& entry : views) {
      INFO("VkFormat ", entry.first.format);
      raw_texels raw = random_texels(std::size_t{20} * 13 * entry.second.bytes, 1);
      for (std::size_t top = 3; top < raw.size() && entry.second.bytes == 4; top += 4) raw[top] = 0x3e;  // Below 1.
      const auto given =
          s.upload(entry.first, std::as_bytes(std::span(raw)), VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL);
      CHECK(s.first_wrong(given, entry.second, raw, 1) == "");
    }
  });
}

/// Makes a random block one of BC7's mode 6, which has two colours and 16 steps between them, and gives a texel of it.
std::array<std::uint8_t, 4> mode_6_texel(std::uint8_t* block, unsigned texel) {
  block[0] = (block[0] & 0x80) | 0x40;
  const std::uint32_t index = bits_in(block, texel == 0 ? bit_field{65, 3} : bit_field{64 + 4 * texel, 4});
  const std::uint32_t weight = (index * 64 + 7) / 15;
  std::array<std::uint8_t, 4> out{};
  for (unsigned c = 0; c < 4; ++c) {
    const auto end = [&](unsigned e) {
      return bits_in(block, {7 + 14 * c + 7 * e, 7}) << 1 | bits_in(block, {63 + e, 1});
    };
    out[c] = static_cast<std::uint8_t>(((64 - weight) * end(0) + weight * end(1) + 32) >> 6);
  }
  return out;
}

TEST_CASE("a compressed Vulkan image is decoded, though its last blocks are not full") {
  in_every_studio([](studio& s) {
    if (!s.samples(VK_FORMAT_BC7_UNORM_BLOCK)) return skip("the device has no BC7");
    constexpr unsigned width = 22, height = 13, blocks_across = 6, blocks_down = 4;
    raw_texels blocks = random_texels(std::size_t{16} * blocks_across * blocks_down, 7), plain;
    for (unsigned y = 0; y < height; ++y) {
      for (unsigned x = 0; x < width; ++x) {
        for (const std::uint8_t c : mode_6_texel(&blocks[16 * (y / 4 * blocks_across + x / 4)], y % 4 * 4 + x % 4))
          plain.push_back(c);
      }
    }
    const auto given = s.upload({VK_FORMAT_BC7_UNORM_BLOCK, width, height}, std::as_bytes(std::span(blocks)));
    if (s.dev.info().name.starts_with("SwiftShader")) {
      CHECK_REFUSED(unsupported, "compressed", vulkan::wrap_image<float>(s.dev, given));
    } else {
      CHECK(s.first_wrong(given, in_order(4, 8, encoding::unorm), plain) == "");
    }
  });
}

TEST_CASE("a Vulkan image goes through every family") {
  in_every_studio([](studio& s) {
    check_means(s.maker());
    check_histogram(s.maker());
    check_assignment(s.maker());
    check_tiles(s.maker());
    check_widths(s.maker());
    check_groupings(s.maker());
    check_scans_and_choices(s.maker());
    check_order_statistics(s.maker());
  });
}

TEST_CASE("one plan is recorded on images of several formats, with no queue and no push descriptors") {
  for (const device& listed : devices("vulkan")) {
    studio s({.name = listed.info().name, .api_version = VK_API_VERSION_1_1, .fast_features = false}, false);
    const picture large(s.maker(), 90, 40, 1);
    const std::vector<std::uint32_t> green(30 * 20, 0xff00);
    const auto other =
        vulkan::wrap_image<float>(s.dev, s.upload({VK_FORMAT_R8G8B8A8_UNORM, 30, 20}, std::as_bytes(std::span(green))));
    const app::buffer out(s.gpu, 8, app::buffer::place::host);
    const view<float> totals = vulkan::wrap<float>(s.dev, {out.handle, out.bytes});
    const plan total(green_of(large.frame), op::sum, brief());
    const app::command_buffer commands(s.gpu);
    const VkCommandBuffer handle = commands.begin();
    const auto first = vulkan::record(handle, total, green_of(large.frame), totals.slice(0, 1));
    const auto second = vulkan::record(handle, total, green_of(other), totals.slice(1, 1));
    app::barrier(handle, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                 VK_ACCESS_HOST_READ_BIT);
    commands.end();
    commands.submit();
    commands.wait();
    CHECK(out.data<float>()[0] == total_of(large.plane(1)));
    CHECK(out.data<float>()[1] == 600);
  }
}

TEST_CASE("a Vulkan image that cannot be read is refused") {
  in_every_studio([](studio& s) {
    const app::image made(s.gpu, {VK_FORMAT_R8G8B8A8_UNORM, 5, 3});
    const vulkan::sampled_image good{.view = made.view, .format = VK_FORMAT_R8G8B8A8_UNORM, .width = 5, .height = 3};
    const auto with = [&]<class T>(T vulkan::sampled_image::*field, std::type_identity_t<T> value) {
      vulkan::sampled_image changed = good;
      changed.*field = value;
      return vulkan::wrap_image<float>(s.dev, changed);
    };
    using given = vulkan::sampled_image;
    CHECK_REFUSED(invalid_argument, "is null", with(&given::view, VK_NULL_HANDLE));
    CHECK_REFUSED(invalid_argument, "given as 0 x 3", with(&given::width, 0));
    CHECK_REFUSED(invalid_argument, "first level", with(&given::height, 1U << 30));
    CHECK_REFUSED(invalid_argument, "VkImageLayout 2", with(&given::layout, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL));
    CHECK_REFUSED(invalid_argument, "VK_FORMAT_UNDEFINED", with(&given::format, VK_FORMAT_UNDEFINED));
    CHECK_REFUSED(unsupported, "cannot be read", with(&given::format, VK_FORMAT_R64_UINT));
    CHECK_REFUSED(unsupported, "cannot be read", with(&given::format, VK_FORMAT_G8_B8R8_2PLANE_420_UNORM));
    for (const VkFormat rare : {VK_FORMAT_R4G4_UNORM_PACK8, VK_FORMAT_ASTC_12x12_SRGB_BLOCK}) {
      if (!s.samples(rare)) CHECK_REFUSED(unsupported, "cannot be read", with(&given::format, rare));
    }
    CHECK_REFUSED(invalid_argument, "wrap_image<uint32_t>", with(&given::format, VK_FORMAT_R8G8B8A8_UINT));
    CHECK_REFUSED(invalid_argument, "wrap_image<int32_t>", with(&given::format, VK_FORMAT_R16_SINT));
    CHECK_REFUSED(invalid_argument, "wrap_image<float>", vulkan::wrap_image<std::uint32_t>(s.dev, good));
    CHECK_REFUSED(device_mismatch, "vulkan::adopt", vulkan::wrap_image<float>(device("host"), good));
    check_regions_are_refused(vulkan::wrap_image<float>(s.dev, good));
  });
}

TEST_CASE("the planes of video formats, the formats of Vulkan 1.4 and a feedback loop's layout can be read") {
  namespace back_end = detail::backend::vulkan;
  for (const int format : {1000156007, 1000156008, 1000156017, 1000156018, 1000470000, 1000470001, 1000054000})
    CHECK((back_end::component_of(static_cast<VkFormat>(format), detail::scalar::uint32) == detail::scalar::float32));
  CHECK_FALSE(back_end::component_of(VK_FORMAT_G10X6B10X6G10X6R10X6_422_UNORM_4PACK16, detail::scalar::float32));
  CHECK(back_end::can_be_sampled(static_cast<VkImageLayout>(1000339000)));
}

TEST_CASE("a table's row for images shapes the tiles of every family that has them") {
  in_every_studio([](studio& s) {
    s.dev.import_tuning("wavefold-tuning 2\ndevice\nimage workgroup_size=32 loads_in_flight=1 tile_width=4\n");
    const lazy<float> green = green_of(picture(s.maker(), 40, 30, 1).frame);
    const plan_report whole = plan(green, op::sum).report();
    CHECK((whole.family == kernel_family::image && whole.settings.tile_width == 4));
    CHECK(plan(green).report().settings.tile_width == 4);
  });
}

TEST_CASE("the image of a check takes its memory from the application's allocator") {
  in_every_studio([](studio& s) {
    int images = 0;
    vulkan::device_handles handles = s.gpu.handles();
    handles.allocator.allocate = [&](const vulkan::memory_request& request, vulkan::allocation&) {
      images += request.image != VkImage{} && request.buffer == VkBuffer{} ? 1 : 0;
      return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    };
    handles.allocator.release = [](const vulkan::allocation&) {};
    const auto driver = detail::adopt_vulkan(handles);
    const float texel[] = {1, 2, 3, 4};
    CHECK_REFUSED(out_of_memory, "application's allocator",
                  driver->make_image({detail::scalar::float32, 1, 1, std::as_bytes(std::span(texel))}));
    CHECK(images == 1);
  });
}

TEST_CASE("a kernel fetches each texel once, and one that loses a lane or mixes up channels or coordinates is caught") {
  namespace ir = detail::ir;
  for (const device& real : quick_devices()) {
    const auto maxima_under = [&](const std::function<void(ir::kernel&)>& sabotage) {
      tuning_rig rig(real);
      rig.driver->sabotage = sabotage;
      const device dev = rig.open();
      const float texel[] = {1, 2, 3, 4};
      detail::operand made =
          detail::private_image(*rig.driver, detail::scalar::float32, {30, 40}, std::as_bytes(std::span(texel)));
      const detail::input in{detail::internals::of(dev), made.where.extents, {made}, nullptr};
      return max(detail::internals::make<image<float>>(in), brief());
    };
    const auto is_fetch = [](const ir::instruction& i) { return i.op == ir::opcode::fetch; };
    std::ptrdiff_t fetches = 0;
    CHECK(maxima_under([&](ir::kernel& k) { fetches += std::ranges::count_if(k.body.code, is_fetch); }) ==
          std::tuple(1.0f, 2.0f, 3.0f, 4.0f));
    CHECK(fetches == 1);
    CHECK_REFUSED(check_failed, "wrong answers", maxima_under([](ir::kernel& k) {
                    if (is_image(k.buffers[0])) drop_lane(k, 29);
                  }));
    CHECK_REFUSED(check_failed, "wrong answers", maxima_under([&](ir::kernel& k) {
                    for (ir::instruction& i : k.body.code) {
                      if (i.op == ir::opcode::extract && is_fetch(k.body.code[i.operands[0]])) i.immediate ^= 1;
                    }
                  }));
    CHECK_REFUSED(check_failed, "wrong answers", maxima_under([&](ir::kernel& k) {
                    for (ir::instruction& i : k.body.code) {
                      if (is_fetch(i)) i.operands[0] = i.operands[1];
                    }
                  }));
  }
}

}  // namespace
}  // namespace wavefold::test::images::vulkan_test
