// The gate between settings and a user: it builds their kernels, has each checked once on a device and driver, and
// replaces those that fail.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "wavefold/kernels/strategies.hpp"
#include "wavefold/verify/kernel_check.hpp"
#include "wavefold/verify/programs.hpp"

namespace wavefold::detail {

/// How far the caller's options let failed settings be replaced.
enum class fallback_policy { any_strategy, same_strategy, same_settings };

/// Safe to call from several threads.
class kernel_verifier {
 public:
  kernel_verifier(backend::device& driver, const device_capabilities& capabilities, const tuning::disk_cache& disk,
                  std::vector<tuning::verdict> verdicts, tuning::logger log, std::string dump_folder = {})
      : driver_(driver),
        capabilities_(capabilities),
        disk_(disk),
        log_(std::move(log)),
        programs_(driver, disk, std::move(dump_folder)),
        verdicts_(std::move(verdicts)) {}

  /// The kernels of the settings, or of their first replacement that builds and is right.
  std::shared_ptr<const kernel_set> establish(const request& work, const settings& requested, fallback_policy allowed) {
    if (!lambda_probe(work).commutes())
      log_(
          "the custom operator does not commute, so its result depends on the device and the settings; "
          "make it with op::ordered");
    if (driver_.private_queue() == nullptr) return establish_unseen(work, requested, allowed);
    std::optional<error> failure;
    for (settings s : allowed == fallback_policy::same_settings
                          ? std::vector{requested}
                          : tuning::fallbacks(requested, allowed == fallback_policy::same_strategy)) {
      for (bool narrower = true; narrower; s.workgroup_size /= 2) {
        draft d(work, s, capabilities_);
        s.workgroup_size = d.lowered().workgroup_size;
        failure = try_to_build(d);
        if (!failure && (passes(work, d) || passes_without_int64(work, d))) {
          programs_.keep_on_disk(d);
          return std::move(d.kernels);
        }
        const bool pinned = d.code[0].subgroup_size != 0;
        // A workgroup that was meant to be one subgroup is several where the driver runs narrower ones than it reports.
        const bool may_be_split =
            s.strategy == strategy::workgroup && ir::uses(d.code[0].body, ir::opcode::subgroup_count);
        narrower = s.workgroup_size > std::max(d.code[0].subgroup_size, 1U) &&
                   (failure ? failure->code() == errc::unsupported : may_be_split && !pinned && s.workgroup_size > 4);
      }
    }
    if (failure) throw error(*failure);
    fail(errc::check_failed, "the ", to_string(requested.strategy), " strategy gives wrong answers on ",
         driver_.info().name, " with the driver ", driver_.info().driver,
         allowed == fallback_policy::any_strategy
             ? ", and so does the plainest kernel; update the driver or use another device"
             : "; leave the strategy and the settings automatic");
  }

  /// Why the driver refuses the kernels, if it does. Other failures are not the settings' fault, and are thrown.
  std::optional<error> try_to_build(const draft& d) {
    try {
      programs_.build(d);
      return std::nullopt;
    } catch (const error& refusal) {
      if (refusal.code() != errc::build_failed && refusal.code() != errc::unsupported) throw;
      log_(text("struck off ", to_string(d.lowered()), ": ", refusal.what()));
      return refusal;
    }
  }

  /// Whether built kernels reproduce known answers, by the cache's word or else by running them.
  bool passes(const request& work, const draft& d) {
    const u64 fingerprint = fingerprint_of(d);
    const std::string key = text(fingerprint);
    const keyed_mutex::guard once(checking_, key);
    const std::optional<bool> known = verdict_on(fingerprint);
    std::string fault = known.value_or(true) ? "" : "wrong answers in an earlier check";
    if (!known) {
      fault = find_fault(work, d);
      const tuning::verdict found{fingerprint, fault.empty()};
      disk_.save({{}, {}, {found}});
      const std::lock_guard lock(verdicts_mutex_);
      verdicts_.push_back(found);
    }
    if (!fault.empty()) log_(text("struck off ", to_string(d.lowered()), ": ", fault));
    return fault.empty();
  }

  const device_capabilities& capabilities() const { return capabilities_; }

 private:
  /// The number of workgroups is left out, as a check sets its own.
  u64 fingerprint_of(const draft& d) const {
    std::string all = text(tuning::emitter_revision, driver_.compiler_version(), to_string(d.lowered().traversal));
    for (const std::string& key : d.keys) all += key;
    return tuning::hash_of(all);
  }

  std::optional<bool> verdict_on(u64 fingerprint) const {
    const std::lock_guard lock(verdicts_mutex_);
    for (const tuning::verdict& v : verdicts_) {
      if (v.kernels == fingerprint) return v.passed;
    }
    return std::nullopt;
  }

  /// The same kernels with their 64-bit integers in pairs of words, which rounds nothing differently.
  std::optional<draft> without_int64(const request& work, const draft& d) {
    device_capabilities narrow = d.device;
    narrow.int64 = false;
    if (!ir::uses(d.code[0].body, ir::type::int64) || !kernels::can_run(d.lowered().strategy, narrow, work.op.get()))
      return {};
    draft twin(work, d.lowered(), narrow);
    return try_to_build(twin) ? std::nullopt : std::optional(std::move(twin));
  }

  /// Drivers get 64-bit integers wrong more often than 32-bit ones. If that is the fault, it replaces the draft.
  bool passes_without_int64(const request& work, draft& d) {
    std::optional<draft> twin = without_int64(work, d);
    if (!twin || !passes(work, *twin)) return false;
    d = std::move(*twin);
    return true;
  }

  kernel_check::findings check(const request& work, const draft& d) {
    kernel_check checker(*driver_.private_queue(), work, d.lowered(), d.device);
    d.kernels->check(checker);
    return checker.found();
  }

  /// A user's lambda may be ill-conditioned on made-up data, or undefined there, and to reject a good kernel is as bad
  /// as to miss a bad one. Where the host shows that, the lambda and the rest of the kernel are each checked alone.
  std::string find_fault(const request& work, const draft& d) {
    const kernel_check::findings found = check(work, d);
    if (!found.fault.empty() || !found.is_inconclusive || !work.has_user_code()) return found.fault;
    std::string fault = lambda_probe(work).compare_steps(*driver_.private_queue(), d.device);
    if (!fault.empty()) return fault;
    const request plain = without_user_code(work);
    const draft witness(plain, d.lowered(), d.device);
    fault = try_to_build(witness) ? "the kernel does not build without its lambda" : check(plain, witness).fault;
    if (fault.empty() && !found.excused.empty()) {
      log_(text("a lambda gave ", found.excused, ", but it hangs on rounding or order on the host too; its steps and ",
                "the rest of the kernel are right, so that is put down to rounding"));
    }
    return fault;
  }

  static request without_user_code(request work) {
    if (!work.op || !work.op->has_user_code) {
      work.map = std::make_shared<const ir::function>(benign_map(*work.map));
      return work;
    }
    work.op = op::sum_as<u32>.bind<u32>().op;
    work.results = work.op->results;
    work.map = nullptr;
    work.operands = {{&buffer_operand, scalar::uint32}};
    work.element_bytes = 4;
    work.layout.widths = {max_vector / 4};
    work.layout.fields = {};
    return work;
  }

  /// Nothing can be run on a device that was adopted without a queue. What the cache does not vouch for gives way to
  /// the kernels that ask least of a driver.
  std::shared_ptr<const kernel_set> establish_unseen(const request& work, settings s, fallback_policy allowed) {
    draft d(work, s, capabilities_);
    if (!verdict_on(fingerprint_of(d)).value_or(false)) {
      if (allowed != fallback_policy::any_strategy && s.strategy != strategy::shared_memory) {
        fail(errc::unsupported, "the ", to_string(s.strategy), " strategy cannot be checked on a device that was ",
             "adopted without a queue; give it a queue, or leave the strategy automatic");
      }
      s.strategy = strategy::shared_memory;
      s.single_launch = false;
      d = draft(work, s, capabilities_);
      if (!verdict_on(fingerprint_of(d)).value_or(true))
        fail(errc::check_failed, "the plainest kernel gave wrong answers on ", driver_.info().name,
             "; update the driver");
      log_("there is no queue to check kernels on, so shared memory and two launches serve unchecked");
    }
    programs_.build(d);
    programs_.keep_on_disk(d);
    return std::move(d.kernels);
  }

  backend::device& driver_;
  const device_capabilities& capabilities_;
  const tuning::disk_cache& disk_;
  const tuning::logger log_;
  programs programs_;
  keyed_mutex checking_;
  mutable std::mutex verdicts_mutex_;
  std::vector<tuning::verdict> verdicts_;
};

}  // namespace wavefold::detail
