// Checks a histogram's bins, and says how its kernels are to find them.
#pragma once

#include "wavefold/families/keyed/entries.hpp"
#include "wavefold/families/keyed/even_bins.hpp"

namespace wavefold::detail {

inline keying even_keying(const input& in, scalar type, const bin_description& bins) {
  if (bins.count == 0) fail(errc::invalid_argument, "the number of bins is 0; a histogram needs at least one");
  if (!is_finite_number(bins.low) || !is_finite_number(bins.high))
    fail(errc::invalid_argument, "an end of the bins is not finite");
  if (bins.low >= bins.high) {
    fail(errc::invalid_argument, "the bins are ", bins.low == bins.high ? "empty" : "reversed",
         "; their low end must be below their high end");
  }
  require_room_for(bins.count, 8, *in.device);
  if (bins.count >= in.device->driver().capabilities().max_binding_bytes / std::max(bytes_of(type), 4U))
    fail(errc::too_large, "the edges of ", bins.count, " bins cannot fit one binding; compute keys with wf::map");
  keying out = even_bins(type, bins.count, bins.low, bins.high).on(in.device->driver());
  if (out.edges.data) out.edges.data->device = in.device;
  return out;
}

inline keying uneven_keying(const input& in, scalar type, const array& edges) {
  require_same_device(*in.device, *device_of(edges), "the input and the edges of the bins");
  if (edges.where.extents.rank() != 1 || edges.where.size() < 2) {
    fail(errc::shape_mismatch, "the edges of the bins have the shape ", edges.where.extents,
         "; k bins need one axis of k + 1, and k is at least 1");
  }
  if (compared_as(type, edges.type) == scalar::float64 && !in.device->capabilities().float64) {
    fail(errc::unsupported, in.device->info().id, " has no double, which comparing ", traits_of(type).name,
         " with edges of ", traits_of(edges.type).name, " takes; give the edges the elements' type");
  }
  return {edges.where.size() - 1, {key_method::search, type, edges.type}, {}, edges};
}

WAVEFOLD_ENGINE_ENTRY keying_ptr keying_of(const input& in, scalar type, const bin_description& bins) {
  return std::make_shared<const keying>(bins.edges ? uneven_keying(in, type, *bins.edges)
                                                   : even_keying(in, type, bins));
}

WAVEFOLD_ENGINE_ENTRY void require_sorted_edges(const bin_description& bins) {
  if (!bins.edges) return;
  const scalar type = bins.edges->type, compared = compared_as(type, type);
  std::vector<std::byte> bytes(static_cast<std::size_t>(bins.edges->where.size()) * bytes_of(type));
  read_elements(*bins.edges, 0, bytes);
  const std::vector<u64> codes = order_codes(bytes, type, compared);
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const ir::type held = ir::type_of(compared);
    const u64 zero = ir::sign_bit(held);
    if (is_floating(type) && std::max(codes[i], zero) - std::min(codes[i], zero) >= ir::infinity_bits(held))
      fail(errc::invalid_argument, "edge ", i, " of the bins is not finite");
    if (i != 0 && codes[i] < codes[i - 1])
      fail(errc::invalid_argument, "the bins are reversed at edge ", i, "; give the edges in rising order");
  }
  if (codes.front() == codes.back()) fail(errc::invalid_argument, "the bins are empty: all their edges are equal");
}

}  // namespace wavefold::detail
