// The soak's scans, compactions, selections, chosen elements, ordered reductions, calls in place and sequences.
#pragma once

#include "support/choice_trial.hpp"
#include "support/group_trial.hpp"
#include "support/in_place_trial.hpp"
#include "support/row_trial.hpp"
#include "support/select_trial.hpp"
#include "support/sequence_trial.hpp"
#include "support/sort_trial.hpp"
#include "support/window_trial.hpp"

namespace wavefold::test {

struct ordered_subject {
  const char* name;
  ordered_trial* run;
};

inline constexpr ordered_subject ordered_subjects[] = {{"choice", choice_trial},
                                                       {"choice", choice_trial},
                                                       {"scan", scan_trial},
                                                       {"scan", scan_trial},
                                                       {"compaction", compaction_trial},
                                                       {"in place", in_place_trial},
                                                       {"in place", in_place_trial},
                                                       {"sequence", sequence_trial},
                                                       {"rows", row_trial},
                                                       {"rows", row_trial},
                                                       {"sort", sort_trial},
                                                       {"sort", sort_trial},
                                                       {"windows", window_trial},
                                                       {"by key", keyed_trial},
                                                       {"scatter", scatter_trial},
                                                       {"distinct", distinct_trial},
                                                       {"picks", picking_trial},
                                                       {"quantiles", quantile_trial},
                                                       {"ordered reduction", ordered_reduction_trial}};

/// These are parts of `--large`, and throw if an answer is wrong.
void scans_past_32_bits(const device& dev, unsigned shrink);
void selections_past_32_bits(const device& dev, unsigned shrink);
void repeated_scans(const device& dev, unsigned shrink);

}  // namespace wavefold::test
