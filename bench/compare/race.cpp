// Checks a row's contenders and times them in turns.
#include "compare/race.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <limits>

#include "support/heat.hpp"
#include "support/settings.hpp"

namespace wavefold::bench {
namespace {

/// A call of so many seconds hides its own launch, so it needs neither 20 in a row nor many samples.
constexpr double long_call = 0.005;

struct runner {
  result outcome;
  contender entry = {};
  bool running = true;
  double one_call = 0;  ///< Seconds, roughly.
  std::vector<double> queued = {};
  std::vector<double> to_host = {};
  std::optional<device> on = {};  ///< Of our own contenders.
  u64 allocated_bytes = 0;
};

template <class Step>
void attempt(runner& r, const Step& step) {
  if (!r.running) return;
  try {
    step();
  } catch (const std::exception& failure) {
    r.running = false;
    r.outcome.failure = failure.what();
  }
}

template <class Call>
double seconds_of(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double seconds_per_queued_call(const contender& entry, int calls) {
  const auto batch = [&] {
    for (int call = 0; call < calls; ++call) entry.enqueue();
    entry.wait();
  };
  return seconds_of(batch) / calls;
}

double largest_error(const field& got, const expected_field& expected) {
  const std::vector<double>& wanted = expected.values;
  constexpr double hopeless = std::numeric_limits<double>::infinity();
  if (got.count != wanted.size()) return hopeless;
  double largest = 0;
  std::mutex lock;
  in_parallel(got.count, [&](u64 first, u64 last) {
    double piece = 0;
    for (u64 i = first; i < last; ++i) {
      const double value = got.at(i);
      const double scale = std::max(std::fabs(wanted[i]), expected.least_scale);
      const double error =
          value == wanted[i] || (std::isnan(value) && std::isnan(wanted[i])) ? 0 : std::fabs(value - wanted[i]) / scale;
      piece = std::isnan(error) ? hopeless : std::max(piece, error);
    }
    const std::lock_guard guard(lock);
    largest = std::max(largest, piece);
  });
  return largest;
}

void judge(result& outcome, const std::vector<field>& got, const std::vector<expected_field>& wanted, double slack) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const double error = largest_error(got.at(i), wanted[i]);
    outcome.error = std::max(outcome.error, error);
    if (error > std::max(wanted[i].tolerance, slack)) outcome.failure = "wrong answer in field " + std::to_string(i);
  }
}

/// Checks after the timing, when scratch has been reused many times.
void check(runner& r, const std::vector<expected_field>& wanted, double slack) {
  r.entry.poison();
  seconds_per_queued_call(r.entry, 1);
  judge(r.outcome, r.entry.read(), wanted, slack);
  if (r.entry.to_host) judge(r.outcome, r.entry.to_host(), wanted, slack);
}

void warm_up(runner& r) {
  seconds_per_queued_call(r.entry, 1);
  if (r.entry.to_host) r.entry.to_host();
  r.one_call = seconds_per_queued_call(r.entry, 1);
  // A driver's stall must not pass for a long call, or each call would be charged a whole wait.
  if (r.one_call >= long_call) r.one_call = std::min(r.one_call, seconds_per_queued_call(r.entry, 1));
}

void take_turn(runner& r) {
  constexpr double turn_seconds = 0.002;
  const int calls = r.one_call < long_call ? 20 : 1;
  if (r.one_call > 0.05 && r.queued.size() >= 3) return;
  // The GPU has just served another API's context, and nobody is charged for the switch.
  if (calls > 1) seconds_per_queued_call(r.entry, 2);
  for (double spent = 0; spent < turn_seconds; spent += r.queued.back() * calls) {
    r.queued.push_back(seconds_per_queued_call(r.entry, calls));
  }
  for (double spent = 0; r.entry.to_host && spent < turn_seconds; spent += r.to_host.back()) {
    r.to_host.push_back(seconds_of(r.entry.to_host));
  }
}

/// Counts temporaries too. A call that cannot be captured misses its budget, and keeps its timing.
void measure_scratch(runner& r) {
  if (!r.on || !r.running) return;
  try {
    const sequence_report taken = capture(*r.on, r.entry.enqueue).report();
    r.outcome.scratch_bytes =
        taken.scratch_bytes + taken.temporary_bytes - std::min(taken.temporary_bytes, r.allocated_bytes);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s cannot be captured: %s\n", r.outcome.row.c_str(), failure.what());
  }
}

measurement summarize(std::vector<double> samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  const std::size_t count = samples.size();
  return {samples[count / 2], (samples[count * 3 / 4] - samples[count / 4]) / samples[count / 2]};
}

std::vector<runner> line_up(const row& work, const entrants& field) {
  std::vector<runner> runners;
  const auto add = [&](const std::string& library, const std::string& variant) -> runner& {
    return runners.emplace_back(runner{{work.name, work.bytes, library, variant}});
  };
  const auto add_ours = [&](const alternative& way, const device& dev, const std::string& suffix, const options& with) {
    runner& r = add(way.name, dev.info().id + suffix);
    r.outcome.device = dev.info().id;
    r.on = dev;
    attempt(r, [&] {
      planned ready = way.make(dev, with);
      r.entry = std::move(ready.entry);
      r.outcome.report = ready.report;
      r.allocated_bytes = ready.allocated_bytes;
      r.outcome.bytes = std::max(r.outcome.bytes, ready.bytes);
    });
    return r.outcome.report;
  };
  const auto add_peers = [&](const peer_maker& make) {
    runner absent{{work.name, work.bytes, "a peer", ""}};
    attempt(absent, [&] {
      for (const contender& entry : make()) {
        runner& r = add(entry.library, entry.variant);
        r.entry = entry;
        r.outcome.bytes = runners.front().outcome.bytes;  // A row may have learnt them from our call.
      }
    });
    if (!absent.running) runners.push_back(absent);
  };
  const alternative ours{our_library, work.ours};
  for (const device& dev : work.host_peers ? std::vector{device("host")} : field.devices) {
    const settings own = add_ours(ours, dev, "", {}).value_or(plan_report{}).settings;
    for (const std::string& changes : field.settings) {
      add_ours(ours, dev, " " + changes, {.settings = changed(own, changes)});
    }
    for (const alternative& way : work.alternatives) add_ours(way, dev, "", {});
  }
  for (const job& task : work.jobs) {
    for (const peer& enter : field.peers) add_peers([&] { return enter(task); });
  }
  if (work.cuda_peers && field.has_cuda) add_peers(work.cuda_peers);
  if (work.host_peers && !field.alone) add_peers(work.host_peers);
  return runners;
}

}  // namespace

std::vector<result> race(const row& work, const entrants& field) {
  std::vector<runner> runners = line_up(work, field);
  for (runner& r : runners) attempt(r, [&] { warm_up(r); });
  if (field.rounds == 0) return {};
  if (!work.host_peers) heat(field.devices.back());
  for (int round = 0; round < field.rounds; ++round) {
    for (runner& r : runners) attempt(r, [&] { take_turn(r); });
  }
  for (runner& r : runners) {
    if (r.on) attempt(r, [&] { r.outcome.launches = profile(*r.on, [&] { seconds_per_queued_call(r.entry, 1); }); });
  }
  if (std::ranges::count(work.budgets, budget::unit::scratch_bytes, &budget::of) != 0)
    std::ranges::for_each(runners, measure_scratch);
  std::vector<expected_field> wanted;
  std::vector<result> results;
  for (runner& r : runners) {
    attempt(r, [&] {
      if (wanted.empty()) wanted = work.reference();
      check(r, wanted, r.outcome.device.empty() ? work.peer_tolerance : 0);
      r.outcome.queued = summarize(r.queued);
      r.outcome.to_host = summarize(r.to_host);
    });
    results.push_back(r.outcome);
  }
  return results;
}

}  // namespace wavefold::bench
