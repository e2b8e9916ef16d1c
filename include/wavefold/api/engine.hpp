// What the templates that users call ask of the engine. Behind this line nothing is a template of the user's types, so
// it can all be compiled once.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavefold/api/algorithms.hpp"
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

class memory_pool;
template <class T>
class lru_cache;

/// What is to be done with a call's data.
struct task {
  const detail::algorithm& algorithm;
  reducer_ptr op;  ///< Null where nothing is combined.
  const wavefold::options& options;
};

/// A call as its arguments describe it, before its results have a place.
struct job {
  const detail::algorithm& algorithm;
  reducer_ptr op;
  input in;  ///< By key, its first component is the key, which the operator passes over.
  grouping groups;
  std::vector<array> outputs = {};  ///< An assignment's. One without a buffer stands for a new, dense one of its type.
};

/// Calls have been validated by the time that they arrive here. A plan must not outlive its device.
class plan_engine : public backend::resource {
 public:
  virtual const plan_report& report() const = 0;

  /// Appends the call's commands. `scratch` has `report().scratch_bytes`, and no other work may use it meanwhile. Null
  /// stands for the plan's own, for commands that go to the device's own queue.
  virtual void schedule(const call& c, const std::shared_ptr<backend::memory>& scratch,
                        backend::command_list& out) const = 0;

  /// It gives null if there is nothing to wait for.
  virtual std::shared_ptr<backend::completion> enqueue(const call& c) const = 0;
  /// Reduces the whole input and waits. `out` takes a `result_field` for each field, or the words of the state.
  virtual void fetch(const input& in, bool unfinished, std::span<std::byte> out) const = 0;
};

class device_engine : public backend::resource {
 public:
  virtual backend::device& driver() const = 0;
  virtual memory_pool& pool() = 0;
  /// The latest even bins. Their edges do not own the device.
  virtual lru_cache<const keying>& known_bins() = 0;
  /// See `data/memo.hpp`.
  virtual lru_cache<const void>& known_expressions() = 0;
  virtual const device_info& info() const = 0;
  /// The driver's, less what the device's options switch off.
  virtual const device_capabilities& capabilities() const = 0;
};

// engine/registry.hpp
WAVEFOLD_ENGINE_ENTRY std::vector<device_info> find_devices();
/// An empty name stands for WAVEFOLD_DEVICE, or else the best device.
WAVEFOLD_ENGINE_ENTRY std::shared_ptr<device_engine> open_engine(std::string_view name, const device_options& options);
WAVEFOLD_ENGINE_ENTRY std::shared_ptr<device_engine> make_engine(std::shared_ptr<backend::device> driver,
                                                                 const device_options& options);

// engine/entries.hpp. These are not virtual, so that a file compiles only those that it calls.
/// Plain calls, on the input's device. Their plans come from, and go to, its cache.
WAVEFOLD_ENGINE_ENTRY void enqueue_once(const task& what, const call& c);
WAVEFOLD_ENGINE_ENTRY void fetch_once(const task& what, const input& in, bool unfinished, std::span<std::byte> out);
/// The plan that a plain reduction of the whole input would run.
WAVEFOLD_ENGINE_ENTRY std::shared_ptr<const plan_engine> plan_once(const task& what, const input& in);

WAVEFOLD_ENGINE_ENTRY bool supports_strategy(const device_engine& device, strategy choice);
/// For a call that waits for the device, or copies to or from the host.
WAVEFOLD_ENGINE_ENTRY void refuse_in_capture(std::string_view call, std::string_view instead);
WAVEFOLD_ENGINE_ENTRY void wait_for(device_engine& device);
WAVEFOLD_ENGINE_ENTRY u64 pooled_bytes(device_engine& device);
WAVEFOLD_ENGINE_ENTRY void trim_pool(device_engine& device, u64 kept_bytes);
WAVEFOLD_ENGINE_ENTRY void tune_families(device_engine& device);
WAVEFOLD_ENGINE_ENTRY std::string export_rows(device_engine& device);
WAVEFOLD_ENGINE_ENTRY void import_rows(device_engine& device, std::string_view table);

}  // namespace wavefold::detail
