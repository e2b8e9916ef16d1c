// wavefold-roofline: a lone dot is bound by memory, and only reusing loads, as Gram products do, raises its arithmetic.
#include <cmath>
#include <limits>

#include "roofline/ceilings.hpp"
#include "roofline/textures.hpp"
#include "support/arguments.hpp"
#include "support/profiled.hpp"
#include "support/svg.hpp"

namespace wavefold::bench {
namespace {

struct instruction_count {
  u64 multiply_adds = 0;
  u64 all = 0;
};

/// Of the densest straight run of the simplified kernel, which is one invocation's work on an interior tile.
instruction_count count_instructions(const ir::kernel& kernel) {
  instruction_count best;
  instruction_count run;
  for (const ir::instruction& i : kernel.body.code) {
    if (i.op >= ir::opcode::if_begin) {
      // Edge tiles do as many multiplications, with masks besides.
      if (std::pair(run.multiply_adds, best.all) > std::pair(best.multiply_adds, run.all)) best = run;
      run = {};
    } else if (!ir::is_leaf(i.op)) {
      // Naming a word or a variable costs a device nothing.
      const bool free = i.op == ir::opcode::extract || i.op == ir::opcode::bitcast || i.op == ir::opcode::variable ||
                        i.op == ir::opcode::read || i.op == ir::opcode::write;
      const bool product = ir::is_float(i.result) && (i.op == ir::opcode::multiply || i.op == ir::opcode::fma);
      // A product and the addition that takes it count as one instruction.
      const auto is_product = [&](ir::id operand) { return kernel.body.code[operand].op == ir::opcode::multiply; };
      const bool adds_product =
          ir::is_float(i.result) && i.op == ir::opcode::add && (is_product(i.operands[0]) || is_product(i.operands[1]));
      run.multiply_adds += product ? 1 : 0;
      run.all += free || adds_product ? 0 : 1;
    }
  }
  return best;
}

struct figure {
  std::string name;
  double flops = 0;
  double bytes = 0;
  double seconds = 0;
  double invocations = 0;
  instruction_count instructions = {};
  wavefold::settings settings = {};
};

void check(const std::string& name, double got, double wanted) {
  if (!(std::fabs(got - wanted) <= 128 * 0x1p-23 * wanted)) {
    throw std::runtime_error(name + " gave " + significant(got, 9) + " for " + significant(wanted, 9));
  }
}

std::vector<float> random_floats(u64 count) {
  std::vector<float> values(count);
  in_parallel(count, [&](u64 first, u64 last) {
    for (u64 i = first; i < last; ++i) values[i] = static_cast<float>(random_unit(1, i));
  });
  return values;
}

class study {
 public:
  study(std::shared_ptr<observer> driver, std::span<const float> data, int runs)
      : driver_(std::move(driver)),
        data_(data),
        x_(detail::internals::make<device>(detail::make_engine(driver_, {})), data),
        runs_(runs) {}

  /// One dot for each pair of 4-vectors, which begin `pitch` elements apart.
  figure small_dots(const std::string& name, u64 pitch) const {
    const u64 half = data_.size() / 2;
    const u64 rows = (half - 4) / pitch + 1;
    const auto vectors = [&](u64 first) { return x_.strided(first, {rows, 4}, {pitch, 1}); };
    buffer<float> out;
    figure result = timed(name, 8 * rows, (data_.size() + rows) * sizeof(float),
                          [&] { out = dot(vectors(0), vectors(half), axes{1}); });
    const std::vector<float> got = out.read();
    const std::vector<double> wanted =
        tabulate(rows, [&](u64 r) { return serial_sum(r * pitch, r * pitch + 4, product(0, half)); });
    for (u64 r = 0; r < rows; ++r) check(name, got[r], wanted[r]);
    return result;
  }

  /// All pairwise dots of the data cut into `K` vectors.
  template <std::size_t K>
  figure gram_of(const options& chosen = {}) {
    const u64 length = data_.size() / K / 64 * 64;
    const auto vectors = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return zip(x_.slice(I * length, length)...);
    }
    (std::make_index_sequence<K>{});
    plan ready(vectors, op::gram, chosen);
    decltype(ready.run(vectors)) got{};
    figure result = timed("Gram " + std::to_string(K), K * (K + 1) * length, K * length * sizeof(float),
                          [&] { got = ready.run(vectors); });
    result.settings = ready.report().settings;
    for (std::size_t row = 0; row < K; ++row) {
      for (std::size_t column = 0; column < K; ++column) {
        check(result.name, got[row][column], reference(std::min(row, column), std::max(row, column), length));
      }
    }
    return result;
  }

 private:
  std::function<double(u64)> product(u64 a, u64 b) const {
    return [at = data_.data(), a, b](u64 i) { return double{at[a + i]} * at[b + i]; };
  }

  double reference(u64 row, u64 column, u64 length) {
    const auto [entry, is_new] = references_.try_emplace({row, column, length});
    if (is_new) entry->second = parallel_sum(length, product(row * length, column * length));
    return entry->second;
  }

  figure timed(const std::string& name, u64 flops, u64 bytes, const std::function<void()>& call) const {
    std::vector<double> seconds(static_cast<std::size_t>(runs_));
    for (double& sample : seconds) sample = profiled_seconds(x_.device(), call);
    std::ranges::sort(seconds);
    call();  // The observer sees the launches of an ordinary call.
    const ir::kernel& kernel = driver_->first_kernel();
    return {name,
            static_cast<double>(flops),
            static_cast<double>(bytes),
            seconds[seconds.size() / 2],
            static_cast<double>(driver_->groups_of_first_kernel() * kernel.workgroup_size),
            count_instructions(kernel)};
  }

  std::shared_ptr<observer> driver_;
  std::span<const float> data_;
  buffer<float> x_;
  int runs_;
  std::map<std::array<u64, 3>, double> references_;
};

template <class Measure>
std::optional<std::invoke_result_t<Measure>> if_supported(const Measure& measure) {
  try {
    return measure();
  } catch (const error& refusal) {
    if (refusal.code() != errc::unsupported) throw;
    std::fprintf(stderr, "left out: %s\n", refusal.what());
    return std::nullopt;
  }
}

std::string billions(double rate) { return rate < 1e11 ? significant(rate / 1e9, 3) : fixed(rate / 1e9, 0); }

/// A cell is blank where the device cannot take the setting.
svg::heat_map sweep(study& dots, const settings& start, const std::string& device_name) {
  svg::heat_map map{"Gram product of 4 vectors on " + device_name + ", GB/s", "Workgroup size", "Bytes a load"};
  for (u32 size = 32; size <= 1024; size *= 2) map.columns.push_back(std::to_string(size));
  for (u32 load = 4; load <= 64; load *= 2) {
    map.rows.push_back(std::to_string(load));
    std::vector<double>& speeds = map.values.emplace_back();
    for (u32 size = 32; size <= 1024; size *= 2) {
      settings wanted = start;
      wanted.workgroup_size = size;
      wanted.load_bytes = load;
      const auto f = if_supported([&] { return dots.gram_of<4>({.settings = wanted}); });
      const bool as_asked = f && f->settings.workgroup_size == size && f->settings.load_bytes == load;
      speeds.push_back(as_asked ? f->bytes / f->seconds / 1e9 : std::numeric_limits<double>::quiet_NaN());
    }
  }
  return map;
}

constexpr std::array<texel_dots, 3> texture_work{{{2, 2}, {3, 4}, {4, 8}}};

std::string texture_table(texture_study& textures, u32 lanes) {
  std::string table = markdown_header({"Dots of RGBA32F texels", "Multiply-adds an invocation", "Image, GFLOPS",
                                       "Image, GB/s", "Buffer, GFLOPS", "Buffer, GB/s"});
  const u32 width = std::min(lanes, 16U);
  for (const texel_dots work : texture_work) {
    // Each source gets the shape that suits the way in which it is stored.
    const auto image = textures.measure(work, texel_source::image, {width, lanes / width});
    const auto buffer = textures.measure(work, texel_source::buffer, {lanes, 1});
    table +=
        markdown_row({detail::text(work.left, " with ", work.right), std::to_string(work.multiply_adds()),
                      billions(image.flops), billions(image.bytes), billions(buffer.flops), billions(buffer.bytes)});
  }
  return table;
}

svg::heat_map sweep(texture_study& textures, const std::string& device_name) {
  svg::heat_map map{"Dots of texels, 48 multiply-adds each, on " + device_name + ", GB/s", "Workgroup width",
                    "Workgroup height"};
  constexpr u32 longest = 16;
  for (u32 height = 1; height <= longest; ++height) {
    map.rows.push_back(std::to_string(height));
    std::vector<double>& speeds = map.values.emplace_back();
    for (u32 width = 1; width <= longest; ++width) {
      const auto found = if_supported([&] {
        return textures.measure(texture_work[1], texel_source::image, {width, height});
      });
      speeds.push_back(found ? found->bytes / 1e9 : std::numeric_limits<double>::quiet_NaN());
    }
  }
  map.columns = map.rows;
  return map;
}

svg::series roof(const std::string& name, double bandwidth, double flops, svg::mark mark) {
  constexpr double least = 0.125;
  const double ridge = std::max(flops / bandwidth, least);
  const auto at = [&](double x) { return svg::point{x, std::min(x * bandwidth, flops) / 1e9}; };
  return {name, {at(least), at(ridge), at(std::max(64.0, 2 * ridge))}, mark};
}

int roofline(arguments& given) {
  const auto name = given.text("--device", "", "An id or back end (default: the best device)");
  int size = given.number("--size", 0, "Read 2^VALUE floats, 16 to 28; 0 is 28 on a GPU and 22 on a CPU");
  const int runs = given.number("--runs", 15, "Device-timed runs of each kernel");
  const bool no_sweep = given.flag("--no-heat-map", "Leave out the two sweeps, which build 127 kernels");
  const std::filesystem::path folder = given.text(
      "--out", "build/results", "Folder for roofline.md, roofline.svg, heat_map.svg and texture_heat_map.svg");
  given.finish();
  if (size != 0 && (size < 16 || size > 28)) throw std::invalid_argument("--size must be 16 to 28");
  if (runs < 1) throw std::invalid_argument("--runs must be at least 1");

  const auto driver = std::make_shared<observer>(name);
  const device_info& info = driver->info();
  if (info.backend == "host") throw std::invalid_argument("the host runs no kernels; name an OpenCL or Vulkan device");
  if (size == 0) size = info.kind == device_kind::cpu ? 22 : 28;
  const std::vector<float> data = random_floats(u64{1} << size);

  std::string markdown;
  const auto print = [&](const std::string& text) {
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
    save(folder / "roofline.md", markdown += text);
  };
  const double bandwidth = bytes_per_second(*driver, data, runs);
  const double fused = flops_per_second(*driver, true, runs);
  const double separate = flops_per_second(*driver, false, runs);
  print(markdown_header({"Device", "Read, GB/s", "Fused multiply-add, GFLOPS", "Multiply, then add, GFLOPS"}) +
        markdown_row({info.id + " " + info.name, billions(bandwidth), billions(fused), billions(separate)}) + "\n" +
        markdown_header({"Work", "Multiply-adds an invocation", "Of them, a tile", "Share of instructions",
                         "FLOP a byte", "GFLOPS", "GB/s"}));

  study dots(driver, data, runs);
  svg::series points{"Wavefold", {}, svg::mark::points};
  const auto show = [&](const figure& f) {
    const auto [multiply_adds, all] = f.instructions;
    print(markdown_row({f.name, fixed(f.flops / 2 / f.invocations, 0), std::to_string(multiply_adds),
                        std::to_string(100 * multiply_adds / all) + "%", fixed(f.flops / f.bytes, 2),
                        billions(f.flops / f.seconds), billions(f.bytes / f.seconds)}));
    points.points.push_back({f.flops / f.bytes, f.flops / f.seconds / 1e9, f.name});
    return f.settings;
  };
  show(dots.small_dots("4-vectors", 4));
  show(dots.small_dots("Overlapping", 1));
  show(dots.gram_of<2>());
  const settings own = show(dots.gram_of<4>());
  for (const auto gram : {&study::gram_of<8>, &study::gram_of<12>}) {
    if (const auto f = if_supported([&] { return (dots.*gram)({}); })) show(*f);
  }
  save(folder / "roofline.svg",
       render(svg::plot{"Dots under the roofline of " + info.name,
                        {"FLOP a byte", svg::scale::log2},
                        {"GFLOPS", svg::scale::log10},
                        {points, roof("Ceiling: multiply, then add", bandwidth, separate, svg::mark::dashed),
                         roof("Ceiling: fused multiply-add", bandwidth, fused, svg::mark::dashed)}}));
  if (!no_sweep) save(folder / "heat_map.svg", render(sweep(dots, own, info.name)));
  if (auto textures = if_supported([&] { return texture_study(*driver, data, runs); })) {
    print("\n" + texture_table(*textures, ceiling_workgroup_size(*driver)));
    if (!no_sweep) save(folder / "texture_heat_map.svg", render(sweep(*textures, info.name)));
  }
  std::printf("\nEvery answer is right. Written to %s.\n", folder.c_str());
  return 0;
}

}  // namespace
}  // namespace wavefold::bench

int main(int argc, char** argv) {
  return wavefold::bench::run_tool(
      argc, argv, "Measures a device's ceilings, and places dots, Gram products and dots of texels under them.",
      wavefold::bench::roofline);
}
