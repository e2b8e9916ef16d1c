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
  /// Axes may be split freely, but joined only where every operand steps evenly through them.
  lazy reshape(const wavefold::shape& extents) const {
    return {detail::internals{}, detail::reshaped(inside_, extents)};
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
/// A plain number among the arguments is passed to the kernel when it runs, so changing it compiles nothing.
template <class Lambda, class... Arguments>
requires((reduction_input<Arguments> || number<Arguments>)&&...) &&
    (reduction_input<Arguments> || ...) auto map(const Lambda& lambda, const Arguments&... arguments) {
  detail::require_no_capture<Lambda>();
  return detail::map_components(lambda, (detail::type_list<>{} + ... + detail::components_t<Arguments>{}),
                                {detail::describe(arguments)...});
}

/// What a texel's channels are read as.
template <class T>
concept texel_component = std::same_as<T, float> || std::same_as<T, std::int32_t> || std::same_as<T, std::uint32_t>;

/// An input of {height, width} with the components r, g, b and a.
template <texel_component T>
using image = lazy<T, T, T, T>;

}  // namespace wavefold
