// An operator on an element type, called through the public interface but with its types hidden, so that one piece of
// ordinary code can test them all.
#pragma once

#include <any>
#include <cstring>
#include <limits>
#include <optional>
#include <wavefold/wavefold.hpp>

#include "support/reference.hpp"

namespace wavefold::test {

/// Where a view lies in its buffer.
struct placement {
  std::uint64_t first = 0;
  shape extents;
  steps apart;
};

/// Every `std::any` here holds a `view` of the type.
struct element_type : format {
  std::any (*upload)(const device&, const std::vector<std::byte>&);
  std::any (*place)(const std::any&, const placement&);
  std::vector<std::byte> (*download)(const std::any&);
};

template <class T>
constexpr format format_of() {
  if constexpr (std::integral<T>) {
    return {std::is_signed_v<T> ? format::signed_integer : format::unsigned_integer, sizeof(T),
            std::numeric_limits<T>::digits};
  } else if constexpr (sizeof(T) == 2) {
    return {format::real, 2, std::same_as<T, half> ? 11 : 8};
  } else if constexpr (std::floating_point<T>) {
    return {format::real, sizeof(T), std::numeric_limits<T>::digits};
  } else {
    return {format::complex, sizeof(T), sizeof(T) == 8 ? 24 : 53};
  }
}

template <class T>
const view<T>& view_in(const std::any& held) {
  return *std::any_cast<view<T>>(&held);
}

template <class T>
inline constexpr element_type type_of{
    format_of<T>(),
    [](const device& on, const std::vector<std::byte>& bytes) -> std::any {
      return view<T>(buffer<T>(on, std::span(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T))));
    },
    [](const std::any& held, const placement& at) -> std::any {
      return view_in<T>(held).strided(at.first, at.extents, at.apart);
    },
    [](const std::any& held) {
      std::vector<std::byte> bytes(view_in<T>(held).size() * sizeof(T));
      view_in<T>(held).read(std::span(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)));
      return bytes;
    }};

struct arguments {
  std::any a, b;
  std::optional<axes> along;
  std::optional<segments> over;
  std::optional<keys> by;
  wavefold::options options;
};

/// The values of each field of a result.
using answer = std::vector<wides>;

inline wides values_in(const std::any& held, const element_type& type) {
  const std::vector<std::byte> bytes = type.download(held);
  wides values(bytes.size() / type.bytes);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = type.load(&bytes[i * type.bytes]);
  return values;
}

template <class Result>
void add_fields(answer& out, const Result& result) {
  if constexpr (requires { result.read(); }) {
    using T = typename Result::value_type;
    out.push_back(values_in(view<T>(result), type_of<T>));
  } else if constexpr (number<Result> || element<Result>) {
    out.push_back({format_of<Result>().load(reinterpret_cast<const std::byte*>(&result))});
  } else if constexpr (requires { result.index; }) {
    add_fields(out, result.value), add_fields(out, result.index);
  } else if constexpr (requires { result.max; }) {
    add_fields(out, result.min), add_fields(out, result.max);
  } else if constexpr (requires { result.coefficient; }) {
    add_fields(out, result.count), add_fields(out, result.mean_product), add_fields(out, result.coefficient);
  } else if constexpr (requires { result.mean; }) {
    add_fields(out, result.count), add_fields(out, result.mean), add_fields(out, result.squared_deviations);
  } else {
    std::apply([&](const auto&... each) { (add_fields(out, each), ...); }, result);
  }
}

template <class Result>
answer answer_of(const Result& result) {
  answer out;
  add_fields(out, result);
  return out;
}

struct subject {
  std::string name;
  const element_type* input;
  std::vector<operation> operations;  ///< Their fields follow one another.
  bool skips_nan = false;
  answer (*reduce)(const arguments&) = nullptr;

  // These are missing from a subject that only reduces whole inputs.
  std::vector<const element_type*> fields = {};
  std::any (*make_plan)(const arguments&) = nullptr;
  /// Runs the plan if there are no outputs, and otherwise enqueues it.
  answer (*use_plan)(const std::any& plan, const arguments&, const std::vector<std::any>& outputs) = nullptr;

  bool takes_two() const { return operations[0] >= operation::dot; }
  bool needs_double() const {
    return input->double_precision() || operations[0] == operation::mean_as_double ||
           operations[0] == operation::moments_as_double;
  }
};

/// The forms that an input can take.
template <class T>
struct one {
  using type = T;
  static view<T> of(const arguments& given) { return view_in<T>(given.a); }
};
template <class T>
struct two {
  using type = T;
  static auto of(const arguments& given) { return zip(view_in<T>(given.a), view_in<T>(given.b)); }
};

template <class Form, const auto& Op>
subject whole_subject(const std::string& name, const std::vector<operation>& operations) {
  return {name, &type_of<typename Form::type>, operations, name.starts_with("skip_nan"),
          [](const arguments& given) { return answer_of(reduce(Form::of(given), Op, given.options)); }};
}

template <class Buffers>
struct outputs_for : outputs_for<std::tuple<Buffers>> {};
template <class... T>
struct outputs_for<std::tuple<buffer<T>...>> {
  static std::vector<const element_type*> types() { return {&type_of<T>...}; }
  static auto views(const std::any* held) {
    const auto next = [&] { return held++; };
    return std::tuple<view<T>...>{view_in<T>(*next())...};
  }
};

template <class Form, const auto& Op>
subject full_subject(const std::string& name, const std::vector<operation>& operations) {
  using input = decltype(Form::of({}));
  using whole = result_t<input, std::remove_cvref_t<decltype(Op)>>;
  using grouped = buffers_t<input, std::remove_cvref_t<decltype(Op)>>;
  subject out{name, &type_of<typename Form::type>, operations, name.starts_with("skip_nan")};
  out.fields = outputs_for<grouped>::types();
  out.reduce = [](const arguments& given) {
    if (given.along) return answer_of(reduce(Form::of(given), Op, *given.along, given.options));
    if (given.over) return answer_of(reduce(Form::of(given), Op, *given.over, given.options));
    if (given.by) return answer_of(reduce(Form::of(given), Op, *given.by, given.options));
    return answer_of(reduce(Form::of(given), Op, given.options));
  };
  out.make_plan = [](const arguments& given) -> std::any {
    if (given.along) return plan(Form::of(given), Op, *given.along, given.options);
    if (given.over) return plan(Form::of(given), Op, *given.over, given.options);
    if (given.by) return plan(Form::of(given), Op, *given.by, given.options);
    return plan(Form::of(given), Op, given.options);
  };
  out.use_plan = [](const std::any& held, const arguments& given, const std::vector<std::any>& outputs) -> answer {
    const input in = Form::of(given);
    const auto* to_one = std::any_cast<plan<whole>>(&held);
    const auto* to_many = std::any_cast<plan<grouped>>(&held);
    if (outputs.empty() && given.by) return answer_of(to_many->run(in, *given.by));
    if (outputs.empty()) {
      return to_one ? answer_of(to_one->run(in))
                    : answer_of(given.over ? to_many->run(in, *given.over) : to_many->run(in));
    }
    const auto to = outputs_for<grouped>::views(outputs.data());
    to_one       ? to_one->enqueue(in, to)
    : given.by   ? to_many->enqueue(in, *given.by, to)
    : given.over ? to_many->enqueue(in, *given.over, to)
                 : to_many->enqueue(in, to);
    return {};
  };
  return out;
}

}  // namespace wavefold::test
