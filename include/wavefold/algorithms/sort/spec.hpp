// What the kernels of a sort have in common.
//
// Their input's map gives the words of a key, the least significant first, and then the parts of each output. A kernel
// moves those parts to their stable place in the row. A radix pass has a key of one digit, and drops the elements that
// do not count.
#pragma once

#include "wavefold/algorithms/family.hpp"
#include "wavefold/kernels/encode.hpp"
#include "wavefold/kernels/load.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail {

inline constexpr u32 digit_bits = 8, digit_count = 1U << digit_bits;
/// The low bits of a key that is sorted on the chip are ignored. The kernel puts the element's position there.
inline constexpr u32 chip_position_bits = 12;

inline u32 key_words_of(const ir::function& map, scalar_list results) {
  return static_cast<u32>(map.results.size() - ir::parts_of(results).size() - (map.is_guarded ? 1 : 0));
}

struct sort_spec : kernels::kernel_spec {
  static sort_spec of(const request& work, const settings& tuning, const device_capabilities& device) {
    sort_spec spec{{tuning, device, nullptr, work.operands, work.map}, work.results};
    spec.kept_rank = work.ranks()[0];
    spec.reduced_rank = work.ranks()[1];
    return spec;
  }

  u32 key_words() const { return key_words_of(*map, results); }
  u32 lanes() const { return tuning.workgroup_size; }

  std::vector<scalar> results = {};
  u32 row_length = 0;  ///< On the chip: a power of two that no row passes.
  u32 tile = 0;        ///< The elements that a workgroup holds at once.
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

  record at(value position) const {
    const values place = reduced_coordinates(position);
    const auto address = [&](std::size_t operand, u32 /*element*/) { return address_at(operand, place); };
    const values parts = fetch(address, [&](std::size_t /*operand*/) { return position; })[0];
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
