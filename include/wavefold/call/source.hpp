// Settles the shape of a workgroup reduction for a user's own kernel, and prints its functions.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wavefold/call/compose.hpp"
#include "wavefold/call/copy.hpp"
#include "wavefold/emit/glsl.hpp"
#include "wavefold/kernels/callable.hpp"
#ifndef WAVEFOLD_NO_OPENCL
#include "wavefold/call/opencl.hpp"
#endif

namespace wavefold {

/// Fields are only ever appended, here and in `kernel_source`.
struct source_options {
  std::uint32_t workgroup_size = 0;                   ///< A power of two, or 0 for the tuned one.
  wavefold::strategy strategy = strategy::automatic;  ///< `shared_memory` gives code that uses no subgroups at all.
};

struct kernel_source {
  std::string code;                     ///< Goes before the kernel; in GLSL, straight after `#version`.
  std::string attributes;               ///< Goes just before the kernel's entry point.
  std::string build_options;            ///< For clBuildProgram. Empty for GLSL.
  std::vector<std::string> extensions;  ///< Those that `code` enables.
  wavefold::strategy strategy = strategy::shared_memory;
  std::uint32_t workgroup_size = 0;
  std::uint32_t subgroup_size = 0;  ///< Of the runs of lanes that the subgroup functions work on.
  /// If not 0, a Vulkan pipeline must require full subgroups of this size. In OpenCL `attributes` sees to it.
  std::uint32_t required_subgroup_size = 0;
  std::uint32_t scratch_words = 0;  ///< Of shared memory; at least 1. GLSL code declares them itself.
};

namespace detail {

inline void require_identifier(std::string_view name) {
  constexpr std::string_view keywords =
      " attribute auto bool break buffer case char coherent const constant continue default discard do double else enum"
      " extern false flat float for generic global goto half highp if in inline inout int invariant kernel layout local"
      " long lowp main mediump out patch pipe precise precision private readonly register restrict return sample shared"
      " short signed sizeof smooth static struct switch true typedef uchar uint ulong uniform union unsigned ushort"
      " varying void volatile while writeonly ";
  const auto letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto allowed = [&](char c) { return letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  const std::string stem = text(name, '_');
  if (!letter(stem[0]) || !std::all_of(name.begin(), name.end(), allowed) || stem.find("__") != stem.npos ||
      stem.starts_with("gl_") || stem.starts_with("GL_") || keywords.find(text(' ', name, ' ')) != keywords.npos) {
    fail(errc::invalid_argument, '"', name, "\" cannot name a function; use a letter, then letters, digits and single ",
         "underscores between them, and no reserved word");
  }
}

/// The settings of a checked plan for a few tiles of such elements.
inline settings tuned_settings(const std::shared_ptr<device_engine>& device, const reducer_ptr& op,
                               const std::vector<scalar>& components, strategy named) {
  input sample{device, 65536, {}, nullptr};
  for (const scalar type : components) sample.operands.push_back({allocate_array(device, type, sample.extents)});
  return device->plan(sample, op, {}, {named}, plan_use::once)->report().settings;
}

inline kernels::callable_spec shape_callable(const std::shared_ptr<device_engine>& device, const reducer_ptr& op,
                                             const std::vector<scalar>& components, const source_options& wishes) {
  kernels::callable_spec spec{op, {}, {}, device->offers()};
  capabilities& offers = spec.device;
  const u32 most = std::bit_floor(std::min(offers.max_workgroup_size, offers.shared_bytes / 4 / state_words(*op) - 1));
  if (wishes.workgroup_size != 0 && !std::has_single_bit(wishes.workgroup_size)) {
    fail(errc::invalid_argument, "the workgroup size ", wishes.workgroup_size, " is not a power of two");
  }
  if (wishes.workgroup_size > most) {
    fail(errc::unsupported, "workgroups of ", wishes.workgroup_size, " are too large for this operator on ",
         device->driver().info().id, "; the most is ", most);
  }
  for (const scalar type : components) spec.parts.insert(spec.parts.end(), ir::parts_of(type), ir::type_of(type));
  spec.tuning = tuned_settings(device, op, components, wishes.strategy);
  const u32 size = spec.tuning.workgroup_size =
      wishes.workgroup_size != 0 ? wishes.workgroup_size : std::min(spec.tuning.workgroup_size, most);

  // The user's kernel cannot be checked, so it gets only subgroups whose size is certain.
  if (!offers.pins_subgroup_size || size < offers.subgroup_size || wishes.strategy == strategy::shared_memory) {
    offers.subgroup_shuffle = offers.subgroup_reduce = false;
  }
  const bool subgroups = offers.subgroup_shuffle || kernels::has_subgroup_builtin(offers, *op);
  strategy& way = spec.tuning.strategy;
  const bool one_subgroup = subgroups && size == offers.subgroup_size;
  if (way == strategy::workgroup && !one_subgroup && !kernels::has_workgroup_builtin(offers, *op))
    way = strategy::hybrid;
  if (way == strategy::hybrid && !subgroups) way = strategy::shared_memory;
  if (wishes.strategy != strategy::automatic && way != wishes.strategy) {
    fail(errc::unsupported, device->driver().info().id, " cannot run the ", to_string(wishes.strategy),
         " strategy in a user's workgroup of ", size, "; leave the strategy or the size automatic");
  }
  return spec;
}

class source_writer {
 public:
  source_writer(const kernels::callable_spec& spec, const std::vector<scalar>& components, std::string name,
                emit::printer& language, bool passes_scratch)
      : spec_(spec),
        components_(components),
        name_(std::move(name)),
        language_(language),
        passes_scratch_(passes_scratch) {}

  /// Fills in the code and what it needs.
  void write(kernel_source& out) {
    const emit::record word{"uint", {}};
    const emit::record state = declare({name_ + "_state", state_fields()});
    const std::vector<std::string> fields = numbers(spec_.op->results);
    const emit::record result = fields.size() == 1 ? emit::record{fields[0], {}} : declare({name_ + "_result", fields});
    parameters element;
    for (const std::string& type : numbers(components_)) element.push_back({{type, {}}, text('x', element.size())});
    if (spec_.op->indexed) element.push_back({word, "index"});
    parameters both = element;
    both.insert(both.begin(), {state, "state"});
    const ir::type shuffled = is_split(spec_.parts[0]) ? ir::type::int32 : spec_.parts[0];

    using kernels::callable;
    define("", shared(element), result, [](callable& f) { return f.total(f.given_element()); });
    define("_identity", {}, state, [](callable& f) { return f.identity(); });
    define("_add", both, state, [](callable& f) { return f.added(); });
    define("_total", shared({both[0]}), result, [](callable& f) { return f.total(f.given_state()); });
    define("_lane", {}, word, [](callable& f) { return f.lane(); });
    define("_subgroup", shared(element), result, [](callable& f) { return f.subgroup_total(f.given_element()); });
    define("_shuffle_xor", shared({element[0], {word, "mask"}}), element[0].type,
           [&](callable& f) { return f.shuffled(shuffled); });

    out.code = language_.preamble(extensions_, scratch_words_) + code_;
    out.attributes = language_.attributes();
    out.extensions = extensions_;
    out.scratch_words = scratch_words_;
  }

 private:
  using parameters = std::vector<emit::signature::parameter>;

  bool is_split(ir::type t) const { return t == ir::type::int64 && !spec_.device.int64; }

  void add_number(std::vector<std::string>& to, ir::type t, bool is_signed) const {
    if (is_split(t)) to.emplace_back("uint");
    to.emplace_back(language_.number_name(is_split(t) ? ir::type::int32 : t, is_signed));
  }

  std::vector<std::string> numbers(const std::vector<scalar>& scalars) const {
    std::vector<std::string> types;
    for (const scalar s : scalars) {
      for (u32 part = 0; part < ir::parts_of(s); ++part) add_number(types, ir::type_of(s), is_signed_integer(s));
    }
    return types;
  }

  std::vector<std::string> state_fields() const {
    ir::builder b;
    std::vector<std::string> types;
    for (const ir::value field : spec_.op->identity(b)) add_number(types, field.type(), false);
    return types;
  }

  parameters shared(parameters list) const {
    if (passes_scratch_) list.push_back({{"local uint*", {}}, "scratch"});
    return list;
  }

  emit::record declare(emit::record type) {
    code_ += language_.struct_definition(type);
    return type;
  }

  template <class Body>
  void define(const char* suffix, const parameters& taken, const emit::record& result, const Body& body) {
    kernels::callable maker(spec_);
    const ir::function f = maker.finish(body(maker));
    code_ += '\n' + language_.function_definition(f, {name_ + suffix, taken, result});
    scratch_words_ = std::max(scratch_words_, maker.shared_words());
    for (const std::string& needed : language_.extensions(f)) {
      if (std::find(extensions_.begin(), extensions_.end(), needed) == extensions_.end()) extensions_.push_back(needed);
    }
  }

  const kernels::callable_spec& spec_;
  const std::vector<scalar>& components_;
  std::string name_;
  emit::printer& language_;
  bool passes_scratch_;
  std::string code_;
  std::vector<std::string> extensions_;
  u32 scratch_words_ = 1;
};

inline kernel_source write_source(const std::shared_ptr<device_engine>& device, const reducer_ptr& op,
                                  const std::vector<scalar>& components, std::string_view name,
                                  const source_options& wishes) {
  require_identifier(name);
  const std::string& api = device->driver().info().backend;
  if (api == "host")
    fail(errc::unsupported, "the host device runs no kernels; ask an OpenCL or a Vulkan device for source");
  const kernels::callable_spec spec = shape_callable(device, op, components, wishes);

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

}  // namespace detail
}  // namespace wavefold
