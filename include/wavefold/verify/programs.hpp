// Builds kernels, and remembers the programs by their `ir`, in memory and in the disk cache.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/core/keyed_mutex.hpp"
#include "wavefold/core/lru_cache.hpp"
#include "wavefold/tuning/cache.hpp"

namespace wavefold::detail {

/// A plan's kernels, generated. They have no programs until `programs::build`.
struct draft {
  draft(const request& work, const settings& wanted, const device_capabilities& target)
      : device(target), kernels(work.family->specify(work, wanted, target)) {
    for (kernels::generated_kernel& made : kernels->generate()) {
      keys.push_back(ir::key_of(made.code));
      code.push_back(std::move(made.code));
      kernels->built.push_back({std::move(made.arguments), nullptr});
    }
  }

  const settings& lowered() const { return kernels->lowered; }

  device_capabilities device;
  std::shared_ptr<kernel_set> kernels;
  std::vector<ir::kernel> code;  ///< Both in the order of `kernels->built`.
  std::vector<std::string> keys;
};

/// Safe to call from several threads.
class programs {
 public:
  programs(backend::device& driver, const tuning::disk_cache& disk)
      : driver_(driver), disk_(disk), compiler_(driver.compiler_version()) {}

  void build(const draft& d) {
    for (std::size_t i = 0; i < d.code.size(); ++i) {
      const keyed_mutex::guard once(building_, d.keys[i]);
      std::shared_ptr<entry> known = built_.find(d.keys[i]);
      if (!known) {
        const std::string binary = disk_.load_program(compiler_ + d.keys[i]);
        known = std::make_shared<entry>();
        known->program = driver_.build(d.code[i], binary);
        known->on_disk = known->program->is_from_binary;
        built_.add(d.keys[i], known);
      }
      d.kernels->built[i].program = known->program;
    }
  }

  /// Apart from `build`, because a driver may take long to give a binary and most of a search's candidates lose.
  void keep_on_disk(const draft& d) {
    if (!disk_.keeps_files()) return;
    for (const std::string& key : d.keys) {
      const std::shared_ptr<entry> known = built_.find(key);
      if (known && !known->on_disk.exchange(true)) disk_.save_program(compiler_ + key, known->program->binary());
    }
  }

 private:
  struct entry {
    std::shared_ptr<backend::program> program;
    std::atomic<bool> on_disk = false;
  };

  backend::device& driver_;
  const tuning::disk_cache& disk_;
  const std::string compiler_;  ///< Part of each program's key on disk.
  keyed_mutex building_;
  lru_cache<entry> built_{256};
};

}  // namespace wavefold::detail
