// What the engine asks of a driver, and how it behaves among threads, under another locale and at exit.
#include <atomic>
#include <clocale>
#include <future>
#include <locale>

#include "support/checks.hpp"
#include "support/meeting.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::engine_device_test {
namespace {

auto scaled(const view<float>& x, float factor) {
  return map([](auto a, auto k) { return a * k + 1234.5F; }, x, factor);
}

void on_watched_devices(const std::function<void(const device&, watched_driver&)>& test) {
  on_quick_devices([&](const device& real) {
    if (real.info().id == "host") return;
    const auto driver = std::make_shared<watched_driver>(real);
    test(open_through(driver), *driver);
  });
}

struct decimal_comma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

class german_numbers {
 public:
  german_numbers() : before_(std::locale::global(std::locale(std::locale::classic(), new decimal_comma))) {
    if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) skip("the C locale de_DE.UTF-8 is not installed");
  }
  german_numbers(const german_numbers&) = delete;
  german_numbers& operator=(const german_numbers&) = delete;
  ~german_numbers() { std::locale::global(before_); }

 private:
  std::locale before_;
};

/// Made before any driver is loaded, so it is destroyed after the drivers' own globals.
std::vector<std::pair<plan<float>, buffer<float>>> held_until_exit;  // NOLINT(*-avoid-non-const-global-variables)

}  // namespace

TEST_CASE("a plain call compiles nothing for another size, offset or number") {
  on_watched_devices([](const device& dev, watched_driver& driver) {
    const buffer x(dev, std::vector<float>(5000, 1));
    CHECK(sum(scaled(x.slice(0, 4000), 0.5F), brief()) == 1235 * 4000);
    const std::size_t built = driver.programs.size();
    CHECK(built > 0);
    for (const unsigned size : {2U, 33U, 1000U, 4990U}) {
      const auto n = static_cast<float>(size);
      CHECK(sum(scaled(x.slice(size % 7, size), 1.5F + static_cast<float>(size % 5)), brief()) ==
            n * (1236 + static_cast<float>(size % 5)));
    }
    CHECK(driver.programs.size() == built);
  });
}

TEST_CASE("a plan's enqueue neither compiles, allocates nor waits, whatever the layout") {
  on_watched_devices([](const device& dev, watched_driver& driver) {
    const buffer x(dev, std::vector<float>(6000, 1));
    const buffer<float> out(dev, 3000);
    const buffer<int> offsets(dev, {0, 5, 2000, 6000});
    const auto m = x.reshape({60, 100});
    const plan whole(scaled(m, 1), op::sum, brief());
    const plan rows(scaled(m, 1), op::sum, axes{1}, brief());
    const plan parts(scaled(x, 1), op::sum, segments{offsets}, brief());
    const auto counts = [&] { return std::tuple{driver.programs.size(), driver.allocations, driver.waits}; };
    const auto before = counts();
    float factor = 0.5F;
    for (const view<float>& v : {m, x.reshape({3000, 2}), x.reshape({1, 6000}), x.strided(1, {7, 50}, {1, 9}),
                                 x.strided(5999, {9, 9}, {-100, 0})}) {
      whole.enqueue(scaled(v, ++factor), out.slice(0, 1));
      parts.enqueue(scaled(x.slice(1, v.size() / 3, 2), factor), out.slice(1, 3));
      rows.enqueue(scaled(v, factor), out.slice(0, v.shape()[0]));
    }
    CHECK(counts() == before);
    CHECK(out.read()[8] == 9 * 1240);
  });
}

TEST_CASE("a plan reports the launches that it makes") {
  on_watched_devices([](const device& dev, watched_driver& driver) {
    const buffer<float> x(dev, 100000);
    const plan summing(x, op::sum, brief());
    driver.launches = driver.most_groups = 0;
    CHECK(summing.run(x) == 0);
    CHECK(summing.report().launches == driver.launches);
    CHECK(summing.report().groups == driver.most_groups);
    CHECK(summing.report().family == kernel_family::flat);
  });
}

TEST_CASE("16 threads that start cold on one device get their own sums") {
  on_every_device([](const device& real) {
    const device dev = open(real.info().id, {.cache_dir = ""});
    meeting start(16);
    std::once_flag planned;
    plan<float> shared;
    std::atomic<int> right = 0;
    std::vector<std::future<void>> threads;
    for (int thread = 0; thread < 16; ++thread) {
      threads.push_back(std::async(std::launch::async, [&, value = static_cast<float>(thread)] {
        start.arrive_and_wait();
        const buffer x(dev, std::vector(3000, value));
        const buffer<float> out(dev, 1);
        right += sum(x, brief()) == 3000 * value ? 1 : 0;
        std::call_once(planned, [&] { shared = plan(x, op::sum, brief()); });
        for (unsigned size = 2990; size < 3000; ++size) {
          shared.enqueue(x.slice(0, size), out);
          right += shared.run(x) == 3000 * value && out.read()[0] == static_cast<float>(size) * value ? 1 : 0;
        }
      }));
    }
    for (std::future<void>& thread : threads) thread.get();
    CHECK(right == 16 * 11);
  });
}

TEST_CASE("kernels and tuning tables are the same under a decimal comma") {
  on_every_device([](const device& real) {
    if (real.info().id == "host") return;
    const auto written = [&] {
      const auto driver = std::make_shared<watched_driver>(real);
      const device dev = open_through(driver);
      CHECK(sum(scaled(buffer(dev, std::vector<float>(2000, 1)), 0.5F), brief()) == 1235 * 2000);
      std::string all = dev.export_tuning();
      for (const auto& program : driver->programs) all += program->artifacts().at(0).content;
      return all;
    };
    const std::string plain = written();
    const german_numbers locale;
    CHECK((written() == plain));
  });
}

TEST_CASE("a device held in a global, with work in flight, lets the program exit") {
  on_every_device([](const device& real) {
    const buffer x(open(real.info().id), std::vector<float>(100000, 1));
    const plan summing(x, op::sum, brief());
    CHECK(summing.run(x) == 100000);
    summing.enqueue(x.slice(1, 99999), x.slice(0, 1));
    held_until_exit.emplace_back(summing, x);
  });
}

}  // namespace wavefold::test::engine_device_test
