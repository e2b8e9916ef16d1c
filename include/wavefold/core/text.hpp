// Joins text and numbers, for messages, keys and generated code.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "wavefold/core/attributes.hpp"

namespace wavefold::detail {

inline void append(std::string& out, std::string_view piece) { out += piece; }
inline void append(std::string& out, char piece) { out += piece; }
template <std::integral T>
void append(std::string& out, T number) {
  out += std::to_string(number);
}

/// Anything that `append` takes. Erasing the type keeps the hundreds of messages from each compiling its own joining.
struct piece {
  piece(const char* literal)
      : item(literal), add([](std::string& out, const void* p) { out += static_cast<const char*>(p); }) {}
  template <class T>
  requires(!std::is_convertible_v<const T&, const char*>) piece(const T& any)
      : item(&any), add([](std::string& out, const void* p) { append(out, *static_cast<const T*>(p)); }) {}

  const void* item;
  void (*add)(std::string&, const void*);
};

WAVEFOLD_OUT_OF_LINE inline std::string joined(std::initializer_list<piece> pieces) {
  std::string out;
  for (const piece& p : pieces) p.add(out, p.item);
  return out;
}

/// Joins strings and integers. Unlike a stream, it ignores the locale.
template <class... Pieces>
std::string text(const Pieces&... pieces) {
  return joined({pieces...});
}

/// Only the lowest digits, as many as are asked for.
inline std::string hexadecimal(std::uint64_t number, std::size_t digits = 16) {
  std::string out(digits, '0');
  for (; digits-- > 0; number >>= 4) out[digits] = "0123456789abcdef"[number & 15];
  return out;
}

}  // namespace wavefold::detail
