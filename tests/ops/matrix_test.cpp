// Every named operator on every element type, against the reference, with the result types of the manual.
#include "support/checks.hpp"
#include "support/trial.hpp"

namespace wavefold::test::matrix_test {
namespace {

template <class Form, const auto& Op, class Result>
subject giving(const std::string& name, std::initializer_list<operation> operations) {
  static_assert(std::same_as<decltype(reduce(Form::of({}), Op)), Result>);
  return whole_subject<Form, Op>(name, operations);
}

template <class T, class Sum, class Real>
void add_subjects(std::vector<subject>& all) {
  using is = operation;
  all.push_back(giving<one<T>, op::sum, Sum>("sum", {is::sum}));
  all.push_back(giving<two<T>, op::dot, Sum>("dot", {is::dot}));
  all.push_back(giving<one<T>, op::norm1, Real>("norm1", {is::norm1}));
  all.push_back(giving<one<T>, op::norm2, Real>("norm2", {is::norm2}));
  all.push_back(giving<one<T>, op::norm_inf, Real>("norm_inf", {is::norm_inf}));
  all.push_back(giving<one<T>, op::product, Sum>("product", {is::product}));
  all.push_back(giving<one<T>, op::count_nonzero, std::uint64_t>("count_nonzero", {is::count_nonzero}));
  all.push_back(giving<one<T>, op::mean, std::conditional_t<number<T>, Real, T>>("mean", {is::mean}));
  if constexpr (number<T>) {
    all.push_back(giving<one<T>, op::min, T>("min", {is::min}));
    all.push_back(giving<one<T>, op::max, T>("max", {is::max}));
    all.push_back(giving<one<T>, op::minmax, minmax_result<T>>("minmax", {is::min, is::max}));
    all.push_back(giving<one<T>, op::argmin, arg_result<T>>("argmin", {is::argmin}));
    all.push_back(giving<one<T>, op::argmax, arg_result<T>>("argmax", {is::argmax}));
    all.push_back(giving<one<T>, op::any, bool>("any", {is::any}));
    all.push_back(giving<one<T>, op::all, bool>("all", {is::all}));
    all.push_back(giving<one<T>, op::moments, moments_result<Real>>("moments", {is::moments}));
    all.push_back(giving<one<T>, op::stddev, Real>("stddev", {is::stddev}));
    all.push_back(giving<two<T>, op::covariance, covariance_result<Real>>("covariance", {is::covariance}));
    all.push_back(giving<one<T>, op::logsumexp, Real>("logsumexp", {is::logsumexp}));
  } else {
    all.push_back(giving<two<T>, op::dotc, Sum>("dotc", {is::dotc}));
  }
}

std::vector<subject> every_subject() {
  std::vector<subject> all;
  add_subjects<std::int8_t, std::int64_t, float>(all);
  add_subjects<std::uint8_t, std::uint64_t, float>(all);
  add_subjects<std::int16_t, std::int64_t, float>(all);
  add_subjects<std::uint16_t, std::uint64_t, float>(all);
  add_subjects<std::int32_t, std::int64_t, float>(all);
  add_subjects<std::uint32_t, std::uint64_t, float>(all);
  add_subjects<std::int64_t, std::int64_t, float>(all);
  add_subjects<std::uint64_t, std::uint64_t, float>(all);
  add_subjects<half, float, float>(all);
  add_subjects<bfloat16, float, float>(all);
  add_subjects<float, float, float>(all);
  add_subjects<double, double, double>(all);
  add_subjects<std::complex<float>, std::complex<float>, float>(all);
  add_subjects<std::complex<double>, std::complex<double>, double>(all);
  return all;
}

void try_subject(const device& dev, const subject& tested, strategy choice) {
  INFO(std::string(to_string(choice)));
  // Aligned views all share one kernel.
  const layout_style aligned{.alignment = 4};
  for (const bool hostile : {false, true}) {
    const trial_kind kind{.styles = {aligned, aligned}, .most_elements = 1024, .hostile = hostile};
    const trial cases(dev, tested, kind, brief(choice), dice(0, 0));
    for (std::uint64_t seed = 0; seed < 24; ++seed) CHECK(cases.run(dice(seed, hostile)) == "");
  }
}

}  // namespace

TEST_CASE("every operator is right on every element type") {
  const std::vector<subject> all = every_subject();
  // A GPU builds hundreds of kernels here, so the parts can be run side by side with --subcase.
  constexpr std::size_t parts = 8;
  std::size_t part = 0;
  for (std::size_t each = 0; each < parts; ++each) {
    SUBCASE(("part " + std::to_string(each)).c_str()) { part = each; }
  }
  on_every_device([&](const device& dev) {
    const std::vector<strategy> strategies = general_strategies_of(dev);
    if (!dev.supports<double>()) skip(dev.info().id + " has no double");
    // With 19 operators to a type, a step of 13 meets every type and every operator.
    for (std::size_t i = 0; i < all.size(); i += builds_slowly(dev) ? 13U : 1U) {
      if (i % parts != part || (all[i].input->double_precision() && !dev.supports<double>())) continue;
      if (dev.info().kind == device_kind::cpu) {
        try_subject(dev, all[i], strategies[i % strategies.size()]);
      } else {
        for (const strategy choice : strategies) try_subject(dev, all[i], choice);
      }
    }
  });
}

TEST_CASE("64-bit results are right on a device with no 64-bit integers") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.disable = "int64"});
    const std::vector<strategy> strategies = general_strategies_of(dev);
    std::size_t turn = 0;
    for (const subject& tested : every_subject()) {
      const bool is_sum = tested.name == "sum" && tested.input->integer();
      if (is_sum || tested.input == &type_of<std::int64_t>)
        try_subject(dev, tested, strategies[turn++ % strategies.size()]);
    }
  });
}

}  // namespace wavefold::test::matrix_test
