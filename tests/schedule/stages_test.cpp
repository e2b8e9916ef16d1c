// Commands are reordered, and lose their barriers, only where no one could tell.
#include "wavefold/schedule/stages.hpp"

#include <doctest/doctest.h>

#include "support/trial.hpp"

namespace wavefold::detail::stages_test {
namespace {

/// It reads its first binding and writes its second.
struct copying_program final : backend::program {
  copying_program() : program({.body = {}, .buffers = {ir::access::read, ir::access::write}}) {}
  std::string binary() const override { return {}; }
  std::vector<backend::artifact> artifacts() const override { return {}; }
};

/// Each command copies one cell of 256 bytes to another, and has its number as its count of workgroups.
backend::command_list copies(const std::vector<std::pair<u64, u64>>& cells) {
  const auto kernel = std::make_shared<copying_program>();
  const auto whole = std::make_shared<backend::memory>(1 << 20, nullptr);
  backend::command_list list;
  for (const auto& [from, to] : cells) {
    list.commands.push_back(
        {kernel, static_cast<u32>(list.commands.size()), static_cast<u32>(list.bindings.size()), 2});
    list.bindings.push_back({whole, 256 * from, 256});
    list.bindings.push_back({std::make_shared<backend::memory>(256, whole->origin, 256 * to), 0, 256});
  }
  sort_into_stages(list);
  return list;
}

TEST_CASE("independent chains share their stages") {
  std::vector<std::pair<u32, bool>> order;
  for (const backend::command& c : copies({{0, 1}, {1, 2}, {0, 3}, {3, 4}, {5, 0}}).commands)
    order.emplace_back(c.groups, c.may_overlap);
  CHECK(order == std::vector<std::pair<u32, bool>>{{0, false}, {2, true}, {1, false}, {3, true}, {4, true}});
}

TEST_CASE("every two commands that share a written cell keep their order, with a barrier between them") {
  for (const u64 room : {3U, 40U, 3000U}) {
    test::dice random(7, room);
    std::vector<std::pair<u64, u64>> cells(600);
    for (auto& [from, to] : cells) from = random.below(room), to = random.below(room);
    std::vector<u32> stages(cells.size());
    u32 stage = 0;
    for (const backend::command& c : copies(cells).commands) stages[c.groups] = stage += c.may_overlap ? 0 : 1;
    std::size_t faults = 0;
    for (std::size_t later = 0; later < cells.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        const auto [a, b] = std::pair(cells[earlier], cells[later]);
        const bool depends = a.second == b.first || a.second == b.second || a.first == b.second;
        faults += depends && stages[earlier] >= stages[later] ? 1U : 0U;
      }
    }
    CHECK(faults == 0);
    CHECK(std::ranges::count(stages, 0U) == 0);
    if (room == 3000) CHECK(stage < 20);
  }
}

}  // namespace
}  // namespace wavefold::detail::stages_test
