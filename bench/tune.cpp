// wavefold-tune: lists devices, tunes one and prints its rows or a whole report, judges the choice against an
// exhaustive search, and merges rows into the embedded table.
#include <fstream>
#include <iterator>
#include <map>
#include <wavefold/engine/chooser.hpp>
#include <wavefold/engine/device_options.hpp>
#include <wavefold/wavefold.hpp>

#include "support/arguments.hpp"
#include "support/text.hpp"
#include "tune/exhaustive.hpp"
#include "tune/report.hpp"
#include "tune/table_header.hpp"

namespace wavefold::bench {
namespace {

using detail::benchmark_subject;
using detail::text;
using labelled_subjects = std::vector<std::pair<std::string, benchmark_subject>>;

void print(const std::string& lines) {
  std::fputs(lines.c_str(), stdout);
  std::fflush(stdout);
}

/// All go under one `device` line, since an import takes a family's rows from only the last section that has any.
std::string lines_of(const std::vector<tuning::row>& rows) {
  std::string lines;
  for (const tuning::row& r : rows) lines += tuning::row_line(r);
  return lines;
}

/// On stderr, so that stdout is only the rows.
void draw_bar(const std::string& label, double fraction, std::size_t kernels) {
  std::string bar(static_cast<std::size_t>(30 * std::min(fraction, 1.0)), '#');
  bar.resize(30, '.');
  std::fprintf(stderr, "\r%-13s [%s] %zu kernels", label.c_str(), bar.c_str(), kernels);
}

std::string describe_device(const device& dev) {
  const device_info& d = dev.info();
  const detail::device_capabilities& c = detail::internals::of(dev)->capabilities();
  std::string features;
  for (const auto& [name, offered] : {std::pair{"shuffles", c.subgroup_shuffle},
                                      {"subgroup_reduce", c.subgroup_reduce},
                                      {"subgroup_size_control", c.pins_subgroup_size},
                                      {"workgroup_reduce", c.workgroup_reduce},
                                      {"single_launch", c.single_launch},
                                      {"int64", c.int64},
                                      {"float64", c.float64},
                                      {"half_conversion", c.converts_half_exactly},
                                      {"images", c.images}}) {
    if (offered) features += text(' ', name);
  }
  return text(d.id, ' ', tuning::in_quotes(d.name), "\n  driver ", tuning::in_quotes(d.driver), ", vendor ", d.vendor,
              d.architecture.empty() ? "" : " ", d.architecture, "\n  ", c.compute_units,
              " compute units, workgroups to ", c.max_workgroup_size, ", subgroups of ", c.subgroup_size, ", ",
              c.shared_bytes >> 10, " KiB shared\n  ", d.memory_bytes >> 20, " MiB, bindings to ",
              c.max_binding_bytes >> 20, " MiB\n  features:", features,
              "\n  table: ", tuning::has_measured_rows(tuning::embedded_sections(&d)) ? "measured" : "defaults", '\n');
}

template <class T, class Op>
benchmark_subject flat_subject(const Op& op) {
  return {&detail::whole_reduction().general(), op.template bind<T>().op, detail::scalar_of<T>};
}

/// Each family's own case, and the flat kernel with the other common sizes of element and state.
std::map<std::string, benchmark_subject> known_subjects() {
  std::map<std::string, benchmark_subject> all{{"flat-half", flat_subject<half>(op::sum)},
                                               {"flat-double", flat_subject<double>(op::sum)},
                                               {"flat-argmax", flat_subject<float>(op::argmax)},
                                               {"flat-moments", flat_subject<float>(op::moments)}};
  for (const detail::family* family : detail::every_family()) all.insert({text(to_string(family->name)), {family}});
  return all;
}

/// The first call's time includes whatever the environment's cache and tuning mode leave for it to do.
int time_first_call(const std::string& name) {
  const double began = tuning::steady_seconds();
  const device dev(name);
  const double opened = tuning::steady_seconds();
  const buffer<float> ones(dev, std::vector<float>(1 << 24, 1));
  const bool filled = ones.slice(0, 1).read()[0] == 1;
  const double called = tuning::steady_seconds();
  const float total = sum(ones);
  const double returned = tuning::steady_seconds();
  if (!filled || total != 1 << 24) throw std::runtime_error("the sum is wrong");
  print(text(dev.info().id, ": opening took ", fixed(1e3 * (opened - began), 0), " ms, the first sum of 2^24 floats ",
             fixed(1e3 * (returned - called), 1), " ms\n"));
  return 0;
}

std::string load(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

int merge_into(const std::string& header, const std::vector<std::string>& files) {
  std::vector<tuning::section> table = rows_in_header(load(header));
  for (const std::string& path : files) {
    try {
      merge(table, tuning::read_table(load(path)));
    } catch (const error& bad) {
      throw std::runtime_error(path + ": " + bad.what());
    }
  }
  save(header, table_header(table));
  return 0;
}

class tuner {
 public:
  explicit tuner(const std::string& name)
      : options_(detail::with_environment({.tune = tune_mode::off})),
        device_(name, options_),
        engine_(*detail::internals::of(device_)),
        no_disk_("", device_.info(), warn),
        verifier_(engine_.driver(), engine_.capabilities(), no_disk_, {}, warn) {
    if (device_.info().backend == "host") throw std::invalid_argument("the host device has no kernels to tune");
  }

  const device_info& info() const { return device_.info(); }
  bool has_doubles() const { return device_.supports<double>(); }
  bool runs(const detail::family& family) const { return family.runs_on(engine_.capabilities()); }

  std::vector<tuning::row> search(const std::string& label, const benchmark_subject& subject, double seconds) {
    detail::device_benchmark benchmark(engine_.driver(), verifier_, subject);
    tuning::search_terms terms = benchmark.terms(options_);
    terms.budget_seconds = seconds;
    terms.rules = {.rounds = 9, .least_gain = 0.004};
    terms.on_progress = [&](const tune_progress& p) { draw_bar(label, p.seconds_spent / seconds, p.candidates_tried); };
    std::vector<tuning::row> rows;
    std::string times;
    for (const auto& won :
         tuning::search(benchmark, terms).run(benchmark.defaults(tuning::embedded_sections(&info())))) {
      rows.push_back(benchmark.row_for(won));
      times += text(' ', fixed(1e6 * won.seconds, 1));
    }
    std::fprintf(stderr, ", us a call by size class:%s\n", times.c_str());
    return rows;
  }

  /// Prints, as comments, how the settings that a call would get now compare with the best.
  std::vector<tuning::row> exhaust(const std::string& label, const benchmark_subject& subject, double seconds,
                                   bool coarse) {
    detail::device_benchmark benchmark(engine_.driver(), verifier_, subject);
    const std::vector<settings> wanted =
        grid(benchmark, engine_.capabilities(), info().kind == device_kind::cpu, coarse);
    const std::vector<settings> kernels =
        prepare_all(benchmark, verifier_, wanted, tuning::steady_seconds() + seconds, [&](std::size_t done) {
          draw_bar(label, static_cast<double>(done) / static_cast<double>(wanted.size()), done);
        });
    std::fputc('\n', stderr);
    print(text("# ", label, ": ", kernels.size(), " of ", wanted.size(), " kernels built in time\n",
               "# | Input KiB | Source | Chosen us | Best us | Slower by |\n# |---|---|---|---|---|\n"));
    detail::chooser chooser(engine_.driver(), engine_.capabilities(), options_);
    std::vector<tuning::row> rows;
    for (const tuning::standing& start : benchmark.defaults({})) {
      detail::request work = benchmark.work();
      work.input_bytes = benchmark.bytes_at(start.size);
      const detail::chosen_kernels chosen = chooser.choose(work, {});
      const settings in_force = benchmark.prepare(chosen.kernels->lowered).value();
      const auto [ours, best] = compare_with_all(benchmark, start.size, in_force, kernels);
      print("# " +
            markdown_row({text(work.input_bytes >> 10), text(to_string(chosen.source)), fixed(1e6 * ours.median(), 2),
                          fixed(1e6 * best.median(), 2), fixed(100 * (ours.median() / best.median() - 1), 1) + "%"}));
      rows.push_back(benchmark.row_for({start.size, best.settings}));
    }
    return rows;
  }

  /// Writes the file anew at each step, so that if the driver crashes it says where. True if nothing failed.
  bool report(const std::string& path, const tuning::selector& devices, const labelled_subjects& subjects,
              double seconds) {
    std::string content =
        tuning::write_table({}) + as_comments(describe_device(device_)) + tuning::write_section({devices});
    const auto begin = [&](const std::string& step) { save(path, content + as_comments("Stopped while " + step)); };
    device_report findings(engine_.driver(), engine_.capabilities());
    begin("timing a copy");
    content += findings.time_copy(subjects.front().second.most_bytes);
    for (const auto& [label, subject] : subjects) {
      std::vector<tuning::row> rows;
      begin("tuning " + label);
      content +=
          "\n" + findings.attempt(label, [&, &name = label, &what = subject] { rows = search(name, what, seconds); });
      content += lines_of(rows);
      for (const strategy each : {strategy::shared_memory, strategy::hybrid, strategy::workgroup}) {
        begin(text("checking ", label, " under ", to_string(each)));
        content +=
            findings.check(label, subject, each, rows.empty() ? std::nullopt : std::optional(rows.back().settings));
      }
    }
    const std::string summary = text(findings.passed(), " passed, ", findings.failed(), " failed\n");
    save(path, content + "\n" + as_comments(summary));
    print(text("Written to ", path, ".\n", summary));
    return findings.failed() == 0;
  }

 private:
  static void warn(const std::string& line) { std::fprintf(stderr, "\n%s\n", line.c_str()); }

  device_options options_;
  device device_;
  detail::device_engine& engine_;
  tuning::disk_cache no_disk_;
  detail::kernel_verifier verifier_;
};

int tune_main(arguments& given) {
  const auto subjects = known_subjects();
  std::string names;
  for (const auto& [name, subject] : subjects) names += (names.empty() ? "" : ",") + name;

  const bool list = given.flag("--list", "List the devices and their capabilities");
  const bool first_call = given.flag("--first-call", "Time the first sum, under WAVEFOLD_CACHE_DIR and WAVEFOLD_TUNE");
  const bool exhaustive =
      given.flag("--exhaustive", "Try a whole grid, and compare the settings in force with its best");
  const std::string report =
      given.text("--report", "", "Tune, check and time every family and strategy, into this file");
  const bool fine = given.flag("--fine", "Add the tree's form and the hybrid's order and width to the grid");
  const std::string name = given.text("--device", "", "An id, a back end, or opencl:<part of a name>");
  const std::string wanted = given.text("--kernels", exhaustive ? "flat" : names, "What to tune");
  const double seconds =
      given.number("--seconds", exhaustive ? 24.0 : 4.0, "For each of those; with --exhaustive, for its builds");
  const auto most_mib = given.number("--most-mib", 1024U, "The largest input");
  const std::string driver =
      given.text("--driver", "", "Make the rows hold for every CPU under a driver with this in its name");
  const std::vector<std::string> files = given.texts("--merge", "Merge a file of rows into the table; may be repeated");
  const std::string header = given.text("--header", "include/wavefold/tuning/table_rows.hpp", "What --merge rewrites");
  given.finish();
  if (!(seconds > 0) || most_mib == 0) throw std::invalid_argument("--seconds and --most-mib must be positive");
  if (exhaustive && !report.empty()) throw std::invalid_argument("--report and --exhaustive are two separate runs");
  labelled_subjects chosen;
  for (const std::string& label : split(wanted, ',')) {
    if (!subjects.contains(label))
      throw std::invalid_argument("--kernels has '" + label + "'; the choices are " + names);
    chosen.emplace_back(label, subjects.at(label)).second.most_bytes = std::uint64_t{most_mib} << 20;
  }

  if (!files.empty()) return merge_into(header, files);
  if (first_call) return time_first_call(name);
  if (list) {
    for (const device_info& d : list_devices()) print(describe_device(device(d.id)));
    return 0;
  }
  tuner tuned(name);
  if (!tuned.has_doubles())
    std::erase_if(chosen, [](const auto& entry) { return entry.second.type == detail::scalar::float64; });
  std::erase_if(chosen, [&](const auto& entry) { return !tuned.runs(*entry.second.family); });
  if (chosen.empty()) throw std::invalid_argument("--kernels names nothing that this device can run");
  tuning::selector devices{.backend = tuned.info().backend, .name = tuned.info().name};
  if (!driver.empty()) devices = {.backend = devices.backend, .kind = "cpu", .driver = driver};
  if (devices.closeness(tuned.info()) == 0)
    throw std::invalid_argument("--driver must be part of a CPU device's driver; this one's is " + tuned.info().driver);
  if (!report.empty()) return tuned.report(report, devices, chosen, seconds) ? 0 : 1;
  print(text(tuning::write_table({}), "# Measured with the driver ", tuning::in_quotes(tuned.info().driver), '\n',
             tuning::write_section({devices})));
  for (const auto& [label, subject] : chosen) {
    const auto rows =
        exhaustive ? tuned.exhaust(label, subject, seconds, !fine) : tuned.search(label, subject, seconds);
    print(lines_of(rows));
  }
  return 0;
}

}  // namespace
}  // namespace wavefold::bench

int main(int argc, char** argv) {
  return wavefold::bench::run_tool(argc, argv,
                                   "Tunes a device, and prints rows that are ready to import or contribute.",
                                   wavefold::bench::tune_main);
}
