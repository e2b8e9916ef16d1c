// Prints a function's statements in the syntax that OpenCL C and GLSL share, asking a language for the rest.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wavefold/core/error.hpp"
#include "wavefold/ir/kernel.hpp"

namespace wavefold::detail::emit {

/// How a function for a user's kernel is declared. The types are spelled by the caller, who knows their signs.
struct signature {
  std::string name;
  std::vector<std::string> parameters;
  std::vector<std::string> results;  ///< One is returned; several become output parameters.
};

class printer {
 public:
  printer() = default;
  printer(const printer&) = delete;
  printer& operator=(const printer&) = delete;
  virtual ~printer() = default;

 protected:
  virtual std::string_view type_name(ir::type t) const = 0;
  virtual std::string literal(ir::type t, u64 bits) const = 0;

  /// The text of an instruction whose operand a has the type `operand`. In it $a, $b and $c stand for the operands,
  /// $n for the immediate, $m for the buffer, $t for the result's type and $r for its name. Text that ends in a
  /// semicolon or a brace is a statement; any other is the expression that gives the result.
  virtual std::string pattern(const ir::instruction& i, ir::type operand) const = 0;

  /// The patterns that every language of the C family has.
  static std::string_view common_pattern(ir::opcode op) {
    using enum ir::opcode;
    switch (op) {
      case add: return "$a + $b";
      case subtract: return "$a - $b";
      case multiply: return "$a * $b";
      case divide: return "$a / $b";
      case remainder: return "$a % $b";
      case bit_and: return "$a & $b";
      case bit_or: return "$a | $b";
      case bit_xor: return "$a ^ $b";
      case shift_left: return "$a << $b";
      case shift_right: return "$a >> $b";
      case equal: return "$a == $b";
      case less: return "$a < $b";
      case less_equal: return "$a <= $b";
      case select: return "$a ? $b : $c";
      case sqrt: return "sqrt($a)";
      case floor: return "floor($a)";
      case fma: return "fma($a, $b, $c)";
      case exp: return "exp($a)";
      case exp2: return "exp2($a)";
      case log: return "log($a)";
      case log2: return "log2($a)";
      case variable:
      case read: return "$a";
      case write: return "$a = $b;";
      case if_begin: return "if ($a) {";
      case if_else: return "} else {";
      case loop_begin: return "for (;;) {";
      case loop_while: return "if (!$a) break;";
      case if_end:
      case loop_end: return "}";
      default: fail(errc::unsupported, "this language has no spelling for instruction ", static_cast<u32>(op));
    }
  }

  static std::string hexadecimal(u64 bits) {
    std::string digits;
    for (; bits != 0 || digits.empty(); bits >>= 4) digits.insert(digits.begin(), "0123456789abcdef"[bits & 15]);
    return "0x" + digits;
  }

  /// One statement a line, indented as the body of a function.
  std::string statements(const ir::function& f) const {
    std::string out;
    std::size_t depth = 1;
    for (ir::id at = 0; at < f.code.size(); ++at) {
      const ir::instruction& i = f.code[at];
      if (i.op == ir::opcode::constant) continue;
      std::string line = pattern(i, i.operands[0] == ir::no_id ? ir::type::none : f.code[i.operands[0]].result);
      if (line.back() != ';' && line.back() != '{' && line.back() != '}') line = "$t $r = " + line + ';';
      if (line.front() == '}') --depth;
      out.append(2 * depth, ' ');
      expand(out, line, f, at);
      if (line.back() == '{') ++depth;
    }
    return out;
  }

  /// Constants are written where they are used.
  std::string name_of(const ir::function& f, ir::id at) const {
    const ir::instruction& i = f.code[at];
    return i.op == ir::opcode::constant ? literal(i.result, i.immediate) : 'v' + std::to_string(at);
  }

 private:
  void expand(std::string& out, std::string_view line, const ir::function& f, ir::id at) const {
    const ir::instruction& i = f.code[at];
    for (std::size_t k = 0; k < line.size(); ++k) {
      if (line[k] != '$') {
        out += line[k];
        continue;
      }
      switch (const char key = line[++k]) {
        case 'n': append(out, i.immediate); break;
        case 'm': out += "buffer" + std::to_string(i.buffer); break;
        case 't': out += type_name(i.result); break;
        case 'r': out += name_of(f, at); break;
        default: out += name_of(f, i.operands[static_cast<std::size_t>(key - 'a')]);
      }
    }
    out += '\n';
  }
};

}  // namespace wavefold::detail::emit
