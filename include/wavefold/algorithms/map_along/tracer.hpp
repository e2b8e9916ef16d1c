// Traces the lambda of `map_along` into its general form: a `map`, whose further operands are deferred reductions.
#pragma once

#include <functional>
#include <numeric>
#include <optional>

#include "wavefold/api/along.hpp"
#include "wavefold/data/choosing.hpp"
#include "wavefold/data/deferred.hpp"
#include "wavefold/ir/dependence.hpp"
#include "wavefold/ops/fewer_fields.hpp"
#include "wavefold/ops/fuse.hpp"

namespace wavefold::detail {

struct row_groups {
  /// The job that reduces an input of the members' shape over each row.
  std::function<job(const input&, const reducer_ptr&)> reduction;
  /// Each entry's row, which is one of `count`. Along axes there is none, since the results broadcast.
  std::optional<input> labels = {};
  scalar label_type = scalar::uint32;
  u64 count = 0;
};

class row_tracer : immovable {
 public:
  /// The one whose lambda this thread is running, if any.
  static row_tracer*& current() {
    thread_local row_tracer* innermost = nullptr;
    return innermost;
  }

  explicit row_tracer(const any_lambda& lambda) {
    const activation active(this);
    ir::values parts;
    for (const scalar part : ir::parts_of(lambda.parameters)) parts.push_back(b_.parameter(ir::type_of(part)));
    parameters_ = member_parts_ = parts.size();
    ir::values all = ir::run(b_, lambda, parts, lambda.results);
    result_parts_ = all.size();
    for (reduction& r : reductions_) {
      r.first_result = all.size();
      all.insert(all.end(), r.parts.begin(), r.parts.end());
    }
    traced_ = b_.finish(all);
    find_used_fields();
    find_stages();
  }

  bool owns(const any_term& term) const { return term.owner == nullptr || term.owner == &b_; }

  /// The parts of the result become new parameters, unless the same was reduced before.
  void add(std::span<const any_term> value, const reducer_ptr& op, any_term* result) {
    reduction next{op, {}, {}, parameters_};
    for (const any_term& term : value) next.parts.push_back(ir::value_of(b_, term, term.type));
    auto found = std::ranges::find_if(reductions_, [&](const reduction& earlier) {
      return earlier.op->key == op->key &&
             std::ranges::equal(earlier.parts, next.parts, {}, &ir::value::id, &ir::value::id);
    });
    if (found == reductions_.end()) {
      for (const scalar part : ir::parts_of(op->results))
        next.result.push_back({part, &b_, b_.parameter(ir::type_of(part)).id});
      parameters_ += next.result.size();
      found = reductions_.insert(found, std::move(next));
    }
    std::ranges::copy(found->result, result);
  }

  /// `known` are the lambda's inputs. The results of each stage are added to them in turn.
  input over(std::vector<input> known, const row_groups& groups) {
    for (std::size_t i = 0; i < member_parts_; ++i) known_parameters_.push_back(i);
    for (const std::vector<const reduction*>& stage : stages_) {
      std::vector<std::size_t> reduced;
      for (const reduction* r : stage) {
        for (std::size_t i = 0; i < r->parts.size(); ++i) reduced.push_back(r->first_result + i);
      }
      const input parts = results_on(known, reduced);
      const reducer_ptr op = operator_for(stage);
      const input results = deferred(groups.reduction(parts, op), op->results);
      known.push_back(groups.labels ? gathered(results, *groups.labels, groups.label_type) : results);
    }
    // Even with nothing to reduce, an entry in no row does not count.
    if (stages_.empty() && groups.labels) {
      shape column = groups.count;
      while (column.rank() < joined(known).extents.rank()) column.push_back(1);
      known.push_back(
          gathered(iota_input(groups.labels->device, scalar::uint32, column), *groups.labels, groups.label_type));
    }
    std::vector<std::size_t> own(result_parts_);
    std::iota(own.begin(), own.end(), 0);
    return results_on(known, own);
  }

 private:
  struct activation : immovable {
    explicit activation(row_tracer* tracer) : outer(std::exchange(current(), tracer)) {}
    ~activation() { current() = outer; }
    row_tracer* outer;
  };

  /// One call of `across`.
  struct reduction {
    reducer_ptr op;
    ir::values parts;
    std::vector<any_term> result;
    std::size_t first_parameter;
    std::size_t first_result = 0;   ///< Where `traced_` gives its parts.
    std::vector<char> behind = {};  ///< The parameters that its parts depend on. Empty if nothing uses its result.
    std::size_t stage = 0;
  };

  static bool any_of(const std::vector<char>& flags, std::size_t first, std::size_t count) {
    return std::ranges::count(std::span(flags).subspan(first, count), 1) != 0;
  }
  static bool any_result_of(const reduction& r, const std::vector<char>& flags) {
    return any_of(flags, r.first_parameter, r.result.size());
  }

  void find_used_fields() {
    const std::span<const ir::id> results = traced_.results;
    is_used_ = ir::parameters_behind(traced_, results.first(result_parts_));
    for (auto r = reductions_.rbegin(); r != reductions_.rend(); ++r) {
      if (!any_result_of(*r, is_used_)) continue;
      r->behind = ir::parameters_behind(traced_, results.subspan(r->first_result, r->parts.size()));
      for (std::size_t i = 0; i < is_used_.size(); ++i) is_used_[i] |= r->behind[i];
    }
  }

  /// Each reduction joins the first stage after those that it depends on. Exact and ordered ones have kernels of their
  /// own, and so stay alone.
  void find_stages() {
    const auto is_alone = [](const reduction& r) { return r.op->exact() != nullptr || r.op->ordered; };
    for (reduction& r : reductions_) {
      if (r.behind.empty()) continue;
      for (const reduction* earlier = reductions_.data(); earlier != &r; ++earlier) {
        if (any_result_of(*earlier, r.behind)) r.stage = std::max(r.stage, earlier->stage + 1);
      }
      while (r.stage < stages_.size() && (is_alone(r) || is_alone(*stages_[r.stage][0]))) ++r.stage;
      if (r.stage == stages_.size()) stages_.emplace_back();
      stages_[r.stage].push_back(&r);
    }
  }

  /// It gives only the fields that are used, and notes their parameters as known.
  reducer_ptr operator_for(std::span<const reduction* const> stage) {
    std::vector<reducer_ptr> members;
    std::vector<u32> part_counts;
    std::vector<bool> is_kept;
    for (const reduction* r : stage) {
      members.push_back(r->op);
      part_counts.push_back(static_cast<u32>(r->parts.size()));
      for (std::size_t field = 0, at = r->first_parameter; field < r->op->results.size(); ++field) {
        const std::size_t end = at + ir::parts_of(r->op->results[field]);
        is_kept.push_back(any_of(is_used_, at, end - at));
        for (; at < end; ++at) {
          if (is_kept.back()) known_parameters_.push_back(at);
        }
      }
    }
    const reducer_ptr all = stage.size() == 1 ? members[0] : make_reducer<fused_reducer>(members, part_counts);
    return std::ranges::count(is_kept, false) == 0 ? all : make_reducer<fewer_fields_reducer>(all, is_kept);
  }

  /// Some results of the traced function, with 0 for the parameters that are not known yet.
  input results_on(std::span<const input> known, std::span<const std::size_t> wanted) {
    composer map(known);
    // The lambda is run for every call, since it may read a global. What it gave is then known by its identity.
    if (!identified_) {
      memo same("row function");
      same.add(traced_);
      identified_ = same.recall(map.device(), [&] { return ir::expression(traced_); });
    }
    memo step("row results");
    step.add_source(identified_.get());
    step.add(wanted.size());
    for (const std::span<const std::size_t> numbers : {wanted, std::span<const std::size_t>(known_parameters_)}) {
      for (const std::size_t number : numbers) step.add(number);
    }
    return map.with_remembered(std::move(step), [&] {
      ir::values arguments, results;
      for (const ir::type t : traced_.parameters) arguments.push_back(map.b.constant(t, 0));
      for (std::size_t i = 0; i < known_parameters_.size(); ++i) arguments[known_parameters_[i]] = map.parts[i];
      const ir::values all = map.b.call(traced_, arguments);
      for (const std::size_t index : wanted) results.push_back(all[index]);
      return results;
    });
  }

  ir::builder b_;
  std::size_t parameters_ = 0, member_parts_ = 0, result_parts_ = 0;
  std::vector<reduction> reductions_;
  /// From the members' parts and those of each reduction's result, to the lambda's and those that each reduces.
  ir::function traced_;
  std::shared_ptr<const ir::expression> identified_;
  std::vector<char> is_used_;
  std::vector<std::vector<const reduction*>> stages_;
  std::vector<std::size_t> known_parameters_;  ///< Which of them each part of the known inputs is.
};

WAVEFOLD_ENGINE_ENTRY void trace_across(std::span<const any_term> value, const reducer_ptr& op, any_term* result) {
  row_tracer* const tracer = row_tracer::current();
  if (tracer == nullptr || !std::ranges::all_of(value, [&](const any_term& term) { return tracer->owns(term); }))
    fail(errc::invalid_argument, "wf::across needs rows; write wf::map_along(lambda, wf::axes{...}, inputs...)");
  tracer->add(value, op, result);
}

}  // namespace wavefold::detail
