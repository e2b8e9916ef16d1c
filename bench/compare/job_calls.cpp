// The cases that run the whole jobs of examples/jobs/. They take the device's own settings.
#include "../examples/jobs/cell_list.hpp"
#include "../examples/jobs/conjugate_gradient.hpp"
#include "../examples/jobs/group_by.hpp"
#include "../examples/jobs/image_filters.hpp"
#include "../examples/jobs/k_means.hpp"
#include "../examples/jobs/sampling.hpp"
#include "compare/case_data.hpp"

namespace wavefold::bench {
namespace {

class job_caller {
 public:
  job_caller(const random_case& c, const device& dev) : case_(c), dev_(dev), data_(c, dev), n_(c.extents[0]) {}

  random_call call() const {
    const std::string& job = case_.job;
    const view<float>& x = data_.x();
    const auto parameter = static_cast<u32>(case_.parameter);
    if (job == "job_sampling") return sampling();
    if (job == "job_solver") return solver();
    if (job == "job_group_by") return group_by();
    if (job == "job_k_means") return plainly([=] { return jobs::moved_centres(x, x.slice(0, parameter)); });
    if (job == "job_median") return plainly([=] { return jobs::median_of_3_by_3(x); });
    if (job == "job_blur") return plainly([=] { return jobs::box_blur(x, static_cast<int>(parameter)); });
    return plainly([=, y = data_.values(n_, 6), z = data_.values(n_, 7)] {
      return jobs::sum_over_neighbours(x, y, z, parameter).density;
    });
  }

 private:
  using u32 = std::uint32_t;
  using fields = std::vector<any_field>;

  template <class Call>
  random_call plainly(Call call) const {
    return {[call] { return fields{view<float>(call())}; }, data_.input_bytes()};
  }

  random_call replaying(const sequence& step, const fields& results, const std::function<void()>& reset) const {
    const auto run = [=] {
      step.enqueue();
      return results;
    };
    return {.run = run, .input_bytes = data_.input_bytes(), .reset = reset, .allocates_results = false};
  }

  /// The logits are spread so that the best 50 have unequal weights.
  random_call sampling() const {
    const buffer<float> logits = evaluate(map([](auto v) { return 8192 * v; }, data_.x())),
                        chances = data_.values(n_, 6);
    buffer<u64> tokens;
    const sequence step = capture(dev_, [&] { tokens = jobs::sample_tokens(logits, chances, {0.8F, 50, 0.9F}); });
    return replaying(step, {view<u64>(tokens)}, [=] { assign(tokens, iota<u64>(tokens.device(), tokens.shape())); });
  }

  /// The matrix joins each row to its four neighbours on a torus, `parameter` rows wide.
  random_call solver() const {
    const auto entry = [](auto row, auto place, auto width, auto rows) {
      const auto apart = select(place % 4 == 0, width, 1U);
      const auto column = select(place == 2, row, (select(place < 2, rows - apart, apart) + row) % rows);
      return std::tuple{column, select(place == 2, 4.5F, -1.0F)};
    };
    const auto [columns, values] = evaluate(map(entry, iota<u32>(dev_, {n_, 1}), iota<u32>(dev_, 5),
                                                static_cast<u32>(case_.parameter), static_cast<u32>(n_)));
    const jobs::csr_matrix a{evaluate(map([](auto row) { return 5 * row; }, iota<u32>(dev_, n_ + 1))),
                             evaluate(columns.reshape(5 * n_)), evaluate(values.reshape(5 * n_))};
    const buffer<float> x(dev_, n_), r(dev_, n_), p(dev_, n_);
    const auto reset = [=, b = data_.x()] {
      assign(std::tuple{x, r, p}, map([](auto v) { return std::tuple{0 * v, v, v}; }, b));
    };
    reset();
    return replaying(jobs::conjugate_gradient_step(a, x, r, p), {view<float>(x), view<float>(r), view<float>(p)},
                     reset);
  }

  /// There are `parameter` shops, of 8 tills each.
  random_call group_by() const {
    const auto sale = [](auto i, auto shops) {
      return std::tuple{cast<u64>(hashed(i, 3U) % shops) * u64{7'000'000'019},
                        cast<std::int16_t>(hashed(i, 4U) % 8 * 311), cast<std::int32_t>(hashed(i, 5U) % 365),
                        cast<std::int32_t>(hashed(i, 6U) % 1'000'000)};
    };
    const auto run = [sales = evaluate(map(sale, iota<u32>(dev_, n_), static_cast<u32>(case_.parameter)))] {
      const auto [shops, tills, takings, means, medians] = std::apply(jobs::recent_sales_by_till, sales);
      return fields{view<u64>(shops), view<std::int64_t>(takings), view<float>(means), view<float>(medians)};
    };
    return {run, n_ * (8 + 2 + 4 + 4)};
  }

  const random_case case_;
  const device dev_;
  const case_data<float> data_;
  const u64 n_;
};

}  // namespace

random_call call_job(const random_case& drawn, const device& dev) { return job_caller(drawn, dev).call(); }

}  // namespace wavefold::bench
