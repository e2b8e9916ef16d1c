// A value, or the error that kept it from being made.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "wavefold/core/error.hpp"

namespace wavefold {

/// Spelled as C++23's `std::expected<T, error>`, but always checked: to take a value that is not there fails with the
/// error that is.
template <class T>
class [[nodiscard]] expected {
 public:
  expected(T made) : value_(std::move(made)) {}
  expected(const wavefold::error& failure) : error_(failure) {}

  bool has_value() const { return value_.has_value(); }
  explicit operator bool() const { return has_value(); }

  const T& value() const& {
    if (error_) detail::fail(error_->code(), std::string_view(error_->what()).substr(detail::message_prefix.size()));
    return *value_;
  }
  /// A copy, which outlives a temporary.
  T value() const&& { return value(); }

  const T& operator*() const& { return value(); }
  T operator*() const&& { return value(); }
  const T* operator->() const { return &value(); }

  const wavefold::error& error() const {
    if (!error_) detail::fail(errc::invalid_argument, "the call succeeded, so there is no error; ask has_value first");
    return *error_;
  }

 private:
  std::optional<T> value_;
  std::optional<wavefold::error> error_;
};

}  // namespace wavefold
