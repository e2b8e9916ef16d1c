// Indices into a view of 32-bit integers.
// Expects: give their output as a view of std::uint64_t
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

#ifdef MISTAKE
using index_type = std::uint32_t;
#else
using index_type = std::uint64_t;
#endif

void find_into(const wf::buffer<float>& x, const wf::buffer<float>& value, const wf::buffer<index_type>& index) {
  wf::plan(x, wf::op::argmax).enqueue(x, std::tuple(value, index));
}
