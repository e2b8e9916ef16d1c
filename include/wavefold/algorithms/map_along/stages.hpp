// Records the lambda of `map_along`, and sorts its calls of `across` into stages.
#pragma once

#include <algorithm>
#include <numeric>

#include "wavefold/api/along.hpp"
#include "wavefold/ir/dependence.hpp"
#include "wavefold/ir/tracer.hpp"
#include "wavefold/ops/fewer_fields.hpp"
#include "wavefold/ops/fuse.hpp"

namespace wavefold::detail {

/// A run of the lambda. Each call of `across` keeps its value, and its results are unknowns.
class row_recording : immovable {
 public:
  /// The one whose lambda this thread is running, if any.
  static row_recording*& current() {
    thread_local row_recording* innermost = nullptr;
    return innermost;
  }

  explicit row_recording(const any_lambda& lambda) {
    const activation active(this);
    done.run(lambda, lambda.results);
  }

  bool owns(const any_term& term) const { return term.owner == nullptr || term.owner == &done; }

  void add(std::span<const any_term> value, const reducer_ptr& op, any_term* result) {
    for (const any_term& term : value) done.keep(term, term.type);
    for (const scalar field : op->results) {
      for (u32 part = 0; part < ir::parts_of(field); ++part) *result++ = done.unknown(part_of(field));
    }
    operators.push_back(op);
  }

  ir::recording done;
  std::vector<reducer_ptr> operators;

 private:
  struct activation : immovable {
    explicit activation(row_recording* inner) : outer(std::exchange(current(), inner)) {}
    ~activation() { current() = outer; }
    row_recording* outer;
  };
};

WAVEFOLD_ENGINE_ENTRY void trace_across(std::span<const any_term> value, const reducer_ptr& op, any_term* result) {
  row_recording* const run = row_recording::current();
  if (run == nullptr || !std::ranges::all_of(value, [&](const any_term& term) { return run->owns(term); }))
    fail(errc::invalid_argument, "wf::across needs rows; write wf::map_along(lambda, wf::axes{...}, inputs...)");
  run->add(value, op, result);
}

/// What one stage reduces, or last of all what the lambda gives.
struct row_step {
  std::vector<std::size_t> results;     ///< Of the traced function.
  std::vector<std::size_t> parameters;  ///< Which of its parameters each part of the inputs and earlier stages is.
  reducer_ptr op;
};

class stage_finder {
 public:
  stage_finder(const row_recording& run, scalar_list parameter_types) {
    ir::builder b;
    ir::expansion expanded(run.done, b);
    ir::values unknowns = ir::parameters_of(b, parameter_types);
    known_parameters_.resize(parameters_ = unknowns.size());
    std::iota(known_parameters_.begin(), known_parameters_.end(), 0);
    for (const reducer_ptr& op : run.operators) unknowns = results_of(b, expanded.resume(unknowns), op);
    ir::values all = expanded.resume(unknowns);
    result_parts_ = all.size();
    for (reduction& r : reductions_) {
      r.first_result = all.size();
      all.insert(all.end(), r.parts.begin(), r.parts.end());
    }
    traced = b.finish(all);
    find_used_fields();
    find_stages();
    for (const std::vector<const reduction*>& stage : stages_) add_step(stage);
    row_step& last = steps.emplace_back(row_step{std::vector<std::size_t>(result_parts_), known_parameters_, nullptr});
    std::iota(last.results.begin(), last.results.end(), 0);
  }

  /// From the members' parts and those of each reduction's result, to the lambda's and those that each reduces.
  ir::function traced;
  std::vector<row_step> steps;

 private:
  /// One call of `across`.
  struct reduction {
    reducer_ptr op;
    ir::values parts, result;
    std::size_t first_parameter;
    std::size_t first_result = 0;   ///< Where `traced` gives its parts.
    std::vector<char> behind = {};  ///< The parameters that its parts depend on. Empty if nothing uses its result.
    std::size_t stage = 0;
  };

  /// They are new parameters, unless the same was reduced before.
  ir::values results_of(ir::builder& b, const ir::values& parts, const reducer_ptr& op) {
    const auto found = std::ranges::find_if(reductions_, [&](const reduction& earlier) {
      return earlier.op->key == op->key && std::ranges::equal(earlier.parts, parts, {}, &ir::value::id, &ir::value::id);
    });
    if (found != reductions_.end()) return found->result;
    reductions_.push_back({op, parts, ir::parameters_of(b, op->results), parameters_});
    parameters_ += reductions_.back().result.size();
    return reductions_.back().result;
  }

  static bool any_of(const std::vector<char>& flags, std::size_t first, std::size_t count) {
    return std::ranges::count(std::span(flags).subspan(first, count), 1) != 0;
  }
  static bool any_result_of(const reduction& r, const std::vector<char>& flags) {
    return any_of(flags, r.first_parameter, r.result.size());
  }

  void find_used_fields() {
    const std::span<const ir::id> results = traced.results;
    is_used_ = ir::parameters_behind(traced, results.first(result_parts_));
    for (auto r = reductions_.rbegin(); r != reductions_.rend(); ++r) {
      if (!any_result_of(*r, is_used_)) continue;
      r->behind = ir::parameters_behind(traced, results.subspan(r->first_result, r->parts.size()));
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

  void add_step(std::span<const reduction* const> stage) {
    row_step& next = steps.emplace_back(row_step{{}, known_parameters_, nullptr});
    for (const reduction* r : stage) {
      for (std::size_t i = 0; i < r->parts.size(); ++i) next.results.push_back(r->first_result + i);
    }
    next.op = operator_for(stage);
  }

  std::size_t parameters_ = 0, result_parts_ = 0;
  std::vector<reduction> reductions_;
  std::vector<char> is_used_;
  std::vector<std::vector<const reduction*>> stages_;
  std::vector<std::size_t> known_parameters_;
};

}  // namespace wavefold::detail
