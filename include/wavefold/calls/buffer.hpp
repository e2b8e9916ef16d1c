// Data on a device: buffers, and the views that share them. Sizes, offsets and steps count elements.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "wavefold/api/entries.hpp"
#include "wavefold/calls/device.hpp"

namespace wavefold {

template <class... T>
class lazy;

/// Up to eight axes of a buffer's elements. It keeps the buffer alive, and copying it copies no data.
template <element T>
class view {
 public:
  using value_type = T;

  view() = default;

  wavefold::device device() const { return detail::internals::make<wavefold::device>(detail::device_of(inside_)); }
  std::uint64_t size() const { return inside_.where.size(); }
  bool empty() const { return size() == 0; }
  const wavefold::shape& shape() const { return inside_.where.extents; }
  const wavefold::steps& steps() const { return inside_.where.steps; }

  /// `count` entries of axis 0, `step` apart, beginning with entry `first`.
  view slice(std::uint64_t first, std::uint64_t count, std::int64_t step = 1) const {
    return with(detail::sliced(inside_.where, first, count, step));
  }
  /// The same along any axis. A negative one counts from the last.
  view slice_axis(std::int64_t axis, std::uint64_t first, std::uint64_t count, std::int64_t step = 1) const {
    return with(detail::sliced(inside_.where, first, count, step, axis));
  }
  /// Axis i of the result is axis `order[i]`.
  view permute(const detail::per_axis<std::int64_t>& order) const {
    return with(detail::permuted(inside_.where, order));
  }
  view reshape(const wavefold::shape& extents) const { return with(detail::reshaped(inside_.where, extents)); }
  /// A step of 0 repeats, and a negative one reverses.
  view strided(std::uint64_t first, const wavefold::shape& extents, const wavefold::steps& apart) const {
    return with(detail::strided(inside_.where, {first, extents, apart}));
  }

  /// The same memory as elements of U. The last axis must be contiguous, and its extent changes to hold the same bytes.
  template <element U>
  view<U> as() const {
    return detail::internals::make<view<U>>(detail::retyped(inside_, detail::scalar_of<U>));
  }

  /// In row-major order, after all the work enqueued so far.
  std::vector<T> read() const {
    std::vector<T> out(static_cast<std::size_t>(size()));
    read(out);
    return out;
  }

  /// Fills `to` with the elements from `first` on.
  void read(std::span<T> to, std::uint64_t first = 0) const {
    detail::read_elements(inside_, first, std::as_writable_bytes(to));
  }

  /// The same without waiting. Keep `to` alive and untouched until the event, or a later call, has finished.
  event read_async(std::span<T> to, std::uint64_t first = 0) const {
    return detail::internals::make<event>(detail::start_reading(inside_, first, std::as_writable_bytes(to)));
  }

  /// Sets the elements from `first` on. `from` may be reused at once.
  void write(std::span<const T> from, std::uint64_t first = 0) const {
    detail::write_elements(inside_, first, std::as_bytes(from));
  }
  void write(std::initializer_list<T> from, std::uint64_t first = 0) const {
    write(std::span(from.begin(), from.size()), first);
  }

 protected:
  view(detail::internals, detail::array elements) : inside_(std::move(elements)) {}

 private:
  friend detail::internals;
  view with(const detail::layout& where) const { return {detail::internals{}, {inside_.data, inside_.type, where}}; }

  detail::array inside_{nullptr, detail::scalar_of<T>, detail::layout::dense(0)};
};

/// A view of memory that it allocates itself.
template <element T>
class buffer : public view<T> {
 public:
  buffer() = default;
  /// Zeros.
  buffer(const wavefold::device& on, std::uint64_t count)
      : buffer(detail::internals{}, detail::zeroed(allocate(on, count))) {}
  buffer(const wavefold::device& on, std::span<const T> data) : buffer(detail::internals{}, allocate(on, data.size())) {
    detail::write_dense(detail::internals::of<view<T>>(*this), std::as_bytes(data));
  }
  buffer(const wavefold::device& on, std::initializer_list<T> data)
      : buffer(on, std::span(data.begin(), data.size())) {}

  /// These two exist only to say what to write.
  template <class... U>
  buffer(const lazy<U...>& /*input*/) {
    static_assert(detail::never<lazy<U...>>,
                  "wavefold: a lazy input is not yet stored; write wf::evaluate(input), or wf::assign(output, input)");
  }
  template <class... U>
  buffer(const wavefold::device& /*on*/, const lazy<U...>& input) : buffer(input) {}

 private:
  friend detail::internals;
  buffer(detail::internals key, detail::array elements) : view<T>(key, std::move(elements)) {}

  static detail::array allocate(const wavefold::device& on, std::uint64_t count) {
    return detail::allocate_array(detail::internals::of(on), detail::scalar_of<T>, count);
  }
};

/// Elements that lie one after another in host memory, such as a `std::vector` or a `std::span`.
template <class Range>
concept host_range = requires(const Range& range) {
  requires element<typename decltype(std::span(range))::value_type>;
};

namespace detail {

template <host_range Range>
using host_element_t = typename decltype(std::span(std::declval<const Range&>()))::value_type;

}  // namespace detail

template <host_range Range>
buffer(const device&, const Range&) -> buffer<detail::host_element_t<Range>>;
template <class T>
buffer(const lazy<T>&) -> buffer<T>;
template <class T>
buffer(const device&, const lazy<T>&) -> buffer<T>;

}  // namespace wavefold
