// Calls that overwrite their input, or write beside it in one allocation.
#include "support/checks.hpp"
#include "support/in_place_trial.hpp"

namespace wavefold::test::in_place_test {
namespace {

constexpr auto twice = [](auto v) { return v + v; };

TEST_CASE("elements narrower than a word are updated in place") {
  on_every_device([](const device& dev) {
    const buffer<half> h(dev, {half(1.0F), half(2.0F), half(3.0F)});
    assign(h, map(twice, h));
    const std::vector<half> doubled = h.read();
    CHECK(std::vector<float>(doubled.begin(), doubled.end()) == std::vector<float>{2, 4, 6});

    const buffer bytes(dev, std::vector<std::uint8_t>(4096, 21));
    assign(bytes, map(twice, bytes));
    CHECK(bytes.read() == std::vector<std::uint8_t>(4096, 42));
  });
}

TEST_CASE("two channels of pixels are swapped in place") {
  on_every_device([](const device& dev) {
    constexpr std::size_t pixels = 100000;
    for (const std::size_t channels : {2U, 3U, 4U}) {
      CAPTURE(channels);
      std::vector<float> wanted = counting<float>(pixels * channels);
      const buffer image(dev, wanted);
      const auto step = static_cast<std::int64_t>(channels);
      const view<float> first = image.slice(0, pixels, step), last = image.slice(channels - 1, pixels, step);
      assign(std::tuple{first, last}, zip(last, first));  // NOLINT(readability-suspicious-call-argument)
      for (std::size_t at = 0; at < wanted.size(); at += channels) std::swap(wanted[at], wanted[at + channels - 1]);
      CHECK((image.read() == wanted));
    }
  });
}

TEST_CASE("random calls within one allocation change their outputs and nothing else") {
  on_every_device([](const device& dev) {
    // 5 shares no factor with the numbers of calls and types, so a slow device still meets each of them.
    const std::uint64_t step = dev.info().kind != device_kind::cpu || dev.info().id == "host" ? 1 : 5;
    for (std::uint64_t kind = 0; kind < (builds_slowly(dev) ? 9 * step : in_place_kinds); kind += step) {
      CAPTURE(kind);
      CHECK(in_place_trial(dev, {}, kind, kind, 6000) == "");
    }
  });
}

}  // namespace
}  // namespace wavefold::test::in_place_test
