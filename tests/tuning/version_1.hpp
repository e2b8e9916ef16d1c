// Tuning files of format 1. Every later release must open them, so they never change.
#pragma once

#include <string_view>

namespace wavefold::test {

/// A cache that has every kind of line, and a name that needs escapes.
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

/// What release 1.0 left in its cache folder after `tune()` and a sum on lavapipe, and what it then exported.
inline constexpr std::string_view released_cache_name = "tuning-5b3b9ccda7c90d96.txt";
inline constexpr std::string_view released_cache = R"sample(wavefold-tuning 1

device backend="vulkan" name="llvmpipe (LLVM 15.0.6, 256 bits)" driver="llvmpipe Mesa 22.3.6 (LLVM 15.0.6)"
#family    element state size   origin   strategy workgroup load flight groups traversal  tree   order divisor launches tiles
flat       4       4     tiny   measured hybrid   32        16   4      1      contiguous rolled first 1       1        1
flat       4       4     small  measured hybrid   32        16   4      4      contiguous rolled first 1       1        1
flat       4       4     medium measured hybrid   32        16   4      4      contiguous rolled first 1       1        1
short_rows 4       4     tiny   measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
short_rows 4       4     small  measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
short_rows 4       4     medium measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
rows       4       4     tiny   measured hybrid   32        16   4      4      contiguous rolled first 1       2        64
rows       4       4     small  measured hybrid   32        16   4      4      contiguous rolled first 1       2        64
rows       4       4     medium measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
columns    4       4     tiny   measured hybrid   32        16   4      1      contiguous rolled first 1       2        1
columns    4       4     small  measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
columns    4       4     medium measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
segments   4       4     tiny   measured hybrid   32        16   4      1      contiguous rolled first 1       2        1
segments   4       4     small  measured hybrid   32        16   4      1      contiguous rolled first 1       2        1
exact      4       48    tiny   measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
passed 858662c8009c7527
passed db843986aaacd8f7
passed 96740d6ba0db94b1
passed 079e1b12abf7b882
passed 6b088595e6e75437
passed 9d41a841dafff008

# length 00000000000008b5 hash 6e21f881ce1bf92b
)sample";
inline constexpr std::string_view released_export = R"sample(wavefold-tuning 1

device backend="vulkan" name="llvmpipe (LLVM 15.0.6, 256 bits)"
#family    element state size   origin   strategy workgroup load flight groups traversal  tree   order divisor launches tiles
flat       4       4     tiny   measured hybrid   32        16   4      1      contiguous rolled first 1       1        1
flat       4       4     small  measured hybrid   32        16   4      4      contiguous rolled first 1       1        1
flat       4       4     medium measured hybrid   32        16   4      4      contiguous rolled first 1       1        1
short_rows 4       4     tiny   measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
short_rows 4       4     small  measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
short_rows 4       4     medium measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
rows       4       4     tiny   measured hybrid   32        16   4      4      contiguous rolled first 1       2        64
rows       4       4     small  measured hybrid   32        16   4      4      contiguous rolled first 1       2        64
rows       4       4     medium measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
columns    4       4     tiny   measured hybrid   32        16   4      1      contiguous rolled first 1       2        1
columns    4       4     small  measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
columns    4       4     medium measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
segments   4       4     tiny   measured hybrid   32        16   4      1      contiguous rolled first 1       2        1
segments   4       4     small  measured hybrid   32        16   4      1      contiguous rolled first 1       2        1
exact      4       48    tiny   measured hybrid   32        16   4      4      contiguous rolled first 1       2        1
)sample";

}  // namespace wavefold::test
