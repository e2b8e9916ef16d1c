// All that the engine, the check and the search know of a family of kernels.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "wavefold/api/engine.hpp"
#include "wavefold/data/row_program.hpp"
#include "wavefold/host/interpreter.hpp"
#include "wavefold/ir/expression.hpp"
#include "wavefold/kernels/context.hpp"
#include "wavefold/schedule/launch.hpp"

namespace wavefold::detail {

class family;
class kernel_check;
class step_list;

/// What a plan is for. It holds none of the caller's data.
struct request {
  const detail::family* family = nullptr;
  /// The algorithm's family for any layout. If it is set, the plan must take any layout up to `general_ranks`.
  const detail::family* general = nullptr;
  std::array<u32, 2> general_ranks{};  ///< Kept and reduced.

  reducer_ptr op;                               ///< Null where nothing is combined.
  std::vector<kernels::operand_spec> operands;  ///< How each is loaded is not yet decided.
  std::shared_ptr<const ir::function> map;
  std::vector<scalar> results;
  scalar offset_type = scalar::uint32;
  yield yields = yield::total;
  access_pattern layout;
  u64 input_bytes = 0;
  u32 element_bytes = 0;  ///< Of the lead access, or of the records that it is a field of.
  std::shared_ptr<const row_program> rows = {};
  std::shared_ptr<const ordering> order = {};

  /// The most kept and reduced axes that the plan must take.
  std::array<u32, 2> ranks() const {
    return general != nullptr ? general_ranks : std::array<u32, 2>{layout.kept_rank, layout.reduced_rank};
  }
  /// The layout of a kernel that takes any space of those ranks.
  access_pattern any_layout() const { return access_pattern::general(ranks()[0], ranks()[1]); }

  u32 state_bytes() const { return 4 * (op ? state_words(*op) : rows ? rows->most_state_words() : 1); }
  bool has_user_code() const { return map || (op && op->has_user_code); }
};

/// The kernels of one plan: specified by a family, then generated, then built.
class kernel_set : public backend::resource {
 public:
  kernel_set(kernel_family family, const settings& allowed) : name(family), lowered(allowed) {}

  /// Their code, in the order of `built`.
  virtual std::vector<kernels::generated_kernel> generate() const = 0;
  /// Appends a call's launches. It appends nothing and gives false if the space must be cut and the request had no
  /// `general` family. Unless it `finishes`, the one output takes the words of an unfinished state.
  virtual bool schedule(iteration_space space, bool finishes, const launch_target& target) const = 0;
  /// Runs the family's cases.
  virtual void check(kernel_check& checker) const = 0;

  const kernel_family name;
  settings lowered;  ///< Within what the device and the operator allow.
  std::vector<built_kernel> built;
};

/// What a search times. Its operands are dense and hold made-up numbers.
struct tuning_case {
  /// Segments of 1 to 127 elements, 64 on average.
  static tuning_case of_segments(u64 elements, yield yields) {
    constexpr u64 mean = 64;
    tuning_case out{.extents = elements, .reduced_axes = 0b1, .yields = yields};
    for (u64 i = 0; i <= elements / mean; ++i) out.offsets.push_back(static_cast<u32>(mean * i + scrambled(i) % mean));
    return out;
  }

  shape extents;
  u32 reduced_axes = ~0U;
  std::vector<u32> offsets = {};  ///< Of segments, if it has any.
  std::vector<u32> keys = {};     ///< If it has any, they repeat along the input, and are below `key_count`.
  u32 key_count = 0;
  yield yields = yield::total;
  bool is_image = false;  ///< The operand is an image of {height, width}.
  std::shared_ptr<const ranking> ranks = {};
  std::optional<scalar> result = {};  ///< Without an operator, its type if that is not the element's.
  /// The least `entry_bits` of the timed kernels. One set is timed at every size, so it must suit the largest.
  std::uint8_t entry_bits = 0;
  /// If set, it completes the call, whose input so far is one dense operand.
  void (*complete)(input& in, grouping& groups) = nullptr;
};

/// A family has no state, and there is one of each.
class family : immovable {
 public:
  // What it accepts.
  virtual iteration_space space_of(const call& c, const reducer* op) const = 0;
  virtual bool accepts(const iteration_space& /*space*/, const reducer* /*op*/) const { return true; }
  virtual access_pattern pattern_of(const iteration_space& space) const = 0;
  /// The fewest bindings that its kernels need beside those of the operands.
  virtual u32 other_bindings(const call& c) const = 0;
  /// A family that cannot run on a device gets no calls there, and is not tuned.
  virtual bool runs_on(const device_capabilities& /*device*/) const { return true; }
  /// Whether a strategy that the device can run is worth picking unasked.
  virtual bool suits(const settings& /*tuned*/, const device_capabilities& /*device*/) const { return true; }

  // Its kernels and their scratch.
  /// `wanted` names a strategy that the device can run.
  virtual std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                              const device_capabilities& device) const = 0;
  virtual u64 scratch_bytes(const request& work) const = 0;

  /// The family whose search gives its tuning rows, which has the same name.
  virtual const family& searched() const { return *this; }
  // Its tuning case, over about `elements` elements, and the operator that is timed on floats.
  virtual tuning_case case_of(u64 elements) const = 0;
  virtual reducer_ptr tuning_operator() const = 0;

  /// The same work done plainly on the host, which is the check's reference. It serves any input with the key of `in`.
  virtual std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                                       const host::rewrite& rewrite) const = 0;
  /// What the host device runs.
  virtual std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const {
    return host_plan(in, work, {});
  }

  const kernel_family name;
  const u32 most_tiles_per_lane;  ///< 1 if that setting changes none of its launches.

 protected:
  constexpr explicit family(kernel_family named, u32 most_tiles = 1) : name(named), most_tiles_per_lane(most_tiles) {}
  ~family() = default;
};

template <std::derived_from<family> Family>
inline constexpr Family the{};

/// An algorithm has kernels of its own, or is made of others.
struct algorithm {
  /// The first family that accepts a call serves it, and the last accepts every call. All make the same spaces.
  std::span<const family* const> families;
  /// If there are no families, this adds the calls that stand for one.
  void (*add_steps)(step_list& to, const task& what, const call& c) = nullptr;
  /// If set, it may add the call in another layout, and says whether it did. See `relayout_steps.hpp`.
  bool (*add_relaid)(step_list& to, const task& what, const call& c) = nullptr;

  bool assigns() const { return !families.empty() && general().name == kernel_family::store; }
  const family& general() const { return *families.back(); }
  const family& family_for(const iteration_space& space, const reducer* op) const {
    for (const family* candidate : families) {
      if (candidate->accepts(space, op)) return *candidate;
    }
    return general();
  }
};

template <std::derived_from<family>... Family>
inline constexpr std::array<const family*, sizeof...(Family)> families_of{&the<Family>...};

template <std::derived_from<family>... Family>
const algorithm& algorithm_of() {
  static constexpr algorithm made{families_of<Family...>};
  return made;
}

/// The best tile follows from how a device stores images, so every family that walks tiles takes this one's width.
inline constexpr kernel_family tile_setter = kernel_family::image;

/// Defined in `every_family.hpp`.
WAVEFOLD_ENGINE_ENTRY std::span<const family* const> every_family();

/// The algorithm, the family and the operator, such as `reduce_rows_skip_nan_argmax`.
inline std::string name_of(const request& work) {
  const named_family& listed = kernel_families[static_cast<std::size_t>(work.family->name)];
  std::string name = text(listed.algorithm, listed.algorithm.empty() ? "" : "_", listed.name);
  const auto add = [&](std::string_view key) {
    // A key begins with the names of the operator's adapters, each before a bracket, and then its own.
    while (!key.empty()) {
      const std::string_view word = key.substr(0, key.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789"));
      if (word != "keyed" && word != "fewer") name += text('_', word);
      key = key.substr(word.size()).starts_with('(') ? key.substr(word.size() + 1) : "";
    }
  };
  if (work.op) add(work.op->key);
  for (std::size_t i = 0; work.rows && i < work.rows->stages.size(); ++i) add(work.rows->stages[i].op->key);
  return name;
}

inline request request_of(const family& served_by, const call& c, const reducer_ptr& op, const iteration_space& space,
                          const access_pattern& layout) {
  request out{.family = &served_by, .op = op, .operands = {}, .map = {}, .results = {}, .layout = layout};
  if (c.in.map) out.map = c.in.map->whole();
  for (const operand& o : c.in.operands)
    out.operands.push_back({.kind = o.kind, .type = o.type, .shift = o.moved.shift, .shares_back = o.shares_back});
  for (const array& output : c.outputs) out.results.push_back(output.type);
  if (op) out.results = op->results;
  out.yields = c.groups.yields;
  out.rows = c.groups.rows;
  out.order = c.groups.order;
  if (c.groups.offsets) out.offset_type = c.groups.offsets->type;
  const auto lead = static_cast<std::size_t>(&space.lead() - space.accesses.data());
  out.element_bytes = space.lead().element_bytes * (lead < space.operand_count ? layout.fields[lead].spacing : 1);
  out.input_bytes = size_of(c.in.extents) * out.element_bytes;
  return out;
}

}  // namespace wavefold::detail
