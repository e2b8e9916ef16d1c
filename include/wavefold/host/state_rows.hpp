// An operator's states on the host device, as a row of lanes for each field.
#pragma once

#include <optional>
#include <vector>

#include "wavefold/host/vector_program.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail::host {

inline ir::values field_parameters(ir::builder& b, const reducer& op) {
  ir::values state = op.identity(b);
  for (ir::value& field : state) field = b.parameter(field.type());
  return state;
}

struct vector_states {
  explicit vector_states(const reducer& op) : combine(trace_combine(op)) {
    ir::builder b;
    for (const ir::value start : op.identity(b)) fields.push_back({start.type(), start.known().value()});
  }

  struct state_field {
    ir::type type;
    u64 identity;
  };

  vector_program combine;
  std::vector<state_field> fields;

 private:
  static ir::function trace_combine(const reducer& op) {
    ir::builder b;
    const ir::values first = field_parameters(b, op);
    return b.finish(op.combine(first, field_parameters(b, op)));
  }
};

/// One thread's way to make, move and combine rows of states.
class state_rows {
 public:
  state_rows(const vector_states& code, std::size_t lanes) : lanes_(lanes), fields_(code.fields.size()), code_(code) {}

  std::size_t bytes_of_field(std::size_t i) const { return lane_bytes(code_.fields[i].type); }

  row_block identities(std::size_t lanes) const {
    row_block out(fields_, lanes);
    reset(out, lanes);
    return out;
  }
  void reset(const row_block& states, std::size_t lanes) const {
    for (std::size_t i = 0; i < fields_; ++i)
      fill_row(states[i], lanes, code_.fields[i].type, code_.fields[i].identity);
  }

  /// Each of the first lanes of `into` takes in the lane of `from` that is `shift` further.
  void combine(const row_block& into, const row_block& from, std::size_t shift, std::size_t lanes) {
    combine(into, 0, into, from, shift, lanes);
  }

  /// Sets the lanes of `out` from `at` on to the first ones of `earlier`, with those of `later` from `shift` on.
  void combine(const row_block& out, std::size_t at, const row_block& earlier, const row_block& later,
               std::size_t shift, std::size_t lanes) {
    if (!combine_) combine_.emplace(code_.combine, lanes_);
    for (std::size_t done = 0; done < lanes; done += lanes_) {
      const std::size_t some = std::min(lanes_, lanes - done);
      for (std::size_t i = 0; i < fields_; ++i) {
        combine_->bind(i, earlier[i] + done * bytes_of_field(i));
        combine_->bind(fields_ + i, later[i] + (shift + done) * bytes_of_field(i));
      }
      combine_->run(some);
      for (std::size_t i = 0; i < fields_; ++i)
        std::memcpy(out[i] + (at + done) * bytes_of_field(i), combine_->result(i), some * bytes_of_field(i));
    }
  }

  void copy(const row_block& to, std::size_t at, const row_block& from, std::size_t first, std::size_t lanes) const {
    for (std::size_t i = 0; i < fields_; ++i)
      std::memmove(to[i] + at * bytes_of_field(i), from[i] + first * bytes_of_field(i), lanes * bytes_of_field(i));
  }

  /// The same for lanes that lie steps apart, in rising order.
  WAVEFOLD_FLATTEN void copy_stepped(const row_block& to, std::size_t at, std::size_t to_step, const row_block& from,
                                     std::size_t first, std::size_t from_step, std::size_t lanes) const {
    for (std::size_t i = 0; i < fields_; ++i) {
      by_lane_size(bytes_of_field(i), [=, target = to[i], source = from[i]]<class Word>(Word) {
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < lanes; ++lane)
          set_lane(target, at + lane * to_step, lane_of<Word>(source, first + lane * from_step));
      });
    }
  }

  /// Gives all the lanes of `to` the state in the first of `from`.
  void spread(const row_block& to, const row_block& from, std::size_t lanes) const {
    for (std::size_t i = 0; i < fields_; ++i)
      fill_row(to[i], lanes, code_.fields[i].type, read_lane(from[i], 0, code_.fields[i].type));
  }

 protected:
  const std::size_t lanes_, fields_;

 private:
  const vector_states& code_;
  std::optional<vector_frame> combine_;
};

}  // namespace wavefold::detail::host
