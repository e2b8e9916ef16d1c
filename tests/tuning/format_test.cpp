// Reading and writing tuning text, as the library writes it and as people and other systems save it.
#include <doctest/doctest.h>

#include <random>
#include <wavefold/tuning/format.hpp>

#include "tuning/fixtures.hpp"
#include "tuning/version_1.hpp"

namespace wavefold::detail::tuning {
namespace {

const std::string sample(test::version_1_file);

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
}

TEST_CASE("a table reads the same after Windows or an editor has saved it") {
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : sample) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (const std::string& saved :
       {replaced(sample, "\n", "\r\n"), replaced(sample, "\n", "\r"), "\xef\xbb\xbf" + sample, little, big,
        replaced(sample, "\n", " \t\n\n  "), replaced(sample, "  ", "\t"), replaced(sample, "\n", " # note\n"),
        "# Ours.\n" + sample, replaced(sample, "=\"opencl\"", " = opencl"), sample.substr(0, sample.rfind("\n\n"))}) {
    CAPTURE(saved);
    CHECK((read_table(saved) == read_table(sample)));
  }
}

TEST_CASE("a bad line of a table is named with its cause") {
  const std::vector<std::array<std::string_view, 3>> edits{
      {"tuning 1", "tuning 2", "line 1 of the tuning table: version 2 needs a newer release"},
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
      {"hybrid", "automatic", "line 5 of the tuning table: strategy is \"automatic\", but must be one of"},
      {" 8\n", "\n", "line 6 of the tuning table: the row ends before its column 'tiles'"},
      {" 8\n", " 8 9\n", "line 6 of the tuning table: \"9\" is left over"},
      {"passed 0", "passed g", "line 7 of the tuning table: a verdict needs"}};
  for (const auto& [from, to, message] : edits) {
    const std::string edited = replaced(sample, from, to);
    for (const std::string& said : {refusal(edited), refusal(replaced(edited, "\n", "\r\n"))}) {
      CAPTURE(said);
      CHECK(said.find(message) != std::string::npos);
    }
  }
  CHECK(refusal("").find("line 1") != std::string::npos);
}

TEST_CASE("any rows and any device name survive writing and reading") {
  std::mt19937 random(1);
  const auto below = [&](u32 limit) { return static_cast<u32>(random() % limit); };
  for (int round = 0; round < 100; ++round) {
    section s{{.name = "x\"\ndevice #\\"}};
    for (u32 i = below(20); i > 0; --i) s.devices.name += static_cast<char>(below(256));
    for (u32 i = below(6); i > 0; --i) {
      s.put({static_cast<kernel_family>(below(6)),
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
  CHECK(write_table(read_table(sample)) == sample.substr(0, sample.rfind("\n#")));
}

}  // namespace
}  // namespace wavefold::detail::tuning
