// A mutex for each key, so that threads which want one thing make it once, and those that want others do not wait.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <string_view>
#include <vector>

#include "wavefold/core/immovable.hpp"

namespace wavefold::detail {

class keyed_mutex {
 public:
  class guard : immovable {
   public:
    /// The key must outlive it.
    guard(keyed_mutex& of, std::string_view key) : of_(of), key_(key) {
      std::unique_lock lock(of.mutex_);
      while (std::find(of.held_.begin(), of.held_.end(), key) != of.held_.end()) of.released_.wait(lock);
      of.held_.push_back(key);
    }
    ~guard() {
      const std::lock_guard lock(of_.mutex_);
      std::erase(of_.held_, key_);
      of_.released_.notify_all();
    }

   private:
    keyed_mutex& of_;
    std::string_view key_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::vector<std::string_view> held_;
};

}  // namespace wavefold::detail
