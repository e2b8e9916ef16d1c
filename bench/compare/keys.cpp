// The keys suite: reductions by key beside the flat sum and PyTorch's `index_add_`, and histograms beside CUB's.
#include "compare/library.hpp"
#include "compare/reference.hpp"
#include "peers/cuda/histogram.hpp"

namespace wavefold::bench {
namespace {

using key = std::uint32_t;

/// The most that a table may take beside 16 MiB: that of a mean of floats.
constexpr u64 scratch_limit(u64 results) { return 60 * results + (u64{16} << 20); }

struct labels {
  std::string name;
  operand data;
  u64 entries, count;

  keys on(const device& dev) const { return {on_device<key>(dev, data, entries), count}; }
};

/// Under Zipf's law key i has a share of about 1 / i, and the keys are then scattered.
labels draw_labels(const std::string& spread, u64 entries, u64 count) {
  const auto key_at = [=, is_sorted = spread == "sorted", is_zipf = spread == "zipf"](u64 i) {
    if (is_sorted) return static_cast<key>(i * count / entries);
    if (!is_zipf) return static_cast<key>(random_bits(21, i) % count);
    const auto rank = static_cast<u64>(std::pow(static_cast<double>(count + 1), random_unit(21, i))) - 1;
    return static_cast<key>(rank * 2654435761U % count);
  };
  return {std::to_string(count) + '/' + spread, {make_dataset<key>(entries, key_at)}, entries, count};
}

/// Folds each element into its result, which starts as `identity`. `step` also takes the entry's index.
template <class Step>
std::vector<double> fold_by_key(const operand& x, const labels& by, u64 columns, double identity, const Step& step) {
  std::vector<double> out(by.count * columns, identity);
  const float* values = on_host<float>(x);
  const key* of_entry = on_host<key>(by.data);
  for (u64 i = 0; i < by.entries; ++i) {
    for (u64 column = 0; column < columns; ++column) {
      const u64 result = of_entry[i] * columns + column;
      out[result] = step(out[result], double{values[i * columns + column]}, i, result);
    }
  }
  return out;
}

std::vector<double> sums_by_key(const operand& x, const labels& by, u64 columns = 1) {
  return fold_by_key(x, by, columns, 0, [](double sum, double v, u64, u64) { return sum + v; });
}
std::vector<double> counts_by_key(const operand& x, const labels& by) {
  return fold_by_key(x, by, 1, 0, [](double count, double, u64, u64) { return count + 1; });
}
std::vector<double> means_by_key(const operand& x, const labels& by) {
  return tabulate(by.count,
                  [sums = sums_by_key(x, by), counts = counts_by_key(x, by)](u64 i) { return sums[i] / counts[i]; });
}
std::vector<double> maxima_by_key(const operand& x, const labels& by) {
  return fold_by_key(x, by, 1, -HUGE_VAL, [](double top, double v, u64, u64) { return std::max(top, v); });
}

answer sum_answer(const operand& x, const labels& by) { return {{sums_by_key(x, by)}}; }
answer mean_answer(const operand& x, const labels& by) { return {{means_by_key(x, by)}}; }
answer max_answer(const operand& x, const labels& by) { return {{maxima_by_key(x, by), 0}}; }
answer min_answer(const operand& x, const labels& by) {
  return {{fold_by_key(x, by, 1, HUGE_VAL, [](double least, double v, u64, u64) { return std::min(least, v); }), 0}};
}

answer argmax_answer(const operand& x, const labels& by) {
  const std::vector<double> tops = maxima_by_key(x, by);
  const auto first_top = [&](double at, double v, u64 i, u64 result) {
    return v == tops[result] ? std::min(at, static_cast<double>(i)) : at;
  };
  return {{tops, 0}, {fold_by_key(x, by, 1, static_cast<double>(no_index), first_top), 0}};
}

answer moments_answer(const operand& x, const labels& by) {
  const std::vector<double> means = means_by_key(x, by);
  const auto add_square = [&](double sum, double v, u64, u64 result) { return sum + std::pow(v - means[result], 2); };
  return {{counts_by_key(x, by), 0}, {means}, {fold_by_key(x, by, 1, 0, add_square), 4 * float_tolerance}};
}

answer union_answer(const operand& x, const labels& by) {
  return {{fold_by_key(x, by, 1, 0, [](double p, double v, u64, u64) { return p + v - p * v; })}};
}

template <class... Fields, class Operator>
row keyed_row(const std::string& name, const operand& x, const labels& by, Operator op,
              answer (*right)(const operand&, const labels&), std::vector<target> targets) {
  const auto ours = [=](const device& dev, const options& chosen) {
    return enter<Fields...>(dev, chosen, by.count, on_device<float>(dev, x, by.entries), op, by.on(dev));
  };
  return {.name = name + '/' + by.name,
          .bytes = by.entries * (sizeof(float) + sizeof(key)),
          .ours = ours,
          .reference = [=] { return right(x, by); },
          .targets = std::move(targets),
          .scratch_limit = scratch_limit(by.count)};
}

row rows_of_16(const workload& shared, u64 count) {
  const operand x{shared.floats};
  const labels by = draw_labels("uniform", count / 16, 32);
  const auto ours = [=](const device& dev, const options& chosen) {
    const view<float> points = on_device<float>(dev, x, count).reshape({by.entries, 16});
    return enter<float>(dev, chosen, by.count * 16, points, op::sum, by.on(dev));
  };
  return {.name = "key_rows/16",
          .bytes = count * sizeof(float) + by.entries * sizeof(key),
          .ours = ours,
          .reference = [=] { return answer{{sums_by_key(x, by, 16)}}; },
          .targets = {shared.share_of_flat_sum(0.6)},
          .scratch_limit = scratch_limit(by.count * 16)};
}

/// The bins split 0 to `high`, in widths that are powers of two, so that a product finds them exactly.
template <class T>
row histogram_row(const std::string& name, const operand& x, u64 count, u64 bin_count, double least) {
  constexpr double high = std::is_same_v<T, float> ? 1 : 256;
  const auto ours = [=](const device& dev, const options& chosen) {
    const view<T> samples = on_device<T>(dev, x, count);
    const plan counting(samples, bins{bin_count, 0, high}, chosen);
    const view<u64> out = buffer<u64>(dev, bin_count);
    const auto last = std::make_shared<event>();
    return planned{{.library = "",
                    .variant = "",
                    .enqueue = [=] { *last = counting.enqueue(samples, out); },
                    .wait = [=] { last->wait(); },
                    .poison = [=] { out.write(std::vector(bin_count, ~u64{0})); },
                    .read = [=] { return std::vector{to_field(out.read())}; },
                    .to_host = {}},
                   counting.report()};
  };
  const auto reference = [=] {
    std::vector<double> counts(bin_count);
    const double scale = static_cast<double>(bin_count) / high;
    for (const T v : std::span(on_host<T>(x), count)) ++counts[std::min(static_cast<u64>(v * scale), bin_count - 1)];
    return answer{{counts, 0}};
  };
  row out{"histogram/" + name, count * sizeof(T), ours, reference, {}, {{least, "CUB"}}, scratch_limit(bin_count)};
  if constexpr (with_cuda)
    out.cuda_peers = [=] {
      return sizeof(T) == 1 ? cub_byte_histogram(x, count) : cub_float_histogram(x, count, bin_count);
    };
  return out;
}

void add_small_tables(const workload& shared, u64 count, std::vector<row>& rows) {
  const operand x{shared.floats};
  const operand wide{make_dataset<float>(count, [](u64 i) {
    return std::ldexp(1 + static_cast<float>(random_unit(22, i)), static_cast<int>(random_bits(23, i) % 226) - 126);
  })};
  const std::vector<target> fast{shared.share_of_flat_sum(0.75)};
  for (const u64 most : {1U, 32U, 512U, 4096U}) {
    for (const std::string spread : {"uniform", "zipf", "sorted"}) {
      if ((most == 1 && spread != "uniform") || (most == 512 && most >= count / 256)) continue;
      const labels by = draw_labels(spread, count, std::min(most, count / 256));
      rows.push_back(keyed_row<float>("key_sum", x, by, op::sum, sum_answer, fast));
      if (spread == "uniform")
        rows.push_back(
            keyed_row<float>("key_sum_wide", wide, by, op::sum, sum_answer, {shared.share_of_flat_sum(0.5)}));
      if (most != 4096) continue;
      rows.push_back(keyed_row<float>("key_mean", x, by, op::mean, mean_answer, fast));
      rows.push_back(keyed_row<float>("key_min", x, by, op::min, min_answer, fast));
      rows.push_back(keyed_row<float>("key_max", x, by, op::max, max_answer, fast));
      rows.push_back(keyed_row<float>("key_exact_sum", x, by, op::exact_sum, sum_answer, fast));
    }
  }
}

void add_other_operators(const workload& shared, u64 count, std::vector<row>& rows) {
  const operand x{shared.floats};
  const labels by = draw_labels("uniform", count, std::min<u64>(4096, count / 256));
  const std::vector<target> sorting{shared.share_of_flat_sum(0.15)};
  const auto either = op::custom(0.0F, [](auto p, auto q) { return p + q - p * q; });
  for (row r : {keyed_row<float, u64>("key_argmax", x, by, op::argmax, argmax_answer, sorting),
                keyed_row<u64, float, float>("key_moments", x, by, op::moments, moments_answer, sorting),
                keyed_row<float>("key_custom", x, by, either, union_answer, sorting)}) {
    r.scratch_limit += 16 * count;
    rows.push_back(std::move(r));
  }
}

}  // namespace

std::vector<row> keys_suite(const workload& shared) {
  const u64 count = shared.count / 4;
  const operand x{shared.floats};
  std::vector<row> rows;
  add_small_tables(shared, count, rows);
  for (const std::string spread : {"uniform", "zipf"}) {
    labels by = draw_labels(spread, count, count / 64);
    by.name = "many/" + spread;
    rows.push_back(keyed_row<float>("key_sum", x, by, op::sum, sum_answer,
                                    {{0.5, "PyTorch", "key_sum/many/uniform"}, {10, "PyTorch", "key_sum/repeatable"}}));
  }
  // PyTorch is timed in its repeatable mode here, which is the only mode that we have.
  rows.push_back(rows[rows.size() - 2]);
  rows.back().name = "key_sum/repeatable";
  rows.back().targets = {};
  add_other_operators(shared, count, rows);
  rows.push_back(rows_of_16(shared, count));

  const u64 bytes = 4 * shared.count;
  const operand equal_floats{make_dataset<float>(shared.count, [](u64) { return 0.3F; })};
  const operand equal_bytes{make_dataset<std::uint8_t>(bytes, [](u64) { return std::uint8_t{77}; })};
  rows.push_back(histogram_row<float>("256", x, shared.count, 256, 0.95));
  rows.push_back(histogram_row<float>("256_equal", equal_floats, shared.count, 256, 0.95));
  rows.push_back(histogram_row<float>("4096", x, shared.count, 4096, 8));
  rows.push_back(histogram_row<float>("65536", x, shared.count, 65536, 3));
  rows.push_back(histogram_row<std::uint8_t>("bytes", {random_bytes(bytes, 24)}, bytes, 256, 0.95));
  rows.push_back(histogram_row<std::uint8_t>("bytes_equal", equal_bytes, bytes, 256, 0.95));
  return rows;
}

}  // namespace wavefold::bench
