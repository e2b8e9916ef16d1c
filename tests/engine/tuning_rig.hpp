// A device opened on a faulty driver, with a cache folder and a log of its own.
#pragma once

#include <doctest/doctest.h>

#include "support/devices.hpp"
#include "support/failure.hpp"
#include "tuning/faulty_driver.hpp"
#include "tuning/fixtures.hpp"

namespace wavefold::test {

struct tuning_rig {
  explicit tuning_rig(const device& real) : driver(std::make_shared<faulty_driver>(real)) {}

  /// As a new process would, with the counts and the log afresh.
  device open(device_options options = {}) {
    driver->compiled = driver->loaded = driver->launches = 0;
    log.clear();
    if (!options.cache_dir) options.cache_dir = folder.name();
    if (!options.tune) options.tune = tune_mode::off;
    options.log = true;
    options.on_log = [this](std::string_view line) { log.append(line) += '\n'; };
    return detail::internals::make<device>(detail::make_engine(driver, options));
  }

  bool logged(std::string_view words) const { return log.find(words) != std::string::npos; }

  std::shared_ptr<faulty_driver> driver;
  temporary_folder folder;
  std::string log;
};

/// These tests are about the engine and build many kernels, so they take only Vulkan, which builds fastest.
inline std::vector<device> quick_devices() { return devices("vulkan"); }

inline float sum_of_ones(const device& dev, std::size_t count, const options& options = {}) {
  return sum(buffer<float>(dev, std::vector<float>(count, 1)), options);
}

/// What a plain call on so many floats would run with.
inline plan_report report_for(const device& dev, std::size_t count, const options& options = {}) {
  const buffer<float> x(dev, count);
  return detail::plan_once({detail::whole_reduction(), op::sum.bind<float>().op, options}, detail::describe(x))
      ->report();
}

}  // namespace wavefold::test
