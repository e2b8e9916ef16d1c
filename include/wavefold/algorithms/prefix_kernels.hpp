// What a scan and a compaction share outside their kernels: how those are built, given pieces of an input, and checked.
#pragma once

#include "wavefold/algorithms/prefix_spec.hpp"
#include "wavefold/schedule/chains.hpp"
#include "wavefold/schedule/in_order_shape.hpp"
#include "wavefold/schedule/look_back_shape.hpp"
#include "wavefold/verify/kernel_check.hpp"

namespace wavefold::detail {

/// A plan's kernels, and which of them to try first. Only a check prefers any but the first, or withholds totals.
struct prefix_choice {
  const prefix_specs& specs;
  std::span<const built_kernel> built;
  std::size_t preferred = 0;
  bool withholds = false;
};

class prefix_scheduler : protected prefix_choice {
 protected:
  prefix_scheduler(const prefix_choice& choice, const launch_target& target) : prefix_choice(choice), target_(target) {}

  const prefix_spec& spec_for(const iteration_space& piece) const {
    return specs.all[specs.for_piece(piece, preferred).value_or(0)];
  }

  /// Nothing if a piece needs the kernels for any layout, and the plan has none.
  std::optional<std::vector<chain>> chains_of(const iteration_space& rows, const chain_cutter::bounds& within) const {
    std::vector<chain> chains = chain_cutter::cut(rows, target_.policy, within);
    for (const chain& pieces : chains) {
      for (const iteration_space& piece : pieces) {
        if (!specs.for_piece(piece, preferred)) return std::nullopt;
      }
    }
    return chains;
  }

  template <template <class> class Arguments>
  void launch(std::size_t kernel, const iteration_space& space, std::span<const strided_access> sinks, u64 groups,
              const Arguments<u32>& arguments) const {
    launch_writer(built[kernel], space, sinks, target_).bind_scratch().launch(groups, arguments);
  }

  /// Launches the kernel that reads a piece once, with `room_words` of scratch from `status_at` on for the tiles'
  /// status. It gives false if two readings are faster.
  template <template <class> class Arguments>
  bool launch_once(const iteration_space& piece, std::span<const strided_access> sinks, u64 status_at, u64 room_words,
                   Arguments<u32> arguments) const {
    const look_back_shape once(specs.all[0], target_, piece.length(), status_at, room_words, withholds);
    if (!once.pays()) return false;
    once.schedule([&](u64 groups, kernels::in_order_arguments<u32> tiles, kernels::look_back_arguments<u32> pass) {
      arguments.prefix.runs = tiles;
      arguments.prefix.look_back = pass;
      launch(specs.all.size(), piece, sinks, groups, arguments);
    });
    return true;
  }

  const launch_target& target_;
};

/// The check of one layout's kernels.
class prefix_check {
 protected:
  prefix_check(kernel_check& checker, const prefix_choice& choice)
      : checker_(checker), choice_(choice), spec_(choice.specs.all[choice.preferred]), tile_(spec_.tile_elements()) {}

  bool looks_back() const { return choice_.specs.looks_back(choice_.preferred); }

  /// Enough tiles for two levels of the tree that they look back in.
  u64 withheld_length() const {
    return (kernels::tile_status_layout{spec_.tuning.workgroup_size, 1}.radix() + 2) * tile_ + 3;
  }

  kernel_check& checker_;
  prefix_choice choice_;
  const prefix_spec& spec_;
  const u64 tile_;
};

template <class Kernel, std::derived_from<prefix_scheduler> Scheduler, std::derived_from<prefix_check> Check>
class prefix_kernels : public kernel_set {
 public:
  prefix_kernels(kernel_family family, prefix_specs specs)
      : kernel_set(family, specs.all[0].tuning), specs_(std::move(specs)) {}

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector<kernels::generated_kernel> out;
    out.reserve(specs_.all.size() + 2);
    for (const prefix_spec& spec : specs_.all) out.push_back(Kernel(spec).generate());
    if (specs_.looks_back(0)) {
      prefix_spec once = specs_.all[1];
      once.looks_back = true;
      out.push_back(Kernel(once).generate().in_role("look_back"));
    }
    return out;
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const final {
    return Scheduler({specs_, built}, target).schedule(space);
  }

  void check(kernel_check& checker) const final {
    for (std::size_t first = 0; first < specs_.all.size(); first += specs_.per_layout)
      Check(checker, {specs_, built, first}).run();
  }

 protected:
  const prefix_specs specs_;
};

}  // namespace wavefold::detail
