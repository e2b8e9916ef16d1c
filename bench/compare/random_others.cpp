// The random suite's calls on doubles and integers.
#include "compare/random_call.hpp"

namespace wavefold::bench {

random_call call_on_other_types(const random_case& drawn, const device& dev, const options& chosen) {
  if (drawn.type == "float64") return random_caller<double>(drawn, dev, chosen).call();
  if (drawn.type == "int64") return random_caller<std::int64_t>(drawn, dev, chosen).call();
  if (drawn.type == "int32") return random_caller<std::int32_t>(drawn, dev, chosen).call();
  return random_caller<std::uint8_t>(drawn, dev, chosen).call();
}

}  // namespace wavefold::bench
