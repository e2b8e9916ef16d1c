// Where a plan's settings come from, when a search runs, and what a broken cache costs.
#include <algorithm>
#include <map>
#include <thread>
#include <wavefold/engine/benchmark.hpp>
#include <wavefold/tuning/table.hpp>

#include "engine/tuning_rig.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::chooser_test {
namespace {

namespace tuning = detail::tuning;

constexpr std::size_t tiny = 1000;
constexpr std::size_t large = 1 << 18;
constexpr std::string_view pinned =
    "\xef\xbb\xbfwavefold-tuning 1\r\ndevice name=\"Test device\"\r\n"
    "flat 4 4 large measured shared_memory 65536 16 4 3 contiguous rolled first 1 1 1\r\n"
    "flat 4 16 large measured shared_memory 8 16 4 5 contiguous rolled first 1 1 1\r\n";

/// Long enough to begin, which is all that these tests need.
device_options searching(tune_mode mode) { return {.tune = mode, .tune_seconds = 0.3}; }

TEST_CASE("the kernels that a search makes for the smallest size can be timed at a larger one") {
  for (const device& real : quick_devices()) {
    detail::device_engine& engine = *detail::internals::of(real);
    const tuning::logger silent = [](const std::string&) {};
    const tuning::disk_cache no_cache("", real.info(), silent);
    detail::kernel_verifier verifier(engine.driver(), engine.capabilities(), no_cache, {}, silent);
    for (const detail::family* family : detail::every_family()) {
      if (!family->runs_on(engine.capabilities())) continue;
      INFO(to_string(family->name));
      detail::device_benchmark benchmark(engine.driver(), verifier, {family});
      const detail::access_pattern& made = benchmark.work().layout;
      const detail::access_pattern larger = family->pattern_of(
          family->space_of(benchmark.timed_call(tuning::size_class::small_input), benchmark.work().op.get()));
      CHECK(std::tuple(made.kept_rank, made.longest_row, made.length_class) ==
            std::tuple(larger.kept_rank, larger.longest_row, larger.length_class));
      if (family->name != kernel_family::select && family->name != kernel_family::short_select) continue;
      const settings wide = benchmark.prepare({.workgroup_size = 128, .loads_in_flight = 1}).value();
      CHECK(benchmark.seconds(wide, tuning::size_class::small_input) < tuning::never);
    }
  }
}

TEST_CASE("an unknown device searches once, on its first large input, and then starts from the cache") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    std::vector<tune_progress> progress;
    device_options options = searching(tune_mode::automatic);
    options.on_progress = [&](const tune_progress& p) { progress.push_back(p); };
    const device first = rig.open(options);
    CHECK(report_for(first, tiny).source == settings_source::nearest_default);
    CHECK(progress.empty());
    const plan_report found = report_for(first, large);
    CHECK(found.source == settings_source::search);
    CHECK(rig.logged("source=search"));
    REQUIRE_FALSE(progress.empty());
    CHECK(progress.back().seconds_allowed == 0.3);
    CHECK(report_for(first, tiny, {.settings = found.settings}).source == settings_source::caller);

    progress.clear();
    const device second = rig.open(options);
    CHECK(report_for(second, large).source == settings_source::cache);
    CHECK(report_for(second, large).settings == found.settings);
    CHECK(sum_of_ones(second, large) == large);
    CHECK(progress.empty());
    CHECK(rig.driver->launches == 0);
    CHECK(rig.driver->compiled == 0);
    CHECK(report_for(rig.open(searching(tune_mode::force)), large).source == settings_source::search);
  }
}

TEST_CASE("a device that the table knows searches only when forced, and none searches with tuning off") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const device off = rig.open(searching(tune_mode::off));
    off.tune();
    CHECK(report_for(off, large).source == settings_source::nearest_default);
    CHECK_FALSE(rig.logged("searching"));

    rig.driver->described.driver = "llvmpipe";
    rig.driver->described.kind = device_kind::cpu;
    const device known = rig.open(searching(tune_mode::automatic));
    CHECK(report_for(known, large).source == settings_source::table);
    CHECK_FALSE(rig.logged("searching"));
    CHECK(report_for(rig.open(searching(tune_mode::force)), large).source == settings_source::search);
  }
}

TEST_CASE("tuning ahead of time searches every family, and its export serves another machine") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const device tuned = rig.open({.tune = tune_mode::automatic, .tune_seconds = 0.1});
    tuned.tune();
    const std::string table = tuned.export_tuning();
    for (const auto& [family, name, algorithm] : detail::kernel_families)
      CHECK(tuning::nearest_row(tuning::read_table(table).at(0).rows, {family}) != nullptr);

    tuning_rig elsewhere(real);
    elsewhere.driver->described.driver = "Test driver 2";
    const device shipped = elsewhere.open(searching(tune_mode::automatic));
    shipped.import_tuning(table);
    CHECK(report_for(shipped, large).settings == report_for(tuned, large).settings);
    CHECK(shipped.export_tuning() == table);
    CHECK_FALSE(elsewhere.logged("searching"));
  }
}

TEST_CASE("imported rows are clamped, borrowed by state size, and kept when a later import fails") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const device dev = rig.open({.limits = {.workgroup_size = 12}});
    CHECK(report_for(dev, tiny).source == settings_source::nearest_default);
    dev.import_tuning(pinned);
    const auto failure = failure_of([&] { dev.import_tuning("wavefold-tuning 1\ndevice\nflat 4 4 vast"); });
    REQUIRE(failure);
    CHECK(failure->code() == errc::bad_table);
    CHECK(report_for(dev, tiny).source == settings_source::cache);
    CHECK(report_for(dev, tiny).settings.groups_per_unit == 3);
    CHECK(report_for(dev, tiny).workgroup_size == 8);
    CHECK(plan(buffer<float>(dev, tiny), op::fuse(op::sum, op::min, op::max, op::norm1))
              .report()
              .settings.groups_per_unit == 5);
  }
}

TEST_CASE("a measured row spares its own family the search, and no other") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const device dev = rig.open(searching(tune_mode::automatic));
    dev.import_tuning(pinned);
    CHECK(sum_of_ones(dev, large) == large);
    CHECK_FALSE(rig.logged("searching"));
    sum(buffer<float>(dev, large).reshape({512, 512}), axes{0});
    CHECK(rig.logged("searching for the settings of the columns kernels"));
  }
}

TEST_CASE("a row of a later release is skipped and logged, and the others serve") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const device dev = rig.open();
    dev.import_tuning(pinned);
    dev.import_tuning(dev.export_tuning() + "sort size=large radix_bits=8\n");
    CHECK(rig.logged("does not understand: sort size=large"));
    CHECK(report_for(dev, tiny).settings.groups_per_unit == 3);
  }
}

TEST_CASE("with subgroups but no shuffles, as on ROCm, rows get shared memory unless the hybrid is named") {
  for (const device& real : quick_devices()) {
    if (!real.supports(strategy::hybrid)) return skip("no subgroups to restrict");
    const auto driver = std::make_shared<watched_driver>(real);
    driver->claims.subgroup_shuffle = false;
    const device dev = open_through(driver);
    dev.import_tuning("wavefold-tuning 1\ndevice\nany 4 4 large measured hybrid 32 16 4 4 striped rolled first 1 1 1");
    const view<float> m = buffer(dev, std::vector<float>(large, 1)).reshape({256, 1024});
    CHECK(plan(m, op::sum).report().strategy == strategy::hybrid);
    CHECK(plan(m, op::sum, axes{1}).report().strategy == strategy::shared_memory);
    CHECK(sum(m, axes{1}, {.strategy = strategy::hybrid}).read() == std::vector<float>(256, 1024));
  }
}

TEST_CASE("the manual's way to ship settings works") {
  namespace wf = wavefold;
  for (const device& shared : devices()) {
    if (builds_slowly(shared)) {
      skip("this needs a device that builds kernels quickly");
      continue;
    }
    const std::string id = shared.info().id;
    const wf::device tuned(id, {.cache_dir = "", .tune_seconds = 0.05});
    tuned.tune();
    const std::string table = tuned.export_tuning();

    const wf::device shipped(id, {.cache_dir = "", .tune = wf::tune_mode::off});
    shipped.import_tuning(table);
    CHECK(shipped.export_tuning() == table);
    CHECK(table.find(tuning::in_quotes(shared.info().name)) != std::string::npos);
  }
}

TEST_CASE("a budget that is not a number of seconds is refused") {
  for (const double seconds : {-1.0, std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN()})
    CHECK_THROWS_AS(device("host", {.tune_seconds = seconds}), error);
}

TEST_CASE("a cut, flipped or foreign cache costs a build and a check, and is mended") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const std::vector<void (*)(std::string&)> damages{
        [](std::string& file) { file.resize(file.size() / 2); },
        [](std::string& file) { file[file.size() * 2 / 3] ^= 4; },
        [](std::string& file) { file.replace(file.find("driver 1"), 8, "driver 0"); }};
    sum_of_ones(rig.open(), tiny);
    for (const auto damage : damages) {
      for (const auto& path : rig.folder.files()) {
        std::string file = content_of(path);
        damage(file);
        bench::save(path, file);
      }
      CHECK(sum_of_ones(rig.open(), tiny) == tiny);
      CHECK(rig.driver->loaded == 0);
      CHECK(rig.driver->launches > 0);
      CHECK(sum_of_ones(rig.open(), tiny) == tiny);
      CHECK(rig.driver->launches == 0);
    }
  }
}

TEST_CASE("a cache that is read-only, under a file, or nowhere gives the right sum") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    bench::save(rig.folder.path / "file", "");
    std::filesystem::create_directory(rig.folder.path / "locked");
    std::filesystem::permissions(rig.folder.path / "locked",
                                 std::filesystem::perms::owner_read | std::filesystem::perms::owner_exec);
    for (const std::string& place : {rig.folder.name() + "/locked", rig.folder.name() + "/file/cache", std::string()})
      CHECK(sum_of_ones(rig.open({.cache_dir = place}), tiny) == tiny);
    CHECK(rig.folder.files().size() == 2);
  }
}

TEST_CASE("16 devices that start cold on one cache all give the right sum and leave no stray files") {
  for (const device& real : quick_devices()) {
    const temporary_folder folder;
    std::vector<float> sums(16);
    std::vector<std::thread> threads;
    const auto open_on_folder = [&] {
      return detail::internals::make<device>(
          detail::make_engine(std::make_shared<faulty_driver>(real), {.cache_dir = folder.name()}));
    };
    for (float& total : sums) threads.emplace_back([&] { total = sum_of_ones(open_on_folder(), tiny); });
    for (std::thread& thread : threads) thread.join();
    CHECK(std::ranges::count(sums, static_cast<float>(tiny)) == 16);
    CHECK_FALSE(folder.files().empty());
    for (const auto& file : folder.files()) CHECK((file.extension() == ".txt" || file.extension() == ".bin"));
  }
}

TEST_CASE("a cache written under a decimal comma has the same names and text") {
  for (const device& real : quick_devices()) {
    const auto cache_written = [&] {
      tuning_rig rig(real);
      sum_of_ones(rig.open(), tiny);
      std::map<std::string, std::string> files;
      for (const auto& path : rig.folder.files())
        files[path.filename().string()] = path.extension() == ".txt" ? content_of(path) : "";
      return files;
    };
    const auto plain = cache_written();
    const comma_locale changed;
    CHECK((!plain.empty() && cache_written() == plain));
  }
}

}  // namespace
}  // namespace wavefold::test::chooser_test
