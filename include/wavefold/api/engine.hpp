// What the templates that users call ask of the engine. Behind this line nothing is a template of the user's types, so
// it can all be compiled once.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavefold/api/call.hpp"
#include "wavefold/api/operators.hpp"
#include "wavefold/api/resource.hpp"
#include "wavefold/core/capabilities.hpp"
#include "wavefold/core/options.hpp"

namespace wavefold::detail {

namespace backend {
class device;
class memory;
struct command_list;
}  // namespace backend

/// Calls have been validated by the time that they arrive here. A plan must not outlive its device.
class plan_engine : public backend::resource {
 public:
  virtual const plan_report& report() const = 0;

  /// Appends the call's commands. `scratch` has `report().scratch_bytes`; no other work may use it meanwhile.
  virtual void schedule(const call& c, const std::shared_ptr<backend::memory>& scratch,
                        backend::command_list& out) const = 0;
  /// The same with the plan's own scratch, for commands that go to the device's own queue.
  virtual void schedule(const call& c, backend::command_list& out) const = 0;

  virtual std::shared_ptr<backend::completion> enqueue(const call& c) const = 0;
  /// Reduce the whole input and wait.
  virtual void run(const input& in, std::span<result_field> out) const = 0;
  virtual partial_state run_partial(const input& in) const = 0;
};

enum class plan_use {
  once,      ///< Only for the call at hand, so it may come from, and go to, the device's cache of plans.
  repeated,  ///< For any layout and any smaller size, without compiling again.
};

class device_engine : public backend::resource {
 public:
  virtual backend::device& driver() const = 0;
  virtual const device_info& info() const = 0;
  /// The driver's, less what the device's options switch off.
  virtual const device_capabilities& capabilities() const = 0;
  virtual bool supports(strategy choice) const = 0;

  virtual std::shared_ptr<const plan_engine> plan(const input& in, const reducer_ptr& op, const grouping& groups,
                                                  const options& options, plan_use use) = 0;

  virtual void tune() = 0;
  virtual std::string export_tuning() = 0;
  virtual void import_tuning(std::string_view table) = 0;
};

WAVEFOLD_ENGINE_ENTRY std::vector<device_info> find_devices();
/// An empty name stands for WAVEFOLD_DEVICE, or else the best device.
WAVEFOLD_ENGINE_ENTRY std::shared_ptr<device_engine> open_engine(std::string_view name, const device_options& options);
WAVEFOLD_ENGINE_ENTRY std::shared_ptr<device_engine> make_engine(std::shared_ptr<backend::device> driver,
                                                                 const device_options& options);

}  // namespace wavefold::detail
