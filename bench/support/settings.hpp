// Kernel settings given on a command line, spelt as `to_string(settings)` spells them.
#pragma once

#include <initializer_list>
#include <wavefold/core/settings.hpp>

#include "support/arguments.hpp"

namespace wavefold::bench {

template <class Choice>
Choice parse_choice(const std::string& text, std::initializer_list<Choice> choices) {
  std::string known;
  for (const Choice choice : choices) {
    if (to_string(choice) == text) return choice;
    known += " " + std::string(to_string(choice));
  }
  throw std::invalid_argument("'" + text + "' is not one of" + known);
}

/// `s` with the changes "key=value key=value ..." made.
inline settings changed(settings s, std::string_view changes) {
  for (const std::string& change : split(changes, ' ')) {
    const std::string key = change.substr(0, change.find('='));
    const std::string value = change.substr(std::min(key.size() + 1, change.size()));
    const auto number = [&] { return parse_number<std::uint32_t>(value, key); };
    if (key == "strategy") {
      s.strategy = parse_choice(value, {strategy::shared_memory, strategy::hybrid, strategy::workgroup});
    } else if (key == "traversal") {
      s.traversal = parse_choice(value, {traversal::striped, traversal::contiguous});
    } else if (key == "order") {
      s.order = parse_choice(value, {hybrid_order::subgroup_first, hybrid_order::subgroup_last});
    } else if (key == "workgroup_size") {
      s.workgroup_size = number();
    } else if (key == "load_bytes") {
      s.load_bytes = number();
    } else if (key == "loads_in_flight") {
      s.loads_in_flight = number();
    } else if (key == "groups_per_unit") {
      s.groups_per_unit = number();
    } else if (key == "shuffle_divisor") {
      s.shuffle_divisor = number();
    } else if (key == "tiles_per_lane") {
      s.tiles_per_lane = number();
    } else if (key == "tile_width") {
      s.tile_width = number();
    } else if (key == "unrolled_tree") {
      s.unrolled_tree = number() != 0;
    } else if (key == "single_launch") {
      s.single_launch = number() != 0;
    } else {
      throw std::invalid_argument("no setting is named '" + key + "'; the defaults are " + to_string(settings{}));
    }
  }
  return s;
}

/// Every combination of the values in "key=a,b key=c,d", each as changes for `changed`, which they are checked by.
inline std::vector<std::string> combinations(std::string_view lists) {
  std::vector<std::string> all{""};
  for (const std::string& list : split(lists, ' ')) {
    const std::size_t equals = list.find('=');
    if (equals == std::string::npos || equals + 1 == list.size()) {
      throw std::invalid_argument("a setting is written key=value, not '" + list + "'");
    }
    std::vector<std::string> longer;
    for (const std::string& start : all) {
      for (const std::string& value : split(list.substr(equals + 1), ',')) {
        longer.push_back(start);
        longer.back().append(start.empty() ? "" : " ").append(list, 0, equals + 1).append(value);
        changed({}, longer.back());
      }
    }
    all = longer;
  }
  return all;
}

}  // namespace wavefold::bench
