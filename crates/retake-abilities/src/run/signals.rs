//! What one change sets off: interrupts, effects that lapse, waits that end, and passives.

use retake::Entity;

use super::Run;
use super::abilities::Ending;
use super::measure::Scope;
use super::pending::{Signal, SignalKind, Signals};
use crate::contents::NameKind;
use crate::data::Instruction;
use crate::state::ancestors;
use crate::{Abilities, Ability, Error, Magnitude, Result, Tags, TriggerLoop};

/// A chain of more abilities than this, each set off by the last, is taken for a loop.
const MAX_DEPTH: u32 = 16;
/// So are more than this in all from one call, apart from those that it sets off itself.
const MAX_CHAINED: u32 = 4096;

impl Run<'_> {
    /// Sends an actor an event, for its triggers and waiting steps. They get the value `amount`.
    pub fn send(
        &mut self,
        actor: Entity,
        event: &str,
        instigator: Option<Entity>,
        amount: f64,
    ) -> Result<()> {
        self.rules.expect(NameKind::Event, event)?;
        if !amount.is_finite() {
            return Err(Error::invalid(format!("the amount of `{event}` cannot be {amount}")));
        }
        self.act_on(actor, |run| {
            run.signal(actor, event, SignalKind::Event { amount }, instigator);
            Ok(())
        })
    }

    pub(super) fn signal(
        &mut self,
        entity: Entity,
        name: &str,
        kind: SignalKind,
        instigator: Option<Entity>,
    ) {
        let depth = self.depth.unwrap_or(0);
        let signal = Signal { entity, name: name.to_owned(), kind, instigator, depth };
        let number = self.signals.next_number;
        if let SignalKind::Attribute { .. } = kind {
            if !self.rules.abilities.iter().any(|(name, it)| self.sets_off(&signal, name, it)) {
                return;
            }
            self.signals.crossings.insert((entity, number));
        }
        self.signals.waiting.insert(number, signal);
        self.signals.next_number += 1;
    }

    /// Answers every signal, also after an error, and returns the first error.
    pub(super) fn settle(&mut self) -> Result<()> {
        let result = self.answer_from(0);
        self.signals = Signals::default();
        result
    }

    /// Runs the passives that an entity's earlier changes to these attributes set off.
    ///
    /// It comes before each further change, so that a passive sees only the one that it answers.
    pub(super) fn settle_crossings(&mut self, entity: Entity, attributes: &[&str]) -> Result<()> {
        let mut result = Ok(());
        while let Some(number) = self.next_crossing(entity, attributes) {
            let first_consequence = self.signals.next_number;
            result = result.and(self.answer_one(number)).and(self.answer_from(first_consequence));
        }
        result
    }

    /// The number of the first signal that [`Self::settle_crossings`] would answer.
    pub(super) fn next_crossing(&self, entity: Entity, attributes: &[&str]) -> Option<u64> {
        let numbers = self.signals.crossings.range((entity, 0)..=(entity, u64::MAX));
        numbers.map(|each| each.1).find(|number| {
            let signal = &self.signals.waiting[number];
            attributes.contains(&&*signal.name) && !self.must_wait(signal)
        })
    }

    /// Whether a signal concerns an ability that is in the middle of its steps.
    fn must_wait(&self, signal: &Signal) -> bool {
        let busy = self.advancing.iter().filter(|each| each.0 == signal.entity);
        busy.filter_map(|each| self.rules.abilities.get_key_value(&each.1)).any(
            |(name, ability)| {
                matches!(signal.kind, SignalKind::Event { .. })
                    || self.sets_off(signal, name, ability)
            },
        )
    }

    fn sets_off(&self, signal: &Signal, name: &str, ability: &Ability) -> bool {
        let measure = |threshold: &Magnitude| {
            threshold.constant().unwrap_or_else(|| {
                let level = self.slot(signal.entity, name).level();
                Scope::of_ability(signal.entity, level).measure(self.world, threshold)
            })
        };
        ability.trigger.as_ref().is_some_and(|trigger| signal.fires(trigger, measure))
    }

    fn answer_from(&mut self, mut first: u64) -> Result<()> {
        let mut result = Ok(());
        while let Some((&number, signal)) = self.signals.waiting.range(first..).next() {
            first = number + 1;
            if !self.must_wait(signal) {
                result = result.and(self.answer_one(number));
            }
        }
        result
    }

    fn answer_one(&mut self, number: u64) -> Result<()> {
        let Some(signal) = self.signals.waiting.remove(&number) else { return Ok(()) };
        self.signals.crossings.remove(&(signal.entity, number));
        let outer = self.depth.replace(signal.depth + 1);
        let result = self.answer(&signal);
        self.depth = outer;
        result
    }

    fn answer(&mut self, signal: &Signal) -> Result<()> {
        let rules = self.rules;
        let actor = signal.entity;
        match signal.kind {
            SignalKind::TagAdded => self.interrupt_by(actor, &signal.name)?,
            SignalKind::TagRemoved if !self.get::<Tags>(actor).has(&signal.name) => {
                self.remove_effects(actor, |_, effect| effect.lasts_while.contains(&signal.name))?
            }
            _ => {}
        }
        // One that has lost its grant may still be running.
        for name in self.get::<Abilities>(actor).slots.keys() {
            let Some(ability) = rules.abilities.get(name) else { continue };
            let is_event = matches!(signal.kind, SignalKind::Event { .. });
            let waiting = is_event.then(|| self.slot(actor, name).running).flatten().filter(|running| {
                let step = rules.programs[name].get(running.step as usize).filter(|_| !running.winding_up);
                matches!(step, Some(Instruction::WaitEvent { event, .. }) if *event == signal.name)
            });
            let triggered = self.sets_off(signal, name, ability);
            if !(triggered || waiting.is_some())
                || !self.runs_ability(ability)
                || !self.goes_on(signal, name)?
            {
                continue;
            }
            let resumes = waiting.is_some();
            let mut activation = waiting.unwrap_or_default();
            signal.inform(&mut activation);
            if resumes {
                activation.next_step(self.now());
                self.edit_slot(actor, name, |slot| slot.running = Some(activation))?;
                self.advance(actor, name, ability)?;
            } else {
                self.try_start(actor, name, ability, activation)?;
            }
        }
        Ok(())
    }

    /// Ends the abilities that an actor's tags interrupt, where those were not added by this run.
    pub(crate) fn interrupt(&mut self, actor: Entity) -> Result<()> {
        let tags: Tags = self.get(actor);
        tags.iter()
            .flat_map(|each| ancestors(each.0))
            .try_for_each(|tag| self.interrupt_by(actor, tag))
    }

    fn interrupt_by(&mut self, actor: Entity, tag: &str) -> Result<()> {
        self.stop_where(actor, |ability| {
            ability
                .interrupted_by
                .iter()
                .any(|each| each == tag)
                .then_some(Ending::Interrupted(tag))
        })
    }

    /// Cuts a loop off, and reports the first ability that it stops.
    fn goes_on(&mut self, signal: &Signal, ability: &str) -> Result<bool> {
        self.signals.chained += u32::from(signal.depth > 0);
        let looping = signal.depth >= MAX_DEPTH || self.signals.chained > MAX_CHAINED;
        if looping && !std::mem::replace(&mut self.signals.loop_reported, true) {
            self.world.emit_about(signal.entity, &TriggerLoop { ability: ability.to_owned() })?;
        }
        Ok(!looping)
    }
}
