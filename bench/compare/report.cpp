// The comparison's output: Markdown on the terminal and in a file, CSV, and a plot.
#include "compare/report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "support/svg.hpp"

namespace wavefold::bench {
namespace {

std::string microseconds(const measurement& time) {
  return time.seconds > 0 ? fixed(time.seconds * 1e6, 1) + " ±" + fixed(time.spread * 100, 0) + "%" : "";
}

std::string ratio(const result& r, const result* best, timing how) {
  if (best == nullptr || r.bytes_per_second(how) == 0) return "";
  return fixed(r.bytes_per_second(how) / best->bytes_per_second(how), 2);
}

/// The number of launches, and the time of each kernel in the order of their first launches.
std::string profile_of(const result& r) {
  std::vector<std::pair<timed_launch, int>> kernels;
  for (const timed_launch& each : r.launches) {
    auto found = std::ranges::find(kernels, each.name, [](const auto& known) { return known.first.name; });
    if (found == kernels.end()) found = kernels.insert(found, {{each.name}, 0});
    found->first.seconds += each.seconds;
    ++found->second;
  }
  std::string all = r.launches.empty() ? "" : std::to_string(r.launches.size()) + ":";
  for (const auto& [total, count] : kernels)
    all += " " + total.name + (count > 1 ? " ×" + std::to_string(count) : "") + " " + fixed(total.seconds * 1e6, 0);
  return all;
}

std::string launch_of(const result& r) {
  if (!r.report) return profile_of(r);
  const plan_report& p = *r.report;
  return std::string(to_string(p.family)) + ", " + std::string(to_string(p.strategy)) + ", " +
         std::to_string(p.groups) + "×" + std::to_string(p.workgroup_size) + ", " + std::to_string(p.launches) + ", " +
         std::string(to_string(p.source));
}

template <class Results, class Filter>
const result* fastest_of(const Results& results, timing how, Filter admits) {
  const result* best = nullptr;
  for (const result& r : results) {
    const double to_beat = best != nullptr ? best->bytes_per_second(how) : 0;
    if (admits(r) && r.bytes_per_second(how) > to_beat) best = &r;
  }
  return best;
}

std::string name_of(const result& r) {
  if (r.device.empty()) return r.library + " " + r.variant;
  return r.library == our_library ? r.variant : r.variant + ", " + r.library;
}

std::string name_of(const target& goal) {
  std::string other = goal.library;
  if (goal.library == our_library) other = goal.row.starts_with("sum/") ? "flat sum" : goal.row;
  if (goal.library != our_library && goal.row.starts_with("copy/")) other += " copy";
  return significant(goal.least, 3) + " × " + other + (goal.timing == timing::to_host ? " to host" : "") +
         (goal.on_cpu ? " on a CPU" : "") +
         (goal.spare_seconds > 0 ? ", or within " + significant(goal.spare_seconds * 1e6, 3) + " µs" : "");
}

std::string amount_of(budget::unit unit, double amount) {
  if (unit == budget::unit::microseconds) return fixed(amount, 1) + " µs";
  if (unit == budget::unit::launches) return fixed(amount, 0) + (amount == 1 ? " launch" : " launches");
  return fixed(amount / (1 << 20), 1) + " MiB of scratch";
}

std::string name_of(const budget& goal) { return "≤ " + amount_of(goal.of, goal.most); }

double spent_by(const result& r, budget::unit unit) {
  if (unit == budget::unit::microseconds) return r.queued.seconds * 1e6;
  return static_cast<double>(unit == budget::unit::launches ? r.launches.size() : r.scratch_bytes.value());
}

bool is_gpu(const device_info& d) { return d.kind != device_kind::cpu; }

}  // namespace

report::report(std::filesystem::path folder, std::vector<device_info> devices, int size)
    : folder_(std::move(folder)),
      devices_(std::move(devices)),
      size_(size),
      csv_(csv_row({"row", "library", "variant", "bytes", "queued_seconds", "queued_spread", "to_host_seconds",
                    "to_host_spread", "error", "failure", "scratch_bytes", "settings", "launches"})) {
  print("# Wavefold beside its peers\n\n" + markdown_header({"Device", "Name", "Driver"}));
  for (const device_info& d : devices_) print(markdown_row({d.id, d.name, d.driver}));
  print("\nRows without a size read the bytes of 2^" + std::to_string(size) +
        " floats. Times are medians in µs, with the interquartile range.\n"
        "Queued is 20 calls and one wait. A ratio is speed over that of the row's fastest peer.\n");
}

void report::print(const std::string& text) {
  markdown_ += text;
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

void report::begin_suite(const std::string& name) {
  print("\n## Suite: " + name + "\n\n" +
        markdown_header({"Row", "Contender", "Queued", "GB/s", "Ratio", "To host", "Ratio", "Error",
                         "Kernel, strategy, groups, launches, source; or launches, with µs"}));
}

void report::add(const row& work, const std::vector<result>& results) {
  const auto is_peer = [](const result& r) { return r.device.empty(); };
  const result* queued = fastest_of(results, timing::queued, is_peer);
  const result* to_host = fastest_of(results, timing::to_host, is_peer);
  for (const result& r : results) {
    print(markdown_row(
        {r.row, name_of(r), microseconds(r.queued),
         fixed(r.bytes_per_second(timing::queued) / 1e9, is_gpu(devices_.front()) && !work.host_peers ? 0 : 2),
         ratio(r, queued, timing::queued), microseconds(r.to_host), ratio(r, to_host, timing::to_host),
         significant(r.error, 1), r.failure.empty() ? launch_of(r) : "FAILED: " + r.failure}));
    const std::optional<u64> scratch = r.report ? r.report->scratch_bytes : r.scratch_bytes;
    csv_ += csv_row({r.row, r.library, r.variant, std::to_string(r.bytes), significant(r.queued.seconds, 5),
                     fixed(r.queued.spread, 4), significant(r.to_host.seconds, 5), fixed(r.to_host.spread, 4),
                     significant(r.error, 3), r.failure, scratch ? std::to_string(*scratch) : "",
                     r.report ? to_string(r.report->settings) : "", profile_of(r)});
    results_.push_back(r);
  }
  goals_.push_back(
      {work.name, work.targets, work.scratch_limit, static_cast<bool>(work.host_peers), work.floor, work.budgets});
  save(folder_ / "compare.csv", csv_);
  save(folder_ / "compare.md", markdown_);
}

const result* report::fastest(const std::string& row, const std::string& library, const device_info& on,
                              timing how) const {
  return fastest_of(results_, how, [&](const result& r) {
    return r.row == row && r.library == library && (r.device.empty() || (r.variant == on.id && r.failure.empty()));
  });
}

std::string report::verdict(const std::string& row, const target& goal, const device_info& on) {
  if (!goal.backend.empty() && goal.backend != on.backend) return "";
  const result* ours = fastest(row, our_library, on, goal.timing);
  const result* other = fastest(goal.row.empty() ? row : goal.row, goal.library, on, goal.timing);
  if (ours != nullptr && other == nullptr) return "not timed";
  const double reached =
      ours != nullptr ? ours->bytes_per_second(goal.timing) / other->bytes_per_second(goal.timing) : 0;
  const std::string figure = ours != nullptr ? fixed(reached, 3) : "failed,";
  const bool applies = goal.anywhere || (goal.on_cpu ? !is_gpu(on) : is_gpu(on) && size_ == full_size);
  if (!applies) return figure + " not judged";
  const bool in_time =
      ours != nullptr && goal.spare_seconds > 0 && ours->queued.seconds <= other->queued.seconds + goal.spare_seconds;
  const bool met = in_time || reached >= goal.least - goal.noise;
  ++(met ? met_ : missed_);
  if (!met) return figure + " MISSED";
  return figure + (in_time || reached >= goal.least ? " met" : " met within noise");
}

std::string report::verdict(const std::string& row, const budget& goal, const device_info& on) {
  if (!goal.backend.empty() && goal.backend != on.backend) return "";
  const result* ours = fastest(row, our_library, on, timing::queued);
  if (ours != nullptr && goal.of == budget::unit::scratch_bytes && !ours->scratch_bytes) ours = nullptr;
  const std::string figure = ours != nullptr ? amount_of(goal.of, spent_by(*ours, goal.of)) : "failed,";
  if (!is_gpu(on) || size_ != full_size) return figure + " not judged";
  const bool met = ours != nullptr && spent_by(*ours, goal.of) <= goal.most;
  ++(met ? met_ : missed_);
  return figure + (met ? " met" : " MISSED");
}

void report::print_speed_targets(const std::vector<device_info>& columns, bool on_host) {
  std::vector<std::string> header{"Row", "Target"};
  for (const device_info& d : columns) header.push_back(d.id);
  print("\n" + markdown_header(header));
  for (const goals& of_row : goals_) {
    if (of_row.on_host != on_host) continue;
    const auto print_verdicts = [&](const auto& goal) {
      std::vector<std::string> cells{of_row.row, name_of(goal)};
      for (const device_info& d : columns) cells.push_back(verdict(of_row.row, goal, d));
      print(markdown_row(cells));
    };
    std::ranges::for_each(of_row.targets, print_verdicts);
    std::ranges::for_each(of_row.budgets, print_verdicts);
  }
}

void report::print_scratch_targets() {
  std::map<u64, std::vector<std::string>> rows_by_limit;
  for (const goals& of_row : goals_) {
    if (of_row.scratch_limit != no_scratch_limit) rows_by_limit[of_row.scratch_limit].push_back(of_row.row);
  }
  for (const auto& [limit, rows] : rows_by_limit) {
    std::vector<std::string> cells{rows.front() + " to " + rows.back(),
                                   "scratch ≤ " + std::to_string(limit / 1024) + " KiB"};
    for (const device_info& d : devices_) {
      std::optional<u64> most;
      for (const std::string& row : rows) {
        const result* ours = fastest(row, our_library, d, timing::queued);
        if (ours != nullptr && ours->report) most = std::max(most.value_or(0), ours->report->scratch_bytes);
      }
      if (most) ++(*most <= limit ? met_ : missed_);
      cells.push_back(most ? std::to_string(*most / 1024) + (*most <= limit ? " KiB met" : " KiB MISSED") : "failed");
    }
    print(markdown_row(cells));
  }
}

double report::floor_seconds(const goals& of_row, const result& ours, const device_info& on) const {
  const result* copy = fastest(copy_floor, our_library, on, timing::queued);
  const result* call = fastest(of_row.floor, our_library, on, timing::queued);
  if (copy == nullptr || call == nullptr) return 0;
  return call->queued.seconds + static_cast<double>(ours.bytes) / copy->bytes_per_second(timing::queued);
}

void report::print_worst(const device_info& on) {
  constexpr std::size_t shown = 10;
  constexpr u64 large_bytes = 64 << 20;
  std::vector<std::pair<double, std::string>> beside_pytorch, beside_floor;
  for (const goals& of_row : goals_) {
    const result* ours = fastest(of_row.row, our_library, on, timing::queued);
    const result* theirs = fastest(of_row.row, "PyTorch", on, timing::queued);
    if (ours == nullptr) continue;
    const double speedup = theirs != nullptr ? theirs->queued.seconds / ours->queued.seconds : 0;
    const double share = floor_seconds(of_row, *ours, on) / ours->queued.seconds;
    const std::string line = markdown_row({of_row.row, microseconds(ours->queued), speedup > 0 ? fixed(speedup, 2) : "",
                                           share > 0 ? fixed(1 / share, 1) : "", profile_of(*ours)});
    if (speedup > 0) beside_pytorch.emplace_back(speedup, line);
    if (share > 0 && ours->bytes >= large_bytes) beside_floor.emplace_back(share, line);
  }
  const auto print_list = [&](std::vector<std::pair<double, std::string>> lines, const char* other, double least) {
    if (lines.size() <= shown) return;
    std::ranges::sort(lines);
    double logarithms = 0;
    for (const auto& [reached, line] : lines) logarithms += std::log(reached);
    const auto under = std::ranges::count_if(lines, [&](const auto& each) { return each.first < least; });
    print("\n## " + on.id + " beside " + other + "\n\nOf " + std::to_string(lines.size()) +
          " ratios of speed, the geometric mean is " +
          fixed(std::exp(logarithms / static_cast<double>(lines.size())), 2) + " and " + std::to_string(under) +
          " are under " + fixed(least, 2) + ". The ten worst:\n\n" +
          markdown_header({"Row", "Queued", "× PyTorch's speed", "× the floor's time", "Launches, with µs"}));
    for (std::size_t i = 0; i < shown; ++i) print(lines[i].second);
  };
  print_list(beside_pytorch, "PyTorch", 0.9);
  print_list(beside_floor, "the floor, from 64 MiB", 1.0 / 3);
}

void report::draw_sums() const {
  svg::plot figure{
      "Sum of floats on " + devices_.front().name, {"Elements", svg::scale::log2}, {"GB/s, 20 calls queued"}};
  const auto draw = [&](const std::string& name, const std::string& library, const device_info& on, svg::mark mark) {
    svg::series line{name, {}, mark};
    for (int size = 0; size <= size_ + 2; ++size) {
      const result* r = fastest("sum/2^" + std::to_string(size), library, on, timing::queued);
      if (r != nullptr) line.points.push_back({std::exp2(size), r->bytes_per_second(timing::queued) / 1e9});
    }
    if (line.points.size() > 1) figure.series.push_back(line);
  };
  for (const device_info& d : devices_) draw("Wavefold, " + d.id, our_library, d, svg::mark::line);
  for (const char* library : {"CUB", "Boost.Compute"}) draw(library, library, devices_.front(), svg::mark::dashed);
  if (!figure.series.empty()) save(folder_ / "sum.svg", render(figure));
}

bool report::finish() {
  print("\n## Targets\n\nRatios of bytes a second. A target is judged only on its kind of device and at its size.\n");
  print_speed_targets(devices_, false);
  print_scratch_targets();
  if (std::ranges::any_of(goals_, &goals::on_host)) print_speed_targets({device("host").info()}, true);
  for (const device_info& d : devices_) print_worst(d);
  const auto failures =
      std::ranges::count_if(results_, [](const result& r) { return !r.device.empty() && !r.failure.empty(); });
  print("\n" + std::to_string(met_) + " targets met, " + std::to_string(missed_) + " missed; " +
        std::to_string(failures) + " of our runs failed or gave a wrong answer.\n");
  save(folder_ / "compare.md", markdown_);
  draw_sums();
  return failures == 0;
}

}  // namespace wavefold::bench
