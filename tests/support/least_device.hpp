// A device cut down until small inputs pass its bindings and allocations.
#pragma once

#include "support/devices.hpp"

namespace wavefold::test {

inline device with_least_limits(const device& real) {
  return open(
      real.info().id,
      {.disable = "subgroups,int64",
       .limits = {
           .workgroup_size = 16, .shared_bytes = 2048, .buffers = 5, .binding_bytes = 2048, .allocation_bytes = 4096}});
}

}  // namespace wavefold::test
