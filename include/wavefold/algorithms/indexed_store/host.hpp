// Indexed stores on the host: plainly as the check's oracle, and a row of lanes at a time for the host device.
#pragma once

#include "wavefold/algorithms/indexed_store/spec.hpp"
#include "wavefold/host/element_program.hpp"
#include "wavefold/host/element_rows.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/kernels/encode.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

class indexed_store_plan final : public plan_base {
 public:
  /// The program gives whether the element counts, and then its words.
  indexed_store_plan(const input& in, scalar result, const rewrite& change)
      : plan_base(kernel_family::indexed_store), code_(in, change, [&](const item& element, ir::value /*position*/) {
          ir::values words = stored_words(element.parts, {&result, 1})[0];
          words.insert(words.begin(), as_word(element.valid));
          return words;
        }) {}

  void run(const call& c) const override {
    const operand& indices = c.in.operands[row_choice::index];
    const array& table = c.outputs[0];
    const u64 rows = table.where.extents[0], columns = table.where.size() / rows;
    const auto write = [&](const frame& f, u64 position, std::size_t lane) {
      u64 index = indices.data ? 0 : indices.where.place_of(position);
      if (indices.data) std::memcpy(&index, element_of(indices, position), bytes_of(indices.type));
      const u64 row = index - c.in.operands[row_choice::first_row].where.offset;
      if (f.result(0)[lane] == 0 || row >= rows) return;
      std::size_t first_word = 1;
      std::memcpy(element_of(table, row * columns + position % columns),
                  field_of(f, first_word, lane, table.type).data(), bytes_of(table.type));
    };
    code_.for_each(elements(c.in, {}), {.end = size_of(c.in.extents)}, write);
  }

 private:
  element_program code_;
};

class vector_indexed_store_plan final : public plan_base {
 public:
  vector_indexed_store_plan(const input& in, scalar result)
      : plan_base(kernel_family::indexed_store), code_(trace(in, result)) {}

  void run(const call& c) const override {
    constexpr u64 share = thread_group::elements_per_thread;
    const std::vector<input_channel> channels = input_channel::all_of(c.in, {});
    const output_channels outputs(c.outputs);
    const u64 size = size_of(c.in.extents), row_step = static_cast<u64>(c.outputs[0].where.steps[0]);
    layout in_first_row = c.outputs[0].where;
    in_first_row.extents = c.in.extents;
    in_first_row.steps[0] = 0;
    const run_finder columns(in_first_row);
    thread_group(hardware_threads()).for_each(divide_up(size, share), size, [&](u64 part) {
      element_rows rows(code_, channels);
      std::array<u64, most_lanes> places{};
      rows.for_each_row(part * share, std::min(size, (part + 1) * share), [&](u64 first, std::size_t count) {
        columns.for_each(first, count, [&, chosen = rows.result(row)](run_finder::run r, std::size_t done) {
          for (std::size_t i = 0; i < r.count; ++i)
            places[done + i] = r.place + i * r.step + lane_of<u64>(chosen, done + i) * row_step;
        });
        for (std::size_t i = 0; i < outputs.all.size(); ++i)
          outputs.all[i].write(std::span(places).first(count), rows.result(first_channel + i), rows.result(is_written));
      });
    });
  }

 private:
  enum : std::size_t { is_written, row, first_channel };

  static vector_program trace(const input& in, scalar type) {
    ir::builder b;
    const ir::values parts = channel_parts(b, in.operands, 1)[0];
    const item element = through_map(in.map->whole().get(), {parts, b.truth(true), b.word(0)});
    const ir::value chosen = parts[row_choice::index] - parts[row_choice::first_row];
    ir::values rows = channel_rows(stored_words(element.parts, {&type, 1})[0], {&type, 1});
    rows.insert(rows.begin(), {element.valid && chosen < parts[row_choice::rows],
                               chosen.type() == ir::type::int64 ? chosen : zero_extend(chosen)});
    return vector_program(b.finish(rows));
  }

  vector_program code_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
