// The comparison's output: Markdown on the terminal and in a file, CSV, and a plot.
#pragma once

#include <filesystem>

#include "compare/race.hpp"

namespace wavefold::bench {

class report {
 public:
  report(std::filesystem::path folder, std::vector<device_info> devices, int size);

  void begin_suite(const std::string& name);
  /// Prints the row's results and rewrites the files, so that a run cut short loses nothing.
  void add(const row& work, const std::vector<result>& results);
  /// Prints the targets and draws the plot. True if every answer of ours was right.
  bool finish();

 private:
  struct goals {
    std::string row;
    std::vector<target> targets;
    u64 scratch_limit = 0;
    bool on_host = false;
    std::string floor;
    std::vector<budget> budgets;
  };

  void print(const std::string& text);
  const result* fastest(const std::string& row, const std::string& library, const device_info& on, timing how) const;
  std::string verdict(const std::string& row, const target& goal, const device_info& on);
  std::string verdict(const std::string& row, const budget& goal, const device_info& on);
  void print_speed_targets(const std::vector<device_info>& columns, bool on_host);
  void print_scratch_targets();
  /// 0 if the row has none.
  double floor_seconds(const goals& of_row, const result& ours, const device_info& on) const;
  void print_worst(const device_info& on);
  void draw_sums() const;

  std::filesystem::path folder_;
  std::vector<device_info> devices_;
  int size_;
  std::vector<result> results_;
  std::vector<goals> goals_;
  std::string markdown_;
  std::string csv_;
  int met_ = 0;
  int missed_ = 0;
};

}  // namespace wavefold::bench
