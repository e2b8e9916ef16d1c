// A plain sum beside an exact one, on numbers that nearly cancel. Shuffling changes only the plain one.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() {
  // Every number but the first comes with its negative, so the true sum is 0.125.
  std::mt19937 random(1);
  std::vector<float> numbers{0.125F};
  for (int i = 0; i < 50000; ++i) {
    const float size = std::exp2(std::uniform_real_distribution(0.0F, 30.0F)(random));
    numbers.insert(numbers.end(), {size, -size});
  }

  const wf::device dev;
  wf::buffer<float> x(dev, numbers.size());
  bool right = true;
  for (int order = 0; order < 3; ++order) {
    std::shuffle(numbers.begin(), numbers.end(), random);
    x.write(numbers);
    const float plain = wf::sum(x);
    const float exact = wf::exact_sum(x);
    std::printf("plain %12.3f   exact %.3f\n", plain, exact);
    right = right && exact == 0.125F;
  }
  return right ? 0 : 1;
}
