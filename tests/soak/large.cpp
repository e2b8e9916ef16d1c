// Each part has an answer that is known in closed form, so the host does almost none of the work.
#include "soak/large.hpp"

#include <chrono>
#include <cstdio>
#include <fstream>

#include "soak/ordered.hpp"
#include "support/devices.hpp"

namespace wavefold::test {
namespace {

using std::uint64_t;

template <class T>
void require_equal(const char* what, T found, std::type_identity_t<T> wanted) {
  if (found == wanted) return;
  throw std::runtime_error(std::string(what) + " is " + std::to_string(found) + " instead of " +
                           std::to_string(wanted));
}

void find_last_byte(const device& dev, unsigned shrink) {
  const uint64_t half_size = uint64_t{1} << (31 - shrink);
  const uint64_t size = 2 * half_size + 5;
  const buffer<std::uint8_t> bytes(dev, size);
  bytes.write({1}, size - 1);
  require_equal("argmax", argmax(bytes).index, size - 1);
  require_equal("argmin, reversed", argmin(bytes.slice(size - 1, size, -1)).index, 1);
  require_equal("argmax, unaligned", argmax(bytes.slice(3, size - 3)).index, size - 4);
  require_equal("the count", count_nonzero(map([](auto x) { return x == 0; }, bytes)), size - 1);
  require_equal("the second row's index",
                std::get<1>(argmax(bytes.slice(5, size - 5).reshape({2, half_size}), axes{1})).read()[1],
                half_size - 1);
  require_equal("the second column's index",
                std::get<1>(argmax(bytes.slice(5, size - 5).reshape({half_size, 2}), axes{0})).read()[1],
                half_size - 1);
  const buffer<uint64_t> offsets(dev, {0, 2, size});
  require_equal("the second segment's index", std::get<1>(argmax(bytes, segments{offsets})).read()[1], size - 3);
}

void past_32_bits(const device& dev, unsigned shrink) {
  find_last_byte(dev, shrink);
  const uint64_t count = (uint64_t{1} << (33 - shrink)) + 3;
  require_equal("the sum of an iota", sum(iota<uint64_t>(dev, count)), count / 2 * count);
}

void past_32_bits_in_pieces(const device& dev, unsigned shrink) {
  device_options small;
  small.limits.binding_bytes = std::max<uint64_t>(uint64_t{1} << 24 >> shrink, 512);
  small.limits.allocation_bytes = 5 * small.limits.binding_bytes;
  small.disable = "int64";
  find_last_byte(open(dev.info().id, small), shrink);
}

/// Ones, but for a mark in each of the 320 blocks, so that a block read twice or not at all shows.
void twenty_gibibytes(const device& dev, unsigned shrink) {
  const uint64_t blocks = 320;
  const uint64_t block = uint64_t{1} << (24 - shrink);
  const uint64_t size = blocks * block;
  const buffer<float> x(dev, size);
  std::vector<float> ones(block, 1.0F);
  for (uint64_t i = 0; i < blocks; ++i) {
    ones.back() = static_cast<float>(i + 2);
    x.write(ones, i * block);
  }
  const uint64_t total = size + blocks * (blocks + 1) / 2;
  require_equal("the sum as integers", sum<uint64_t>(x), total);
  require_equal("the exact sum", exact_sum(x), static_cast<float>(total));
  require_equal("the sum's being within its bound", std::abs(sum(x) / static_cast<double>(total) - 1) <= 0x1p-16, true);
  require_equal("argmax", argmax(x).index, size - 1);
  require_equal("the moments' count", moments(x).count, size);
  const std::vector<float> marks = max(x.reshape({blocks, block}), axes{1}).read();
  for (uint64_t i = 0; i < blocks; ++i) require_equal("a row's maximum", marks[i], static_cast<float>(i + 2));
  require_equal("the last column's sum", sum<uint64_t>(x.reshape({blocks, block}), axes{0}).read().back(),
                total - size + blocks);
}

/// From 512 MiB on, a few interleaved columns are widened further. These begin and end off any vector.
void interleaved_bytes(const device& dev, unsigned shrink) {
  const uint64_t pixels = (uint64_t{3} << 26 >> shrink) + 77;
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(3 * pixels + 5));
  std::array<uint64_t, 3> wanted{};
  for (std::size_t i = 5; i < bytes.size(); ++i)
    wanted[(i - 5) % 3] += bytes[i] = static_cast<std::uint8_t>(i % 251 + i % 3);
  const std::vector<uint64_t> sums = sum(buffer(dev, bytes).slice(5, 3 * pixels).reshape({pixels, 3}), axes{0}).read();
  for (std::size_t channel = 0; channel < 3; ++channel)
    require_equal("a channel's sum", sums[channel], wanted[channel]);
}

/// Every workgroup's partial result differs from the launch before, and nothing waits between launches.
void single_launches(const device& dev, unsigned shrink) {
  const uint64_t runs = std::max(100000U >> shrink, 100U);
  const uint64_t size = std::max<uint64_t>(uint64_t{1} << 22 >> shrink, 1 << 15);
  const buffer<std::uint32_t> ones(dev, std::vector<std::uint32_t>(size, 1));
  const auto input = [&](uint64_t run) {
    return map([](auto x, auto k) { return x * k; }, ones.slice(0, size - run % 1000), static_cast<std::uint32_t>(run));
  };
  const plan summing(input(0), op::sum, {.settings = settings{.single_launch = true}});
  if (!summing.report().settings.single_launch) std::printf("(this device takes two launches) ");
  const buffer<uint64_t> out(dev, runs);
  for (uint64_t run = 0; run < runs; ++run) summing.enqueue(input(run), out.slice(run, 1));
  const std::vector<uint64_t> sums = out.read();
  for (uint64_t run = 0; run < runs; ++run) require_equal("an enqueued sum", sums[run], run * (size - run % 1000));
  for (uint64_t run = 0; run < runs / 10; ++run) require_equal("a sum", summing.run(input(run)), sums[run]);
}

/// The same where each of several rows or columns is folded by a workgroup of its own.
void single_launches_along_axes(const device& dev, unsigned shrink) {
  const uint64_t runs = std::max(20000U >> shrink, 100U), few = 24;
  const uint64_t length = std::max<uint64_t>(uint64_t{1} << 17 >> shrink, 1 << 13);
  const buffer<std::uint32_t> ones(dev, std::vector<std::uint32_t>(few * length, 1));
  for (const int axis : {0, 1}) {
    const auto input = [&](uint64_t run) {
      return map([](auto x, auto k) { return x * k; },
                 ones.reshape(axis == 0 ? shape{length, few} : shape{few, length}), static_cast<std::uint32_t>(run));
    };
    const plan summing(input(0), op::sum, axes{axis});
    if (summing.report().launches != 1) std::printf("(axis %d takes two launches) ", axis);
    const buffer<uint64_t> out(dev, runs * few);
    for (uint64_t run = 0; run < runs; ++run) summing.enqueue(input(run), out.slice(run * few, few));
    const std::vector<uint64_t> sums = out.read();
    for (uint64_t i = 0; i < sums.size(); ++i) require_equal("a sum along an axis", sums[i], i / few * length);
  }
}

uint64_t resident_kibibytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (uint64_t size = 0; word == "VmRSS:" && status >> size) return size;
  }
  throw std::runtime_error("this system does not tell a process its resident size");
}

void flat_memory(const device& dev, unsigned shrink) {
  const uint64_t rounds = std::max(10000U >> shrink, 10U);
  const buffer<float> x(dev, std::vector<float>(4096, 1.0F));
  const buffer<float> out(dev, 1);
  const plan summing(x, op::sum);
  uint64_t settled = 0;
  for (uint64_t round = 0; round < rounds; ++round) {
    if (round == rounds / 5) settled = resident_kibibytes();
    const uint64_t size = 2048 + round % 2048;
    for (int i = 0; i < 90; ++i) summing.enqueue(x.slice(0, size), out);
    for (int i = 0; i < 9; ++i) require_equal("a sum", sum(x.slice(0, size)), static_cast<float>(size));
    require_equal("a row's sum", sum(x.reshape({64, 64}), axes{1}).read()[0], 64);
  }
  const auto growth = static_cast<long long>(resident_kibibytes() - settled);
  std::printf("(grew by %lld KiB) ", growth);
  require_equal("memory's staying within 8 MiB", growth < 8192, true);
}

}  // namespace

int run_large(const std::string& device_id, unsigned shrink) {
  const std::pair<const char*, void (*)(const device&, unsigned)> parts[] = {
      {"more than 2^32 elements", past_32_bits},
      {"the same in small pieces", past_32_bits_in_pieces},
      {"scans of more than 2^32 elements", scans_past_32_bits},
      {"selections from more than 2^32 elements", selections_past_32_bits},
      {"10,000 scans with the same bits", repeated_scans},
      {"a 20 GiB input", twenty_gibibytes},
      {"600 MB of interleaved bytes", interleaved_bytes},
      {"100,000 single launches", single_launches},
      {"40,000 single launches along axes", single_launches_along_axes},
      {"flat memory over a million calls", flat_memory}};
  const device dev = open(device_id);
  int failures = 0;
  for (const auto& [name, part] : parts) {
    std::printf("%s: %s: ", dev.info().id.c_str(), name);
    std::fflush(stdout);
    const auto start = std::chrono::steady_clock::now();
    try {
      part(dev, shrink);
      std::printf("right, in %.1f s\n",
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    } catch (const std::exception& failure) {
      std::printf("FAILED: %s\n", failure.what());
      ++failures;
    }
  }
  return failures;
}

}  // namespace wavefold::test
