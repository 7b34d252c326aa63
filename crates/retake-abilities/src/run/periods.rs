//! What time does to lasting effects.

use retake::Entity;

use super::Run;
use crate::{Effects, Expiry, Lifetime, Result};

/// The most periods of one effect in a tick, after the game skipped many. The rest wait their turn.
const MAX_PERIODS: u32 = 10_000;

impl<'a> Run<'a> {
    /// Runs the periods that are due, and then ends what has had its time.
    pub(super) fn tick_effects(&mut self, target: Entity) -> Result<()> {
        self.let_go(target, |run, holder| run.is_despawned(holder.actor))?;
        let now = self.now();
        let mut effects = self.get::<Effects>(target);
        let is_due = |tick: Option<u64>| tick.is_some_and(|tick| tick <= now);
        if !effects.iter().any(|active| is_due(active.next_period) || is_due(active.ends)) {
            return Ok(());
        }
        let mut result = Ok(());
        for _ in 0..MAX_PERIODS {
            let unsettled = self.run_periods(target, &mut effects)?;
            self.put_effects(target, std::mem::take(&mut effects))?;
            let Some(attributes) = unsettled else { break };
            result = result.and(self.settle_crossings(target, &attributes));
            effects = self.get(target);
        }
        self.remove_effects(target, |active, _| {
            is_due(active.ends) && active.next_period.is_none_or(|next| Some(next) > active.ends)
        })?;
        result.and(self.recompute(target, &[], None))
    }

    /// Stops before a period whose attributes have a passive waiting on them, and returns those.
    fn run_periods(
        &mut self,
        target: Entity,
        effects: &mut Effects,
    ) -> Result<Option<Vec<&'a str>>> {
        let rules = self.rules;
        let now = self.now();
        for active in &mut effects.active {
            let Some(effect) =
                rules.effects.get(&active.name).filter(|effect| self.runs_effect(effect))
            else {
                continue;
            };
            // More than one is due if the game skipped ticks.
            let mut periods = 0;
            while let Some(at) = [active.next_period, active.ends]
                .into_iter()
                .flatten()
                .min()
                .filter(|&at| at <= now && at < u64::MAX && periods < MAX_PERIODS)
            {
                let one_goes =
                    effect.stacking.as_ref().is_some_and(|stacking| stacking.expiry == Expiry::One)
                        && active.stacks > 1;
                if active.next_period == Some(at) {
                    let attributes = effect.attributes();
                    if self.next_crossing(target, &attributes).is_some() {
                        return Ok(Some(attributes));
                    }
                    periods += 1;
                    active.next_period = effect.period.map(|period| self.after(at, period));
                    if !self.is_immune(target, effect, Some(&active.name)) {
                        let stacks = active.stacks;
                        let source = active.source;
                        self.execute(target, effect, &active.magnitudes, stacks, source)?;
                    }
                } else if let (Lifetime::Seconds(seconds), true) = (effect.duration, one_goes) {
                    active.stacks -= 1;
                    active.ends = Some(self.after(at, seconds));
                } else {
                    break;
                }
            }
        }
        Ok(None)
    }
}
