// Draws a trial's shapes, groups and outputs, and judges what comes back.
#include "support/trial.hpp"

#include <algorithm>
#include <numeric>

#include "support/trial_keys.hpp"

namespace wavefold::test {
namespace {

using detail::text;
using std::uint64_t;

bool is_segmented(const trial_kind& kind) { return kind.grouping >= grouped_by::segments; }

/// Powers of two and their neighbours are where tiles end, so they come up often.
shape draw_extents(const trial_kind& kind, dice& random) {
  const auto most_bits = static_cast<uint64_t>(std::bit_width(kind.most_elements) - 1);
  uint64_t bits = random.one_in(16) ? most_bits : random.below(std::min<uint64_t>(most_bits, 15) + 1);
  shape extents;
  for (std::size_t axis = 0; axis < kind.rank; ++axis) extents.push_back(1);
  const uint64_t start = random.below(4);
  for (std::size_t i = 0; i < kind.rank; ++i) {
    const uint64_t own = i + 1 == kind.rank ? bits : random.below(bits + 1);
    bits -= own;
    const uint64_t top = uint64_t{1} << own;
    extents[(start + i) % kind.rank] =
        random.one_in(3) ? top + random.below(3) - (top > 2) : top + 1 - random.below(top / 2 + 1);
  }
  const std::size_t fastest = kind.styles[0].order[kind.rank - 1];
  const uint64_t unit = kind.styles[0].alignment;
  extents[fastest] = (extents[fastest] + unit - 1) / unit * unit;
  if (random.one_in(50)) extents[random.below(kind.rank)] = 0;
  while (std::accumulate(extents.begin(), extents.end(), uint64_t{1}, std::multiplies()) > kind.most_elements) {
    extents[static_cast<std::size_t>(std::max_element(extents.begin(), extents.end()) - extents.begin())] /= 2;
  }
  return extents;
}

/// Even, skewed or mostly empty; and sometimes bad: decreasing, negative or past the end.
wides draw_bounds(uint64_t length, const format& type, uint64_t most, dice& random) {
  const uint64_t count = random.below((uint64_t{2} << random.below(std::bit_width(length) + 1U)) + 1) % (most + 1);
  const int skew = random.among({1, 1, 4, 30});
  std::vector<uint64_t> sorted(count + 1);
  for (uint64_t& bound : sorted) {
    bound = static_cast<uint64_t>(std::pow(static_cast<double>(random.bits()) * 0x1p-64, skew) * double(length + 1));
  }
  if (!random.one_in(4)) sorted.back() = length;
  std::sort(sorted.begin(), sorted.end());
  wides bounds;
  for (const uint64_t bound : sorted) bounds.push_back({static_cast<long double>(bound)});
  for (uint64_t bad = random.one_in(4) ? 1 + random.below(6) : 0; bad > 0; --bad) {
    const auto near_input = static_cast<long double>(random.below(2 * length + 2));
    const long double value =
        random.among({near_input, near_input, type.lowest(), type.highest(),
                      std::min(0x1p32L + near_input, type.highest()), std::max(-1.0L, type.lowest())});
    bounds[random.below(bounds.size())] = {value};
  }
  return bounds;
}

/// Windows that slide along the input, with an empty segment wherever the offsets step back. Together they cover about
/// `budget` entries at most, which may be many times the input.
wides draw_windows(uint64_t length, uint64_t most, uint64_t budget, dice& random) {
  const uint64_t window = 1 + random.below((length >> random.below(std::bit_width(length) + 1U)) + 1);
  const uint64_t stride = random.among<uint64_t>({0, 1, 1, 1 + window / 2});
  const uint64_t count = 1 + random.below(std::min(most / 2, budget / window + 1));
  wides bounds;
  for (uint64_t i = 0; i < count; ++i) {
    const auto begin = static_cast<long double>(i * stride % (length + 1));
    bounds.insert(bounds.end(), {{begin}, {begin + static_cast<long double>(window)}});
  }
  return bounds;
}

/// Everything about one call, on the device and on the host.
class drawn_case {
 public:
  drawn_case(const device& on, const subject& tested, const trial_kind& kind, const shape& extents, dice& random,
             bool is_plan = false)
      : tested_(tested),
        kind_(kind),
        extents_(extents),
        a_(on, tested, extents, kind.styles[0], kind.hostile, random),
        is_plan_(is_plan) {
    if (tested.takes_two()) b_ = operand(on, tested, extents, kind.styles[1], kind.hostile, random);
    given.a = a_.held;
    given.b = b_.held;
    if (kind.grouping == grouped_by::axes) given.along = spell_axes(random);
    if (kind.grouping == grouped_by::segments) draw_segments<std::uint32_t>(on, random);
    if (kind.grouping == grouped_by::wide_segments) draw_segments<uint64_t>(on, random);
    if (kind.grouping == grouped_by::signed_segments) draw_segments<std::int32_t>(on, random);
    if (kind.grouping == grouped_by::keys) draw_keys(on, random);
  }

  shape result_shape() const {
    shape out;
    if (is_segmented(kind_)) out.push_back(bounds_.size() - 1);
    for (const uint64_t extent : part(false).extents) out.push_back(extent);
    return out;
  }

  std::string judge(const answer& found) const {
    const std::vector<uint64_t> kept = places_of(part(false));
    std::vector<uint64_t> reduced = places_of(part(true));
    for (std::size_t i = 0; i < entries_.size(); ++i) reduced[i] = entries_[i] * kept.size();
    const std::size_t outputs = kept.size() * (is_segmented(kind_) ? bounds_.size() - 1 : 1);
    for (const wides& field : found) {
      if (field.size() != outputs) return text(field.size(), " results instead of ", outputs);
    }
    wides a;
    wides b;
    std::vector<expectation> wanted;
    for (std::size_t output = 0; output < outputs; ++output) {
      const auto clamped = [&](std::size_t i) {
        return static_cast<std::size_t>(
            std::clamp<long double>(bounds_[i].re, 0, static_cast<long double>(reduced.size())));
      };
      const std::size_t begin = is_segmented(kind_) ? clamped(output / kept.size()) : 0;
      const std::size_t end = is_segmented(kind_) ? clamped(output / kept.size() + 1) : reduced.size();
      a.clear(), b.clear(), wanted.clear();
      for (std::size_t i = begin; i < end; ++i) {
        a.push_back(a_.values[kept[output % kept.size()] + reduced[i]]);
        if (!b_.values.empty()) b.push_back(b_.values[kept[output % kept.size()] + reduced[i]]);
      }
      for (const operation op : tested_.operations) {
        expect(op, *tested_.input, a, b, tested_.skips_nan, wanted);
        long double& index = wanted.back().value.re;
        if (given.by && (op == operation::argmin || op == operation::argmax) && index < a.size())
          index = entries_[begin + static_cast<std::size_t>(index)];
      }
      if (wanted.size() != found.size()) return text(found.size(), " fields instead of ", wanted.size());
      for (std::size_t field = 0; field < wanted.size(); ++field) {
        if (wanted[field].admits(found[field][output])) continue;
        return text("field ", field, " of result ", output, ", over ", a.size(), " elements, is ",
                    describe(found[field][output]), " instead of ", describe(wanted[field].value), " within ",
                    describe({wanted[field].tolerance}));
      }
    }
    return {};
  }

  std::string description() const {
    std::string out = text(tested_.name, " of ", tested_.input->name());
    for (const operand* o : {&a_, &b_}) {
      if (o->held.has_value())
        out += text(" [from ", o->at.first, " shape ", o->at.extents, " steps ", o->at.apart, "]");
    }
    if (given.along) out += text(" along the axes of mask ", kind_.reduced_axes);
    if (given.by) out += text(" by ", bounds_.size() - 1, " keys");
    return given.over ? text(out, " over ", bounds_.size() - 1, " segments") : out;
  }

  arguments given;

 private:
  /// The reduced or the kept axes, as a view of the row-major elements.
  placement part(bool reduced) const {
    placement out;
    for (std::size_t axis = 0; axis < kind_.rank; ++axis) {
      if (((kind_.reduced_axes >> axis & 1) != 0) != reduced) continue;
      out.extents.push_back(extents_[axis]);
      out.apart.push_back(static_cast<std::int64_t>(
          std::accumulate(extents_.begin() + axis + 1, extents_.end(), uint64_t{1}, std::multiplies())));
    }
    return out;
  }

  /// In any order, and counted from either end.
  axes spell_axes(dice& random) const {
    std::vector<int> list;
    const auto rank = static_cast<int>(kind_.rank);
    for (int axis = 0; axis < rank; ++axis) {
      if ((kind_.reduced_axes >> axis & 1) == 0) continue;
      const int spelt = random.one_in(2) ? axis : axis - rank;
      list.insert(random.one_in(2) ? list.begin() : list.end(), spelt);
    }
    switch (list.size()) {
      case 0: return axes();
      case 1: return axes(list[0]);
      case 2: return axes(list[0], list[1]);
      case 3: return axes(list[0], list[1], list[2]);
      case 4: return axes(list[0], list[1], list[2], list[3]);
      default: return axes(list);
    }
  }

  template <class Offset>
  void draw_segments(const device& on, dice& random) {
    const uint64_t columns = std::max<uint64_t>(places_of(part(false)).size(), 1);
    const uint64_t most = std::clamp<uint64_t>(kind_.most_elements / 4 / columns, 2, kind_.offset_bytes / 16 - 24);
    bounds_ = kind_.hostile && random.one_in(3)
                  ? draw_windows(extents_[0], most, 2 * kind_.most_elements / columns, random)
                  : draw_bounds(extents_[0], type_of<Offset>, most, random);
    layout_style style;
    style.spread[0] = random.among({1, 1, 1, 1, 2, -1});
    const laid_out where(bounds_.size(), style, random);
    std::vector<Offset> stored(where.room, 1);
    const std::vector<uint64_t> places = places_of(where.at);
    for (std::size_t i = 0; i < places.size(); ++i) stored[places[i]] = static_cast<Offset>(bounds_[i].re);
    given.over = segments(buffer<Offset>(on, stored).strided(where.at.first, where.at.extents, where.at.apart));
  }

  void draw_keys(const device& on, dice& random) {
    const uint64_t columns = std::max<uint64_t>(places_of(part(false)).size(), 4);
    const uint64_t most = std::max<uint64_t>(4 * kind_.most_keys / columns, 1);
    drawn_keys drawn(on, extents_[0], is_plan_ ? kind_.most_keys : most - random.below(most / 2 + 1), random);
    given.by = drawn.by;
    bounds_ = std::move(drawn.bounds);
    entries_ = std::move(drawn.entries);
  }

  const subject& tested_;
  const trial_kind& kind_;
  shape extents_;
  operand a_, b_;
  bool is_plan_;
  wides bounds_;
  std::vector<uint64_t> entries_;  ///< By key, the bounds cut this list and not the input.
};

/// A strided output among guard bytes.
class guarded_output {
 public:
  guarded_output(const device& on, const element_type& type, const shape& extents, dice& random) : type_(type) {
    layout_style style = layout_style::draw(random, extents.rank());
    std::replace(style.spread.begin(), style.spread.end(), 0, 1);
    const laid_out where(extents, style, random);
    places_ = places_of(where.at);
    whole_ = type.upload(on, std::vector(where.room * type.bytes, guard));
    held = type.place(whole_, where.at);
  }

  /// Appends the results, and says whether every guard is intact.
  bool collect(answer& out) const {
    std::vector<std::byte> bytes = type_.download(whole_);
    wides& values = out.emplace_back();
    for (const uint64_t place : places_) {
      values.push_back(type_.load(&bytes[place * type_.bytes]));
      std::fill_n(&bytes[place * type_.bytes], type_.bytes, guard);
    }
    return bytes == std::vector(bytes.size(), guard);
  }

  std::any held;

 private:
  static constexpr std::byte guard{0x5a};
  const element_type& type_;
  std::vector<uint64_t> places_;
  std::any whole_;
};

}  // namespace

layout_style layout_style::draw(dice& random, std::size_t rank) {
  layout_style style;
  style.alignment = random.among<uint64_t>({1, 1, 4, 16});
  if (random.one_in(3)) return style;
  const bool transposed = random.one_in(3);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (transposed) std::swap(style.order[axis], style.order[random.below(axis + 1)]);
    if (random.one_in(3)) style.spread[axis] = axis < 4 ? random.among({-1, -1, 0, 2, -2, 3, 4}) : -1;
    if (random.one_in(3)) style.padding[axis] = 1 + random.below(3);
  }
  return style;
}

trial_kind trial_kind::draw(dice& random) {
  trial_kind kind;
  kind.grouping =
      random.among({grouped_by::whole, grouped_by::whole, grouped_by::axes, grouped_by::axes, grouped_by::axes,
                    grouped_by::axes, grouped_by::segments, grouped_by::wide_segments, grouped_by::signed_segments});
  kind.rank = kind.grouping == grouped_by::axes ? random.among<std::size_t>({1, 2, 2, 2, 2, 2, 3, 3, 4, 4})
                                                : random.among<std::size_t>({1, 1, 1, 1, 2, 2, 3, 4});
  if (kind.rank == 4 && random.one_in(2)) kind.rank += 1 + random.below(4);
  const unsigned all = (1U << kind.rank) - 1;
  kind.reduced_axes = is_segmented(kind) ? 1 : all;
  if (kind.grouping == grouped_by::axes) {
    const bool any = kind.rank == 1 || random.one_in(8);
    kind.reduced_axes = static_cast<unsigned>(any ? random.below(all + 1) : 1 + random.below(all - 1));
  }
  kind.styles[0] = layout_style::draw(random, kind.rank);
  kind.styles[1] = random.one_in(2) ? kind.styles[0] : layout_style::draw(random, kind.rank);
  if (random.one_in(3)) kind.styles[1].stretched_axes = static_cast<unsigned>(random.below(all + 1));
  kind.planned = random.one_in(2);
  return kind;
}

trial::trial(const device& on, const subject& tested, const trial_kind& kind, const options& options, dice random)
    : device_(on), subject_(tested), kind_(kind), options_(options) {
  if (!kind.planned) return;
  shape extents = draw_extents(kind, random);
  uint64_t size = 1;
  for (std::size_t axis = 0; axis < kind.rank; ++axis) size *= extents[axis] = std::max<uint64_t>(extents[axis], 1);
  extents[random.below(kind.rank)] *= (kind.most_elements + size - 1) / size;
  for (std::size_t axis = 0; axis < kind.rank && kind.grouping == grouped_by::keys; ++axis)
    extents[axis] = axis == 0 ? kind.most_elements : axis == 1 ? 4 : 1;  // Long rows would need too large a table.
  drawn_case largest(on, tested, kind, extents, random, true);
  largest.given.options = options;
  plan_ = tested.make_plan(largest.given);
}

std::string trial::run(dice random) const {
  trial_kind kind = kind_;
  if (kind.planned && random.one_in(3))
    kind.styles = {layout_style::draw(random, kind.rank), layout_style::draw(random, kind.rank)};
  drawn_case drawn(device_, subject_, kind, draw_extents(kind, random), random);
  drawn.given.options = options_;
  std::string fault;
  try {
    std::vector<guarded_output> outputs;
    std::vector<std::any> views;
    if (kind.planned && !random.one_in(3)) {
      for (const element_type* field : subject_.fields) {
        views.push_back(outputs.emplace_back(device_, *field, drawn.result_shape(), random).held);
      }
    }
    answer found = kind.planned ? subject_.use_plan(plan_, drawn.given, views) : subject_.reduce(drawn.given);
    for (const guarded_output& output : outputs) {
      if (!output.collect(found)) fault = "it wrote outside its output";
    }
    if (fault.empty()) fault = drawn.judge(found);
  } catch (const error& failure) {
    fault = failure.what();
  }
  return fault.empty() ? fault : text(drawn.description(), kind.planned ? " by a plan: " : ": ", fault);
}

}  // namespace wavefold::test
