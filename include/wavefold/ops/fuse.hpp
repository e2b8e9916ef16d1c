// Several operators in one pass.
#pragma once

#include <vector>

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// The state is the members' states, one after another.
class fused_reducer final : public reducer {
 public:
  /// Each member sees `part_counts[member]` parts of an item in turn, or all of them if there are no counts.
  fused_reducer(std::vector<reducer_ptr> members, std::vector<u32> part_counts)
      : members_(std::move(members)), part_counts_(std::move(part_counts)) {
    describe(part_counts_.empty() ? "fuse" : "each", {}, members_.size());
    for (const u32 count : part_counts_) key += static_cast<char>(count);
    builtin = members_[0]->builtin;
    is_compensated = true;
    for (const reducer_ptr& member : members_) {
      key += text(member->key.size(), ':', member->key);
      results.insert(results.end(), member->results.begin(), member->results.end());
      if (member->builtin != builtin) builtin = ir::builtin::none;
      indexed = indexed || member->indexed;
      ordered = ordered || member->ordered;
      is_compensated = is_compensated && member->is_compensated;
      has_user_code = has_user_code || member->has_user_code;
    }
  }

  ir::values identity(ir::builder& b) const override {
    ir::values state;
    for (const reducer_ptr& member : members_) extend(state, member->identity(b));
    return state;
  }

  ir::values lift(const batch& items) const override {
    ir::values state;
    batch own = items;
    for (std::size_t member = 0, first = 0; member < members_.size(); ++member) {
      if (!part_counts_.empty()) {
        for (std::size_t i = 0; i < items.size(); ++i)
          own[i].parts = slice(items[i].parts, first, part_counts_[member]);
        first += part_counts_[member];
      }
      extend(state, members_[member]->lift(own));
    }
    return state;
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    return each(a, b,
                [](const reducer& member, const ir::values& x, const ir::values& y) { return member.combine(x, y); });
  }
  ir::values combine_team(const ir::values& own, const team_exchange& team) const override {
    return each(own, own, [&](const reducer& member, const ir::values& x, const ir::values&) {
      return member.combine_team(x, team);
    });
  }
  ir::values advance(const ir::values& state, ir::value count) const override {
    return each(state, state, [&](const reducer& member, const ir::values& x, const ir::values&) {
      return member.advance(x, count);
    });
  }
  ir::values finish(const ir::values& state) const override {
    return each(state, state,
                [](const reducer& member, const ir::values& x, const ir::values&) { return member.finish(x); });
  }

 private:
  static void extend(ir::values& to, const ir::values& more) { to.insert(to.end(), more.begin(), more.end()); }
  static ir::values slice(const ir::values& from, std::size_t first, std::size_t count) {
    return {from.data() + first, from.data() + first + count};
  }

  template <class Step>
  ir::values each(const ir::values& a, const ir::values& b, const Step& step) const {
    ir::values out;
    std::size_t first = 0;
    for (const reducer_ptr& member : members_) {
      const std::size_t count = member->identity(*a[0].owner).size();
      extend(out, step(*member, slice(a, first, count), slice(b, first, count)));
      first += count;
    }
    return out;
  }

  std::vector<reducer_ptr> members_;
  std::vector<u32> part_counts_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_fused(std::initializer_list<reducer_ptr> members, scalar_list components) {
  std::vector<u32> part_counts;
  for (const scalar component : components) part_counts.push_back(ir::parts_of(component));
  return make_reducer<fused_reducer>(members, std::move(part_counts));
}

}  // namespace wavefold::detail
