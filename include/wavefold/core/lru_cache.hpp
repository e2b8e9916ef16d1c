// A bounded cache that forgets what was used longest ago. It is safe to use from several threads.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "wavefold/core/integer.hpp"

namespace wavefold::detail {

template <class T>
class lru_cache {
 public:
  explicit lru_cache(std::size_t capacity) : capacity_(capacity) {}

  std::shared_ptr<T> find(const std::string& key) {
    const std::size_t hash = std::hash<std::string>{}(key);
    const std::lock_guard lock(mutex_);
    for (entry& e : entries_) {
      if (e.hash != hash || e.key != key) continue;
      e.last_use = ++clock_;
      return e.item;
    }
    return nullptr;
  }

  void add(std::string key, std::shared_ptr<T> item) {
    const std::size_t hash = std::hash<std::string>{}(key);
    const std::lock_guard lock(mutex_);
    entry* slot = entries_.size() < capacity_ ? &entries_.emplace_back() : entries_.data();
    for (entry& e : entries_) slot = e.last_use < slot->last_use ? &e : slot;
    *slot = {hash, ++clock_, std::move(key), std::move(item)};
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
  }

 private:
  struct entry {
    std::size_t hash = 0;
    u64 last_use = 0;
    std::string key;
    std::shared_ptr<T> item;
  };

  std::size_t capacity_;
  std::mutex mutex_;
  std::vector<entry> entries_;
  u64 clock_ = 0;
};

}  // namespace wavefold::detail
