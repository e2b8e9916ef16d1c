// Boost.Compute's reduce.
#include "peers/opencl_queue.hpp"
// They must see the OpenCL version that the header above picks.
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>

namespace wavefold::bench {

peer open_boost_compute(const std::string& device_name) {
  namespace compute = boost::compute;
  return [&opencl = opencl_queue::open(device_name)](const job& work) -> std::vector<contender> {
    if (work.task != task::sum || work.x.data->element_bytes() != sizeof(float)) return {};
    const auto reduce = [work, queue = compute::command_queue(opencl.queue()()),
                         x = compute::buffer(opencl.upload(work.x)())](auto result) mutable {
      compute::reduce(compute::make_buffer_iterator<float>(x, work.x.first),
                      compute::make_buffer_iterator<float>(x, work.x.first + work.count), result, queue);
    };
    contender entry = opencl.enter("Boost.Compute", "reduce", [call = reduce](cl_mem out) mutable {
      const compute::buffer result(out);
      call(compute::make_buffer_iterator<float>(result));
    });
    entry.to_host = [call = reduce]() mutable {
      float value = 0;
      call(&value);
      return std::vector{to_field(std::vector{value})};
    };
    return {entry};
  };
}

}  // namespace wavefold::bench
