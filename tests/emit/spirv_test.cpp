// The SPIR-V emitter, judged by spirv-val and spirv-dis.
#include "wavefold/emit/spirv.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <set>

#include "backend/harness.hpp"
#include "backend/pure_cases.hpp"
#include "backend/sample_kernels.hpp"
#include "support/environment.hpp"

namespace wavefold::test::spirv_test {
namespace {

using detail::emit::spirv;
using detail::emit::spirv_target;

struct tool_result {
  bool accepted;
  std::string output;

  bool has(std::string_view piece) const { return output.find(piece) != std::string::npos; }
};

tool_result run_tool(const std::string& command, const std::vector<u32>& code) {
  const std::filesystem::path folder = scratch_directory("spirv");
  std::ofstream(folder / "module.spv", std::ios::binary)
      .write(reinterpret_cast<const char*>(code.data()), static_cast<std::streamsize>(4 * code.size()));
  const std::string line =
      command + " <\"" + (folder / "module.spv").string() + "\" >\"" + (folder / "out.txt").string() + "\" 2>&1";
  const bool accepted = std::system(line.c_str()) == 0;
  std::ifstream output(folder / "out.txt");
  return {accepted, {std::istreambuf_iterator<char>(output), {}}};
}

bool have_tools() {
  if (run_tool("spirv-val --version", {}).accepted) return true;
  skip_missing("spirv-tools");
  return false;
}

tool_result validate(const std::vector<u32>& code) { return run_tool("spirv-val --target-env vulkan1.1 -", code); }
tool_result listing(const ir::kernel& kernel, const spirv_target& target = {}) {
  return run_tool("spirv-dis -", spirv(kernel, target));
}

detail::device_capabilities everything() {
  detail::device_capabilities all;
  all.int64 = all.float64 = all.subgroup_shuffle = all.subgroup_reduce = all.subgroup_reduce_64 = true;
  return all;
}

/// Stores one texel from each kind of image.
ir::kernel texel_kernel() {
  sample_builder b;
  for (u32 image = 1; image <= 3; ++image)
    ir::buffer{0}.store(b.word(image), ir::buffer{image}.fetch(b.group, b.word(1)));
  using enum ir::access;
  return {b.finish(), {write, float_image, signed_image, unsigned_image}};
}

std::vector<ir::kernel> samples() {
  return {texel_kernel(),
          pure_kernel(pure_cases(everything())),
          update_kernel(),
          update_kernel(100),
          memory_kernel(),
          control_kernel(),
          shared_kernel(),
          ticket_kernel(),
          collective_kernel(everything(), ir::opcode::subgroup_reduce)};
}

TEST_CASE("the sample kernels leave no opcode out") {
  std::set<ir::opcode> seen{ir::opcode::workgroup_reduce};
  for (const ir::kernel& kernel : samples()) {
    for (const ir::instruction& i : kernel.body.code) seen.insert(i.op);
  }
  CHECK(seen.size() == static_cast<std::size_t>(ir::opcode::loop_end) + 1);
}

TEST_CASE("every opcode gives valid SPIR-V under both memory models") {
  if (!have_tools()) return;
  for (const spirv_target& target : {spirv_target{}, spirv_target{64, 112, 112, 16, true, false, 3}}) {
    for (const ir::kernel& kernel : samples()) {
      const tool_result verdict = validate(spirv(kernel, target));
      CHECK_MESSAGE(verdict.accepted, verdict.output);
    }
  }
  std::vector<u32> cut_short = spirv(update_kernel(), {});
  cut_short.pop_back();
  CHECK(!validate(cut_short).accepted);
}

TEST_CASE("a module declares only the capabilities that it uses") {
  if (!have_tools()) return;
  detail::device_capabilities doubles_only;
  doubles_only.float64 = true;
  const tool_result doubles = listing(pure_kernel(pure_cases(doubles_only)));
  CHECK(doubles.has("OpCapability Float64"));
  for (const char* unused : {"Int64", "GroupNonUniform", "OpExtension"}) CHECK(!doubles.has(unused));

  const tool_result modes = listing(control_kernel(), {32, 32, 32 + 64, 16, false});
  for (const char* mode : {"SignedZeroInfNanPreserve 32", "RoundingModeRTE 64", "DenormPreserve 16", "NoContraction"}) {
    CHECK(modes.has(mode));
  }
  CHECK(!modes.has("DenormPreserve 32"));
}

TEST_CASE("wide loads are single loads, and bindings say how they are used") {
  if (!have_tools()) return;
  const tool_result memory = listing(memory_kernel());
  for (const char* piece : {"OpLoad %v4uint", "OpLoad %v2uint", "NonWritable", "Aliased"}) CHECK(memory.has(piece));
  CHECK(!memory.has("Coherent"));
  CHECK(listing(ticket_kernel()).has("Coherent"));
}

TEST_CASE("only memory that nothing overwrites is promised to be constant") {
  if (!have_tools()) return;
  ir::kernel kernel = memory_kernel();
  std::ranges::replace(kernel.buffers, ir::access::read, ir::access::aliased);
  const tool_result in_place = listing(kernel);
  CHECK(in_place.has("Aliased"));
  for (const char* promise : {"NonWritable", "Restrict"}) CHECK(!in_place.has(promise));
}

TEST_CASE("an if without an else has no block for one") {
  if (!have_tools()) return;
  const std::string code = listing(shared_kernel()).output;
  int blocks = 0;
  for (std::size_t at = 0; (at = code.find("OpLabel", at + 1)) != std::string::npos;) ++blocks;
  CHECK(blocks == 3);  // Before its one branch, within it and after it.
}

TEST_CASE("arguments are push constants until there are too many") {
  if (!have_tools()) return;
  CHECK(listing(update_kernel(32)).has("PushConstant"));
  CHECK(!listing(update_kernel(33)).has("PushConstant"));
}

TEST_CASE("a reduction over the workgroup, which Vulkan lacks, is refused") {
  CHECK(refusal_of([] { spirv(collective_kernel({}, ir::opcode::workgroup_reduce), {}); }) == errc::unsupported);
}

}  // namespace
}  // namespace wavefold::test::spirv_test
