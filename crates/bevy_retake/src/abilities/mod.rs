//! Attributes, effects, abilities and cues. It needs the feature `abilities`.
//!
//! Their state shows as [`Attributes`] and as `Synced` [`Abilities`], [`Effects`] and [`Tags`], and
//! a [`Cue`] says when to start and stop visuals: alike in the live game, on a client and in a replay.

mod actor;
mod attributes;
mod cues;
mod parts;

use std::sync::Arc;

use bevy_app::{App, FixedLast, Plugin};
use bevy_ecs::prelude::*;
pub use retake_abilities;
use retake_abilities::{Abilities, Activated, Effects, Hit, Rejected, Rulebook, Stopped, Tags};

use crate::registry::Registrations;
use crate::sets::RunTurns;
use crate::{RetakeAppExt, RetakeSystems};
pub use actor::Actor;
use actor::Rules;
pub use attributes::Attributes;
pub use cues::Cue;
pub(crate) use cues::Cues;

/// Shows abilities in Bevy and, given a rulebook, runs them on the live world.
///
/// `Activated`, `Rejected`, `Stopped` and `Hit` arrive as [`Played`](crate::Played) events.
#[derive(Clone, Debug, Default)]
pub struct AbilitiesPlugin(Option<Rulebook>);

impl AbilitiesPlugin {
    /// Runs this rulebook. Use `default` where the schema is described, and the rules run, elsewhere.
    pub fn new(rules: Rulebook) -> Self {
        Self(Some(rules))
    }
}

/// Registers what shows the components that a rulebook described.
pub(crate) fn add_codecs(registrations: &mut Registrations, described: &retake::Schema) {
    registrations.components.extend(attributes::attribute_codecs(described));
    parts::join_parts(registrations, described);
}

impl Plugin for AbilitiesPlugin {
    fn build(&self, app: &mut App) {
        app.sync::<Abilities>().sync::<Effects>().sync::<Tags>();
        app.sync_event::<Activated>().sync_event::<Rejected>().sync_event::<Stopped>();
        app.sync_event::<Hit>();
        if let Some(rules) = self.0.clone() {
            app.insert_resource(Rules { rulebook: rules.clone(), last_errors: Arc::default() })
                .describe(move |schema| rules.describe(schema))
                .add_observer(actor::keep_last_orders)
                .add_systems(FixedLast, actor::run.in_set(RetakeSystems::Rules).before(RunTurns));
        }
    }
}
