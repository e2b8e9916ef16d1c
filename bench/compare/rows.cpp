// The rows suite: softmax, normalisations and other functions of whole rows, beside a device copy and PyTorch.
#include "compare/random_case.hpp"

namespace wavefold::bench {
namespace {

constexpr const char *f16 = "float16", *bf16 = "bfloat16", *f32 = "float32";

struct row_case {
  const char* job;
  const char* type;
  u64 length;
};

// clang-format off
constexpr row_case on_chip[] = {
    {"softmax", f16, 16}, {"softmax", f32, 17}, {"softmax", bf16, 100}, {"softmax", f16, 256}, {"softmax", f16, 1001},
    {"softmax", f32, 1024}, {"softmax", bf16, 2049}, {"softmax", f16, 4095}, {"softmax", f16, 4096},
    {"softmax", f32, 12289}, {"softmax", f16, 32768}, {"softmax", f32, 32768},

    {"log_softmax", f16, 33}, {"log_softmax", f32, 100}, {"log_softmax", bf16, 1000}, {"log_softmax", f32, 4095},
    {"log_softmax", f16, 8192}, {"log_softmax", bf16, 32000},

    {"layer_norm", f32, 16}, {"layer_norm", f16, 17}, {"layer_norm", bf16, 64}, {"layer_norm", f16, 384},
    {"layer_norm", bf16, 768}, {"layer_norm", f32, 768}, {"layer_norm", f32, 1001}, {"layer_norm", f16, 4096},
    {"layer_norm", bf16, 5120}, {"layer_norm", f16, 12289}, {"layer_norm", f32, 20000}, {"layer_norm", bf16, 32768},

    {"rms_norm", f32, 24}, {"rms_norm", bf16, 128}, {"rms_norm", f16, 577}, {"rms_norm", f16, 1536},
    {"rms_norm", bf16, 4096}, {"rms_norm", f32, 5120}, {"rms_norm", bf16, 16384}, {"rms_norm", f16, 32767},

    {"two_step_softmax", f32, 100}, {"two_step_softmax", f16, 4096}, {"two_step_softmax", bf16, 12289},
    {"two_step_layer_norm", bf16, 768}, {"two_step_layer_norm", f16, 4096}, {"two_step_layer_norm", f32, 12289},
};
constexpr row_case long_rows[] = {
    {"softmax", f16, 50257}, {"log_softmax", bf16, 128256}, {"softmax", f32, 128256}, {"softmax", f32, 1 << 20},
};
constexpr row_case fused[] = {
    {"cross_entropy", bf16, 32000}, {"cross_entropy", f32, 1000}, {"add_rms_norm", bf16, 4096},
    {"layer_norm_gradient", f16, 4096},
};
// clang-format on

target share_of_floor(double least) { return {least, our_library, copy_floor}; }

}  // namespace

std::vector<row> rows_suite(const workload& shared) {
  const u64 bytes = shared.count / 2;  // 128 MiB at full size.
  const target pytorch = level_with("PyTorch");
  const budget little_scratch{budget::unit::scratch_bytes, 16 << 20};
  std::vector<row> rows;
  const auto add = [&](const random_case& c, std::vector<target> targets, std::vector<budget> budgets = {}) {
    row& added = rows.emplace_back(row_of(c, "case/rows"));
    added.targets = std::move(targets);
    added.budgets = std::move(budgets);
  };
  const auto along_rows = [&](const row_case& c) -> random_case {
    const u64 height = bytes / (c.type == std::string_view(f32) ? 4 : 2) / c.length;
    return {c.job, 0, c.type, "plain", {std::max<u64>(height, 1), c.length}, "dense", "axes", {1}};
  };

  // A copy of this size shows how much of a shortfall from the much larger `copy_floor` is the launch's.
  add({"evaluate", 0, f32, "plain", {bytes / 4}, "dense", "whole"}, {});
  for (const row_case& c : on_chip) add(along_rows(c), {share_of_floor(0.9), pytorch}, {little_scratch});
  for (const row_case& c : long_rows) add(along_rows(c), {share_of_floor(0.6)}, {little_scratch});
  for (const row_case& c : fused) add(along_rows(c), {pytorch}, {little_scratch});

  const u64 image_height = std::max<u64>(shared.count >> 19, 1);
  for (const char* type : {f16, f32}) {
    add({"softmax", 0, type, "plain", {32, 21, image_height, 512}, "dense", "axes", {1}}, {share_of_floor(0.85)},
        {little_scratch});
  }
  for (const auto& [job, type, size] : {std::tuple("softmax", f32, 4U), {"layer_norm", f16, 2U}})
    add({job, 0, type, "plain", {1000, bytes / size / 1000}, "dense", "axes", {0}}, {pytorch});
  for (const char* job : {"softmax", "rms_norm"})
    add({job, 0, f16, "plain", {8, 4096}, "dense", "axes", {1}}, {pytorch}, {{budget::unit::launches, 1}});
  add({"softmax", 0, f32, "plain", {bytes / 4}, "dense", "segments", {}, "power", bytes / 4 / 64},
      {share_of_floor(0.3)});

  const budget three_launches{budget::unit::launches, 3};
  const u64 unknowns = u64{4'000'000} >> (full_size - shared.size);
  add({"conjugate_gradient", 0, f32, "plain", {unknowns}, "dense", "whole"}, {pytorch}, {three_launches});
  add({"conjugate_gradient", 0, f32, "plain", {10'000}, "dense", "whole"}, {},
      {three_launches, {budget::unit::microseconds, 16, "vulkan"}, {budget::unit::microseconds, 22, "opencl"}});
  return rows;
}

}  // namespace wavefold::bench
