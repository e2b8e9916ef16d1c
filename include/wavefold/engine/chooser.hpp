// Picks the settings for a request: the caller's, else imported or cached ones, the table's row for this device, a
// search's, or the nearest default. Whichever they are, they reach the caller only through the verifier.
#pragma once

#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "wavefold/engine/benchmark.hpp"

namespace wavefold::detail {

struct chosen_kernels {
  std::shared_ptr<const kernel_set> kernels;
  settings_source source;
};

/// Safe to call from several threads.
class chooser {
 public:
  /// The options are complete: those left unset have been read from the environment.
  chooser(backend::device& driver, const device_capabilities& capabilities, const device_options& options)
      : driver_(driver),
        capabilities_(capabilities),
        options_(options),
        log_(logger_for(driver.info(), options)),
        table_(tuning::embedded_sections(&driver.info())),
        disk_(has_kernels() ? options.cache_dir.value_or(tuning::user_cache_folder()) : "", as_restricted(), log_),
        learned_(disk_.load()),
        verifier_(driver, capabilities, disk_, std::move(learned_.verdicts), log_, options.dump_dir.value_or("")) {
    if ((std::bit_cast<u64>(options.tune_seconds) >> 52) >= 0x7ff)
      fail(errc::invalid_argument, "device_options::tune_seconds must be a finite number of seconds, 0 or more");
  }

  chosen_kernels choose(const request& work, const options& options) {
    const tuning::workload load{work.family->name, work.element_bytes, work.state_bytes(), work.input_bytes};
    const fallback_policy allowed = options.settings                          ? fallback_policy::same_settings
                                    : options.strategy != strategy::automatic ? fallback_policy::same_strategy
                                                                              : fallback_policy::any_strategy;
    if (allowed == fallback_policy::any_strategy && load.input_bytes >= least_bytes_to_search)
      search_if_due(work.family->searched());
    tuning::choice choice =
        options.settings ? tuning::choice{*options.settings, settings_source::caller} : look_up(load);
    if (work.layout.tiled && !options.settings) {
      choice.settings.tile_width =
          look_up({tile_setter, load.element_bytes, load.state_bytes, load.input_bytes}).settings.tile_width;
    }
    strategy& picked = choice.settings.strategy;
    if (options.strategy != strategy::automatic) {
      if (!options.settings) choice.settings = tuning::suited_to(options.strategy, choice.settings);
      picked = options.strategy;
    } else if (picked == strategy::automatic || (!options.settings && !suits(work, choice.settings))) {
      picked = strategy::shared_memory;
    }
    std::shared_ptr<const kernel_set> built = verifier_.establish(work, choice.settings, allowed);
    log_(text(to_string(load.family), " over ", load.input_bytes, " bytes: source=", to_string(choice.source), ' ',
              to_string(built->lowered)));
    return {std::move(built), choice.source};
  }

  /// Every operator borrows the rows of the family's tuning operator, so that what is learned does not hang on which
  /// call came first.
  void search_if_due(const family& searched) {
    if (!searched.runs_on(capabilities_) || !is_due(searched.name)) return;
    const std::lock_guard alone(searching_);
    if (!is_due(searched.name)) return;
    log_(text("searching for the settings of the ", to_string(searched.name), " kernels"));
    tuning::section found;
    try {
      device_benchmark benchmark(*driver_.private_queue(), verifier_, {&searched});
      for (const tuning::standing& won :
           tuning::search(benchmark, benchmark.terms(options_)).run(benchmark.defaults(table_)))
        found.put(benchmark.row_for(won));
    } catch (const error& failure) {
      // The caller's own work may still fit.
      if (failure.code() != errc::out_of_memory) throw;
      log_(text("the search was given up: ", failure.what()));
    }
    disk_.save(found);
    const std::lock_guard lock(rows_mutex_);
    searched_ |= 1U << static_cast<u32>(searched.name);
    for (const tuning::row& r : found.rows) learned_.put(r);
  }

  /// The rows in force, less the defaults. The driver is not named, so they outlast its updates.
  std::string export_rows() const {
    tuning::section out{{.backend = driver_.info().backend, .name = driver_.info().name}};
    std::vector<tuning::row> in_force;
    const std::lock_guard lock(rows_mutex_);
    for (const named_family& listed : kernel_families) {
      const kernel_family family = listed.family;
      const auto [rows, source] = rows_for(family);
      const tuning::row* nearest = tuning::nearest_row(rows, {family});
      for (const tuning::row& r : rows) {
        if (nearest->family == r.family && (source != settings_source::table || r.origin == tuning::origin::measured))
          in_force.emplace_back(r).family = family;
      }
    }
    out.put_all(in_force);
    return tuning::write_table({&out, 1});
  }

  /// It takes the place of any earlier import. Verdicts are never taken on trust.
  void import_rows(std::string_view content) {
    std::vector<tuning::section> sections = tuning::read_table(content);
    std::erase_if(sections, [&](const tuning::section& s) { return s.devices.closeness(driver_.info()) == 0; });
    if (sections.empty()) log_("the imported table has no rows for this device");
    for (const tuning::section& s : sections) {
      for (const std::string& r : s.skipped_rows)
        log_(text("skipping a row that this release does not understand: ", r));
    }
    const std::lock_guard lock(rows_mutex_);
    imported_ = std::move(sections);
  }

 private:
  /// A smaller input is done in microseconds under any settings.
  static constexpr u64 least_bytes_to_search = 1 << 20;

  static tuning::logger logger_for(const device_info& device, const device_options& options) {
    return [id = device.id, wanted = options.log.value_or(false), sink = options.on_log,
            turn = std::make_shared<std::mutex>()](const std::string& news) {
      if (!wanted) return;
      const std::string line = text("wavefold: ", id, ": ", news);
      const std::lock_guard lock(*turn);
      if (sink) return sink(line);
      std::fprintf(stderr, "%s\n", line.c_str());
    };
  }

  bool suits(const request& work, const settings& tuned) const {
    return kernels::can_run(tuned.strategy, capabilities_, work.op.get()) && work.family->suits(tuned, capabilities_);
  }

  bool has_kernels() const { return driver_.info().backend != "host"; }

  /// What is learned with features switched off must not slow the whole device later, so it gets a file of its own.
  device_info as_restricted() const {
    device_info out = driver_.info();
    if (!options_.disable.value_or("").empty()) out.driver += text(" without ", *options_.disable);
    if (options_.limits.workgroup_size != 0)
      out.driver += text(" with workgroups up to ", capabilities_.max_workgroup_size);
    return out;
  }

  bool was_searched(kernel_family family) const { return (searched_ >> static_cast<u32>(family) & 1) != 0; }

  std::pair<std::span<const tuning::row>, settings_source> rows_for(kernel_family family) const {
    if (const auto rows = tuning::rows_for(imported_, driver_.info(), family); !rows.empty())
      return {rows, settings_source::cache};
    if (tuning::nearest_row(learned_.rows, {family}) != nullptr)
      return {learned_.rows, was_searched(family) ? settings_source::search : settings_source::cache};
    return {tuning::rows_for(table_, driver_.info(), family), settings_source::table};
  }

  tuning::choice look_up(const tuning::workload& load) const {
    const std::lock_guard lock(rows_mutex_);
    const auto [rows, source] = rows_for(load.family);
    if (source == settings_source::table) return tuning::look_up(table_, driver_.info(), load, strategy::automatic);
    return {tuning::nearest_row(rows, load)->settings, source};
  }

  bool is_due(kernel_family family) const {
    const std::lock_guard lock(rows_mutex_);
    if (!has_kernels() || driver_.private_queue() == nullptr || was_searched(family)) return false;
    if (!tuning::rows_for(imported_, driver_.info(), family).empty()) return false;
    if (options_.tune != tune_mode::automatic) return options_.tune == tune_mode::force;
    return !tuning::has_measured_rows(table_, family) && tuning::nearest_row(learned_.rows, {family}) == nullptr;
  }

  backend::device& driver_;
  const device_capabilities& capabilities_;
  const device_options options_;
  const tuning::logger log_;
  const std::vector<tuning::section> table_;
  const tuning::disk_cache disk_;
  tuning::section learned_;
  kernel_verifier verifier_;
  std::vector<tuning::section> imported_;
  u32 searched_ = 0;               ///< A bit for each family.
  mutable std::mutex rows_mutex_;  ///< For `learned_`, `imported_` and `searched_`. It is never held for long.
  std::mutex searching_;           ///< Two searches at once would time each other.
};

}  // namespace wavefold::detail
