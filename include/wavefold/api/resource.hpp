// What outlives a call: the things that a driver owns, and the end of its work.
#pragma once

#include "wavefold/core/immovable.hpp"

namespace wavefold::detail::backend {

/// Something that a driver owns. Each keeps alive what it needs, so they may be dropped in any order, even in flight.
class resource : immovable {
 public:
  virtual ~resource() = default;
};

class completion : public resource {
 public:
  virtual void wait() = 0;
  virtual bool ready() = 0;
};

}  // namespace wavefold::detail::backend
