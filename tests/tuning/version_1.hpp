// A cache file as the first release wrote it. Every later release must open it, so it never changes.
#pragma once

#include <string_view>

namespace wavefold::test {

inline constexpr std::string_view version_1_file = R"sample(wavefold-tuning 1

device backend="opencl" name="Sample \x22GPU\x22 #1" driver="Sample driver 1.0"
#family element state size origin   strategy  workgroup load flight groups traversal  tree     order divisor launches tiles
flat    4       8     huge measured hybrid    512       16   4      6      striped    unrolled first 1       1        1
rows    2       12    tiny measured workgroup 32        64   16     3      contiguous rolled   last  4       2        8
passed 0123456789abcdef
failed fedcba9876543210

# length 00000000000001ff hash 39e009cdd17e7c50
)sample";
inline constexpr std::string_view version_1_name = "tuning-c602bfb3ea2d6dfd.txt";

}  // namespace wavefold::test
