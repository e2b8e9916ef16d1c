// Leaves fields out of an operator's result.
#pragma once

#include "wavefold/api/combinators.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

class fewer_fields_reducer final : public adapter {
 public:
  template <std::ranges::random_access_range Flags>
  fewer_fields_reducer(reducer_ptr wrapped, const Flags& is_kept) : adapter("fewer", std::move(wrapped)) {
    follows_from_spread = inner->follows_from_spread;
    results.clear();
    for (std::size_t field = 0; field < is_kept.size(); ++field) {
      if (is_kept[field]) results.push_back(inner->results[field]);
      is_part_kept_.insert(is_part_kept_.end(), ir::parts_of(inner->results[field]), is_kept[field]);
      key += is_kept[field] ? '1' : '0';
    }
  }

  ir::values finish(const ir::values& state) const override {
    const ir::values all = inner->finish(state);
    ir::values kept;
    for (std::size_t part = 0; part < all.size(); ++part) {
      if (is_part_kept_[part]) kept.push_back(all[part]);
    }
    return kept;
  }
  ir::values combine_team(const ir::values& own, const team_exchange& team) const override {
    return inner->combine_team(own, team);
  }
  const exact_form* exact() const override { return inner->exact(); }
  ir::values from_spread(const spread& of_items) const override { return inner->from_spread(of_items); }

 private:
  std::vector<bool> is_part_kept_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_with_fewer_fields(const reducer_ptr& inner, std::span<const bool> is_kept) {
  return make_reducer<fewer_fields_reducer>(inner, is_kept);
}

}  // namespace wavefold::detail
