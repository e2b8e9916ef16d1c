// The findings of `wavefold-tune --report`: whether each family is right under each strategy, and its share of a copy's
// bandwidth. They are comments, so that the file which holds them and the rows is a tuning table.
#pragma once

#include <wavefold/engine/benchmark.hpp>

#include "support/arguments.hpp"
#include "support/text.hpp"

namespace wavefold::bench {

/// No line of it, not even of a driver's log, can be taken for a row.
inline std::string as_comments(std::string lines) {
  std::ranges::replace(lines, '\r', '\n');
  std::string comments;
  for (const std::string& line : split(lines, '\n')) comments += "# " + line + '\n';
  return comments;
}

/// Each step gives its lines of the report. A failure is counted and described, and the next step goes on.
class device_report {
 public:
  device_report(detail::backend::device& driver, const detail::device_capabilities& capabilities)
      : driver_(driver), capabilities_(capabilities) {}

  int passed() const { return passed_; }
  int failed() const { return failed_; }

  template <std::invocable Step>
  std::string attempt(const std::string& name, const Step& step) {
    try {
      step();
      return {};
    } catch (const error& failure) {
      ++failed_;
      return as_comments(name + ": FAILED: " + failure.what());
    }
  }

  /// With a kernel of its own, so that the yardstick owes nothing to the families or their settings.
  std::string time_copy(std::uint64_t most_bytes) {
    const std::uint64_t bytes =
        std::bit_floor(std::min({most_bytes, capabilities_.max_binding_bytes, capabilities_.max_allocation_bytes,
                                 driver_.info().memory_bytes / 16}));
    std::string failure = attempt("copy", [&] { copy_speed_ = copy_bytes_per_second(bytes); });
    if (!failure.empty()) return failure;
    return as_comments(detail::text("Speeds count bytes read and written. A plain kernel copies ", bytes >> 20,
                                    " MiB at ", fixed(copy_speed_ / 1e9, 2), " GB/s."));
  }

  /// Starts from the `tuned` settings, or else from the defaults. No earlier verdict is trusted.
  std::string check(const std::string& label, const detail::benchmark_subject& subject, strategy wanted,
                    const std::optional<settings>& tuned) {
    const std::string name = detail::text(label, ", ", to_string(wanted));
    std::string log;
    const detail::tuning::logger note = [&](const std::string& line) { log += as_comments("  " + line); };
    const detail::tuning::disk_cache no_disk("", driver_.info(), note);
    detail::kernel_verifier verifier(driver_, capabilities_, no_disk, {}, note);
    std::string verdict;
    const std::string failure = attempt(name, [&] { verdict = verdict_on(verifier, subject, wanted, tuned, log); });
    return (failure.empty() ? as_comments(name + ": " + verdict) : failure) + log;
  }

 private:
  template <class Timing>
  static double least_of_five(const Timing& seconds) {
    double least = seconds();
    for (int again = 1; again < 5; ++again) least = std::min(least, seconds());
    return least;
  }

  std::string verdict_on(detail::kernel_verifier& verifier, const detail::benchmark_subject& subject, strategy wanted,
                         const std::optional<settings>& tuned, const std::string& log) {
    namespace tuning = detail::tuning;
    detail::device_benchmark benchmark(driver_, verifier, subject);
    if (!detail::kernels::can_run(wanted, capabilities_, subject.op.get())) return "not offered by the device";
    const tuning::standing largest = benchmark.defaults(tuning::embedded_sections(&driver_.info())).back();
    settings start = tuned.value_or(largest.settings);
    if (start.strategy != wanted) start = tuning::suited_to(wanted, start);
    if (benchmark.drafted(start).lowered().strategy != wanted) return "not used by this family";

    detail::request work = benchmark.work();
    work.input_bytes = benchmark.bytes_at(largest.size);
    const settings right = verifier.establish(work, start, detail::fallback_policy::same_strategy)->lowered;
    ++passed_;
    const std::string verdict = log.empty() ? "right" : "right, in place of the kernels below";
    const std::optional<settings> prepared = benchmark.prepare(right);
    const double seconds =
        prepared ? least_of_five([&] { return benchmark.seconds(*prepared, largest.size); }) : tuning::never;
    if (seconds >= tuning::never) return verdict + "; too large to time in one piece";
    const detail::call timed = benchmark.timed_call(largest.size);
    std::uint64_t bytes = 0;
    for (const detail::operand& o : timed.in.operands) bytes += o.where.size() * o.kind->channels * bytes_of(o.type);
    for (const detail::array& output : timed.outputs) bytes += output.where.size() * bytes_of(output.type);
    const double speed = static_cast<double>(bytes) / seconds;
    const std::string share = copy_speed_ > 0 ? ", " + fixed(speed / copy_speed_, 2) + " of a copy" : "";
    return detail::text(verdict, "; ", fixed(speed / 1e9, 2), " GB/s", share, "; ", to_string(right));
  }

  /// Each invocation moves 16 bytes at a time, and the workgroups take tiles in turn.
  double copy_bytes_per_second(std::uint64_t bytes) {
    namespace ir = detail::ir;
    namespace backend = detail::backend;
    const std::uint32_t size = std::min(256U, std::bit_floor(capabilities_.max_workgroup_size));
    const auto vectors = static_cast<std::uint32_t>(bytes / 16);
    const std::uint32_t groups = std::bit_floor(std::min(vectors / size, capabilities_.max_groups));
    ir::builder b;
    const ir::value end = b.parameter(ir::type::int32);
    const ir::value group = b.emit(ir::opcode::group_id, ir::type::int32);
    const ir::value lane = b.emit(ir::opcode::local_id, ir::type::int32);
    ir::loop(group * size + lane, end, groups * size,
             [](ir::value at) { ir::buffer{1}.store(at, ir::buffer{0}.load(at, 4)); });
    const ir::kernel kernel{b.finish(), {ir::access::read, ir::access::write}, size};

    const auto from = driver_.allocate(bytes, backend::placement::device);
    const auto to = driver_.allocate(bytes, backend::placement::device);
    std::vector<std::uint64_t> words(std::min<std::uint64_t>(bytes, 1 << 20) / 8);
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = detail::scrambled(i);
    const std::span block = std::as_bytes(std::span(words));
    for (std::uint64_t at = 0; at < bytes; at += block.size()) driver_.write(from, at, block);
    std::vector<std::uint64_t> copied(words.size());
    driver_.write(to, bytes - block.size(), std::as_bytes(std::span(copied)));

    const backend::command_list copy{
        {{driver_.build(kernel, ""), groups, 0, 2, 0, 1, bytes / 4}}, {{from, 0, bytes}, {to, 0, bytes}}, {vectors}};
    const double seconds = least_of_five([&] {
      constexpr int calls = 4;
      const double began = detail::tuning::steady_seconds();
      for (int call = 1; call < calls; ++call) driver_.submit(copy);
      driver_.submit(copy)->wait();
      return (detail::tuning::steady_seconds() - began) / calls;
    });
    driver_.read(to, bytes - block.size(), std::as_writable_bytes(std::span(copied)));
    if (copied != words) detail::fail(errc::check_failed, "a plain copy gives wrong bytes");
    return 2 * static_cast<double>(bytes) / seconds;
  }

  detail::backend::device& driver_;
  const detail::device_capabilities& capabilities_;
  double copy_speed_ = 0;
  int passed_ = 0;
  int failed_ = 0;
};

}  // namespace wavefold::bench
