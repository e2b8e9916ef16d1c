// Wavefold: reductions for any GPU, through OpenCL and Vulkan. This header has every algorithm.
#pragma once

#include "wavefold/select.hpp"
// The rest come second, since a parameter of the selections would shadow a constant of the sort.
#include "wavefold/assign.hpp"
#include "wavefold/compact.hpp"
#include "wavefold/distinct.hpp"
#include "wavefold/keys.hpp"
#include "wavefold/map_along.hpp"
#include "wavefold/reduce.hpp"
#include "wavefold/scan.hpp"
#include "wavefold/scatter.hpp"
#include "wavefold/segment_of.hpp"
#include "wavefold/sequence.hpp"
#include "wavefold/sort.hpp"
#include "wavefold/windows.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/engine/tune.hpp"
#include "wavefold/engine/include_part.hpp"

inline void wavefold::device::tune() const { detail::tune_families(*inside_); }
