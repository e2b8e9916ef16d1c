// The suites, in the order in which they run. A new one is a file in this folder and two lines here.
#pragma once

#include <array>
#include <string_view>

#include "compare/row.hpp"

namespace wavefold::bench {

suite_maker flat_suite;
suite_maker operator_suite;
suite_maker exact_suite;
suite_maker shape_suite;
suite_maker store_suite;
suite_maker scan_suite;
suite_maker select_suite;
suite_maker keys_suite;
suite_maker choices_suite;
suite_maker image_suite;
suite_maker everyday_suite;
suite_maker demanding_suite;
suite_maker sequence_suite;
suite_maker rows_suite;
suite_maker sorts_suite;
suite_maker groups_suite;
suite_maker jobs_suite;
suite_maker host_suite;
suite_maker random_suite;

struct named_suite {
  std::string_view name;
  suite_maker* make;
  bool by_default = true;
};

// clang-format off
inline constexpr std::array every_suite{
    named_suite{"flat", flat_suite},
    named_suite{"operators", operator_suite},
    named_suite{"exact", exact_suite},
    named_suite{"shapes", shape_suite},
    named_suite{"store", store_suite},
    named_suite{"scans", scan_suite},
    named_suite{"select", select_suite},
    named_suite{"keys", keys_suite},
    named_suite{"choices", choices_suite},
    named_suite{"images", image_suite},
    named_suite{"everyday", everyday_suite},
    named_suite{"demanding", demanding_suite},
    named_suite{"sequences", sequence_suite},
    named_suite{"rows", rows_suite},
    named_suite{"sorts", sorts_suite},
    named_suite{"groups", groups_suite},
    named_suite{"jobs", jobs_suite},
    named_suite{"host", host_suite},
    named_suite{"random", random_suite, false},
};
// clang-format on

}  // namespace wavefold::bench
