// The tools' command line, tables and plots.
#include <doctest/doctest.h>

#include <limits>

#include "support/arguments.hpp"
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
