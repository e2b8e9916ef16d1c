// Runs a pure function on rows of lanes, each value in its own width. Parameters are read wherever they lie.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "wavefold/host/vector_exponential.hpp"
#include "wavefold/host/vector_loops.hpp"

namespace wavefold::detail::host {

/// Enough to pay for a call for each instruction, and few enough that 30 rows stay in the nearest cache.
inline constexpr std::size_t most_lanes = 256;
inline constexpr std::size_t cache_line = 64;

/// `count` rows with room for `lanes` values of any type. They begin with no values.
class row_block {
 public:
  row_block() = default;
  row_block(std::size_t count, std::size_t lanes)
      // The extra line keeps the rows from all falling into the same sets of the cache.
      : lines_(round_up(lanes, lane_multiple) * 8 / sizeof(line) + 1), data_(new line[count * lines_]) {}

  std::byte* operator[](std::size_t row) const { return data_[row * lines_].bytes; }

 private:
  struct alignas(cache_line) line {
    std::byte bytes[cache_line];
  };

  std::size_t lines_ = 0;
  std::unique_ptr<line[]> data_;
};

/// A parameter that the frame's caller gathers in the middle of a run, once the lanes' shifts have been computed.
inline ir::value gathered_parameter(ir::value parameter, ir::value shift) {
  ir::builder& b = *parameter.owner;
  return b.emit(ir::opcode::load, parameter.type(), shift, {}, {}, b[parameter.id].immediate);
}

/// What becomes of a result that is one of the parameters.
enum class passed_through {
  copied,   ///< It has a row of its own, so storing another result over that parameter leaves it whole.
  borrowed  ///< It is the row that the parameter is bound to.
};

/// A function whose values have been given rows. A row is reused once its value is dead.
class vector_program {
 public:
  explicit vector_program(const ir::function& given, passed_through passing = passed_through::copied)
      : parameters_(given.parameters), is_read_(parameters_.size()), rows_(static_cast<u32>(parameters_.size())) {
    const ir::function f = has_vectors() ? with_exponentials_by_series(given) : given;
    std::vector<step> all(f.code.size());
    for (ir::id at = 0; at < all.size(); ++at) {
      if (!is_leaf(f.code[at].op)) all[at] = step_for(f, f.code[at]);
    }
    // 0 stands for a value that nothing needs, since the first instruction is a leaf and uses none.
    std::vector<ir::id> last_use(all.size());
    for (const ir::id result : f.results) last_use[behind_bitcasts(f, result)] = ir::no_id;
    for (auto at = static_cast<ir::id>(all.size()); at-- > 0;) {
      if (last_use[at] == 0 || is_leaf(f.code[at].op)) continue;
      for (const ir::id operand : all[at].operands) last_use[operand] = std::max(last_use[operand], at);
    }

    std::vector<u32> unused;
    for (ir::id at = 0; at < all.size(); ++at) {
      const ir::instruction& i = f.code[at];
      if (last_use[at] == 0) continue;
      if (i.op == ir::opcode::parameter) is_read_[all[at].row = static_cast<u32>(i.immediate)] = 1;
      if (i.op == ir::opcode::constant) constants_.push_back({all[at].row = rows_++, i.result, i.immediate});
      if (is_leaf(i.op)) continue;
      if (unused.empty()) unused.push_back(rows_++);
      all[at].row = unused.back();
      unused.pop_back();
      for (u32& operand : steps_.emplace_back(all[at]).operands) {
        const ir::id source = std::exchange(operand, all[operand].row);
        if (last_use[source] != at || is_leaf(f.code[source].op)) continue;
        last_use[source] = ir::no_id;
        unused.push_back(operand);
      }
    }
    for (const ir::id result : f.results) {
      const u32 row = all[behind_bitcasts(f, result)].row;
      results_.push_back(passing == passed_through::copied ? own_row(row, f.code[result].result) : row);
    }
  }

  std::size_t parameter_count() const { return parameters_.size(); }
  ir::type parameter_type(std::size_t index) const { return parameters_[index]; }
  std::size_t result_count() const { return results_.size(); }
  std::size_t step_count() const { return steps_.size(); }

 private:
  friend class vector_frame;

  struct step {
    row_loop run = nullptr;  ///< Null for a `gathered_parameter`.
    row_operation what = {};
    std::array<u32, 4> operands = {};  ///< First values, then their rows. A missing one repeats the first.
    u32 row = 0;
  };

  struct constant {
    u32 row;
    ir::type type;
    u64 bits;
  };

  /// A bitcast changes nothing in a row.
  static ir::id behind_bitcasts(const ir::function& f, ir::id at) {
    while (f.code[at].op == ir::opcode::bitcast) at = f.code[at].operands[0];
    return at;
  }

  /// The word whose `ordered_bits` are the value `at`, or `no_id`.
  static ir::id behind_ordered_bits(const ir::function& f, ir::id at) {
    const auto before = [&](ir::id value, ir::opcode op, u64 constant) {
      if (value == ir::no_id || f.code[value].op != op) return ir::no_id;
      const ir::instruction& second = f.code[f.code[value].operands[1]];
      return second.op == ir::opcode::constant && second.immediate == constant ? f.code[value].operands[0] : ir::no_id;
    };
    const ir::instruction& flip = f.code[at];
    if (flip.op != ir::opcode::bit_xor || flip.result != ir::type::int32) return ir::no_id;
    const ir::id sign = before(flip.operands[1], ir::opcode::bit_or, 0x80000000);
    return before(sign, ir::opcode::shift_right_signed, 31) == flip.operands[0] ? flip.operands[0] : ir::no_id;
  }

  static step step_for(const ir::function& f, const ir::instruction& i) {
    step s{nullptr, {i, {}}};
    std::array<ir::id, 4> given{i.operands[0], i.operands[1], i.operands[2], ir::no_id};
    if (i.op == ir::opcode::select) {
      const ir::instruction& flip = f.code[given[0]];
      if (flip.op == ir::opcode::bit_xor && f.code[flip.operands[1]].op == ir::opcode::constant &&
          f.code[flip.operands[1]].immediate == 1) {
        given = {flip.operands[0], given[2], given[1], ir::no_id};
      }
      const ir::instruction& test = f.code[given[0]];
      if (test.op == ir::opcode::less && f.code[test.operands[0]].result == ir::type::int32 &&
          lane_bytes(i.result) == 4) {
        s.run = selecting_loop();
      }
      if (s.run != nullptr) given = {test.operands[0], test.operands[1], given[1], given[2]};
    }
    for (std::size_t side = 0; i.op == ir::opcode::subtract && side < 2 && s.run == nullptr; ++side) {
      const ir::id word = behind_ordered_bits(f, given[side]);
      if (word != ir::no_id) s.run = keying_loop(side == 1);
      if (s.run != nullptr) given = {word, given[1 - side], ir::no_id, ir::no_id};
    }
    for (std::size_t k = 0; k < given.size(); ++k) {
      const ir::id operand = given[given[k] == ir::no_id ? 0 : k];
      if (k < s.what.operand_types.size()) s.what.operand_types[k] = f.code[operand].result;
      s.operands[k] = behind_bitcasts(f, operand);
    }
    if (s.run == nullptr && i.op != ir::opcode::load) s.run = loop_for(s.what);
    return s;
  }

  u32 own_row(u32 row, ir::type t) {
    if (row >= parameters_.size()) return row;
    const ir::type bits = lane_bytes(t) == 8 ? ir::type::int64 : t == ir::type::boolean ? t : ir::type::int32;
    const row_operation copy{{ir::opcode::bit_or, bits}, {bits, bits, bits}};
    steps_.push_back({loop_for(copy), copy, {row, row, row, row}, rows_});
    return rows_++;
  }

  std::vector<ir::type> parameters_;
  std::vector<char> is_read_;  ///< For each parameter.
  u32 rows_;                   ///< The parameters come first.
  std::vector<constant> constants_;
  std::vector<step> steps_;
  std::vector<u32> results_;
};

/// The values of one program, on at most the lanes that it was made with.
class vector_frame {
 public:
  vector_frame(const vector_program& code, std::size_t lanes)
      : code_(code), own_(code.rows_, lanes), rows_(code.rows_) {
    for (std::size_t row = 0; row < rows_.size(); ++row) rows_[row] = own_[row];
    for (const auto& [row, type, bits] : code.constants_) fill_row(own_[row], lanes, type, bits);
  }

  /// The parameter's own row, from which it is read unless it is bound to another.
  std::byte* room(std::size_t parameter) const { return own_[parameter]; }
  const std::byte* row(std::size_t parameter) const { return rows_[parameter]; }
  void bind(std::size_t parameter, const std::byte* row) { rows_[parameter] = row; }
  /// Binds a row of the input, and guesses that the next one lies as far again from the last.
  void stream(std::size_t parameter, const std::byte* row) {
    const std::byte* last = std::exchange(rows_[parameter], row);
    if (row == room(parameter) || last == room(parameter) || code_.is_read_[parameter] == 0) return;
    const auto next = 2 * reinterpret_cast<std::uintptr_t>(row) - reinterpret_cast<std::uintptr_t>(last);
    expect(next, lane_bytes(code_.parameters_[parameter]));
  }
  /// Has the next run bring a row into the cache.
  void expect(std::uintptr_t row, std::size_t bytes_of_lane) { upcoming_.push_back({row, bytes_of_lane}); }
  const std::byte* result(std::size_t index) const { return rows_[code_.results_[index]]; }

  /// For a program with no `gathered_parameter`.
  WAVEFOLD_OUT_OF_LINE void run(std::size_t lanes) {
    run(lanes, [](std::size_t /*parameter*/, const std::byte* /*shifts*/, std::byte* /*room*/) {});
  }

  template <std::invocable<std::size_t, const std::byte*, std::byte*> Gather>
  void run(std::size_t lanes, const Gather& gather) {
    lanes = round_up(lanes, lane_multiple);
    // The next run's rows are fetched a little at each step, so that memory and arithmetic overlap.
    std::size_t bytes = 0, row = 0, done = 0;
    for (const upcoming_row& next : upcoming_) bytes += lanes * next.bytes_of_lane;
    const std::size_t lines_a_step = bytes == 0 ? 0 : bytes / cache_line / (code_.steps_.size() + 1) + 1;
    const auto fetch_some = [&] {
      for (std::size_t line = 0; line < lines_a_step && row < upcoming_.size(); ++line) {
        prefetch(upcoming_[row].address + done);
        done += cache_line;
        if (done >= lanes * upcoming_[row].bytes_of_lane) ++row, done = 0;
      }
    };
    for (const vector_program::step& s : code_.steps_) {
      fetch_some();
      const auto [a, b, c, d] = s.operands;
      s.run != nullptr ? s.run(s.what, own_[s.row], {rows_[a], rows_[b], rows_[c], rows_[d]}, lanes)
                       : gather(static_cast<std::size_t>(s.what.code.immediate), rows_[a], own_[s.row]);
    }
    fetch_some();
    upcoming_.clear();
  }

 private:
  struct upcoming_row {
    std::uintptr_t address;
    std::size_t bytes_of_lane;
  };

  const vector_program& code_;
  row_block own_;
  std::vector<const std::byte*> rows_;
  std::vector<upcoming_row> upcoming_;
};

}  // namespace wavefold::detail::host
