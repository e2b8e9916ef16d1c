// No kernel serves before it has been checked, and those that a driver gets wrong are replaced.
#include <algorithm>
#include "engine/tuning_rig.hpp"
#include "wavefold/tuning/cache.hpp"

namespace wavefold::test::kernel_verifier_test {
namespace {

namespace ir = detail::ir;

constexpr std::string_view hybrid_row =
    "wavefold-tuning 1\ndevice\nany 4 4 large measured hybrid 32 16 4 4 striped rolled first 1 1 1";
constexpr settings small_tree{.workgroup_size = 16, .unrolled_tree = false};

void break_subgroups(ir::kernel& k) {
  if (ir::uses(k.body, ir::opcode::subgroup_lane)) drop_lane(k, 5);
}

template <class Action>
bool fails_check(const Action& action) {
  const auto failure = failure_of(action);
  return failure && failure->code() == errc::check_failed;
}

TEST_CASE("a miscompiled row is struck off, logged and replaced, and the verdict holds for that driver only") {
  for (const device& real : quick_devices()) {
    if (!real.supports(strategy::hybrid)) return skip("no subgroups to miscompile");
    tuning_rig rig(real);
    rig.driver->sabotage = break_subgroups;
    for (const char* reason : {"a wrong answer on", "in an earlier check"}) {
      const device dev = rig.open();
      dev.import_tuning(hybrid_row);
      CHECK(sum_of_ones(dev, 5000) == 5000);
      CHECK(report_for(dev, 5000).strategy == strategy::shared_memory);
      CHECK(rig.logged("struck off strategy=hybrid"));
      CHECK(rig.logged(reason));
    }
    CHECK(rig.driver->launches == 0);

    rig.driver->sabotage = [](ir::kernel&) {};
    rig.driver->described.driver = "Test driver 2";
    const device mended = rig.open();
    mended.import_tuning(hybrid_row);
    CHECK(report_for(mended, 5000).strategy == strategy::hybrid);
    CHECK(rig.driver->launches > 0);
  }
}

TEST_CASE("a new compiler under the same driver's name keeps the tuning, but not the programs or the verdicts") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const std::vector<detail::tuning::section> rows = detail::tuning::read_table(hybrid_row);
    detail::tuning::disk_cache(rig.folder.name(), rig.driver->described, [](const std::string&) {}).save(rows[0]);
    const auto is_all_cached = [&] {
      CHECK(report_for(rig.open(), 5000).source == settings_source::cache);
      CHECK((rig.driver->compiled == 0) == (rig.driver->launches == 0));
      return rig.driver->compiled == 0;
    };
    CHECK_FALSE(is_all_cached());
    CHECK(is_all_cached());
    rig.driver->compiler = "2";
    CHECK_FALSE(is_all_cached());
    CHECK(is_all_cached());
  }
}

TEST_CASE("a stored program is written again if the driver refuses it, and only then") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const auto rewrites_programs = [&] {
      const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::hours(48);
      for (const auto& file : rig.folder.files()) std::filesystem::last_write_time(file, long_ago);
      CHECK(sum_of_ones(rig.open(), 100) == 100);
      return std::ranges::any_of(rig.folder.files(), [&](const std::filesystem::path& file) {
        return file.extension() == ".bin" && std::filesystem::last_write_time(file) > long_ago + std::chrono::hours(1);
      });
    };
    CHECK(rewrites_programs());
    CHECK_FALSE(rewrites_programs());
    rig.driver->refuses_binaries = true;
    CHECK(rewrites_programs());
  }
}

TEST_CASE("the embedded table's settings are checked too, and a miscompiled strategy asked for by name is an error") {
  for (const device& real : quick_devices()) {
    if (!real.supports(strategy::hybrid)) return skip("no subgroups to miscompile");
    tuning_rig rig(real);
    rig.driver->sabotage = break_subgroups;
    const device dev = rig.open();
    CHECK(fails_check([&] { sum_of_ones(dev, 100, {.strategy = strategy::hybrid}); }));
    rig.log.clear();
    CHECK(sum_of_ones(dev, 5000) == 5000);
    CHECK(rig.logged("struck off strategy=hybrid"));
  }
}

TEST_CASE("a dropped lane is found wherever it is, though the operator seldom shows it") {
  for (const device& real : quick_devices()) {
    for (const std::uint32_t lane : {0U, 6U, 15U}) {
      CAPTURE(lane);
      tuning_rig rig(real);
      rig.driver->sabotage = [lane](ir::kernel& k) { drop_lane(k, lane); };
      const device dev = rig.open();
      const buffer<float> x(dev, 4096);
      CHECK(fails_check([&] { max(x, {.settings = small_tree}); }));
      CHECK(fails_check([&] { any(x, {.settings = small_tree}); }));
      if (lane != 6) continue;
      CHECK(fails_check([&] { argmax(x, {.settings = small_tree}); }));
      CHECK(fails_check([&] {
        reduce(x, op::custom(0.0f, [](auto a, auto b) { return maximum(a, b); }), {.settings = small_tree});
      }));
    }
  }
}

TEST_CASE("a kernel that is wrong only in place is found, whichever output overwrites whichever operand") {
  for (const device& real : quick_devices()) {
    // Two operands are bound first, and then two outputs.
    for (const std::size_t pair : {0U, 1U, 2U, 3U}) {
      CAPTURE(pair);
      tuning_rig rig(real);
      rig.driver->drops_launch = [pair](std::span<const detail::backend::binding> bound) {
        return bound.size() >= 4 && bound[pair % 2].storage == bound[2 + pair / 2].storage;
      };
      const device dev = rig.open();
      const buffer<int> x(dev, 4096), y(dev, 4096);
      const auto negated = map([](auto a, auto b) { return std::tuple{-a, -b}; }, x, y);
      CHECK(fails_check([&] { evaluate(negated, {.settings = small_tree}); }));
      CHECK(rig.logged("when an output is one of the operands"));
      if (detail::internals::of(dev)->capabilities().max_buffers < 5) continue;
      CHECK(fails_check([&] { inclusive_scan(zip(x, y), op::max, {.settings = small_tree}); }));
    }
  }
}

TEST_CASE("a dropped lane is found in every family of kernels") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    rig.driver->sabotage = [](ir::kernel& k) { drop_lane(k, 11); };
    const device dev = rig.open();
    const buffer<float> x(dev, 4096);
    const buffer<std::uint32_t> offsets(dev, {0U, 7U, 4096U});
    const options options{.settings = small_tree};
    CHECK(fails_check([&] { max(x.reshape({1024, 4}), axes{1}, options); }));
    CHECK(fails_check([&] { max(x.reshape({8, 512}), axes{1}, options); }));
    CHECK(fails_check([&] { max(x.reshape({64, 64}), axes{0}, options); }));
    CHECK(fails_check([&] { max(x, segments{offsets}, options); }));
    CHECK(fails_check([&] { exact_sum(x, options); }));
  }
}

/// Stores them to the second ticket, so that the fold reads what scratch held before.
void misplace_partials(ir::kernel& k) {
  const ir::instruction one{ir::opcode::constant, ir::type::int32, 0, {ir::no_id, ir::no_id, ir::no_id}, 1};
  const auto store = std::ranges::find_if(k.body.code, [&](const ir::instruction& i) {
    return i.op == ir::opcode::store && k.buffers[i.buffer] == ir::access::coherent;
  });
  if (store != k.body.code.end())
    store->operands[0] = static_cast<ir::id>(std::ranges::find(k.body.code, one) - k.body.code.begin());
}

TEST_CASE("a single launch that folds stale partials gives way to two launches") {
  for (const device& real : quick_devices()) {
    if (!detail::internals::of(real)->capabilities().single_launch) return skip("no single launch to miscompile");
    tuning_rig rig(real);
    rig.driver->sabotage = misplace_partials;
    const device dev = rig.open();
    CHECK(sum_of_ones(dev, 50000) == 50000);
    CHECK_FALSE(report_for(dev, 50000).settings.single_launch);
    CHECK(rig.logged("a wrong answer on many workgroups"));
  }
}

TEST_CASE("both ways of folding long rows and columns are checked") {
  for (const device& real : quick_devices()) {
    if (!detail::internals::of(real)->capabilities().single_launch) return skip("no single launch to miscompile");
    for (const int axis : {0, 1}) {
      tuning_rig rig(real);
      const auto counts = [&] {
        const buffer x(rig.open({.cache_dir = ""}), std::vector<std::uint32_t>(30000, 1));
        const auto m = x.reshape(axis == 0 ? shape{10000, 3} : shape{3, 10000});
        return sum<std::uint32_t>(m, axes{axis}, {.settings = small_tree}).read();
      };
      rig.driver->sabotage = misplace_partials;
      CHECK(fails_check(counts));
      // The kernel that takes no ticket is the second launch's.
      rig.driver->sabotage = [](ir::kernel& k) {
        if (!ir::uses(k.body, ir::opcode::take_ticket)) drop_lane(k, 1);
      };
      CHECK(fails_check(counts));
      rig.driver->sabotage = [](ir::kernel&) {};
      CHECK(counts() == std::vector<std::uint32_t>(3, 10000));
    }
  }
}

TEST_CASE("a kernel that is wrong only with 64-bit integers is run with them emulated, under the strategy named") {
  for (const device& real : quick_devices()) {
    if (!detail::internals::of(real)->capabilities().int64) return skip("no 64-bit integers to miscompile");
    tuning_rig rig(real);
    rig.driver->sabotage = [](ir::kernel& k) {
      if (ir::uses(k.body, ir::type::int64)) drop_lane(k, 5);
    };
    const buffer<float> ones(rig.open(), std::vector<float>(5000, 1));
    CHECK(reduce(ones, op::then(op::mean, [](auto m) { return m + 1; }), {.settings = small_tree}) == 2);
    CHECK(rig.logged("struck off"));
    CHECK_FALSE(rig.logged("put down to rounding"));
  }
}

TEST_CASE("a miscompiled operator is not excused because its input is a map") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    rig.driver->sabotage = [](ir::kernel& k) {
      if (ir::uses(k.body, ir::opcode::sqrt)) drop_lane(k, 5);
    };
    const auto doubled = map([](auto x) { return 2 * x; }, buffer<float>(rig.open(), std::vector<float>(5000, 1)));
    CHECK(fails_check([&] { norm2(doubled, {.settings = small_tree}); }));
    CHECK(sum(doubled, {.settings = small_tree}) == 10000);
  }
}

/// Miscompiles an operation that only the tests' lambdas use on that type.
auto mistaking(ir::type type, ir::opcode meant, ir::opcode done) {
  return [=](ir::kernel& k) {
    for (ir::instruction& i : k.body.code) i.op = i.op == meant && i.result == type ? done : i.op;
  };
}

TEST_CASE("a miscompiled lambda is caught on both back ends, in a map, an operator or an assignment") {
  for (const char* backend : {"opencl", "vulkan"}) {
    for (const device& real : devices(backend)) {
      INFO(real.info().id);
      tuning_rig rig(real);
      rig.driver->sabotage = mistaking(ir::type::int32, ir::opcode::bit_xor, ir::opcode::bit_or);
      const buffer<std::uint32_t> x(rig.open(), {3U, 5U});
      const auto differing = [](auto a, auto b) { return a ^ b; };
      CHECK(fails_check([&] { reduce(x, op::custom(0U, differing), {.settings = small_tree}); }));
      CHECK(fails_check([&] { max(map(differing, x, x.slice(1, 2, -1)), {.settings = small_tree}); }));
      CHECK(fails_check([&] { evaluate(map(differing, x, 1U), {.settings = small_tree}); }));
      CHECK_FALSE(rig.logged("put down to rounding"));
    }
  }
}

TEST_CASE("a miscompiled step is caught even in a lambda that hangs on order") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const auto lopsided = op::custom(0.0f, [](auto a, auto b) { return select(b == 0, a, wavefold::sqrt(a) + b); });
    reduce(buffer<float>(rig.open(), 3), lopsided, {.settings = small_tree});
    CHECK(rig.logged("does not commute"));

    rig.driver->sabotage = mistaking(ir::type::float32, ir::opcode::sqrt, ir::opcode::floor);
    const buffer<float> x(rig.open({.cache_dir = ""}), 3);
    CHECK(fails_check([&] { reduce(x, lopsided, {.settings = small_tree}); }));
    CHECK(rig.logged("a single step of a lambda"));
  }
}

TEST_CASE("a double that is computed to a float's precision is caught") {
  for (const device& real : quick_devices()) {
    if (!real.supports<double>()) return skip("no doubles to miscompile");
    tuning_rig rig(real);
    // Every double that is put together from its words has the high one twice.
    rig.driver->sabotage = [](ir::kernel& k) {
      for (ir::instruction& i : k.body.code) {
        if (i.op == ir::opcode::join && i.result == ir::type::float64) i.operands[0] = i.operands[1];
      }
    };
    CHECK(fails_check([&] { sum(buffer<double>(rig.open(), 3), {.settings = small_tree}); }));
  }
}

TEST_CASE("a kernel that is wrong only on infinities is caught") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    rig.driver->sabotage = [](ir::kernel& k) {
      lose_word(k, std::bit_cast<std::uint32_t>(std::numeric_limits<float>::infinity()));
    };
    CHECK(fails_check([&] { logsumexp(buffer<float>(rig.open(), 3), {.settings = small_tree}); }));
    CHECK(rig.logged("infinit"));
  }
}

TEST_CASE("a lambda that is ill-conditioned on the check's data is not rejected") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const device dev = rig.open();
    // The terms are huge and of both signs, three of each in turn, so what is left of their sum hangs on its order.
    const auto cancelling = [](auto x, auto i) { return x + select((i + 2U) % 6U < 3U, 1e7f, -1e7f); };
    CHECK(sum(map(cancelling, buffer<float>(dev, {1.0f, 2.0f}), iota<std::uint32_t>(dev, 2)),
              {.settings = small_tree}) == 3);
    CHECK(rig.logged("put down to rounding"));
    CHECK_FALSE(rig.logged("struck off"));
  }
}

TEST_CASE("a kernel that cannot run shrinks its workgroup, and if none builds the error has the driver's log") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    rig.driver->sabotage = [](ir::kernel& k) {
      if (k.workgroup_size > 4) throw error(errc::unsupported, "too many registers");
    };
    CHECK(report_for(rig.open(), 100, {.settings = small_tree}).workgroup_size == 4);

    rig.driver->sabotage = [](ir::kernel&) { throw error(errc::build_failed, "the compiler's own words"); };
    const auto failure = failure_of([&] { sum_of_ones(rig.open(), 100); });
    REQUIRE(failure);
    CHECK(failure->code() == errc::build_failed);
    CHECK(std::string(failure->what()).ends_with("the compiler's own words"));
  }
}

TEST_CASE("a workgroup of two, which crashes PoCL 3.1, runs as one") {
  for (const device& dev : devices("opencl")) {
    const options two{.settings = settings{.workgroup_size = 2, .load_bytes = 64, .unrolled_tree = false}};
    CHECK(sum_of_ones(dev, 4096, two) == 4096);
    CHECK(report_for(dev, 4096, two).workgroup_size == 1);
  }
}

TEST_CASE("one launch of large workgroups, which PoCL 3.1 can miscompile, passes its check") {
  for (const device& dev : devices("opencl")) {
    const options wide{.settings = settings{.load_bytes = 4, .loads_in_flight = 1, .unrolled_tree = false}};
    CHECK(sum<std::uint32_t>(iota<std::uint32_t>(dev, 131072), wide) == 4294901760U);
  }
}

TEST_CASE("a lost device or a lack of memory during a check is thrown, and is no verdict") {
  for (const device& real : quick_devices()) {
    tuning_rig rig(real);
    const device dev = rig.open();
    for (const errc code : {errc::out_of_memory, errc::device_lost}) {
      rig.driver->before_submit = [&] {
        if (rig.driver->launches > 0) throw error(code, "injected");
      };
      const auto failure = failure_of([&] { report_for(dev, 100); });
      CHECK((failure && failure->code() == code));
    }
    rig.driver->before_submit = [] {};
    CHECK(sum_of_ones(dev, 100) == 100);
    CHECK_FALSE(rig.logged("struck off"));
  }
}

TEST_CASE("without a queue only what the cache vouches for serves, or else shared memory in two launches") {
  for (const device& real : quick_devices()) {
    if (!real.supports(strategy::hybrid)) return skip("no subgroups to vouch for");
    tuning_rig rig(real);
    rig.driver->has_queue = false;
    const plan_report unseen = report_for(rig.open(), 100);
    CHECK(unseen.strategy == strategy::shared_memory);
    CHECK_FALSE(unseen.settings.single_launch);
    CHECK(failure_of([&] { report_for(rig.open(), 100, {.strategy = strategy::hybrid}); }));
    rig.driver->has_queue = true;
    report_for(rig.open(), 100);
    rig.driver->has_queue = false;
    CHECK(report_for(rig.open(), 100).strategy == strategy::hybrid);
    CHECK(rig.driver->launches == 0);
  }
}

}  // namespace
}  // namespace wavefold::test::kernel_verifier_test
