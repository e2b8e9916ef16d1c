// Prints the functions that a user's own kernel is given, under a name that is known to be safe.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wavefold/api/source.hpp"
#include "wavefold/emit/printer.hpp"
#include "wavefold/source/callable.hpp"

namespace wavefold::detail {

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

class source_writer {
 public:
  source_writer(const kernels::callable_spec& spec, scalar_list components, std::string name, emit::printer& language,
                bool passes_scratch)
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
    define("_inclusive_scan", shared({both[0]}), result, [](callable& f) { return f.inclusive_scan(f.given_state()); });
    define("_exclusive_scan", shared({both[0]}), result, [](callable& f) { return f.exclusive_scan(f.given_state()); });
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

  std::vector<std::string> numbers(scalar_list held) const {
    std::vector<std::string> types;
    for (const scalar part : ir::parts_of(held)) add_number(types, ir::type_of(part), is_signed_integer(part));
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
  scalar_list components_;
  std::string name_;
  emit::printer& language_;
  bool passes_scratch_;
  std::string code_;
  std::vector<std::string> extensions_;
  u32 scratch_words_ = 1;
};

}  // namespace wavefold::detail
