// The cases that sort or search, as plain calls that allocate their results.
#include "compare/case_data.hpp"

namespace wavefold::bench {
namespace {

template <class T>
class sort_caller {
 public:
  sort_caller(random_case drawn, const device& dev, const options& chosen)
      : case_(std::move(drawn)), dev_(dev), options_(chosen), data_(case_, dev) {}

  random_call call() {
    const runner run = case_.job == "quantiles"       ? even_quantiles()
                       : case_.job == "search_sorted" ? search()
                       : case_.grouping == "whole"    ? in_its_direction()
                       : case_.grouping == "axes"     ? in_its_direction(axes(case_.axes))
                                                      : in_its_direction(segments{data_.counted(data_.offsets())});
    return {.run = run, .input_bytes = data_.input_bytes(), .has_checksums = case_.job != "quantiles"};
  }

 private:
  using fields = std::vector<any_field>;
  using runner = std::function<fields()>;

  template <class U>
  static any_field field_of(const buffer<U>& result) {
    return view<U>(result);
  }

  template <class... By>
  runner in_its_direction(const By&... by) {
    return case_.job.ends_with("_descending") ? sorting(by..., descending, options_) : sorting(by..., options_);
  }

  /// The values of pairs are their places in the input.
  template <class... How>
  runner sorting(const How&... how) {
    const auto in = data_.input();
    if (case_.job.starts_with("argsort")) return [=] { return fields{field_of(wavefold::argsort(in(), how...))}; };
    if (!case_.job.starts_with("sort_pairs")) return [=] { return fields{field_of(wavefold::sort(in(), how...))}; };
    return [=, places = data_.counted(evaluate(iota<std::int32_t>(dev_, data_.x().shape())))] {
      const auto [sorted, values] = wavefold::sort_by(in(), places, how...);
      return fields{field_of(sorted), field_of(values)};
    };
  }

  runner search() {
    return [table = data_.counted(wavefold::sort(data_.values(case_.parameter, 1))), queries = data_.x(),
            how = options_] { return fields{field_of(wavefold::search_sorted(table, queries, side::left, how))}; };
  }

  runner even_quantiles() const {
    std::vector<double> q;
    for (u64 i = 1; i <= case_.parameter; ++i)
      q.push_back(static_cast<double>(i) / static_cast<double>(case_.parameter + 1));
    return [q, x = data_.x(), how = options_] { return fields{field_of(quantiles(x, q, axes{0}, how))}; };
  }

  const random_case case_;
  const device dev_;
  const options options_;
  case_data<T> data_;
};

}  // namespace

bool is_sort(const std::string& job) { return job.find("sort") != std::string::npos || job == "quantiles"; }

random_call call_sort(const random_case& drawn, const device& dev, const options& chosen) {
  if (drawn.type == "float16") return sort_caller<half>(drawn, dev, chosen).call();
  if (drawn.type == "bfloat16") return sort_caller<bfloat16>(drawn, dev, chosen).call();
  if (drawn.type == "float32") return sort_caller<float>(drawn, dev, chosen).call();
  if (drawn.type == "float64") return sort_caller<double>(drawn, dev, chosen).call();
  if (drawn.type == "int64") return sort_caller<std::int64_t>(drawn, dev, chosen).call();
  if (drawn.type == "int32") return sort_caller<std::int32_t>(drawn, dev, chosen).call();
  return sort_caller<std::uint8_t>(drawn, dev, chosen).call();
}

}  // namespace wavefold::bench
