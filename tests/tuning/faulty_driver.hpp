// A real device behind a driver that counts what it is asked, and miscompiles or refuses the kernels that a test picks.
#pragma once

#include <functional>
#include <wavefold/wavefold.hpp>
#include "wavefold/backend/device.hpp"

namespace wavefold::test {

class faulty_driver final : public detail::backend::device {
 public:
  using memory_ptr = std::shared_ptr<detail::backend::memory>;
  using command_list = detail::backend::command_list;

  /// The table has never heard of it.
  explicit faulty_driver(const wavefold::device& real) : real_(real), inner_(detail::internals::of(real)->driver()) {
    described.name = "Test device";
    described.driver = "Test driver 1";
  }

  const device_info& info() const override { return described; }
  const detail::device_capabilities& capabilities() const override {
    return detail::internals::of(real_)->capabilities();
  }
  std::string compiler_version() const override { return compiler; }
  device* private_queue() override { return has_queue ? this : nullptr; }

  std::shared_ptr<detail::backend::program> build(const detail::ir::kernel& kernel,
                                                  const std::string& binary) override {
    ++(binary.empty() ? compiled : loaded);
    detail::ir::kernel built = kernel;
    sabotage(built);
    return inner_.build(built, refuses_binaries ? "" : binary);
  }
  std::shared_ptr<detail::backend::completion> submit(const command_list& list) override {
    for (const auto& c : list.commands) launches += c.kernel ? 1 : 0;
    before_submit();
    command_list run = list;
    std::erase_if(run.commands, [&](const auto& c) { return drops_launch(list.bindings_of(c)); });
    return inner_.submit(run);
  }

  memory_ptr allocate(std::uint64_t bytes, detail::backend::placement where) override {
    return inner_.allocate(bytes, where);
  }
  memory_ptr make_table(std::span<const std::byte> contents) override { return inner_.make_table(contents); }
  memory_ptr make_image(const detail::backend::texels& contents) override { return inner_.make_image(contents); }
  void write(const memory_ptr& to, std::uint64_t at, std::span<const std::byte> from) override {
    inner_.write(to, at, from);
  }
  void read(const memory_ptr& from, std::uint64_t at, std::span<std::byte> to) override { inner_.read(from, at, to); }
  void run(const command_list& list, const memory_ptr& result, std::span<std::byte> to) override {
    inner_.run(list, result, to);
  }
  double time(const command_list& list) override { return inner_.time(list); }

 private:
  wavefold::device real_;
  device& inner_;

 public:
  device_info described = inner_.info();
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
