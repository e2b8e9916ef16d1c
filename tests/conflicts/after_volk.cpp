// The library in a program that loads Vulkan with volk, whose globals it must leave alone.
#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <wavefold/volk.hpp>

#include "use_library.hpp"

int main() { return volkInitialize() == VK_SUCCESS && reduces_on("vulkan") && vkCreateDevice == nullptr ? 0 : 1; }
