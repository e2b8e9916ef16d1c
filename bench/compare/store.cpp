// The store suite: `assign` beside a device copy, and strided transfers.
#include "compare/reference.hpp"
#include "compare/sampled.hpp"

namespace wavefold::bench {
namespace {

constexpr const char* copy_row = "copy/float";
constexpr const char* its_span = "its span";
constexpr float factor = 0.75F;
constexpr auto axpy = [](auto x, auto y, auto k) { return x + k * y; };

target share_of_copy(double least) { return {least, "CUDA", copy_row}; }

template <class T, class Input>
planned enter_assign(const view<T>& output, const Input& input, const options& chosen) {
  return {enter_sampled(output, [=](const view<T>& to) { assign(to, input, chosen); }),
          plan(input, output, chosen).report()};
}

/// Assigns `input_on(device)` to a dense buffer of T. `right()` gives a function from a place to its value.
template <class T, class InputOn, class Right>
row assign_row(const std::string& name, u64 count, u64 bytes_read, InputOn input_on, Right right, double least = 0.95) {
  const auto ours = [=](const device& dev, const options& chosen) {
    const auto input = input_on(dev);
    return enter_assign(buffer<T>(dev, count).reshape(input.shape()), input, chosen);
  };
  return {.name = name,
          .bytes = bytes_read + count * sizeof(T),
          .ours = ours,
          .reference =
              [=] {
                return answer{{tabulate_sample(count, right()), 0x1p-22}};
              },
          .targets = {share_of_copy(least)}};
}

/// x += k y, where x starts from the values of `start`.
row in_place(const operand& start, const operand& y, u64 count) {
  const auto ours = [=](const device& dev, const options& chosen) {
    const buffer<float> x(dev, count);
    planned made = enter_assign(x, map(axpy, x, on_device<float>(dev, y, count), factor), chosen);
    made.entry.poison = [=] { write_sample(x, [at = on_host<float>(start)](u64 i) { return at[i]; }); };
    return made;
  };
  const auto reference = [=] {
    const auto sum = [a = on_host<float>(start), b = on_host<float>(y)](u64 i) { return axpy(a[i], b[i], factor); };
    return answer{{tabulate_sample(count, sum), 0x1p-22}};
  };
  return {"assign/in_place", 3 * count * sizeof(float), ours, reference, {}, {share_of_copy(0.95)}};
}

std::vector<row> assign_rows(const workload& shared) {
  const u64 count = shared.count;
  const u64 bytes = count * sizeof(float);
  const u64 side = u64{1} << (shared.size / 2);
  const operand x{shared.floats};
  const operand y{uniform<float>(count, 2)};
  const operand small{random_bytes(bytes, 12)};
  const auto on = [count](const device& dev, const operand& data) { return on_device<float>(dev, data, count); };
  const auto x_on = [=](const device& dev) { return on(dev, x); };

  row copy =
      assign_row<float>(copy_row, count, bytes, x_on, [=] { return [a = on_host<float>(x)](u64 i) { return a[i]; }; });
  copy.jobs = {{task::copy, count, x}};
  return {
      copy,
      assign_row<float>(
          "assign/one_input", count, bytes,
          [=](const device& dev) { return map([](auto v, auto k) { return k * v + 1; }, on(dev, x), factor); },
          [=] { return [a = on_host<float>(x)](u64 i) { return factor * a[i] + 1; }; }),
      assign_row<float>(
          "assign/two_inputs", count, 2 * bytes,
          [=](const device& dev) { return map(axpy, on(dev, x), on(dev, y), factor); },
          [=] { return [a = on_host<float>(x), b = on_host<float>(y)](u64 i) { return axpy(a[i], b[i], factor); }; }),
      in_place(x, y, count),
      assign_row<half>("assign/to_half", count, bytes, x_on,
                       [=] { return [a = on_host<float>(x)](u64 i) { return half(a[i]); }; }),
      assign_row<std::uint8_t>(
          "assign/bytes", bytes, bytes,
          [=](const device& dev) {
            return map([](auto v) { return 255 - v; }, on_device<std::uint8_t>(dev, small, bytes));
          },
          [=] { return [a = on_host<std::uint8_t>(small)](u64 i) { return 255 - a[i]; }; }),
      assign_row<float>(
          "assign/transpose", side * side, side * side * sizeof(float),
          [=](const device& dev) {
            return on(dev, x).strided(0, {side, side}, {1, side});
          },
          [=] { return [a = on_host<float>(x), side](u64 i) { return a[i % side * side + i / side]; }; }, 0.8),
  };
}

/// A view with gaps or in another order, within the first `span` floats.
struct strided_layout {
  std::string name;
  u64 span = 0;
  u64 first = 0;
  u64 height = 0;
  u64 width = 0;
  std::int64_t row_step = 0;
  std::int64_t step = 0;

  u64 count() const { return height * width; }
  u64 place(u64 i) const { return first + i / width * static_cast<u64>(row_step) + i % width * static_cast<u64>(step); }
  view<float> within(const view<float>& all) const { return all.strided(first, {height, width}, {row_step, step}); }
};

template <class Transfer, class Element>
contender enter_transfer(const strided_layout& layout, Transfer transfer, std::function<void()> poison,
                         Element element) {
  const auto read = [=] { return std::vector{field{layout.count(), element()}}; };
  return {"", "", transfer, [] {}, std::move(poison), read, {}};
}

/// Reads the view, or the whole of its span, into host memory.
entry_maker reading(const operand& x, const strided_layout& layout, bool whole_span) {
  return [=](const device& dev, const options&) {
    const view<float> all = on_device<float>(dev, x, layout.span);
    const view<float> from = whole_span ? all : layout.within(all);
    const auto to = std::make_shared<std::vector<float>>(from.size());
    return planned{enter_transfer(
        layout, [=] { from.read(*to); }, [=] { std::ranges::fill(*to, -1.0F); },
        [=] { return [=](u64 i) { return (*to)[whole_span ? layout.place(i) : i]; }; })};
  };
}

/// Writes the view, or the whole of its span, so that either way it holds what it would in `x`.
entry_maker writing(const operand& x, const strided_layout& layout, bool whole_span) {
  return [=](const device& dev, const options&) {
    const view<float> all = buffer<float>(dev, layout.span);
    const view<float> to = whole_span ? all : layout.within(all);
    const auto from = std::make_shared<std::vector<float>>(to.size());
    const float* at = on_host<float>(x);
    for (u64 i = 0; i < from->size(); ++i) (*from)[i] = at[whole_span ? i : layout.place(i)];
    contender entry = enter_transfer(
        layout, [=] { to.write(*from); }, [=] { all.write(std::vector(layout.span, -1.0F)); },
        [=] { return [layout, stored = all.read()](u64 i) { return stored[layout.place(i)]; }; });
    entry.wait = [=] { all.slice(0, 1).read(); };
    return planned{entry};
  };
}

row transfer_row(const std::string& verb, const operand& x, const strided_layout& layout,
                 entry_maker (*transfer)(const operand&, const strided_layout&, bool)) {
  const auto reference = [=] {
    return answer{{tabulate(layout.count(), [&, at = on_host<float>(x)](u64 i) { return at[layout.place(i)]; }), 0}};
  };
  return {.name = verb + layout.name,
          .bytes = layout.span * sizeof(float),
          .ours = transfer(x, layout, false),
          .reference = reference,
          .targets = {{.least = 1.0 / 3, .library = its_span, .anywhere = true}},
          .scratch_limit = no_scratch_limit,
          .alternatives = {{its_span, transfer(x, layout, true)}}};
}

}  // namespace

std::vector<row> store_suite(const workload& shared) {
  std::vector<row> rows = assign_rows(shared);
  const u64 side = u64{1} << std::min(11, shared.size / 2);
  const u64 length = std::min<u64>(100000, shared.count);
  for (const strided_layout& layout : {
           strided_layout{"transposed", side * side, 0, side, side, 1, static_cast<std::int64_t>(side)},
           strided_layout{"reversed", length, length - 1, 1, length, 0, -1},
           strided_layout{"every_other", side * side, 0, 1, side * side / 2, 0, 2},
       }) {
    rows.push_back(transfer_row("read/", {shared.floats}, layout, reading));
    rows.push_back(transfer_row("write/", {shared.floats}, layout, writing));
  }
  return rows;
}

}  // namespace wavefold::bench
