// The one narrow interface that an API is put behind: allocate, copy, build, launch, wait and time.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wavefold/api/resource.hpp"
#include "wavefold/backend/library.hpp"  // Keeps this module loaded, whichever back ends it has.
#include "wavefold/core/capabilities.hpp"
#include "wavefold/core/error.hpp"
#include "wavefold/core/scalar.hpp"
#include "wavefold/ir/kernel.hpp"

namespace wavefold::detail::backend {

/// Every binding starts at a multiple of this, the strictest alignment that Vulkan may ask for.
inline constexpr u64 binding_alignment = 256;

/// A texel as kernels see it, whatever its format: four channels of a word each.
inline constexpr u32 texel_channels = 4, texel_bytes = 4 * texel_channels;

/// A buffer or an image.
class memory : public resource {
 public:
  memory(u64 size, const void* identity, u64 offset = 0)
      : bytes(size), origin(identity != nullptr ? identity : this), origin_offset(offset) {}

  const u64 bytes;
  const void* const origin;  ///< Equal for two wrappers of one native buffer, so that overlaps can be seen.
  const u64 origin_offset;   ///< Of an OpenCL sub-buffer, whose origin is its parent.
  /// The application has its handle or has recorded it, and may use it outside the order of the device's calls.
  std::atomic<bool> is_exposed = false;
  bool is_scratch = false;  ///< Each call uses it afresh, so a sequence may put its own in its place.
  bool is_spilled = false;  ///< The fastest memory was full, and this lies in slower memory.
  /// Of an image, whose texel (x, y) has the place y * pitch + x. A buffer's is 0.
  u32 pitch = 0;
};

/// The reciprocal by which kernels divide a place has no room for a pitch of 1.
constexpr u32 pitch_for(u32 width) { return std::max(width, 2U); }

/// Dense rows of red, green, blue and alpha.
struct texels {
  scalar channel;  ///< uint8, which is normalised; or half, float32, int32 or uint32.
  u32 width, height;
  std::span<const std::byte> bytes;
};

/// Source, binary or statistics of a program, for a person to read.
struct artifact {
  std::string file_extension;
  std::string content;
};

class program : public resource {
 public:
  explicit program(const ir::kernel& kernel) : name(kernel.name), uses(kernel.buffers) {}

  /// What `device::build` can be given to skip the driver's compiler. May be empty.
  virtual std::string binary() const = 0;
  virtual std::vector<artifact> artifacts() const = 0;

  const std::string name;
  const std::vector<ir::access> uses;  ///< Of each binding.
  bool is_from_binary = false;         ///< The driver took the binary that it was given.
};

struct binding {
  std::shared_ptr<memory> storage;
  u64 offset = 0;     ///< A multiple of `binding_alignment`.
  u64 bytes = 0;      ///< Positive. Bindings that a kernel writes may overlap.
  bool idle = false;  ///< This launch does not touch it, so a back end may leave it out.
};

/// One launch; or, with no kernel, the zeroing of its one binding. Each sees all that the commands before it wrote.
struct command {
  std::shared_ptr<program> kernel;
  u32 groups = 0;
  u32 first_binding = 0;
  u32 binding_count = 0;
  u32 first_argument = 0;
  u32 argument_count = 0;
  u64 work = 0;              ///< The elements that the launch touches; 0 if unknown. Submissions are bounded by it.
  bool may_overlap = false;  ///< It may run beside the commands before it, back to the last that may not.
};

/// The commands of one call, kept flat so that refilling the list allocates nothing.
struct command_list {
  std::vector<command> commands;
  std::vector<binding> bindings;
  std::vector<u32> arguments;

  std::span<const binding> bindings_of(const command& c) const {
    return std::span(bindings).subspan(c.first_binding, c.binding_count);
  }
  std::span<const u32> arguments_of(const command& c) const {
    return std::span(arguments).subspan(c.first_argument, c.argument_count);
  }
  void add_zeroing(binding range) {
    commands.push_back({nullptr, 0, static_cast<u32>(bindings.size()), 1, 0, 0});
    bindings.push_back(std::move(range));
  }
  void append(const command_list& more) {
    for (command c : more.commands) {
      c.first_binding += static_cast<u32>(bindings.size());
      c.first_argument += static_cast<u32>(arguments.size());
      commands.push_back(std::move(c));
    }
    bindings.insert(bindings.end(), more.bindings.begin(), more.bindings.end());
    arguments.insert(arguments.end(), more.arguments.begin(), more.arguments.end());
  }
  void clear() {
    commands.clear();
    bindings.clear();
    arguments.clear();
  }
};

/// Commands that are to be submitted many times, with whatever a back end can do for them once.
class prepared_commands : public resource {
 public:
  explicit prepared_commands(command_list commands) : list(std::move(commands)) {}

  const command_list list;
};

enum class placement {
  device,    ///< The fastest for kernels.
  readback,  ///< A few words that a kernel writes and `run` fetches at once.
  table,     ///< For `make_table`: the host writes it directly, and kernels read it often.
};

/// Safe to call from several threads. Calls take effect in the order in which they are made; failures are `error`s.
class device : public resource {
 public:
  virtual const device_info& info() const = 0;
  virtual const device_capabilities& capabilities() const = 0;
  /// Changes with the driver's compiler, which `info().driver` may not.
  virtual std::string compiler_version() const { return {}; }

  /// `bytes` is a positive multiple of 64, within `max_allocation_bytes`. The contents are unspecified.
  virtual std::shared_ptr<memory> allocate(u64 bytes, placement where) = 0;
  /// Both copies take any offset and size. `from` may be reused as soon as `write` returns.
  virtual void write(const std::shared_ptr<memory>& to, u64 offset, std::span<const std::byte> from) = 0;
  virtual void read(const std::shared_ptr<memory>& from, u64 offset, std::span<std::byte> to) = 0;
  /// `to` is filled by the time that this or any later call is seen to have finished.
  virtual std::shared_ptr<completion> read_async(const std::shared_ptr<memory>& from, u64 offset,
                                                 std::span<std::byte> to) {
    read(from, offset, to);
    return nullptr;
  }

  /// Memory that kernels only read, and that holds these bytes from the start on every queue. Making it waits for
  /// nothing. Their number is as for `allocate`.
  virtual std::shared_ptr<memory> make_table(std::span<const std::byte> contents) = 0;

  /// An image for a check, a search or a benchmark.
  virtual std::shared_ptr<memory> make_image(const texels& /*contents*/) {
    fail(errc::unsupported, info().id, " (", info().name, ") has no images");
  }

  /// `binary` is empty, or intact from `program::binary` for this kernel and driver. If it is refused, compiles afresh.
  /// A kernel that builds but cannot run at its workgroup size is `errc::unsupported`.
  virtual std::shared_ptr<program> build(const ir::kernel& kernel, const std::string& binary) = 0;

  /// Queues the commands, which start at the latest when something waits for them or asks after them. It blocks only
  /// to bound a backlog of a thousand submissions.
  virtual std::shared_ptr<completion> submit(const command_list& list) = 0;
  virtual std::shared_ptr<const prepared_commands> prepare(command_list list) {
    return std::make_shared<prepared_commands>(std::move(list));
  }
  /// As `submit`, at least once.
  virtual std::shared_ptr<completion> replay(const std::shared_ptr<const prepared_commands>& commands, u64 times) {
    while (--times != 0) submit(commands->list);
    return submit(commands->list);
  }
  /// Runs the commands and fetches the start of `result`, which is readback memory, by the quickest way there is.
  virtual void run(const command_list& list, const std::shared_ptr<memory>& result, std::span<std::byte> to) = 0;
  /// Runs the commands and gives the seconds that they took by the device's clock.
  virtual double time(const command_list& list) = 0;

  /// Where checks and searches run: the same memory and programs, but never behind an application's pending work.
  /// Null on a device adopted without a queue, which can only allocate and build.
  virtual device* private_queue() { return this; }
};

}  // namespace wavefold::detail::backend
