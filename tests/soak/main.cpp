// The soak: seeded random cases against a reference. They come in batches that share an operator, settings and device
// limits, since a kernel takes far longer to build than to run.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "soak/histograms.hpp"
#include "soak/large.hpp"
#include "soak/menu.hpp"
#include "soak/ordered.hpp"
#include "support/arguments.hpp"
#include "support/devices.hpp"
#include "support/trial.hpp"

namespace wavefold::test {
namespace {

using detail::text;
using std::uint64_t;

options draw_options(dice& random) {
  const auto power = [&](unsigned least, unsigned most) { return 1U << (least + random.below(most - least + 1)); };
  const strategy named = random.among({strategy::shared_memory, strategy::hybrid, strategy::workgroup});
  if (random.one_in(4)) return {.strategy = random.one_in(2) ? named : strategy::automatic};
  return {.settings =
              settings{named, power(random.one_in(4) ? 0 : 5, 10), power(2, 6), power(0, 4),
                       random.among({1U, 2U, 3U, 8U, 50U}), random.among({traversal::striped, traversal::contiguous}),
                       random.one_in(2), random.among({hybrid_order::subgroup_first, hybrid_order::subgroup_last}),
                       power(0, 2), random.one_in(2), power(0, 5)}};
}

device_options draw_device_options(dice& random) {
  device_options options{.cache_dir = "", .disable = ""};
  if (random.one_in(3)) return options;
  for (const char* feature : {"subgroups", "shuffles", "subgroup_reduce", "subgroup_size_control", "workgroup_reduce",
                              "int64", "int64", "single_launch", "half_conversion"}) {
    if (random.one_in(7)) *options.disable += text(feature, ',');
  }
  if (random.one_in(4)) options.limits.workgroup_size = random.among({1U, 3U, 12U, 48U, 96U, 128U, 200U});
  if (random.one_in(4)) options.limits.shared_bytes = random.among({1024U, 5000U, 16384U});
  if (random.one_in(4)) options.limits.buffers = random.among({4U, 4U, 5U});
  if (random.one_in(4)) options.limits.binding_bytes = random.among({512U, 1000U, 4096U, 65536U});
  if (random.one_in(4)) options.limits.allocation_bytes = random.among({256U, 3000U, 16384U, 100000U});
  return options;
}

/// The same driver under other limits. Opening it again would take longer than a batch does.
device restricted_copy(const device& opened, const device_options& options) {
  const auto& engine = detail::internals::of(opened);
  return detail::internals::make<device>(
      detail::make_engine({engine, &engine->driver()}, with_defaults(opened.info().id, options)));
}

std::string describe(const options& options, const device_options& on) {
  return text(options.settings ? to_string(*options.settings) : text("strategy=", to_string(options.strategy)),
              "; disable=", *on.disable, " limits: workgroup_size=", on.limits.workgroup_size,
              " shared_bytes=", on.limits.shared_bytes, " buffers=", on.limits.buffers,
              " binding_bytes=", on.limits.binding_bytes, " allocation_bytes=", on.limits.allocation_bytes);
}

struct soak {
  uint64_t seed = 0, first = 0, end = 0, batch = 1;
  unsigned size_bits = 0;
  double seconds = 0;
  bool verbose = false, hostile = false, only_ordered = false;
  std::string name_part;
  std::vector<subject> menu = soak_menu();
  std::vector<ordered_subject> ordered_menu{std::begin(ordered_subjects), std::end(ordered_subjects)};
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::atomic<uint64_t> batches_begun = 0, passed = 0, failed = 0;

  double elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); }
  bool out_of_time() const { return seconds > 0 && elapsed() > seconds; }

  void work(const std::vector<device>& devices) {
    for (uint64_t index = 0; (index = first / batch + batches_begun++) * batch < end && !out_of_time();) {
      run_batch(devices[index % devices.size()], index);
    }
  }

  /// What is drawn depends on the seed and the index alone. What the device must refuse is then taken back.
  void run_batch(const device& opened, uint64_t index) {
    dice random(seed, 2 * index);
    const subject* tested = &menu[random.below(menu.size())];
    while (tested->needs_double() && !opened.supports<double>()) {
      if (tested == menu.data()) return;
      --tested;
    }
    trial_kind kind = trial_kind::draw(random);
    while (tested->takes_two() && kind.grouping >= grouped_by::segments &&
           detail::internals::of(opened)->capabilities().max_buffers < 5) {
      kind = trial_kind::draw(random);
    }
    options options = draw_options(random);
    device_options limits = draw_device_options(random);
    if (limits.limits.buffers == 4 && tested->takes_two() && kind.grouping >= grouped_by::segments)
      limits.limits.buffers = 5;
    if (uint64_t& allocation = limits.limits.allocation_bytes;
        allocation != 0 && kind.grouping >= grouped_by::segments) {
      allocation = std::max<uint64_t>(allocation, 512);
      kind.offset_bytes = allocation / 256 * 256;
    }
    kind.hostile = random.one_in(2) || hostile;
    kind.most_elements = uint64_t{1} << (size_bits - std::min(size_bits, random.among({0U, 2U, 3U, 4U, 4U, 5U})));
    for (const uint64_t piece : {limits.limits.binding_bytes, limits.limits.allocation_bytes}) {
      if (piece != 0) kind.most_elements = std::min(kind.most_elements, 16 * piece / tested->input->bytes);
    }

    if (kind.grouping >= grouped_by::segments && random.one_in(2)) kind.grouping = grouped_by::keys;
    kind.most_keys = 1 + random.below(1 + (kind.most_elements >> random.below(12)));
    const bool counts_bins = kind.grouping == grouped_by::keys && name_part.empty() && random.one_in(4);

    dice choice(~seed, index);
    const bool in_order = only_ordered || (name_part.empty() && choice.one_in(3));
    const ordered_subject& ordered = ordered_menu[choice.below(ordered_menu.size())];

    uint64_t number = std::max(first, index * batch);
    const auto report = [&](const std::string& what) {
      std::puts(text("wavefold-soak --device ", opened.info().id, " --seed ", seed, " --batch ", batch, " --size ",
                     size_bits, hostile ? " --hostile" : "", only_ordered ? " --ordered" : "",
                     name_part.empty() ? "" : text(" --operator '", name_part, "'"), " --case ", number, "  # ", what,
                     "; ", describe(options, limits))
                    .c_str());
      std::fflush(stdout);
    };
    // A kernel that fails its check is replaced without an error, and is worth knowing of.
    limits.on_log = [&](std::string_view line) {
      if (verbose || line.find("struck off") != std::string_view::npos) report(std::string(line));
    };
    try {
      const device dev = restricted_copy(opened, limits);
      // Without shuffles, only the operators that an API has built in can leave shared memory.
      const bool built_in =
          !in_order && tested->operations == std::vector{operation::sum} && tested->input == &type_of<float>;
      strategy& named = options.settings ? options.settings->strategy : options.strategy;
      if (!dev.supports(named) || !(built_in || detail::internals::of(dev)->capabilities().subgroup_shuffle))
        named = strategy::shared_memory;
      for (; in_order && number < std::min(end, (index + 1) * batch) && !out_of_time(); ++number, ++passed) {
        const std::string fault =
            ordered.run(dev, options, seed << 32 ^ index, seed << 32 ^ number, kind.most_elements);
        if (!fault.empty()) throw std::runtime_error(text(ordered.name, ", ", fault));
      }
      if (in_order) return;
      if (verbose)
        report(text(tested->name, " of ", tested->input->name(), " begins at ", static_cast<int>(elapsed()), " s"));
      std::optional<trial> cases;
      if (!counts_bins) cases.emplace(dev, *tested, kind, options, random);
      for (; number < std::min(end, (index + 1) * batch) && !out_of_time(); ++number) {
        const dice own(seed, 2 * number + 1);
        const std::string fault = cases ? cases->run(own) : try_histogram(dev, kind, options, index, own);
        if (!fault.empty()) throw std::runtime_error(fault);
        ++passed;
      }
    } catch (const std::exception& failure) {
      ++failed;
      report(text("FAILED: ", failure.what()));
    }
  }
};

int soak_main(bench::arguments& given) {
  soak run;
  std::vector<std::string> names = given.texts("--device", "A device to use; may be repeated (default all)");
  run.seed = given.number<uint64_t>("--seed", 1, "Picks the cases");
  run.end = given.number<uint64_t>("--cases", 2000, "How many to run, shared among the devices");
  run.seconds = given.number("--seconds", 0.0, "Stop after so long, if not 0");
  run.batch = given.number("--batch", std::clamp<uint64_t>(run.end / 1000, 8, 100), "Cases that share their settings");
  run.size_bits = given.number("--size", run.end < 10000 ? 17U : 20U, "The largest input has 2 to this power elements");
  const std::string only = given.text("--case", "", "Run only the case of this number");
  const auto threads =
      given.number("--threads", std::max(std::thread::hardware_concurrency(), 1U), "Batches run at once");
  const auto copies =
      given.number("--opened", (threads + 3) / 4, "Times that each device is opened, for the threads to share");
  run.hostile = given.flag("--hostile", "Give every batch hostile data, not just half of them");
  run.only_ordered =
      given.flag("--ordered",
                 "Run only scans, compactions, selections, choices, ordered reductions, calls in place and sequences");
  run.name_part =
      given.text("--operator", "", "Run only the operators, or kinds of --ordered, whose names contain this");
  run.verbose = given.flag("--verbose", "Print each batch as it begins");
  const bool large = given.flag("--large", "Instead run the huge inputs and long runs, which need a GPU of 24 GiB");
  const auto shrink = given.number("--shrink", 0U, "Divide the sizes of --large by 2 to this power");
  given.finish();
  if (run.batch == 0 || threads == 0 || copies == 0 || run.size_bits > 28 || shrink > 20) {
    throw std::invalid_argument(
        "--batch, --threads and --opened must be positive, --size at most 28 and --shrink at most 20");
  }
  const auto narrow = [&](auto& menu) {
    std::erase_if(menu,
                  [&](const auto& each) { return std::string(each.name).find(run.name_part) == std::string::npos; });
    if (menu.empty()) throw std::invalid_argument("no operator's name contains " + run.name_part);
  };
  run.only_ordered ? narrow(run.ordered_menu) : narrow(run.menu);
  if (!only.empty()) run.end = (run.first = bench::parse_number<uint64_t>(only, "--case")) + 1;
  if (names.empty()) {
    for (const device& dev : devices()) names.push_back(dev.info().id);
  }

  if (large) {
    int failures = 0;
    for (const std::string& name : names) failures += run_large(name, shrink);
    return failures == 0 ? 0 : 1;
  }
  std::vector<std::vector<device>> opened(copies);
  for (std::vector<device>& each : opened) {
    for (const std::string& name : names) each.push_back(open(name));
  }
  std::vector<std::thread> workers;
  for (unsigned i = 0; i < threads; ++i) workers.emplace_back([&, i] { run.work(opened[i % copies]); });
  for (std::thread& worker : workers) worker.join();
  std::puts(text(run.passed.load(), " cases passed and ", run.failed.load(), " failed in ",
                 static_cast<int>(run.elapsed()), " s")
                .c_str());
  return run.failed == 0 && run.passed != 0 ? 0 : 1;
}

}  // namespace
}  // namespace wavefold::test

int main(int argc, char** argv) {
  return wavefold::bench::run_tool(argc, argv,
                                   "Runs random reductions against a reference. Each failure prints the command that "
                                   "repeats it, and ends its batch.",
                                   wavefold::test::soak_main);
}
