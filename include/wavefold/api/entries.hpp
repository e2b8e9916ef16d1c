// What the templates ask for on the way to the engine: views, copies, inputs, groupings and partial results. Each is
// defined in the file that its heading names.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "wavefold/api/engine.hpp"

namespace wavefold::detail {

// data/slicing.hpp
/// A negative axis counts from the last.
WAVEFOLD_ENGINE_ENTRY layout sliced(layout from, u64 first, u64 count, i64 step, i64 axis = 0);
WAVEFOLD_ENGINE_ENTRY layout permuted(const layout& from, const per_axis<i64>& order);
WAVEFOLD_ENGINE_ENTRY array retyped(array from, scalar type);
WAVEFOLD_ENGINE_ENTRY layout reshaped(const layout& from, const shape& extents);
/// The elements that `wanted` picks, by their row-major index, from a view that is evenly stepped.
WAVEFOLD_ENGINE_ENTRY layout strided(const layout& from, layout wanted);
WAVEFOLD_ENGINE_ENTRY input sliced(input from, u64 first, u64 count, i64 step, i64 axis = 0);
WAVEFOLD_ENGINE_ENTRY input permuted(input from, const per_axis<i64>& order);
WAVEFOLD_ENGINE_ENTRY input strided(input from, const layout& wanted);
WAVEFOLD_ENGINE_ENTRY input reshaped(input from, const shape& extents);
WAVEFOLD_ENGINE_ENTRY input cropped(input from, const rectangle& part);

// data/copy.hpp
/// Its contents are unspecified.
WAVEFOLD_ENGINE_ENTRY array allocate_array(const std::shared_ptr<device_engine>& device, scalar type,
                                           const shape& extents);
WAVEFOLD_ENGINE_ENTRY array zeroed(array fresh);
/// Sets the first elements of a dense view.
WAVEFOLD_ENGINE_ENTRY void write_dense(const array& to, std::span<const std::byte> from);

// engine/transfer.hpp
/// Each copies the elements from `first` on, in row-major order.
WAVEFOLD_ENGINE_ENTRY void read_elements(const array& from, u64 first, std::span<std::byte> to);
WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::completion> start_reading(const array& from, u64 first,
                                                                         std::span<std::byte> to);
WAVEFOLD_ENGINE_ENTRY void write_elements(const array& to, u64 first, std::span<const std::byte> from);

// data/compose.hpp
WAVEFOLD_ENGINE_ENTRY const std::shared_ptr<device_engine>& device_of(const array& view);
WAVEFOLD_ENGINE_ENTRY input input_of(const array& view);
WAVEFOLD_ENGINE_ENTRY input iota_input(const std::shared_ptr<device_engine>& device, scalar type, const shape& extents);
WAVEFOLD_ENGINE_ENTRY input number_input(scalar type, u64 bits);
WAVEFOLD_ENGINE_ENTRY input zipped(std::initializer_list<input> members);
WAVEFOLD_ENGINE_ENTRY input mapped(std::initializer_list<input> members, const any_lambda& lambda);
/// Every element counts, and those that did not take these numbers, one for each part. With none, they take 0.
WAVEFOLD_ENGINE_ENTRY input filled(const input& in, const input& numbers);
/// With 0 for each element that does not count.
WAVEFOLD_ENGINE_ENTRY input zero_filled(const input& in);

// data/choosing.hpp
WAVEFOLD_ENGINE_ENTRY input masked(const input& in, const input& mask);
WAVEFOLD_ENGINE_ENTRY input limited(const input& in, const array& count);
WAVEFOLD_ENGINE_ENTRY input gathered(input from, input indices, scalar index_type);

// algorithms/segment_numbers.hpp
WAVEFOLD_ENGINE_ENTRY input segment_numbers(const array& offsets, u64 entries);

// data/validate.hpp
/// A negative axis counts from the last.
WAVEFOLD_ENGINE_ENTRY grouping along_axes(const input& in, const per_axis<i64>& axes, bool keeps_axes);
WAVEFOLD_ENGINE_ENTRY grouping over_segments(const input& in, const array& offsets);
/// Checks an assignment's outputs and gives them one shape. Gives the input in that shape and in their types.
WAVEFOLD_ENGINE_ENTRY input fit_assignment(input in, scalar_list components, std::span<array> outputs);

// engine/pieces.hpp
struct unfinished {
  reducer_ptr op;  ///< Null in one that covers nothing.
  partial_state state;
  /// Where there are many results, their states follow one another, and these are their shape and their device.
  shape extents = {};
  std::shared_ptr<device_engine> device = {};
  std::string edges = {};  ///< Of a histogram's bins, as `edges_as_key` gives them.
};

struct host_operand {
  std::span<const std::byte> bytes;
  scalar type;
};

WAVEFOLD_ENGINE_ENTRY unfinished run_unfinished(const input& in, const reducer_ptr& op, const options& options);
WAVEFOLD_ENGINE_ENTRY unfinished run_unfinished(const task& what, const input& in, const grouping& groups);
WAVEFOLD_ENGINE_ENTRY unfinished stream(const std::shared_ptr<device_engine>& device,
                                        std::initializer_list<host_operand> operands, const reducer_ptr& op,
                                        const options& options);
/// Equal for reducers whose states can be merged.
WAVEFOLD_ENGINE_ENTRY const std::string& key_of(const reducer& op);
/// The elements of `later` count after those of `earlier`.
WAVEFOLD_ENGINE_ENTRY unfinished merged(const unfinished& earlier, const unfinished& later);
WAVEFOLD_ENGINE_ENTRY void finish_fields(const unfinished& whole, std::span<result_field> out);
/// New, dense arrays for many results. With no device, they are on that of the earliest piece.
WAVEFOLD_ENGINE_ENTRY std::vector<array> finish_arrays(const unfinished& whole, std::shared_ptr<device_engine> device);

}  // namespace wavefold::detail
