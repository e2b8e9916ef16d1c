// Results with several fields, and the walk over their fields that lets one template serve them all.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>

#include "wavefold/api/functions.hpp"

namespace wavefold {

/// The index that `argmin` and `argmax` give for an empty input.
inline constexpr std::uint64_t no_index = ~std::uint64_t{0};

/// The second parameters let `op::then` hand a lambda the same struct with traced fields.
template <class T, class Index = std::uint64_t>
struct arg_result {
  T value{};
  Index index{};
  friend bool operator==(const arg_result&, const arg_result&) = default;
};

template <class T>
struct minmax_result {
  T min{};
  T max{};
  friend bool operator==(const minmax_result&, const minmax_result&) = default;
};

namespace detail {

/// A count less `ddof`, which may be a fraction or negative, or NaN unless that is positive. Whole numbers are
/// subtracted before anything is rounded, and a kernel needs no double.
template <std::floating_point Real, term Count>
auto degrees_of_freedom(const Count& count, double ddof) {
  const double whole = wavefold::clamp(wavefold::ceil(ddof), -0x1p62, 0x1p62);
  const auto left = cast<Real>(cast<std::int64_t>(count) - cast<std::int64_t>(whole)) + cast<Real>(whole - ddof);
  return wavefold::select(left > 0, left, std::numeric_limits<Real>::quiet_NaN());
}

template <class T>
concept signed_number = std::floating_point<T> || std::signed_integral<T>;

}  // namespace detail

/// A structured binding, and a result in buffers, have the first three fields.
template <class T, class Count = std::uint64_t>
struct moments_result {
  Count count{};
  T mean{};
  T squared_deviations{};  ///< From the mean, summed.
  /// The standard deviation with a `ddof` of 0, which is in range where that sum is not. If it is 0, the sum is used.
  T deviation{};

  /// Divides by count - ddof, and is NaN unless that is positive.
  T variance(std::uint64_t ddof = 0) const { return nan_unless(count > ddof, variance_for(cast<real>(count - ddof))); }
  T stddev(std::uint64_t ddof = 0) const { return nan_unless(count > ddof, stddev_for(cast<real>(count - ddof))); }

  template <detail::signed_number Number>
  T variance(Number ddof) const {
    return variance_for(detail::degrees_of_freedom<real>(count, static_cast<double>(ddof)));
  }
  template <detail::signed_number Number>
  T stddev(Number ddof) const {
    return stddev_for(detail::degrees_of_freedom<real>(count, static_cast<double>(ddof)));
  }

  template <std::size_t I>
  auto& get() & {
    return std::get<I>(std::tie(count, mean, squared_deviations));
  }
  template <std::size_t I>
  const auto& get() const& {
    return std::get<I>(std::tie(count, mean, squared_deviations));
  }
  template <std::size_t I>
  auto&& get() && {
    return std::move(get<I>());
  }

 private:
  using real = detail::untraced_t<T>;

  static T nan_unless(const auto& condition, const T& x) {
    return wavefold::select(condition, x, std::numeric_limits<real>::quiet_NaN());
  }
  static auto is_normal(const T& x) { return wavefold::isfinite(x) && x >= (std::numeric_limits<real>::min)(); }

  T variance_for(const T& divisor) const {
    return wavefold::select(is_normal(squared_deviations) || deviation == 0, squared_deviations / divisor,
                            deviation * (cast<real>(count) / divisor) * deviation);
  }
  T stddev_for(const T& divisor) const {
    const T quotient = squared_deviations / divisor;
    return wavefold::select((is_normal(squared_deviations) && is_normal(quotient)) || deviation == 0,
                            wavefold::sqrt(quotient), deviation * wavefold::sqrt(cast<real>(count) / divisor));
  }
};

/// It holds quotients, which are in range where the sums behind them are not.
template <class T, class Count = std::uint64_t>
struct covariance_result {
  Count count{};
  T mean_product{};  ///< Of the deviations from the two means.
  T coefficient{};   ///< Pearson's.

  /// Divides by count - ddof, and is NaN unless that is positive.
  T covariance(double ddof = 0) const {
    using real = detail::untraced_t<T>;
    return mean_product * (cast<real>(count) / detail::degrees_of_freedom<real>(count, ddof));
  }
  /// NaN if either input is constant.
  T correlation() const { return coefficient; }
};

/// A complex number inside a kernel.
template <class Part>
struct traced_complex {
  Part re, im;
  Part real() const { return re; }
  Part imag() const { return im; }
};

namespace detail {

template <class R>
concept field = term<R> || complex_float<R>;

template <class Struct>
void refuse_struct() {
  static_assert(never<Struct>,
                "wavefold: a struct cannot be a custom state or a lambda's result; write a std::tuple or std::array "
                "of numbers");
}

/// Calls `visit` on each number in a record, however deeply nested, in order.
template <class R, class Visit>
void for_each_field(R& record, const Visit& visit) {
  const auto each = [&](auto&... fields) { (for_each_field(fields, visit), ...); };
  if constexpr (field<std::remove_const_t<R>>)
    visit(record);
  else if constexpr (requires { record.squared_deviations; })
    each(record.count, record.mean, record.deviation, record.squared_deviations);
  else if constexpr (requires { std::tuple_size<std::remove_const_t<R>>::value; })
    std::apply(each, record);
  else if constexpr (requires { std::tie(record.value, record.index); })
    each(record.value, record.index);
  else if constexpr (requires { record.mean_product; })
    each(record.count, record.mean_product, record.coefficient);
  else if constexpr (requires { record.re; })
    each(record.re, record.im);
  else if constexpr (requires { std::tie(record.min, record.max); })
    each(record.min, record.max);
  else
    refuse_struct<std::remove_const_t<R>>();
}

template <class... T>
struct type_list {};

template <class... A, class... B>
constexpr type_list<A..., B...> operator+(type_list<A...>, type_list<B...>) {
  return {};
}

/// A record's type with every field traced, with every field plain, and as the flat list of its plain fields. A
/// program's own struct has none, which lets it reach `refuse_struct` with no other error on the way.
template <class R>
struct record_of {
  using plain = R;
  using traced_form = R;
  using fields = type_list<>;
};

template <term R>
struct record_of<R> {
  using plain = untraced_t<R>;
  using traced_form = traced<plain>;
  using fields = type_list<plain>;
};

template <class T>
struct complex_record {
  using plain = std::complex<T>;
  using traced_form = traced_complex<traced<T>>;
  using fields = type_list<plain>;
};
template <class T>
struct record_of<std::complex<T>> : complex_record<T> {};
template <class T>
struct record_of<traced_complex<traced<T>>> : complex_record<T> {};

template <template <class...> class Record, class... F>
requires(!field<Record<F...>>) struct record_of<Record<F...>> {
  using plain = Record<typename record_of<std::remove_cvref_t<F>>::plain...>;
  using traced_form = Record<typename record_of<std::remove_cvref_t<F>>::traced_form...>;
  using fields = decltype((type_list<>{} + ... + typename record_of<std::remove_cvref_t<F>>::fields{}));
};

template <class F>
struct record_of<minmax_result<F>> {
  using plain = minmax_result<untraced_t<F>>;
  using traced_form = minmax_result<traced<untraced_t<F>>>;
  using fields = type_list<untraced_t<F>, untraced_t<F>>;
};

/// Marks a field that the host and `op::then` get, but that has no buffer. The field after it has the same type.
template <class T>
struct unstored;

/// A count and then numbers.
template <template <class, class> class Record, class T, class... Between>
struct statistics_record {
  using plain = Record<T, std::uint64_t>;
  using traced_form = Record<traced<T>, traced<std::uint64_t>>;
  using fields = type_list<std::uint64_t, T, Between..., T>;
};
template <class F, class Count>
struct record_of<moments_result<F, Count>> : statistics_record<moments_result, untraced_t<F>, unstored<untraced_t<F>>> {
};
template <class F, class Count>
struct record_of<covariance_result<F, Count>> : statistics_record<covariance_result, untraced_t<F>> {};

template <class F, std::size_t N>
struct record_of<std::array<F, N>> {
  template <std::size_t... I>
  static auto repeat(std::index_sequence<I...>)
      -> decltype((type_list<>{} + ... + (void(I), typename record_of<F>::fields{})));

  using plain = std::array<typename record_of<F>::plain, N>;
  using traced_form = std::array<typename record_of<F>::traced_form, N>;
  using fields = decltype(repeat(std::make_index_sequence<N>{}));
};

template <class R>
using plain_t = typename record_of<R>::plain;
template <class R>
using traced_t = typename record_of<R>::traced_form;

template <class T>
struct field_of {
  using all = type_list<T>;
  using stored = type_list<T>;
};
template <class T>
struct field_of<unstored<T>> {
  using all = type_list<T>;
  using stored = type_list<>;
};

template <class Marked>
struct field_lists;
template <class... T>
struct field_lists<type_list<T...>> {
  using all = decltype((type_list<>{} + ... + typename field_of<T>::all{}));
  using stored = decltype((type_list<>{} + ... + typename field_of<T>::stored{}));
  static constexpr std::array<bool, sizeof...(T)> is_stored{
      !std::same_as<typename field_of<T>::stored, type_list<>>...};
};

template <class R>
using fields_t = typename field_lists<typename record_of<R>::fields>::all;
/// Those that have a buffer.
template <class R>
using stored_fields_t = typename field_lists<typename record_of<R>::fields>::stored;
template <class R>
inline constexpr auto is_field_stored = field_lists<typename record_of<R>::fields>::is_stored;

template <class... T>
inline constexpr std::array<scalar, sizeof...(T)> scalars{scalar_of<T>...};

template <class... T>
constexpr scalar_list scalars_of(type_list<T...>) {
  return scalars<T...>;
}

}  // namespace detail
}  // namespace wavefold

template <class T, class Count>
struct std::tuple_size<wavefold::moments_result<T, Count>> : std::integral_constant<std::size_t, 3> {};
template <std::size_t I, class T, class Count>
struct std::tuple_element<I, wavefold::moments_result<T, Count>> : std::tuple_element<I, std::tuple<Count, T, T>> {};
