// The random suite: plain calls of every algorithm on seeded groupings, types, layouts, inputs and sizes.
#include <numeric>
#include <span>

#include "compare/random_case.hpp"
#include "support/arguments.hpp"

namespace wavefold::bench {
namespace {

struct job_kind {
  const char* name;
  u64 weight;
  const char* groupings;  ///< Drawn from evenly, as are the inputs. "axis" is one axis.
  const char* inputs = "plain plain plain plain affine gap gather";
  bool takes_integers = true;
};

constexpr const char* usual_inputs = "plain plain plain plain affine gap gather";
constexpr const char* maskable = "plain plain plain plain affine gap gather where";

// PyTorch must have a way to do each.
constexpr job_kind job_kinds[] = {
    {"sum", 10, "whole axes axes axes segments keys", maskable},
    {"max", 6, "whole axes axes axes segments keys"},
    {"mean", 5, "whole axes axes axes segments keys", usual_inputs, false},
    {"argmax", 4, "whole axis axis"},
    {"minmax", 2, "whole axis axis"},
    {"count_nonzero", 1, "whole axes"},
    {"variance", 4, "whole axes axes", usual_inputs, false},
    {"norm2", 2, "whole axes axes", usual_inputs, false},
    {"logsumexp", 2, "whole axes axes", usual_inputs, false},
    {"exact_sum", 1, "whole axes axes", usual_inputs, false},
    {"dot", 3, "whole axes axes", "plain", false},
    {"evaluate", 8, "whole", "plain affine affine gap gelu where gather"},
    {"cumsum", 7, "whole axis axis segments"},
    {"cummax", 2, "whole axis axis"},
    {"logcumsumexp", 1, "whole axis axis", usual_inputs, false},
    {"top_k", 5, "whole axis axis"},
    {"median", 4, "whole axis axis axis segments"},
    {"quantile", 1, "whole axis axis"},
    {"compact", 3, "whole", "where"},
    {"runs", 2, "whole", "plain"},
    {"histogram", 4, "whole"},
    {"read", 1, "whole", "plain"},
    {"write", 1, "whole", "plain"},
};

constexpr const char* unmasked = "plain plain plain affine gap";

constexpr job_kind row_function_kinds[] = {
    {"softmax", 4, "axis axis axis segments", unmasked, false},
    {"log_softmax", 1, "axis", unmasked, false},
    {"two_step_softmax", 1, "axis", unmasked, false},
    {"layer_norm", 3, "axis", unmasked, false},
    {"rms_norm", 2, "axis", unmasked, false},
};

// Without "affine", whose last bit depends on whether its multiply and add are fused.
constexpr const char* exact = "plain plain plain plain gap gather";

constexpr job_kind sort_kinds[] = {
    {"sort", 4, "whole whole axis axis segments", exact},
    {"sort_descending", 1, "whole axis segments", exact},
    {"argsort", 3, "whole axis axis segments", exact},
    {"argsort_descending", 1, "whole axis segments", exact},
    {"sort_pairs", 3, "whole whole axis segments", exact},
    {"sort_pairs_descending", 1, "whole axis segments", exact},
    {"search_sorted", 2, "whole", "plain"},
};

constexpr job_kind group_kinds[] = {
    {"sum", 2, "windows", exact},    {"mean", 2, "windows", exact},        {"max", 2, "windows", exact},
    {"stddev", 1, "windows", exact}, {"median", 3, "windows keys", exact}, {"cumsum", 2, "keys", exact},
    {"scatter", 3, "keys", exact},   {"distinct_sum", 3, "keys", exact},
};

struct job_group {
  std::span<const job_kind> kinds;
  int cases;
};

// A new group goes last, so that a seed keeps its earlier cases.
constexpr job_group job_groups[] = {{job_kinds, 300}, {row_function_kinds, 30}, {sort_kinds, 30}, {group_kinds, 30}};

class case_drawer {
 public:
  explicit case_drawer(const workload& shared) : seed_(shared.seed), most_bytes_(16 * shared.count) {}

  random_case draw(std::span<const job_kind> kinds) {
    const job_kind& kind = any_of(kinds);
    random_case c{.job = kind.name,
                  .type = {},
                  .input = among(kind.inputs),
                  .extents = {},
                  .layout = {},
                  .grouping = among(kind.groupings)};
    const bool is_real = !kind.takes_integers || c.grouping == "segments" || c.input == "affine" || c.input == "gap" ||
                         c.input == "gelu" || below(3) != 0;
    c.type = is_real ? among("float32 float32 float32 float32 float16 float16 bfloat16 float64")
                     : among("int32 int32 int64 uint8");
    if (is_group_call(c)) c.type = "float32";
    const bool is_flat = (c.grouping == "keys" && c.job != "scatter") || c.job == "runs" ||
                         (c.grouping == "segments" && (c.job == "median" || is_sort(c.job) || below(2) == 0));
    const u64 rank = is_flat                                            ? 1
                     : c.grouping == "whole" || c.grouping == "windows" ? 1 + below(3)
                     : c.grouping.starts_with("ax")                     ? 2 + below(3)
                                                                        : 2;
    c.extents = extents(rank, count_for(c));
    c.layout =
        c.job == "runs"
            ? "dense"
            : among(rank == 1 ? "dense dense dense dense offset stepped"
                              : "dense dense dense dense dense dense transposed transposed offset pitched stepped");
    group(c);
    if (is_sort(c.job) && c.job != "search_sorted" && c.input == "plain") c.input = distribution_for(c.type);
    return c;
  }

 private:
  u64 below(u64 limit) { return random_bits(seed_, next_++) % limit; }
  double unit() { return random_unit(seed_, next_++); }
  u64 log_uniform(u64 least, u64 most) {
    const auto ratio = static_cast<double>(std::max(most, least)) / static_cast<double>(least);
    return static_cast<u64>(static_cast<double>(least) * std::pow(ratio, unit()));
  }
  std::string among(const char* words) {
    const std::vector<std::string> all = split(words, ' ');
    return all[below(all.size())];
  }

  const job_kind& any_of(std::span<const job_kind> kinds) {
    u64 left = below(std::accumulate(kinds.begin(), kinds.end(), u64{0},
                                     [](u64 total, const job_kind& kind) { return total + kind.weight; }));
    const job_kind* kind = kinds.data();
    for (; left >= kind->weight; ++kind) left -= kind->weight;
    return *kind;
  }

  std::string distribution_for(const std::string& type) {
    if (type == "int32") return among("uniform uniform sorted reversed few zipf low_bits high_bits outlier");
    if (type == "int64") return among("uniform uniform plain");
    return type == "float32" || type == "float64" ? among("normal normal plain") : "plain";
  }

  /// At full size, up to 4 GiB and 2^30 elements. A transfer, a sort or a call in groups takes a quarter of that.
  u64 count_for(const random_case& c) {
    const bool is_slow = c.job == "read" || c.job == "write" || is_sort(c.job) || is_group_call(c);
    return log_uniform(100, most_bytes_ / (c.type.ends_with("64") ? 8 : 4) / (is_slow ? 4 : 1));
  }

  /// The axes share the bits of the count at random. A third of them are powers of two, as in real programs.
  std::vector<u64> extents(u64 rank, u64 count) {
    std::vector<double> shares(rank);
    for (double& share : shares) share = std::pow(unit(), 2) + 0.01;
    const double spare_bits = std::log2(static_cast<double>(count)) - static_cast<double>(rank);
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    std::vector<u64> out;
    for (const double share : shares) {
      const auto extent = static_cast<u64>(std::exp2(1 + spare_bits * share / total));
      out.push_back(below(3) == 0 ? std::bit_floor(extent) : extent);
    }
    return out;
  }

  void group(random_case& c) {
    const u64 rank = c.extents.size(), entries = c.extents[0];
    u64 length = std::accumulate(c.extents.begin(), c.extents.end(), u64{1}, std::multiplies{});
    if (c.grouping.starts_with("ax")) {
      const u64 mask = c.grouping == "axis" ? u64{1} << below(rank) : 1 + below((u64{1} << rank) - 1);
      for (int axis = 0; mask >> axis != 0; ++axis) {
        if ((mask >> axis & 1) != 0) c.axes.push_back(axis);
      }
      length = c.extents[static_cast<std::size_t>(c.axes[0])];
      c.grouping = "axes";
    } else if (c.grouping == "windows") {
      c.axes = {static_cast<int>(below(rank))};
      c.parameter = log_uniform(
          2, std::min<u64>(c.extents[static_cast<std::size_t>(c.axes[0])], c.job == "median" ? 15 : 100000));
    } else if (c.grouping == "segments") {
      c.spread = among("even ragged power");
      c.groups = log_uniform(1, std::min<u64>(entries / 4, 1 << 22));
    } else if (c.grouping == "keys" || c.job == "runs") {
      c.spread = c.job == "runs" ? among("sorted sorted zipf") : among("uniform zipf sorted");
      c.groups = log_uniform(2, c.job == "runs" ? entries / 2 : std::min<u64>(entries, 50000));
      if (c.job == "runs") c.type = among("int32 int64");
    }
    if (c.job == "top_k") c.parameter = log_uniform(1, std::min<u64>(length, 1024));
    if (c.job == "search_sorted") c.parameter = log_uniform(2, most_bytes_ / 256);
    if (c.job == "histogram") c.parameter = std::bit_floor(log_uniform(4, c.type == "uint8" ? 511 : 65536));
  }

  u64 seed_, most_bytes_;
  u64 next_ = 0;
};

bool is_among(const std::string& word, const char* words) { return std::ranges::count(split(words, ' '), word) != 0; }

}  // namespace

std::vector<row> random_suite(const workload& shared) {
  std::vector<row> rows = floor_rows(shared);
  case_drawer drawer(shared);
  int number = 0;
  for (const job_group& group : job_groups) {
    for (const int end = number + group.cases; number < end; ++number) {
      const random_case c = drawer.draw(group.kinds);
      row& added = rows.emplace_back(row_of(c, "random/" + std::to_string(1000 + number).substr(1)));
      added.targets = {{0.9, "PyTorch"}};
      const bool waits =
          c.grouping == "whole" && !is_among(c.job, "evaluate cumsum cummax logcumsumexp top_k histogram");
      const bool is_streamed = !is_sort(c.job) && !is_group_call(c) && !is_among(c.job, "read write logcumsumexp") &&
                               !is_among(c.input, "gelu gather");
      if (is_streamed) added.floor = waits ? wait_floor : launch_floor;
    }
  }
  return rows;
}

}  // namespace wavefold::bench
