// The search, on a modelled device with a fake clock.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <wavefold/tuning/search.hpp>

namespace wavefold::detail::tuning::search_test {
namespace {

const settings start{.strategy = strategy::hybrid};

struct model : benchmark {
  std::optional<settings> prepare(const settings& wanted) override {
    if (std::ranges::count(built, kernel_part(wanted)) == 0) {
      built.push_back(kernel_part(wanted));
      now += build_seconds;
    }
    return builds(wanted) ? std::optional(lowered(wanted)) : std::nullopt;
  }
  bool verify(const settings& s) override { return is_right(s); }
  double seconds(const settings& s, size_class size) override {
    timed.push_back(s);
    const double ideal = 5e-6 + static_cast<double>(typical_bytes(size)) / bytes_per_second;
    const double taken = ideal * cost(s, size) * (1 + noise * static_cast<double>(random() % 1000) / 1000);
    now += taken;
    return taken;
  }

  std::vector<standing> run(double budget = 2) {
    std::vector<standing> defaults;
    for (u32 size = 0; size < size_classes; ++size) defaults.push_back({static_cast<size_class>(size), start});
    return search(*this, {.budget_seconds = budget,
                          .clock = [this] { return now; },
                          .on_progress = [this](const tune_progress& p) { progress.push_back(p); },
                          .most_tiles_per_lane = most_tiles})
        .run(defaults);
  }

  std::function<double(const settings&, size_class)> cost = [](const settings&, size_class) { return 1.0; };
  std::function<bool(const settings&)> is_right = [](const settings&) { return true; };
  std::function<bool(const settings&)> builds = is_right;
  std::function<settings(settings)> lowered = [](settings s) { return s; };
  double build_seconds = 0.115;
  double bytes_per_second = 3e12;
  double noise = 0;
  u32 most_tiles = 1;
  std::mt19937 random{7};
  double now = 0;
  std::vector<settings> built;
  std::vector<settings> timed;
  std::vector<tune_progress> progress;
};

double doublings(u32 a, u32 b) { return std::abs(std::log2(static_cast<double>(a) / b)); }

TEST_CASE("the search finds each size class its own best settings within two seconds") {
  model device;
  device.noise = 0.01;
  device.cost = [](const settings& s, size_class size) {
    const bool big = size >= size_class::large;
    return 1 + 0.1 * doublings(s.workgroup_size, big ? 1024 : 128) + 0.05 * doublings(s.groups_per_unit, big ? 16 : 2) +
           (big ? 0.1 * doublings(s.loads_in_flight, 8) : 0);
  };
  const std::vector<standing> found = device.run();
  REQUIRE(found.size() == size_classes);
  for (const standing& s : found) CHECK(device.cost(s.settings, s.size) == 1);
}

TEST_CASE("a fast but wrong candidate loses, and so does one that does not build") {
  model device;
  device.cost = [](const settings& s, size_class) {
    return s.workgroup_size == 512 || s.load_bytes == 32 ? 0.1 : s.loads_in_flight == 8 ? 0.8 : 1;
  };
  device.is_right = [](const settings& s) { return s.workgroup_size != 512; };
  device.builds = [](const settings& s) { return s.load_bytes != 32; };
  const std::vector<standing> found = device.run();
  REQUIRE(found.size() == size_classes);
  for (const standing& s : found) CHECK(device.cost(s.settings, s.size) == 0.8);
}

TEST_CASE("the default stays when a gain is too small or within the noise") {
  for (const auto& [gain, noise] : {std::pair(0.005, 0.0), std::pair(0.02, 0.3)}) {
    model device;
    device.noise = noise;
    device.cost = [gain = gain](const settings& s, size_class) { return s == start ? 1 : 1 - gain; };
    const std::vector<standing> found = device.run();
    REQUIRE(found.size() == size_classes);
    for (const standing& s : found) CHECK(s.settings == start);
  }
}

TEST_CASE("the search ends within its budget plus the candidate in hand, and reports its progress") {
  for (const double build_seconds : {0.115, 1.6, 30.0}) {
    for (const double bytes_per_second : {3e12, 7e8, 1e5}) {
      model device;
      device.build_seconds = build_seconds;
      device.bytes_per_second = bytes_per_second;
      device.cost = [](const settings& s, size_class) { return 1 + 1.0 / s.workgroup_size + 1.0 / s.loads_in_flight; };
      CHECK_FALSE(device.run(1.5).empty());
      CHECK(device.now <= 1.5 + build_seconds + 2 * 16384 / bytes_per_second + 0.05);
      REQUIRE(device.progress.size() >= 2);
      CHECK(std::ranges::is_sorted(device.progress, {}, &tune_progress::seconds_spent));
      CHECK(device.progress.back().seconds_spent == device.now);
      CHECK(device.progress.back().seconds_allowed == 1.5);
      CHECK(device.progress.back().candidates_tried == device.built.size());
    }
  }
}

TEST_CASE("the search builds nothing without a budget, and ends by itself with an endless one") {
  model device;
  CHECK(device.run(0).empty());
  CHECK(device.built.empty());
  CHECK(device.run(1e9).size() == size_classes);
  CHECK(device.built.size() <= changes.size() + 1);
}

TEST_CASE("the search times only settings that a plan can run, up to their limits") {
  for (const u32 most : {1U, 3U, 32U}) {
    model device;
    device.most_tiles = most;
    device.lowered = [most](settings s) {
      s.workgroup_size = std::min(s.workgroup_size, 512U);
      s.tiles_per_lane = std::min(s.tiles_per_lane, most);
      s.single_launch = false;
      return s;
    };
    device.cost = [](const settings& s, size_class) { return 100.0 / s.tiles_per_lane + 1000.0 / s.workgroup_size; };
    const std::vector<standing> found = device.run(1e9);
    REQUIRE(found.size() == size_classes);
    for (const standing& s : found) CHECK((s.settings.tiles_per_lane == most && s.settings.workgroup_size == 512));
    CHECK(std::ranges::all_of(device.timed, [&](const settings& s) { return device.lowered(s) == s; }));
  }
}

TEST_CASE("a race takes turns and drops a clear loser after two samples") {
  model device;
  device.cost = [](const settings& s, size_class) { return s.groups_per_unit == 3 ? 2.0 : 1.0; };
  std::vector<runner> field{{{.groups_per_unit = 1}}, {{.groups_per_unit = 2}}, {{.groups_per_unit = 3}}};
  race(device, size_class::large, field, {.rounds = 4}, [] { return false; });
  std::string order;
  for (const settings& s : device.timed) order += text(s.groups_per_unit);
  CHECK(order == "1231231212");
}

}  // namespace
}  // namespace wavefold::detail::tuning::search_test
