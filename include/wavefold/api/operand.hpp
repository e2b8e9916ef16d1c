// Where the parts of an item come from.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavefold::detail {

enum class operand_kind : std::uint8_t { buffer, iota, number };

/// The most buffers, iotas and numbers that one input may combine.
inline constexpr std::size_t max_operands = 32;

}  // namespace wavefold::detail
