// The kernels for windows: the totals of runs, or the windows themselves, each over the input or over states.
#pragma once

#include "wavefold/algorithms/windows/team.hpp"
#include "wavefold/kernels/load.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail::kernels {

/// States in the temporary: a plane for each word, in which rows interleave as they do in the input.
template <class Word>
struct state_planes {
  Word first, length;
};

template <class Word>
struct window_arguments {
  window_teams<Word> teams;
  Word begin;  ///< Of the first window or total. It wraps if that lies in the padding.
  Word width, starts, step;
  Word totals_in_middle;  ///< The runs of elements that come from states.
  Word middle_states;     ///< The states that stand for them.
  state_planes<Word> from, middles, to;
  std::array<Word, max_bindings> sink_steps;
};

enum class window_pass { totals, windows };

class windows_kernel : context {
 public:
  windows_kernel(const windows_spec& what, window_pass pass)
      : context(what, pass == window_pass::windows && !what.reads_states ? what.op->results.size() : 0),
        own_(what),
        op_(*what.op),
        pass_(pass),
        run_(what.reads_states ? what.runs.of_states : what.runs.of_elements),
        a_(declare_arguments<window_arguments>()),
        states_(what.windows.is_wide ? bind(sinks.empty() ? ir::access::write : ir::access::read) : ir::buffer{}),
        team_(*this, a_.teams, run_, what.is_staged) {}

  generated_kernel generate() {
    team_.for_each_task([&](const window_task& task) {
      task_ = task;
      kept_ = kept_coordinates(task.outer * a_.teams.columns + task.column);
      if (pass_ == window_pass::windows) return slide();
      const values total = lift(items_of(fetch(b.word(0)), b.word(0), b.word(run_)));
      ir::when(task.is_wanted && task.run < a_.teams.runs, [&] { store_state(task.run, ir::to_words(total)); });
    });
    return finish(0, team_.shared_words());
  }

 private:
  void slide() {
    const value start = b.word(0), whole = b.word(run_);
    // Elements are in flight while the middle is combined. States would take too many registers.
    values suffix = spec.reads_states ? middle() : values{}, prefix;
    const batch fetched_head = fetch(start), fetched_tail = fetch(a_.width);
    if (!spec.reads_states) suffix = middle();
    const batch head = items_of(fetched_head, start, whole), tail = items_of(fetched_tail, a_.width, whole);
    if (op_.is_compensated && !op_.ordered && !op_.indexed && !spec.reads_states)
      return slide_batch(suffix, head, tail);
    std::vector<values> found(run_);
    for (u32 j = run_; j-- > 0;) found[j] = suffix = op_.combine(lift({head[j]}), suffix);
    for (u32 j = 1; j < run_; ++j) {
      prefix = j == 1 ? lift({tail[0]}) : op_.combine(prefix, lift({tail[j - 1]}));
      found[j] = op_.combine(found[j], prefix);
    }
    spec.reads_states ? write_states(found) : write_results(found);
  }

  /// A compensated `combine` is slow. So each window lifts the head with one more of the tail's elements in place of
  /// its own. That changes one path through the lift's tree of additions, and the builder shares the rest.
  void slide_batch(const values& middle, batch items, const batch& tail) {
    std::vector<values> found;
    for (u32 j = 0; j < run_; ++j) {
      found.push_back(op_.combine(middle, op_.lift(items)));
      items[j] = tail[j];
    }
    write_results(found);
  }

  values middle() {
    const ir::variables state(op_.identity(b));
    value first = b.word(run_);
    if (own_.windows.is_wide) {
      const value run = ir::lesser(task_.run, a_.teams.runs - 1);
      ir::loop(b.word(0), a_.middle_states, 1,
               [&](value i) { state.set(op_.combine(state.get(), load_state_at(a_.middles, run + i))); });
      first = first + a_.totals_in_middle * run_;
    }
    ir::loop(first, a_.width, run_, [&](value offset) {
      state.set(op_.combine(state.get(), lift(items_of(fetch(offset), offset, a_.width - offset))));
    });
    return state.get();
  }

  value length() const { return spec.reads_states ? a_.from.length : g.length; }
  values lift(const batch& items) const { return spec.reads_states ? combine_items(op_, items) : op_.lift(items); }

  /// This lane's share of the elements that lie `offset` after its team's runs. A place outside the row reads the last.
  batch fetch(value offset) {
    batch items;
    for (u32 j = 0; j < run_; ++j) {
      const value at = ir::lesser(a_.begin + offset + team_.shared_place(task_, j), length() - 1);
      values parts = spec.reads_states ? load_state_at(a_.from, at) : values{};
      for (std::size_t i = 0; i < operands.size(); ++i) {
        const addressing<value>& place = g.operands[i];
        const value address = step_along(place.first, kept_, place.kept_steps) + at * place.reduced_steps[0];
        for (const value part : load_element(*this, i, address, parts)) parts.push_back(part);
      }
      items.push_back({std::move(parts), b.truth(true), at});
    }
    return items;
  }

  /// The elements that lie `offset` after this lane's own run. Only the first `count` may be valid.
  batch items_of(batch items, value offset, value count) {
    const bool is_guarded = spec.map && spec.map->is_guarded;
    std::vector<values> words;
    for (item& i : items) {
      i = through_map(spec.map.get(), std::move(i));
      if (is_guarded) i.parts.push_back(i.valid);
      words.push_back(ir::to_words(i.parts));
    }
    team_.gather_runs(words);
    for (u32 j = 0; j < run_; ++j) {
      item& i = items[j];
      if (own_.is_staged) i.parts = ir::from_words(i.parts, words[j]);
      i.position = a_.begin + offset + task_.run * run_ + j;
      i.valid = i.position < length() && b.word(j) < count;
      if (!is_guarded) continue;
      i.valid = i.valid && i.parts.back();
      i.parts.pop_back();
    }
    return items;
  }

  value state_address(const state_planes<value>& planes, value at) const {
    return planes.first + (task_.outer * planes.length + at) * a_.teams.columns + task_.column;
  }
  values load_state_at(const state_planes<value>& planes, value at) const {
    return load_state(states_, state_address(planes, at), op_, planes.length * g.outputs);
  }
  void store_state(value at, const values& words) const {
    store_words(states_, state_address(a_.to, at), words, a_.to.length * g.outputs);
  }

  /// Gives `store` the words of each wanted window that falls to this lane, and its number.
  template <std::invocable<value, const values&> Store>
  void write(std::vector<values> words, bool is_stepped, const Store& store) {
    team_.spread_runs(words);
    for (u32 j = 0; j < run_; ++j) {
      const value start = team_.shared_place(task_, j), window = is_stepped ? start / a_.step : start;
      const value is_wanted = task_.is_wanted && start < a_.starts;
      ir::when(is_stepped ? is_wanted && window * a_.step == start : is_wanted, [&] { store(window, words[j]); });
    }
  }

  void write_states(std::vector<values> found) {
    for (values& state : found) state = ir::to_words(state);
    write(std::move(found), false, [&](value at, const values& words) { store_state(at, words); });
  }

  void write_results(const std::vector<values>& found) {
    std::vector<values> words(run_);
    for (u32 j = 0; j < run_; ++j) {
      for (const values& field : finished_fields(op_, op_.indexed ? op_.advance(found[j], origin()) : found[j]))
        words[j].insert(words[j].end(), field.begin(), field.end());
    }
    write(std::move(words), own_.windows.is_stepped, [&](value window, const values& all) {
      auto next = all.begin();
      for (std::size_t i = 0; i < sinks.size(); ++i) {
        const u32 bytes = bytes_of(op_.results[i]);
        const auto first = std::exchange(next, next + (bytes + 3) / 4);
        store_element(sinks[i], sink_address(i, kept_) + window * a_.sink_steps[i], {first, next}, bytes);
      }
    });
  }

  const windows_spec& own_;
  const reducer& op_;
  const window_pass pass_;
  const u32 run_;
  const window_arguments<value> a_;
  const ir::buffer states_;
  window_team team_;
  window_task task_;
  values kept_;
};

}  // namespace wavefold::detail::kernels
