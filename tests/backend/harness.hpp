// Runs hand-built kernels on a back-end device, below the engine.
#pragma once

#include <vector>

#include "support/failure.hpp"
#include "wavefold/backend/device.hpp"

namespace wavefold::test {

using detail::u32;
using detail::u64;
namespace backend = detail::backend;

template <class T>
backend::binding upload(backend::device& dev, const std::vector<T>& items) {
  const u64 bytes = detail::round_up(items.size() * sizeof(T), 64);
  const auto storage = dev.allocate(bytes, backend::placement::device);
  dev.write(storage, 0, std::as_bytes(std::span(items)));
  return {storage, 0, bytes};
}

template <class T = u32>
std::vector<T> download(backend::device& dev, const backend::binding& from, std::size_t count) {
  std::vector<T> items(count);
  dev.read(from.storage, from.offset, std::as_writable_bytes(std::span(items)));
  return items;
}

/// `list` with one more command.
inline backend::command_list launch(std::shared_ptr<backend::program> kernel, u32 groups,
                                    const std::vector<backend::binding>& bindings,
                                    const std::vector<u32>& arguments = {}, backend::command_list list = {}) {
  const auto count = [](const auto& items) { return static_cast<u32>(items.size()); };
  list.commands.push_back(
      {std::move(kernel), groups, count(list.bindings), count(bindings), count(list.arguments), count(arguments)});
  list.bindings.insert(list.bindings.end(), bindings.begin(), bindings.end());
  list.arguments.insert(list.arguments.end(), arguments.begin(), arguments.end());
  return list;
}

}  // namespace wavefold::test
