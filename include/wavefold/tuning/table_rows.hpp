// The embedded table's rows, written by `wavefold-tune --merge`. docs/tuning.md explains the keys.
#pragma once

#include <string_view>

namespace wavefold::detail::tuning {

// clang-format off
inline constexpr std::string_view table_rows[] = {
R"rows(
device
device kind="gpu" vendor="amd" architecture="rdna"
any element=4 state=4 size=large origin=default strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8
device backend="opencl" kind="cpu" driver="Intel(R) OpenCL"
flat element=4 state=4 size=tiny origin=measured strategy=shared_memory workgroup_size=1 load_bytes=64 loads_in_flight=4 groups_per_unit=1 traversal=contiguous unrolled_tree=0
device backend="opencl" kind="cpu" driver="Intel(R) OpenCL"
device backend="opencl" kind="cpu" driver="Portable Computing Language"
flat element=4 state=4 size=large origin=measured strategy=shared_memory workgroup_size=1 load_bytes=64 loads_in_flight=4 groups_per_unit=4 traversal=contiguous unrolled_tree=0
flat element=4 state=4 size=medium origin=measured strategy=shared_memory workgroup_size=1 load_bytes=64 loads_in_flight=4 groups_per_unit=4 traversal=contiguous unrolled_tree=0
flat element=4 state=4 size=small origin=measured strategy=shared_memory workgroup_size=1 load_bytes=64 loads_in_flight=4 groups_per_unit=4 traversal=contiguous unrolled_tree=0
device backend="opencl" kind="cpu" driver="Portable Computing Language"
flat element=4 state=4 size=tiny origin=measured strategy=shared_memory workgroup_size=1 load_bytes=64 loads_in_flight=4 groups_per_unit=4 traversal=contiguous unrolled_tree=0
device backend="opencl" name="NVIDIA H100 80GB HBM3"
indexed_store element=4 state=4 size=huge origin=measured strategy=shared_memory workgroup_size=1024 load_bytes=4 loads_in_flight=4 groups_per_unit=64 traversal=contiguous single_launch=0
indexed_store element=4 state=4 size=large origin=measured strategy=shared_memory workgroup_size=128 load_bytes=4 loads_in_flight=4 groups_per_unit=16 single_launch=0
indexed_store element=4 state=4 size=medium origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=4 groups_per_unit=8 single_launch=0
indexed_store element=4 state=4 size=small origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=4 groups_per_unit=8 single_launch=0
indexed_store element=4 state=4 size=tiny origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=4 groups_per_unit=8 single_launch=0
map_along element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=4 groups_per_unit=4096 single_launch=0
map_along element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=4 groups_per_unit=4096 single_launch=0
map_along element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=4 groups_per_unit=4096 single_launch=0
map_along element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=4 groups_per_unit=4096 single_launch=0
ordered element=4 state=8 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=64 single_launch=0
ordered element=4 state=8 size=small origin=measured strategy=hybrid workgroup_size=512 load_bytes=32 loads_in_flight=4 groups_per_unit=16 single_launch=0 tiles_per_lane=32
search element=8 state=4 size=large origin=measured strategy=shared_memory workgroup_size=512 load_bytes=4 loads_in_flight=4 groups_per_unit=16 single_launch=0
search element=8 state=4 size=medium origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=64 single_launch=0
segmented_scan element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=32 single_launch=0 tiles_per_lane=4
select element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=6 single_launch=0
select element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=6 single_launch=0 tiles_per_lane=32
select element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=2 single_launch=0
short_scan element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=32 traversal=contiguous single_launch=0
short_scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=1 groups_per_unit=64 single_launch=0
short_scan element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=1 groups_per_unit=64 single_launch=0
short_select element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=64 single_launch=0
short_select element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=64 traversal=contiguous single_launch=0
short_sort element=4 state=4 size=large origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=256 single_launch=0
short_sort element=4 state=4 size=small origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=256 single_launch=0
tally element=4 state=24 size=huge origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=2 groups_per_unit=1 single_launch=0
windows element=4 state=4 size=medium origin=measured strategy=shared_memory workgroup_size=128 load_bytes=4 loads_in_flight=1 groups_per_unit=32 single_launch=0
windows element=4 state=4 size=small origin=measured strategy=shared_memory workgroup_size=128 load_bytes=4 loads_in_flight=1 groups_per_unit=8 single_launch=0
windows element=4 state=4 size=tiny origin=measured strategy=shared_memory workgroup_size=128 load_bytes=4 loads_in_flight=1 groups_per_unit=128 single_launch=0
device backend="opencl" name="NVIDIA H100 80GB HBM3"
device backend="opencl" name="NVIDIA H200"
columns element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=48
compaction element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=32 loads_in_flight=2 groups_per_unit=4 single_launch=0
image element=16 state=16 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=2
ordered element=4 state=8 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
ordered element=4 state=8 size=medium origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0
ordered element=4 state=8 size=tiny origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0
ordered_segments element=4 state=8 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0
ordered_segments element=4 state=8 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
ordered_segments element=4 state=8 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
ordered_segments element=4 state=8 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
partition element=4 state=12 size=medium origin=measured strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
partition element=4 state=12 size=small origin=measured strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
partition element=4 state=12 size=tiny origin=measured strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
segmented_scan element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=32 single_launch=0
select element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
select element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
tally element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=2 groups_per_unit=2 single_launch=0
tally element=4 state=8 size=huge origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=2 groups_per_unit=2 single_launch=0
device backend="opencl" name="NVIDIA H100 80GB HBM3"
device backend="opencl" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H200"
axis_scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=8 single_launch=0
axis_scan element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=8 single_launch=0
partition element=4 state=12 size=large origin=measured strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
device backend="opencl" name="NVIDIA H100 80GB HBM3"
device backend="opencl" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H100 80GB HBM3"
axis_scan element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=64 single_launch=0
axis_scan element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=8 single_launch=0
axis_scan element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=8 single_launch=0
scan element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
short_scan element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=256 single_launch=0
device backend="opencl" name="NVIDIA H100 80GB HBM3"
device backend="opencl" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H100 80GB HBM3"
device kind="gpu" vendor="nvidia"
compaction element=4 state=12 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=64 loads_in_flight=1 groups_per_unit=32 single_launch=0
compaction element=4 state=12 size=large origin=default strategy=hybrid workgroup_size=128 load_bytes=64 loads_in_flight=1 groups_per_unit=32 single_launch=0
compaction element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=32 loads_in_flight=4 groups_per_unit=16
exact element=4 state=48 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
exact element=4 state=84 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=2 groups_per_unit=4 single_launch=0
exact element=8 state=276 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
exact element=8 state=540 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=8 single_launch=0
flat element=4 state=24 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=2
flat element=4 state=24 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=2
flat element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=8
flat element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=4
flat element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=4
image element=16 state=96 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=16 groups_per_unit=5
rows element=4 state=12 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=64 tiles_per_lane=4
rows element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=64 tiles_per_lane=3
rows element=4 state=48 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=4 groups_per_unit=64 tiles_per_lane=8
scan element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=8 groups_per_unit=4
scan element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=2
segments element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=32 loads_in_flight=2 groups_per_unit=128 single_launch=0 tiles_per_lane=2
short_rows element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=256 single_launch=0
short_scan element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=256 single_launch=0
store element=1 state=4 size=huge origin=measured strategy=shared_memory workgroup_size=512 load_bytes=16 loads_in_flight=2 groups_per_unit=4096 single_launch=0
store element=4 state=4 size=huge origin=measured strategy=shared_memory workgroup_size=512 load_bytes=16 loads_in_flight=2 groups_per_unit=4096 single_launch=0
tally element=1 state=8 size=huge origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=4 groups_per_unit=1 single_launch=0
device backend="opencl" name="NVIDIA H100 80GB HBM3"
device backend="opencl" name="NVIDIA H200"
device kind="gpu" vendor="nvidia"
columns element=4 state=24 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=48
partition element=4 state=12 size=huge origin=measured strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
scan element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
)rows",
R"rows(
device backend="opencl" name="NVIDIA H100 80GB HBM3"
device backend="vulkan" name="NVIDIA H100 80GB HBM3"
flat element=4 state=24 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=4
map_along element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=4 groups_per_unit=4096 single_launch=0
search element=8 state=4 size=huge origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=4 groups_per_unit=64 single_launch=0
search element=8 state=4 size=small origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=64 single_launch=0
search element=8 state=4 size=tiny origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=64 single_launch=0
segmented_scan element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=16 single_launch=0
segmented_scan element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=8 single_launch=0
short_select element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
short_select element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
short_select element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
short_sort element=4 state=4 size=medium origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=256 single_launch=0
short_sort element=4 state=4 size=tiny origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=256 single_launch=0
sort element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
sort element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
sort element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
store element=2 state=4 size=huge origin=measured strategy=shared_memory workgroup_size=512 load_bytes=16 loads_in_flight=2 groups_per_unit=4096 single_launch=0
windows element=4 state=4 size=huge origin=measured strategy=shared_memory workgroup_size=64 load_bytes=4 loads_in_flight=1 groups_per_unit=64 single_launch=0
windows element=4 state=4 size=large origin=measured strategy=shared_memory workgroup_size=64 load_bytes=4 loads_in_flight=1 groups_per_unit=64 single_launch=0
device backend="opencl" name="NVIDIA H100 80GB HBM3"
device backend="vulkan" name="NVIDIA H100 80GB HBM3"
device kind="gpu" vendor="nvidia"
rows element=2 state=24 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=4 groups_per_unit=64 tiles_per_lane=4
rows element=4 state=24 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=64 tiles_per_lane=4
short_sort element=4 state=4 size=huge origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=256 single_launch=0
device backend="opencl" name="NVIDIA H100 80GB HBM3"
device backend="vulkan" name="NVIDIA H200"
ordered_segments element=4 state=8 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=64 single_launch=0
segmented_scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=32 single_launch=0
device backend="opencl" name="NVIDIA H200"
columns element=4 state=48 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=8 groups_per_unit=48
ordered element=4 state=8 size=small origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0 tiles_per_lane=32
ordered_segments element=4 state=8 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0 tiles_per_lane=2
segmented_scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=64 load_bytes=16 loads_in_flight=2 groups_per_unit=64 single_launch=0
segmented_scan element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=32 single_launch=0 tiles_per_lane=16
select element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0 tiles_per_lane=32
select element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
short_scan element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=4 single_launch=0
short_select element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=32 single_launch=0
device backend="opencl" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H200"
ordered element=4 state=8 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
rows element=4 state=24 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=4 groups_per_unit=64 tiles_per_lane=4
segmented_scan element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=32 single_launch=0
short_scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=256 single_launch=0
short_select element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=4 groups_per_unit=64 single_launch=0
short_select element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
short_select element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
short_select element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
store element=2 state=4 size=huge origin=measured strategy=shared_memory workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=64 single_launch=0
device backend="opencl" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H100 80GB HBM3"
select element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0
short_scan element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=256 single_launch=0
device backend="opencl" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H200"
device kind="gpu" vendor="nvidia"
flat element=4 state=24 size=huge origin=default strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=4
segmented_scan element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=32 single_launch=0
device backend="vulkan" kind="cpu"
any element=4 state=4 size=large origin=default strategy=hybrid workgroup_size=32 load_bytes=16 loads_in_flight=4 groups_per_unit=4 traversal=contiguous unrolled_tree=0
device backend="vulkan" kind="cpu" driver="llvmpipe"
flat element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=32 load_bytes=16 loads_in_flight=4 groups_per_unit=4 traversal=contiguous unrolled_tree=0
flat element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=32 load_bytes=16 loads_in_flight=4 groups_per_unit=4 traversal=contiguous unrolled_tree=0
flat element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=32 load_bytes=16 loads_in_flight=4 groups_per_unit=1 traversal=contiguous unrolled_tree=0
device backend="vulkan" name="NVIDIA H100 80GB HBM3"
axis_scan element=4 state=4 size=small origin=measured strategy=workgroup workgroup_size=32 load_bytes=32 loads_in_flight=8 groups_per_unit=64 single_launch=0
axis_scan element=4 state=4 size=tiny origin=measured strategy=workgroup workgroup_size=32 load_bytes=32 loads_in_flight=8 groups_per_unit=64 single_launch=0
columns element=4 state=24 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=48 single_launch=0
compaction element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=32 loads_in_flight=2 groups_per_unit=3 single_launch=0
indexed_store element=4 state=4 size=huge origin=measured strategy=shared_memory workgroup_size=512 load_bytes=4 loads_in_flight=2 groups_per_unit=64 traversal=contiguous single_launch=0
indexed_store element=4 state=4 size=large origin=measured strategy=shared_memory workgroup_size=128 load_bytes=4 loads_in_flight=2 groups_per_unit=64 traversal=contiguous single_launch=0
indexed_store element=4 state=4 size=medium origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=2 groups_per_unit=8 traversal=contiguous single_launch=0
indexed_store element=4 state=4 size=small origin=measured strategy=shared_memory workgroup_size=512 load_bytes=4 loads_in_flight=1 groups_per_unit=4 single_launch=0
indexed_store element=4 state=4 size=tiny origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=2 groups_per_unit=8 single_launch=0
ordered element=4 state=8 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=32 loads_in_flight=2 groups_per_unit=64 single_launch=0
ordered element=4 state=8 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=32 loads_in_flight=2 groups_per_unit=8 single_launch=0
ordered element=4 state=8 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=32 loads_in_flight=2 groups_per_unit=32 single_launch=0
ordered element=4 state=8 size=small origin=measured strategy=hybrid workgroup_size=128 load_bytes=32 loads_in_flight=2 groups_per_unit=32 traversal=contiguous single_launch=0
ordered element=4 state=8 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=32 loads_in_flight=2 groups_per_unit=32 single_launch=0
ordered_segments element=4 state=8 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=2 groups_per_unit=64 single_launch=0 tiles_per_lane=2
ordered_segments element=4 state=8 size=large origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=3 single_launch=0
ordered_segments element=4 state=8 size=medium origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=2 groups_per_unit=4 single_launch=0 tiles_per_lane=2
ordered_segments element=4 state=8 size=small origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=1 groups_per_unit=16 single_launch=0
ordered_segments element=4 state=8 size=tiny origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=1 groups_per_unit=8 traversal=contiguous single_launch=0
partition element=4 state=12 size=large origin=measured strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=2 single_launch=0
partition element=4 state=12 size=medium origin=measured strategy=shared_memory workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=16 single_launch=0
partition element=4 state=12 size=small origin=measured strategy=shared_memory workgroup_size=32 load_bytes=16 loads_in_flight=2 groups_per_unit=64 single_launch=0
scan element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
search element=8 state=4 size=large origin=measured strategy=shared_memory workgroup_size=512 load_bytes=4 loads_in_flight=4 groups_per_unit=32 single_launch=0
search element=8 state=4 size=medium origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=64 traversal=contiguous single_launch=0
segmented_scan element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=6 single_launch=0
segmented_scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=1 groups_per_unit=32 single_launch=0
segmented_scan element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=2 groups_per_unit=8 single_launch=0 tiles_per_lane=16
select element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
select element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=2 single_launch=0
short_scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=64 single_launch=0
short_select element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=64 single_launch=0
short_select element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
short_sort element=4 state=4 size=large origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=32 single_launch=0
short_sort element=4 state=4 size=small origin=measured strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=256 traversal=contiguous single_launch=0
sort element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=3 single_launch=0
sort element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=2 single_launch=0
windows element=4 state=4 size=medium origin=measured strategy=shared_memory workgroup_size=64 load_bytes=4 loads_in_flight=1 groups_per_unit=64 single_launch=0
windows element=4 state=4 size=small origin=measured strategy=shared_memory workgroup_size=128 load_bytes=4 loads_in_flight=1 groups_per_unit=128 single_launch=0
windows element=4 state=4 size=tiny origin=measured strategy=shared_memory workgroup_size=64 load_bytes=4 loads_in_flight=1 groups_per_unit=64 single_launch=0
)rows",
R"rows(
device backend="vulkan" name="NVIDIA H200"
columns element=4 state=24 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=8 loads_in_flight=8 groups_per_unit=48 single_launch=0
columns element=4 state=48 size=huge origin=measured strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=8 groups_per_unit=48 single_launch=0
compaction element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=3 single_launch=0
ordered element=4 state=8 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=8 single_launch=0
ordered element=4 state=8 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
ordered element=4 state=8 size=small origin=measured strategy=workgroup workgroup_size=32 load_bytes=16 loads_in_flight=4 groups_per_unit=64 single_launch=0
ordered element=4 state=8 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
ordered_segments element=4 state=8 size=large origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
ordered_segments element=4 state=8 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 traversal=contiguous single_launch=0
ordered_segments element=4 state=8 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=8 single_launch=0
ordered_segments element=4 state=8 size=tiny origin=measured strategy=hybrid workgroup_size=512 load_bytes=8 loads_in_flight=4 groups_per_unit=4 single_launch=0
partition element=4 state=12 size=huge origin=measured strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=6 single_launch=0
partition element=4 state=12 size=medium origin=measured strategy=shared_memory workgroup_size=128 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0
partition element=4 state=12 size=small origin=measured strategy=shared_memory workgroup_size=128 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0
scan element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=4 single_launch=0
scan element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=4 single_launch=0
segmented_scan element=4 state=4 size=medium origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=2 single_launch=0
segmented_scan element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=16 single_launch=0 tiles_per_lane=16
select element=4 state=4 size=large origin=measured strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
select element=4 state=4 size=medium origin=measured strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=1 single_launch=0
short_select element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
device backend="vulkan" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H100 80GB HBM3"
columns element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=48 single_launch=0 tiles_per_lane=2
image element=16 state=16 size=huge origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=3
partition element=4 state=12 size=tiny origin=measured strategy=shared_memory workgroup_size=128 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0
select element=4 state=4 size=small origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=8 single_launch=0
select element=4 state=4 size=tiny origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=8 single_launch=0
short_scan element=4 state=4 size=large origin=measured strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=256 single_launch=0
device backend="vulkan" name="NVIDIA H200"
device backend="vulkan" name="NVIDIA H100 80GB HBM3"
device kind="gpu" vendor="nvidia"
tally element=4 state=4 size=huge origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=2 groups_per_unit=1 single_launch=0
tally element=4 state=8 size=huge origin=measured strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=2 groups_per_unit=1 single_launch=0
device kind="cpu"
any element=4 state=4 size=large origin=default strategy=shared_memory workgroup_size=1 load_bytes=64 loads_in_flight=4 groups_per_unit=4 traversal=contiguous unrolled_tree=0
device kind="gpu" vendor="amd"
any element=4 state=4 size=large origin=default strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 unrolled_tree=0
device kind="gpu" vendor="amd" architecture="gcn2"
any element=4 state=4 size=large origin=published strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 unrolled_tree=0 order=subgroup_last shuffle_divisor=4
device kind="gpu" vendor="amd" architecture="gcn3"
any element=4 state=4 size=large origin=published strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 unrolled_tree=0 order=subgroup_last
device kind="gpu" vendor="apple"
any element=4 state=4 size=large origin=default strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
device kind="gpu" vendor="arm"
any element=4 state=4 size=large origin=default strategy=hybrid workgroup_size=64 load_bytes=16 loads_in_flight=2 groups_per_unit=16 single_launch=0
device kind="gpu" vendor="intel"
any element=4 state=20 size=large origin=default strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=4
any element=4 state=4 size=large origin=default strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=4
device kind="gpu" vendor="intel" architecture="gen9"
any element=4 state=4 size=large origin=published strategy=shared_memory workgroup_size=256 load_bytes=16 loads_in_flight=2 groups_per_unit=4
device kind="gpu" vendor="nvidia"
axis_scan element=4 state=4 size=huge origin=default strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=8 single_launch=0
columns element=4 state=4 size=huge origin=default strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=48 tiles_per_lane=2
compaction element=4 state=4 size=large origin=default strategy=hybrid workgroup_size=256 load_bytes=32 loads_in_flight=2 groups_per_unit=32 single_launch=0
image element=16 state=16 size=huge origin=default strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=8 groups_per_unit=8
map_along element=4 state=4 size=huge origin=default strategy=hybrid workgroup_size=1024 load_bytes=16 loads_in_flight=4 groups_per_unit=4096
ordered element=4 state=8 size=huge origin=default strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=16 single_launch=0
search element=4 state=4 size=huge origin=default strategy=shared_memory workgroup_size=256 load_bytes=4 loads_in_flight=1 groups_per_unit=64 single_launch=0
select element=4 state=4 size=huge origin=default strategy=hybrid workgroup_size=256 load_bytes=16 loads_in_flight=4 groups_per_unit=8 single_launch=0
short_select element=4 state=4 size=huge origin=default strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=32 single_launch=0
sort element=4 state=4 size=huge origin=default strategy=hybrid workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=4 single_launch=0
store element=2 state=4 size=huge origin=default strategy=shared_memory workgroup_size=512 load_bytes=16 loads_in_flight=4 groups_per_unit=128 single_launch=0
windows element=4 state=4 size=huge origin=default strategy=shared_memory workgroup_size=128 load_bytes=4 loads_in_flight=1 groups_per_unit=128 single_launch=0
device kind="gpu" vendor="qualcomm"
any element=4 state=4 size=large origin=default strategy=hybrid workgroup_size=128 load_bytes=16 loads_in_flight=2 groups_per_unit=16 single_launch=0
)rows",
};
// clang-format on

}  // namespace wavefold::detail::tuning
