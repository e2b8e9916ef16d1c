// The engine behind a `device`: it turns calls into plans, and keeps the plans that plain calls make.
#pragma once

#include <atomic>
#include <bit>
#include <memory>
#include <string>
#include <utility>

#include "wavefold/data/key.hpp"
#include "wavefold/data/pool.hpp"
#include "wavefold/engine/chooser.hpp"
#include "wavefold/engine/device_options.hpp"
#include "wavefold/engine/host_plan.hpp"

namespace wavefold::detail {

/// Threads make their plans side by side. One waits for another only to share a plan, a kernel or a search.
class engine final : public device_engine {
 public:
  /// `options` has been completed from the environment.
  engine(std::shared_ptr<backend::device> driver, const device_options& options)
      : driver_(std::move(driver)),
        capabilities_(restricted(driver_->capabilities(), options)),
        is_host_(driver_->info().backend == "host"),
        pool_(*driver_, options.max_pooled_bytes),
        space_(*this, *driver_),
        chooser_(*driver_, capabilities_, options) {}

  static engine& of(device_engine& device) { return static_cast<engine&>(device); }

  backend::device& driver() const override { return *driver_; }
  memory_pool& pool() override { return pool_; }
  lru_cache<const keying>& known_bins() override { return known_bins_; }
  lru_cache<const void>& known_expressions() override { return known_expressions_; }
  const device_info& info() const override { return driver_->info(); }
  const device_capabilities& capabilities() const override { return capabilities_; }
  bool is_host() const { return is_host_; }
  workspace& space() { return space_; }

  /// Appends the commands of a plain call's step, with the scratch given or else the device's. Most are one launch of
  /// one kernel, and only the others pay for building the kernels that cut parts need.
  void schedule(const task& what, const call& c, backend::command_list& list,
                const std::shared_ptr<backend::memory>& scratch = nullptr) {
    for (bool needs_cutting = false;; needs_cutting = true) {
      placed_call placed(what, c);
      placed.layout.needs_cutting = needs_cutting;
      const std::shared_ptr<const plan_engine> plan = cached_plan(placed);
      if (static_cast<const device_plan&>(*plan).try_to_schedule(std::move(placed.space), !c.unfinished, scratch, list))
        return;
    }
  }

  /// The plan of a plain call that needs no cutting.
  std::shared_ptr<const plan_engine> plain_plan(const task& what, const call& c) {
    return cached_plan(placed_call(what, c));
  }

  /// A plan for any call of this one's expression and rank, up to its size.
  std::shared_ptr<const plan_engine> plan(const task& what, const call& c) {
    return pool_.with_room([&] { return make_plan(placed_call(what, c), true); });
  }

  std::string export_rows() const { return chooser_.export_rows(); }

  /// Gives `change` the chooser, and then drops the plans of plain calls.
  template <std::invocable<chooser&> Change>
  void change_rows(const Change& change) {
    const trap_guard masked;
    change(chooser_);
    ++rows_edition_;
    plans_.clear();
  }

 private:
  /// A call with its geometry worked out.
  struct placed_call {
    placed_call(const task& given, const call& data)
        : what(given),
          c(data),
          space(what.algorithm.general().space_of(c, what.op.get())),
          served_by(what.algorithm.family_for(space, what.op.get())),
          layout(served_by.pattern_of(space)) {}

    const task& what;
    const call& c;
    iteration_space space;
    const family& served_by;
    access_pattern layout;
  };

  std::shared_ptr<const plan_engine> cached_plan(const placed_call& placed) {
    const std::string key = key_of(placed);
    if (auto known = plans_.find(key)) return known;
    const keyed_mutex::guard once(making_, key);
    if (auto known = plans_.find(key)) return known;
    std::shared_ptr<const plan_engine> made = pool_.with_room([&] { return make_plan(placed, false); });
    plans_.add(key, made);
    return made;
  }

  std::shared_ptr<const plan_engine> make_plan(const placed_call& placed, bool any_layout) {
    const trap_guard masked;
    const auto& [what, c, space, served_by, layout] = placed;
    request work = request_of(served_by, c, what.op, space, layout);
    require_support(work, what.options);
    if (is_host_) return std::make_shared<host_plan>(served_by.fast_host_plan(c.in, work), name_of(work));
    if (any_layout || layout.needs_cutting) {
      work.general = &what.algorithm.general();
      work.general_ranks = any_layout ? ranks_of(c) : std::array<u32, 2>{layout.kept_rank, layout.reduced_rank};
    }
    chosen_kernels chosen = chooser_.choose(work, what.options);
    auto made = std::make_shared<device_plan>(work, std::move(chosen.kernels), capabilities_, space_, chosen.source);
    if (any_layout) made->count_launches(space);
    return made;
  }

  /// The kept and reduced axes of a call in which none can be merged.
  static std::array<u32, 2> ranks_of(const call& c) {
    const auto rank = static_cast<u32>(c.in.extents.rank());
    const auto reduced = static_cast<u32>(std::popcount(c.groups.reduced_axes & ((1U << rank) - 1)));
    return {rank - reduced + (c.groups.offsets ? 1 : 0), std::max(reduced, 1U)};
  }

  std::string key_of(const placed_call& placed) const {
    const auto& [what, c, space, served_by, layout] = placed;
    std::string key;
    key.reserve(256);
    add_to_key(key, c.in);
    key += {static_cast<char>(served_by.name),
            static_cast<char>(std::bit_width(size_of(c.in.extents))),
            static_cast<char>(c.groups.offsets ? c.groups.offsets->type : scalar::boolean),
            static_cast<char>(what.options.strategy),
            static_cast<char>(what.options.settings.has_value()),
            static_cast<char>(rows_edition_.load())};
    static_assert(std::has_unique_object_representations_v<access_pattern>);
    key.append(reinterpret_cast<const char*>(&layout), sizeof layout);
    if (what.options.settings) key += to_string(*what.options.settings) + '\n';
    if (what.op) return key += what.op->key;
    key += key_of_program(c.groups);
    for (const array& output : c.outputs) key += static_cast<char>(output.type);
    return key;
  }

  void require_support(const request& work, const options& options) const {
    const strategy named =
        options.strategy == strategy::automatic && options.settings ? options.settings->strategy : options.strategy;
    if (!kernels::can_run(named, capabilities_, work.op.get())) {
      fail(errc::unsupported, driver_->info().id, " (", driver_->info().name,
           ") lacks the subgroup operations that the ", to_string(named),
           " strategy needs for this call; leave the strategy automatic");
    }
    if (!capabilities_.float64 && uses_double(work)) {
      fail(errc::unsupported, driver_->info().id, " (", driver_->info().name,
           ") has no double; compute in float, or use another device");
    }
  }

  static bool uses_double(const request& work) {
    bool found = work.map && ir::uses(*work.map, ir::type::float64);
    for (const kernels::operand_spec& o : work.operands) found = found || part_of(o.type) == scalar::float64;
    if (found || !work.op) return found;
    ir::builder b;
    ir::values state = work.op->identity(b);
    for (ir::value& field : state) field = b.parameter(field.type());
    return ir::uses(b.finish(work.op->finish(work.op->combine(state, state))), ir::type::float64);
  }

  std::shared_ptr<backend::device> driver_;
  device_capabilities capabilities_;
  bool is_host_;
  memory_pool pool_;
  workspace space_;
  chooser chooser_;
  keyed_mutex making_;
  std::atomic<u32> rows_edition_ = 0;  ///< In each key, since a plan may be finished after the rows have changed.
  lru_cache<const plan_engine> plans_{256};
  lru_cache<const keying> known_bins_{16};
  lru_cache<const void> known_expressions_{512};
};

/// Stands for a dense output that does not exist yet, while a plan is made.
inline array imagined_output(const input& in, const grouping& groups, scalar type) {
  constexpr u64 any_size = u64{1} << 62;
  const storage nowhere{in.device, {std::make_shared<backend::memory>(any_size, nullptr)}, any_size};
  return {std::make_shared<storage>(nowhere), type, layout::dense(groups.result_shape(in.extents))};
}

inline std::vector<array> imagined_outputs(const input& in, const grouping& groups, const reducer& op) {
  std::vector<array> out;
  for (const scalar type : op.results) out.push_back(imagined_output(in, groups, type));
  return out;
}

}  // namespace wavefold::detail
