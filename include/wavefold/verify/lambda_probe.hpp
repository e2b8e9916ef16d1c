// Tries a user's lambdas on a few made-up elements, apart from any kernel: whether an operator obeys its laws, and
// whether a device computes each single step as the host does.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/verify/comparison.hpp"
#include "wavefold/verify/noise.hpp"
#include "wavefold/verify/synthetic_input.hpp"

namespace wavefold::detail {

/// Each answers one question.
class lambda_probe {
 public:
  explicit lambda_probe(const request& work) : work_(work) {}

  /// Or need not.
  bool commutes() {
    if (!work_.op || !work_.op->has_user_code || work_.op->ordered) return true;
    const ir::values a = state(), c = state();
    claim(work_.op->combine(a, c), work_.op->combine(c, a));
    return claims_hold();
  }

  /// Commutes if it must, associates and has its identity, on single elements and on the states of thousands.
  bool is_lawful() {
    for (std::size_t i = 0; work_.rows && i < work_.rows->stages.size(); ++i) {
      request stage = work_;
      stage.op = work_.rows->stages[i].op;
      stage.map = std::make_shared<const ir::function>(map_of(work_.rows->stages[i], *work_.map));
      stage.rows = nullptr;
      if (!lambda_probe(stage).is_lawful()) return false;
    }
    if (!work_.op || !work_.op->has_user_code) return true;
    const reducer& op = *work_.op;
    std::array<ir::values, 3> states{state(), state(), state()};
    for (u32 doublings = 0; doublings <= 12; ++doublings) {
      const auto& [x, y, z] = states;
      if (doublings % 6 == 0) {
        if (!op.ordered) claim(op.combine(x, y), op.combine(y, x));
        claim(op.combine(op.combine(x, y), z), op.combine(x, op.combine(y, z)));
        claim(op.combine(x, op.identity(b_)), x);
      }
      for (ir::values& s : states) s = op.combine(s, s);
    }
    return claims_hold();
  }

  /// Which step the device gets wrong, or nothing.
  std::string compare_steps(backend::device& on, const device_capabilities& device) {
    ir::values steps = element();
    if (work_.op) {
      const ir::values first = work_.op->lift({{steps, b_.truth(true), b_.word(0)}});
      const ir::values both = work_.op->combine(first, state());
      for (const ir::values& more : {first, both, work_.op->finish(both)})
        steps.insert(steps.end(), more.begin(), more.end());
    }
    const ir::function f = b_.finish(ir::to_words(steps));
    const std::vector<u32> got = on_device(f, on, device), expected = on_host(f);
    std::vector<std::vector<u32>> noisy;
    for (u32 variant = 0; variant < rounding_noise::variants; ++variant)
      noisy.push_back(on_host(rounding_noise{variant}(f)));
    for (std::size_t step = 0, row = 0; step < steps.size(); row += words_of(steps[step++].type())) {
      // An integer that is made from a float jumps only now and then, so any sample may show that it can.
      const auto is_moved = [&](const std::vector<u32>& other) {
        return !std::equal(&other[row * lanes], &other[row * lanes] + lanes, &expected[row * lanes]);
      };
      if (!is_float(steps[step].type()) && std::ranges::any_of(noisy, is_moved)) continue;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const std::size_t at = row * lanes + lane;
        const difference found = between(got, at, expected, at, steps[step].type());
        bool right = found.is_tolerable();
        for (const auto& other : noisy)
          right |= found.is_explained_by(between(other, at, expected, at, steps[step].type()));
        if (right) continue;
        return text("a wrong answer on a single step of a lambda (value ", step, " of sample ", lane,
                    " has the word 0x", hexadecimal(got[at], 8), " for 0x", hexadecimal(expected[at], 8), ')');
      }
    }
    return {};
  }

 private:
  static constexpr u32 lanes = 64;

  /// Parameters for one element, and their samples: benign numbers, and in a quarter of the lanes zeros and ones.
  ir::values element() {
    ir::values parts;
    for (const kernels::operand_spec& o : work_.operands) {
      ir::values words;
      const u64 seed = samples_.size();
      for (u32 word = 0; 4 * word < o.kind->channels * bytes_of(o.type); ++word) {
        words.push_back(b_.parameter(ir::type::int32));
        for (u32 lane = 0; lane < lanes; ++lane) {
          const u64 random = scrambled(seed + (o.kind->is_image() ? word * lanes : 0) + lane);
          const u64 bits = lane % 4 != 0 ? benign_bits(o.type, random) : random % 2 * bits_of_one(o.type);
          samples_.push_back(static_cast<u32>(bits >> 8 * (4 * word % bytes_of(part_of(o.type)))));
        }
      }
      for (const ir::value part : o.kind->is_image() ? o.kind->decode(words, o.type) : ir::decode(words, o.type))
        parts.push_back(part);
    }
    return through_map(work_.map.get(), {parts, b_.truth(true), {}}).parts;
  }

  ir::values state() { return work_.op->lift({{element(), b_.truth(true), b_.word(++positions_)}}); }

  /// That two states give the same result.
  void claim(const ir::values& one, const ir::values& other) {
    const ir::values left = work_.op->finish(one), right = work_.op->finish(other);
    for (std::size_t i = 0; i < left.size(); ++i) claims_.insert(claims_.end(), {left[i], right[i]});
  }

  bool claims_hold() const {
    const std::vector<u32> words = on_host(b_.finish(ir::to_words(claims_)));
    for (std::size_t i = 0, at = 0; i < claims_.size(); i += 2) {
      const ir::type t = claims_[i].type();
      const std::size_t size = std::size_t{words_of(t)} * lanes;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        if (!between(words, at + lane, words, at + size + lane, t).is_tolerable()) return false;
      }
      at += 2 * size;
    }
    return true;
  }

  static difference between(const std::vector<u32>& a, std::size_t in_a, const std::vector<u32>& b, std::size_t in_b,
                            ir::type t) {
    const bool wide = words_of(t) == 2;
    const scalar type = !is_float(t) ? scalar::uint64 : wide ? scalar::float64 : scalar::float32;
    return {{a[in_a], wide ? a[in_a + lanes] : 0}, {b[in_b], wide ? b[in_b + lanes] : 0}, type, strictness::rounding};
  }

  /// These two give a row of lanes for each word of the result.
  std::vector<u32> on_host(const ir::function& f) const {
    const host::program code(f);
    host::frame frame(code, lanes);
    std::copy(samples_.begin(), samples_.end(), frame.parameter(0));
    frame.run();
    std::vector<u32> out;
    for (std::size_t i = 0; i < f.results.size() * lanes; ++i)
      out.push_back(static_cast<u32>(frame.result(i / lanes)[i % lanes]));
    return out;
  }

  std::vector<u32> on_device(const ir::function& f, backend::device& on, const device_capabilities& device) const {
    ir::builder b;
    const ir::value lane = b.emit(ir::opcode::group_id, ir::type::int32);
    ir::values words;
    while (words.size() < f.parameters.size()) words.push_back(ir::buffer{0}.load(lane + words.size() * lanes));
    words = b.call(f, words);
    for (std::size_t row = 0; row < words.size(); ++row) ir::buffer{1}.store(lane + row * lanes, words[row]);

    std::vector<u32> out(words.size() * lanes);
    const auto from = on.allocate(4 * samples_.size(), backend::placement::device);
    const auto to = on.allocate(4 * out.size(), backend::placement::device);
    on.write(from, 0, std::as_bytes(std::span(samples_)));
    const ir::kernel kernel{ir::lower(b.finish(), device), {ir::access::read, ir::access::write}};
    on.submit({{{on.build(kernel, {}), lanes, 0, 2}}, {{from, 0, from->bytes}, {to, 0, to->bytes}}, {}});
    on.read(to, 0, std::as_writable_bytes(std::span(out)));
    return out;
  }

  const request& work_;
  ir::builder b_;
  std::vector<u32> samples_;  ///< A row of lanes for each parameter.
  ir::values claims_;         ///< In pairs.
  u32 positions_ = 0;
};

}  // namespace wavefold::detail
