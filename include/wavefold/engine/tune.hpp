// Tunes a device for every family, and so brings every algorithm.
#pragma once

#include "wavefold/algorithms/every_family.hpp"
#include "wavefold/engine/common.hpp"
#include "wavefold/engine/pieces.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY void tune_families(device_engine& device) {
  engine::of(device).change_rows([](chooser& rows) {
    for (const family* each : every_family()) rows.search_if_due(*each);
  });
}

}  // namespace wavefold::detail
