// Makes an input of an image, whichever API it belongs to.
#pragma once

#include <memory>

#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/data/storage.hpp"

namespace wavefold::detail {

struct readable_image {
  std::shared_ptr<backend::memory> texels;
  scalar component;  ///< What a fetch gives.
  u32 width, height;
};

inline operand operand_of(const std::shared_ptr<device_engine>& device, const readable_image& image) {
  const u64 pitch = image.texels->pitch;
  if (pitch * image.height > image_kind::most_texels) {
    fail(errc::too_large, "an image of ", image.width, " x ", image.height, " has too many texels; the most is ",
         image_kind::most_texels);
  }
  auto data = std::make_shared<storage>(storage{device, {image.texels}, pitch * image.height * backend::texel_bytes});
  return {{std::move(data), image.component, {0, {image.height, image.width}, {pitch, 1}}}, &image_operand};
}

/// Both APIs leave a fetch in another type than the format's undefined.
inline input image_input(const std::shared_ptr<device_engine>& device, const readable_image& image, scalar wanted) {
  if (wanted != image.component) {
    const std::string_view given = traits_of(image.component).name;
    fail(errc::invalid_argument, "the image's format is read as ", given, ", not as ", traits_of(wanted).name,
         "; call wrap_image<", given, '>');
  }
  return {device, {image.height, image.width}, {operand_of(device, image)}, nullptr};
}

}  // namespace wavefold::detail
