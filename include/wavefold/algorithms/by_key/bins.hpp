// Validates a histogram's bins, and chooses how kernels find an element's bin.
#pragma once

#include "wavefold/algorithms/by_key/even_bins.hpp"
#include "wavefold/algorithms/by_key/keyed_reducer.hpp"
#include "wavefold/core/lru_cache.hpp"

namespace wavefold::detail {

inline even_spacing spacing_of(const bin_description& bins) {
  return {bins.count, exact_number::of(bins.low.type, bins.low.bits), exact_number::of(bins.high.type, bins.high.bits)};
}

inline keying even_keying(const input& in, scalar type, const even_spacing& bins) {
  if (bins.count == 0) fail(errc::invalid_argument, "the number of bins is 0; a histogram needs at least one");
  if (!is_finite_number(bins.low.base) || !is_finite_number(bins.high.base))
    fail(errc::invalid_argument, "an end of the bins is not finite");
  if (bins.low > bins.high)
    fail(errc::invalid_argument, "the bins are reversed; their low end must not be above their high end");
  require_room_for(bins.count, 8, *in.device);
  const device_capabilities& limits = in.device->driver().capabilities();
  if (bins.count >= std::min(limits.max_binding_bytes, limits.max_allocation_bytes) / std::max(bytes_of(type), 4U))
    fail(errc::too_large, "the edges of ", bins.count, " bins cannot fit one binding; compute keys with wf::map");
  return even_bins(type, bins).on(in.device->driver());
}

/// Making the edges and their table takes longer than a small histogram does, so the device keeps the latest.
inline keying remembered_keying(const input& in, scalar type, const bin_description& bins) {
  constexpr u64 most_remembered = 1 << 18;
  const std::string key = text(static_cast<char>(type), static_cast<char>(bins.low.type),
                               static_cast<char>(bins.high.type), bins.count, ' ', bins.low.bits, ' ', bins.high.bits);
  keying_ptr known = in.device->known_bins().find(key);
  if (!known) {
    known = std::make_shared<const keying>(even_keying(in, type, spacing_of(bins)));
    if (bins.count <= most_remembered) in.device->known_bins().add(key, known);
  }
  keying out = *known;
  if (out.edges.data) (out.edges.data = std::make_shared<storage>(*out.edges.data))->device = in.device;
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
  const trap_guard masked;
  return std::make_shared<const keying>(bins.edges ? uneven_keying(in, type, *bins.edges)
                                                   : remembered_keying(in, type, bins));
}

inline std::vector<exact_number> numbers_in(const array& edges) {
  const std::size_t size = bytes_of(edges.type);
  std::vector<std::byte> bytes(static_cast<std::size_t>(edges.where.size()) * size);
  read_elements(edges, 0, bytes);
  std::vector<exact_number> out;
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    u64 bits = 0;
    std::memcpy(&bits, &bytes[at], size);
    out.push_back(exact_number::of(edges.type, bits));
  }
  return out;
}

WAVEFOLD_ENGINE_ENTRY void require_sorted_edges(const bin_description& bins) {
  if (!bins.edges) return;
  refuse_in_capture("histogram, which reads edges in a view to check them,",
                    "use wf::plan(input, bins), which does not");
  const trap_guard masked;
  const std::vector<exact_number> edges = numbers_in(*bins.edges);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (edges[i].is_nan()) fail(errc::invalid_argument, "edge ", i, " of the bins is NaN");
    if (i != 0 && edges[i] < edges[i - 1])
      fail(errc::invalid_argument, "the bins are reversed at edge ", i, "; give the edges in rising order");
  }
}

WAVEFOLD_ENGINE_ENTRY std::string edges_as_key(const bin_description& bins) {
  const trap_guard masked;
  std::vector<exact_number> edges;
  if (bins.edges) {
    edges = numbers_in(*bins.edges);
  } else {
    const even_spacing even = spacing_of(bins);
    edges.push_back(even.low);
    for (u64 i = 1; i < even.count; ++i) edges.push_back({even.edge(i)});
    edges.push_back(even.high);
  }
  return {reinterpret_cast<const char*>(edges.data()), edges.size() * sizeof(exact_number)};
}

}  // namespace wavefold::detail
