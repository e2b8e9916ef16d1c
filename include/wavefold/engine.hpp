// The engine's entry points. With WAVEFOLD_SEPARATE_COMPILATION defined everywhere, include this in exactly one source
// file; otherwise <wavefold/wavefold.hpp> includes it.
#pragma once

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "wavefold/call/engine.hpp"
#include "wavefold/engine/registry.hpp"
#include "wavefold/host/state.hpp"
#ifndef WAVEFOLD_NO_VULKAN
#include "wavefold/engine/vulkan.hpp"
#endif

// NOLINTBEGIN(misc-definitions-in-headers): they are inline unless one source file is to hold them.
namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY std::vector<device_info> find_devices() { return list_all_devices(); }

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<device_engine> make_engine(std::shared_ptr<backend::device> driver,
                                                                 const device_options& wishes) {
  return std::make_shared<engine>(std::move(driver), with_environment(wishes));
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<device_engine> open_engine(std::string_view name, const device_options& wishes) {
  const std::string wanted = name.empty() ? environment_variable("WAVEFOLD_DEVICE").value_or("") : std::string(name);
  return make_engine(open_driver(wanted), wishes);
}

WAVEFOLD_ENGINE_ENTRY partial_state merge_states(const reducer& op, const partial_state& earlier,
                                                 const partial_state& later) {
  return host::merge(op, earlier, later);
}

WAVEFOLD_ENGINE_ENTRY void finish_state(const reducer& op, const partial_state& state, std::span<result_field> out) {
  host::finish(op, state, out);
}

}  // namespace wavefold::detail
// NOLINTEND(misc-definitions-in-headers)

#pragma pop_macro("max")
#pragma pop_macro("min")
