// Checks keys against their input, and joins the two.
#pragma once

#include "wavefold/data/compose.hpp"
#include "wavefold/data/slicing.hpp"

namespace wavefold::detail {

inline grouping by_keys(const input& in, const keying_ptr& keys) {
  grouping out;
  out.keys = keys;
  if (keys->source) {
    require_same_device(*in.device, *keys->source->device, "the input and the keys");
    if (in.extents.rank() == 0) fail(errc::shape_mismatch, "keys run along axis 0, and the input has no axes");
    if (keys->source->extents != shape{in.extents[0]}) {
      fail(errc::shape_mismatch, "the keys have the shape ", keys->source->extents, ", and the input ", in.extents,
           " needs one for each entry of axis 0: ", shape{in.extents[0]});
    }
    out.reduced_axes = 1;
  }
  size_of(out.result_shape(in.extents));
  return out;
}

/// An input of one axis, with axes added so that it broadcasts along the rows of `like`.
inline input as_column(const input& of_entries, const input& like) {
  shape column = of_entries.extents;
  while (column.rank() < like.extents.rank()) column.push_back(1);
  return reshaped(of_entries, column);
}

/// The input with its entry's key as the first component of each element.
inline input with_keys(const input& in, const keying& keys) {
  return keys.source ? zipped({as_column(*keys.source, in), in}) : in;
}

}  // namespace wavefold::detail
