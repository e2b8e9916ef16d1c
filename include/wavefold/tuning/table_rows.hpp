// The embedded table's rows, written by `wavefold-tune --merge`. docs/tuning.md explains the columns.
#pragma once

#include <string_view>

namespace wavefold::detail::tuning {

// clang-format off
inline constexpr std::string_view table_rows[] = {
R"rows(
device
#family element state size  origin  strategy workgroup load flight groups traversal tree     order divisor launches tiles
any     4       4     large default hybrid   256       16   4      8      striped   unrolled first 1       1        1
)rows",
R"rows(
device kind="gpu" vendor="nvidia"
#family    element state size   origin  strategy workgroup load flight groups traversal tree     order divisor launches tiles
flat       4       4     medium default hybrid   256       16   4      4      striped   unrolled first 1       1        1
flat       4       4     large  default hybrid   512       16   4      4      striped   unrolled first 1       1        1
flat       4       4     huge   default hybrid   512       16   4      8      striped   unrolled first 1       1        1
short_rows 4       4     huge   default hybrid   256       16   4      256    striped   unrolled first 1       2        1
rows       4       4     huge   default hybrid   256       16   2      64     striped   unrolled first 1       2        3
rows       4       12    huge   default hybrid   256       16   4      64     striped   unrolled first 1       2        4
columns    4       4     huge   default hybrid   512       16   4      48     striped   unrolled first 1       2        2
segments   4       4     huge   default hybrid   128       32   2      128    striped   unrolled first 1       2        2
exact      4       48    huge   default hybrid   512       16   4      4      striped   unrolled first 1       2        1
exact      4       84    huge   default hybrid   512       16   2      4      striped   unrolled first 1       2        1
exact      8       276   huge   default hybrid   256       16   4      8      striped   unrolled first 1       2        1
exact      8       540   huge   default hybrid   256       16   2      8      striped   unrolled first 1       2        1
)rows",
R"rows(
device kind="gpu" vendor="amd"
#family element state size  origin  strategy workgroup load flight groups traversal tree   order divisor launches tiles
any     4       4     large default hybrid   256       16   4      8      striped   rolled first 1       1        1
)rows",
R"rows(
device kind="gpu" vendor="amd" architecture="gcn2"
#family element state size  origin    strategy      workgroup load flight groups traversal tree   order divisor launches tiles
any     4       4     large published shared_memory 256       16   4      8      striped   rolled last  4       1        1
)rows",
R"rows(
device kind="gpu" vendor="amd" architecture="gcn3"
#family element state size  origin    strategy workgroup load flight groups traversal tree   order divisor launches tiles
any     4       4     large published hybrid   256       16   4      8      striped   rolled last  1       1        1
)rows",
R"rows(
device kind="gpu" vendor="amd" architecture="rdna"
#family element state size  origin  strategy workgroup load flight groups traversal tree     order divisor launches tiles
any     4       4     large default hybrid   256       16   4      8      striped   unrolled first 1       1        1
)rows",
R"rows(
device kind="gpu" vendor="intel"
#family element state size  origin  strategy workgroup load flight groups traversal tree     order divisor launches tiles
any     4       4     large default hybrid   256       16   2      4      striped   unrolled first 1       1        1
)rows",
R"rows(
device kind="gpu" vendor="intel" architecture="gen9"
#family element state size  origin    strategy      workgroup load flight groups traversal tree     order divisor launches tiles
any     4       4     large published shared_memory 256       16   2      4      striped   unrolled first 1       1        1
)rows",
R"rows(
device kind="gpu" vendor="arm"
#family element state size  origin  strategy workgroup load flight groups traversal tree     order divisor launches tiles
any     4       4     large default hybrid   64        16   2      16     striped   unrolled first 1       2        1
)rows",
R"rows(
device kind="gpu" vendor="qualcomm"
#family element state size  origin  strategy workgroup load flight groups traversal tree     order divisor launches tiles
any     4       4     large default hybrid   128       16   2      16     striped   unrolled first 1       2        1
)rows",
R"rows(
device kind="gpu" vendor="apple"
#family element state size  origin  strategy workgroup load flight groups traversal tree     order divisor launches tiles
any     4       4     large default hybrid   256       16   4      8      striped   unrolled first 1       2        1
)rows",
R"rows(
device kind="cpu"
#family element state size  origin  strategy      workgroup load flight groups traversal  tree   order divisor launches tiles
any     4       4     large default shared_memory 1         64   4      4      contiguous rolled first 1       1        1
)rows",
R"rows(
device backend="vulkan" kind="cpu"
#family element state size  origin  strategy workgroup load flight groups traversal  tree   order divisor launches tiles
any     4       4     large default hybrid   32        16   4      4      contiguous rolled first 1       1        1
)rows",
R"rows(
device backend="vulkan" kind="cpu" driver="llvmpipe"
#family element state size   origin   strategy workgroup load flight groups traversal  tree   order divisor launches tiles
flat    4       4     tiny   measured hybrid   32        16   4      1      contiguous rolled first 1       1        1
flat    4       4     small  measured hybrid   32        16   4      4      contiguous rolled first 1       1        1
flat    4       4     medium measured hybrid   32        16   4      4      contiguous rolled first 1       1        1
)rows",
R"rows(
device backend="opencl" kind="cpu" driver="Portable Computing Language"
#family element state size   origin   strategy      workgroup load flight groups traversal  tree   order divisor launches tiles
flat    4       4     tiny   measured shared_memory 1         64   4      4      contiguous rolled first 1       1        1
flat    4       4     small  measured shared_memory 1         64   4      4      contiguous rolled first 1       1        1
flat    4       4     medium measured shared_memory 1         64   4      4      contiguous rolled first 1       1        1
flat    4       4     large  measured shared_memory 1         64   4      4      contiguous rolled first 1       1        1
)rows",
R"rows(
device backend="opencl" kind="cpu" driver="Intel(R) OpenCL"
#family element state size   origin   strategy      workgroup load flight groups traversal  tree   order divisor launches tiles
flat    4       4     tiny   measured shared_memory 1         64   4      1      contiguous rolled first 1       1        1
flat    4       4     small  measured shared_memory 1         64   4      4      contiguous rolled first 1       1        1
flat    4       4     medium measured shared_memory 1         64   4      4      contiguous rolled first 1       1        1
flat    4       4     large  measured shared_memory 1         64   4      4      contiguous rolled first 1       1        1
)rows",
R"rows(
device backend="opencl" name="NVIDIA H200"
#family    element state size   origin   strategy workgroup load flight groups traversal tree     order divisor launches tiles
flat       4       4     medium measured hybrid   256       16   4      4      striped   unrolled first 1       1        1
flat       4       4     large  measured hybrid   512       16   4      4      striped   unrolled first 1       1        1
flat       4       4     huge   measured hybrid   512       16   4      8      striped   unrolled first 1       1        1
short_rows 4       4     huge   measured hybrid   256       16   4      256    striped   unrolled first 1       2        1
rows       4       4     huge   measured hybrid   256       16   2      64     striped   unrolled first 1       2        3
rows       4       12    huge   measured hybrid   256       16   4      64     striped   unrolled first 1       2        4
columns    4       4     huge   measured hybrid   512       16   4      48     striped   unrolled first 1       2        1
segments   4       4     huge   measured hybrid   128       32   2      128    striped   unrolled first 1       2        2
exact      4       48    huge   measured hybrid   512       16   4      4      striped   unrolled first 1       2        1
exact      4       84    huge   measured hybrid   512       16   2      4      striped   unrolled first 1       2        1
exact      8       276   huge   measured hybrid   256       16   4      8      striped   unrolled first 1       2        1
exact      8       540   huge   measured hybrid   256       16   2      8      striped   unrolled first 1       2        1
)rows",
R"rows(
device backend="vulkan" name="NVIDIA H200"
#family    element state size   origin   strategy workgroup load flight groups traversal tree     order divisor launches tiles
flat       4       4     medium measured hybrid   256       16   4      4      striped   unrolled first 1       1        1
flat       4       4     large  measured hybrid   512       16   4      4      striped   unrolled first 1       1        1
flat       4       4     huge   measured hybrid   512       16   4      8      striped   unrolled first 1       1        1
short_rows 4       4     huge   measured hybrid   256       16   4      256    striped   unrolled first 1       2        1
rows       4       4     huge   measured hybrid   256       16   2      64     striped   unrolled first 1       2        3
rows       4       12    huge   measured hybrid   256       16   4      64     striped   unrolled first 1       2        4
columns    4       4     huge   measured hybrid   512       16   4      48     striped   unrolled first 1       2        2
segments   4       4     huge   measured hybrid   128       32   2      128    striped   unrolled first 1       2        2
exact      4       48    huge   measured hybrid   512       16   4      4      striped   unrolled first 1       2        1
exact      4       84    huge   measured hybrid   512       16   2      4      striped   unrolled first 1       2        1
exact      8       276   huge   measured hybrid   256       16   4      8      striped   unrolled first 1       2        1
exact      8       540   huge   measured hybrid   256       16   2      8      striped   unrolled first 1       2        1
)rows",
R"rows(
device backend="opencl" name="NVIDIA H100 80GB HBM3"
#family    element state size   origin   strategy workgroup load flight groups traversal tree     order divisor launches tiles
flat       4       4     medium measured hybrid   256       16   4      4      striped   unrolled first 1       1        1
flat       4       4     large  measured hybrid   512       16   4      4      striped   unrolled first 1       1        1
flat       4       4     huge   measured hybrid   512       16   4      8      striped   unrolled first 1       1        1
short_rows 4       4     huge   measured hybrid   256       16   4      256    striped   unrolled first 1       2        1
rows       4       4     huge   measured hybrid   256       16   2      64     striped   unrolled first 1       2        3
rows       4       12    huge   measured hybrid   256       16   4      64     striped   unrolled first 1       2        4
columns    4       4     huge   measured hybrid   512       16   4      48     striped   unrolled first 1       2        1
segments   4       4     huge   measured hybrid   128       32   2      128    striped   unrolled first 1       2        2
exact      4       48    huge   measured hybrid   512       16   4      4      striped   unrolled first 1       2        1
exact      4       84    huge   measured hybrid   512       16   2      4      striped   unrolled first 1       2        1
exact      8       276   huge   measured hybrid   256       16   4      8      striped   unrolled first 1       2        1
exact      8       540   huge   measured hybrid   256       16   2      8      striped   unrolled first 1       2        1
)rows",
R"rows(
device backend="vulkan" name="NVIDIA H100 80GB HBM3"
#family    element state size   origin   strategy workgroup load flight groups traversal tree     order divisor launches tiles
flat       4       4     medium measured hybrid   256       16   4      4      striped   unrolled first 1       1        1
flat       4       4     large  measured hybrid   512       16   4      4      striped   unrolled first 1       1        1
flat       4       4     huge   measured hybrid   512       16   4      8      striped   unrolled first 1       1        1
short_rows 4       4     huge   measured hybrid   256       16   4      256    striped   unrolled first 1       2        1
rows       4       4     huge   measured hybrid   256       16   2      64     striped   unrolled first 1       2        3
rows       4       12    huge   measured hybrid   256       16   4      64     striped   unrolled first 1       2        4
columns    4       4     huge   measured hybrid   512       16   4      48     striped   unrolled first 1       2        2
segments   4       4     huge   measured hybrid   128       32   2      128    striped   unrolled first 1       2        2
exact      4       48    huge   measured hybrid   512       16   4      4      striped   unrolled first 1       2        1
exact      4       84    huge   measured hybrid   512       16   2      4      striped   unrolled first 1       2        1
exact      8       276   huge   measured hybrid   256       16   4      8      striped   unrolled first 1       2        1
exact      8       540   huge   measured hybrid   256       16   2      8      striped   unrolled first 1       2        1
)rows",
};
// clang-format on

}  // namespace wavefold::detail::tuning
