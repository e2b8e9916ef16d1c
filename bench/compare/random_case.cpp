// A case's row: its name, its contender, and the sample of its results that is checked.
#include "compare/random_case.hpp"

namespace wavefold::bench {
namespace {

template <class Number>
std::string joined(const std::vector<Number>& numbers, const char* between) {
  std::string all;
  for (const Number number : numbers) all.append(all.empty() ? "" : between).append(std::to_string(number));
  return all;
}

std::string name_of(const random_case& c, const std::string& prefix) {
  const std::string details = !c.axes.empty() ? ":" + joined(c.axes, "+")
                              : c.groups != 0 ? ":" + c.spread + ":" + std::to_string(c.groups)
                                              : "";
  return prefix + "/" + c.job + (c.parameter != 0 ? ":" + std::to_string(c.parameter) : "") + "/" + c.type + "/" +
         c.input + "/" + joined(c.extents, "x") + "/" + c.layout + "/" + c.grouping + details;
}

/// A buffer's size, and then 32 of its elements, evenly spread.
field sample_of(const any_field& result) {
  const auto sample = []<class T>(const T& given) {
    if constexpr (std::same_as<T, double>) {
      return std::vector{1.0, given};
    } else {
      std::vector<double> values{static_cast<double>(given.size())};
      for (const u64 place : spread_places(given.size())) {
        std::array<typename T::value_type, 1> one{};
        given.read(one, place);
        values.push_back(static_cast<double>(one[0]));
      }
      return values;
    }
  };
  return to_field(std::visit(sample, result));
}

/// The sum of a hash of each element's bits and place, modulo 2^32.
field checksum_of(const any_field& result) {
  using u32 = std::uint32_t;
  const auto checksum = []<class T>(const T& given) -> u32 {
    if constexpr (std::same_as<T, double>) {
      return 0;
    } else {
      using element = typename T::value_type;
      const auto term = [](auto v, auto place) {
        const auto bits = [&] {
          if constexpr (std::integral<element>) {
            return cast<u64>(v);
          } else if constexpr (sizeof(element) == 8) {
            return wavefold::bit_cast<u64>(v);
          } else {
            return cast<u64>(wavefold::bit_cast<u32>(cast<float>(v)));
          }
        }();
        return hashed(hashed(cast<u32>(bits), cast<u32>(bits >> 32)), place);
      };
      return static_cast<u32>(sum(map(term, given, iota<u32>(given.device(), given.shape()))));
    }
  };
  return to_field(std::vector{std::visit(checksum, result)});
}

u64 bytes_of(const any_field& result) {
  const auto bytes = []<class T>(const T& given) -> u64 {
    if constexpr (std::same_as<T, double>) {
      return 0;
    } else {
      return given.size() * sizeof(typename T::value_type);
    }
  };
  return std::visit(bytes, result);
}

}  // namespace

planned enter_call(const device& dev, const random_call& call) {
  const auto kept = std::make_shared<std::vector<any_field>>(call.run());
  planned out{.entry = {}, .bytes = call.input_bytes};
  for (const any_field& each : *kept) out.bytes += bytes_of(each);
  if (call.allocates_results) out.allocated_bytes = out.bytes - call.input_bytes;
  out.entry.enqueue = [=] {
    kept->clear();  // As a loop's local would be.
    *kept = call.run();
  };
  out.entry.wait = [=] { dev.wait(); };
  out.entry.poison = [=] {
    kept->clear();
    call.reset();
  };
  out.entry.read = [=] {
    std::vector<field> samples;
    std::ranges::transform(*kept, std::back_inserter(samples), sample_of);
    if (call.has_checksums) std::ranges::transform(*kept, std::back_inserter(samples), checksum_of);
    return samples;
  };
  return out;
}

row row_of(const random_case& c, const std::string& prefix) {
  const auto ours = [c](const device& dev, const options& chosen) {
    if (c.job.starts_with("job_")) return enter_call(dev, call_job(c, dev));
    if (is_group_call(c)) return enter_call(dev, call_in_groups(c, dev, chosen));
    if (is_row_function(c.job)) return enter_call(dev, call_row_function(c, dev, chosen));
    if (is_sort(c.job)) return enter_call(dev, call_sort(c, dev, chosen));
    const bool is_float = c.type.find("float") != std::string::npos && c.type != "float64";
    return enter_call(dev, (is_float ? call_on_floats : call_on_other_types)(c, dev, chosen));
  };
  // Where PyTorch gives no answer, the host device's stands in.
  const auto of_host = [=] {
    std::vector<expected_field> wanted;
    const contender entry = ours(device("host"), {}).entry;
    entry.poison();  // A call may add to what its output holds.
    entry.enqueue();
    for (const field& sample : entry.read())
      wanted.push_back({tabulate(sample.count, sample.at), is_sort(c.job) ? 1e-6 : 0x1p-7, 1e-3});
    return wanted;
  };
  return {.name = name_of(c, prefix), .ours = ours, .reference = of_host, .scratch_limit = no_scratch_limit};
}

std::vector<std::int64_t> offsets_of(const random_case& c) {
  std::vector<std::int64_t> ends{0};
  for (std::uint32_t i = 0; i < c.groups; ++i) {
    const std::uint32_t drawn = hashed(i, 5U);
    ends.push_back(ends.back() + (c.spread == "even"     ? 1
                                  : c.spread == "ragged" ? 1 + drawn % 64
                                                         : 65536 / (1 + drawn % 65536)));
  }
  const std::int64_t total = ends.back();
  for (std::int64_t& end : ends) end = end * static_cast<std::int64_t>(c.extents[0]) / total;
  return ends;
}

std::vector<row> floor_rows(const workload& shared) {
  std::vector<row> rows{row_of({"evaluate", 0, "float32", "plain", {shared.count / 2}, "dense", "whole"}, ""),
                        row_of({"evaluate", 0, "float32", "plain", {64}, "dense", "whole"}, ""),
                        row_of({"sum", 0, "float32", "plain", {64}, "dense", "whole"}, "")};
  rows[0].name = copy_floor;
  rows[1].name = launch_floor;
  rows[2].name = wait_floor;
  return rows;
}

}  // namespace wavefold::bench
