// A few seconds of the soak: the statistics on hostile data, in every family of kernels, against MPFR.
#include "support/checks.hpp"
#include "support/trial.hpp"

namespace wavefold::test::hostile_test {

TEST_CASE("statistics keep their bounds on hostile data, along axes and over segments") {
  using is = operation;
  const std::vector<subject> subjects{
      full_subject<one<float>, op::mean>("mean", {is::mean}),
      full_subject<one<float>, op::moments>("moments", {is::moments}),
      full_subject<one<std::int32_t>, op::sample_variance>("sample_variance", {is::sample_variance}),
      full_subject<one<float>, op::stddev>("stddev", {is::stddev}),
      full_subject<two<float>, op::covariance>("covariance", {is::covariance}),
      full_subject<one<float>, op::product>("product", {is::product}),
      full_subject<one<float>, op::logsumexp>("logsumexp", {is::logsumexp})};
  const layout_style aligned{.alignment = 4};
  const std::vector<trial_kind> kinds{{.rank = 1},
                                      {.rank = 2, .grouping = grouped_by::axes, .reduced_axes = 1},
                                      {.rank = 2, .grouping = grouped_by::axes, .reduced_axes = 2},
                                      {.rank = 1, .grouping = grouped_by::segments}};
  on_quick_devices([&](const device& dev) {
    const std::vector<strategy> strategies = general_strategies_of(dev);
    std::uint64_t turn = 0;
    for (const subject& tested : subjects) {
      for (trial_kind kind : kinds) {
        kind.styles = {aligned, aligned};
        kind.most_elements = 4096;
        kind.hostile = true;
        ++turn;
        const trial cases(dev, tested, kind, brief(strategies[turn % strategies.size()]), dice(turn, 0));
        for (std::uint64_t seed = 1; seed <= 12; ++seed) CHECK(cases.run(dice(turn, seed)) == "");
      }
    }
  });
}

TEST_CASE("rows can be reduced by workgroups of one lane that load one element at a time") {
  const options least{.settings = settings{strategy::shared_memory, 1, 4, 1, 1, traversal::striped, false}};
  on_quick_devices([&](const device& dev) {
    const buffer x(dev, counting<float>(2000));
    CHECK(max(x.reshape({2, 1000}), axes{1}, least).read() == std::vector{999.0F, 1999.0F});
  });
}

}  // namespace wavefold::test::hostile_test
