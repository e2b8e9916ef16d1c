// The shape suite: rows, columns, segments and batched dots. bench/pytorch.py times rows of the same names.
#include "compare/library.hpp"
#include "compare/reference.hpp"

namespace wavefold::bench {
namespace {

/// The leading elements of a dataset, in rows.
template <class T = float>
struct matrix {
  operand data;
  u64 height = 0;
  u64 width = 0;

  u64 count() const { return height * width; }
  view<T> on(const device& dev) const { return on_device<T>(dev, data, count()).reshape({height, width}); }
};

template <class... Fields, class Operator>
entry_maker along(const matrix<>& m, int axis, Operator op) {
  return [=](const device& dev, const options& chosen) {
    return enter<Fields...>(dev, chosen, axis == 1 ? m.height : m.width, m.on(dev), op, axes{axis});
  };
}

operand ones(u64 count) {
  return {make_dataset<float>(count, [](u64) { return 1.0F; })};
}

operand even_offsets(u64 segment_count, u64 length) {
  return {
      make_dataset<std::uint32_t>(segment_count + 1, [=](u64 i) { return static_cast<std::uint32_t>(i * length); })};
}

/// Segments of `length_of(index)` elements, until `count` are covered.
template <class Length>
operand offsets_from(u64 count, Length length_of) {
  const auto ends = std::make_shared<std::vector<std::uint32_t>>(1);
  while (ends->back() < count) {
    ends->push_back(static_cast<std::uint32_t>(std::min(count, ends->back() + length_of(ends->size()))));
  }
  return {make_dataset<std::uint32_t>(ends->size(), [ends](u64 i) { return (*ends)[i]; })};
}

answer column_totals(const matrix<>& m) {
  const float* at = on_host<float>(m.data);
  if (m.width > m.height) {
    return {{tabulate(m.width,
                      [&](u64 c) { return serial_sum(0, m.height, [&](u64 r) { return at[r * m.width + c]; }); })}};
  }
  std::vector<double> totals(m.width);
  std::mutex lock;
  in_parallel(m.height, [&](u64 first, u64 last) {
    std::vector<double> piece(m.width + 16);  // Padded, so that threads share no cache line.
    for (u64 r = first; r < last; ++r) {
      for (u64 c = 0; c < m.width; ++c) piece[c] += at[r * m.width + c];
    }
    const std::lock_guard guard(lock);
    for (u64 c = 0; c < m.width; ++c) totals[c] += piece[c];
  });
  return {{totals}};
}

/// The sum of each run of `x` between two offsets.
auto segment_totals(const operand& x, const operand& offsets) {
  return [=] {
    const auto* ends = on_host<std::uint32_t>(offsets);
    const auto element = [at = on_host<float>(x)](u64 i) { return at[i]; };
    answer totals(1);
    totals[0].values =
        tabulate(offsets.data->count() - 1, [&](u64 s) { return serial_sum(ends[s], ends[s + 1], element); });
    return totals;
  };
}

row row_sums(const workload& shared, const matrix<>& m) {
  const operand offsets = even_offsets(m.height, m.width);
  const bool short_rows = m.width == 4 || m.width == 16;
  return {.name = "rows/" + std::to_string(m.width),
          .bytes = (m.count() + m.height) * sizeof(float),
          .ours = along<float>(m, 1, op::sum),
          .reference = segment_totals(m.data, offsets),
          .jobs = {{task::segment_sums, m.count(), m.data, offsets, m.height},
                   {task::row_sums, m.count(), m.data, {}, m.height},
                   {task::matrix_vector, m.count(), m.data, ones(m.width), m.height}},
          .targets = {shared.share_of_flat_sum(0.9), level_with("CUB"),
                      short_rows ? target{3, "PyTorch"} : level_with("PyTorch")}};
}

row column_sums(const workload& shared, const matrix<>& m) {
  return {.name = "columns/" + std::to_string(m.width),
          .bytes = (m.count() + m.width) * sizeof(float),
          .ours = along<float>(m, 0, op::sum),
          .reference = [m] { return column_totals(m); },
          .jobs = {{task::vector_matrix, m.count(), m.data, ones(m.height), m.width}},
          .targets = {shared.share_of_flat_sum(0.9)}};
}

row row_moments(const workload& shared, const matrix<>& m) {
  return {.name = "row_moments/" + std::to_string(m.width),
          .bytes = m.count() * sizeof(float) + m.height * (sizeof(u64) + 2 * sizeof(float)),
          .ours = along<u64, float, float>(m, 1, op::moments),
          .reference = moments_reference(m.data, m.height, m.width),
          .targets = {shared.share_of_flat_sum(0.85)}};
}

row row_argmax(const workload& shared, const matrix<>& m) {
  return {.name = "row_argmax/" + std::to_string(m.width),
          .bytes = m.count() * sizeof(float) + m.height * (sizeof(float) + sizeof(u64)),
          .ours = along<float, u64>(m, 1, op::argmax),
          .reference = argmax_reference(m.data, m.height, m.width),
          .targets = {shared.share_of_flat_sum(0.85)}};
}

template <class T>
row query_scores(const workload& shared, const std::string& name) {
  constexpr u64 width = 384;
  const u64 height = shared.count / 256;
  const matrix<T> m{{uniform<T>(height * width, 8)}, height, width};
  const operand query{uniform<T>(width, 9)};
  const auto ours = [=](const device& dev, const options& chosen) {
    return enter<float>(dev, chosen, height, zip(m.on(dev), on_device<T>(dev, query, width)), op::dot, axes{1});
  };
  const auto reference = [=] {
    const T* at = on_host<T>(m.data);
    const std::vector<double> q(on_host<T>(query), on_host<T>(query) + width);
    const auto score = [&](u64 r) { return serial_sum(0, width, [&](u64 c) { return at[r * width + c] * q[c]; }); };
    return answer{{tabulate(height, score)}};
  };
  return {.name = name,
          .bytes = m.count() * sizeof(T) + height * sizeof(float),
          .ours = ours,
          .reference = reference,
          .jobs = {{task::matrix_vector, m.count(), m.data, query, height}},
          .targets = {shared.share_of_flat_sum(0.9), level_with("cuBLAS")}};
}

row segment_sums(const workload& shared, const std::string& name, const operand& offsets) {
  const operand x{shared.floats};
  const u64 outputs = offsets.data->count() - 1;
  const auto ours = [=, count = shared.count](const device& dev, const options& chosen) {
    return enter<float>(dev, chosen, outputs, on_device<float>(dev, x, count), op::sum,
                        segments{on_device<std::uint32_t>(dev, offsets, outputs + 1)});
  };
  return {.name = name,
          .bytes = (shared.count + 2 * outputs + 1) * sizeof(float),
          .ours = ours,
          .reference = segment_totals(x, offsets),
          .jobs = {{task::segment_sums, shared.count, x, offsets, outputs}},
          .targets = {shared.share_of_flat_sum(0.7)}};
}

/// Of the four quarters of the data.
row gram_of_four(const workload& shared) {
  const u64 length = shared.count / 4;
  const auto quarter = [data = shared.floats, length](u64 i) { return operand{data, i * length}; };
  const auto ours = [=](const device& dev, const options& chosen) {
    const auto on = [&](u64 i) { return on_device<float>(dev, quarter(i), length); };
    using f = float;
    return enter<f, f, f, f, f, f, f, f, f, f, f, f, f, f, f, f>(dev, chosen, 1, zip(on(0), on(1), on(2), on(3)),
                                                                 op::gram);
  };
  const auto reference = [=] {
    answer dots;
    for (u64 i = 0; i < 16; ++i) dots.push_back(dot_reference(quarter(i / 4), quarter(i % 4), length)().front());
    return dots;
  };
  return {"gram/4", shared.count * sizeof(float), ours, reference, {}, {shared.share_of_flat_sum(0.9)}};
}

}  // namespace

std::vector<row> shape_suite(const workload& shared) {
  const u64 count = shared.count;
  std::vector<row> rows;
  const auto for_widths = [&](auto make, std::initializer_list<u64> widths) {
    for (const u64 width : widths) {
      if (width < count) rows.push_back(make(shared, {{shared.floats}, count / width, width}));
    }
  };
  for (auto make : {row_sums, column_sums}) for_widths(make, {3, 4, 16, 100, 256, 1000, 4096, u64{1} << 24});
  for (auto make : {row_moments, row_argmax}) for_widths(make, {256, 1000, 4096});
  rows.push_back(query_scores<float>(shared, "query/float"));
  rows.push_back(query_scores<half>(shared, "query/half"));

  // The chance of a length over n is 4 / n, up to a 64th of the input.
  const auto power_law = [=](u64 i) {
    return static_cast<u64>(4 / (random_unit(10, i) + 256 / static_cast<double>(count)));
  };
  // At full size, a million tiny ones on average 4.5 long, with the giant in their middle.
  const auto one_giant = [=](u64 i) { return i == count / 512 ? count - count / 512 * 9 : 1 + random_bits(11, i) % 8; };
  rows.push_back(segment_sums(shared, "segments/16", even_offsets(count / 16, 16)));
  rows.push_back(segment_sums(shared, "segments/power_law", offsets_from(count, power_law)));
  rows.back().targets = {shared.share_of_flat_sum(0.75)};
  rows.push_back(segment_sums(shared, "segments/one_giant", offsets_from(count, one_giant)));
  rows.push_back(gram_of_four(shared));

  for (row& r : rows) r.scratch_limit += count * sizeof(float) / 50;
  return rows;
}

}  // namespace wavefold::bench
