// The engine behind a `device`: it turns calls into plans, and keeps the plans that plain calls make.
#pragma once

#include <bit>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "wavefold/api/engine.hpp"
#include "wavefold/data/key.hpp"
#include "wavefold/engine/chooser.hpp"
#include "wavefold/engine/device_options.hpp"
#include "wavefold/engine/device_plan.hpp"
#include "wavefold/host/plan.hpp"

namespace wavefold::detail {

class engine final : public device_engine {
 public:
  /// `options` has been completed from the environment.
  engine(std::shared_ptr<backend::device> driver, const device_options& options)
      : driver_(std::move(driver)),
        capabilities_(restricted(driver_->capabilities(), options)),
        is_host_(driver_->info().backend == "host"),
        space_(*driver_, driver_->private_queue() != nullptr),
        chooser_(*driver_, capabilities_, options) {}

  backend::device& driver() const override { return *driver_; }
  const device_info& info() const override { return driver_->info(); }
  const device_capabilities& capabilities() const override { return capabilities_; }

  bool supports(strategy choice) const override {
    if (choice == strategy::automatic || choice == strategy::shared_memory) return true;
    return capabilities_.subgroup_shuffle || capabilities_.subgroup_reduce ||
           (choice == strategy::workgroup && capabilities_.workgroup_reduce);
  }

  std::shared_ptr<const plan_engine> plan(const input& in, const reducer_ptr& op, const grouping& groups,
                                          const options& options, plan_use use) override {
    const call c{in, groups, {}};
    const iteration_space whole = space_of(c, *op);
    access_pattern layout = pattern_of(whole);
    if (use == plan_use::repeated) {
      const std::lock_guard lock(planning_);
      return make_plan(c, op, whole, layout, options, use);
    }
    // Most calls are one launch of one kernel. Only the others pay for building the kernels that cut parts need.
    layout.needs_cutting = !is_host_ && whole.outputs() != 0 && misfit(whole, capabilities_) != nullptr;
    std::shared_ptr<const plan_engine> found = cached_plan(c, op, whole, layout, options);
    if (is_host_ || layout.needs_cutting || static_cast<const device_plan&>(*found).takes_whole(whole)) return found;
    layout.needs_cutting = true;
    return cached_plan(c, op, whole, layout, options);
  }

  void tune() override {
    const std::lock_guard lock(planning_);
    chooser_.tune();
    plans_.clear();
  }

  std::string export_tuning() override {
    const std::lock_guard lock(planning_);
    return chooser_.export_rows();
  }

  void import_tuning(std::string_view table) override {
    const std::lock_guard lock(planning_);
    chooser_.import_rows(table);
    plans_.clear();
  }

 private:
  std::shared_ptr<const plan_engine> cached_plan(const call& c, const reducer_ptr& op, const iteration_space& whole,
                                                 const access_pattern& layout, const options& options) {
    const std::string key = key_of(c, *op, layout, options);
    if (auto known = plans_.find(key)) return known;
    // One plan is made at a time, so threads that start cold build and tune once between them.
    const std::lock_guard lock(planning_);
    if (auto known = plans_.find(key)) return known;
    std::shared_ptr<const plan_engine> made = make_plan(c, op, whole, layout, options, plan_use::once);
    plans_.add(key, made);
    return made;
  }

  std::shared_ptr<const plan_engine> make_plan(const call& c, const reducer_ptr& op, const iteration_space& whole,
                                               const access_pattern& layout, const options& options, plan_use use) {
    require_support(c.in, *op, options);
    if (is_host_) return std::make_shared<host::plan>(c.in, op);
    const request work = request_of(c, op, whole, layout, use == plan_use::repeated);
    chosen_kernels chosen = chooser_.choose(work, options);
    auto made =
        std::make_shared<device_plan>(std::move(chosen.kernels), space_, scratch_bytes_for(work), chosen.source);
    if (use == plan_use::repeated) made->count_launches(whole);
    return made;
  }

  static std::string key_of(const call& c, const reducer& op, const access_pattern& layout, const options& options) {
    std::string key;
    key.reserve(128);
    add_to_key(key, c.in);
    key += static_cast<char>(std::bit_width(size_of(c.in.extents)));
    key += static_cast<char>(c.groups.offsets ? c.groups.offsets->type : scalar::boolean);
    key += static_cast<char>(options.strategy);
    key += static_cast<char>(options.settings.has_value());
    static_assert(std::has_unique_object_representations_v<access_pattern>);
    key.append(reinterpret_cast<const char*>(&layout), sizeof layout);
    if (options.settings) key += to_string(*options.settings);
    return key += op.key;
  }

  void require_support(const input& in, const reducer& op, const options& options) const {
    const strategy named =
        options.strategy == strategy::automatic && options.settings ? options.settings->strategy : options.strategy;
    if (!supports(named)) {
      fail(errc::unsupported, driver_->info().id, " (", driver_->info().name,
           ") lacks the subgroup operations that the ", to_string(named),
           " strategy needs; leave the strategy automatic");
    }
    if (!capabilities_.float64 && uses_double(in, op)) {
      fail(errc::unsupported, driver_->info().id, " (", driver_->info().name,
           ") has no double; compute in float, or use another device");
    }
  }

  static bool uses_double(const input& in, const reducer& op) {
    bool found = in.map && ir::uses(*in.map, ir::type::float64);
    for (const operand& o : in.operands) found = found || part_of(o.type) == scalar::float64;
    ir::builder b;
    ir::values state = op.identity(b);
    for (ir::value& field : state) field = b.parameter(field.type());
    return found || ir::uses(b.finish(op.finish(op.combine(state, state))), ir::type::float64);
  }

  std::shared_ptr<backend::device> driver_;
  device_capabilities capabilities_;
  bool is_host_;
  workspace space_;
  chooser chooser_;
  std::mutex planning_;
  lru_cache<const plan_engine> plans_{256};
};

}  // namespace wavefold::detail
