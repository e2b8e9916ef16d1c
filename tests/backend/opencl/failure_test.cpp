// Makes each OpenCL call of a whole session fail in turn: the user sees a wf::error, nothing leaks and nothing hangs.
#include <doctest/doctest.h>

#include <map>
#include <tuple>

#include "support/opencl_application.hpp"

namespace wavefold::detail::backend::opencl::failure_test {
namespace {

struct injector {
  std::map<std::string, int> calls;
  std::string victim;
  int victim_call = -1;
  int live_objects = 0;

  bool strikes(const std::string& name) { return calls[name]++ == victim_call && name == victim; }
} injected;

/// Sessions share one context and build each source once, or this test would take minutes.
struct reuse {
  cl::Context context;
  std::map<std::string, cl::Program> programs;
} reused;

api thrifty_calls() {
  api calls = installed().cl;
  calls.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* status) {
    *status = clRetainContext(reused.context());
    return reused.context();
  };
  calls.clCreateProgramWithSource = [](auto, auto, const char** source, auto, cl_int* status) {
    const cl::Program& made = reused.programs.try_emplace(*source, reused.context, *source).first->second;
    *status = clRetainProgram(made());
    return made();
  };
  calls.clBuildProgram = [](cl_program made, cl_uint count, const cl_device_id* id, auto... rest) {
    const auto status = query<cl_build_status>("", clGetProgramBuildInfo, made, *id, cl_uint{CL_PROGRAM_BUILD_STATUS});
    return status == CL_BUILD_SUCCESS ? CL_SUCCESS : clBuildProgram(made, count, id, rest...);
  };
  return calls;
}

/// Stands in for the call `Member` of the table.
template <auto Member, class Result, class... Arguments>
void intercept(Result(CL_API_CALL*& slot)(Arguments...), const char* call) {
  static std::string name;
  name = call;
  slot = [](Arguments... arguments) -> Result {
    const auto real = thrifty_calls().*Member;
    const auto last = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    if (name.starts_with("clRelease") || name == "clEnqueueUnmapMemObject") {
      --injected.live_objects;
      return real(arguments...);
    }
    if (injected.strikes(name)) {
      if constexpr (std::is_pointer_v<Result>) {
        *last = CL_OUT_OF_HOST_MEMORY;
        return nullptr;
      } else {
        return CL_OUT_OF_HOST_MEMORY;
      }
    }
    const Result result = real(arguments...);
    if constexpr (std::is_pointer_v<Result>) injected.live_objects += result != nullptr ? 1 : 0;
    if constexpr (std::is_same_v<decltype(last), cl_event* const>) injected.live_objects += last != nullptr ? 1 : 0;
    if (name.starts_with("clRetain")) ++injected.live_objects;
    return result;
  };
}

api intercepted_calls() {
  api cl;
#define WAVEFOLD_INTERCEPT(name) intercept<&api::name>(cl.name, #name);
  WAVEFOLD_OPENCL_CALLS(WAVEFOLD_INTERCEPT)
  WAVEFOLD_INTERCEPT(clCreateCommandQueue)
#undef WAVEFOLD_INTERCEPT
  // Stands in for NVIDIA's buffers in host memory, so that results are fetched by mapping on every driver.
  static const auto create = cl.clCreateBuffer;
  static const auto ask = cl.clGetDeviceInfo;
  cl.clGetDeviceInfo = [](cl_device_id id, cl_device_info what, std::size_t room, void* to, std::size_t* size) {
    if (what != CL_DEVICE_EXTENSIONS) return ask(id, what, room, to, size);
    const std::string_view extensions = "cl_nv_create_buffer";
    if (size != nullptr) *size = extensions.size();
    if (to != nullptr) extensions.copy(static_cast<char*>(to), room);
    return CL_SUCCESS;
  };
  cl.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char*) {
    const decltype(context::create_placed) placed = [](cl_context home, cl_mem_flags flags, cl_bitfield, auto... rest) {
      return create(home, flags, rest...);
    };
    return reinterpret_cast<void*>(placed);
  };
  return cl;
}

/// Repeats a step that an injected failure ends, which shows that the failure did no lasting harm.
template <class Step>
auto persist(const Step& step) {
  try {
    return step();
  } catch (const error& failure) {
    CHECK(injected.calls[injected.victim] > injected.victim_call);
    CHECK(failure.code() == errc::out_of_memory);
  }
  return step();
}

/// The engine may also recover by itself, with another kernel.
template <class Open>
void session(const Open& open_driver, bool reduces) {
  const auto dev = persist([&] {
    device_options options{.cache_dir = ""};
    return internals::make<wavefold::device>(make_engine(open_driver(), test::with_defaults("opencl", options)));
  });
  const auto own = persist([&] { return wavefold::buffer<float>(dev, std::vector(3000, 2.0f)); });
  const auto x = persist([&] { return wavefold::opencl::wrap<float>(dev, wavefold::opencl::native(own).buffer); });
  CHECK(persist([&] { return x.slice(5, 1).read(); })[0] == 2);
  if (!reduces) return;
  const auto out = persist([&] { return wavefold::buffer<float>(dev, 1); });
  const auto sum = persist([&] { return plan(own, op::sum); });
  CHECK(persist([&] { return sum.run(own); }) == 6000);
  persist([&] {
    const event done = sum.enqueue(own.slice(0, 100), out);
    done.wait();
    CHECK(done.ready());
  });
  CHECK(persist([&] { return out.read(); })[0] == 200);
}

/// Fails each call at its first use and at its last.
template <class Open>
void fail_each_call(const Open& open_driver, bool reduces) {
  injected = {};
  session(open_driver, reduces);
  const std::map<std::string, int> all = injected.calls;
  CHECK(all.size() > 10);
  CHECK(all.contains("clEnqueueMapBuffer") == reduces);
  for (const auto& [name, count] : all) {
    for (int call = 0; call < count; call += std::max(count - 1, 1)) {
      const std::string& failing = name;
      INFO("call ", call, " of ", failing);
      injected = {{}, name, call, 0};
      session(open_driver, reduces);
      CHECK(injected.calls[name] > call);
      CHECK(injected.live_objects == 0);
    }
  }
}

TEST_CASE("a failure of any OpenCL call is an error that leaks nothing and leaves the device usable") {
  for (const wavefold::device& listed : test::devices("opencl")) {
    const std::size_t index = std::stoul(listed.info().id.substr(sizeof "opencl"));
    reused.context = cl::Context(test::native_device(listed));
    fail_each_call([&] { return open_with(intercepted_calls(), index); }, true);
    reused = {};
  }
}

TEST_CASE("a failure of any OpenCL call on an adopted queue leaves it no reference of ours") {
  for (const wavefold::device& listed : test::devices("opencl")) {
    const cl::Device id = test::native_device(listed);
    const cl::Context home(id);
    const cl::CommandQueue given(home, id,
                                 id.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    fail_each_call([&] { return adopt(given(), intercepted_calls()); }, false);
    given.finish();
  }
}

}  // namespace
}  // namespace wavefold::detail::backend::opencl::failure_test
