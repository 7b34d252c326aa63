//! Takes a running ability through its wind-up and its steps.

use retake::{Audience, Entity, Spawn};

use super::abilities::Ending;
use super::cues::Span;
use super::{Action, Progress, Run};
use crate::data::{Instruction, Who};
use crate::state::{Activation, Cues, Holder, Phase};
use crate::{Ability, Error, NetworkPolicy, Origin, Result};

/// More steps than this in one tick are a loop with no wait in it.
const MAX_STEPS_A_TICK: usize = 100_000;

impl Run<'_> {
    /// Moves a running ability on to this tick. A custom step that began in it has had its call.
    pub(super) fn resume(&mut self, actor: Entity, name: &str, ability: &Ability) -> Result<()> {
        let called = self.slot(actor, name).running.is_some_and(|running| {
            let step = self.rules.programs[name].get(running.step as usize);
            running.since == self.now()
                && !running.winding_up
                && matches!(step, Some(Instruction::Custom { .. }))
        });
        if called || self.is_advancing(actor, name) {
            return Ok(());
        }
        self.advance(actor, name, ability)
    }

    /// Runs steps until one waits. An error ends the ability, so that it does not come every tick.
    pub(super) fn advance(&mut self, actor: Entity, name: &str, ability: &Ability) -> Result<()> {
        let Some(mut activation) =
            self.slot(actor, name).running.filter(|_| self.runs_ability(ability))
        else {
            return Ok(());
        };
        self.advancing.push((actor, name.to_owned()));
        let progress = self.run_steps(actor, name, ability, &mut activation);
        self.advancing.pop();
        let stored = self.edit_slot(actor, name, |slot| {
            slot.running.as_mut().map(|running| running.clone_from(&activation))
        })?;
        match progress {
            // A step ended the ability or despawned the actor.
            _ if stored.is_none() => self.release(actor, name, &activation, Phase::Cancelled),
            Ok(Progress::Waiting) => Ok(()),
            Ok(Progress::Done) => self.stop(actor, name, Ending::Finished),
            Ok(Progress::Cancel) | Err(_) => self.stop(actor, name, Ending::Cancelled),
        }?;
        progress
            .map(drop)
            .map_err(|error| error.at(format_args!("entity {actor}, ability `{name}`")))
    }

    fn run_steps(
        &mut self,
        actor: Entity,
        name: &str,
        ability: &Ability,
        activation: &mut Activation,
    ) -> Result<Progress> {
        if activation.winding_up && !self.wind_up(actor, ability, activation)? {
            return Ok(Progress::Waiting);
        }
        let program = self.rules.programs.get(name).map_or(&[][..], Vec::as_slice);
        for _ in 0..MAX_STEPS_A_TICK {
            let Some(instruction) = program.get(activation.step as usize) else {
                return Ok(Progress::Done);
            };
            if let Instruction::Repeat { steps, times } = *instruction {
                let again = times.is_none_or(|times| activation.repeats < times);
                if again {
                    activation.step -= steps as u32;
                    activation.repeats += u32::from(times.is_some());
                } else {
                    activation.step += 1;
                    activation.repeats = 0;
                }
                continue;
            }
            match self.run_step(actor, name, ability, instruction, activation)? {
                Progress::Done if self.slot(actor, name).running.is_none() => {
                    return Ok(Progress::Cancel);
                }
                Progress::Done => activation.next_step(self.now()),
                other => return Ok(other),
            }
        }
        Err(Error::invalid("its steps repeat without waiting"))
    }

    /// Ends the wind-up, if it is time.
    fn wind_up(
        &mut self,
        actor: Entity,
        ability: &Ability,
        activation: &mut Activation,
    ) -> Result<bool> {
        let now = self.now();
        let whole = self.after(activation.started, ability.wind_up);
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
        Ok(true)
    }

    fn run_step(
        &mut self,
        actor: Entity,
        name: &str,
        ability: &Ability,
        instruction: &Instruction,
        activation: &mut Activation,
    ) -> Result<Progress> {
        let waited = self.now().saturating_sub(activation.since);
        let is_over = |run: &Self, seconds: Option<f64>| {
            seconds.is_some_and(|seconds| waited >= run.ticks(seconds))
        };
        match instruction {
            Instruction::Wait { seconds } if !is_over(self, Some(*seconds)) => {
                return Ok(Progress::Waiting);
            }
            Instruction::Wait { .. } | Instruction::Repeat { .. } => {}
            Instruction::WaitRelease { timeout, .. }
                if self.slot(actor, name).held && !is_over(self, *timeout) =>
            {
                return Ok(Progress::Waiting);
            }
            Instruction::WaitRelease { full, .. } => {
                let charge =
                    full.map_or(1.0, |full| (waited as f64 / self.ticks(full) as f64).min(1.0));
                activation.values.insert("charge".into(), charge);
            }
            // The event itself moves the ability on.
            Instruction::WaitEvent { timeout, .. } => {
                return Ok(if is_over(self, *timeout) {
                    Progress::Cancel
                } else {
                    Progress::Waiting
                });
            }
            Instruction::Apply { effect, to, while_running } => {
                for target in self.chosen(actor, *to, activation) {
                    let values: Vec<_> =
                        activation.values.iter().map(|(name, value)| (&**name, *value)).collect();
                    let holder = while_running.then(|| Holder { actor, ability: name.to_owned() });
                    // An earlier target's passive may have despawned this one.
                    if self.world.contains(target)
                        && self.apply_held(target, effect, Some(actor), &values, holder)?
                        && *while_running
                        && !activation.affected.contains(&target)
                    {
                        activation.affected.push(target);
                    }
                }
            }
            Instruction::Remove { effect, from } => self
                .chosen(actor, *from, activation)
                .into_iter()
                .try_for_each(|target| self.remove(target, effect))?,
            Instruction::Spawn { template } => {
                activation.spawned = Some(self.spawn(actor, name, template, activation)?)
            }
            Instruction::Cue { cue, on, seconds, while_running } => {
                let span = match seconds {
                    Some(seconds) => Span::Until(self.after(self.now(), *seconds)),
                    None if *while_running => Span::WhileRunning,
                    None => Span::Instant,
                };
                for target in self.chosen(actor, *on, activation) {
                    // A `repeat` comes back to this step for as long as a player likes.
                    if *while_running && self.has_cue(&activation.cues, target, cue) {
                        continue;
                    }
                    // On another entity, `owner` and `team` would mean other players.
                    let audience =
                        if target == actor { ability.passed_audience() } else { Audience::All };
                    let id = self.start_cue(target, cue, Some(actor), span, audience)?;
                    activation.cues.extend(while_running.then_some((target, id)));
                }
            }
            Instruction::Targets(selection) => {
                activation.targets = self.select(actor, selection, activation)?
            }
            Instruction::Send { event, to } => {
                let amount = activation.values.get("amount").copied().unwrap_or(0.0);
                self.chosen(actor, *to, activation)
                    .into_iter()
                    .try_for_each(|target| self.send(target, event, Some(actor), amount))?;
            }
            Instruction::Set { value, to } => _ = activation.values.insert(value.clone(), *to),
            Instruction::Custom { name: step, parameters } => {
                let function = &self.step_functions[step];
                let mut action = Action { run: self, actor, activation, parameters };
                return function(&mut action);
            }
        }
        Ok(Progress::Done)
    }

    /// Those of the actor or its targets that this turn may change.
    fn chosen(&self, actor: Entity, who: Who, activation: &Activation) -> Vec<Entity> {
        let entities = if who == Who::Actor { &[actor][..] } else { &activation.targets };
        entities.iter().copied().filter(|&entity| self.may_change(entity)).collect()
    }

    fn spawn(
        &mut self,
        actor: Entity,
        ability: &str,
        template: &str,
        activation: &Activation,
    ) -> Result<Entity> {
        let entity = self.turn.spawn_for(self.world, actor, Spawn::new(template))?;
        self.world.set(
            entity,
            &Origin {
                source: actor,
                ability: ability.to_owned(),
                values: activation.values.clone(),
            },
        )?;
        Ok(entity)
    }
}
