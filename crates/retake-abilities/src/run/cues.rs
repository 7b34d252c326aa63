use std::collections::BTreeSet;

use retake::{Audience, Entity};

use super::Run;
use crate::Result;
use crate::contents::NameKind;
use crate::state::{Activation, Cue, Cues, LINGER_SECONDS, Phase};

/// The most cues of one name on an entity, past which instant ones are left out.
const MAX_ALIKE: usize = 512;

/// How long a cue runs.
#[derive(Clone, Copy)]
pub(super) enum Span {
    Instant,
    Until(u64),
    UntilStopped,
    /// Until an ability of its source stops it, or the source is despawned.
    WhileRunning,
}

impl Run<'_> {
    /// Fires a cue on an entity, as no ability does.
    pub fn fire_cue(&mut self, entity: Entity, cue: &str, source: Option<Entity>) -> Result<()> {
        self.rules.expect(NameKind::Cue, cue)?;
        self.act_on(entity, |run| {
            run.start_cue(entity, cue, source, Span::Instant, Audience::All).map(drop)
        })
    }

    /// Returns its id. A cue that has no audience of its own takes the `inherited` one.
    pub(super) fn start_cue(
        &mut self,
        entity: Entity,
        name: &str,
        source: Option<Entity>,
        span: Span,
        inherited: Audience,
    ) -> Result<u32> {
        let started = self.now();
        let (phase, ends) = match span {
            Span::Instant => (Phase::Fired, Some(started)),
            Span::Until(tick) => (Phase::Running, Some(tick)),
            Span::UntilStopped | Span::WhileRunning => (Phase::Running, None),
        };
        let audience = self.rules.cue_audiences.get(name).copied().unwrap_or(inherited);
        self.edit_part(entity, audience, |cues: &mut Cues| {
            let id = free_id(&cues.list, audience, name, started);
            let alike = cues.list.iter().filter(|cue| cue.name == name);
            if phase != Phase::Fired || alike.count() < MAX_ALIKE {
                let name = name.to_owned();
                let held = matches!(span, Span::WhileRunning);
                cues.list.push(Cue { id, name, source, started, ends, phase, held });
            }
            id
        })
    }

    /// Whether a cue that ends with this running ability is on this entity and has this name.
    pub(super) fn has_cue(&self, activation: &Activation, entity: Entity, name: &str) -> bool {
        let cues = self.get::<Cues>(entity).list;
        cues.iter()
            .any(|cue| cue.name == name && activation.all_cues().any(|it| it == (entity, cue.id)))
    }

    pub(super) fn stop_cue(&mut self, entity: Entity, id: u32, phase: Phase) -> Result<()> {
        let now = self.now();
        for (audience, mut cues) in self.cue_parts(entity) {
            let is_it = |cue: &&mut Cue| cue.id == id && cue.phase == Phase::Running;
            if let Some(cue) = cues.list.iter_mut().find(is_it) {
                cue.phase = phase;
                cue.ends = Some(now);
                return self.put_part(entity, audience, cues);
            }
        }
        Ok(())
    }

    pub(super) fn tick_cues(&mut self, entity: Entity) -> Result<()> {
        let now = self.now();
        let linger = self.ticks(LINGER_SECONDS);
        for (audience, mut cues) in self.cue_parts(entity) {
            for cue in cues.list.iter_mut().filter(|cue| cue.phase == Phase::Running) {
                if cue.ends.is_some_and(|ends| ends <= now) {
                    cue.phase = Phase::Ended;
                    cue.ends = Some(now);
                } else if cue.held && cue.source.is_some_and(|source| self.is_despawned(source)) {
                    cue.phase = Phase::Cancelled;
                    cue.ends = Some(now);
                }
            }
            cues.list.retain(|cue| cue.ends.is_none_or(|ends| now < ends.saturating_add(linger)));
            cues.hold_until = if cues.hold_until > now { cues.hold_until } else { 0 };
            self.put_part(entity, audience, cues)?;
        }
        Ok(())
    }
}

/// An id for a new cue among the `others` of its audience, which its top two bits are.
///
/// A public effect holds the ids of its cues, so that of a hidden cue does not count the others.
fn free_id(others: &[Cue], audience: Audience, name: &str, started: u64) -> u32 {
    let first = match audience {
        Audience::All => others.last().map_or(0, |last| last.id.wrapping_add(1)),
        _ => crc32fast::hash(&[name.as_bytes(), &started.to_le_bytes()].concat()),
    };
    let taken: BTreeSet<_> = others.iter().map(|cue| cue.id).collect();
    let mut ids = (0..).map(|nth| (audience as u32) << 30 | first.wrapping_add(nth) << 2 >> 2);
    ids.find(|id| !taken.contains(id)).unwrap_or_default()
}
