// The cases over windows, and those by key other than plain reductions. All are of floats.
#include "compare/case_data.hpp"

namespace wavefold::bench {
namespace {

class group_caller {
 public:
  group_caller(random_case drawn, const device& dev, const options& chosen)
      : case_(std::move(drawn)), dev_(dev), options_(chosen), data_(case_, dev) {}

  random_call call() {
    if (case_.job == "scatter") return scattering();
    const runner run = case_.grouping == "windows"   ? over_windows()
                       : case_.job == "distinct_sum" ? by_any_key()
                                                     : by_key();
    return {run, data_.input_bytes()};
  }

 private:
  using fields = std::vector<any_field>;
  using runner = std::function<fields()>;

  runner over_windows() {
    return [job = case_.job, in = data_.input(), by = windows{.width = case_.parameter, .axis = case_.axes[0]},
            how = options_] {
      return fields{view<float>(job == "sum"      ? sum(in(), by, how)
                                : job == "mean"   ? mean(in(), by, how)
                                : job == "max"    ? max(in(), by, how)
                                : job == "stddev" ? stddev(in(), by, how)
                                                  : median(in(), by, how))};
    };
  }

  runner by_key() {
    return [c = case_, in = data_.input(), labels = data_.counted(data_.labels()), how = options_] {
      const keys by{labels, c.groups};
      return fields{view<float>(c.job == "cumsum"   ? inclusive_scan(in(), op::sum, by, how)
                                : c.job == "median" ? median(in(), by, how)
                                : c.job == "top_k"  ? std::get<0>(top_k(in(), c.parameter, by, how))
                                                    : std::get<1>(sort_by(labels, in(), how)))};
    };
  }

  runner by_any_key() {
    return [in = data_.input(), ids = data_.counted(evaluate(map(id_of_label, data_.labels()))), how = options_] {
      const auto [found, labels] = distinct(ids, how);
      return fields{view<float>(sum(in(), keys{labels, found.size()}, how))};
    };
  }

  /// The first entry's row is what is checked, since most rows of a large table have no entry.
  random_call scattering() {
    std::vector<u64> extents = case_.extents;
    extents[0] = case_.groups;
    const view<float> table =
        buffer<float>(dev_, case_.groups * (data_.x().size() / case_.extents[0])).reshape(extents);
    const buffer<std::int32_t> labels = data_.counted(data_.labels());
    const auto run = [=, in = data_.input(), how = options_,
                      first = table.slice(static_cast<u64>(labels.slice(0, 1).read()[0]), 1)] {
      scatter(table, labels, in(), op::sum, how);
      return fields{first};
    };
    const auto reset = [=] { assign(table, map([](auto /*old*/) { return 1.0F; }, table)); };
    return {.run = run, .input_bytes = data_.input_bytes(), .reset = reset, .allocates_results = false};
  }

  const random_case case_;
  const device dev_;
  const options options_;
  case_data<float> data_;
};

}  // namespace

bool is_group_call(const random_case& c) {
  return c.grouping == "windows" || (c.grouping == "keys" && c.job != "sum" && c.job != "max" && c.job != "mean");
}

random_call call_in_groups(const random_case& drawn, const device& dev, const options& chosen) {
  return group_caller(drawn, dev, chosen).call();
}

}  // namespace wavefold::bench
