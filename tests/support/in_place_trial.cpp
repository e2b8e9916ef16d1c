#include "support/in_place_trial.hpp"

#include <complex>
#include <cstring>

#include "support/failure.hpp"
#include "support/trial_scene.hpp"

namespace wavefold::test {
namespace {

enum class shared_call { twice, add, swap, masked, look_up, scan, crossed_scan, reduce, shifted, count };

/// Two views of one shape that share an allocation and no element, and small integers that every type holds exactly.
struct shared_allocation {
  using uint64_t = std::uint64_t;
  static constexpr int modulus = 61;

  explicit shared_allocation(scene& s) {
    const uint64_t arrangement = s.style.below(3);
    arrangement == 0 ? as_channels(s) : arrangement == 1 ? as_halves_of_rows(s) : one_after_another(s);
    if (s.style.one_in(2)) std::swap(first, second);
    for (int& value : values) value = static_cast<int>(s.random.below(modulus));
  }

  placement first, second;
  std::vector<int> values;

 private:
  void as_channels(scene& s) {
    const uint64_t channels = s.style.among({2U, 2U, 3U, 4U, 8U});
    const laid_out pixels(s.extents, s.written, s.random);
    first = pixels.at;
    first.first *= channels;
    for (std::size_t axis = 0; axis < s.extents.rank(); ++axis)
      first.apart[axis] *= static_cast<std::int64_t>(channels);
    second = first;
    second.first += 1 + s.style.below(channels - 1);
    values.resize(pixels.room * channels);
  }

  void as_halves_of_rows(scene& s) {
    const std::size_t axis = s.style.below(s.extents.rank());
    shape doubled = s.extents;
    doubled[axis] *= 2;
    const laid_out rows(doubled, s.written, s.random);
    first = second = {rows.at.first, s.extents, rows.at.apart};
    if (s.size != 0) second.first += s.extents[axis] * static_cast<uint64_t>(rows.at.apart[axis]);
    values.resize(rows.room);
  }

  void one_after_another(scene& s) {
    layout_style other = s.read;
    for (auto& spread : other.spread) spread += spread == 0 ? 1 : 0;
    const laid_out earlier(s.extents, s.written, s.random), later(s.extents, other, s.random);
    first = earlier.at;
    second = later.at;
    second.first += (earlier.room + 15) / 16 * 16;
    values.resize(earlier.room + 15 + later.room);
  }
};

/// What each call leaves in the allocation, by plain loops.
class shared_model {
 public:
  using uint64_t = std::uint64_t;
  using places = std::vector<uint64_t>;

  shared_model(scene& s, shared_call what, bool is_complex)
      : memory(s), after(memory.values), exclusive(s.random.one_in(2)), s_(s), wraps_(!is_complex) {
    if (what == shared_call::shifted) shift_second();
    const places a = places_of(memory.first), b = places_of(memory.second);
    const std::vector<int>& before = memory.values;
    for (std::size_t i = 0; i < a.size() && !overlaps; ++i) {
      const int x = before[a[i]], y = before[b[i]];
      if (what == shared_call::twice || (what == shared_call::masked && x < y)) after[a[i]] = 2 * x;
      if (what == shared_call::add) after[a[i]] = x + y;
      if (what == shared_call::swap) after[b[i]] = x;
      if (what == shared_call::swap || what == shared_call::shifted) after[a[i]] = y;
      if (what == shared_call::look_up) after[a[i]] = table()[static_cast<std::size_t>(x)];
    }
    if (what == shared_call::scan) scan(a, a);
    if (what == shared_call::crossed_scan) scan(a, b), scan(b, a);
    if (what == shared_call::reduce) reduce(a);
  }

  static std::vector<int> table() {
    std::vector<int> out;
    for (int i = 0; i < shared_allocation::modulus; ++i) out.push_back((7 * i + 3) % shared_allocation::modulus);
    return out;
  }

  /// The first entry of the second view along the reduced axis.
  placement reduced() const {
    placement out = memory.second;
    out.extents[s_.axis] = 1;
    return out;
  }

  shared_allocation memory;
  std::vector<int> after;
  bool exclusive;
  bool overlaps = false;  ///< Other than element for element.

 private:
  /// The second view becomes the first, moved by any distance that keeps it in the allocation.
  void shift_second() {
    const places a = places_of(memory.second = memory.first);
    if (a.empty()) return;
    const auto [lowest, highest] = std::ranges::minmax(a);
    const uint64_t moved = s_.random.below(memory.values.size() - (highest - lowest)) - lowest;
    memory.second.first += moved;
    std::vector<bool> is_written(memory.values.size());
    for (const uint64_t place : a) is_written[place] = true;
    overlaps = moved != 0 && std::ranges::any_of(a, [&](uint64_t place) { return is_written[place + moved]; });
  }

  int total(int sum, int term) const { return wraps_ ? (sum + term) % shared_allocation::modulus : sum + term; }

  void scan(const places& from, const places& to) {
    for (const uint64_t place : to) after[place] = 0;
    for (uint64_t row = 0; row < s_.outer * s_.inner; ++row) {
      for (std::size_t segment = 0; segment + 1 < s_.bounds.size(); ++segment) {
        int sum = 0;
        for (uint64_t i = s_.bound(segment); i < s_.bound(segment + 1); ++i) {
          const uint64_t at = (row / s_.inner * s_.length + i) * s_.inner + row % s_.inner;
          const int earlier = std::exchange(sum, total(sum, memory.values[from[at]]));
          after[to[at]] = exclusive ? earlier : sum;
        }
      }
    }
  }

  void reduce(const places& from) {
    if (s_.size == 0) return;
    const places to = places_of(reduced());
    const uint64_t length = s_.extents[s_.axis], inner = to.size() / s_.outer;
    for (uint64_t row = 0; row < to.size(); ++row) {
      int sum = 0;
      for (uint64_t i = 0; i < length; ++i)
        sum = total(sum, memory.values[from[(row / inner * length + i) * inner + row % inner]]);
      after[to[row]] = sum;
    }
  }

  scene& s_;
  bool wraps_;
};

template <class T>
std::vector<T> elements_from(const std::vector<int>& values) {
  std::vector<T> out;
  out.reserve(values.size());
  for (const int value : values) {
    if constexpr (number<T>) {
      out.push_back(static_cast<T>(static_cast<float>(value)));
    } else {
      out.emplace_back(static_cast<typename T::value_type>(value), static_cast<typename T::value_type>(2 * value));
    }
  }
  return out;
}

/// A sum whose result has the type of its elements, so that it can take their place.
template <class T>
constexpr auto summing_into() {
  if constexpr (number<T>) {
    const auto term = [](auto v) { return cast<std::uint32_t>(v); };
    const auto remainder = [](auto total) { return cast<T>(total % std::uint32_t{shared_allocation::modulus}); };
    return op::then(op::mapped(term, op::sum_as<std::uint32_t>), remainder);
  } else {
    return op::sum;
  }
}

template <class T>
void make_call(shared_call what, const buffer<T>& all, const shared_model& model, const scene& s, const options& how) {
  const auto view_of = [&](const placement& at) { return all.strided(at.first, at.extents, at.apart); };
  const view<T> a = view_of(model.memory.first), b = view_of(model.memory.second);
  const auto store = [&](const auto& outputs, const auto& in) {
    s.planned ? static_cast<void>(plan(in, outputs, how).enqueue(in, outputs)) : assign(outputs, in, how);
  };
  const auto scan = [&](const auto& outputs, const auto& in, const auto& op) {
    s.with_grouping(all.device(), [&](const auto&... by) {
      plan(in, model.exclusive ? op::exclusive(op) : op::inclusive(op), by..., how).enqueue(in, outputs);
    });
  };
  if (what == shared_call::swap) store(std::tuple{a, b}, zip(b, a));
  if (what == shared_call::shifted) store(a, b);
  if (what == shared_call::scan) scan(a, a, summing_into<T>());
  if (what == shared_call::reduce && s.size != 0)
    plan(a, summing_into<T>(), axes{s.axis}.keep(), how).enqueue(a, view_of(model.reduced()));
  if constexpr (number<T>) {
    const auto twice = map([](auto v) { return v + v; }, a);
    if (what == shared_call::twice) store(a, twice);
    if (what == shared_call::add) store(a, map([](auto x, auto y) { return x + y; }, a, b));
    if (what == shared_call::masked) store(a, where(twice, map([](auto x, auto y) { return x < y; }, a, b)));
    if (what == shared_call::look_up) {
      const buffer table(all.device(), elements_from<T>(shared_model::table()));
      store(a, gather(table, map([](auto v) { return cast<int>(v); }, a)));
    }
    if (what == shared_call::crossed_scan) {
      const auto first = op::mapped([](auto x, auto /*y*/) { return x; }, summing_into<T>());
      const auto second = op::mapped([](auto /*x*/, auto y) { return y; }, summing_into<T>());
      scan(std::tuple{b, a}, zip(a, b), op::fuse(first, second));
    }
  }
}

template <class T>
std::string try_in_place(const device& dev, const options& how, scene& s, shared_call what) {
  if (!dev.supports<T>()) return try_in_place<float>(dev, how, s, what);
  // Lambdas give no complex numbers, and a crossed scan binds two inputs, two outputs and the scratch.
  if (!number<T> && what < shared_call::scan) what = shared_call::swap;
  const bool binds_five = dev.info().id == "host" || detail::internals::of(dev)->capabilities().max_buffers >= 5;
  if (what == shared_call::crossed_scan && !(number<T> && binds_five)) what = shared_call::scan;
  if (what == shared_call::look_up && detail::internals::of(dev)->capabilities().max_allocation_bytes < 1024)
    what = shared_call::twice;

  const shared_model model(s, what, !number<T>);
  const buffer all(dev, elements_from<T>(model.memory.values));
  const std::optional<error> failure = failure_of([&] { make_call(what, all, model, s, how); });
  const std::string name = detail::text("call ", static_cast<int>(what), " on elements of ", sizeof(T), " bytes");
  if (failure && !(model.overlaps && failure->code() == errc::invalid_argument)) return name + ": " + failure->what();
  if (!failure && model.overlaps) return name + " was not refused, though its views overlap";
  const std::vector<T> got = all.read(), wanted = elements_from<T>(model.after);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!std::ranges::equal(std::as_bytes(std::span(&got[i], 1)), std::as_bytes(std::span(&wanted[i], 1))))
      return detail::text(name, " left element ", i, " of the allocation wrong; it should be ", model.after[i]);
  }
  return {};
}

}  // namespace

std::string in_place_trial(const device& dev, const options& how, std::uint64_t kind, std::uint64_t seed,
                           std::uint64_t most_elements) {
  constexpr std::array by_type{&try_in_place<half>,
                               &try_in_place<std::uint8_t>,
                               &try_in_place<float>,
                               &try_in_place<std::int16_t>,
                               &try_in_place<std::int64_t>,
                               &try_in_place<bfloat16>,
                               &try_in_place<double>,
                               &try_in_place<std::int8_t>,
                               &try_in_place<std::uint16_t>,
                               &try_in_place<std::int32_t>,
                               &try_in_place<std::uint32_t>,
                               &try_in_place<std::uint64_t>,
                               &try_in_place<std::complex<float>>,
                               &try_in_place<std::complex<double>>};
  constexpr auto calls = static_cast<std::uint64_t>(shared_call::count);
  static_assert(by_type.size() * calls == in_place_kinds);
  // Up to 2^17 terms, a complex sum of floats is exact.
  scene s(kind, seed, std::min<std::uint64_t>(most_elements, 1 << 17));
  const auto what = static_cast<shared_call>(kind % calls);
  return s.describe(by_type[static_cast<std::size_t>(kind % by_type.size())](dev, how, s, what));
}

}  // namespace wavefold::test
