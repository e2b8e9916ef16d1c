// Assigns on the host device, a row of lanes at a time. `host.hpp` does the same plainly, as the check's oracle.
#pragma once

#include "wavefold/host/channels.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/host/thread_group.hpp"
#include "wavefold/kernels/encode.hpp"

namespace wavefold::detail::host {

class vector_store_plan final : public plan_base {
 public:
  vector_store_plan(const input& in, scalar_list results)
      : plan_base(kernel_family::store), code_(trace(in, results)) {}

  void run(const call& c) const override {
    constexpr u64 share = thread_group::elements_per_thread;
    const std::vector<input_channel> channels = input_channel::all_of(c.in, {});
    const output_channels outputs(c.outputs);
    const u64 size = size_of(c.in.extents);
    thread_group(hardware_threads()).for_each(divide_up(size, share), size, [&](u64 index) {
      const u64 end = std::min(size, (index + 1) * share);
      vector_frame f = frame_over(channels, code_, 0, static_cast<std::size_t>(std::min<u64>(most_lanes, size)));
      for (u64 first = index * share; first < end; first += most_lanes) {
        const auto count = static_cast<std::size_t>(std::min<u64>(most_lanes, end - first));
        for (std::size_t i = 0; i < channels.size(); ++i) {
          const input_channel& from = channels[i];
          if (from.varies)
            f.stream(i, from.read(from.reduced, from.kept.at(0, 1).place, first, count, count, f.room(i)));
        }
        f.run(count);
        outputs.write(f, first, count);
      }
    });
  }

 private:
  static ir::function trace(const input& in, scalar_list results) {
    ir::builder b;
    return b.finish(channel_rows(joined_words(stored_words(channel_elements(b, in, 1)[0], results)), results));
  }

  vector_program code_;
};

}  // namespace wavefold::detail::host
