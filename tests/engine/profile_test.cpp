// Seeing what runs: the names and times of launches, and the code of kernels.
#include <filesystem>
#include <fstream>

#include "support/checks.hpp"

namespace wavefold::test::profile_test {
namespace {

std::vector<std::string> names_of(const std::vector<timed_launch>& times) {
  std::vector<std::string> names;
  for (const timed_launch& each : times) {
    CHECK(each.seconds >= 0);
    if (!each.name.ends_with("_fold")) names.push_back(each.name);
  }
  return names;
}

TEST_CASE("a profile names each launch of plain calls, plans and sequences, and they all take effect") {
  on_every_device([](const device& dev) {
    const buffer x(dev, std::vector<float>(60000, 1)), elsewhere(device("host"), std::vector<float>{2});
    const plan greatest(x.reshape({60, 1000}), op::skip_nan(op::argmax), axes{1});
    const sequence doubling = capture(dev, [&] { assign(x, map([](auto v) { return v + v; }, x)); });
    float total = 0;
    const std::vector<timed_launch> times = profile(dev, [&] {
      doubling.enqueue(2);
      greatest.run(x.reshape({60, 1000}));
      total = sum(x) + sum(elsewhere);
    });
    CHECK(names_of(times) ==
          std::vector<std::string>{"store", "store", "reduce_rows_skip_nan_argmax", "reduce_flat_sum"});
    CHECK(times[0].seconds > 0);
    CHECK(total == 240002);
    CHECK(names_of(profile(dev, [&] { static_cast<void>(buffer<int>(dev, 9)); })) == std::vector<std::string>{"fill"});
  });
}

TEST_CASE("a profile whose lambda throws leaves the device as usual") {
  on_quick_devices([](const device& dev) {
    CHECK_THROWS_AS(profile(dev, [] { throw std::domain_error("mine"); }), std::domain_error);
    CHECK(sum(buffer<int>(dev, {1, 2})) == 3);
  });
}

TEST_CASE("the code of each kernel that is used is written to the dump folder, under its name") {
  on_every_device([](const device& listed) {
    if (listed.info().backend == "host") return;
    const std::filesystem::path folder = scratch_directory("dump") / "a \"b\" %s $(c)";
    std::filesystem::remove_all(folder);
    CHECK(max(buffer<int>(open(listed.info().id, {.dump_dir = folder.string()}), {4, 9}), brief()) == 9);
    int found = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() != (listed.info().backend == "opencl" ? ".cl" : ".spv")) continue;
      CHECK(file.path().filename().string().starts_with("reduce_flat_max"));
      std::ifstream code(file.path(), std::ios::binary);
      const std::string content(std::istreambuf_iterator<char>(code), {});
      found += content.find("wavefold_reduce_flat_max") != std::string::npos ? 1 : 0;
    }
    CHECK(found >= 1);

    const std::string file = std::filesystem::directory_iterator(folder)->path().string();
    CHECK_REFUSED(invalid_argument, "WAVEFOLD_DUMP",
                  max(buffer<int>(open(listed.info().id, {.dump_dir = file}), {4, 9}), brief()));
  });
}

}  // namespace
}  // namespace wavefold::test::profile_test
