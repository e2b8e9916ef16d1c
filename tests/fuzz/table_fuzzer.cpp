// Any bytes are either refused as a bad table, or give rows that can be looked up, written and read back unchanged.
#include <cstdlib>
#include <wavefold/tuning/table.hpp>

using namespace wavefold::detail::tuning;

namespace {

void exercise(std::string_view input) {
  std::vector<section> table;
  try {
    table = read_table(input);
  } catch (const wavefold::error& refusal) {
    if (refusal.code() != wavefold::errc::bad_table) std::abort();
    return;
  }
  if (read_table(write_table(table)) != table) std::abort();
  const wavefold::settings s = look_up(table, {}, {}, wavefold::strategy::automatic).settings;
  if (!std::has_single_bit(s.workgroup_size) || s.load_bytes < 4 || s.groups_per_unit == 0) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  exercise(input);
  // Spliced into a good table of each version, short inputs reach every field without a corpus.
  for (std::string spliced :
       {"wavefold-tuning 1\ndevice name=\"\"\ndevice\nflat 4 4 huge measured hybrid 8 16 4 8 striped rolled last 1 1 "
        "1\n"
        "passed 1f\n",
        "wavefold-tuning 2\ndevice name=\"\"\ndevice\nflat size=huge workgroup_size=8 load_bytes=16 groups_per_unit=8\n"
        "any strategy=hybrid single_launch=0\nlater note=\"\\x0a\" depth=2\nflat order=later\npassed 1f\n"}) {
    if (size >= 2) exercise(spliced.replace(data[0] % spliced.size(), data[1] % 16, input, 2));
  }
  return 0;
}
