// Every operator and every element type appears, in few enough pairs to compile quickly.
#include "soak/menu.hpp"

namespace wavefold::test {
namespace {

constexpr auto lowest_number = op::skip_nan(op::argmin);
constexpr auto moments_of_numbers = op::skip_nan(op::moments);
constexpr auto five_fields = op::fuse(op::sum, op::minmax, op::argmax);
constexpr auto spread = op::fuse(op::mean, op::sample_variance, op::logsumexp);
constexpr auto deviation_of_numbers = op::skip_nan(op::sample_stddev);
constexpr auto largest_gap = op::mapped([](auto a, auto b) { return 2 * abs(a - b); }, op::max);
constexpr auto parity = op::custom(std::uint32_t{0}, [](auto a, auto b) { return a ^ b; });

struct gaps {
  using type = float;
  static lazy<float> of(const arguments& given) {
    return map([](auto a, auto k, auto b) { return k * abs(a - b); }, view_in<float>(given.a), 2.0F,
               view_in<float>(given.b));
  }
};

}  // namespace

std::vector<subject> soak_menu() {
  using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint64_t,
      std::uint8_t;
  using is = operation;
  return {
      full_subject<one<float>, op::sum>("sum", {is::sum}),
      full_subject<one<double>, op::sum>("sum", {is::sum}),
      full_subject<one<half>, op::sum>("sum", {is::sum}),
      full_subject<one<int8_t>, op::sum>("sum", {is::sum}),
      full_subject<one<int32_t>, op::sum>("sum", {is::sum}),
      full_subject<one<uint64_t>, op::sum>("sum", {is::sum}),
      full_subject<one<std::complex<double>>, op::sum>("sum", {is::sum}),
      full_subject<one<uint16_t>, op::sum_as<uint32_t>>("sum_as<uint32>", {is::sum_as_uint32}),
      full_subject<one<float>, op::product>("product", {is::product}),
      full_subject<one<double>, op::product>("product", {is::product}),
      full_subject<one<std::complex<float>>, op::product>("product", {is::product}),
      full_subject<one<int16_t>, op::product>("product", {is::product}),
      full_subject<one<half>, op::min>("min", {is::min}),
      full_subject<one<int64_t>, op::min>("min", {is::min}),
      full_subject<one<float>, op::max>("max", {is::max}),
      full_subject<one<int8_t>, op::minmax>("minmax", {is::min, is::max}),
      full_subject<one<double>, op::argmin>("argmin", {is::argmin}),
      full_subject<one<float>, op::argmax>("argmax", {is::argmax}),
      full_subject<one<uint8_t>, op::argmax>("argmax", {is::argmax}),
      full_subject<one<float>, op::any>("any", {is::any}),
      full_subject<one<uint8_t>, op::all>("all", {is::all}),
      full_subject<one<bfloat16>, op::count_nonzero>("count_nonzero", {is::count_nonzero}),
      full_subject<one<std::complex<float>>, op::norm1>("norm1", {is::norm1}),
      full_subject<one<float>, op::norm2>("norm2", {is::norm2}),
      full_subject<one<double>, op::norm2>("norm2", {is::norm2}),
      full_subject<one<int32_t>, op::norm_inf>("norm_inf", {is::norm_inf}),
      full_subject<one<bfloat16>, op::mean>("mean", {is::mean}),
      full_subject<one<float>, op::mean>("mean", {is::mean}),
      full_subject<one<std::complex<double>>, op::mean>("mean", {is::mean}),
      full_subject<one<int64_t>, op::mean_as<double>>("mean<double>", {is::mean_as_double}),
      full_subject<one<float>, op::moments>("moments", {is::moments}),
      full_subject<one<int32_t>, op::moments>("moments", {is::moments}),
      full_subject<one<uint64_t>, op::moments_as<double>>("moments<double>", {is::moments_as_double}),
      full_subject<one<half>, op::variance>("variance", {is::variance}),
      full_subject<one<int64_t>, op::variance>("variance", {is::variance}),
      full_subject<one<float>, op::stddev>("stddev", {is::stddev}),
      full_subject<two<float>, op::covariance>("covariance", {is::covariance}),
      full_subject<one<float>, op::logsumexp>("logsumexp", {is::logsumexp}),
      full_subject<one<double>, op::logsumexp>("logsumexp", {is::logsumexp}),
      full_subject<one<float>, op::exact_sum>("exact_sum", {is::exact_sum}),
      full_subject<one<double>, op::exact_sum>("exact_sum", {is::exact_sum}),
      full_subject<two<half>, op::exact_dot>("exact_dot", {is::exact_dot}),
      full_subject<two<float>, op::dot>("dot", {is::dot}),
      full_subject<two<int8_t>, op::dot>("dot", {is::dot}),
      full_subject<two<std::complex<float>>, op::dotc>("dotc", {is::dotc}),
      full_subject<one<float>, lowest_number>("skip_nan(argmin)", {is::argmin}),
      full_subject<one<double>, moments_of_numbers>("skip_nan(moments)", {is::moments}),
      full_subject<one<int16_t>, five_fields>("fuse(sum, minmax, argmax)", {is::sum, is::min, is::max, is::argmax}),
      full_subject<one<double>, deviation_of_numbers>("skip_nan(sample_stddev)", {is::sample_stddev}),
      full_subject<one<float>, spread>("fuse(mean, sample_variance, logsumexp)",
                                       {is::mean, is::sample_variance, is::logsumexp}),
      full_subject<two<float>, largest_gap>("mapped(2 |a - b|, max)", {is::largest_gap}),
      full_subject<one<uint32_t>, parity>("custom(xor)", {is::exclusive_or}),
      full_subject<gaps, op::max>("max(map(2 |a - b|))", {is::largest_gap}),
  };
}

}  // namespace wavefold::test
