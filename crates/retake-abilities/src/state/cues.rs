use retake::{Audience, Entity, Event, Replicate, SchemaBuilder};

use super::Parted;
use super::parts::parted;

/// A cue that is over stays this long, so that it is still seen after a lost packet or a rollback.
pub(crate) const LINGER_SECONDS: f64 = 3.0;

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(name = "abilities:Cues")]
pub(crate) struct Cues {
    pub list: Vec<Cue>,
    /// The owner is shown no change before this tick, at which their own wind-up ends.
    #[retake(audience = "owner")]
    pub hold_until: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Cue {
    /// Tells it from the others on its entity. A rollback may give it another.
    pub id: u32,
    pub name: String,
    #[retake(role = "in_view")]
    pub source: Option<Entity>,
    pub started: u64,
    /// When it was over, or while it runs, when it will be.
    #[retake(role = "over_at")]
    pub ends: Option<u64>,
    pub phase: Phase,
    /// Whether it ends with an ability of its source.
    pub held: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Replicate)]
pub(crate) enum Phase {
    #[default]
    Fired,
    Running,
    Ended,
    Cancelled,
}

parted!(Cues {
    Team => #[retake(name = "abilities:Cues:team", audience = "team")] TeamCues,
    Owner => #[retake(name = "abilities:Cues:owner", audience = "owner")] OwnerCues,
    Server => #[retake(name = "abilities:Cues:server", audience = "server")] ServerCues,
});

impl Parted for Cues {
    fn merge(&mut self, part: Self) {
        self.list.extend(part.list);
        self.hold_until = self.hold_until.max(part.hold_until);
    }
}

/// Declares, for each audience, the event that passes on the cues of an entity that is despawned.
macro_rules! last_cues {
    ($($audience:ident: $component:ident $(.$part:ident)? => $(#[$options:meta])* $event:ident,)*) => {
        $(
            #[derive(Replicate)]
            $(#[$options])*
            struct $event {
                list: Vec<Cue>,
            }
        )*

        pub(crate) fn describe_last_cues(schema: SchemaBuilder, audience: Audience) -> SchemaBuilder {
            match audience {
                $(Audience::$audience => schema.event::<$event>().emit_on_despawn(|cues: $component| {
                    Some($event { list: cues$(.$part)?.list }).filter(|last| !last.list.is_empty())
                }),)*
                _ => schema,
            }
        }

        /// The cues that an event passes on, and their audience.
        pub(crate) fn last_cues(event: &Event) -> Option<(Audience, Vec<Cue>)> {
            None$(.or_else(|| Some((Audience::$audience, event.get::<$event>()?.list))))*
        }
    };
}

last_cues! {
    All: Cues => #[retake(name = "abilities:LastCues")] LastCues,
    Team: TeamCues.part => #[retake(name = "abilities:LastCues:team", audience = "team")] LastTeamCues,
    Owner: OwnerCues.part => #[retake(name = "abilities:LastCues:owner", audience = "owner")] LastOwnerCues,
    Server: ServerCues.part => #[retake(name = "abilities:LastCues:server", audience = "server")] LastServerCues,
}
