// A plan without its C++ type: the engine's plan, and what it promised to accept.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wavefold/call/validate.hpp"

namespace wavefold::detail {

class planned {
 public:
  planned() = default;
  planned(const input& in, const reducer_ptr& op, grouping by, const options& wishes)
      : device_(in.device), groups_(std::move(by)), extents_(in.extents) {
    // The deleter holds the device, which so outlives its plan however this is assigned or destroyed.
    std::shared_ptr<const plan_engine> made = device_->plan(in, op, groups_, wishes, plan_use::repeated);
    const plan_engine* raw = made.get();
    engine_ = {raw, [device = device_, made = std::move(made)](const plan_engine*) mutable { made.reset(); }};
    add_to_key(key_, in);
  }

  const plan_engine& engine() const {
    if (!engine_) fail(errc::invalid_argument, "this plan is empty: it was default-constructed or moved from");
    return *engine_;
  }
  const std::shared_ptr<device_engine>& device() const { return device_; }

  /// The grouping for an input that the plan accepts, with other segment offsets if they are given.
  grouping accept(const input& in, const array* offsets = nullptr) const {
    engine();
    require_same_device(*device_, *in.device, "the plan and the input");
    if (in.extents.rank() != extents_.rank()) {
      fail(errc::shape_mismatch, "the plan was made for the shape ", extents_, ", and the input ", in.extents,
           " has another rank");
    }
    std::string key;
    add_to_key(key, in);
    if (key != key_)
      fail(errc::invalid_argument, "the input's expression or types are not those planned; make a plan for it");
    if (size_of(in.extents) > size_of(extents_)) {
      fail(errc::too_large, "the plan was made for the shape ", extents_, ", and the input ", in.extents,
           " is larger; plan for the largest");
    }
    if (offsets == nullptr) return groups_;
    if (!groups_.offsets || groups_.offsets->type != offsets->type) {
      fail(errc::invalid_argument, "the plan was not made for segments with offsets of ",
           traits_of(offsets->type).name);
    }
    return over_segments(in, *offsets);
  }

 private:
  std::shared_ptr<device_engine> device_;
  std::shared_ptr<const plan_engine> engine_;
  grouping groups_;
  shape extents_;
  std::string key_;
};

/// A call that has passed every check, and owns what it refers to.
struct checked_call {
  checked_call(const planned& by, input source, std::vector<array> targets, const array* offsets = nullptr)
      : in(std::move(source)), groups(by.accept(in, offsets)), outputs(std::move(targets)) {
    fit_outputs(in, groups, outputs);
  }

  call get() const { return {in, groups, outputs}; }

  input in;
  grouping groups;
  std::vector<array> outputs;
};

}  // namespace wavefold::detail
