// Finding and opening devices, and what they refuse.
#include <set>

#include "support/checks.hpp"

namespace wavefold::test::device_test {

TEST_CASE("devices are listed with distinct ids, and the host last") {
  const std::vector<device_info> all = list_devices();
  std::set<std::string> ids;
  for (const device_info& info : all) {
    CHECK(ids.insert(info.id).second);
    CHECK(info.id.starts_with(info.backend));
    CHECK(!info.name.empty());
    CHECK(info.memory_bytes > 0);
  }
  CHECK(all.back().id == "host");
}

TEST_CASE("a device opens by its id, its back end or a part of its name") {
  on_every_device([](const device& dev) {
    const device_info& info = dev.info();
    CHECK(open(info.id).info().name == info.name);
    CHECK(open(info.backend).info().backend == info.backend);
    CHECK(open(info.backend + ":" + info.name.substr(1)).info().name == info.name);
  });
}

TEST_CASE("a name that matches no device opens no other, and the error lists those that exist") {
  for (const char* name : {"cuda", "opencl:99", "vulkan:no such card", "vulkan0", "host:1", ":"}) {
    INFO(name);
    CHECK_REFUSED(no_device, name, device(name));
    CHECK_REFUSED(no_device, "host", device(name));
  }
}

TEST_CASE("copies of a device are one device, and a device opened twice is two") {
  const device first = open("host");
  const device copy = first;  // NOLINT(performance-unnecessary-copy-initialization)
  const device second = open("host");
  CHECK(first == copy);
  CHECK(first != second);
  const buffer<float> x(first, {1, 2});
  CHECK(x.device() == first);
  CHECK(dot(x, buffer<float>(copy, {3, 4})) == 11);
  CHECK_REFUSED(device_mismatch, "two devices", dot(x, buffer<float>(second, {3, 4})));
  CHECK_REFUSED(device_mismatch, "segment offsets", sum(x, segments{buffer<int>(second, {0, 2})}));
}

TEST_CASE("buffers, plans and events outlive the handle of their device") {
  on_quick_devices([](const device& dev) {
    buffer<float> x;
    buffer<float> out;
    plan<float> summing;
    event done;
    {
      const device brief_life = open(dev.info().id);
      x = buffer<float>(brief_life, {1, 2, 3});
      out = buffer<float>(brief_life, 1);
      summing = plan(x, op::sum, brief());
    }
    done = summing.enqueue(x, out);
    x = {};
    summing = {};
    CHECK(out.read()[0] == 6);
    out = {};
    done.wait();
    CHECK(done.ready());
  });
}

TEST_CASE("a type or a named strategy that the device lacks is refused, and the device still works") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.disable = "float64,subgroups,workgroup_reduce"});
    const buffer<float> x(dev, {1, 2, 3});
    CHECK(!dev.supports<double>());
    CHECK(!dev.supports<std::complex<double>>());
    CHECK(dev.supports<std::int64_t>());
    CHECK_REFUSED(unsupported, "double", sum(buffer<double>(dev, 3)));
    CHECK_REFUSED(unsupported, "double", sum<double>(x));
    CHECK_REFUSED(unsupported, "double", sum(map([](auto a) { return cast<float>(cast<double>(a) / 3.0); }, x)));
    CHECK_REFUSED(unsupported, "double", reduce(x, op::then(op::sum, [](auto t) { return cast<double>(t); })));
    for (const strategy lacking : {strategy::hybrid, strategy::workgroup}) {
      CHECK(!dev.supports(lacking));
      CHECK_REFUSED(unsupported, to_string(lacking), sum(x, {.strategy = lacking}));
      CHECK_REFUSED(unsupported, to_string(lacking), plan(x, op::sum, brief(lacking)));
    }
    CHECK(sum(x, {.strategy = strategy::shared_memory}) == 6);
  });
}

TEST_CASE("a device option that makes no sense is refused by name") {
  CHECK_REFUSED(invalid_argument, "\"subgrups\"", device("host", {.disable = "int64,subgrups"}));
  CHECK_REFUSED(invalid_argument, "single_launch", device("host", {.disable = "everything"}));
  CHECK_REFUSED(invalid_argument, "buffers", device("host", {.limits = {.buffers = 1}}));
  CHECK_REFUSED(invalid_argument, "binding_bytes", device("host", {.limits = {.binding_bytes = 1}}));
}

#ifndef _WIN32
namespace {

class variable_set {
 public:
  variable_set(const char* name, const char* value) : name_(name), before_(environment(name)) {
    setenv(name, value, 1);
  }
  variable_set(const variable_set&) = delete;
  variable_set& operator=(const variable_set&) = delete;
  ~variable_set() { before_.empty() ? unsetenv(name_) : setenv(name_, before_.c_str(), 1); }

 private:
  const char* name_;
  std::string before_;
};

}  // namespace

TEST_CASE("the environment stands in for what the code leaves unsaid") {
  const variable_set name("WAVEFOLD_DEVICE", "host");
  CHECK(device().info().id == "host");
  const variable_set disabled("WAVEFOLD_DISABLE", "float64");
  CHECK(!device().supports<double>());
  CHECK(device({.disable = ""}).supports<double>());
  const variable_set tuning("WAVEFOLD_TUNE", "maybe");
  CHECK_REFUSED(invalid_argument, "WAVEFOLD_TUNE", device());
  const variable_set missing("WAVEFOLD_DEVICE", "abacus");
  CHECK_REFUSED(no_device, "abacus", device({.tune = tune_mode::off}));
  CHECK(device("host", {.tune = tune_mode::off}).info().id == "host");
}
#endif

}  // namespace wavefold::test::device_test
