// Traces the lambda of `map_along` into its general form: a `map`, whose further operands are deferred reductions.
#pragma once

#include <functional>
#include <optional>

#include "wavefold/algorithms/map_along/stages.hpp"
#include "wavefold/data/choosing.hpp"
#include "wavefold/data/deferred.hpp"

namespace wavefold::detail {

struct row_groups {
  /// The job that reduces an input of the members' shape over each row.
  std::function<job(const input&, const reducer_ptr&)> reduction;
  /// Each entry's row, which is one of `count`. Along axes there is none, since the results broadcast.
  std::optional<input> labels = {};
  scalar label_type = scalar::uint32;
  u64 count = 0;
};

class row_function {
 public:
  explicit row_function(stage_finder found) : traced_(std::move(found.traced)), steps_(std::move(found.steps)) {}

  /// Runs the lambda. Its stages are found only if the device does not remember them.
  static std::shared_ptr<const row_function> of(const any_lambda& lambda,
                                                const std::shared_ptr<device_engine>& device) {
    const row_recording run(lambda);
    memo known("row function");
    known.add(run.done);
    for (const reducer_ptr& op : run.operators) known.add(std::string_view(op->key));
    return known.recall(device, [&] { return row_function(stage_finder(run, lambda.parameters)); });
  }

  std::size_t size() const { return traced_.size(); }

  /// The results of each stage are added to the members in turn.
  input over(std::span<const input> members, const row_groups& groups) const {
    std::vector<input> known;
    known.reserve(members.size() + steps_.size());
    known.assign(members.begin(), members.end());
    for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
      const reducer_ptr& op = steps_[i].op;
      input results = deferred(groups.reduction(results_on(known, i), op), op->results);
      known.push_back(groups.labels ? gathered(results, *groups.labels, groups.label_type) : std::move(results));
    }
    // Even with nothing to reduce, an entry in no row does not count.
    if (steps_.size() == 1 && groups.labels) {
      shape column = groups.count;
      while (column.rank() < joined(known).extents.rank()) column.push_back(1);
      known.push_back(
          gathered(iota_input(groups.labels->device, scalar::uint32, column), *groups.labels, groups.label_type));
    }
    return results_on(known, steps_.size() - 1);
  }

 private:
  /// The parameters that are not known yet are 0.
  input results_on(std::span<const input> known, std::size_t step) const {
    memo same("row results");
    same.add_source(&traced_);
    same.add(step);
    return composed(known, std::move(same), [&](composer& map) {
      const row_step& wanted = steps_[step];
      ir::values arguments, results;
      for (const ir::type t : traced_.last_step().parameters) arguments.push_back(map.b.constant(t, 0));
      for (std::size_t i = 0; i < wanted.parameters.size(); ++i) arguments[wanted.parameters[i]] = map.parts[i];
      const ir::values all = map.b.call(traced_.last_step(), arguments);
      for (const std::size_t index : wanted.results) results.push_back(all[index]);
      return results;
    });
  }

  ir::expression traced_;
  std::vector<row_step> steps_;
};

}  // namespace wavefold::detail
