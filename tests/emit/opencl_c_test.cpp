// The text that each dialect of OpenCL C gets. What it computes is checked by running it, in tests/backend.
#include "wavefold/emit/opencl_c.hpp"

#include <doctest/doctest.h>

#include "wavefold/ir/statements.hpp"

namespace wavefold::detail::emit::opencl_c_test {
namespace {

using calls = opencl_dialect::subgroup_calls;

/// A kernel that stores what `body` makes of a word that it has loaded.
template <class Body>
std::string printed(const opencl_dialect& dialect, const Body& body, u32 workgroup_size = 64) {
  ir::builder b;
  const ir::value lane = b.emit(ir::opcode::local_id, ir::type::int32);
  ir::buffer{1}.store(lane, body(ir::buffer{0}.load(lane, 4)[3]));
  return opencl_c({b.finish(), {ir::access::read, ir::access::coherent}, workgroup_size, 16, 0}, dialect);
}

bool holds(const std::string& source, const char* part) { return source.find(part) != std::string::npos; }

ir::value shuffled(ir::value word) { return ir::shuffle_xor(word, word.owner->word(1)); }
ir::value ticket(ir::value word) { return ir::buffer{1}.take_ticket(word); }

TEST_CASE("OpenCL C is not contracted, spells floats by their bits, and loads whole vectors") {
  const std::string source = printed({}, [](ir::value word) { return to_bits(from_bits(word) * -0.1); });
  CHECK(holds(source, "#pragma OPENCL FP_CONTRACT OFF"));
  CHECK(holds(source, "as_float(0xbdcccccdu)"));
  CHECK(holds(source, "((global const uint4*)buffer0)"));
  CHECK(holds(source, "global const uint* restrict base0, global volatile uint* base1,"));
  CHECK(holds(source, "reqd_work_group_size(64, 1, 1)"));
  CHECK_FALSE(holds(source, "EXTENSION"));
}

TEST_CASE("each OpenCL dialect shuffles in its own way") {
  CHECK(holds(printed({calls::khronos}, shuffled), "= sub_group_shuffle_xor("));
  CHECK(holds(printed({calls::intel}, shuffled), "= intel_sub_group_shuffle_xor("));
  CHECK(holds(printed({calls::ptx}, shuffled), "shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;"));
  CHECK_THROWS_AS(printed({}, shuffled), error);
}

TEST_CASE("a shuffle in part of a warp names only the lanes that exist") {
  CHECK(holds(printed({calls::ptx}, shuffled, 8), "31, 0xff;"));
}

TEST_CASE("the subgroup size is demanded only where the attribute exists") {
  CHECK(holds(printed({calls::intel, true}, shuffled), "intel_reqd_sub_group_size(16)"));
  CHECK_FALSE(holds(printed({calls::khronos, false}, shuffled), "intel_reqd"));
}

TEST_CASE("a ticket is fenced at device scope, or refused") {
  CHECK(holds(printed({.device_atomics = true}, ticket), "memory_order_acq_rel, memory_scope_device"));
  const std::string source = printed({calls::ptx}, ticket);
  CHECK(source.find("membar.gl") < source.find("atomic_inc"));
  CHECK(source.rfind("membar.gl") > source.find("atomic_inc"));
  CHECK_THROWS_AS(printed({}, ticket), error);
}

}  // namespace
}  // namespace wavefold::detail::emit::opencl_c_test
