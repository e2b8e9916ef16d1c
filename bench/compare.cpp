// wavefold-compare: times the library beside CUB, cuBLAS, CLBlast and Boost.Compute, and judges its speed targets.
#include <fnmatch.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <fstream>
#include <set>

#include "compare/random_case.hpp"
#include "compare/report.hpp"
#include "compare/suites.hpp"
#include "support/arguments.hpp"
#include "support/settings.hpp"

namespace wavefold::bench {
namespace {

struct suite {
  std::string name;
  std::vector<row> rows;
};

std::vector<device> open_devices(const std::vector<std::string>& names) {
  std::vector<device> devices(names.begin(), names.end());
  if (!names.empty()) return devices;
  std::set<std::string> backends;
  for (const device_info& info : list_devices()) {
    if (info.backend != "host") backends.insert(info.backend);
  }
  if (backends.empty()) throw std::runtime_error("no OpenCL or Vulkan device was found; --device host times the host");
  return {backends.begin(), backends.end()};
}

void open_peers(entrants& field) {
  [[maybe_unused]] const auto add = [&](const char* name, peer (*open)(const std::string&)) {
    try {
      field.peers.push_back(open(field.devices.front().info().name));
      return true;
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "%s left out: %s\n", name, failure.what());
      return false;
    }
  };
#ifdef WAVEFOLD_WITH_CUDA
  field.has_cuda = add("CUB and cuBLAS are", open_cuda);
#endif
#ifdef WAVEFOLD_WITH_CLBLAST
  add("CLBlast is", open_clblast);
#endif
#ifdef WAVEFOLD_WITH_BOOST_COMPUTE
  add("Boost.Compute is", open_boost_compute);
#endif
}

/// Each API keeps its own copy of the data, and the largest row has four times the elements.
int size_that_fits(const device_info& info) {
  if (info.kind == device_kind::cpu) return 24;
  return std::clamp(static_cast<int>(std::bit_width(info.memory_bytes / 128)) - 1, 16, full_size);
}

std::string names_of_suites(bool by_default) {
  std::string names;
  for (const named_suite& s : every_suite) {
    if (s.by_default == by_default) names.append(names.empty() ? "" : ",").append(s.name);
  }
  return names;
}

std::vector<suite> make_suites(const std::string& names, const workload& shared) {
  std::vector<suite> suites;
  for (const std::string& name : split(names, ',')) {
    const auto known = std::ranges::find(every_suite, name, &named_suite::name);
    if (known == every_suite.end()) throw std::invalid_argument("no suite is named '" + name + "'; --help lists them");
    suites.push_back({name, known->make(shared)});
  }
  return suites;
}

void keep_matching(std::vector<suite>& suites, const std::string& patterns) {
  const auto is_unwanted = [wanted = split(patterns, ',')](const row& r) {
    return std::ranges::none_of(wanted,
                                [&](const std::string& p) { return fnmatch(p.c_str(), r.name.c_str(), 0) == 0; });
  };
  for (suite& s : suites) std::erase_if(s.rows, is_unwanted);
  std::erase_if(suites, [](const suite& s) { return s.rows.empty(); });
  if (suites.empty()) throw std::invalid_argument("no row matches '" + patterns + "'; --list names them");
}

/// The rows of `candidates` that a target refers to, and that were not chosen.
std::vector<row> missing_baselines(const std::vector<suite>& chosen, const std::vector<suite>& candidates) {
  std::set<std::string> needed;
  for (const suite& s : chosen) {
    for (const row& r : s.rows) {
      for (const target& goal : r.targets) needed.insert(goal.row);
    }
  }
  for (const suite& s : chosen) {
    for (const row& r : s.rows) needed.erase(r.name);
  }
  std::vector<row> rows;
  for (const suite& s : candidates) {
    std::ranges::copy_if(s.rows, std::back_inserter(rows), [&](const row& r) { return needed.erase(r.name) > 0; });
  }
  return rows;
}

struct pytorch_row {
  result timed;
  std::vector<expected_field> answer;  ///< Of a random case.
};

/// Fields are separated by semicolons. Each is a tolerance, a least scale, and then its values.
std::vector<expected_field> parse_answer(const std::string& cell) {
  std::vector<expected_field> fields;
  for (const std::string& numbers : split(cell, ';')) {
    std::vector<double> values;
    for (const std::string& word : split(numbers, ' ')) values.push_back(parse_number<double>(word, "an answer"));
    if (values.size() < 3) throw std::runtime_error("'" + numbers + "' is not a field of an answer");
    fields.push_back({{values.begin() + 2, values.end()}, values[0], values[1]});
  }
  return fields;
}

/// Reads what bench/pytorch.py wrote. Of two lines for one row, the faster counts.
std::map<std::string, pytorch_row> read_pytorch(const std::string& path, int size) {
  std::map<std::string, pytorch_row> rows;
  if (path.empty()) return rows;
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path);
  while (std::getline(file, line)) {
    auto cells = split(line, ',');
    if (cells.size() < 5) throw std::runtime_error("'" + line + "' is not row,size,seconds,spread,error,answer,way");
    cells.resize(7);
    if (parse_number<int>(cells[1], "size") != size) throw std::runtime_error(path + " was timed at another --size");
    const result timed{.row = cells[0],
                       .library = "PyTorch",
                       .variant = cells[6],
                       .queued = {parse_number<double>(cells[2], "seconds"), parse_number<double>(cells[3], "spread")},
                       .error = parse_number<double>(cells[4], "error")};
    result& kept = rows.try_emplace(timed.row, pytorch_row{timed, parse_answer(cells[5])}).first->second.timed;
    if (timed.queued.seconds < kept.queued.seconds) kept = timed;
  }
  return rows;
}

int compare(arguments& given) {
  const auto start = std::chrono::steady_clock::now();
  const auto suite_names =
      given.text("--suites", names_of_suites(true), "Comma list of suites, or " + names_of_suites(false));
  const u64 seed = given.number("--seed", u64{1}, "Draws the cases of the random suite");
  const auto patterns = given.text("--rows", "*", "Comma list of rows, with wildcards, such as 'sum/2^2?,rows/*'");
  const bool list = given.flag("--list", "Name the rows and time nothing");
  const auto device_names = given.texts("--device", "An id or back end; repeatable (default: the best of each)");
  const auto lists = given.texts("--settings", "Also time under \"key=value ...\"; repeatable; key=a,b tries each");
  const bool alone = given.flag("--no-peers", "Time the library alone");
  const auto pytorch_file = given.text("--pytorch", "", "Join the figures that bench/pytorch.py wrote to this file");
  int size = given.number("--size", 0, "Large rows read 2^VALUE floats, 16 to 28; 0 is what suits the device");
  const int rounds = given.number("--rounds", 7, "Turns that each contender gets; 0 only fills the cache of kernels");
  const auto folder = given.text("--out", "build/results", "Folder for compare.md, compare.csv and sum.svg");
  given.finish();
  if (size != 0 && (size < 16 || size > full_size)) throw std::invalid_argument("--size must be 16 to 28");
  if (rounds < 0) throw std::invalid_argument("--rounds must not be negative");
  std::vector<std::string> variations;
  for (const std::string& text : lists) std::ranges::copy(combinations(text), std::back_inserter(variations));

  entrants field{.devices = open_devices(device_names), .rounds = rounds, .alone = alone};
  std::vector<device_info> infos;
  for (const device& dev : field.devices) infos.push_back(dev.info());
  if (size == 0) size = size_that_fits(infos.front());
  workload shared(size);
  shared.seed = seed;
  shared.on_h200 = infos.front().name.find("H200") != std::string::npos;
  std::vector<suite> suites = make_suites(suite_names, shared);
  std::vector<suite> candidates = suites;
  candidates.push_back({"flat", flat_suite(shared)});
  candidates.push_back({"floor", floor_rows(shared)});
  keep_matching(suites, patterns);
  const std::vector<row> baselines = missing_baselines(suites, std::exchange(candidates, {}));
  if (list) {
    for (const suite& s : suites) {
      for (const row& r : s.rows) std::printf("%s\t%s\n", s.name.c_str(), r.name.c_str());
    }
    return 0;
  }

  const auto pytorch = read_pytorch(pytorch_file, size);
  if (!alone) open_peers(field);
  report output(folder, infos, size);
  if (!baselines.empty()) output.begin_suite("baseline");
  for (const row& baseline : baselines) output.add(baseline, race(baseline, field));
  field.settings = variations;
  for (suite& s : suites) {
    output.begin_suite(s.name);
    for (row& waiting : s.rows) {
      row work = std::exchange(waiting, {});  // So that data which no later row needs is freed.
      const auto theirs = pytorch.find(work.name);
      if (theirs != pytorch.end() && !theirs->second.answer.empty())
        work.reference = [&] { return theirs->second.answer; };
      std::vector<result> results = race(work, field);
      if (rounds == 0) continue;
      if (theirs != pytorch.end()) {
        results.push_back(theirs->second.timed);
        results.back().bytes = results.front().bytes;
      }
      output.add(work, results);
    }
  }
  const bool right = rounds == 0 || output.finish();
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  std::printf("Written to %s in %.0f s.\n", folder.c_str(), spent.count());
  return right ? 0 : 1;
}

}  // namespace
}  // namespace wavefold::bench

int main(int argc, char** argv) {
  return wavefold::bench::run_tool(argc, argv,
                                   "Times Wavefold beside its peers on the same data, and checks every answer.",
                                   wavefold::bench::compare);
}
