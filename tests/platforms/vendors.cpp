// Generates every family's kernels for GPUs that are not here, from their default rows, and has the vendors' compilers
// judge them. Usage: wavefold-vendors FOLDER [PART OF A PROFILE'S NAME]
#include <cstdio>
#include <map>
#include <wavefold/algorithms/every_family.hpp>
#include <wavefold/engine/benchmark.hpp>
#include <wavefold/wavefold.hpp>

#include "platforms/planted_kernels.hpp"
#include "platforms/profiles.hpp"

namespace wavefold::test {
namespace {

/// A call as the engine would be asked for it.
struct typical_call {
  std::string name;
  detail::request work;
  bool may_spill = true;
  strategy wanted = strategy::automatic;
};

/// The call that a search would time.
detail::request request_of(const detail::benchmark_subject& subject) {
  detail::host::device memory;
  const detail::tuning::logger silent = [](const std::string&) {};
  const detail::tuning::disk_cache no_cache("", memory.info(), silent);
  detail::kernel_verifier verifier(memory, memory.capabilities(), no_cache, {}, silent);
  detail::request work = detail::device_benchmark(memory, verifier, subject).work();
  work.input_bytes = subject.most_bytes;
  return work;
}

template <class T>
void add_operators(const detail::family& family, std::vector<typical_call>& calls) {
  const auto add = [&](std::string_view name, const detail::reducer_ptr& op) {
    calls.push_back({text(to_string(family.name), '-', name, "-f", 8 * sizeof(T)),
                     request_of({&family, op, detail::scalar_of<T>}), false});
  };
  // Doubles get only the two that take the most registers.
  if constexpr (std::is_same_v<T, float>) {
    add("sum", op::sum.bind<T>().op);
    add("max", op::max.bind<T>().op);
    add("dot", op::dot.bind<T, T>().op);
    detail::request& dot = calls.back().work;
    dot.operands.push_back(dot.operands[0]);
    dot.layout.widths[1] = dot.layout.widths[0];
  }
  add("argmax", op::argmax.bind<T>().op);
  add("moments", op::moments.bind<T>().op);
}

/// The kernels that a family's tuning case does not reach.
void add_other_routes(const detail::family& family, std::vector<typical_call>& calls) {
  const auto add = [&](std::string_view name, const detail::reducer_ptr& op) -> detail::request& {
    return calls.emplace_back(typical_call{text(to_string(family.name), '-', name), request_of({&family, op})}).work;
  };
  const auto by_key = [](const auto& op) {
    return detail::make_reducer<detail::keyed_reducer>(op.template bind<float>().op);
  };
  if (family.name == kernel_family::rows || family.name == kernel_family::columns)
    add("folding", op::argmax.bind<float>().op).layout.is_small_and_long = true;
  if (family.name == kernel_family::tally) {
    add("argmax", by_key(op::argmax));
    add("moments", by_key(op::moments));
  }
  if (family.name == kernel_family::partition) add("private_table", by_key(op::product)).layout.cell_bits = 8;
  if (family.name == kernel_family::short_select) {
    const detail::rank_rule top_8{detail::scalar::float32, true, true, 4};
    add("picks", detail::make_reducer<detail::best_key_reducer>(top_8)).layout.ranks = top_8;
  }
}

std::vector<typical_call> typical_calls() {
  std::vector<typical_call> calls;
  for (const detail::family* family : detail::every_family()) {
    const detail::request timed = request_of({family});
    // A family that reduces, and is timed with a plain sum, takes any operator.
    if (timed.op && timed.op->key == op::sum.bind<float>().op->key &&
        family->case_of(4096).yields == detail::yield::total) {
      add_operators<float>(*family, calls);
      add_operators<double>(*family, calls);
    } else {
      calls.push_back({text(to_string(family->name)), timed});
      add_other_routes(*family, calls);
    }
  }
  for (const strategy each : {strategy::shared_memory, strategy::hybrid, strategy::workgroup})
    calls.push_back({text(calls[0].name, '-', to_string(each)), calls[0].work, calls[0].may_spill, each});
  return calls;
}

/// What a first call gets with tuning off.
settings default_settings(const compile_target& target, const typical_call& call) {
  const detail::request& work = call.work;
  const detail::tuning::workload load{work.family->name, work.element_bytes, work.state_bytes(), work.input_bytes};
  settings row =
      detail::tuning::look_up(detail::tuning::embedded_sections(&target.info), target.info, load, call.wanted).settings;
  if (!detail::kernels::can_run(row.strategy, target.capabilities, work.op.get()) ||
      (call.wanted == strategy::automatic && !work.family->suits(row, target.capabilities))) {
    row.strategy = strategy::shared_memory;
  }
  return row;
}

/// The loops that have a barrier or a shuffle of their own.
int meeting_loops(const ir::kernel& kernel) {
  std::vector<bool> meets{false};
  int count = 0;
  for (const ir::instruction& i : kernel.body.code) {
    if (i.op == ir::opcode::loop_begin) meets.push_back(false);
    if (i.op == ir::opcode::barrier || i.op == ir::opcode::shuffle_xor) meets.back() = true;
    if (i.op != ir::opcode::loop_end) continue;
    count += meets.back() ? 1 : 0;
    meets.pop_back();
  }
  return count;
}

class examiner {
 public:
  void examine(const profile& gpu, const std::vector<typical_call>& calls) {
    const compile_target target = gpu.open();
    std::puts(text(gpu.name, " (", target.info.vendor, ' ', target.info.architecture, "), from ", gpu.source).c_str());
    std::map<std::string, outcome> known;  // Calls share kernels.
    bool tells_of_spills = false;
    for (const typical_call& call : calls) {
      if (call.work.element_bytes == sizeof(double) && !target.capabilities.float64) continue;
      const detail::draft made(call.work, default_settings(target, call), target.capabilities);
      for (std::size_t i = 0; i < made.code.size(); ++i) {
        const std::string stem = text(gpu.name, '-', call.name, '-', i);
        if (!known.contains(made.keys[i])) known[made.keys[i]] = compile(target, made.code[i], stem);
        const outcome& seen = known[made.keys[i]];
        tells_of_spills |= seen.spilled_bytes.has_value();
        record(stem, seen, seen.is_acceptable(call.may_spill));
      }
    }

    const std::string planted = text(gpu.name, "-planted-");
    const outcome refused = compile(target, ill_formed_kernel(), planted + "refusal");
    record(planted + "refusal", {}, !refused.is_acceptable(true));
    if (!tells_of_spills) return;
    const outcome spilled = compile(target, spilling_kernel(), planted + "spill");
    record(planted + "spill", spilled, spilled.is_acceptable(true) && !spilled.is_acceptable(false));
  }

  /// From version 5 on, PoCL's build time doubles with each such loop in a row, so wider loads may not add any.
  void examine_loops(const std::vector<typical_call>& calls) {
    const detail::device_capabilities pocl{.max_workgroup_size = 1024,
                                           .shared_bytes = 65536,
                                           .max_buffers = 16,
                                           .subgroup_size = 8,
                                           .pins_subgroup_size = true,
                                           .subgroup_shuffle = true,
                                           .int64 = true,
                                           .float64 = true,
                                           .images = true};
    for (const typical_call& call : calls) {
      for (const strategy way : {strategy::shared_memory, strategy::hybrid, strategy::workgroup}) {
        const auto most_with = [&](u32 load_bytes, u32 loads) {
          const detail::draft made(call.work, {way, 32, load_bytes, loads, 1, traversal::striped, false}, pocl);
          int most = 0;
          for (const ir::kernel& kernel : made.code) most = std::max(most, meeting_loops(kernel));
          return most;
        };
        const int narrow = most_with(4, 1), wide = most_with(64, 16);
        record(text("pocl-", call.name, '-', to_string(way)),
               {text(wide, " loops meet, and ", narrow, " with narrow loads"), {}}, wide <= narrow);
      }
    }
  }

  int finish() const {
    std::printf("%d passed, %d failed\n", passed_, failed_);
    return passed_ != 0 && failed_ == 0 ? 0 : 1;
  }

 private:
  struct outcome {
    std::string refusal;
    std::optional<u64> spilled_bytes;

    bool spills() const { return spilled_bytes.value_or(0) != 0; }
    bool is_acceptable(bool may_spill) const { return refusal.empty() && (may_spill || !spills()); }
  };

  static outcome compile(const compile_target& target, const ir::kernel& kernel, const std::string& stem) {
    try {
      return {{}, target.compile(kernel, stem)};
    } catch (const error& refusal) {
      return {refusal.what(), {}};
    }
  }

  void record(const std::string& stem, const outcome& seen, bool passes) {
    ++(passes ? passed_ : failed_);
    if (passes && !seen.spills()) return;
    const std::string what = seen.spills() ? text("spills into ", *seen.spilled_bytes, " bytes") : seen.refusal;
    std::puts(text(passes ? "  " : "  FAILED ", stem, ": ", what.empty() ? "went unnoticed" : what).c_str());
    std::fflush(stdout);
  }

  int passed_ = 0;
  int failed_ = 0;
};

int examine_profiles(std::string_view part_of_name) {
  const std::vector<typical_call> calls = typical_calls();
  examiner all;
  for (const profile& gpu : profiles()) {
    if (gpu.name.find(part_of_name) != std::string_view::npos) all.examine(gpu, calls);
  }
  if (std::string_view("pocl").find(part_of_name) != std::string_view::npos) all.examine_loops(calls);
  return all.finish();
}

}  // namespace
}  // namespace wavefold::test

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) throw std::invalid_argument("Usage: wavefold-vendors FOLDER [PART OF A PROFILE'S NAME]");
  std::filesystem::current_path(argv[1]);
  return wavefold::test::examine_profiles(argc == 3 ? argv[2] : "");
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 2;
}
