// The random suite's calls on floats of up to 32 bits.
#include "compare/random_call.hpp"

namespace wavefold::bench {

random_call call_on_floats(const random_case& drawn, const device& dev, const options& chosen) {
  if (drawn.type == "float16") return random_caller<half>(drawn, dev, chosen).call();
  if (drawn.type == "bfloat16") return random_caller<bfloat16>(drawn, dev, chosen).call();
  return random_caller<float>(drawn, dev, chosen).call();
}

}  // namespace wavefold::bench
