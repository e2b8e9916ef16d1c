// Long copies to and from a discrete GPU. A driver stages pageable memory on one thread, at a fifth of the bus's speed,
// so these go through two pinned blocks in turn: several threads fill or drain one while the other is on the bus.
#pragma once

#include <array>

#include "wavefold/backend/opencl/queue.hpp"
#include "wavefold/core/thread_group.hpp"

namespace wavefold::detail::backend::opencl {

class pinned_staging : immovable {
 public:
  static constexpr std::size_t least_bytes = 1 << 20;

  /// `mapping` is a queue that no application can hold up.
  pinned_staging(const std::shared_ptr<context>& home, std::shared_ptr<queue> mapping)
      : mapping_(std::move(mapping)),
        pinned_(create_buffer(home, 2 * block_bytes, placement::device, nullptr, CL_MEM_ALLOC_HOST_PTR)),
        mapped_(mapping_->map(buffer_of(pinned_))) {}

  ~pinned_staging() { mapping_->unmap(buffer_of(pinned_), mapped_); }

  void write(queue& calls, const buffer& to, std::size_t offset, std::span<const std::byte> from) const {
    std::array<std::shared_ptr<marker>, 2> copies;
    for (std::size_t done = 0; done < from.size(); done += block_bytes) {
      const std::span<std::byte> block = block_for(done, from.size());
      std::shared_ptr<marker>& copy = copies[done / block_bytes % 2];
      if (copy) calls.await(copy);
      copy_in_parallel(block.data(), &from[done], block.size());
      copy = calls.write_async(to, offset + done, block);
    }
    for (const std::shared_ptr<marker>& copy : copies) {
      if (copy) calls.await(copy);
    }
  }

  void read(queue& calls, const buffer& from, std::size_t offset, std::span<std::byte> to) const {
    const auto request = [&](std::size_t done) {
      return done < to.size() ? calls.read_async(from, offset + done, block_for(done, to.size())) : nullptr;
    };
    std::shared_ptr<marker> coming = request(0);
    for (std::size_t done = 0; coming; done += block_bytes) {
      calls.await(std::exchange(coming, request(done + block_bytes)));
      const std::span<std::byte> block = block_for(done, to.size());
      copy_in_parallel(&to[done], block.data(), block.size());
    }
  }

 private:
  static constexpr std::size_t block_bytes = 4 << 20;

  std::span<std::byte> block_for(std::size_t done, std::size_t all) const {
    return {mapped_ + done % (2 * block_bytes), std::min(block_bytes, all - done)};
  }

  std::shared_ptr<queue> mapping_;
  std::shared_ptr<memory> pinned_;
  std::byte* mapped_;
};

}  // namespace wavefold::detail::backend::opencl
