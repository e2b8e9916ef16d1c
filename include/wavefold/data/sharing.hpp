// Which operands share a binding, and which are copied side by side so that they can.
#pragma once

#include <algorithm>

#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/data/overlap.hpp"

namespace wavefold::detail {

/// Some operands that use one binding, which is the first one's.
struct binding_group {
  std::vector<operand*> members;
  byte_range bytes;

  const operand& owner() const { return *members[0]; }
  void add(operand& o, const byte_range& own) {
    o.shares_back = static_cast<std::uint8_t>(&o - members[0]);
    members.push_back(&o);
    bytes = bytes.with(own);
  }
};

class binding_sharer {
 public:
  explicit binding_sharer(const device_capabilities& device)
      : most_bytes_(std::min(device.max_binding_bytes, u64{1} << 31)),
        copy_room_(round_down(std::min(most_bytes_, device.max_allocation_bytes), backend::binding_alignment)) {}

  /// Has views of one buffer share a binding if it can hold them all. With `in_pieces`, views that differ only by a
  /// small offset share too, however long they are; the input is then cut into pieces that each fit.
  std::vector<binding_group> share(input& in, bool in_pieces) const {
    const bool is_empty = size_of(in.extents) == 0;
    std::vector<binding_group> groups;
    for (operand& o : in.operands) {
      if (!o.kind->is_stored) continue;
      o.margin = o.shares_back = 0;
      const byte_range own =
          is_empty || o.kind->is_image() ? byte_range{} : byte_range::of(reachable(o).where.span(), bytes_of(o.type));
      const auto found = std::ranges::find_if(groups, [&](const binding_group& g) {
        const operand& owner = g.owner();
        if (o.kind->is_image() || owner.kind->is_image()) return o.data == owner.data && o.type == owner.type;
        return is_empty || (o.data == owner.data && (fits(g.bytes.with(own), *o.data) || (in_pieces && is_near(o, g))));
      });
      found != groups.end() ? found->add(o, own) : groups.push_back({{&o}, own});
    }
    for (const binding_group& g : groups) {
      if (is_empty || g.owner().kind->is_image() || fits(g.bytes, *g.owner().data)) continue;
      const auto [lowest, highest] =
          std::ranges::minmax(g.members, {}, [](const operand* o) { return o->where.offset; });
      lowest->margin = highest->where.offset - lowest->where.offset;
    }
    return groups;
  }

  /// Takes the smallest groups that fit one binding together, and no more than it takes to be rid of `excess` bindings.
  std::vector<binding_group> to_copy(std::vector<binding_group> groups, std::size_t excess) const {
    std::erase_if(groups, [](const binding_group& g) { return g.owner().kind->is_image(); });
    std::ranges::sort(groups, {},
                      [](const binding_group& g) { return std::pair(g.bytes.aligned().size(), &g.owner()); });
    std::size_t count = 0;
    for (u64 bytes = 0;
         count < groups.size() && count <= excess && (bytes += groups[count].bytes.aligned().size()) <= copy_room_;)
      ++count;
    groups.resize(count > 1 ? count : 0);
    return groups;
  }

 private:
  bool fits(const byte_range& bytes, const storage& data) const { return bytes.fits(data.part_bytes, most_bytes_); }

  bool is_near(const operand& o, const binding_group& g) const {
    return std::ranges::all_of(g.members, [&](const operand* other) {
      const u64 distance = magnitude(static_cast<i64>(o.where.offset - other->where.offset)) * bytes_of(o.type);
      return o.type == other->type && o.where.steps == other->where.steps && !o.moved.shift && !other->moved.shift &&
             distance <= most_bytes_ / 4 && (o.data->parts.size() == 1 || are_in_one_record(o, *other));
    });
  }

  /// Whether each two elements of views with equal steps lie in one aligned record, which no allocation's end divides.
  static bool are_in_one_record(const operand& a, const operand& b) {
    u64 strides = backend::binding_alignment / bytes_of(a.type);
    for (const i64 step : a.where.steps) strides |= magnitude(step);
    return (a.where.offset ^ b.where.offset) >> std::countr_zero(strides) == 0;
  }

  u64 most_bytes_, copy_room_;
};

}  // namespace wavefold::detail
