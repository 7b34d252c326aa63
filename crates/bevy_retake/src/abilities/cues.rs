use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use retake::{Frame, Schema};
use retake_abilities::{CueKind, CueNotice, CueTracker};

use crate::Id;
use crate::events::Trigger;

/// Says to start or stop a sound or a visual. Each comes once, through rollbacks and seeks.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct Cue {
    /// The entity that it is on.
    ///
    /// If that is gone or was never shown, it is an empty stand-in that lasts for this event.
    pub entity: Entity,
    /// Its name in the rulebook.
    pub name: String,
    /// What happened to it.
    pub kind: CueKind,
    /// Who caused it, if they are shown.
    pub source: Option<Entity>,
    /// How many ticks ago it began.
    pub age: u64,
    /// The player or client that it came from, unless it is of the live game.
    pub shown_by: Option<Entity>,
}

/// The cues of one mirror.
pub(crate) struct Cues {
    /// Absent in a game with no abilities.
    tracker: Option<CueTracker>,
    player: Option<u64>,
    notices: Vec<CueNotice>,
}

impl Cues {
    pub fn new(schema: &Schema) -> Self {
        let tracker = schema.component("abilities:Cues").ok().map(|_| CueTracker::new());
        Self { tracker, player: None, notices: Vec::new() }
    }

    /// A client learns who it is before its first frame.
    pub fn play_as(&mut self, player: Option<u64>) {
        if let (Some(tracker), None, Some(player)) = (&mut self.tracker, self.player, player) {
            *tracker = CueTracker::for_player(player);
            self.player = Some(player);
        }
    }

    pub fn note(&mut self, frame: Frame) {
        if let Some(tracker) = &mut self.tracker {
            self.notices.extend(tracker.update(frame));
        }
    }

    pub fn has_notices(&self) -> bool {
        !self.notices.is_empty()
    }

    pub fn take(
        &mut self,
        shown_by: Option<Entity>,
        entities: impl Fn(Id) -> Option<Entity>,
    ) -> impl Iterator<Item = Trigger> {
        self.notices.drain(..).map(move |notice| {
            let shown = entities(notice.entity);
            let source = notice.source.and_then(&entities);
            let CueNotice { cue: name, kind, age, .. } = notice;
            Box::new(move |world: &mut World| {
                let shown = shown.filter(|&entity| world.get_entity(entity).is_ok());
                let entity = shown.unwrap_or_else(|| world.spawn(Transform::default()).id());
                world.trigger(Cue { entity, name, kind, source, age, shown_by });
                if shown.is_none() {
                    world.flush();
                    _ = world.try_despawn(entity);
                }
            }) as Trigger
        })
    }
}
