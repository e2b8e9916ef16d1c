// Opens the devices under test, masked down to a small device's capabilities on request.
#include "support/devices.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

namespace wavefold::test {
namespace {

template <class Limit>
void lower(Limit& limit, Limit most) {
  limit = limit == 0 ? most : std::min(limit, most);
}

void mask_to_minimum(std::string_view id, device_options& options) {
  std::string features = "shuffles,subgroup_reduce,subgroup_size_control,workgroup_reduce,float64,single_launch";
  features += id.starts_with("vulkan") ? ",int64" : ",subgroups";
  if (options.disable && !options.disable->empty()) features += "," + *options.disable;
  options.disable = features;
  lower(options.limits.workgroup_size, 128U);
  lower(options.limits.shared_bytes, 16384U);
  lower(options.limits.binding_bytes, std::uint64_t{1} << 27);
  lower(options.limits.allocation_bytes, std::uint64_t{1} << 30);
  if (id.starts_with("vulkan")) lower(options.limits.buffers, 4U);
}

std::vector<device> of_backend(const std::vector<device>& all, std::string_view backend) {
  std::vector<device> found;
  std::copy_if(all.begin(), all.end(), std::back_inserter(found),
               [&](const device& dev) { return dev.info().backend == backend; });
  return found;
}

std::vector<device> open_selected() {
  std::vector<device> all;
  for (const device_info& info : list_devices()) {
    if (selected(info.id)) all.push_back(open(info.id));
  }
  for (const std::string backend : {"opencl", "vulkan"}) {
    if (selected(backend) && of_backend(all, backend).empty()) skip_missing("a driver for " + backend);
  }
  if (all.empty()) throw std::runtime_error("WAVEFOLD_TEST_DEVICES matches no device");
  return all;
}

std::vector<device>& opened() {
  static std::vector<device> all;
  return all;
}

}  // namespace

const std::vector<device>& devices() {
  static const std::vector<device>& all = opened() = open_selected();
  return all;
}

bool opened_only_the_host() { return opened().size() == 1 && opened()[0].info().id == "host"; }

void close_devices() { opened().clear(); }

std::vector<device> devices(std::string_view backend) {
  std::vector<device> found = of_backend(devices(), backend);
  if (found.empty()) skip("this run has no " + std::string(backend) + " device");
  return found;
}

bool builds_slowly(const device& dev) { return dev.info().backend == "opencl" && dev.info().kind == device_kind::cpu; }

bool counts_as_quick(const device& dev) { return !builds_slowly(dev) || environment("WAVEFOLD_TEST_SLOW") == "1"; }

device_options with_defaults(std::string_view id, device_options options) {
  if (!options.tune) options.tune = tune_mode::off;
  if (!options.cache_dir) options.cache_dir = scratch_directory("cache").string();
  const std::string limits = environment("WAVEFOLD_TEST_LIMITS");
  if (!limits.empty() && limits != "minimal") throw std::runtime_error("WAVEFOLD_TEST_LIMITS can only be 'minimal'");
  if (!limits.empty() && id != "host") mask_to_minimum(id, options);
  return options;
}

device open(const std::string& id, const device_options& options) { return device(id, with_defaults(id, options)); }

}  // namespace wavefold::test
