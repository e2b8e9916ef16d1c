// One answer from data that is spread over every device of the machine, and from data that is on none of them.
#include <cstdio>
#include <span>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() {
  std::vector<float> samples(100000, 1.0F);
  samples[77777] = 5.0F;

  const std::vector<wf::device_info> found = wf::list_devices();
  std::vector<wf::buffer<float>> pieces;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::size_t first = samples.size() * i / found.size(), end = samples.size() * (i + 1) / found.size();
    pieces.emplace_back(wf::device(found[i].id), std::span(samples).subspan(first, end - first));
  }

  wf::partial<wf::arg_result<float>> so_far;
  for (const wf::buffer<float>& piece : pieces) so_far = wf::merge(so_far, wf::reduce_partial(piece, wf::op::argmax));
  const auto [peak, index] = wf::finish(so_far);

  const wf::device dev;
  const float total = wf::sum(dev, samples);
  const float energy = wf::dot(dev, samples, samples);

  std::printf("%zu devices: peak %g at %zu, total %g, energy %g\n", found.size(), peak, static_cast<std::size_t>(index),
              total, energy);
  return peak == 5 && index == 77777 && total == 100004 && energy == 100024 ? 0 : 1;
}
