// Operators of your own: a checksum, and the best price of an order book together with the volume on offer at it.
#include <cstdio>
#include <limits>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() try {
  const wf::device dev;

  // An operator is an identity and a combine that is associative and commutative.
  const auto parity = wf::op::custom(0u, [](auto a, auto b) { return a ^ b; });
  const unsigned checksum = wf::reduce(wf::iota<unsigned>(dev, 1003), parity);

  // Its state may be a tuple. A lambda runs on the device, so it chooses with wf::select instead of `if`.
  const auto best_offer = wf::op::custom(std::tuple{std::numeric_limits<float>::infinity(), 0}, [](auto a, auto b) {
    const auto [a_price, a_volume] = a;
    const auto [b_price, b_volume] = b;
    const auto price = wf::minimum(a_price, b_price);
    return std::tuple{price, wf::select(a_price == price, a_volume, 0) + wf::select(b_price == price, b_volume, 0)};
  });
  const wf::buffer<float> prices(dev, {10.5f, 9.75f, 11.0f, 9.75f, 10.0f});
  const wf::buffer<int> volumes(dev, {100, 20, 300, 5, 70});
  const auto [price, volume] = wf::reduce(wf::zip(prices, volumes), best_offer);

  std::printf("checksum %u; %d on offer at %.2f\n", checksum, volume, price);
  return checksum == 1003 && price == 9.75f && volume == 25 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
