// CLBlast's dot and norm.
#include "peers/opencl_queue.hpp"
// It must see the OpenCL version that the header above picks.
#include <clblast.h>

namespace wavefold::bench {
namespace {

void check(clblast::StatusCode status) {
  if (status != clblast::StatusCode::kSuccess) {
    throw std::runtime_error("CLBlast: status " + std::to_string(static_cast<int>(status)));
  }
}

}  // namespace

peer open_clblast(const std::string& device_name) {
  return [&opencl = opencl_queue::open(device_name)](const job& work) -> std::vector<contender> {
    if (work.x.data->element_bytes() != sizeof(float)) return {};
    cl_command_queue queue = opencl.queue()();
    if (work.task == task::dot) {
      return {
          opencl.enter("CLBlast", "Dot", [=, x = opencl.upload(work.x), y = opencl.upload(work.y)](cl_mem out) mutable {
            check(clblast::Dot<float>(work.count, out, 0, x(), work.x.first, 1, y(), work.y.first, 1, &queue));
          })};
    }
    if (work.task == task::norm2) {
      return {opencl.enter("CLBlast", "Nrm2", [=, x = opencl.upload(work.x)](cl_mem out) mutable {
        check(clblast::Nrm2<float>(work.count, out, 0, x(), work.x.first, 1, &queue));
      })};
    }
    return {};
  };
}

}  // namespace wavefold::bench
