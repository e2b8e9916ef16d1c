// Settles the shape of a workgroup reduction for a user's own kernel, and the language that it is printed in.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <string>

#include "wavefold/api/entries.hpp"
#include "wavefold/core/trap_guard.hpp"
#include "wavefold/emit/glsl.hpp"
#include "wavefold/source/writer.hpp"

#ifndef WAVEFOLD_NO_OPENCL
#include "wavefold/interop/opencl.hpp"
#endif

namespace wavefold::detail {

/// The settings of a checked plan for a few tiles of such elements.
inline settings tuned_settings(const std::shared_ptr<device_engine>& device, const reducer_ptr& op,
                               scalar_list components, strategy named) {
  input sample{device, 65536, {}, nullptr};
  for (const scalar type : components) sample.operands.push_back(stored(allocate_array(device, type, sample.extents)));
  if (kernels::can_run(named, device->capabilities(), op.get()))
    return plan_once({whole_reduction(), op, {named}}, sample)->report().settings;
  settings borrowed = plan_once({whole_reduction(), op, {}}, sample)->report().settings;
  borrowed.strategy = named;
  return borrowed;
}

inline kernels::callable_spec shape_callable(const std::shared_ptr<device_engine>& device, const reducer_ptr& op,
                                             scalar_list components, const source_options& options) {
  kernels::callable_spec spec{op, {}, {}, device->capabilities()};
  device_capabilities& capabilities = spec.device;
  const u32 most =
      std::bit_floor(std::min(capabilities.max_workgroup_size, capabilities.shared_bytes / 4 / state_words(*op) - 1));
  if (options.workgroup_size != 0 && !std::has_single_bit(options.workgroup_size)) {
    fail(errc::invalid_argument, "the workgroup size ", options.workgroup_size, " is not a power of two");
  }
  if (options.workgroup_size > most) {
    fail(errc::unsupported, "workgroups of ", options.workgroup_size, " are too large for this operator on ",
         device->info().id, "; the most is ", most);
  }
  for (const scalar part : ir::parts_of(components)) spec.parts.push_back(ir::type_of(part));
  spec.tuning = tuned_settings(device, op, components, options.strategy);
  const u32 size = spec.tuning.workgroup_size =
      options.workgroup_size != 0 ? options.workgroup_size : std::min(spec.tuning.workgroup_size, most);

  // The user's kernel cannot be checked, so it gets only subgroups whose size is certain.
  if (!capabilities.pins_subgroup_size || size < capabilities.subgroup_size ||
      options.strategy == strategy::shared_memory) {
    capabilities.subgroup_shuffle = capabilities.subgroup_reduce = false;
  }
  // Where only the driver's built-in can serve a named strategy, the order of its additions is the caller's choice.
  if (!kernels::can_run(options.strategy, capabilities, op.get(), size)) capabilities.repeats_float_builtins = true;
  strategy& way = spec.tuning.strategy;
  if (way == strategy::workgroup && !kernels::can_run(way, capabilities, op.get(), size)) way = strategy::hybrid;
  if (!kernels::can_run(way, capabilities, op.get(), size)) way = strategy::shared_memory;
  if (options.strategy != strategy::automatic && way != options.strategy) {
    fail(errc::unsupported, device->info().id, " cannot run the ", to_string(options.strategy),
         " strategy in a user's workgroup of ", size, "; leave the strategy or the size automatic");
  }
  return spec;
}

WAVEFOLD_ENGINE_ENTRY kernel_source write_source(const std::shared_ptr<device_engine>& device, const reducer_ptr& op,
                                                 scalar_list components, std::string_view name,
                                                 const source_options& options) {
  const trap_guard masked;
  require_identifier(name);
  const std::string& api = device->info().backend;
  if (api == "host")
    fail(errc::unsupported, "the host device runs no kernels; ask an OpenCL or a Vulkan device for source");
  const kernels::callable_spec spec = shape_callable(device, op, components, options);

  kernel_source out;
  out.strategy = spec.tuning.strategy;
  out.workgroup_size = spec.tuning.workgroup_size;
  out.subgroup_size = spec.subgroup_size();
  if (spec.device.subgroup_shuffle || spec.device.subgroup_reduce)
    out.required_subgroup_size = spec.device.subgroup_size;
#ifndef WAVEFOLD_NO_OPENCL
  if (api == "opencl") {
    const backend::opencl::description& facts = opencl_driver(*device).home()->facts;
    emit::opencl_printer language(facts.dialect, out.workgroup_size, out.required_subgroup_size);
    source_writer(spec, components, std::string(name), language, true).write(out);
    out.build_options = facts.language_option;
    return out;
  }
#endif
  emit::glsl_printer language(out.workgroup_size, text(name, "_scratch"));
  source_writer(spec, components, std::string(name), language, false).write(out);
  return out;
}

}  // namespace wavefold::detail
