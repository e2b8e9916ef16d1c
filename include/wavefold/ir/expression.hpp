// A function made of nested steps. Adding a step copies none of the earlier ones, so nesting takes linear time.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "wavefold/ir/builder.hpp"

namespace wavefold::detail::ir {

class expression {
 public:
  /// The step's parameters are the results of each source in turn. A null source stands for one parameter of the whole,
  /// as does each parameter that is left over.
  WAVEFOLD_OUT_OF_LINE explicit expression(function step, std::span<const expression* const> sources = {}) {
    const auto made = std::make_shared<node>();
    made->step = std::move(step);
    made->size = made->step.code.size();
    for (const expression* source : sources) {
      made->sources.push_back(source != nullptr ? source->root_ : nullptr);
      made->size += source != nullptr ? source->root_->size : 0;
    }
    require_size(made->size);
    if (made->size == made->step.code.size()) whole_ = {made, &made->step};
    root_ = made;
  }

  const function& last_step() const { return root_->step; }

  /// All the steps as one function. The first call builds it.
  WAVEFOLD_OUT_OF_LINE const std::shared_ptr<const function>& whole() const {
    const std::lock_guard lock(building_);
    if (!whole_) whole_ = std::make_shared<const function>(flattened());
    return whole_;
  }

 private:
  /// Nothing recurses over these, since a chain of them may be deeper than the stack.
  struct node {
    node() = default;
    node(const node&) = delete;
    node& operator=(const node&) = delete;
    ~node() {
      while (!sources.empty()) {
        const std::shared_ptr<const node> source = std::move(sources.back());
        sources.pop_back();
        // Holding its sources here leaves its own destructor nothing to free.
        if (source.use_count() == 1) sources.insert(sources.end(), source->sources.begin(), source->sources.end());
      }
    }

    function step;
    std::vector<std::shared_ptr<const node>> sources;
    std::size_t size = 0;  ///< The instructions of this step and of all that lead to it.
  };

  function flattened() const {
    struct visit {
      const node* at;
      std::size_t next_source;
      values arguments;
    };
    builder b;
    std::vector<visit> path{{root_.get(), 0, {}}};
    while (true) {
      auto& [at, next_source, arguments] = path.back();
      if (arguments.size() == at->step.parameters.size()) {
        const values results = b.call(at->step, arguments);
        path.pop_back();
        if (path.empty()) {
          function out = b.finish(results);
          out.is_guarded = root_->step.is_guarded;
          return out;
        }
        path.back().arguments.insert(path.back().arguments.end(), results.begin(), results.end());
      } else if (const node* source = next_source < at->sources.size() ? at->sources[next_source++].get() : nullptr) {
        path.push_back({source, 0, {}});
      } else {
        arguments.push_back(b.parameter(at->step.parameters[arguments.size()]));
      }
    }
  }

  std::shared_ptr<const node> root_;  ///< Later steps share only this, so they keep no `whole_` alive.
  mutable std::mutex building_;
  mutable std::shared_ptr<const function> whole_;
};

}  // namespace wavefold::detail::ir
