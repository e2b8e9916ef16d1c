// Indexed stores on the host: plainly as the check's oracle, and a row of lanes at a time for the host device.
#pragma once

#include "wavefold/algorithms/indexed_store/spec.hpp"
#include "wavefold/host/element_program.hpp"
#include "wavefold/host/element_rows.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/kernels/encode.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

class indexed_writer {
 public:
  /// The results that `write` takes: whether the element counts, and then its words.
  static ir::values results_for(const item& element, scalar type) {
    ir::values words = stored_words(element.parts, {&type, 1})[0];
    words.insert(words.begin(), as_word(element.valid));
    return words;
  }

  explicit indexed_writer(const call& c)
      : indices_(c.in.operands[row_choice::index]),
        table_(c.outputs[0]),
        first_row_(c.in.operands[row_choice::first_row].where.offset),
        columns_(table_.where.size() / table_.where.extents[0]) {}

  template <std::invocable<std::size_t> Result>
  void write(u64 position, const Result& result) const {
    if (result(0) == 0) return;
    u64 index = indices_.data ? 0 : indices_.where.place_of(position);
    if (indices_.data) std::memcpy(&index, element_of(indices_, position), bytes_of(indices_.type));
    if (index - first_row_ >= table_.where.extents[0]) return;
    result_field words{};
    for (std::size_t i = 0; 4 * i < bytes_of(table_.type); ++i) words[i] = result(1 + i);
    std::memcpy(element_of(table_, (index - first_row_) * columns_ + position % columns_), words.data(),
                bytes_of(table_.type));
  }

 private:
  const operand& indices_;
  const array& table_;
  u64 first_row_, columns_;
};

class indexed_store_plan final : public plan_base {
 public:
  indexed_store_plan(const input& in, scalar result, const rewrite& change)
      : plan_base(kernel_family::indexed_store), code_(in, change, [&](const item& element, ir::value /*position*/) {
          return indexed_writer::results_for(element, result);
        }) {}

  void run(const call& c) const override {
    const indexed_writer out(c);
    code_.for_each(elements(c.in, {}), {.end = size_of(c.in.extents)},
                   [&](const frame& f, u64 position, std::size_t lane) {
                     out.write(position, [&](std::size_t i) { return static_cast<u32>(f.result(i)[lane]); });
                   });
  }

 private:
  element_program code_;
};

class vector_indexed_store_plan final : public plan_base {
 public:
  vector_indexed_store_plan(const input& in, scalar result)
      : plan_base(kernel_family::indexed_store),
        code_(trace_rows(in, {}, [&](const item& element, const ir::values& /*extra*/) {
          return indexed_writer::results_for(element, result);
        })) {}

  void run(const call& c) const override {
    constexpr u64 share = thread_group::elements_per_thread;
    const std::vector<input_channel> channels = input_channel::all_of(c.in, {});
    const indexed_writer out(c);
    const u64 size = size_of(c.in.extents);
    thread_group(hardware_threads()).for_each(divide_up(size, share), size, [&](u64 part) {
      element_rows rows(code_, channels);
      rows.for_each_row(part * share, std::min(size, (part + 1) * share), [&](u64 first, std::size_t count) {
        for (std::size_t lane = 0; lane < count; ++lane)
          out.write(first + lane, [&](std::size_t i) { return lane_of<u32>(rows.result(i), lane); });
      });
    });
  }

 private:
  vector_program code_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
