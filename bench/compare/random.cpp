// The random suite: plain calls on seeded shapes, axes and types. bench/pytorch.py reads each case from its name.
#include "compare/axes.hpp"

namespace wavefold::bench {
namespace {

constexpr int random_cases = 200;

class dice {
 public:
  explicit dice(u64 seed) : seed_(seed) {}

  u64 below(u64 limit) { return random_bits(seed_, next_++) % limit; }
  double unit() { return random_unit(seed_, next_++); }

 private:
  u64 seed_;
  u64 next_ = 0;
};

/// Two to four axes share the bits of the count at random. A third of them are powers of two, as in real programs.
std::vector<u64> random_extents(dice& roll, u64 most) {
  const double most_bits = std::log2(static_cast<double>(most));
  const double bits = most_bits - roll.unit() * most_bits * 0.4;  // At full size, 2^17 to 2^28 floats.
  std::vector<double> shares(2 + roll.below(3));
  for (double& share : shares) share = std::pow(roll.unit(), 2) + 0.01;
  const auto rank = static_cast<double>(shares.size());
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  std::vector<u64> extents;
  for (const double share : shares) {
    const auto extent = static_cast<u64>(std::exp2(1 + (bits - rank) * share / total));
    extents.push_back(roll.below(3) == 0 ? std::bit_floor(extent) : extent);
  }
  return extents;
}

std::vector<int> random_axes(dice& roll, std::size_t rank, bool only_one) {
  const u64 mask = only_one ? u64{1} << roll.below(rank) : 1 + roll.below((u64{1} << rank) - 1);
  std::vector<int> chosen;
  for (int axis = 0; mask >> axis != 0; ++axis) {
    if ((mask >> axis & 1) != 0) chosen.push_back(axis);
  }
  return chosen;
}

template <class Number>
std::string joined(const std::vector<Number>& numbers, const char* between) {
  std::string all;
  for (const Number number : numbers) all.append(all.empty() ? "" : between).append(std::to_string(number));
  return all;
}

template <class T>
answer maxima_of(const reduced_array& array, const T* at) {
  return {argmaxes_of(array, at).front()};
}

/// An operator on a type. `make(name, array)` gives its row.
struct random_kind {
  std::string name;
  u64 most_elements = 0;
  std::function<row(const std::string&, const reduced_array&)> make;
};

template <class T, class Operator>
random_kind kind_of(const std::string& name, const operand& data, Operator op,
                    answer (*right)(const reduced_array&, const T*)) {
  const auto make = [=](const std::string& row_name, const reduced_array& array) {
    const auto ours = [=](const device& dev, const options& chosen) {
      return planned{enter_plain(
          [=, input = array.on<T>(dev, data), along = array.along()] { return reduce(input, op, along, chosen); })};
    };
    return row{.name = row_name,
               .bytes = bytes_moved<T, Operator>(array),
               .ours = ours,
               .reference = [=] { return right(array, on_host<T>(data)); },
               .targets = {{0.9, "PyTorch"}},
               .scratch_limit = no_scratch_limit};
  };
  return {name, data.data->count(), make};
}

/// The types are named as in PyTorch, which has no mean or variance of integers.
template <class T>
void add_kinds(std::vector<random_kind>& kinds, const std::string& type, const workload& shared, int weight) {
  const u64 count = shared.count / std::max<u64>(sizeof(T), 4);
  operand data;
  if constexpr (std::integral<T>) {
    data.data = make_dataset<T>(count, [](u64 i) { return static_cast<T>(random_bits(18, i) % 256); });
  } else {
    data.data = uniform<T>(count, 18);
  }
  for (int copy = 0; copy < weight; ++copy) {
    kinds.push_back(kind_of<T>("sum/" + type, data, op::sum, sums_of));
    kinds.push_back(kind_of<T>("max/" + type, data, op::max, maxima_of));
    kinds.push_back(kind_of<T>("argmax/" + type, data, op::argmax, argmaxes_of));
    if constexpr (!std::integral<T>) {
      kinds.push_back(kind_of<T>("mean/" + type, data, op::mean, means_of));
      kinds.push_back(kind_of<T>("moments/" + type, data, op::moments, moments_of));
    }
  }
}

}  // namespace

std::vector<row> random_suite(const workload& shared) {
  std::vector<random_kind> kinds;
  add_kinds<float>(kinds, "float32", shared, 4);
  add_kinds<half>(kinds, "float16", shared, 2);
  add_kinds<double>(kinds, "float64", shared, 1);
  add_kinds<std::int32_t>(kinds, "int32", shared, 1);
  add_kinds<std::uint8_t>(kinds, "uint8", shared, 1);

  dice roll(shared.seed);
  std::vector<row> rows;
  for (int number = 0; number < random_cases; ++number) {
    const random_kind& kind = kinds[roll.below(kinds.size())];
    const std::vector<u64> extents = random_extents(roll, kind.most_elements);
    // PyTorch's argmax takes one axis.
    const std::vector<int> reduced = random_axes(roll, extents.size(), kind.name.starts_with("argmax"));
    const std::string name = "random/" + std::to_string(1000 + number).substr(1) + "/" + kind.name + "/" +
                             joined(extents, "x") + "/" + joined(reduced, "+");
    rows.push_back(kind.make(name, {extents, reduced}));
  }
  return rows;
}

}  // namespace wavefold::bench
