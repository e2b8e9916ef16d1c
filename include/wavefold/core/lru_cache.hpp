// A bounded cache that forgets what was used longest ago. It is safe to use from several threads.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "wavefold/core/integer.hpp"

namespace wavefold::detail {

template <class T>
class lru_cache {
 public:
  explicit lru_cache(std::size_t capacity) : capacity_(capacity) {}

  std::shared_ptr<T> find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    found->second.last_use = ++clock_;
    return found->second.item;
  }

  void add(std::string key, std::shared_ptr<T> item) {
    const std::lock_guard lock(mutex_);
    entries_[std::move(key)] = {++clock_, std::move(item)};
    const auto last_use = [](const auto& known) { return known.second.last_use; };
    if (entries_.size() > capacity_) entries_.erase(std::ranges::min_element(entries_, {}, last_use));
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
  }

 private:
  struct entry {
    u64 last_use = 0;
    std::shared_ptr<T> item;
  };

  std::size_t capacity_;
  std::mutex mutex_;
  std::unordered_map<std::string, entry> entries_;
  u64 clock_ = 0;
};

}  // namespace wavefold::detail
