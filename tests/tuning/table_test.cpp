// Which row of a table serves a device and a workload.
#include <doctest/doctest.h>

#include <wavefold/tuning/table.hpp>

#include "tune/table_header.hpp"

namespace wavefold::detail::tuning::table_test {
namespace {

// The groups column tells the rows apart.
const std::vector<section> table = read_table(R"(wavefold-tuning 1
device backend=vulkan name="Card"
flat 4 4  small measured hybrid 256 16 4 1 striped unrolled first 1 1 1
flat 4 4  huge  measured hybrid 256 16 4 2 striped unrolled first 1 1 1
flat 4 16 huge  measured hybrid 256 16 4 3 striped unrolled first 1 1 1
flat 2 4  huge  measured hybrid 256 16 4 4 striped unrolled first 1 1 1
device vendor=amd architecture=gcn2
any  4 4  large published shared_memory 256 16 4 5 striped rolled last 4 1 1
device vendor=amd kind=gpu
any  4 4  large default hybrid 256 16 4 6 striped unrolled first 1 1 1
device
any  4 4  large default hybrid 256 16 4 7 striped unrolled first 1 1 1
)");

device_info card(std::string name, std::string vendor, std::string architecture = "") {
  return {"vulkan:0", name, "vulkan", vendor, architecture, "1.0", device_kind::discrete_gpu, 0};
}

u32 row_for(const device_info& device, const workload& work) {
  return look_up(table, device, work, strategy::automatic).settings.groups_per_unit;
}

TEST_CASE("size classes change at 64 KiB, 1 MiB, 16 MiB and 256 MiB") {
  int below = 0;
  for (const u64 bound : {65536U, 1048576U, 16777216U, 268435456U}) {
    CHECK(static_cast<int>(class_of(bound - 1)) == below);
    CHECK(static_cast<int>(class_of(bound)) == ++below);
  }
  CHECK(class_of(~u64{0}) == size_class::huge);
}

TEST_CASE("the nearest row serves a size, element or state that has none") {
  const device_info known = card("Card", "amd");
  CHECK(row_for(known, {kernel_family::flat, 4, 4, 0}) == 1);
  CHECK(row_for(known, {kernel_family::flat, 4, 4, 1 << 26}) == 2);
  CHECK(row_for(known, {kernel_family::flat, 4, 24, 1 << 30}) == 3);
  CHECK(row_for(known, {kernel_family::flat, 1, 4, 1 << 30}) == 4);
  CHECK(look_up(table, known, {}, strategy::automatic).source == settings_source::table);
}

TEST_CASE("a device without a row takes its architecture's, then its vendor's, then everyone's") {
  CHECK(row_for(card("Card 2", "amd", "gcn2"), {}) == 5);
  CHECK(row_for(card("Card 2", "amd", "rdna"), {}) == 6);
  CHECK(row_for(card("Card", "amd"), {kernel_family::columns}) == 6);
  CHECK(row_for(card("Car", "arm"), {}) == 7);
  CHECK(look_up(table, card("Card 2", "amd", "gcn2"), {}, strategy::automatic).source ==
        settings_source::nearest_default);
}

TEST_CASE("a row for any family serves every family that has none of its own") {
  for (const auto& [family, name, algorithm] : kernel_families) {
    CHECK(row_for(card("Card", "amd"), {family}) == (family == kernel_family::flat ? 1 : 6));
  }
}

TEST_CASE("a measured row makes the device known for its own family only, and one for any family for all") {
  const auto known = [](const char* rows, kernel_family family) {
    return has_measured_rows(
        read_table(text("wavefold-tuning 1\ndevice\n", rows, " hybrid 8 4 1 1 striped rolled last 1 1 1")), family);
  };
  for (const auto& [family, name, algorithm] : kernel_families) {
    CHECK(known("rows 4 4 huge measured", family) == (family == kernel_family::rows));
    CHECK(known("any 4 4 huge measured", family));
    CHECK_FALSE(known("any 4 4 huge published", family));
  }
}

TEST_CASE("every row of the embedded table is understood") {
  for (const section& s : embedded_sections(nullptr)) CHECK((!s.rows.empty() && s.skipped_rows.empty()));
}

TEST_CASE("the embedded table gives every kind of device a shape that suits it, under every strategy") {
  for (const char* vendor : {"nvidia", "amd", "intel", "arm", "qualcomm", "apple", "other"}) {
    device_info device = card("Unheard of", vendor);
    const choice gpu = look_up(embedded_sections(&device), device, {}, strategy::automatic);
    CHECK(gpu.source == settings_source::nearest_default);
    CHECK(gpu.settings.traversal == traversal::striped);
    device.kind = device_kind::cpu;
    for (const char* backend : {"opencl", "vulkan"}) {
      device.backend = backend;
      for (const strategy wanted : {strategy::shared_memory, strategy::hybrid, strategy::workgroup}) {
        const settings s = look_up(embedded_sections(&device), device, {}, wanted).settings;
        CHECK(s.strategy == wanted);
        CHECK(s.traversal == traversal::contiguous);
        CHECK(s.workgroup_size <= 64);
        CHECK(s.workgroup_size >= (wanted == strategy::shared_memory ? 1 : 32));
      }
    }
  }
}

TEST_CASE("merging replaces a workload's row, keeps the others and drops verdicts") {
  std::vector<section> merged = table;
  section news{table[0].devices, {table[0].rows[0]}, {{1, true}}};
  news.rows[0].settings.groups_per_unit = 99;
  bench::merge(merged, {news});
  CHECK(merged.size() == table.size());
  CHECK(merged[0].rows.size() == 4);
  CHECK(merged[0].verdicts.empty());
  CHECK(look_up(merged, card("Card", "amd"), {}, strategy::automatic).settings.groups_per_unit == 99);
  CHECK(std::ranges::is_permutation(bench::rows_in_header(bench::table_header(merged)), merged));
  CHECK_THROWS(bench::merge(merged, read_table("wavefold-tuning 2\ndevice\nflat sise=huge")));
  CHECK_THROWS(bench::table_header({{{.name = "x)rows"}, {row{}}}}));
}

}  // namespace
}  // namespace wavefold::detail::tuning::table_test
