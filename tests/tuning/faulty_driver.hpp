// A real device behind a driver that counts what it is asked, and miscompiles or refuses the kernels that a test picks.
#pragma once

#include <functional>

#include "support/forwarding_driver.hpp"

namespace wavefold::test {

class faulty_driver final : public bench::forwarding_driver {
 public:
  /// The table has never heard of it.
  explicit faulty_driver(const wavefold::device& sound) : forwarding_driver(sound) {
    described.name = "Test device";
    described.driver = "Test driver 1";
  }

  const device_info& info() const override { return described; }
  std::string compiler_version() const override { return compiler; }
  device* private_queue() override { return has_queue ? this : nullptr; }

  program_ptr build(const detail::ir::kernel& kernel, const std::string& binary) override {
    ++(binary.empty() ? compiled : loaded);
    detail::ir::kernel built = kernel;
    sabotage(built);
    return real().build(built, refuses_binaries ? "" : binary);
  }
  completion_ptr submit(const command_list& list) override {
    for (const auto& c : list.commands) launches += c.kernel ? 1 : 0;
    before_submit();
    command_list kept = list;
    std::erase_if(kept.commands, [&](const auto& c) { return drops_launch(list.bindings_of(c)); });
    return real().submit(kept);
  }

  device_info described = real().info();
  std::string compiler = "1";
  bool has_queue = true;
  bool refuses_binaries = false;
  std::function<void(detail::ir::kernel&)> sabotage = [](detail::ir::kernel&) {};
  std::function<void()> before_submit = [] {};
  std::function<bool(std::span<const detail::backend::binding>)> drops_launch = [](auto /*bindings*/) { return false; };
  int compiled = 0;
  int loaded = 0;    ///< From a stored binary.
  int launches = 0;  ///< Of checks and searches, and of calls that leave their results on the device.
};

/// Makes words of the first buffer read as zeros, where the invocation's index, or else the word, is `which`.
inline void lose_loads(detail::ir::kernel& kernel, std::uint32_t which, bool by_lane) {
  using namespace detail::ir;
  std::vector<instruction> code{{opcode::constant, type::int32, 0, {no_id, no_id, no_id}, 0},
                                {opcode::constant, type::int32, 0, {no_id, no_id, no_id}, which},
                                {opcode::local_id, type::int32}};
  const auto last = [&] { return static_cast<id>(code.size() - 1); };
  std::vector<id> moved;
  for (instruction i : kernel.body.code) {
    if (i.op == opcode::local_id) {  // A finished function has each leaf once.
      moved.push_back(2);
      continue;
    }
    const bool is_read = i.op == opcode::extract && kernel.body.code[i.operands[0]].buffer == 0;
    for (id& operand : i.operands) operand = operand == no_id ? no_id : moved[operand];
    code.push_back(i);
    if (is_read) {
      code.push_back({opcode::equal, type::boolean, 0, {by_lane ? 2 : last(), 1, no_id}});
      code.push_back({opcode::select, type::int32, 0, {last(), 0, last() - 1}});
    }
    moved.push_back(last());
  }
  kernel.body.code = code;
}

inline void drop_lane(detail::ir::kernel& kernel, std::uint32_t lane) { lose_loads(kernel, lane, true); }
inline void lose_word(detail::ir::kernel& kernel, std::uint32_t word) { lose_loads(kernel, word, false); }

}  // namespace wavefold::test
