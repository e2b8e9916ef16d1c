#include "support/row_trial.hpp"

#include <cmath>
#include <map>
#include <variant>

#include "support/trial_data.hpp"

namespace wavefold::test {
namespace {

using std::uint64_t;

enum class row_function { two_stages, update, softmax, layer_norm };

// Each gives an element and a number of its row. All but the softmax and the norm are exact on small whole numbers.
constexpr auto in_two_stages = [](auto v, auto w) {
  const auto above = cast<int>(v) - cast<int>(across(v, op::min));
  const auto own = above + cast<int>(w) - across(above, op::max) + across(above, op::sum) % 16;
  return std::tuple{cast<float>(own), cast<float>(across(v, op::argmax).index % 65536)};
};
constexpr auto updated = [](auto v, auto w) {
  const auto next = cast<float>(v) - cast<float>(w);
  return std::tuple{next, across(abs(next), op::sum)};
};
constexpr auto normalised = [](auto v, auto w) {
  const auto m = across(cast<float>(v), op::moments);
  return std::tuple{(cast<float>(v) - m.mean) * rsqrt(m.variance() + 0.5F) * cast<float>(w), cast<float>(m.count)};
};

struct row_case {
  row_case(uint64_t kind, uint64_t number, uint64_t most_elements, bool is_real) : random(number, 1) {
    dice shared(kind, 2);
    function = static_cast<row_function>(shared.below(is_real ? 4 : 2));
    grouping = shared.among({grouped_by::axes, grouped_by::axes, grouped_by::axes, grouped_by::axes,
                             grouped_by::segments, grouped_by::keys});
    const uint64_t rank = shared.one_in(10) ? 5 + shared.below(4) : shared.among({1U, 2U, 2U, 2U, 3U, 4U});
    reduced = grouping != grouped_by::axes ? 1
              : shared.one_in(2)           ? 1U << (rank - 1)
                                           : 1 + shared.below((1U << rank) - 1);
    is_masked = shared.one_in(3), is_planned = shared.one_in(5), in_place = shared.one_in(3);
    has_row_output = grouping == grouped_by::axes && function != row_function::softmax && !shared.one_in(4);
    for (layout_style& style : styles) {
      if (shared.one_in(2)) style = layout_style::draw(shared, rank);
      std::ranges::replace(style.spread, 0, 1);
      style.alignment = shared.among({1U, 16U, 16U});
    }
    // A kind keeps its rows near one length, so that its cases share kernels.
    uint64_t left = most_elements;
    for (uint64_t axis = 0; axis < rank; ++axis) extents.push_back(1);
    for (const bool reduces : {true, false}) {
      for (uint64_t axis = rank; axis-- > 0;) {
        if ((reduced >> axis & 1) != (reduces ? 1 : 0)) continue;
        const bool is_short = rank > 4 && axis + 1 != rank;
        const uint64_t typical =
            is_short ? 2 : uint64_t{1} << shared.below(std::bit_width(left >> (rank > 4 ? rank : 0) | 1));
        const uint64_t unit = is_short ? 1 : shared.among({1U, 1U, 8U});
        extents[axis] = random.one_in(100) ? 0
                        : shared.one_in(4) ? typical
                                           : (typical - random.below(typical / 4 + 1) + unit - 1) / unit * unit;
        left = std::max<uint64_t>(left / typical, 1);
      }
    }
  }

  dice random;
  row_function function;
  grouped_by grouping;
  uint64_t reduced;
  bool is_masked, is_planned, in_place, has_row_output;
  std::array<layout_style, 2> styles;
  shape extents;
};

/// The rows as lists of elements, each with its position. `labels` has the row of each entry, or -1.
using row_list = std::map<uint64_t, std::vector<std::pair<uint64_t, uint64_t>>>;

row_list rows_of(const row_case& c, const std::vector<int>& labels, uint64_t size) {
  row_list rows;
  for (uint64_t i = 0; i < size; ++i) {
    uint64_t rest = i, row = 0, kept = 1, position = 0, length = 1;
    for (std::size_t axis = c.extents.rank(); axis-- > 0; rest /= c.extents[axis]) {
      const bool reduces = (c.reduced >> axis & 1) != 0;
      (reduces ? position : row) += rest % c.extents[axis] * (reduces ? length : kept);
      (reduces ? length : kept) *= c.extents[axis];
    }
    if (!labels.empty() && labels[position] < 0) continue;
    auto& members = rows[labels.empty() ? row : row + kept * static_cast<uint64_t>(labels[position])];
    members.emplace_back(i, c.grouping == grouped_by::segments ? members.size() : position);
  }
  return rows;
}

struct counted_element {
  uint64_t index, position;
  double v, w, result = 0;
};

/// Sets each element's result, and gives the row's.
double row_reference(row_function function, std::vector<counted_element>& row) {
  double least = HUGE_VAL, greatest = -HUGE_VAL, sum = 0, of_row = function == row_function::two_stages ? 65535 : 0;
  for (const counted_element& e : row) {
    if (function == row_function::two_stages && e.v > greatest) of_row = static_cast<double>(e.position % 65536);
    least = std::min(least, e.v), greatest = std::max(greatest, e.v), sum += e.v;
  }
  const auto count = static_cast<double>(row.size());
  double second = 0;
  for (const counted_element& e : row)
    second += function == row_function::softmax ? std::exp(e.v - greatest) : std::pow(e.v - sum / count, 2);
  for (counted_element& e : row) {
    switch (function) {
      case row_function::two_stages: e.result = e.v + e.w - greatest + std::fmod(sum - count * least, 16); break;
      case row_function::update: of_row += std::abs(e.result = e.v - e.w); break;
      case row_function::softmax: e.result = std::exp(e.v - greatest) / second; break;
      default: e.result = (e.v - sum / count) / std::sqrt(second / count + 0.5) * e.w, of_row = count;
    }
  }
  return of_row;
}

const detail::device_capabilities& limits_of(const device& dev) { return detail::internals::of(dev)->capabilities(); }

/// Draws a label for each entry, and gives the grouping that has them.
std::variant<axes, segments, keys> grouping_for(const device& dev, row_case& c, std::vector<int>& labels) {
  if (c.grouping == grouped_by::axes) {
    std::vector<int> which;
    for (int axis = 0; axis < 8; ++axis) {
      if ((c.reduced >> axis & 1) != 0) which.push_back(axis);
    }
    return axes(which);
  }
  const uint64_t entries = c.extents[0],
                 count = c.random.below(
                     std::min({entries, uint64_t{300}, limits_of(dev).max_allocation_bytes / 4 - 2}) + 2);
  labels.assign(entries + 1, -1);
  if (c.grouping == grouped_by::keys) {
    for (int& label : labels) label = static_cast<int>(c.random.below(count + 1)) - 1;
    return keys(buffer(dev, labels).slice(0, entries), count);
  }
  std::vector<int> bounds(count + 1);
  for (int& bound : bounds) bound = static_cast<int>(c.random.below(entries + 5)) - 2;
  std::ranges::sort(bounds);
  for (std::size_t i = 0; i < count; ++i) {
    for (int at = std::max(bounds[i], 0); at < bounds[i + 1] && std::cmp_less(at, entries); ++at)
      labels[static_cast<std::size_t>(at)] = static_cast<int>(i);
  }
  return segments(buffer(dev, bounds));
}

template <class T>
std::string rows_of_type(const device& dev, const options& chosen, row_case c) {
  const laid_out from(c.extents, c.styles[0], c.random),
      to = c.in_place ? from : laid_out(c.extents, c.styles[1], c.random);
  const auto small_numbers = [&](uint64_t count) {
    std::vector<T> out(count);
    for (T& each : out) each = static_cast<T>(static_cast<float>(c.random.below(8)) - 3);
    return out;
  };
  const uint64_t last = c.extents[c.extents.rank() - 1];
  const std::vector<T> data = small_numbers(from.room), weights = small_numbers(last + 1);
  std::vector<T> before = c.in_place ? data : small_numbers(to.room);
  const buffer source(dev, data), target = c.in_place ? source : buffer(dev, before);
  const view<T> x = source.strided(from.at.first, c.extents, from.at.apart);
  const view<T> w = buffer(dev, weights).slice(c.styles[0].alignment == 1 ? 1 : 0, last);
  shape of_rows = c.extents;
  for (std::size_t axis = 0; axis < of_rows.rank() && c.has_row_output; ++axis)
    of_rows[axis] = (c.reduced >> axis & 1) != 0 ? 1 : of_rows[axis];
  const std::tuple outputs{target.strided(to.at.first, c.extents, to.at.apart),
                           view<float>(buffer<float>(dev, detail::size_of(of_rows)).reshape(of_rows))};

  std::vector<int> labels;
  const lazy<T> counted = c.is_masked ? where(x, map([](auto v) { return v != 2; }, x)) : zip(x);
  const auto over = [&](const auto& by) -> lazy<float, float> {
    switch (c.function) {
      case row_function::two_stages: return map_along(in_two_stages, by, counted, w);
      case row_function::update: return map_along(updated, by, counted, w);
      case row_function::softmax:
        return map([](auto p) { return std::tuple{cast<float>(p), 0.0F}; }, softmax(counted, by));
      default: return map_along(normalised, by, counted, w);
    }
  };
  const lazy<float, float> function = std::visit(over, grouping_for(dev, c, labels));
  c.is_planned ? void(plan(function, outputs, chosen).enqueue(function, outputs)) : assign(outputs, function, chosen);

  const std::vector<uint64_t> read = places_of(from.at), written = places_of(to.at);
  std::vector<double> wanted(before.begin(), before.end());
  const bool per_row = of_rows != c.extents;
  std::vector<float> row_results(std::get<1>(outputs).size(),
                                 per_row && c.function == row_function::two_stages ? 65535 : 0);
  for (const auto& [row, members] : rows_of(c, labels, read.size())) {
    std::vector<counted_element> elements;
    for (const auto& [i, position] : members) {
      const auto v = static_cast<double>(data[read[i]]);
      if (!c.is_masked || v != 2)
        elements.push_back(
            {i, position, v, static_cast<double>(weights[i % last + (c.styles[0].alignment == 1 ? 1 : 0)])});
    }
    const auto of_row = static_cast<float>(row_reference(c.function, elements));
    if (per_row) row_results[row] = of_row;
    for (const counted_element& e : elements) {
      wanted[written[e.index]] = e.result;
      if (!per_row) row_results[e.index] = of_row;
    }
  }
  const std::string where =
      detail::text(" of function ", static_cast<int>(c.function), " on ", c.extents, ", axes ", c.reduced);
  const std::vector<T> got = target.read();
  const double relative = sizeof(T) == 2 ? 1e-3 : 2e-5, least = c.function == row_function::layer_norm ? 1
                                                                : sizeof(T) == 2                       ? 1e-4
                                                                                                       : 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!(std::abs(static_cast<double>(got[i]) - wanted[i]) <= relative * std::max(std::abs(wanted[i]), least)))
      return detail::text("place ", i, where, " has ", std::to_string(static_cast<double>(got[i])), " for ",
                          std::to_string(wanted[i]));
  }
  return std::get<1>(outputs).read() == row_results ? "" : "a row's own result" + where + " is wrong";
}

}  // namespace

std::string row_trial(const device& dev, const options& chosen, uint64_t kind, uint64_t number,
                      uint64_t most_elements) {
  // With few bindings the operands are copied into one, which must hold them all.
  if (limits_of(dev).max_buffers < 8)
    most_elements = std::min(most_elements,
                             std::min(limits_of(dev).max_binding_bytes, limits_of(dev).max_allocation_bytes) / 256 + 1);
  switch (dice(kind, 1).below(5)) {
    case 0: return rows_of_type<std::int8_t>(dev, chosen, {kind, number, most_elements, false});
    case 1:
    case 2: return rows_of_type<half>(dev, chosen, {kind, number, most_elements, true});
    default: return rows_of_type<float>(dev, chosen, {kind, number, most_elements, true});
  }
}

}  // namespace wavefold::test
