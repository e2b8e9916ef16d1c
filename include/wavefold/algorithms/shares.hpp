// One process's part in a scan or a quantile of an input that several share.
#pragma once

#include "wavefold/api/shares.hpp"
#include "wavefold/data/compose.hpp"
#include "wavefold/host/state.hpp"
#include "wavefold/ops/carried.hpp"
#include "wavefold/ops/sort_key.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY void scan_after(const unfinished& earlier, const job& scan, const options& options,
                                      std::span<const array> outputs) {
  const u64 size = size_of(scan.in.extents);
  if (size == 0) return;
  const std::vector<u32>& words = earlier.state.words;
  std::vector<u64> carry(1 + (words.size() + 1) / 2);
  carry[0] = earlier.state.count;
  for (std::size_t i = 0; i < words.size(); ++i) carry[1 + i / 2] |= u64{words[i]} << i % 2 * 32;

  // A state too large for a kernel's arguments is compiled in.
  const bool is_constant = scan.in.operands.size() + 1 + carry.size() > max_operands;
  std::vector<input> members{
      scan.in, iota_input(scan.in.device, size >> 32 == 0 ? scalar::uint32 : scalar::uint64, scan.in.extents)};
  for (std::size_t i = 0; i < carry.size() && !is_constant; ++i)
    members.push_back(number_input(scalar::uint64, carry[i]));
  composer map(members);
  ir::values parts = map.parts;
  const auto index = parts.end() - static_cast<std::ptrdiff_t>(members.size() - 1);
  *index = *index == 0;
  parts.insert(index, map.take_guard().value_or(map.b.truth(true)));
  enqueue_once({scan.algorithm, make_reducer<carried_reducer>(scan.op, carry, is_constant), options},
               {map.with(parts), scan.groups, outputs});
  if (scan.groups.yields != yield::exclusive) return;

  // No element comes before the first to bring the state in.
  std::vector<result_field> fields(outputs.size());
  host::finish(*scan.op, earlier.state, fields);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    write_elements(outputs[i], 0, std::as_bytes(std::span(fields[i])).first(bytes_of(outputs[i].type)));
}

WAVEFOLD_ENGINE_ENTRY input key_digits(const input& in, scalar type, u64 prefix, u64 known, u32 shift) {
  const bool is_wide = bytes_of(type) == 8;
  const auto number = [&](u64 bits) {
    return is_wide ? number_input(scalar::uint64, bits) : number_input(scalar::uint32, static_cast<u32>(bits));
  };
  const std::array members{in, number(prefix), number(known), number_input(scalar::uint32, shift)};
  composer map(members);
  const ir::value element = map.parts[0], key = sort_key(element, type), by = map.parts[3];
  map.require(((key ^ map.parts[1]) & map.parts[2]) == 0);
  const ir::value word = is_wide ? select(by >= 32, high(key), low(key)) : key;
  const ir::value digit = word >> (by & 31) & ((1U << key_digit_bits) - 1);
  return map.with({is_floating(type) ? select(is_nan(element), 1U << key_digit_bits, digit) : digit});
}

}  // namespace wavefold::detail
