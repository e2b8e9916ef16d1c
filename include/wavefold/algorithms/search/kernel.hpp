// Counts, for each query, the elements of a sorted table that come before it. A search tries steps that halve from
// the largest power of two within the table's length, and takes each one that passes only such elements.
#pragma once

#include "wavefold/algorithms/search/spec.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/load.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct search_arguments {
  sharing<Word> tiles;
};

class search_kernel : context {
 public:
  explicit search_kernel(const search_spec& what)
      : context(what, 1), own_(what), a_(declare_arguments<search_arguments>()), lane_(lane_of(*this)) {
    const std::size_t entries = what.probe() + 1;
    length_ = ir::cast(load_element(*this, entries, b.word(0))[0], what.operands[entries].type, scalar::uint32);
    first_step_ = select(length_ == 0, 0, b.word(0x80000000U) >> (leading_zeros(length_) & 31));
  }

  generated_kernel generate() {
    if (own_.cached_levels != 0) fill_cache();
    const share mine = share_of(a_.tiles, group_id(), ir::divide_up(g.outputs, own_.tile_queries()));
    ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
      const value first = tile * own_.tile_queries();
      own_.queries_rise ? search_onwards(first) : search_side_by_side(first + lane_);
    });
    return finish(0, own_.cached_levels != 0 ? own_.cached_words() << own_.cached_levels : 0);
  }

 private:
  /// The parts of a query's operands. One past the end is the last again.
  values query_at(value index) {
    const values place = kept_coordinates(ir::lesser(index, g.outputs - 1));
    values parts;
    for (std::size_t i = 0; i < own_.probe(); ++i)
      append(parts, load_element(*this, i, step_along(g.operands[i].first, place, g.operands[i].kept_steps), parts));
    // What depends on the query alone is then worked out here, and not again in each step.
    b.call(*spec.map, with_element(parts, b.word(0)));
    return parts;
  }

  static void append(values& to, const values& more) { to.insert(to.end(), more.begin(), more.end()); }

  /// Appends the index and the table's operands there. With a `node`, they come from that slot of the cache.
  values with_element(values parts, value index, value node = {}) {
    parts.push_back(index);
    u32 word = 0;
    for (std::size_t i = own_.probe() + 1; i < operands.size(); ++i) {
      values loaded = load_element(*this, i, g.operands[i].first, parts);
      if (node.owner != nullptr && own_.is_cached(i)) {
        values words = ir::to_words(loaded);
        for (value& each : words) each = shared_load(node, word++ << own_.cached_levels);
        loaded = ir::from_words(loaded, words);
      }
      append(parts, loaded);
    }
    return parts;
  }

  /// An index past the table's end is out of the gather's range, and so gives false.
  value is_before(const values& query, value index, value node = {}) {
    return b.call(*spec.map, with_element(query, index, node))[0];
  }

  /// Node 1 holds the first element that is tried, and nodes 2 n and 2 n + 1 those that may follow node n. So the lanes
  /// of a level read neighbouring banks.
  void fill_cache() {
    const values any_query = query_at(b.word(0));
    ir::loop(lane_ + 1, 1U << own_.cached_levels, spec.tuning.workgroup_size, [&](value node) {
      const value level = 31 - leading_zeros(node);
      const values parts =
          with_element(any_query, (2 * (node - (b.word(1) << level)) + 1) * (first_step_ >> level) - 1);
      u32 word = 0;
      for (std::size_t i = 0, at = 0; i < operands.size();
           at += spec.operands[i].kind->parts(spec.operands[i].type), ++i) {
        if (!own_.is_cached(i)) continue;
        for (const value each :
             ir::to_words(std::span(parts).subspan(at, spec.operands[i].kind->parts(spec.operands[i].type))))
          shared_store(node, each, word++ << own_.cached_levels);
      }
    });
    workgroup_barrier(*this);
  }

  /// Halves the step down to `last`, and moves each count past the elements that come before its query.
  void descend(std::span<const values> queries, const ir::variables& counts, const ir::variable& step, value last,
               const ir::variables* nodes = nullptr) {
    const auto try_step = [&] {
      values next = counts.get(), children = nodes != nullptr ? nodes->get() : values(queries.size());
      for (std::size_t i = 0; i < queries.size(); ++i) {
        const value passes = is_before(queries[i], next[i] + step.get() - 1, children[i]);
        next[i] = select(passes, next[i] + step.get(), next[i]);
        if (nodes != nullptr) children[i] = 2 * children[i] + as_word(passes);
      }
      counts.set(next);
      if (nodes != nullptr) nodes->set(children);
      step.set(step.get() / 2);
    };
    ir::loop_while(
        b, [&] { return step.get() > last; }, try_step);
  }

  void search_side_by_side(value first) {
    const u32 lanes = spec.tuning.workgroup_size;
    std::vector<values> queries;
    for (u32 i = 0; i < spec.loads; ++i) queries.push_back(query_at(first + i * lanes));
    const ir::variables counts(values(spec.loads, b.word(0))), nodes(values(spec.loads, b.word(1)));
    const ir::variable step(first_step_);
    if (own_.cached_levels != 0) descend(queries, counts, step, first_step_ >> own_.cached_levels, &nodes);
    descend(queries, counts, step, b.word(0));
    const values found = counts.get();
    for (u32 i = 0; i < spec.loads; ++i) write(first + i * lanes, found[i]);
  }

  /// Neighbouring lanes take neighbouring vectors of queries. After a lane's first search, each doubles its step until
  /// that passes the query, and only then halves it. If a vector's last query passes no element, none of it does.
  void search_onwards(value tile_first) {
    const u32 width = 16 / bytes_of(own_.result), strip = std::min(spec.tuning.workgroup_size, 8U);
    const ir::variables count({b.word(0)});
    const ir::variable step(first_step_);
    const auto gallop = [&] {
      count.set({count.get()[0] + step.get()});
      step.set(step.get() * 2);
    };
    for (u32 done = 0; done < spec.loads; done += width) {
      const value first = tile_first + (lane_ / strip * spec.loads + done) * strip + lane_ % strip * width;
      std::vector<values> queries, found;
      for (u32 i = 0; i < width; ++i) queries.push_back(query_at(first + i));
      if (done == 0) descend({queries.data(), 1}, count, step, b.word(0));
      const ir::variables counts(values(width, count.get()[0]));
      ir::when(is_before(queries.back(), count.get()[0]), [&] {
        values each = counts.get();
        for (u32 i = done == 0 ? 1 : 0; i < width; ++i) {
          step.set(b.word(1));
          ir::loop_while(
              b, [&] { return is_before(queries[i], count.get()[0] + step.get() - 1); }, gallop);
          step.set(step.get() / 2);
          descend({&queries[i], 1}, count, step, b.word(0));
          each[i] = count.get()[0];
        }
        counts.set(each);
      });
      for (const value each : counts.get()) found.push_back(words_of(each));
      write_vector(first, found);
    }
  }

  void write_vector(value first, const std::vector<values>& found) {
    const value at = sink_address(0, kept_coordinates(first));
    const auto one_at_a_time = [&] {
      for (u32 i = 0; i < found.size(); ++i) write(first + i, found[i][0]);
    };
    ir::when(
        first + found.size() <= g.outputs && at % found.size() == 0 && g.sinks[0].kept_steps[0] == 1,
        [&] { store_vector(sinks[0], at, found, bytes_of(own_.result)); }, one_at_a_time);
  }

  values words_of(value count) { return bytes_of(own_.result) == 8 ? values{count, b.word(0)} : values{count}; }

  void write(value index, value count) {
    ir::when(index < g.outputs, [&] {
      store_element(sinks[0], sink_address(0, kept_coordinates(index)), words_of(count), bytes_of(own_.result));
    });
  }

  const search_spec& own_;
  const search_arguments<value> a_;
  const value lane_;
  value length_, first_step_;
};

}  // namespace wavefold::detail::kernels
