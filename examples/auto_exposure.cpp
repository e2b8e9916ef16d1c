// Auto-exposure in a frame loop with three frames in flight: the mean log2 luminance of an RGBA16F buffer.
// It prints the GPU time of the reduction; with --4k the frames are 3840 x 2160.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <string_view>
#include <vector>
#include <wavefold/volk.hpp>

#include "vulkan_application.hpp"

namespace wf = wavefold;

namespace {

constexpr std::uint32_t frames_in_flight = 3;
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// Pixels that are not finite become NaN, which the operator skips.
auto log_luminance(const wf::view<wf::half>& rgba) {
  const auto channel = [&](std::uint64_t c) { return rgba.slice(c, rgba.size() / 4, 4); };
  const auto of_pixel = [](auto r, auto g, auto b) {
    const auto luminance = 0.2126f * r + 0.7152f * g + 0.0722f * b;
    const auto stops = wf::log2(wf::select(luminance > 1e-6f, luminance, 1e-6f));
    return wf::select(wf::isfinite(luminance), stops, float{not_a_number});
  };
  return wf::map(of_pixel, channel(0), channel(1), channel(2));
}

/// Stands in for a renderer: four grey bands, of luminance 1, 4, 16 and NaN, made brighter by so many stops.
void render(VkCommandBuffer commands, const app::buffer& image, float stops) {
  VkDeviceSize offset = 0;
  for (const float luminance : {1.0f, 4.0f, 16.0f, not_a_number}) {
    const wf::half grey = luminance * std::exp2(stops);
    vkCmdFillBuffer(commands, image.handle, offset, image.bytes / 4, grey.bits * 0x10001U);
    offset += image.bytes / 4;
  }
}

struct frame {
  frame(const app::gpu& gpu, const wf::device& dev, VkDeviceSize pixels)
      : image(gpu, 8 * pixels, app::buffer::place::device), result(gpu, 4, app::buffer::place::host), commands(gpu) {
    rgba = wf::vulkan::wrap<wf::half>(dev, {image.handle, image.bytes});
    exposure = wf::vulkan::wrap<float>(dev, {result.handle, result.bytes});
  }

  app::buffer image, result;
  wf::view<wf::half> rgba;
  wf::view<float> exposure;
  wf::vulkan::recording metering;  // Replaced only once this frame's fence has signalled.
  app::command_buffer commands;
  float stops = 0;
};

void draw(frame& f, const wf::plan<float>& meter) {
  const VkCommandBuffer commands = f.commands.begin();
  render(commands, f.image, f.stops);
  app::barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
               VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT);
  f.commands.start_clock();
  f.metering = wf::vulkan::record(commands, meter, log_luminance(f.rgba), f.exposure);
  f.commands.stop_clock();
  app::barrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
               VK_ACCESS_HOST_READ_BIT);
  f.commands.end();
  f.commands.submit();
}

bool run(std::uint32_t width, std::uint32_t height, std::uint32_t frame_count) {
  const app::gpu gpu;
  const wf::device dev = wf::volk::adopt({.instance = gpu.instance,
                                          .api_version = gpu.api_version,
                                          .physical_device = gpu.physical_device,
                                          .device = gpu.device,
                                          .enabled = gpu.enabled,
                                          .queue = gpu.queue,
                                          .queue_family = gpu.queue_family});
  const VkDeviceSize pixels = VkDeviceSize{width} * height;
  frame frames[frames_in_flight] = {{gpu, dev, pixels}, {gpu, dev, pixels}, {gpu, dev, pixels}};
  const wf::plan meter(log_luminance(frames[0].rgba), wf::op::skip_nan(wf::op::mean));

  bool right = true;
  std::vector<double> times;
  for (std::uint32_t n = 0; n < frame_count + frames_in_flight; ++n) {
    frame& f = frames[n % frames_in_flight];
    f.commands.wait();
    if (n >= frames_in_flight) {
      const float mean = *f.result.data<float>();
      if (n < 2 * frames_in_flight) std::printf("%+.0f stops: mean log2 luminance %.4f\n", f.stops, mean);
      right = right && std::abs(mean - (2 + f.stops)) < 1e-3f;
      times.push_back(f.commands.microseconds());
    }
    f.stops = static_cast<float>(n % 5);
    if (n < frame_count) draw(f, meter);
  }
  std::sort(times.begin(), times.end());
  std::printf("%s, %u x %u: %.1f us of GPU time (median of %u frames), %s\n", dev.info().name.c_str(), width, height,
              times[times.size() / 2], frame_count, right ? "all right" : "WRONG");
  return right;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 1) return run(320, 180, 10) ? 0 : 1;
  if (argc == 2 && std::string_view(argv[1]) == "--4k") return run(3840, 2160, 200) ? 0 : 1;
  std::fprintf(stderr, "Usage: %s [--4k]\n", argv[0]);
  return 2;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
