// Reduces ordinary host memory by streaming it through a device in bounded pieces, so it may be larger than the device.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "wavefold/partial.hpp"

namespace wavefold {
namespace detail {

struct host_operand {
  std::span<const std::byte> bytes;
  scalar type;

  u64 size() const { return bytes.size() / bytes_of(type); }
};

inline unfinished stream(const std::shared_ptr<device_engine>& device, std::initializer_list<host_operand> operands,
                         const reducer_ptr& op, const options& wishes) {
  constexpr u64 piece_bytes = u64{32} << 20;
  const u64 size = operands.begin()->size();
  u64 bytes_each = 0;
  for (const host_operand& o : operands) {
    if (o.size() != size)
      fail(errc::shape_mismatch, "the host ranges have ", size, " and ", o.size(), " elements; they must be equal");
    bytes_each += bytes_of(o.type);
  }
  const u64 piece = std::min(size, std::min(piece_bytes, device->offers().max_allocation_bytes) / bytes_each);
  input in{device, piece, {}, nullptr};
  for (const host_operand& o : operands) in.operands.push_back({allocate_array(device, o.type, piece)});

  // Pieces merge as a binary counter carries, which continues the kernels' cascade.
  std::vector<unfinished> pending;
  for (u64 first = 0; first < size || pending.empty(); first += piece) {
    in.extents[0] = std::min(piece, size - first);
    const host_operand* from = operands.begin();
    for (operand& o : in.operands) {
      o.where.extents = in.extents;
      write_array(o, from++->bytes.subspan(first * bytes_of(o.type), in.extents[0] * bytes_of(o.type)));
    }
    unfinished next = run_unfinished(in, op, wishes);
    for (; !pending.empty() && (pending.back().state.count <= next.state.count || first + piece >= size);
         pending.pop_back()) {
      next = merged(pending.back(), next);
    }
    pending.push_back(std::move(next));
  }
  return pending[0];
}

template <class Op, class... Range>
auto reduce_host(const device& through, const Op& op, const options& wishes, const Range&... ranges) {
  const auto with = bind_to(op, type_list<host_element_t<Range>...>{});
  return finish(internals::make<partial<typename decltype(with)::result>>(
      stream(internals::of(through), {{std::as_bytes(std::span(ranges)), scalar_of<host_element_t<Range>>}...}, with.op,
             wishes)));
}

}  // namespace detail

template <host_range Range, reduction_operator Op>
auto reduce(const device& through, const Range& data, const Op& op, const options& wishes = {}) {
  return detail::reduce_host(through, op, wishes, data);
}

/// Two ranges of one length, as `zip` would join them.
template <host_range First, host_range Second, reduction_operator Op>
auto reduce(const device& through, const First& first, const Second& second, const Op& op, const options& wishes = {}) {
  return detail::reduce_host(through, op, wishes, first, second);
}

}  // namespace wavefold
