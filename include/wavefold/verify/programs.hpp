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
      made.code.name = text(name_of(work), made.code.name.empty() ? "" : "_", made.code.name);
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
  /// `dump_folder` may be empty.
  programs(backend::device& driver, const tuning::disk_cache& disk, std::string dump_folder)
      : driver_(driver), disk_(disk), dump_folder_(std::move(dump_folder)), compiler_(driver.compiler_version()) {}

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
    for (std::size_t i = 0; i < d.keys.size() && !dump_folder_.empty(); ++i)
      dump(*d.kernels->built[i].program, d.keys[i]);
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

  void dump(const backend::program& used, const std::string& key) const {
    const std::string stem = text(dump_folder_, '/', used.name, '-', hexadecimal(tuning::hash_of(key), 8), '.');
    for (const backend::artifact& file : used.artifacts()) {
      if (!tuning::replace_file(stem + file.file_extension, file.content)) {
        fail(errc::invalid_argument, "cannot write ", stem, file.file_extension,
             "; name a folder that can be written in WAVEFOLD_DUMP or device_options::dump_dir");
      }
    }
  }

  backend::device& driver_;
  const tuning::disk_cache& disk_;
  const std::string dump_folder_;
  const std::string compiler_;  ///< Part of each program's key on disk.
  keyed_mutex building_;
  lru_cache<entry> built_{256};
};

}  // namespace wavefold::detail
