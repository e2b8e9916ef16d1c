// What the kernels of a sort have in common.
//
// Their input's map gives the words of a key, the least significant first, and then the parts of each output. A kernel
// moves those parts to their stable place in the row. Only the ordering's `key_bits` count. A radix pass has a key of
// one digit, and drops the elements that do not count.
#pragma once

#include "wavefold/algorithms/family.hpp"
#include "wavefold/kernels/encode.hpp"
#include "wavefold/kernels/load.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail {

/// A compute unit of an H100 then holds 1024 lanes. A workgroup that has one to itself leaves it idle at each barrier.
inline constexpr u32 most_sort_registers = 64;

inline constexpr u32 digit_bits = 8, digit_count = 1U << digit_bits;

struct sort_spec : kernels::kernel_spec {
  static sort_spec of(const request& work, kernel_spec base) {
    base.kept_rank = work.ranks()[0];
    base.reduced_rank = work.ranks()[1];
    return {std::move(base), work.results, work.order->key_bits};
  }
  static sort_spec of(const request& work, const settings& tuning, const device_capabilities& device) {
    return of(work, {tuning, device, nullptr, work.operands, work.map});
  }

  u32 key_words() const { return (key_bits + 31) / 32; }
  u32 lanes() const { return tuning.workgroup_size; }

  std::vector<scalar> results = {};
  u32 key_bits = 0;
  u32 tile = 0;  ///< The elements that a workgroup holds at once.
};

namespace kernels {

/// One row of a sort's input and outputs.
class sorted_row : source {
 public:
  struct record {
    values key;
    std::vector<values> outputs;  ///< The words of each.
    value counts;
  };

  sorted_row(context& k, const sort_spec& spec, value row) : sorted_row(k, spec, k.kept_coordinates(row)) {}

  using source::counted_length;

  /// `begin` is the value of a supplied operand, if there is one.
  record at(value position, value begin = {}) const {
    const values place = reduced_coordinates(position);
    const auto address = [&](std::size_t operand, u32 /*element*/) { return address_at(operand, place); };
    values parts = fetch(address, [&](std::size_t /*operand*/) { return position; })[0];
    for (std::size_t i = 0, part = 0; i < spec_.operands.size(); ++i) {
      if (spec_.operands[i].kind == &supplied_operand) parts[part] = begin;
      part += spec_.operands[i].kind->parts(spec_.operands[i].type);
    }
    const item mapped = through_map(spec_.map.get(), {parts, k_.b.truth(true), position});
    const auto rest = mapped.parts.begin() + spec_.key_words();
    return {{mapped.parts.begin(), rest}, stored_words({rest, mapped.parts.end()}, spec_.results), mapped.valid};
  }

  void write(std::size_t output, value position, const values& words) const {
    const value at =
        step_along(k_.sink_address(output, kept_), reduced_coordinates(position), k_.g.sinks[output].reduced_steps);
    store_element(k_.sinks[output], at, words, bytes_of(spec_.results[output]));
  }
  void write(value position, const record& r) const {
    for (std::size_t i = 0; i < r.outputs.size(); ++i) write(i, position, r.outputs[i]);
  }

 private:
  sorted_row(context& k, const sort_spec& spec, const values& kept) : source(k, kept), spec_(spec), kept_(kept) {}

  const sort_spec& spec_;
  values kept_;
};

}  // namespace kernels
}  // namespace wavefold::detail
