// The soak's scans, compactions and ordered reductions.
#pragma once

#include "support/scan_trial.hpp"

namespace wavefold::test {

struct ordered_subject {
  const char* name;
  ordered_trial* run;
};

inline constexpr ordered_subject ordered_subjects[] = {{"scan", scan_trial},
                                                       {"scan", scan_trial},
                                                       {"compaction", compaction_trial},
                                                       {"ordered reduction", ordered_reduction_trial}};

/// These two are parts of `--large`, and throw if an answer is wrong.
void scans_past_32_bits(const device& dev, unsigned shrink);
void repeated_scans(const device& dev, unsigned shrink);

}  // namespace wavefold::test
