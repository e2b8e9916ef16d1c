// A grouping that a sort does not take.
// Expects: sort takes no keys: make the labels the first component
#include <wavefold/keys.hpp>
#include <wavefold/sort.hpp>

namespace wf = wavefold;

void order(const wf::buffer<float>& x, const wf::buffer<int>& labels) {
#ifdef MISTAKE
  const auto sorted = wf::sort(x, wf::keys{labels, 10});
#else
  const auto sorted = wf::sort(wf::zip(labels, x));
#endif
}
