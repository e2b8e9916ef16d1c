// Prints a function's statements in the syntax that OpenCL C and GLSL share, asking a language for the rest.
#pragma once

#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "wavefold/core/error.hpp"
#include "wavefold/core/immovable.hpp"
#include "wavefold/ir/kernel.hpp"

namespace wavefold::detail::emit {

/// A type as a user's kernel sees it, with signs: a number, or a struct of numbers named field0, field1 and so on.
struct record {
  std::string name;
  std::vector<std::string> fields;  ///< Their types. Empty for a number.
};

/// The numbers in the parameters and in the result, in order, are those of the `ir::function`.
struct signature {
  struct parameter {
    record type;
    std::string name;
  };

  std::string name;
  std::vector<parameter> parameters;
  record result;
};

class printer : immovable {
 public:
  virtual ~printer() = default;

  // What a user's own kernel is given.
  virtual std::string_view number_name(ir::type t, bool is_signed) const = 0;
  virtual std::string struct_definition(const record& type) const = 0;
  virtual std::string function_definition(const ir::function& f, const signature& declared) = 0;
  virtual std::vector<std::string> extensions(const ir::function& f) const = 0;
  /// What comes before the functions: it enables the extensions, and declares scratch if the language lets it.
  virtual std::string preamble(const std::vector<std::string>& enabled, u32 shared_words) const = 0;
  /// What stands before the entry point, to fix the shape that the code was made for.
  virtual std::string attributes() const = 0;

 protected:
  virtual std::string cast(std::string_view type, const std::string& expression) const = 0;
  virtual std::string literal(ir::type t, u64 bits) const = 0;

  /// The text of an instruction whose first operand is `a`. In it $a, $b and $c stand for the operands,
  /// $n for the immediate, $m for the buffer, $t for the result's type and $r for its name. Text that ends in a
  /// semicolon or a brace is a statement; any other is the expression that gives the result.
  virtual std::string pattern(const ir::instruction& i, const ir::instruction& a) const = 0;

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

  std::string_view type_name(ir::type t) const { return number_name(t, false); }

  static bool uses_subgroups(const ir::function& f) {
    using enum ir::opcode;
    for (const ir::opcode op : {subgroup_id, subgroup_lane, subgroup_count, shuffle_xor, subgroup_reduce}) {
      if (uses(f, op)) return true;
    }
    return false;
  }

  static std::string members(const record& type) {
    std::string out = "{";
    for (std::size_t i = 0; i < type.fields.size(); ++i) out += text(' ', type.fields[i], " field", i, ';');
    return out + " }";
  }

  /// `opening` is the first line of its body, if any.
  std::string function_text(const ir::function& f, const signature& declared, std::string_view opening) {
    std::string list;
    inputs_.clear();
    for (const auto& [type, name] : declared.parameters) {
      list += text(list.empty() ? "" : ", ", type.name, ' ', name);
      if (type.fields.empty()) inputs_.push_back(name);
      for (std::size_t i = 0; i < type.fields.size(); ++i) inputs_.push_back(text(name, ".field", i));
    }
    const record& result = declared.result;
    std::string out = text(result.name, ' ', declared.name, '(', list.empty() ? "void" : list, ") {\n", opening);
    out += statements(f);
    if (result.fields.empty()) return out + "  return " + cast(result.name, name_of(f, f.results[0])) + ";\n}\n";
    out += "  " + result.name + " result;\n";
    for (std::size_t i = 0; i < result.fields.size(); ++i) {
      out += text("  result.field", i, " = ", cast(result.fields[i], name_of(f, f.results[i])), ";\n");
    }
    return out + "  return result;\n}\n";
  }

  static std::string in_hexadecimal(u64 bits) {
    return "0x" + hexadecimal(bits, divide_up(static_cast<u64>(std::bit_width(bits | 1)), 4));
  }

  static std::string integer_literal(ir::type t, u64 bits) {
    if (t == ir::type::boolean) return bits != 0 ? "true" : "false";
    return (bits < 65536 ? std::to_string(bits) : in_hexadecimal(bits)) + (t == ir::type::int64 ? "ul" : "u");
  }

  /// One statement a line, indented as the body of a function.
  std::string statements(const ir::function& f) const {
    std::string out;
    std::size_t depth = 1;
    for (ir::id at = 0; at < f.code.size(); ++at) {
      const ir::instruction& i = f.code[at];
      if (i.op == ir::opcode::constant) continue;
      std::string line = i.op == ir::opcode::parameter
                             ? cast("$t", inputs_[i.immediate])
                             : pattern(i, f.code[i.operands[0] == ir::no_id ? at : i.operands[0]]);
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

  std::vector<std::string> inputs_;  ///< The expression for each parameter.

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
