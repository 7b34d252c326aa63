//! The wind-up, and the steps that wait.

use retake::Entity;

use super::measure::Scope;
use super::{Progress, Run};
use crate::data::Instruction;
use crate::state::{Activation, Cues, Phase};
use crate::{Ability, Magnitude, NetworkPolicy, Result};

impl Run<'_> {
    /// Ends the wind-up, if it is time.
    pub(super) fn wind_up(
        &mut self,
        actor: Entity,
        ability: &Ability,
        activation: &mut Activation,
    ) -> Result<bool> {
        let now = self.now();
        let ticks = self.time(actor, activation, "wind_up", &ability.wind_up);
        let whole = activation.started.saturating_add(ticks);
        // The owner never predicts the end, so what follows cannot show before the server has it.
        let awaits_server =
            self.turn.is_predicted() && ability.network_policy() == NetworkPolicy::Compensated;
        if awaits_server || now < whole.saturating_sub(activation.shortened_by) {
            return Ok(false);
        }
        if now < whole {
            self.edit_part(actor, ability.passed_audience(), |cues: &mut Cues| {
                cues.hold_until = whole
            })?;
        }
        activation
            .cues
            .drain(..)
            .try_for_each(|(entity, id)| self.stop_cue(entity, id, Phase::Ended))?;
        activation.winding_up = false;
        activation.shortened_by = 0;
        activation.since = now;
        activation.forget_times();
        Ok(true)
    }

    /// Runs a step that waits for time, a button or an event. `None` ends the ability as finished.
    pub(super) fn wait(
        &mut self,
        actor: Entity,
        name: &str,
        instruction: &Instruction,
        activation: &mut Activation,
    ) -> Result<Option<Progress>> {
        let waited = self.now().saturating_sub(activation.since);
        let limit = match instruction {
            Instruction::Wait { seconds } => Some(seconds),
            Instruction::WaitRelease { timeout, .. }
            | Instruction::WaitPress { timeout, .. }
            | Instruction::WaitEvent { timeout, .. } => timeout.as_ref(),
            _ => None,
        };
        let is_over = limit.is_some_and(|it| waited >= self.time(actor, activation, "wait", it));
        Ok(Some(match instruction {
            Instruction::WaitRelease { full, .. } => {
                let full = full.as_ref().map(|it| self.time(actor, activation, "full", it).max(1));
                if self.slot(actor, name).held && !is_over {
                    return Ok(Some(Progress::Waiting));
                }
                let charge = full.map_or(1.0, |full| (waited as f64 / full as f64).min(1.0));
                activation.values.insert("charge".into(), charge);
                Progress::Done
            }
            Instruction::WaitPress { .. } if self.take_press(actor, name)?.is_some() => {
                Progress::Done
            }
            _ if !is_over => Progress::Waiting,
            Instruction::WaitPress { optional: false, .. } => return Ok(None),
            // The event itself moves the ability on.
            Instruction::WaitEvent { .. } => Progress::Cancel,
            _ => Progress::Done,
        }))
    }

    /// In ticks. It is taken when it is first asked for, unless it follows its attributes.
    fn time(&self, actor: Entity, activation: &mut Activation, key: &str, time: &Magnitude) -> u64 {
        let seconds = Scope::of_step(self.world, actor, activation).measure(self.world, time);
        let is_taken = time.constant().is_none() && !time.follows();
        self.ticks(if is_taken { activation.take_time(key, seconds) } else { seconds })
    }
}
