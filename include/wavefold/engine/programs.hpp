// Builds kernels, and remembers the programs by their `ir`, in memory and in the disk cache.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "wavefold/core/lru_cache.hpp"
#include "wavefold/engine/scheduler.hpp"
#include "wavefold/engine/specify.hpp"
#include "wavefold/kernels/generate.hpp"
#include "wavefold/tuning/cache.hpp"

namespace wavefold::detail {

/// The main kernel, the general one if there is one, then the folds.
inline std::vector<built_kernel*> each_kernel(built_kernels& all) {
  std::vector<built_kernel*> out{&all.main};
  if (all.general) out.push_back(&*all.general);
  for (built_kernel& fold : all.folds) out.push_back(&fold);
  return out;
}

/// A plan's kernels, generated. They have no programs until `programs::build`.
struct draft {
  explicit draft(const plan_spec& spec) {
    kernels.main = add(spec.main);
    if (spec.general) kernels.general = add(*spec.general);
    for (const kernels::kernel_spec& fold : spec.folds) kernels.folds.push_back(add(fold));
    kernels.state_words = state_words(*spec.main.op);
  }

  const settings& lowered() const { return kernels.main.spec.tuning; }

  built_kernels kernels;
  std::vector<ir::kernel> code;  ///< Both in the order of `each_kernel`.
  std::vector<std::string> keys;

 private:
  built_kernel add(const kernels::kernel_spec& spec) {
    kernels::generated made = kernels::generate(spec);
    keys.push_back(ir::key_of(made.kernel));
    code.push_back(std::move(made.kernel));
    return {spec, std::move(made.arguments), nullptr};
  }
};

class programs {
 public:
  programs(backend::device& driver, const tuning::disk_cache& disk) : driver_(driver), disk_(disk) {}

  /// Several threads may build at once.
  void build(draft& d) {
    std::size_t i = 0;
    for (built_kernel* kernel : each_kernel(d.kernels)) {
      std::shared_ptr<entry> known = built_.find(d.keys[i]);
      if (!known) {
        const std::string binary = disk_.load_program(d.keys[i]);
        known = std::make_shared<entry>(entry{driver_.build(d.code[i], binary), !binary.empty()});
        built_.add(d.keys[i], known);
      }
      kernel->program = known->program;
      ++i;
    }
  }

  /// Apart from `build`, because a driver may take long to give a binary and most of a search's candidates lose.
  void keep_on_disk(const draft& d) {
    if (!disk_.keeps_files()) return;
    for (const std::string& key : d.keys) {
      const std::shared_ptr<entry> known = built_.find(key);
      if (known && !std::exchange(known->on_disk, true)) disk_.save_program(key, known->program->binary());
    }
  }

 private:
  struct entry {
    std::shared_ptr<backend::program> program;
    bool on_disk;
  };

  backend::device& driver_;
  const tuning::disk_cache& disk_;
  lru_cache<entry> built_{256};
};

}  // namespace wavefold::detail
