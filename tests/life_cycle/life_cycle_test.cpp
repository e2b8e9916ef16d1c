// Runs each scene of scenes.cpp as a process of its own, on every device.
#include <doctest/doctest.h>

#include <cstdio>
#include <filesystem>

#include "support/devices.hpp"

namespace wavefold::test::life_cycle_test {
namespace {

std::string beside_this_program(const char* name) {
  return '"' +
         (std::filesystem::absolute(doctest::getContextOptions()->binary_name.c_str()).parent_path() / name).string() +
         '"';
}

/// Khronos's OpenCL loader cuts this list short where it lies, so a later child would see only its first driver.
const std::string listed_drivers = environment("OCL_ICD_FILENAMES");

/// What the scene prints. It must also exit with 0.
std::string play(const std::string& scene, const device& on, const std::string& path = "",
                 const std::string& setting = "") {
  const std::string command = (listed_drivers.empty() ? "" : "OCL_ICD_FILENAMES='" + listed_drivers + "' ") + setting +
                              beside_this_program("wavefold-life-cycle") + ' ' + scene + ' ' + on.info().id + ' ' +
                              path;
  INFO(command);
  std::FILE* output = popen(command.c_str(), "r");
  REQUIRE(output != nullptr);
  std::string printed;
  for (int c = 0; (c = std::fgetc(output)) != EOF;) printed += static_cast<char>(c);
  CHECK(pclose(output) == 0);
  return printed;
}

/// `outcomes` with each question mark as "right" on the host, and "refused" elsewhere.
std::string expected(const device& on, std::string outcomes) {
  for (std::size_t at = 0; (at = outcomes.find('?')) != outcomes.npos;) {
    outcomes.replace(at, 1, on.info().backend == "host" ? "right" : "refused");
  }
  return outcomes;
}

TEST_CASE("a forked child exits, is refused its parent's drivers, and leaves the parent unharmed") {
  for (const device& dev : devices()) {
    CHECK(play("fork", dev) == expected(dev,
                                        "start right;child right;start right;child right;"
                                        "wait ?;allocate ?;warm ?;read ?;cold ?;open ?;host right;child right;"
                                        "parent right;"));
  }
}

constexpr const char* only_new_work_refused = "start right;warm right;read right;cold ?;open ?;host right;";

TEST_CASE("an exit handler that is newer than the device can do all but compile") {
  for (const device& dev : devices()) CHECK(play("atexit_after_opening", dev) == expected(dev, only_new_work_refused));
}

TEST_CASE("an older exit handler or global is refused a driver that may have shut down") {
  for (const device& dev : devices()) {
    const std::string& driver = dev.info().driver;
    const bool outlasts_exit = driver.starts_with("Portable Computing Language") ||
                               (driver.starts_with("llvmpipe") && environment("VK_INSTANCE_LAYERS").empty());
    for (const char* scene : {"atexit", "destructor"}) {
      CHECK(play(scene, dev) == expected(dev, outlasts_exit ? only_new_work_refused
                                                            : "start right;warm ?;read ?;cold ?;open ?;host right;"));
    }
  }
}

TEST_CASE("a program may make its very first call at exit") {
  for (const device& dev : devices()) CHECK(play("only_at_exit", dev) == "start right;");
}

TEST_CASE("a kernel that was built but never launched does not reach a driver's compiler at exit") {
  for (const device& dev : devices()) {
    // The second time its verdict is cached, so that no check launches it.
    const std::string cache = '"' + scratch_directory("life_cycle").string() + '"';
    for (const char* setting : {"", "POCL_KERNEL_CACHE=0 MESA_SHADER_CACHE_DISABLE=true "}) {
      const std::string printed = play("planned", dev, cache, setting);
      INFO(printed);
      CHECK((printed == "run right;" || printed == expected(dev, "run ?;")));
    }
  }
}

TEST_CASE("a plug-in with its own engine may be closed while its plans and buffers are in use") {
  for (const device& dev : devices()) {
    CHECK(play("plug-in", dev, beside_this_program("wavefold-plugin.so")) ==
          "start right;plug-in right;its plan right;its buffer right;");
  }
}

}  // namespace
}  // namespace wavefold::test::life_cycle_test
