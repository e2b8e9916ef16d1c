// The scans suite: scans, compaction and runs beside CUB, a copy and PyTorch, and an ordered reduction. All are plans.
#include "peers/cuda/scans.hpp"

#include "compare/reference.hpp"
#include "compare/sampled.hpp"

namespace wavefold::bench {
namespace {

using word = std::uint32_t;

target share_of_cuda_copy(double least) { return {least, "CUDA", "copy/float"}; }

template <class T, class... By>
planned enter_scan(const view<T>& x, const options& chosen, const By&... by) {
  const plan ready(x, op::inclusive(op::sum_as<T>), by..., chosen);
  return {enter_sampled(buffer<T>(x.device(), x.size()), [=](const view<T>& to) { ready.enqueue(x, to); }),
          ready.report()};
}

/// The sampled running sums down `columns` columns. They begin afresh at each place for which `is_head` holds, and it
/// is asked about every place in turn.
template <class T, class IsHead>
auto scan_reference(const operand& x, u64 count, u64 columns, IsHead is_head) {
  return [=] {
    const T* at = on_host<T>(x);
    std::vector<std::conditional_t<std::integral<T>, T, double>> running(columns);
    std::vector<double> values;
    IsHead restarts = is_head;
    u64 i = 0, column = 0;
    for (const u64 place : sampled_places(count)) {
      for (; i <= place; ++i, column = column + 1 == columns ? 0 : column + 1)
        running[column] = (restarts(i) ? 0 : running[column]) + at[i];
      values.push_back(running[place % columns]);
    }
    return answer{{values, std::integral<T> ? 0 : float_tolerance}};
  };
}

constexpr auto never = [](u64 /*place*/) { return false; };

template <class T>
row whole_scan(const std::string& name, const operand& x, u64 count, const target& wanted) {
  row out{name, 2 * count * sizeof(T),
          [=](const device& dev, const options& chosen) { return enter_scan(on_device<T>(dev, x, count), chosen); },
          scan_reference<T>(x, count, 1, never)};
  out.targets = {wanted};
  if constexpr (with_cuda)
    out.cuda_peers = [=] { return std::integral<T> ? cub_word_scan(x, count) : cub_float_scan(x, count); };
  return out;
}

row axis_scan(const workload& shared, u64 named_width, int axis) {
  const operand x{shared.floats};
  const u64 width = std::min(named_width, shared.count / 4), height = shared.count / width, count = height * width;
  const auto ours = [=](const device& dev, const options& chosen) {
    return enter_scan(on_device<float>(dev, x, count).reshape({height, width}), chosen, axes{axis});
  };
  const auto begins_row = [=, next = u64{0}](u64 i) mutable { return axis == 1 && i == next && (next += width) != 0; };
  return {(axis == 1 ? "scan/rows_" : "scan/columns_") + std::to_string(named_width),
          2 * count * sizeof(float),
          ours,
          scan_reference<float>(x, count, axis == 1 ? 1 : width, begins_row),
          {},
          {share_of_cuda_copy(0.8), {1, "PyTorch"}}};
}

row segmented_scan(const workload& shared) {
  const operand x{shared.floats};
  const u64 count = shared.count;
  const auto ends = std::make_shared<std::vector<word>>(1);
  while (ends->back() < count) {
    const auto length = static_cast<u64>(4 / (random_unit(10, ends->size()) + 256 / static_cast<double>(count)));
    ends->push_back(static_cast<word>(std::min(count, ends->back() + length)));
  }
  const auto ours = [=](const device& dev, const options& chosen) {
    return enter_scan(on_device<float>(dev, x, count), chosen, segments{buffer(dev, *ends)});
  };
  const auto begins_segment = [=, next = std::size_t{0}](u64 i) mutable { return i == (*ends)[next] && ++next != 0; };
  return {
      "scan/power_law",         2 * count * sizeof(float), ours, scan_reference<float>(x, count, 1, begins_segment), {},
      {share_of_cuda_copy(0.5)}};
}

row compact_half(const workload& shared) {
  static constexpr float limit = 0.5F;
  const operand x{shared.floats};
  const u64 count = shared.count;
  const auto kept = [=] {
    return static_cast<u64>(parallel_sum(count, [at = on_host<float>(x)](u64 i) { return at[i] < limit ? 1 : 0; }));
  };
  const auto ours = [=](const device& dev, const options& chosen) {
    const view<float> all = on_device<float>(dev, x, count);
    const auto some = where(all, map([](auto v, auto most) { return v < most; }, all, limit));
    const plan ready(some, op::compact, chosen);
    const buffer<u64> found(dev, 1);
    const auto call = [=](const view<float>& to) { ready.enqueue(some, std::tuple{to, found}); };
    return planned{enter_sampled(buffer<float>(dev, kept()), call), ready.report()};
  };
  const auto reference = [=] {
    std::vector<float> all;
    std::copy_if(on_host<float>(x), on_host<float>(x) + count, std::back_inserter(all),
                 [](float v) { return v < limit; });
    return answer{{tabulate_sample(all.size(), [&](u64 i) { return all[i]; }), 0}};
  };
  row out{"compact/half", count / 2 * 3 * sizeof(float), ours, reference, {}, {{0.9, "CUB"}}};
  if constexpr (with_cuda) out.cuda_peers = [=] { return cub_select(x, count, limit, kept()); };
  return out;
}

/// The outputs have the length that the keys turn out to need, so nothing waits for the count.
row run_sums(const workload& shared, u64 length) {
  const u64 found = shared.count / length, count = found * length;
  const operand x{shared.floats};
  const operand keys{make_dataset<word>(count, [=](u64 i) { return static_cast<word>(i / length); })};
  const auto ours = [=](const device& dev, const options& chosen) {
    const view<word> labels = on_device<word>(dev, keys, count);
    const view<float> values = on_device<float>(dev, x, count);
    const std::tuple outputs{buffer<word>(dev, found), buffer<u64>(dev, found + 1), buffer<u64>(dev, 1)};
    const plan find(labels, op::runs, chosen);
    const plan add(values, op::sum, segments{std::get<1>(outputs)});
    const auto call = [=](const view<float>& to) {
      find.enqueue(labels, outputs);
      add.enqueue(values, to);
    };
    return planned{enter_sampled(buffer<float>(dev, found), call), find.report()};
  };
  const auto reference = [=] {
    const auto element = [at = on_host<float>(x)](u64 i) { return at[i]; };
    return answer{{tabulate_sample(found, [&](u64 r) { return serial_sum(r * length, (r + 1) * length, element); })}};
  };
  row out{"runs/" + std::to_string(length), 2 * count * sizeof(float), ours, reference, {}, {{0.7, "CUB"}}};
  if constexpr (with_cuda) out.cuda_peers = [=] { return cub_run_sums(keys, x, count, found); };
  return out;
}

/// The maps are of 32-bit integers, so that any fault of order shows.
row affine_maps(const workload& shared, const operand& words) {
  const u64 count = shared.count / 2;
  const operand shifts{words.data, count};
  const auto compose = op::ordered(std::tuple<word, word>{1, 0}, [](auto f, auto g) {
    return std::tuple{std::get<0>(g) * std::get<0>(f), std::get<0>(g) * std::get<1>(f) + std::get<1>(g)};
  });
  const auto ours = [=](const device& dev, const options& chosen) {
    const auto maps = zip(on_device<word>(dev, words, count), on_device<word>(dev, shifts, count));
    return enter<word, word>(dev, chosen, 1, maps, compose);
  };
  const auto reference = [=] {
    const word *a = on_host<word>(words), *b = on_host<word>(shifts);
    word factor = 1, shift = 0;
    for (u64 i = 0; i < count; ++i) {
      factor *= a[i];
      shift = a[i] * shift + b[i];
    }
    return answer{{{static_cast<double>(factor)}, 0}, {{static_cast<double>(shift)}, 0}};
  };
  return {"ordered/affine", 2 * count * sizeof(word), ours, reference, {}, {shared.share_of_flat_sum(0.85)}};
}

}  // namespace

std::vector<row> scan_suite(const workload& shared) {
  const operand floats{shared.floats};
  const operand odd_words{
      make_dataset<word>(shared.count, [](u64 i) { return static_cast<word>(random_bits(16, i) | 1); })};
  std::vector<row> rows{whole_scan<float>("scan/float", floats, shared.count, level_with("CUB")),
                        whole_scan<word>("scan/uint32", odd_words, shared.count, level_with("CUB"))};
  for (int size = 16; size <= std::min(24, shared.size); size += 2)
    rows.push_back(whole_scan<float>("scan/2^" + std::to_string(size), floats, u64{1} << size, {0.9, "CUB"}));
  for (const u64 width : {16U, 1024U, 151936U}) rows.push_back(axis_scan(shared, width, 1));
  rows.insert(rows.end(), {axis_scan(shared, 1024, 0), segmented_scan(shared), compact_half(shared),
                           run_sums(shared, 4), run_sums(shared, 1000), affine_maps(shared, odd_words)});
  for (row& r : rows) r.scratch_limit += shared.count * sizeof(float) / 100;
  return rows;
}

}  // namespace wavefold::bench
