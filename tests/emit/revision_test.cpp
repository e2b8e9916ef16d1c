// Pins what the emitters make of fixed kernels to the revision that guards cached programs and verdicts.
#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "wavefold/emit/glsl.hpp"
#include "wavefold/emit/opencl_c.hpp"
#include "wavefold/emit/spirv.hpp"
#include "wavefold/tuning/cache.hpp"

namespace wavefold::detail::revision_test {
namespace {

constexpr u32 pinned_revision = 3;
constexpr const char* pinned_opencl_c = "33e216957e6c59e5";
[[maybe_unused]] constexpr const char* pinned_spirv = "0135468ecd52ae08";
constexpr const char* pinned_glsl = "1e2bc4aa2b6f4479";

void check_pin(const std::string& pinned, const std::string& code) {
  const std::string hash = hexadecimal(tuning::hash_of(code));
  INFO("An emitter has changed. See that emitter_revision is above the last release's, then pin ", hash);
  CHECK(tuning::emitter_revision == pinned_revision);
  CHECK(hash == pinned);
}

using ir::opcode;
constexpr ir::type none = ir::type::none, boolean = ir::type::boolean, int32 = ir::type::int32, int64 = ir::type::int64,
                   float32 = ir::type::float32, float64 = ir::type::float64;

/// Instructions written down as they are, so that no change to the builder's simplifying moves the pins.
class listing {
 public:
  ir::id put(opcode what, ir::type result = none, std::initializer_list<ir::id> operands = {}, u64 immediate = 0,
             std::uint16_t buffer = 0) {
    ir::instruction made{.op = what, .result = result, .buffer = buffer, .immediate = immediate};
    std::ranges::copy(operands, made.operands.begin());
    body_.code.push_back(made);
    return static_cast<ir::id>(body_.code.size() - 1);
  }

  ir::kernel kernel(std::vector<ir::access> buffers = {}, u32 subgroup_size = 0) const {
    return {body_, std::move(buffers), 64, subgroup_size, 65};
  }

 private:
  ir::function body_{{int32}, {}, {}};

 public:
  const ir::id word = put(opcode::parameter, int32);
  const ir::id one = put(opcode::constant, int32, {}, 1);
  const ir::id lane = put(opcode::local_id, int32);
};

ir::kernel arithmetic_sample() {
  listing l;
  const ir::id truth = l.put(opcode::constant, boolean, {}, 1);
  const ir::id wide = l.put(opcode::constant, int64, {}, 0x123456789);
  const ir::id real = l.put(opcode::constant, float32, {}, 0x3fc00000);
  const ir::id precise = l.put(opcode::constant, float64, {}, 0x4004000000000000);
  for (const auto& [t, x] : {std::pair{int32, l.word}, {int64, wide}, {float32, real}, {float64, precise}}) {
    for (const opcode what : {opcode::add, opcode::subtract, opcode::multiply, opcode::divide}) l.put(what, t, {x, x});
    for (const opcode what : {opcode::equal, opcode::less, ir::is_float(t) ? opcode::less_equal : opcode::less_signed})
      l.put(what, boolean, {x, x});
    l.put(opcode::select, t, {truth, x, x});
    if (ir::is_float(t)) {
      for (const opcode what : {opcode::sqrt, opcode::floor}) l.put(what, t, {x});
      for (const ir::type to : {int32, int64}) l.put(opcode::to_integer, to, {x});
      l.put(opcode::fma, t, {x, x, x});
      l.put(opcode::convert, t == float32 ? float64 : float32, {x});
    } else {
      for (const opcode what : {opcode::remainder, opcode::bit_and, opcode::bit_or, opcode::bit_xor})
        l.put(what, t, {x, x});
      for (const opcode what : {opcode::shift_left, opcode::shift_right, opcode::shift_right_signed})
        l.put(what, t, {x, l.one});
      for (const opcode what : {opcode::to_float, opcode::to_float_signed}) {
        for (const ir::type to : {float32, float64}) l.put(what, to, {x});
      }
    }
    if (ir::words_of(t) == 2) {
      for (const opcode what : {opcode::low, opcode::high}) l.put(what, int32, {x});
      l.put(opcode::join, t, {l.word, l.lane});
    } else {
      l.put(opcode::bitcast, t == int32 ? float32 : int32, {x});
    }
  }
  for (const opcode what : {opcode::bit_and, opcode::bit_or, opcode::bit_xor}) l.put(what, boolean, {truth, truth});
  for (const opcode what : {opcode::exp, opcode::exp2, opcode::log, opcode::log2}) l.put(what, float32, {real});
  l.put(opcode::narrow_half, int32, {real});
  for (const u64 upper : {0U, 1U}) l.put(opcode::widen_half, float32, {l.word}, upper);
  l.put(opcode::multiply_high, int32, {l.word, l.lane});
  l.put(opcode::multiply_wide, int64, {l.word, l.lane});
  l.put(opcode::leading_zeros, int32, {l.word});
  return l.kernel();
}

ir::kernel control_sample() {
  listing l;
  const ir::id counter = l.put(opcode::variable, int32, {l.lane});
  l.put(opcode::loop_begin);
  const ir::id now = l.put(opcode::read, int32, {counter});
  l.put(opcode::loop_while, none, {l.put(opcode::less, boolean, {now, l.word})});
  l.put(opcode::if_begin, none, {l.put(opcode::equal, boolean, {now, l.one})});
  l.put(opcode::shared_store, none, {l.lane, now}, 1);
  l.put(opcode::if_else);
  l.put(opcode::shared_atomic_add, int32, {l.lane, l.one});
  l.put(opcode::if_end);
  l.put(opcode::write, none, {counter, l.put(opcode::add, int32, {now, l.one})});
  l.put(opcode::loop_end);
  l.put(opcode::barrier);
  l.put(opcode::shared_load, int32, {l.lane}, 1);
  return l.kernel();
}

ir::kernel memory_sample() {
  listing l;
  const ir::id group = l.put(opcode::group_id, int32);
  const ir::id groups = l.put(opcode::group_count, int32);
  ir::id run = l.word;
  for (const u64 words : {1U, 2U, 4U}) {
    l.put(opcode::extract, int32, {l.put(opcode::load, none, {l.lane}, words)}, words - 1);
    if (words > 1) run = l.put(opcode::bundle, none, {run, run}, words);
    l.put(opcode::store, none, {l.lane, run}, words, 1);
  }
  for (const u64 bytes : {1U, 2U})
    l.put(opcode::store_narrow, none, {l.lane, l.put(opcode::load_narrow, int32, {l.lane}, bytes, 3)}, bytes, 1);
  l.put(opcode::atomic_add, int32, {group, groups}, 0, 1);
  l.put(opcode::store, none, {group, l.word}, 1, 2);
  l.put(opcode::barrier, none, {}, 1);
  l.put(opcode::load, none, {l.put(opcode::take_ticket, int32, {l.one}, 0, 2)}, 1, 2);
  for (std::uint16_t image = 4; image < 7; ++image)
    l.put(opcode::extract, int32, {l.put(opcode::fetch, none, {l.lane, group}, 4, image)}, 3);
  using enum ir::access;
  return l.kernel({read, write, coherent, aliased, float_image, signed_image, unsigned_image});
}

/// With no `reduction` it only shuffles, which is all that PTX does.
ir::kernel collective_sample(std::optional<opcode> reduction) {
  listing l;
  const ir::id real = l.put(opcode::constant, float32, {}, 0x3fc00000);
  const ir::id wide = l.put(opcode::constant, int64, {}, 0x123456789);
  for (const opcode what : {opcode::subgroup_id, opcode::subgroup_lane, opcode::subgroup_count}) l.put(what, int32);
  l.put(opcode::shuffle_xor, int32, {l.word, l.one});
  if (reduction) {
    l.put(*reduction, int32, {l.lane}, static_cast<u64>(ir::builtin::add));
    l.put(*reduction, float32, {real}, static_cast<u64>(ir::builtin::add));
    l.put(*reduction, int64, {wide}, static_cast<u64>(ir::builtin::unsigned_max));
  }
  return l.kernel({}, 32);
}

TEST_CASE("the OpenCL C of fixed kernels is that of this emitter revision") {
  using calls = emit::opencl_dialect::subgroup_calls;
  std::string code;
  for (const emit::opencl_dialect& dialect :
       {emit::opencl_dialect{calls::khronos, false, true, true}, {calls::intel, true, true}, {calls::ptx}}) {
    const auto reduction = dialect.subgroups == calls::ptx ? std::nullopt : std::optional(opcode::subgroup_reduce);
    for (const ir::kernel& k : {arithmetic_sample(), control_sample(), memory_sample(), collective_sample(reduction)})
      code += emit::opencl_c(k, dialect);
  }
  code += emit::opencl_c(collective_sample(opcode::workgroup_reduce), {calls::khronos});
  check_pin(pinned_opencl_c, code);
}

// The emitter's ids follow the order in which the compiler evaluates a call's arguments, so one compiler's are pinned.
#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__)
TEST_CASE("the SPIR-V of fixed kernels is that of this emitter revision") {
  std::string code;
  for (const emit::spirv_target& target : {emit::spirv_target{}, {0, 96, 96, 96, true}, {.exact_math_is_slow = true}}) {
    for (const ir::kernel& k :
         {arithmetic_sample(), control_sample(), memory_sample(), collective_sample(opcode::subgroup_reduce)}) {
      for (const u32 word : emit::spirv(k, target)) code += hexadecimal(word, 8);
    }
  }
  check_pin(pinned_spirv, code);
}
#endif

TEST_CASE("the GLSL of fixed kernels is that of this emitter revision") {
  std::string code;
  for (ir::kernel k : {arithmetic_sample(), control_sample(), collective_sample(opcode::subgroup_reduce)}) {
    k.body.results = {0};
    emit::glsl_printer printer(k.workgroup_size, "scratch");
    const emit::record word{"uint", {}};
    code += printer.preamble(printer.extensions(k.body), k.shared_words) + printer.attributes();
    code += printer.function_definition(k.body, {"sample", {{word, "argument"}}, word});
  }
  check_pin(pinned_glsl, code);
}

}  // namespace
}  // namespace wavefold::detail::revision_test
