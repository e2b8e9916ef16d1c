// Reading and writing tuning text, as the library writes it and as people and other systems save it.
#include <doctest/doctest.h>

#include <random>
#include <wavefold/tuning/format.hpp>

#include "tuning/fixtures.hpp"
#include "tuning/version_1.hpp"

namespace wavefold::detail::tuning::format_test {
namespace {

const std::string sample(test::version_1_file);

const std::string sample_2 = R"(wavefold-tuning 2

device backend="opencl" name="Sample \x22GPU\x22 #1" driver="Sample driver 1.0"
flat element=4 state=8 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=6
rows element=2 state=12 size=tiny origin=measured strategy=workgroup workgroup_size=32 load_bytes=64 loads_in_flight=16 groups_per_unit=3 traversal=contiguous unrolled_tree=0 order=subgroup_last shuffle_divisor=4 single_launch=0 tiles_per_lane=8
passed 0123456789abcdef
failed fedcba9876543210
)";

std::string replaced(std::string in, std::string_view from, std::string_view to) {
  REQUIRE(in.find(from) != std::string::npos);
  for (std::size_t at = 0; (at = in.find(from, at)) != std::string::npos; at += to.size())
    in.replace(at, from.size(), to);
  return in;
}

std::string refusal(std::string_view table) {
  try {
    read_table(table);
  } catch (const error& e) {
    CHECK(e.code() == errc::bad_table);
    return e.what();
  }
  return "accepted";
}

/// Each edit is what to replace, with what, and a part of the message.
void check_refusals(const std::string& table, const std::vector<std::array<std::string_view, 3>>& edits) {
  for (const auto& [from, to, message] : edits) {
    const std::string edited = replaced(table, from, to);
    for (const std::string& said : {refusal(edited), refusal(replaced(edited, "\n", "\r\n"))}) {
      CAPTURE(said);
      CHECK(said.find(message) != std::string::npos);
    }
  }
}

section only_section(const std::string& rows) { return read_table("wavefold-tuning 2\ndevice\n" + rows).at(0); }

TEST_CASE("a version 1 table keeps its meaning") {
  const section expected{
      {.backend = "opencl", .driver = "Sample driver 1.0", .name = "Sample \"GPU\" #1"},
      {{kernel_family::flat,
        4,
        8,
        size_class::huge,
        origin::measured,
        {strategy::hybrid, 512, 16, 4, 6, traversal::striped, true, hybrid_order::subgroup_first, 1, true, 1}},
       {kernel_family::rows,
        2,
        12,
        size_class::tiny,
        origin::measured,
        {strategy::workgroup, 32, 64, 16, 3, traversal::contiguous, false, hybrid_order::subgroup_last, 4, false, 8}}},
      {{0x0123456789abcdef, true}, {0xfedcba9876543210, false}}};
  CHECK((read_table(sample) == std::vector{expected}));
  CHECK((read_table(sample_2) == std::vector{expected}));
}

TEST_CASE("a table that release 1.0 exported opens whole") {
  const std::vector<section> table = read_table(test::released_export);
  REQUIRE(table.size() == 1);
  REQUIRE(table[0].rows.size() == 15);
  CHECK(table[0].devices == selector{.backend = "vulkan", .name = "llvmpipe (LLVM 15.0.6, 256 bits)"});
  CHECK(table[0].rows[7] == row{kernel_family::rows,
                                4,
                                4,
                                size_class::small_input,
                                origin::measured,
                                {strategy::hybrid, 32, 16, 4, 4, traversal::contiguous, false,
                                 hybrid_order::subgroup_first, 1, false, 64}});
  CHECK(table[0].rows[14].family == kernel_family::exact);
  CHECK(table[0].rows[14].state_bytes == 48);
  CHECK((read_table(write_table(table)) == table));
}

TEST_CASE("a table reads the same after Windows or an editor has saved it") {
  for (const std::string& table : {sample, sample_2}) {
    std::string little = "\xff\xfe";
    std::string big = "\xfe\xff";
    for (const char c : table) {
      little += {c, '\0'};
      big += {'\0', c};
    }
    for (const std::string& saved :
         {replaced(table, "\n", "\r\n"), replaced(table, "\n", "\r"), "\xef\xbb\xbf" + table, little, big,
          replaced(table, "\n", " \t\n\n  "), replaced(table, "4 ", "4\t"), replaced(table, "\n", " # note\n"),
          "# Ours.\n" + table, replaced(table, "=\"opencl\"", " = opencl"), replaced(table, "=", " =\t"),
          table.substr(0, table.size() - 1)}) {
      CAPTURE(saved);
      CHECK((read_table(saved) == read_table(sample)));
    }
  }
}

TEST_CASE("a bad line of a version 1 table is named with its cause") {
  const std::vector<std::array<std::string_view, 3>> edits{
      {"tuning 1", "tuning 3", "line 1 of the tuning table: version 3 needs a newer release"},
      {"wavefold-tuning 1", "", "line 3 of the tuning table: a table begins with 'wavefold-tuning 1'"},
      {"device backend", "# backend", "line 5 of the tuning table: a 'device' line must come before"},
      {"name=", "nmae=", "line 3 of the tuning table: \"nmae\" is not backend"},
      {"1.0\"", "1.0", "line 3 of the tuning table: a closing quote is missing"},
      {"\\x22", "\\q", "line 3 of the tuning table: a backslash"},
      {"backend=", "kind=", "line 3 of the tuning table: kind must be cpu or gpu"},
      {"512", "500", "line 5 of the tuning table: workgroup is \"500\", but must be a power of two"},
      {"512", "1,024", "line 5 of the tuning table: workgroup is \"1,024\""},
      {"512", "-512", "line 5 of the tuning table: workgroup is \"-512\""},
      {"512", "4294967808", "line 5 of the tuning table: workgroup is \"4294967808\""},
      {" 6 ", " 0 ", "line 5 of the tuning table: groups is \"0\""},
      {" 64 ", " 2 ", "line 6 of the tuning table: load must be at least 4"},
      {"flat ", "store ", "line 5 of the tuning table: family is \"store\", but must be one of"},
      {"hybrid", "automatic", "line 5 of the tuning table: strategy is \"automatic\", but must be one of"},
      {" 8\n", "\n", "line 6 of the tuning table: the row ends before its column 'tiles'"},
      {" 8\n", " 8 9\n", "line 6 of the tuning table: \"9\" is left over"},
      {"passed 0", "passed g", "line 7 of the tuning table: a verdict needs"}};
  check_refusals(sample, edits);
  CHECK(refusal("").find("line 1") != std::string::npos);
}

TEST_CASE("a malformed line of a version 2 table is named with its cause") {
  check_refusals(
      sample_2,
      {{"=512", "=500", "line 4 of the tuning table: workgroup_size is \"500\", but must be a power of two"},
       {"=512", "=1,024", "line 4 of the tuning table: workgroup_size is \"1,024\""},
       {"=512", "=wide", "line 4 of the tuning table: workgroup_size is \"wide\""},
       {"=512", "=", "line 4 of the tuning table: workgroup_size is \"load_bytes=16\""},
       {"=512", " 512", "line 4 of the tuning table: \"workgroup_size\" is not a key in lower case followed by"},
       {"=512", "=512 workgroup_size=8", "line 4 of the tuning table: workgroup_size is given twice"},
       {"=hybrid", "=Hybrid", "line 4 of the tuning table: strategy is \"Hybrid\", but must be one of"},
       {"=64", "=2", "line 5 of the tuning table: load_bytes is \"2\", but must be a power of two from 4 to 64"},
       {"launch=0", "launch=no",
        "line 5 of the tuning table: single_launch is \"no\", but must be a whole number from 0"},
       {"=8\n", "=\n", "line 5 of the tuning table: \"tiles_per_lane\" is not a key"},
       {"flat ", "Flat ", "line 4 of the tuning table: a row begins with a family's name"},
       {"flat ", "", "line 4 of the tuning table: a row begins with a family's name"},
       {"flat ", "flat\n", "line 4 of the tuning table: the row of \"flat\" has no key=value"},
       {"flat ", "later 4 ", "line 4 of the tuning table: \"4\" is not a key"},
       {"rows ", "devise name=Other\nrows ", "line 5 of the tuning table: name belongs on a 'device' line"},
       {"name=", "nmae=", "line 3 of the tuning table: \"nmae\" is not backend"},
       {"cdef", "cdef 1", "line 6 of the tuning table: \"1\" is left over"}});
}

TEST_CASE("a row of a later release is skipped and written back, and the rows around it serve") {
  for (const std::string later : {"unheard_of size=huge workgroup_size=96", "flat load_bytes=128 prefetch=2",
                                  "flat strategy=matrix_core", "any note=\"a\\x0adevice #\\x22\""}) {
    CAPTURE(later);
    const section found = only_section("flat groups_per_unit=3\n" + later + " # Why.\nrows groups_per_unit=5\n");
    CHECK((found.rows == only_section("flat groups_per_unit=3\nrows groups_per_unit=5").rows));
    CHECK(found.rows.size() == 2);
    CHECK((found.skipped_rows == std::vector{later}));
    CHECK((read_table(write_table({&found, 1})) == std::vector{found}));
  }
}

TEST_CASE("keys come in any order, one left out has its default, and a log line's settings can be pasted") {
  CHECK(only_section("store tiles_per_lane=2 element=1").rows.at(0) ==
        row{kernel_family::store,
            1,
            4,
            size_class::large,
            origin::measured,
            {strategy::shared_memory, 256, 16, 4, 8, traversal::striped, true, hybrid_order::subgroup_first, 1, true,
             2}});
  const settings logged = read_table(sample)[0].rows[1].settings;
  CHECK(only_section("any " + to_string(logged)).rows.at(0).settings == logged);
}

TEST_CASE("among very many rows, a later one takes the place of the earlier for its workload") {
  constexpr u32 count = 40000;
  std::string rows;
  for (const int groups : {1, 2}) {
    for (u32 i = 1; i <= count; ++i) rows += text("any state=", i, " groups_per_unit=", groups, '\n');
  }
  const section found = only_section(rows);
  REQUIRE(found.rows.size() == count);
  u32 right = 0;
  for (const row& r : found.rows) right += r.state_bytes == right + 1 && r.settings.groups_per_unit == 2 ? 1 : 0;
  CHECK(right == count);
}

TEST_CASE("every family has a name of its own that a row can begin with") {
  int place = 0;
  for (const auto& [family, name, algorithm] : kernel_families) {
    CHECK(static_cast<int>(family) == place++);
    CHECK(only_section(text(name, " size=tiny")).rows.at(0).family == family);
  }
}

TEST_CASE("any rows and any device name survive writing and reading") {
  std::mt19937 random(1);
  const auto below = [&](u32 limit) { return static_cast<u32>(random() % limit); };
  for (int round = 0; round < 100; ++round) {
    section s{{.name = "x\"\ndevice #\\"}};
    for (u32 i = below(20); i > 0; --i) s.devices.name += static_cast<char>(below(256));
    for (u32 i = below(6); i > 0; --i) {
      s.put({kernel_families[below(std::size(kernel_families))].family,
             1 + below(99),
             1 + below(999),
             static_cast<size_class>(below(5)),
             static_cast<origin>(below(3)),
             {static_cast<strategy>(1 + below(3)), 1U << below(11), 4U << below(5), 1U << below(5), 1 + below(5000),
              static_cast<traversal>(below(2)), below(2) == 0, static_cast<hybrid_order>(below(2)), 1U << below(3),
              below(2) == 0, 1U << below(8)}});
    }
    CHECK((read_table(write_table({&s, 1})) == std::vector{s}));
  }
}

TEST_CASE("tuning text is the same under a locale with a decimal comma and digit grouping") {
  const test::comma_locale changed;
  CHECK(write_table(read_table(sample)) == sample_2);
}

}  // namespace
}  // namespace wavefold::detail::tuning::format_test
