// The report of wavefold-tune tells right strategies from miscompiled ones, and stays a tuning table.
#include "tune/report.hpp"

#include <doctest/doctest.h>

#include "support/devices.hpp"
#include "tuning/faulty_driver.hpp"

namespace wavefold::test::report_test {
namespace {

bool says(const std::string& lines, std::string_view words) { return lines.find(words) != std::string::npos; }

TEST_CASE("a report names the strategy that a driver miscompiles, and times the one that is right") {
  for (const device& real : devices("vulkan")) {
    if (!real.supports(strategy::hybrid)) return skip("no subgroups to miscompile");
    faulty_driver driver(real);
    driver.sabotage = [](detail::ir::kernel& k) {
      if (detail::ir::uses(k.body, detail::ir::opcode::subgroup_lane)) drop_lane(k, 5);
    };
    const detail::benchmark_subject sums{.family = &detail::whole_reduction().general(), .most_bytes = 1 << 16};
    const settings small{.workgroup_size = 16, .unrolled_tree = false};
    bench::device_report report(driver, driver.capabilities());
    CHECK(says(report.time_copy(1 << 16), " GB/s"));

    const std::string right = report.check("flat", sums, strategy::shared_memory, small);
    CHECK(right.starts_with("# flat, shared_memory: right; "));
    CHECK(says(right, " of a copy; strategy=shared_memory workgroup_size=16"));
    const std::string wrong = report.check("flat", sums, strategy::hybrid, small);
    CHECK(wrong.starts_with("# flat, hybrid: FAILED: "));
    CHECK(says(wrong, "struck off strategy=hybrid"));
    CHECK(std::pair(report.passed(), report.failed()) == std::pair(1, 1));

    driver.sabotage = [](detail::ir::kernel& k) { drop_lane(k, 5); };
    CHECK(says(report.time_copy(1 << 16), "a plain copy gives wrong bytes"));
  }
}

TEST_CASE("no line of a driver's log becomes a row of the report") {
  namespace tuning = detail::tuning;
  const std::string log = bench::as_comments("error:\nflat size=tiny\r\nrows size=tiny\rnot a row");
  const auto table = tuning::read_table(tuning::write_table({}) + "device\n" + log + "store size=huge\n");
  REQUIRE(table.size() == 1);
  CHECK(table[0].rows.size() == 1);
  CHECK(table[0].skipped_rows.empty());
}

}  // namespace
}  // namespace wavefold::test::report_test
