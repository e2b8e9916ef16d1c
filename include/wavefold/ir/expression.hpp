// A function made of nested steps, as a graph. Adding a step copies none of the earlier ones, so nesting takes linear
// time, and a step that is used twice on the same values is computed once.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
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
    for (const instruction& i : made->step.code)
      made->mix(i.op == opcode::parameter ? 0 : static_cast<u64>(i.op) + (i.immediate << 8));
    auto parameter = made->step.parameters.cbegin();
    made->sources.reserve(sources.size());
    made->parameters.reserve(made->step.parameters.size());
    for (const expression* source : sources) {
      made->sources.push_back(source != nullptr ? source->root_ : nullptr);
      if (source == nullptr) {
        made->parameters.push_back(*parameter++);
        continue;
      }
      const node& from = *source->root_;
      made->parameters.insert(made->parameters.end(), from.parameters.begin(), from.parameters.end());
      parameter += static_cast<std::ptrdiff_t>(from.step.results.size());
      made->size += from.size;
      made->is_rewired |= from.is_rewired;
      made->mix(from.digest);
    }
    made->parameters.insert(made->parameters.end(), parameter, made->step.parameters.cend());
    require_size(made->size);
    if (made->size == made->step.code.size()) whole_ = {made, &made->step};
    root_ = made;
  }

  /// The function `from` on other parameters: its parameter i becomes parameter `wiring[i]`. Each new one is used.
  expression(const expression& from, std::span<const u32> wiring) {
    const auto made = std::make_shared<node>(*from.root_);
    made->parameters.resize(*std::max_element(wiring.begin(), wiring.end()) + 1);
    for (std::size_t i = 0; i < wiring.size(); ++i) made->parameters[wiring[i]] = from.root_->parameters[i];
    for (u32& earlier : made->wiring) earlier = wiring[earlier];
    if (made->wiring.empty()) made->wiring.assign(wiring.begin(), wiring.end());
    made->is_rewired = true;
    made->size = made->step.code.size();  // Only `whole` can tell how much the sources now share.
    root_ = made;
  }

  const function& last_step() const { return root_->step; }
  /// No two expressions have the same.
  std::shared_ptr<const void> identity() const { return root_; }
  /// The instructions of all its steps. Rewiring leaves only those of the last.
  std::size_t size() const { return root_->size; }
  /// If it was ever rewired, a hash of its steps that does not depend on how.
  std::optional<u64> rewired_digest() const { return root_->is_rewired ? std::optional(root_->digest) : std::nullopt; }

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
    node(const node&) = default;
    node& operator=(const node&) = delete;
    ~node() {
      while (!sources.empty()) {
        const std::shared_ptr<const node> source = std::move(sources.back());
        sources.pop_back();
        // Holding its sources here leaves its own destructor nothing to free.
        if (source.use_count() == 1) sources.insert(sources.end(), source->sources.begin(), source->sources.end());
      }
    }

    void mix(u64 word) { digest = word == 0 ? digest : scrambled(digest ^ word); }

    function step;
    std::vector<std::shared_ptr<const node>> sources;
    std::vector<type> parameters;  ///< Of the whole.
    std::vector<u32> wiring;       ///< Which of them the sources take, in turn. Empty if they take each once, in order.
    bool is_rewired = false;       ///< This step or one that leads to it has a wiring.
    u64 digest = 0;
    std::size_t size = 0;  ///< The instructions of this step and of all that lead to it.
  };

  /// A node on some values, while its step's arguments are being worked out.
  struct visit {
    const node* at;
    std::vector<id> given;
    std::size_t next_source = 0, next_given = 0;
    values arguments = {};

    id take() { return given[at->wiring.empty() ? next_given++ : at->wiring[next_given++]]; }
  };

  function flattened() const {
    builder b;
    std::vector<visit> path{{root_.get(), {}}};
    for (const type t : root_->parameters) path[0].given.push_back(b.parameter(t).id);
    std::map<std::pair<const node*, std::vector<id>>, values> known;
    const auto hand_back = [&](const values& results) {
      path.back().arguments.insert(path.back().arguments.end(), results.begin(), results.end());
    };
    while (true) {
      visit& top = path.back();
      const node& at = *top.at;
      if (top.arguments.size() == at.step.parameters.size()) {
        const values results = b.call(at.step, top.arguments);
        if (path.size() == 1) {
          function out = b.finish(results);
          out.is_guarded = at.step.is_guarded;
          return out;
        }
        if (root_->is_rewired) known[{&at, std::move(top.given)}] = results;
        path.pop_back();
        hand_back(results);
      } else if (const node* source =
                     top.next_source < at.sources.size() ? at.sources[top.next_source++].get() : nullptr) {
        std::vector<id> given(source->parameters.size());
        for (id& each : given) each = top.take();
        const auto found = root_->is_rewired ? known.find({source, given}) : known.end();
        found != known.end() ? hand_back(found->second) : path.push_back({source, std::move(given)});
      } else {
        top.arguments.push_back({&b, top.take()});
      }
    }
  }

  std::shared_ptr<const node> root_;  ///< Later steps share only this, so they keep no `whole_` alive.
  mutable std::mutex building_;
  mutable std::shared_ptr<const function> whole_;
};

}  // namespace wavefold::detail::ir
