// wavefold-strategies: times every form of the three strategies, on a sum of ids that is all combining and on a sum
// from memory that is nearly all loading.
#include <algorithm>
#include <map>
#include <wavefold/tuning/files.hpp>
#include <wavefold/tuning/table.hpp>
#include <wavefold/wavefold.hpp>

#include "support/arguments.hpp"
#include "support/profiled.hpp"
#include "support/svg.hpp"
#include "wavefold/backend/device.hpp"
#include "wavefold/tuning/race.hpp"

namespace wavefold::bench {
namespace {

using detail::text;
using detail::u32;
using detail::u64;

struct variant {
  std::string name;
  wavefold::strategy strategy;
  bool unrolled_tree = true;
  hybrid_order order = hybrid_order::subgroup_first;
  u32 shuffle_divisor = 1;
};

/// The first is the one that the others are measured against. A rolled tree comes eight places after its unrolled twin,
/// which gives the two one colour in a plot.
std::vector<variant> variants() {
  std::vector<variant> all{{"shared_memory", strategy::shared_memory}};
  for (const auto order : {hybrid_order::subgroup_first, hybrid_order::subgroup_last}) {
    for (const auto& [width, divisor] : {std::pair{"full", 1U}, {"half", 2U}, {"quarter", 4U}}) {
      all.push_back({text("hybrid-", order == hybrid_order::subgroup_first ? "first-" : "last-", width),
                     strategy::hybrid, true, order, divisor});
    }
  }
  const std::vector<variant> with_trees = all;
  all.push_back({"workgroup", strategy::workgroup});
  for (const variant& v : with_trees)
    all.push_back({v.name + "-rolled", v.strategy, false, v.order, v.shuffle_divisor});
  return all;
}

/// One variant at one size. Each run writes an answer of its own, so that every one can be checked.
template <class T>
struct contender {
  std::string name;
  std::shared_ptr<const detail::plan_engine> plan;
  buffer<T> answers;
  detail::backend::command_list launches = {};
  std::vector<double> seconds = {};

  double quantile(double share) const {
    return seconds[static_cast<std::size_t>(share * static_cast<double>(seconds.size() - 1))];
  }
};

class study {
 public:
  study(const std::string& name, u32 runs, double seconds, std::filesystem::path folder, bool dump)
      : device_(name, {.tune = tune_mode::off}),
        runs_(runs),
        seconds_(seconds),
        folder_(std::move(folder)),
        dump_(dump) {
    if (device_.info().backend == "host") throw std::invalid_argument("the host device has no kernels to compare");
    std::printf("%s %s, timed by the device's clock\n", device_.info().id.c_str(), device_.info().name.c_str());
  }

  /// In groups of 256, each invocation contributes one id.
  void sum_ids(u32 power) {
    const u64 count = u64{1} << power;
    const auto shape = [](strategy) {
      return settings{.load_bytes = 4, .loads_in_flight = 1, .groups_per_unit = 65536};
    };
    measure("ids", iota<u32>(device_, count), op::sum_as<u32>, static_cast<u32>(count / 2 * (count - 1)), shape);
  }

  /// With the table's loads and launch. Sparse ones keep every partial sum exact.
  void sum_memory(u32 power) {
    const u64 count = u64{1} << power;
    const u64 spacing = (count >> 24) | 3;
    std::vector<float> data(count);
    for (u64 i = 0; i < count; i += spacing) data[i] = 1;
    const auto shape = [&](strategy wanted) {
      return detail::tuning::look_up(detail::tuning::embedded_sections(nullptr), device_.info(),
                                     {kernel_family::flat, 4, 4, 4 * count}, wanted)
          .settings;
    };
    measure("memory", buffer<float>(device_, data), op::sum, static_cast<float>(detail::divide_up(count, spacing)),
            shape);
  }

 private:
  template <class In, class Op, class T, class Shape>
  void measure(const std::string& test, const In& input, const Op& op, T expected, const Shape& shape) {
    const detail::input& in = detail::describe(input);
    std::vector<contender<T>> field;
    for (const variant& v : variants()) {
      if (!device_.supports(v.strategy)) continue;
      settings s = shape(v.strategy);
      s.strategy = v.strategy;
      s.unrolled_tree = v.unrolled_tree;
      s.order = v.order;
      s.shuffle_divisor = v.shuffle_divisor;
      try {
        field.push_back(
            {v.name,
             detail::plan_once({detail::whole_reduction(), detail::bind_to_input<In>(op).op, {.settings = s}}, in),
             buffer<T>(device_, std::vector<T>(runs_))});
      } catch (const error& refused) {
        if (field.empty() || (refused.code() != errc::check_failed && refused.code() != errc::unsupported)) throw;
        std::printf("%s is left out: %s\n", v.name.c_str(), refused.what());
      }
    }
    // In turns, so that a drifting clock touches all alike.
    const double deadline = detail::tuning::steady_seconds() + seconds_;
    for (u32 run = 0; run < runs_ && (run == 0 || detail::tuning::steady_seconds() < deadline); ++run) {
      for (contender<T>& c : field) {
        detail::array answer = detail::internals::of(c.answers.slice(run, 1));
        answer.where = {run, {}, {}};
        const detail::grouping whole;
        const detail::call sum{in, whole, {&answer, 1}};
        if (run == 0) c.plan->schedule(sum, nullptr, c.launches);
        c.seconds.push_back(profiled_seconds(device_, [&] { c.plan->enqueue(sum); }));
      }
    }
    for (contender<T>& c : field) {
      if (std::ranges::count(c.answers.read(), expected) != std::ssize(c.seconds))
        throw std::runtime_error(c.name + " gave a wrong sum");
      std::ranges::sort(c.seconds);
      if (dump_) dump(test + "-" + c.name, c.launches);
    }
    report(test, detail::size_of(in.extents), field);
  }

  template <class T>
  void report(const std::string& test, u64 count, const std::vector<contender<T>>& field) {
    const std::vector<std::string> head{"test",      "elements",    "variant",  "workgroup", "groups",
                                        "runs",      "Gelements/s", "relative", "min us",    "5% us",
                                        "median us", "95% us",      "max us"};
    if (csv_.empty()) csv_ = csv_row(head);
    if (plot_test_ != test) speeds_ = relatives_ = {};
    plot_test_ = test;
    std::string table = "\n" + markdown_header(head);
    for (const contender<T>& c : field) {
      const double speed = static_cast<double>(count) / c.quantile(0.5) / 1e9;
      const double relative = field[0].quantile(0.5) / c.quantile(0.5);
      std::vector<std::string> cells{test,
                                     text(count),
                                     c.name,
                                     text(c.plan->report().workgroup_size),
                                     text(c.launches.commands[0].groups),
                                     text(c.seconds.size()),
                                     significant(speed, 4),
                                     fixed(relative, 3)};
      for (const double share : {0.0, 0.05, 0.5, 0.95, 1.0}) cells.push_back(fixed(1e6 * c.quantile(share), 2));
      table += markdown_row(cells);
      csv_ += csv_row(cells);
      add_point(speeds_, c.name, {static_cast<double>(count), speed});
      add_point(relatives_, c.name, {static_cast<double>(count), relative});
    }
    std::fputs(table.c_str(), stdout);
    std::fflush(stdout);
    const std::string title =
        text(test == "ids" ? "Sum of ids" : "Sum from memory", ": ", device_.info().name, ", ", device_.info().backend);
    const svg::axis across{"elements", svg::scale::log2};
    save(folder_ / "strategies.csv", csv_);
    save(folder_ / (test + ".svg"), svg::render(svg::plot{title, across, {"billions of elements a second"}, speeds_}));
    save(folder_ / (test + "-relative.svg"),
         svg::render(svg::plot{title, across, {"speed relative to shared memory"}, relatives_}));
  }

  static void add_point(std::vector<svg::series>& lines, const std::string& name, const svg::point& point) {
    auto line = std::ranges::find(lines, name, &svg::series::name);
    if (line == lines.end())
      line = lines.insert(line, {name, {}, name.ends_with("rolled") ? svg::mark::dashed : svg::mark::line});
    line->points.push_back(point);
  }

  /// Of each test the largest size stays.
  void dump(const std::string& name, const detail::backend::command_list& list) {
    std::string sizes;
    for (const detail::backend::artifact& a : list.commands[0].kernel->artifacts()) {
      save(folder_ / "kernels" / (name + "." + a.file_extension), a.content);
      sizes += csv_row({name, a.file_extension, text(a.content.size())});
    }
    dumped_[name] = sizes;
    sizes = csv_row({"kernel", "artifact", "bytes"});
    for (const auto& [kernel, rows] : dumped_) sizes += rows;
    save(folder_ / "kernels" / "sizes.csv", sizes);
  }

  device device_;
  u32 runs_;
  double seconds_;
  std::filesystem::path folder_;
  bool dump_;
  std::string csv_, plot_test_;
  std::vector<svg::series> speeds_, relatives_;
  std::map<std::string, std::string> dumped_;
};

std::vector<u32> powers(arguments& given, const std::string& name, const std::string& fallback,
                        const std::string& help) {
  std::vector<u32> out;
  for (const std::string& word : split(given.text(name, fallback, help), ',')) {
    out.push_back(parse_number<u32>(word, name));
    if (out.back() < 1 || out.back() > 30) throw std::invalid_argument(name + " takes powers of two from 1 to 30");
  }
  return out;
}

int strategies_main(arguments& given) {
  const std::string name = given.text("--device", "", "An id, a back end, or opencl:<part of a name>");
  const u32 runs = given.number("--runs", 1000U, "Timed runs a point");
  const double seconds = given.number("--seconds", 20.0, "The most for one size; a slow device gets fewer runs");
  const auto ids = powers(given, "--ids", "11,14,17,19,21", "Sizes of the sum of ids, as powers of two");
  const auto memory = powers(given, "--memory", "16,20,24,26", "Sizes of the sum from memory, likewise");
  const std::string folder = given.text("--output", "strategies", "The folder for the CSV file and the plots");
  const bool dump =
      given.flag("--dump", "Also save each kernel's source or SPIR-V, and the driver's binary or statistics");
  given.finish();
  if (runs == 0) throw std::invalid_argument("--runs must be positive");
  study s(name, runs, seconds, folder, dump);
  for (const u32 power : ids) s.sum_ids(power);
  for (const u32 power : memory) s.sum_memory(power);
  return 0;
}

}  // namespace
}  // namespace wavefold::bench

int main(int argc, char** argv) {
  return wavefold::bench::run_tool(argc, argv,
                                   "Times and checks every form of the three strategies over a sweep of sizes.",
                                   wavefold::bench::strategies_main);
}
