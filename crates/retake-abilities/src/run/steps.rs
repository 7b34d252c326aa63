//! Takes a running ability through its wind-up and its steps.

use retake::{Audience, Entity, Spawn};

use super::abilities::Ending;
use super::cues::Span;
use super::effects::Application;
use super::measure::Scope;
use super::{Action, Progress, Run};
use crate::data::{Instruction, Who};
use crate::state::{Activation, Holder, Phase};
use crate::{Ability, Error, Origin, Result, Team};

/// More steps than this in one tick are a loop in which no step of the game's own waits.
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
        let now = self.now();
        if activation.since > now {
            return Ok(Progress::Waiting);
        }
        // From this one on, the steps that it comes to have all begun in this tick.
        let mut earliest = activation.step + u32::from(activation.since < now);
        for _ in 0..MAX_STEPS_A_TICK {
            let Some(instruction) = program.get(activation.step as usize) else {
                return Ok(Progress::Done);
            };
            let progress = match instruction {
                Instruction::Repeat { .. } | Instruction::Skip { .. } => {
                    let from = activation.step;
                    self.jump(actor, program, activation)?;
                    // A pass that took no time would otherwise come again without end.
                    if activation.step >= earliest && is_endless(program, activation.step, from) {
                        activation.since = now + 1;
                        return Ok(Progress::Waiting);
                    }
                    earliest = earliest.min(activation.step);
                    continue;
                }
                Instruction::Finish {} => return Ok(Progress::Done),
                Instruction::Cancel {} => return Ok(Progress::Cancel),
                Instruction::Wait { .. }
                | Instruction::WaitRelease { .. }
                | Instruction::WaitPress { .. }
                | Instruction::WaitEvent { .. } => {
                    self.wait(actor, name, instruction, activation)?
                }
                _ => Some(self.run_step(actor, name, ability, instruction, activation)?),
            };
            let Some(progress) = progress else { return Ok(Progress::Done) };
            match progress {
                Progress::Done if self.slot(actor, name).running.is_none() => {
                    return Ok(Progress::Cancel);
                }
                Progress::Done => activation.next_step(self.now()),
                other => return Ok(other),
            }
        }
        Err(Error::invalid("its steps repeat without waiting"))
    }

    /// Runs a `repeat`, or the test of an `if`.
    fn jump(
        &mut self,
        actor: Entity,
        program: &[Instruction],
        activation: &mut Activation,
    ) -> Result<()> {
        let scope = Scope::of_step(self.world, actor, activation);
        let here = activation.step as usize;
        match &program[here] {
            Instruction::Repeat { steps, times } => {
                let limit = times.as_ref().map(|times| scope.count(self.world, times));
                if limit.is_none_or(|limit| activation.repeats < limit) {
                    activation.step -= steps.unwrap_or(0);
                    activation.repeats += u32::from(limit.is_some());
                    return Ok(());
                }
                activation.repeats = 0;
            }
            Instruction::Skip { count, unless }
                if !unless.as_ref().map_or(Ok(false), |it| self.holds(it, scope))? =>
            {
                let mut skipped = program[here + 1..].iter().take(*count as usize);
                if skipped.any(|step| matches!(step, Instruction::Repeat { .. })) {
                    activation.repeats = 0;
                }
                activation.step += count;
            }
            _ => {}
        }
        activation.step += 1;
        Ok(())
    }

    fn run_step(
        &mut self,
        actor: Entity,
        name: &str,
        ability: &Ability,
        instruction: &Instruction,
        activation: &mut Activation,
    ) -> Result<Progress> {
        let scope = Scope::of_step(self.world, actor, activation);
        match instruction {
            Instruction::Apply { effect, to, while_running } => {
                let is_predicted = self.rules.effect(effect)?.1.is_predicted();
                let targets =
                    if *to == Who::Actor { vec![actor] } else { activation.targets.clone() };
                for target in targets {
                    let (source, values) = (Some(actor), &activation.values);
                    let holder = while_running.then(|| Holder { actor, ability: name.to_owned() });
                    let application = Application { source, values, holder, from_aura: false };
                    // An earlier target's passive may have despawned this one.
                    if self.world.contains(target)
                        && self.apply_with(target, effect, application)?
                        && *while_running
                        && !activation.all_affected().any(|each| each == target)
                    {
                        match self.owner_foresees(name, target, is_predicted) {
                            true => activation.affected.push(target),
                            false => activation.secret.affected.push(target),
                        }
                    }
                }
            }
            Instruction::Hit { amount, tags, to } => {
                let targets =
                    if *to == Some(Who::Actor) { &[actor][..] } else { &activation.targets };
                for &target in targets {
                    if self.world.contains(target) {
                        let scope = Scope { target: Some(target), ..scope };
                        let amount = scope.measure(self.world, amount);
                        self.strike(scope.hit(target, amount, tags))?;
                    }
                }
            }
            Instruction::Cooldown(step) => {
                for entity in self.chosen(actor, step.on, activation) {
                    self.change_cooldowns(entity, name, step, scope)?;
                }
            }
            Instruction::Raise { ability, by } => {
                let by = by.as_ref().map_or(1, |by| scope.count(self.world, by));
                self.raise(actor, ability, by)?;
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
                    Some(seconds) => {
                        let ticks = self.ticks(scope.measure(self.world, seconds)).max(1);
                        Span::Until(self.now().saturating_add(ticks))
                    }
                    None if *while_running => Span::WhileRunning,
                    None => Span::Instant,
                };
                for target in self.chosen(actor, *on, activation) {
                    // A `repeat` comes back to this step for as long as a player likes.
                    if *while_running && self.has_cue(activation, target, cue) {
                        continue;
                    }
                    // On another entity, `owner` and `team` would mean other players.
                    let audience =
                        if target == actor { ability.passed_audience() } else { Audience::All };
                    let id = self.start_cue(target, cue, Some(actor), span, audience)?;
                    let held = while_running.then_some((target, id));
                    match self.owner_foresees(name, target, true) {
                        true => activation.cues.extend(held),
                        false => activation.secret.cues.extend(held),
                    }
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
            Instruction::Set { value, to } => {
                let number = to.constant().unwrap_or_else(|| scope.measure(self.world, to));
                activation.values.insert(value.clone(), number);
            }
            Instruction::Custom { name: step, parameters } => {
                let function = &self.functions.steps[step];
                let mut action = Action { run: self, actor, activation, parameters };
                return function(&mut action);
            }
            // Those that wait, or choose the next step.
            _ => {}
        }
        Ok(Progress::Done)
    }

    /// Whether an ability may note in the open that it holds something on this entity.
    ///
    /// If its owner's client does not note the same, that would be a correction. All that a
    /// `server_only` ability notes is hidden when it is stored.
    fn owner_foresees(&self, ability: &str, entity: Entity, is_predicted: bool) -> bool {
        self.turn.owner().is_none()
            || self.is_secret(ability)
            || (is_predicted && self.is_own(entity))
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
        if let Some(team) = self.world.get::<Team>(actor) {
            self.world.set(entity, &team)?;
        }
        Ok(entity)
    }
}

/// Whether a jump goes back for good, over none of the game's own steps, which may end a loop themselves.
fn is_endless(program: &[Instruction], to: u32, from: u32) -> bool {
    let is_own = |step: &Instruction| matches!(step, Instruction::Custom { .. });
    matches!(program[from as usize], Instruction::Repeat { times: None, .. })
        && !program[to as usize..from as usize].iter().any(is_own)
}
