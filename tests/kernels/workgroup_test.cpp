// The three strategies, at every width and limit.
#include "support/checks.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::workgroup_test {

TEST_CASE("131072 ids add up under every strategy, order, shuffle width and tree") {
  on_every_device([](const device& dev) {
    const auto ids = iota<std::uint32_t>(dev, 131072);
    constexpr std::uint32_t wrapped = 4294901760U;
    for (const strategy choice : strategies_of(dev)) {
      INFO(std::string(to_string(choice)));
      CHECK(sum<std::uint32_t>(ids, {.strategy = choice}) == wrapped);
      if (builds_slowly(dev)) continue;
      for (unsigned variant = 0; variant < (choice == strategy::hybrid ? 12U : 2U); ++variant) {
        const settings tuning{choice,
                              128,
                              4,
                              1,
                              4,
                              traversal::striped,
                              variant % 2 == 0,
                              variant / 2 % 2 == 0 ? hybrid_order::subgroup_first : hybrid_order::subgroup_last,
                              1U << variant / 4};
        INFO(to_string(tuning));
        CHECK(sum<std::uint32_t>(ids, {.settings = tuning}) == wrapped);
      }
    }
  });
}

TEST_CASE("a named strategy is the one that runs") {
  on_quick_devices([](const device& dev) {
    if (dev.info().id == "host") return;
    const auto ids = iota<std::uint32_t>(dev, 1000);
    for (const strategy choice : strategies_of(dev)) {
      const plan summing(ids, op::sum_as<std::uint32_t>, {.strategy = choice, .settings = brief().settings});
      CHECK(summing.report().strategy == choice);
      CHECK(summing.report().source == settings_source::caller);
      CHECK(summing.run(ids) == 499500);
    }
  });
}

TEST_CASE("a workgroup limit of 1, 3, 12 or 96 is kept to") {
  on_every_device([](const device& real) {
    for (const unsigned limit : {1U, 3U, 12U, 96U}) {
      const device dev = open(real.info().id, {.limits = {.workgroup_size = limit}});
      const buffer x(dev, counting<float>(1000, 1));
      const std::vector<strategy> strategies =
          builds_slowly(dev) ? std::vector{strategy::automatic} : strategies_of(dev);
      for (const strategy choice : strategies) {
        INFO("limit ", limit, ", ", std::string(to_string(choice)));
        CHECK(sum(x, {.strategy = choice}) == 500500);
      }
      if (!builds_slowly(dev)) CHECK(plan(x, op::sum, brief()).report().workgroup_size <= limit);
    }
  });
}

TEST_CASE("a single 7 is seen from every position of the largest workgroup") {
  on_every_device([](const device& dev) {
    // A window slides over the 7, so that no run needs a write.
    const buffer<int> x(dev, 2047);
    x.write({7}, 1023);
    for (const strategy choice : general_strategies_of(dev)) {
      const options largest{
          .settings = settings{choice, 1U << 20, 4, 1, 1, traversal::striped, false, hybrid_order::subgroup_first, 2}};
      unsigned seen = 0;
      for (unsigned first = 0; first < 1024; ++first) seen += max(x.slice(first, 1024), largest) == 7 ? 1U : 0U;
      CHECK_MESSAGE(seen == 1024, std::string(to_string(choice)));
    }
  });
}

TEST_CASE("a reported subgroup size that is not the real one never gives a wrong sum") {
  on_quick_devices([](const device& real) {
    if (real.info().id == "host") return;
    if (!real.supports(strategy::hybrid)) return skip(real.info().id + " has no subgroups");
    for (const unsigned claimed : {2U, 128U}) {
      const auto driver = std::make_shared<watched_driver>(real);
      driver->claims.subgroup_size = claimed;
      driver->claims.pins_subgroup_size = false;
      const buffer x(open_through(driver), counting<float>(3000, 1));
      for (const strategy choice : {strategy::hybrid, strategy::workgroup}) {
        INFO("claimed ", claimed, ", ", std::string(to_string(choice)));
        try {
          CHECK(sum(x, {.settings = settings{choice, 128, 4, 1}}) == 4501500);
          CHECK(sum(x.reshape({2, 1500}), axes{1}, {.settings = settings{choice, 128, 4, 1}}).read() ==
                std::vector<float>{1125750, 3375750});
        } catch (const error& refused) {
          CHECK(refused.code() == errc::check_failed);
        }
      }
    }
  });
}

TEST_CASE("a workgroup with fewer rows than teams reaches every barrier") {
  on_every_device([](const device& dev) {
    const buffer x(dev, std::vector<float>(5 * 384, 1));
    for (const strategy choice : strategies_of(dev)) {
      for (const unsigned rows : {1U, 2U, 3U, 5U}) {
        INFO(rows, " rows, ", std::string(to_string(choice)));
        const options several_rows_a_group{.settings = settings{choice, 256, 16, 2}};
        if (rows == 1 && builds_slowly(dev)) continue;
        CHECK(sum(x.strided(0, {rows, 384}, {384, 1}), axes{1}, several_rows_a_group).read() ==
              std::vector<float>(rows, 384));
      }
    }
  });
}

}  // namespace wavefold::test::workgroup_test
