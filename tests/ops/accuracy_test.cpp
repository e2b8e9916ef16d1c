// Rounding errors: the bound on sums and dots, and the digits that `moments` reaches on NIST's reference data.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>

#include "support/checks.hpp"

namespace wavefold::test::ops_accuracy_test {
namespace {

constexpr long double allowed_error = 128 * 0x1p-23L;

/// Positive terms on which a running sum fails: it drifts on the first, and never moves from 1 on the others.
std::vector<std::vector<float>> adversaries(std::size_t size) {
  std::vector<std::vector<float>> all{std::vector(size, 0.1F), std::vector(size, 0x1.fp-25F),
                                      std::vector(size, 0x1.fp-31F)};
  std::fill_n(all[1].begin(), 64, 1.0F);
  all[2][0] = 1;
  return all;
}

long double true_sum(const std::vector<float>& terms, std::size_t first, std::size_t step) {
  long double total = 0;
  for (std::size_t i = first; i < terms.size(); i += step) total += terms[i];
  return total;
}

/// The values follow the last line of dashes.
std::vector<double> read_nist(const std::filesystem::path& file) {
  std::ifstream in(file);
  std::vector<double> values;
  for (std::string word; in >> word;) {
    if (word.find_first_not_of('-') == std::string::npos) {
      values.clear();
    } else {
      values.push_back(std::strtod(word.c_str(), nullptr));
    }
  }
  return values;
}

double digits_shared(long double found, long double wanted, double most) {
  return found == wanted ? most : std::min(most, static_cast<double>(-std::log10(std::fabs(found / wanted - 1))));
}

}  // namespace

TEST_CASE("sums and dots stay within 128 epsilon, even where one invocation does all the work") {
  const options lonely{.settings = settings{strategy::shared_memory, 1, 4, 1, 1, traversal::contiguous, false,
                                            hybrid_order::subgroup_first, 1, true, 1000}};
  for (const std::vector<float>& terms : adversaries((1 << 20) + 2)) {
    const long double total = true_sum(terms, 0, 1);
    on_every_device([&](const device& dev) {
      const auto error = [](float found, long double wanted) { return std::fabs(found / wanted - 1); };
      const buffer x(dev, terms);
      for (const options& options : {options{}, lonely}) {
        INFO("lonely: ", options.settings.has_value());
        CHECK(error(sum(x, options), total) <= allowed_error);
        if (builds_slowly(dev)) continue;
        CHECK(error(dot(x, buffer<float>(dev, {1.0F}), options), total) <= allowed_error);
        CHECK(error(sum(x.reshape({x.size() / 2, 2}), axes{0}, options).read()[0], true_sum(terms, 0, 2)) <=
              allowed_error);
        CHECK(error(sum(x.strided(0, {2, x.size()}, {0, 1}), axes{1}, options).read()[1], total) <= allowed_error);
        CHECK(error(sum(x, segments{buffer<int>(dev, {0, 1 << 30})}, options).read()[0], total) <= allowed_error);
      }
    });
  }
}

TEST_CASE("a sum stays within 128 epsilon over thousands of launches") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.limits = {.binding_bytes = 512}});
    for (const std::vector<float>& terms : adversaries(1 << 18)) {
      CHECK(std::fabs(sum(buffer(dev, terms), brief()) / true_sum(terms, 0, 1) - 1) <= allowed_error);
    }
  });
}

TEST_CASE_TEMPLATE("moments lose less than one and a half digits on NIST's data sets", T, float, double) {
  const std::filesystem::path folder = environment("WAVEFOLD_NIST_DIR");
  if (folder.empty()) return skip("WAVEFOLD_NIST_DIR does not name a folder with NIST's univariate data sets");
  const double most = -std::log10(static_cast<double>(std::numeric_limits<T>::epsilon()) / 2);
  on_every_device([&](const device& dev) {
    if (!dev.supports<T>()) return skip(dev.info().id + " has no double");
    std::printf("%s, %s, digits of the mean and deviation:", dev.info().id.c_str(),
                sizeof(T) == 4 ? "float" : "double");
    for (const std::string name :
         {"Lew", "Lottery", "Mavro", "Michelso", "NumAcc1", "NumAcc2", "NumAcc3", "NumAcc4", "PiDigits"}) {
      INFO(name);
      std::vector<T> values;
      for (const double value : read_nist(folder / (name + ".dat"))) values.push_back(static_cast<T>(value));
      REQUIRE(values.size() >= 3);
      // The certificates describe the decimal inputs, so the reference is worked out from the rounded ones.
      const auto n = static_cast<long double>(values.size());
      const long double first = values[0];
      long double offset = 0;
      long double squares = 0;
      for (const T value : values) offset += value - first;
      offset /= n;
      for (const T value : values) squares += (value - first - offset) * (value - first - offset);

      const moments_result<T> found = moments(buffer(dev, values));
      const double of_mean = digits_shared(found.mean, first + offset, most);
      const double of_deviation = digits_shared(found.stddev(1), std::sqrt(squares / (n - 1)), most);
      std::printf(" %s %.1f %.1f;", name.c_str(), of_mean, of_deviation);
      CHECK(of_mean > most - 1.5);
      CHECK(of_deviation > most - 1.5);
    }
    std::puts("");
  });
}

}  // namespace wavefold::test::ops_accuracy_test
