// The images suite: the channel means of a square image, which at the full size is 8192 x 8192.
#include <wavefold/data/image.hpp>

#include "compare/library.hpp"
#include "compare/reference.hpp"

namespace wavefold::bench {
namespace {

/// The back end makes it, so that the row runs on the same devices as the flat sum.
template <class Channel>
image<float> image_on(const device& dev, dataset& channels, std::uint32_t side) {
  return channels.copy(dev.info().id, [&] {
    const auto& engine = detail::internals::of(dev);
    const auto texels = engine->driver().make_image(
        {detail::scalar_of<Channel>, side, side, std::as_bytes(std::span(channels.host<Channel>(), channels.count()))});
    constexpr detail::scalar real = detail::scalar::float32;
    return detail::internals::make<image<float>>(detail::image_input(engine, {texels, real, side, side}, real));
  });
}

template <class Channel>
row means_row(const std::string& format, const std::shared_ptr<dataset>& channels, std::uint32_t side,
              const target& goal) {
  const u64 texels = u64{side} * side;
  const auto ours = [=](const device& dev, const options& chosen) {
    return enter<float, float, float, float>(dev, chosen, 1, image_on<Channel>(dev, *channels, side), op::mean);
  };
  const auto reference = [=] {
    const double unit = std::is_integral_v<Channel> ? 255 : 1;
    const Channel* at = channels->host<Channel>();
    answer means;
    for (u64 c = 0; c < 4; ++c) {
      const double total = parallel_sum(texels, [=](u64 i) { return static_cast<float>(at[4 * i + c]); });
      means.push_back({{total / unit / static_cast<double>(texels)}});
    }
    return means;
  };
  return {.name = "image_means/" + format,
          .bytes = 4 * texels * sizeof(Channel),
          .ours = ours,
          .reference = reference,
          .targets = {goal}};
}

}  // namespace

std::vector<row> image_suite(const workload& shared) {
  const std::uint32_t side = 1U << (shared.size / 2 - 1);
  const u64 count = u64{4} * side * side;
  return {means_row<std::uint8_t>("rgba8", random_bytes(count, 1), side, shared.share_of_flat_sum(0.7)),
          means_row<half>("rgba16f", uniform<half>(count, 2), side, shared.share_of_flat_sum(0.85)),
          means_row<float>("rgba32f", uniform<float>(count, 3), side, shared.share_of_flat_sum(0.85))};
}

}  // namespace wavefold::bench
