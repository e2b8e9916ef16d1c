// The operator and the keys of a call by key, as the engine holds them.
#pragma once

#include "wavefold/api/keyed.hpp"
#include "wavefold/data/keys.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

/// Wraps a reducer for items whose first part is a key, which it drops.
class keyed_reducer final : public adapter {
 public:
  explicit keyed_reducer(reducer_ptr wrapped) : adapter("keyed", std::move(wrapped)) {
    follows_from_spread = inner->follows_from_spread;
  }

  ir::values lift(const batch& items) const override {
    batch bare = items;
    for (item& i : bare) i.parts.erase(i.parts.begin());
    return inner->lift(bare);
  }
  const exact_form* exact() const override { return inner->exact(); }
  ir::values from_spread(const spread& of_items) const override { return inner->from_spread(of_items); }
};

inline void require_room_for(u64 results, u64 bytes_each, const device_engine& device) {
  if (results > device.info().memory_bytes / bytes_each) {
    fail(errc::out_of_memory, "a table of ", results, " results of ", bytes_each, " bytes cannot fit the ",
         device.info().memory_bytes, " bytes of ", device.info().id, "; use fewer keys or bins");
  }
}

WAVEFOLD_ENGINE_ENTRY keying_ptr keying_of(input keys, scalar type, u64 count) {
  return std::make_shared<const keying>(keying{count, {.type = type}, std::move(keys)});
}

}  // namespace wavefold::detail
