// The family of one result from an image: the flat kernel, walking rectangles, with settings of its own.
#pragma once

#include <bit>

#include "wavefold/algorithms/reduce/flat/family.hpp"
#include "wavefold/api/combinators.hpp"

namespace wavefold::detail {

class image_family final : public flat_family {
 public:
  constexpr image_family()
      : flat_family(kernel_family::image, {.one_result = true, .takes_tickets = true, .takes_tiles = true}) {}

  bool accepts(const iteration_space& space, const reducer* /*op*/) const override {
    return space.kept_rank() == 0 && space.crosses_image();
  }
  bool runs_on(const device_capabilities& device) const override { return device.images; }

  /// The sums of the channels of a square image.
  tuning_case case_of(u64 elements) const override {
    const u64 texels = elements / backend::texel_channels,
              height = u64{1} << std::countr_zero(std::bit_floor(texels)) / 2;
    return {.extents = {height, texels / height}, .is_image = true};
  }
  reducer_ptr tuning_operator() const override {
    return bind_to(wavefold::op::sum, type_list<float, float, float, float>{}).op;
  }
};

}  // namespace wavefold::detail
