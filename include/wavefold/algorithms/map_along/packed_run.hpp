// A workgroup's rows as one run of memory. Short rows of odd length allow no wide accesses, and a team's own would each
// use a small part of several sectors. So neighbouring lanes load and store neighbouring elements of the run, and
// exchange them with the teams through shared memory.
#pragma once

#include "wavefold/algorithms/map_along/spec.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail::kernels {

class packed_run {
 public:
  /// `index` is the lane's in the workgroup.
  packed_run(context& k, const along_spec& spec, value index, value round)
      : k_(k),
        spec_(spec),
        index_(index),
        first_(round * spec.teams() * length()),
        count_(ir::lesser(k.g.outputs - round * spec.teams(), spec.teams()) * length()) {}

  /// The parts of the elements of this lane's row, one for each load.
  std::vector<values> load(std::size_t operand) const {
    const scalar type = spec_.operands[operand].type;
    std::vector<values> elements;
    for (u32 j = 0; j < spec_.loads; ++j) {
      const value at = k_.g.operands[operand].first + first_ + ir::lesser(in_run(j), count_ - 1);
      elements.push_back(load_words(k_.operands[operand], at, type));
    }
    exchange(elements, true);
    for (values& words : elements) words = ir::decode(words, type);
    return elements;
  }

  void store(std::size_t sink, std::vector<values> words) const {
    exchange(words, false);
    for (u32 j = 0; j < spec_.loads; ++j) {
      ir::when(is_below(index_, j * spec_.tuning.workgroup_size, count_), [&] {
        store_element(k_.sinks[sink], k_.g.sinks[sink].first + first_ + in_run(j), words[j],
                      bytes_of(spec_.results[sink]));
      });
    }
  }

 private:
  value length() const {
    return spec_.least_length == spec_.most_length ? k_.b.word(static_cast<u32>(spec_.most_length)) : k_.g.length;
  }
  value in_run(u32 load) const { return index_ + load * spec_.tuning.workgroup_size; }

  /// A word at a time, so that shared memory does not grow with the element.
  void exchange(std::vector<values>& elements, bool into_rows) const {
    const u32 lanes = spec_.tuning.workgroup_size, team = spec_.team;
    const value lane = index_ % team, in_row = index_ / team * length() + lane;
    for (std::size_t word = 0; word < elements[0].size(); ++word) {
      for (u32 j = 0; j < spec_.loads; ++j) {
        const bool is_sure = into_rows || u64{j + 1} * team <= spec_.least_length;
        ir::when(is_sure ? k_.b.truth(true) : lane + j * team < length(),
                 [&] { shared_store(into_rows ? index_ : in_row, elements[j][word], j * (into_rows ? lanes : team)); });
      }
      workgroup_barrier(k_);
      for (u32 j = 0; j < spec_.loads; ++j)
        elements[j][word] = shared_load(into_rows ? in_row : index_, j * (into_rows ? team : lanes));
      workgroup_barrier(k_);
    }
  }

  context& k_;
  const along_spec& spec_;
  const value index_, first_, count_;
};

}  // namespace wavefold::detail::kernels
