// Between views and an API's own buffers, whichever the API.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "wavefold/core/trap_guard.hpp"
#include "wavefold/data/storage.hpp"

namespace wavefold::detail {

/// `count` elements of an application's buffer, or all that it has room for. `what` names the buffer in a message.
inline array wrapped_view(const std::shared_ptr<device_engine>& device, const std::shared_ptr<backend::memory>& whole,
                          scalar type, u64 byte_offset, std::optional<u64> count, std::string_view what) {
  const u64 size = bytes_of(type);
  if (byte_offset % size != 0) {
    fail(errc::invalid_argument, "the byte offset ", byte_offset, " is not a multiple of ", size, ", the size of ",
         traits_of(type).name);
  }
  if (byte_offset > whole->bytes || count > (whole->bytes - byte_offset) / size) {
    fail(errc::out_of_range, count.value_or(0), " elements of ", traits_of(type).name, " from byte ", byte_offset,
         " pass the end of ", what, " of ", whole->bytes, " bytes");
  }
  layout where = layout::dense(count.value_or((whole->bytes - byte_offset) / size));
  where.offset = byte_offset / size;
  return {std::make_shared<storage>(storage{device, {whole}, round_up(whole->bytes + 1, backend::binding_alignment)}),
          type, where};
}

/// The one allocation that a view lies in, for the application to have its handle.
inline const std::shared_ptr<backend::memory>& memory_of(const array& view, std::string_view what) {
  if (view.where.size() == 0) fail(errc::invalid_argument, "an empty view lies in no ", what);
  const u64 size = bytes_of(view.type);
  const std::shared_ptr<backend::memory>& part = view.data->part_at(view.where.span().first * size);
  if (part != view.data->part_at(view.where.span().last * size)) {
    fail(errc::too_large, "this view is split over several ", what, "s of ", view.data->part_bytes / size,
         " elements each; take the handle of one slice at a time");
  }
  part->is_exposed = true;
  return part;
}

}  // namespace wavefold::detail
