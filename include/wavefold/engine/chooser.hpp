// Picks the settings for a job and builds its kernels.
#pragma once

#include <string>
#include <string_view>

#include "wavefold/core/options.hpp"
#include "wavefold/engine/programs.hpp"
#include "wavefold/tuning/table.hpp"

namespace wavefold::detail {

struct chosen_kernels {
  built_kernels kernels;
  settings_source source;
};

class chooser {
 public:
  /// The options are complete: those left unset have been read from the environment.
  chooser(backend::device& driver, const capabilities& offers, const device_options& /*wishes*/)
      : driver_(driver), offers_(offers), programs_(driver) {}

  chosen_kernels choose(const job& work, const options& wishes) {
    const tuning::workload load{work.family(), work.element_bytes, 4 * state_words(*work.op), work.input_bytes};
    tuning::choice choice = tuning::look_up(driver_.info(), load, wishes.strategy);
    if (wishes.settings) choice = {*wishes.settings, settings_source::caller};
    strategy& picked = choice.settings.strategy;
    if (wishes.strategy != strategy::automatic) {
      picked = wishes.strategy;
    } else if (picked == strategy::automatic || (!wishes.settings && !can_run(picked, offers_, *work.op))) {
      picked = strategy::shared_memory;
    }
    return {programs_.build(specify(work, choice.settings, offers_)), choice.source};
  }

 private:
  backend::device& driver_;
  const capabilities& offers_;
  programs programs_;
};

}  // namespace wavefold::detail
