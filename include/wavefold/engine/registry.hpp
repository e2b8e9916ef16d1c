// Finds the devices of every back end, and opens the one that a name picks.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "wavefold/engine/attempts.hpp"
#include "wavefold/engine/device.hpp"
#include "wavefold/host/device.hpp"
#ifndef WAVEFOLD_NO_OPENCL
#include "wavefold/backend/opencl/device.hpp"
#endif
#ifndef WAVEFOLD_NO_VULKAN
#include "wavefold/backend/vulkan/device.hpp"
#endif

namespace wavefold::detail {

struct registered_backend {
  std::string_view name;
  std::vector<device_info> (*list)();
  std::shared_ptr<backend::device> (*open)(std::size_t index);
};

/// In order of preference between devices of one kind.
inline constexpr registered_backend backends[] = {
#ifndef WAVEFOLD_NO_OPENCL
    {"opencl", [] { return backend::opencl::list(); }, [](std::size_t index) { return backend::opencl::open(index); }},
#endif
#ifndef WAVEFOLD_NO_VULKAN
    {"vulkan", [] { return backend::vulkan::list(); }, [](std::size_t index) { return backend::vulkan::open(index); }},
#endif
    {"host", [] { return std::vector{host::device::describe()}; },
     [](std::size_t) -> std::shared_ptr<backend::device> { return std::make_shared<host::device>(); }}};

WAVEFOLD_ENGINE_ENTRY std::vector<device_info> find_devices() {
  const trap_guard masked;
  std::vector<device_info> all;
  for (const registered_backend& api : backends) {
    for (device_info& found : api.list()) all.push_back(std::move(found));
  }
  return all;
}

/// What follows "backend:" is an index if it is a short number, and otherwise part of a name, in either case of
/// letters.
inline bool answers_to(const device_info& device, std::string_view part) {
  if (part.size() <= 2 && part.find_first_not_of("0123456789") == std::string_view::npos) {
    return part.empty() || device.id == text(device.backend, ':', part);
  }
  const auto same_letter = [](char a, char b) {
    return a == b || ((a | 32) == (b | 32) && (a | 32) >= 'a' && (a | 32) <= 'z');
  };
  return std::search(device.name.begin(), device.name.end(), part.begin(), part.end(), same_letter) !=
         device.name.end();
}

/// Only the back end that is named is asked for its devices, since loading a driver takes time.
inline std::shared_ptr<backend::device> open_driver(std::string_view name) {
  const std::size_t colon = std::min(name.find(':'), name.size());
  const std::string_view part = name.substr(std::min(colon + 1, name.size()));
  const registered_backend* best = nullptr;
  std::size_t best_index = 0;
  int best_rank = 0;
  for (const registered_backend& api : backends) {
    if (!name.empty() && name.substr(0, colon) != api.name) continue;
    if (best != nullptr && best_rank == static_cast<int>(device_kind::discrete_gpu)) break;
    const std::vector<device_info> found = api.list();
    for (std::size_t index = 0; index < found.size(); ++index) {
      const int rank = static_cast<int>(api.name == "host" ? device_kind::other : found[index].kind);
      if (!answers_to(found[index], part) || (best != nullptr && rank >= best_rank)) continue;
      best = &api;
      best_index = index;
      best_rank = rank;
    }
  }
  if (best != nullptr) return best->open(best_index);
  std::string known;
  for (const device_info& device : find_devices()) known += text("\n  ", device.id, "  ", device.name);
  fail(errc::no_device, "no device matches \"", name,
       "\"; give an id, a back end, or \"opencl:<part of a name>\". The devices are:", known);
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<device_engine> make_engine(std::shared_ptr<backend::device> driver,
                                                                 const device_options& options) {
  const trap_guard masked;
  return std::make_shared<engine>(std::move(driver), with_environment(options));
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<device_engine> open_engine(std::string_view name, const device_options& options) {
  const trap_guard masked;
  const std::string wanted = name.empty() ? environment_variable("WAVEFOLD_DEVICE").value_or("") : std::string(name);
  return make_engine(open_driver(wanted), options);
}

WAVEFOLD_ENGINE_ENTRY expected<std::shared_ptr<device_engine>> try_open_engine(std::string_view name,
                                                                               const device_options& options) {
  return attempt([&] { return open_engine(name, options); });
}

}  // namespace wavefold::detail
