// The family that writes a lazy input into views.
#pragma once

#include "wavefold/algorithms/store/check.hpp"
#include "wavefold/algorithms/store/host.hpp"
#include "wavefold/algorithms/store/vector_host.hpp"

namespace wavefold::detail {

class store_kernels final : public kernel_set {
 public:
  explicit store_kernels(std::vector<store_spec> specs)
      : kernel_set(kernel_family::store, specs[0].tuning), specs_(std::move(specs)) {}

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector<kernels::generated_kernel> out;
    out.reserve(specs_.size());
    for (const store_spec& spec : specs_) out.push_back(kernels::store_kernel(spec).generate());
    return out;
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    return store_scheduler{specs_, built, target}.schedule(space);
  }

  void check(kernel_check& checker) const override {
    for (std::size_t kernel = 0; kernel < specs_.size(); ++kernel) store_check(checker, specs_, built, kernel).run();
  }

 private:
  std::vector<store_spec> specs_;
};

class store_family final : public family {
 public:
  constexpr store_family() : family(kernel_family::store) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return store_space(c); }
  access_pattern pattern_of(const iteration_space& space) const override { return store_pattern(space); }
  u32 other_bindings(const call& c) const override { return static_cast<u32>(c.outputs.size()); }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    const store_specifier specifier(work, wanted, device);
    std::vector<store_spec> specs{specifier.specify(work.layout)};
    if (work.general != nullptr)
      specs.push_back(specifier.specify(access_pattern::general(std::max(work.general_ranks[0], 1U), 0)));
    return make_shared_opaque<store_kernels>(std::move(specs));
  }
  u64 scratch_bytes(const request& /*work*/) const override { return ticket_bytes; }

  tuning_case case_of(u64 elements) const override { return {elements, 0}; }
  reducer_ptr tuning_operator() const override { return nullptr; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::store_plan>(in, work.results, rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const override {
    return make_shared_opaque<host::vector_store_plan>(in, work.results);
  }
};

}  // namespace wavefold::detail
