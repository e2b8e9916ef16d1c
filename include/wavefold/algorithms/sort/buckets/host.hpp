// The check's oracle for the bucket sort: the plain sort of the same records. It takes no extras, and never declines.
#pragma once

#include "wavefold/algorithms/sort/buckets/spec.hpp"
#include "wavefold/algorithms/sort/host.hpp"

namespace wavefold::detail::host {

class bucket_oracle final : public plan_base {
 public:
  bucket_oracle(const input& in, request work, const rewrite& change)
      : plan_base(kernel_family::sort), order_(work.order) {
    const input keyed = with_key(in);
    work.map = keyed.map->whole();
    work.results.resize(work.results.size() - bucket_sort_extras);
    work.order = std::make_shared<const ordering>(ordering{.types = {}, .key_bits = key_bits_of(order_->types[0])});
    sorter_ = make_shared_opaque<sort_plan>(keyed, work, change);
  }

  void run(const call& c) const override { sorter_->enqueue({with_key(c.in), c.groups, c.outputs}); }

 private:
  input with_key(const input& in) const {
    const std::array members{in, iota_input(nullptr, order_->index_type.value_or(scalar::uint32), in.extents)};
    composer map(members);
    const sort_records key{{}, {{order_->types[0], key_bits_of(order_->types[0]), order_->descending}}};
    ir::values results = key.key_of(map.parts).words;
    results.insert(results.end(), map.parts.begin() + (order_->gives_components ? 0 : 1),
                   map.parts.end() - (order_->index_type ? 0 : 1));
    return map.with(results);
  }

  std::shared_ptr<const ordering> order_;
  std::shared_ptr<const plan_engine> sorter_;
};

}  // namespace wavefold::detail::host
