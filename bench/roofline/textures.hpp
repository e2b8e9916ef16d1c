// The texture study: dot products of RGBA32F texels, fetched from an image or loaded from a buffer of the same numbers.
#pragma once

#include <cmath>
#include <map>

#include "roofline/ceilings.hpp"

namespace wavefold::bench {

/// An invocation reads a texel from each of so many planes, and sums the dots of every left one with every right one.
struct texel_dots {
  u32 left, right;

  u32 planes() const { return left + right; }
  u32 multiply_adds() const { return 4 * left * right; }
};

enum class texel_source { image, buffer };

/// A workgroup is a rectangle of invocations, numbered row by row.
struct workgroup_shape {
  u32 width, height;
};

/// The planes are bands of rows, one below another.
class texture_study {
 public:
  struct rates {
    double flops, bytes;  ///< A second.
  };

  texture_study(backend::device& driver, std::span<const float> data, int runs) : driver_(driver), runs_(runs) {
    const detail::device_capabilities& limits = driver.capabilities();
    const u64 bytes = std::min({u64{data.size_bytes()}, limits.max_binding_bytes, limits.max_allocation_bytes});
    side_ = 1U << (std::countr_zero(std::bit_floor(bytes / backend::texel_bytes)) / 2);
    data_ = data.first(std::size_t{4} * side_ * side_);
    image_ = driver.make_image({detail::scalar::float32, side_, side_, std::as_bytes(data_)});
    buffer_ = driver.allocate(data_.size_bytes(), backend::placement::device);
    driver.write(buffer_, 0, std::as_bytes(data_));
    out_ = driver.allocate(data_.size(), backend::placement::device);  // A float for each texel.
  }

  rates measure(texel_dots work, texel_source from, workgroup_shape group) {
    const u32 rows = side_ / work.planes(), size = group.width * group.height;
    std::shared_ptr<backend::program>& program = programs_[{work.left, work.right, from, size}];
    if (!program) program = driver_.build(kernel_for(work, from, size), "");
    const u32 across = (side_ + group.width - 1) / group.width,
              tiles = across * ((rows + group.height - 1) / group.height);
    const std::shared_ptr<backend::memory>& input = from == texel_source::image ? image_ : buffer_;
    const backend::binding output{out_, 0, out_->bytes};

    backend::command_list clearing;
    clearing.add_zeroing(output);
    driver_.submit(clearing);
    const backend::command launch{program, std::min(tiles, driver_.capabilities().max_groups), 0, 2, 0, 6};
    const double seconds = median_seconds(
        driver_,
        {{launch}, {{input, 0, input->bytes}, output}, {side_, rows, group.width, group.height, across, tiles}}, runs_);
    check(work, rows);
    const double invocations = static_cast<double>(side_) * rows / seconds;
    return {2 * work.multiply_adds() * invocations, (work.planes() * backend::texel_bytes + 4) * invocations};
  }

 private:
  static ir::kernel kernel_for(texel_dots work, texel_source from, u32 size) {
    ir::builder b;
    std::array<ir::value, 6> given;
    for (ir::value& word : given) word = b.parameter(ir::type::int32);
    const ir::value side = given[0], rows = given[1], width = given[2], height = given[3], across = given[4];
    const auto leaf = [&](ir::opcode which) { return b.emit(which, ir::type::int32); };
    const ir::value lane = leaf(ir::opcode::local_id);
    ir::loop(leaf(ir::opcode::group_id), given[5], leaf(ir::opcode::group_count), [&](ir::value tile) {
      const ir::value x = tile % across * width + lane % width, y = tile / across * height + lane / width;
      ir::when(x < side && y < rows, [&] {
        std::vector<ir::values> texels;
        for (u32 plane = 0; plane < work.planes(); ++plane) {
          const ir::value row = y + rows * plane;
          texels.push_back(from == texel_source::image ? ir::buffer{0}.fetch(x, row)
                                                       : ir::buffer{0}.load(row * side + x, 4));
        }
        ir::buffer{1}.store(y * side + x, ir::to_bits(sum_of_dots(work, texels)));
      });
    });
    return {b.finish(),
            {from == texel_source::image ? ir::access::float_image : ir::access::read, ir::access::write},
            size};
  }

  /// A chain of multiply-adds for each channel.
  static ir::value sum_of_dots(texel_dots work, const std::vector<ir::values>& texels) {
    ir::values sums(4, texels[0][0].owner->real(ir::type::float32, 0));
    for (u32 pair = 0; pair < work.left * work.right; ++pair) {
      const ir::values &a = texels[pair % work.left], &c = texels[work.left + pair / work.left];
      for (u32 k = 0; k < 4; ++k) sums[k] = ir::fma(ir::from_bits(a[k]), ir::from_bits(c[k]), sums[k]);
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  void check(texel_dots work, u32 rows) {
    const u64 count = u64{side_} * rows;
    std::vector<double>& wanted = references_[{work.left, work.right}];
    // The sum of the dots is the dot of the two sides' sums.
    const auto reference = [&](u64 i) {
      return serial_sum(0, 4, [&](u64 k) {
        const auto channel = [&](u64 plane) { return data_[4 * (plane * count + i) + k]; };
        return serial_sum(0, work.left, channel) * serial_sum(work.left, work.planes(), channel);
      });
    };
    if (wanted.empty()) wanted = tabulate(count, reference);
    std::vector<float> got(count);
    driver_.read(out_, 0, std::as_writable_bytes(std::span(got)));
    for (u64 i = 0; i < count; ++i) {
      if (!(std::fabs(got[i] - wanted[i]) <= 1e-5 * wanted[i])) throw std::runtime_error("a dot of texels is wrong");
    }
  }

  backend::device& driver_;
  int runs_;
  u32 side_ = 0;
  std::span<const float> data_;
  std::shared_ptr<backend::memory> image_, buffer_, out_;
  std::map<std::tuple<u32, u32, texel_source, u32>, std::shared_ptr<backend::program>> programs_;
  std::map<std::pair<u32, u32>, std::vector<double>> references_;
};

}  // namespace wavefold::bench
