// The search for one kernel family's settings in every size class, within a budget of time.
//
// Builds are what it runs out of: at 60 to 115 ms each on NVIDIA, two seconds buy about fifteen. So it changes one
// setting at a time, likeliest gain first; races each kernel that it has paid for in every size class; and sweeps the
// settings that are only launch arguments for free.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "wavefold/core/options.hpp"
#include "wavefold/tuning/race.hpp"

namespace wavefold::detail::tuning {

struct search_terms {
  kernel_family family = {};
  double budget_seconds = 2;
  std::function<double()> clock = {};
  std::function<void(const tune_progress&)> on_progress = {};
  u32 largest_workgroup = 1024;
  race_rules rules = {};
  u32 most_tiles_per_lane = 1;  ///< That a plan of the family can run. With 1 the setting is not swept.
  bool walks_tiles = false;     ///< If not, `tile_width` changes nothing.
};

/// The settings that lead in a size class.
struct standing {
  size_class size = size_class::large;
  wavefold::settings settings = {};
  double seconds = 0;  ///< Of a call. 0 until it has been timed.
};

/// A change that needs a new kernel.
struct change {
  bool moves_data;  ///< It is about bandwidth, which the largest input shows; else about latency.
  void (*apply)(settings&);
};

inline constexpr std::array<change, 16> changes{{
    {true, [](settings& s) { s.tile_width *= 2; }},
    {true, [](settings& s) { s.tile_width /= 2; }},
    {true, [](settings& s) { s.workgroup_size *= 2; }},
    {false, [](settings& s) { s.workgroup_size /= 2; }},
    {true, [](settings& s) { s.loads_in_flight *= 2; }},
    {false, [](settings& s) { s.loads_in_flight /= 2; }},
    {false, [](settings& s) { s.single_launch = !s.single_launch; }},
    {false, [](settings& s) { s = suited_to(strategy::shared_memory, s); }},
    {false, [](settings& s) { s = suited_to(strategy::hybrid, s); }},
    {true, [](settings& s) { s.load_bytes *= 2; }},
    {true, [](settings& s) { s.load_bytes /= 2; }},
    {false, [](settings& s) { s = suited_to(strategy::workgroup, s); }},
    {false, [](settings& s) { s.unrolled_tree = !s.unrolled_tree; }},
    {false, [](settings& s) { s.order = static_cast<hybrid_order>(s.order == hybrid_order::subgroup_first); }},
    {false, [](settings& s) { s.shuffle_divisor = s.shuffle_divisor == 4 ? 1 : 4; }},
    {false, [](settings& s) { s.shuffle_divisor = s.shuffle_divisor == 2 ? 1 : 2; }},
}};

/// The part of the settings that a kernel is built from, less what its strategy ignores.
inline settings kernel_part(settings s) {
  s.groups_per_unit = 1;
  s.traversal = traversal::striped;
  s.tiles_per_lane = 1;
  if (s.strategy != strategy::hybrid) {
    s.order = hybrid_order::subgroup_first;
    s.shuffle_divisor = 1;
  }
  if (s.strategy == strategy::workgroup) s.unrolled_tree = true;
  return s;
}

/// One kernel launched as another is: in the same pattern, with as many invocations on a compute unit.
inline settings launched_like(const settings& model, settings kernel) {
  const u64 invocations = u64{model.groups_per_unit} * model.workgroup_size;
  kernel.groups_per_unit = static_cast<u32>(std::clamp<u64>(invocations / kernel.workgroup_size, 1, 64));
  // On a CPU a workgroup is a thread's task, whatever its size.
  if (model.traversal == traversal::contiguous) kernel.groups_per_unit = model.groups_per_unit;
  kernel.traversal = model.traversal;
  kernel.tiles_per_lane = model.tiles_per_lane;
  return kernel;
}

class search {
 public:
  search(benchmark& subject, search_terms terms)
      : benchmark_(subject), terms_(std::move(terms)), began_(terms_.clock()) {}

  /// `defaults` has one entry for each size class, smallest first. Gives verified settings for the classes that could
  /// be timed within the budget.
  std::vector<standing> run(const std::vector<standing>& defaults) {
    enter(defaults);
    for (standing& s : leaders_) sweep_launches(s);
    // The first pass makes each change once. Later ones make it to every leader, until nothing new is left.
    for (std::size_t pass = 0, known = 0; !leaders_.empty() && (pass < 2 || known != tried_.size()); ++pass) {
      known = tried_.size();
      for (const change& c : changes) {
        const std::size_t telling = c.moves_data ? leaders_.size() - 1 : (leaders_.size() - 1) / 2;
        for (std::size_t i = leaders_.size(); i-- > 0;) {
          if (pass > 0 || i == telling) pursue(c, leaders_[i]);
        }
      }
    }
    report();
    return leaders_;
  }

 private:
  bool out_of_time() const { return terms_.clock() - began_ >= terms_.budget_seconds; }

  void report() const {
    if (!terms_.on_progress) return;
    terms_.on_progress(
        {terms_.family, static_cast<u32>(tried_.size()), terms_.clock() - began_, terms_.budget_seconds});
  }

  /// Times the defaults from the smallest class up, while a race at the next size would be affordable.
  void enter(const std::vector<standing>& defaults) {
    report();
    for (const standing& s : defaults) {
      if (out_of_time() || (!leaders_.empty() && leaders_.back().seconds * 16 > terms_.budget_seconds / 200)) return;
      std::optional<settings> prepared;
      for (const settings& wanted : fallbacks(s.settings, false)) {
        if (prepared || out_of_time()) break;
        prepared = benchmark_.prepare(wanted);
        if (prepared && !benchmark_.verify(*prepared)) prepared.reset();
      }
      if (!prepared) return;
      is_new(*prepared);
      double least = benchmark_.seconds(*prepared, s.size);
      for (int again = 0; again < 3 && !out_of_time(); ++again)
        least = std::min(least, benchmark_.seconds(*prepared, s.size));
      if (least >= never) return;
      leaders_.push_back({s.size, *prepared, least});
    }
  }

  /// Repeats a change for as long as it pays.
  void pursue(const change& c, const standing& leader) {
    for (settings before = {.workgroup_size = 0}; kernel_part(leader.settings) != before && !out_of_time();) {
      before = kernel_part(leader.settings);
      settings wanted = leader.settings;
      c.apply(wanted);
      const bool sensible = wanted.workgroup_size >= 1 && wanted.workgroup_size <= terms_.largest_workgroup &&
                            wanted.load_bytes >= 4 && wanted.load_bytes <= 64 && wanted.loads_in_flight >= 1 &&
                            wanted.loads_in_flight <= 16;
      const bool reshapes_nothing = wanted.tile_width != before.tile_width && !terms_.walks_tiles;
      if (sensible && !reshapes_nothing && is_new(wanted)) try_kernel(wanted);
    }
  }

  void try_kernel(const settings& wanted) {
    const std::optional<settings> prepared = benchmark_.prepare(wanted);
    if (prepared && (kernel_part(*prepared) == kernel_part(wanted) || is_new(*prepared))) {
      for (std::size_t i = leaders_.size(); i-- > 0;) {
        if (challenge(leaders_[i], {launched_like(leaders_[i].settings, *prepared)})) sweep_launches(leaders_[i]);
      }
    }
    report();
  }

  bool is_new(const settings& s) {
    if (std::find(tried_.begin(), tried_.end(), kernel_part(s)) != tried_.end()) return false;
    tried_.push_back(kernel_part(s));
    return true;
  }

  void sweep_launches(standing& leader) {
    const auto sweep = [&](u32 settings::*field, std::initializer_list<u32> values, u32 most) {
      std::vector<settings> others;
      for (const u32 value : values) {
        others.emplace_back(leader.settings).*field = std::min(value, most);
        if (value >= most) break;
      }
      challenge(leader, others);
    };
    settings turned = leader.settings;
    turned.traversal = turned.traversal == traversal::striped ? traversal::contiguous : traversal::striped;
    challenge(leader, {turned});
    sweep(&settings::groups_per_unit, {1, 2, 3, 4, 6, 8, 16, 32, 64}, ~0U);
    if (terms_.most_tiles_per_lane > 1) sweep(&settings::tiles_per_lane, {1, 2, 4, 16, 64}, terms_.most_tiles_per_lane);
  }

  /// Whether the lead changed hands. Only a winner is verified, since most candidates never serve anyone.
  bool challenge(standing& leader, const std::vector<settings>& challengers) {
    std::optional<runner> winner = winner_over(leader, challengers);
    // Among hundreds of races some are won by luck, so a win has to be repeated.
    if (winner) winner = winner_over(leader, {winner->settings});
    if (!winner || !benchmark_.verify(winner->settings)) return false;
    leader = {leader.size, winner->settings, winner->median()};
    return true;
  }

  std::optional<runner> winner_over(standing& leader, const std::vector<settings>& challengers) {
    std::vector<runner> field{{leader.settings}};
    for (const settings& s : challengers) {
      if (s != leader.settings) field.push_back({s});
    }
    race(benchmark_, leader.size, field, terms_.rules, [this] { return out_of_time(); });
    if (field[0].samples.size() >= least_samples) leader.seconds = field[0].median();
    std::optional<runner> best;
    for (const runner& r : field) {
      if (beats(r, field[0], terms_.rules) && (!best || r.median() < best->median())) best = r;
    }
    return best;
  }

  benchmark& benchmark_;
  const search_terms terms_;
  const double began_;
  std::vector<standing> leaders_;
  std::vector<settings> tried_;
};

}  // namespace wavefold::detail::tuning
