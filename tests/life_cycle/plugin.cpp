// A plug-in with its own, hidden copy of the engine, which leaves a plan and a buffer with the application.
#include <optional>
#include <wavefold/wavefold.hpp>

extern "C" float largest(const wavefold::buffer<float>* numbers, std::optional<wavefold::buffer<float>>* gift) {
  gift->emplace(wavefold::buffer<float>(numbers->device(), {2.0f, 3.0f, 4.0f}));
  return wavefold::max(*numbers);
}
