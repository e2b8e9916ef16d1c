// Random keys for a trial, and the entries that each of them has.
#pragma once

#include "support/trial_data.hpp"

namespace wavefold::test {

/// Even, skewed, in runs or sorted, and some outside the count.
struct drawn_keys {
  drawn_keys(const device& on, std::uint64_t length, std::uint64_t count, dice& random) {
    const std::uint64_t skew = random.among({1U, 1U, 20U}), run = random.among({1U, 1U, 3U, 100U});
    std::vector<std::int32_t> labels(length);
    for (std::size_t i = 0; i < length; ++i)
      labels[i] =
          i % run != 0 ? labels[i - 1] : static_cast<std::int32_t>(random.below(count + 2) >> random.below(skew)) - 1;
    if (random.one_in(5)) std::ranges::sort(labels);

    std::vector<std::vector<std::uint64_t>> members(count);
    for (std::size_t i = 0; i < length; ++i) {
      if (const auto key = static_cast<std::uint32_t>(labels[i]); key < count) members[key].push_back(i);
    }
    for (const std::vector<std::uint64_t>& some : members) {
      entries.insert(entries.end(), some.begin(), some.end());
      bounds.push_back({static_cast<long double>(entries.size())});
    }

    layout_style style;
    style.alignment = random.among({1U, 16U});
    style.spread[0] = random.among({1, 1, 1, 1, 2, -1});
    const laid_out where(length, style, random);
    std::vector<std::int32_t> stored(where.room);
    const std::vector<std::uint64_t> places = places_of(where.at);
    for (std::size_t i = 0; i < length; ++i) stored[places[i]] = labels[i];
    by = keys{buffer(on, stored).strided(where.at.first, where.at.extents, where.at.apart), count};
  }

  std::optional<keys> by;
  std::vector<std::uint64_t> entries;  ///< Key by key.
  wides bounds{{}};                    ///< Of each key's, in that list.
};

}  // namespace wavefold::test
