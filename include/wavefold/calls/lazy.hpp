// Inputs that store nothing: `iota`, `zip` and `map`. They are computed inside the kernel that uses them.
#pragma once

#include <bit>

#include "wavefold/api/trace.hpp"
#include "wavefold/calls/buffer.hpp"

namespace wavefold {

/// An input whose elements have the components `T...`.
template <class... T>
class lazy {
 public:
  wavefold::device device() const { return detail::internals::make<wavefold::device>(inside_.device); }
  std::uint64_t size() const { return detail::size_of(inside_.extents); }
  const wavefold::shape& shape() const { return inside_.extents; }

  /// `count` entries of axis 0, `step` apart, beginning with entry `first`.
  lazy slice(std::uint64_t first, std::uint64_t count, std::int64_t step = 1) const {
    return {detail::internals{}, detail::sliced(inside_, first, count, step)};
  }
  /// The same along any axis. A negative one counts from the last.
  lazy slice_axis(std::int64_t axis, std::uint64_t first, std::uint64_t count, std::int64_t step = 1) const {
    return {detail::internals{}, detail::sliced(inside_, first, count, step, axis)};
  }
  /// Axis i of the result is axis `order[i]`.
  lazy permute(const detail::per_axis<std::int64_t>& order) const {
    return {detail::internals{}, detail::permuted(inside_, order)};
  }
  /// Axes may be split freely, but joined only where every operand steps evenly through them.
  lazy reshape(const wavefold::shape& extents) const {
    return {detail::internals{}, detail::reshaped(inside_, extents)};
  }
  /// Picks elements by their row-major index. A step may run on from one axis into the next only where every operand
  /// steps evenly through both.
  lazy strided(std::uint64_t first, const wavefold::shape& extents, const wavefold::steps& apart) const {
    return {detail::internals{}, detail::strided(inside_, {first, extents, apart})};
  }

  // There is no moved-from state to mind.
  lazy(const lazy&) = default;
  lazy& operator=(const lazy&) = default;
  ~lazy() = default;

 private:
  friend detail::internals;
  lazy(detail::internals, detail::input described) : inside_(std::move(described)) {}

  detail::input inside_;
};

namespace detail {

template <class T>
type_list<T> components(const view<T>&);
template <class... T>
type_list<T...> components(const lazy<T...>&);
template <number T>
type_list<T> components(const T&);

template <class In>
using components_t = decltype(detail::components(std::declval<const In&>()));

template <class T>
input describe(const view<T>& in) {
  return input_of(internals::of(in));
}
template <class... T>
const input& describe(const lazy<T...>& in) {
  return internals::of(in);
}

template <number T>
u64 bits_of(const T& plain) {
  using word = std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
                                  std::conditional_t<sizeof(T) == 4, u32, u64>>;
  return std::bit_cast<word>(plain);
}

template <number T>
input describe(const T& plain) {
  return number_input(scalar_of<T>, detail::bits_of(plain));
}

template <class T>
inline constexpr bool is_plain_record = complex_float<T>;
template <class T, std::size_t N>
inline constexpr bool is_plain_record<std::array<T, N>> = number<T> || is_plain_record<T>;

/// A complex number, or a `std::array` of numbers or of these.
template <class T>
concept plain_record = is_plain_record<T>;

/// An operand for each number in a record.
template <class R>
input numbers_input(const R& plain) {
  input out;
  for_each_part(plain, [&]<number T>(const T& part) { out.operands.push_back(detail::describe(part).operands[0]); });
  return out;
}

template <class... T>
inline constexpr std::size_t part_count = (std::size_t{0} + ... + (complex_float<T> ? 2 : 1));

template <plain_record R>
input describe(const R& plain) {
  constexpr std::size_t numbers = []<class... T>(type_list<T...>) { return part_count<T...>; }(fields_t<R>{});
  static_assert(numbers < max_operands,
                "wavefold: an array among the arguments holds at most 31 numbers; put more in a wf::buffer");
  return detail::numbers_input(plain);
}

/// The parameters that an argument of `map` gives its lambda.
template <class Argument>
auto parameters_for() {
  if constexpr (plain_record<Argument>)
    return type_list<Argument>{};
  else
    return components_t<Argument>{};
}

/// Those parameters, or else one for each member of every array.
template <class Lambda, class... R>
auto parameters_taken(type_list<R...> /*whole*/) {
  // Without an array the lambda is not tried here, which keeps its errors short.
  if constexpr ((field<R> && ...))
    return type_list<R...>{};
  else
    return std::conditional_t<traceable<Lambda, R...>, type_list<R...>,
                              decltype((type_list<>{} + ... + fields_t<R>{}))>{};
}

template <class Lambda, class... Arguments>
using parameters_t =
    decltype(detail::parameters_taken<Lambda>((type_list<>{} + ... + detail::parameters_for<Arguments>())));

template <class... T>
lazy<T...> make_lazy(type_list<T...>, input described) {
  return internals::make<lazy<T...>>(std::move(described));
}

template <class Lambda, class... T>
auto map_components(const Lambda& lambda, type_list<T...>, std::initializer_list<input> members) {
  if constexpr (traceable<Lambda, T...>) {
    return make_lazy(fields_t<traced_result_t<Lambda, T...>>{}, mapped(members, without_types<T...>(lambda)));
  } else {
    static_assert(never<Lambda>, "wavefold: the lambda must take one `auto` parameter for each argument of wf::map");
    return make_lazy(type_list<float>{}, {});  // So that what uses it adds no errors.
  }
}

}  // namespace detail

/// A buffer, a view or a lazy form.
template <class In>
concept reduction_input = !number<In> && requires {
  typename detail::components_t<In>;
};

/// What `map` takes: an input, a plain real or complex number, or a `std::array` of such numbers.
template <class Argument>
concept map_argument = reduction_input<Argument> || number<Argument> || detail::plain_record<Argument>;

/// 0, 1, 2, ... in row-major order, each converted to T.
template <number T>
lazy<T> iota(const device& on, const shape& extents) {
  return detail::internals::make<lazy<T>>(detail::iota_input(detail::internals::of(on), detail::scalar_of<T>, extents));
}

/// Elements with the components of all the inputs, which broadcast as in NumPy.
template <reduction_input First, reduction_input... Rest>
auto zip(const First& first, const Rest&... rest) {
  return detail::make_lazy((detail::components_t<First>{} + ... + detail::components_t<Rest>{}),
                           detail::zipped({detail::describe(first), detail::describe(rest)...}));
}

/// The lambda takes the components of the inputs, which broadcast as in NumPy, and returns a number or a tuple of them.
/// Plain numbers among the arguments are passed to the kernel when it runs, so changing them compiles nothing.
template <class Lambda, map_argument... Arguments>
requires(reduction_input<Arguments> || ...) auto map(const Lambda& lambda, const Arguments&... arguments) {
  detail::require_no_capture<Lambda>();
  return detail::map_components(lambda, detail::parameters_t<Lambda, Arguments...>{}, {detail::describe(arguments)...});
}

/// What a texel's channels are read as.
template <class T>
concept texel_component = std::same_as<T, float> || std::same_as<T, std::int32_t> || std::same_as<T, std::uint32_t>;

/// An input of {height, width} with the components r, g, b and a.
template <texel_component T>
using image = lazy<T, T, T, T>;

}  // namespace wavefold
