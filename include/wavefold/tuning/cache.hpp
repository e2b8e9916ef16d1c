// The disk cache of one device and driver: searched rows and verdicts as text, and compiled programs beside them.
// Whatever is wrong with it costs time and nothing else.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <utility>

#include "wavefold/tuning/files.hpp"
#include "wavefold/tuning/format.hpp"

namespace wavefold::detail::tuning {

/// Takes a line of the log.
using logger = std::function<void(const std::string&)>;

/// Raise it for any release whose emitters make other code from the same bytes of `ir`, as they also do once an opcode
/// has been inserted. That voids stored programs and verdicts. tests/emit/revision_test.cpp pins this revision's code.
inline constexpr u32 emitter_revision = 3;

/// Safe to use from several threads and processes. Of two caches that save at once one may lose its news, to find it
/// again.
class disk_cache {
 public:
  static constexpr std::size_t most_verdicts = 4096;
  static constexpr u64 most_text_bytes = 1 << 20;

  /// An empty folder keeps nothing.
  disk_cache(std::string folder, const device_info& device, logger log, u64 most_program_bytes = u64{256} << 20,
             u32 pointer_bits = 8 * sizeof(void*))
      : folder_(std::move(folder)),
        device_{.backend = device.backend, .driver = device.driver, .name = device.name},
        identity_(device_line(device_)),
        program_header_(text("wavefold-program 1\n", identity_, pointer_bits == 64 ? "" : text(pointer_bits, "-bit "),
                             "emitter ", emitter_revision)),
        log_(std::move(log)),
        most_program_bytes_(most_program_bytes),
        bytes_since_trim_(most_program_bytes) {}

  std::string text_path() const { return text(folder_, "/tuning-", hexadecimal(hash_of(identity_)), ".txt"); }
  std::string program_path(const std::string& kernel) const {
    return text(folder_, '/', program_prefix, hexadecimal(hash_of(program_key(kernel))), ".bin");
  }

  section load() const { return read_text().value_or(section{device_}); }

  /// Adds to what is on disk by now, which another process may have changed since `load`.
  void save(const section& news) const {
    const std::lock_guard lock(saving_);
    std::optional<section> all = read_text();
    if (!all) return;
    all->put_all(news.rows);
    for (const verdict& v : news.verdicts) {
      std::erase_if(all->verdicts, [&](const verdict& old) { return old.kernels == v.kernels; });
      if (all->verdicts.size() >= most_verdicts) all->verdicts.erase(all->verdicts.begin());
      all->verdicts.push_back(v);
    }
    write(text_path(), write_table({&*all, 1}));
  }

  /// Empty unless the file is intact and for this very kernel, as a driver may crash on a damaged binary.
  std::string load_program(const std::string& kernel) const {
    if (folder_.empty()) return {};
    const std::string path = program_path(kernel);
    const std::string key = program_key(kernel);
    std::string content = read_file(path, most_program_bytes_);
    return unseal(path, content) && content.starts_with(key) ? content.substr(key.size()) : "";
  }

  void save_program(const std::string& kernel, const std::string& binary) const {
    const u64 bytes = kernel.size() + binary.size();
    const u64 slack = most_program_bytes_ / 8;
    if (folder_.empty() || binary.empty() || bytes > slack) return;
    if ((bytes_since_trim_ += bytes) > slack) {
      bytes_since_trim_ = bytes;
      trim_folder(folder_, program_prefix, most_program_bytes_ - 2 * slack);
    }
    write(program_path(kernel), program_key(kernel) + binary);
  }

  bool keeps_files() const { return !folder_.empty(); }

 private:
  static constexpr std::string_view program_prefix = "wavefold-program-";

  std::string program_key(const std::string& kernel) const {
    return text(program_header_, " kernel ", kernel.size(), '\n', kernel);
  }

  /// A file's last line. To the reader of tables it is a comment.
  static std::string seal_of(std::string_view content) {
    return text("\n# length ", hexadecimal(content.size()), " hash ", hexadecimal(hash_of(content)), '\n');
  }

  /// Takes the seal off, and tells whether it fitted.
  bool unseal(const std::string& path, std::string& content) const {
    if (content.empty()) return false;
    const std::size_t length = content.size() - std::min(content.size(), seal_of("").size());
    if (!content.ends_with(seal_of(std::string_view(content).substr(0, length)))) {
      log_(text("ignoring ", path, ", which is damaged or was edited"));
      return false;
    }
    content.resize(length);
    return true;
  }

  void write(const std::string& path, const std::string& content) const {
    if (!replace_file(path, content + seal_of(content))) log_(text("cannot write ", path));
  }

  /// Nothing if the file must not be written either.
  std::optional<section> read_text() const {
    if (folder_.empty()) return std::nullopt;
    const std::string path = text_path();
    std::string content = read_file(path, most_text_bytes);
    try {
      if (!content.empty() && reader(content).version() > format_version) {
        log_(text("leaving ", path, " alone, as a newer release wrote it"));
        return std::nullopt;
      }
      if (unseal(path, content)) {
        std::vector<section> found = read_table(content);
        if (found.size() == 1 && found[0].devices == device_) return std::move(found[0]);
        log_(text("ignoring ", path, ", which is for another device or driver"));
      }
    } catch (const error& unreadable) {
      log_(text("ignoring ", path, ": ", unreadable.what()));
    }
    return section{device_};
  }

  const std::string folder_;
  const selector device_;
  const std::string identity_;  ///< Its hash names the files, so it is spelled the same in every release.
  /// A driver's 32- and 64-bit builds can report one version and yet not read each other's binaries.
  const std::string program_header_;
  const logger log_;
  const u64 most_program_bytes_;
  mutable std::atomic<u64> bytes_since_trim_;
  mutable std::mutex saving_;
};

}  // namespace wavefold::detail::tuning
