// Builds kernels, and remembers the programs by their `ir`, in memory and in the disk cache.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "wavefold/core/lru_cache.hpp"
#include "wavefold/families/family.hpp"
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

class programs {
 public:
  programs(backend::device& driver, const tuning::disk_cache& disk) : driver_(driver), disk_(disk) {}

  /// Several threads may build at once.
  void build(const draft& d) {
    for (std::size_t i = 0; i < d.code.size(); ++i) {
      std::shared_ptr<entry> known = built_.find(d.keys[i]);
      if (!known) {
        const std::string binary = disk_.load_program(d.keys[i]);
        known = std::make_shared<entry>(entry{driver_.build(d.code[i], binary), !binary.empty()});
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
