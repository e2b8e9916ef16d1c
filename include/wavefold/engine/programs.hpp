// Builds kernels, and remembers the programs by their `ir`.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "wavefold/engine/recent.hpp"
#include "wavefold/engine/scheduler.hpp"
#include "wavefold/engine/specify.hpp"
#include "wavefold/kernels/generate.hpp"

namespace wavefold::detail {

class programs {
 public:
  explicit programs(backend::device& driver) : driver_(driver) {}

  built_kernel build(const kernels::kernel_spec& spec) {
    kernels::generated made = kernels::generate(spec);
    std::string key = ir::key_of(made.kernel);
    std::shared_ptr<backend::program> program = built_.find(key);
    if (!program) {
      program = driver_.build(made.kernel, {});
      built_.add(std::move(key), program);
    }
    return {spec, std::move(made.arguments), std::move(program)};
  }

  built_kernels build(const plan_spec& spec) {
    built_kernels out{build(spec.main), {}, {}, state_words(*spec.main.op)};
    if (spec.general) out.general = build(*spec.general);
    for (const kernels::kernel_spec& fold : spec.folds) out.folds.push_back(build(fold));
    return out;
  }

 private:
  backend::device& driver_;
  recent<backend::program> built_{256};
};

}  // namespace wavefold::detail
