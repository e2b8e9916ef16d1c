// Runs a pure function on many lanes at once, so that decoding an instruction is paid once for all of them.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "wavefold/core/attributes.hpp"
#include "wavefold/ir/evaluate.hpp"

namespace wavefold::detail::host {

/// Changes each function that a plan is about to interpret. The check uses one to see what rounding can do.
using rewrite = std::function<ir::function(const ir::function&)>;

/// A function whose values have been given rows of a `frame`. A row is reused once its value is dead, to stay in cache.
class program {
 public:
  program(const ir::function& f, const rewrite& change) : program(change ? change(f) : f) {}
  explicit program(const ir::function& f) : rows_(static_cast<u32>(f.parameters.size())) {
    std::vector<ir::id> last_use(f.code.size());
    for (ir::id at = 0; at < f.code.size(); ++at) {
      for (const ir::id operand : f.code[at].operands) {
        if (operand != ir::no_id) last_use[operand] = at;
      }
    }
    for (const ir::id result : f.results) last_use[result] = ir::no_id;

    std::vector<u32> row_of, unused;
    for (const ir::instruction& i : f.code) {
      if (i.op == ir::opcode::parameter) {
        row_of.push_back(static_cast<u32>(i.immediate));
      } else if (i.op == ir::opcode::constant) {
        constants_.push_back({rows_, i.immediate});
        row_of.push_back(rows_++);
      } else {
        if (unused.empty()) unused.push_back(rows_++);
        const ir::type operand_type = f.code[i.operands[0]].result;
        step s{loop_for(i.op, operand_type), i, operand_type, unused.back()};
        unused.pop_back();
        for (ir::id& operand : s.code.operands) {
          const ir::id source = operand == ir::no_id ? i.operands[0] : operand;
          operand = row_of[source];
          if (last_use[source] != row_of.size() || is_leaf(f.code[source].op)) continue;
          last_use[source] = ir::no_id;
          unused.push_back(operand);
        }
        steps_.push_back(s);
        row_of.push_back(s.row);
      }
    }
    for (const ir::id result : f.results) results_.push_back(row_of[result]);
  }

 private:
  friend class frame;
  struct step;
  using loop = void (*)(const step&, u64* rows, std::size_t lanes);

  struct step {
    loop run;
    ir::instruction code;  ///< Its operands are rows.
    ir::type operand;
    u32 row;
  };

  struct constant {
    u32 row;
    u64 bits;
  };

  /// With `Op` and `Operand` fixed, the compiler strips `evaluate` down to the one operation. `constant` fixes neither.
  template <ir::opcode Op, ir::type Operand>
  WAVEFOLD_FLATTEN static void each_lane(const step& s, u64* rows, std::size_t lanes) {
    constexpr bool fixed = Op != ir::opcode::constant;
    const ir::instruction i{fixed ? Op : s.code.op, s.code.result, 0, s.code.operands, s.code.immediate};
    const ir::type operand = fixed ? Operand : s.operand;
    const u64 *a = rows + i.operands[0] * lanes, *b = rows + i.operands[1] * lanes, *c = rows + i.operands[2] * lanes;
    u64* out = rows + s.row * lanes;
    for (std::size_t lane = 0; lane < lanes; ++lane) out[lane] = evaluate(i, operand, a[lane], b[lane], c[lane]);
  }

  template <ir::type Operand, ir::opcode... Ops>
  static loop one_of(ir::opcode op) {
    loop found = each_lane<ir::opcode::constant, ir::type::none>;
    ((found = op == Ops ? each_lane<Ops, Operand> : found), ...);
    return found;
  }

  /// Only the common instructions get a loop of their own, because each costs every user compile time.
  static loop loop_for(ir::opcode op, ir::type operand) {
    using enum ir::opcode;
    if (op == select || op == bitcast || op == join || op == low || op == high) {
      return one_of<ir::type::none, select, bitcast, join, low, high>(op);
    }
    if (operand == ir::type::float32) return one_of<ir::type::float32, add, subtract, multiply>(op);
    if (operand == ir::type::float64) return one_of<ir::type::float64, add, subtract, multiply>(op);
    return one_of<ir::type::int64, add, subtract, bit_and, bit_or, bit_xor, shift_left, shift_right, equal, less>(op);
  }

  u32 rows_;  ///< The parameters come first.
  std::vector<constant> constants_;
  std::vector<step> steps_;
  std::vector<u32> results_;
};

/// The values of one program on some lanes. Each row holds a value's bits for every lane.
class frame {
 public:
  frame(const program& code, std::size_t lanes) : code_(code), lanes_(lanes), rows_(code.rows_ * lanes) {
    for (const auto [row, bits] : code.constants_) std::fill_n(rows_.data() + row * lanes, lanes, bits);
  }

  /// The rows of the parameters follow one another, and running leaves them as they are.
  u64* parameter(std::size_t index) { return rows_.data() + index * lanes_; }
  const u64* result(std::size_t index) const { return rows_.data() + code_.results_[index] * lanes_; }

  void run() {
    for (const program::step& s : code_.steps_) s.run(s, rows_.data(), lanes_);
  }

 private:
  const program& code_;
  std::size_t lanes_;
  std::vector<u64> rows_;
};

}  // namespace wavefold::detail::host
