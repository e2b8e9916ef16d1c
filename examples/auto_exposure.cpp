// Auto-exposure in a frame loop with three frames in flight: a centre-weighted histogram of an RGBA16F image's log2
// luminance, averaged between two percentiles so that a few very dark or bright pixels do not move it.
// It prints the GPU time of the metering; with --4k the frames are 3840 x 2160.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <string_view>
#include <tuple>
#include <vector>
#include <wavefold/volk.hpp>

#include "vulkan_image.hpp"

namespace wf = wavefold;

namespace {

constexpr std::uint32_t frames_in_flight = 3;

/// The bins are a quarter of a stop wide, and their centres run from 2^-15 to beyond the largest half.
constexpr std::uint32_t bin_count = 128;
constexpr float darkest = -15, bin_width = 0.25f, brightest = darkest + (bin_count - 1) * bin_width;
constexpr float low_percentile = 0.1f, high_percentile = 0.9f;

/// Black is lifted into the first bin. Pixels that are not finite fall into none.
auto log_luminance(const wf::image<float>& picture) {
  const auto of_pixel = [](auto r, auto g, auto b, auto /*a*/) {
    return wf::log2(0.2126f * r + 0.7152f * g + 0.0722f * b + 0x1p-15f);
  };
  return wf::map(of_pixel, picture);
}

/// The middle half of the picture, each way, counts four times. Integer weights are the quickest to add.
auto centre_weights(const wf::image<float>& picture) {
  const wf::device dev = picture.device();
  const auto height = static_cast<std::uint32_t>(picture.shape()[0]),
             width = static_cast<std::uint32_t>(picture.shape()[1]);
  const auto of_place = [](auto x, auto y, auto w, auto h) {
    return wf::select(x - w / 4u < w / 2u && y - h / 4u < h / 2u, 4u, 1u);
  };
  return wf::map(of_place, wf::iota<std::uint32_t>(dev, width), wf::iota<std::uint32_t>(dev, {height, 1}), width,
                 height);
}

/// The part of each bin's weight that lies between the percentiles, and that times the bin's luminance.
auto trimmed_bins(const wf::view<std::uint64_t>& weights, const wf::view<std::uint64_t>& running) {
  const auto of_bin = [](auto weight, auto so_far, auto total, auto bin) {
    const auto low = float{low_percentile} * wf::cast<float>(total),
               high = float{high_percentile} * wf::cast<float>(total);
    const auto kept =
        wf::clamp(wf::cast<float>(so_far), low, high) - wf::clamp(wf::cast<float>(so_far - weight), low, high);
    return std::tuple(kept, kept * (float{darkest} + float{bin_width} * bin));
  };
  return wf::map(of_bin, weights, running, running.slice(bin_count - 1, 1),
                 wf::iota<float>(running.device(), bin_count));
}

void meter(const wf::image<float>& picture, const wf::view<float>& exposure) {
  const wf::bins stops{bin_count, darkest - bin_width / 2, brightest + bin_width / 2};
  const wf::buffer<std::uint64_t> weights = wf::histogram(log_luminance(picture), stops, centre_weights(picture));
  const auto trimmed = trimmed_bins(weights, wf::inclusive_scan(weights, wf::op::sum));
  wf::plan(trimmed, wf::op::then(wf::op::sum, [](auto kept, auto sum) { return sum / kept; }))
      .enqueue(trimmed, exposure);
}

struct frame {
  frame(const app::gpu& gpu, const wf::device& dev, std::uint32_t width, std::uint32_t height)
      : pixels(gpu, VkDeviceSize{8} * width * height, app::buffer::place::device),
        result(gpu, 4, app::buffer::place::host),
        target(gpu, {VK_FORMAT_R16G16B16A16_SFLOAT, width, height}),
        commands(gpu) {
    metering = wf::capture(dev, [&] {
      meter(wrap(dev, target), wf::vulkan::wrap<float>(dev, {result.handle, result.bytes}));
    });
  }

  static wf::image<float> wrap(const wf::device& dev, const app::image& target) {
    return wf::vulkan::wrap_image<float>(dev, {.view = target.view,
                                               .layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
                                               .format = VK_FORMAT_R16G16B16A16_SFLOAT,
                                               .width = target.made.width,
                                               .height = target.made.height});
  }

  app::buffer pixels, result;
  app::image target;
  wf::sequence metering;
  wf::vulkan::recording recorded;  // Replaced only once this frame's fence has signalled.
  app::command_buffer commands;
  float stops = 0;
};

/// Stands in for a renderer: four grey bands, of luminance 1, 4, 16 and NaN, made brighter by so many stops.
void render(VkCommandBuffer commands, const frame& f) {
  VkDeviceSize offset = 0;
  for (const float luminance : {1.0f, 4.0f, 16.0f, std::numeric_limits<float>::quiet_NaN()}) {
    const wf::half grey = luminance * std::exp2(f.stops);
    vkCmdFillBuffer(commands, f.pixels.handle, offset, f.pixels.bytes / 4, grey.bits * 0x10001U);
    offset += f.pixels.bytes / 4;
  }
  app::barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
               VK_ACCESS_TRANSFER_READ_BIT);
  f.target.copy_from(commands, f.pixels);
}

/// The bands of 0, 2 and 4 stops weigh 1, 2.5 and 2.5, and the percentiles take 0.6 from each end.
constexpr float rendered_stops = (2 * 2.5f + 4 * 1.9f) / 4.8f;

void draw(frame& f) {
  const VkCommandBuffer commands = f.commands.begin();
  render(commands, f);
  f.target.barrier(
      commands, {VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL},
      {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL});
  f.commands.start_clock();
  f.recorded = wf::vulkan::record(commands, f.metering);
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
  frame frames[frames_in_flight] = {{gpu, dev, width, height}, {gpu, dev, width, height}, {gpu, dev, width, height}};

  bool right = true;
  std::vector<double> times;
  for (std::uint32_t n = 0; n < frame_count + frames_in_flight; ++n) {
    frame& f = frames[n % frames_in_flight];
    f.commands.wait();
    if (n >= frames_in_flight) {
      const float mean = *f.result.data<float>();
      if (n < 2 * frames_in_flight) std::printf("%+.0f stops: metered log2 luminance %.4f\n", f.stops, mean);
      right = right && std::abs(mean - (rendered_stops + f.stops)) < 1e-3f;
      times.push_back(f.commands.microseconds());
    }
    f.stops = static_cast<float>(n % 5);
    if (n < frame_count) draw(f);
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
