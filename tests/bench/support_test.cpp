// What the tools share: command line, settings, tables, plots and the exact reference.
#include <doctest/doctest.h>

#include <limits>

#include "support/arguments.hpp"
#include "support/exact_reference.hpp"
#include "support/settings.hpp"
#include "support/svg.hpp"

namespace bench = wavefold::bench;

namespace {

bench::arguments command_line(std::vector<std::string> words) {
  words.insert(words.begin(), "tool");
  std::vector<char*> pointers;
  pointers.reserve(words.size());
  for (std::string& word : words) pointers.push_back(word.data());
  return {static_cast<int>(pointers.size()), pointers.data(), "A tool."};
}

}  // namespace

TEST_CASE("a tool's options are read in both spellings, repeated or left at their default") {
  auto given = command_line({"--runs", "7", "--set=a=1 b=2", "--quick", "--set", "c=3"});
  CHECK(given.number("--runs", 1000, "") == 7);
  CHECK(given.number("--seconds", 0.25, "") == 0.25);
  CHECK(given.texts("--set", "") == std::vector<std::string>{"a=1 b=2", "c=3"});
  CHECK(given.flag("--quick", ""));
  CHECK_NOTHROW(given.finish());
}

TEST_CASE("a tool names a bad option") {
  CHECK_THROWS_WITH(command_line({"--runs=7x"}).number("--runs", 1, ""), "--runs needs a number, not '7x'");
  CHECK_THROWS_WITH(command_line({"--runs"}).number("--runs", 1, ""), "--runs needs a value");
  CHECK_THROWS_WITH(command_line({"--rnus"}).finish(), "unknown option '--rnus'; --help lists them");
}

TEST_CASE("a device's name stays text in tables and plots") {
  const std::string name = "<b>|\"A, B\" & C";
  CHECK(bench::markdown_row({name}) == "| \\<b>\\|\"A, B\" & C |\n");
  CHECK(bench::csv_row({name, "1"}) == "\"<b>|\"\"A, B\"\" & C\",1\n");
  for (const std::string& picture : {render(bench::svg::plot{name, {name}, {name}, {{name, {{1, 2, name}}}}}),
                                     render(bench::svg::heat_map{name, name, name, {name}, {name}, {{1}}})}) {
    CHECK(picture.find("<b>") == std::string::npos);
    CHECK(picture.find("&lt;b&gt;|&quot;A, B&quot; &amp; C") != std::string::npos);
  }
}

TEST_CASE("a plot spans its points and leaves out what its axes cannot show") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const std::string picture = render(bench::svg::plot{
      "", {"", bench::svg::scale::log2}, {"", bench::svg::scale::log10}, {{"", {{2, 1}, {0, 5}, {4, nan}, {8, 100}}}}});
  CHECK(picture.find("points=\"76.0,388.0 776.0,48.0 \"") != std::string::npos);
}

TEST_CASE("settings are read as they are printed") {
  const wavefold::settings unusual{wavefold::strategy::hybrid,
                                   64,
                                   8,
                                   2,
                                   3,
                                   wavefold::traversal::contiguous,
                                   false,
                                   wavefold::hybrid_order::subgroup_last,
                                   4,
                                   false,
                                   16};
  CHECK(bench::changed({}, to_string(unusual)) == unusual);
  CHECK(bench::changed(unusual, "load_bytes=32").workgroup_size == 64);
  CHECK(bench::combinations("load_bytes=4,8 strategy=hybrid") ==
        std::vector<std::string>{"load_bytes=4 strategy=hybrid", "load_bytes=8 strategy=hybrid"});
  for (const char* bad : {"load=4", "load_bytes", "load_bytes=-4", "strategy=fast"})
    CHECK_THROWS(bench::combinations(bad));
}

TEST_CASE("the benchmark's exact reference rounds once, to nearest even") {
  const auto sum = [](std::initializer_list<double> terms) {
    bench::exact_total total;
    for (const double term : terms) total.add(term);
    return total;
  };
  CHECK(sum({}).rounded<double>() == 0);
  CHECK(sum({1e308, 1e308, -3, -1e308, -1e308}).rounded<double>() == -3);
  CHECK(sum({0x1p24, 1}).rounded<float>() == 0x1p24F);
  CHECK(sum({0x1p24, 3}).rounded<float>() == 0x1p24F + 4);
  CHECK(sum({0x1p24, 1, 0x1p-1074}).rounded<float>() == 0x1p24F + 2);
  CHECK(sum({-0x1p53, -1, -0x1p-200}).rounded<double>() == -0x1p53 - 2);
  bench::exact_total square = sum({-1, -0x1p-29});
  square.add_product(1 + 0x1p-30, 1 + 0x1p-30);
  CHECK(square.rounded<double>() == 0x1p-60);
}
