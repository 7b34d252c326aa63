use foldhash::HashMap;

/// Which clients an entity is sent to, among those in its audience that are sent its parent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Relevancy {
    /// All of them.
    Always,
    /// Its owner, and those who see from within this distance of it.
    ///
    /// A player sees from their [view target](crate::Server::set_view_target), from what
    /// [gives them sight](Policy::gives_sight), and [with their team](crate::ServerBuilder::team_sight).
    /// All are placed by the fields with the role `position`, within the frames of their ancestors.
    ///
    /// Once seen, it stays until a tenth further away, so that it does not flicker at the edge.
    Within(f32),
    /// Its owner.
    Owner,
    /// Those that the [custom rule](crate::ServerBuilder::custom_rule) picks. It is asked each tick.
    Custom,
    /// None.
    Never,
}

/// How an entity is replicated. By default always, on every change, with priority 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Policy {
    pub(super) relevancy: Relevancy,
    pub(super) interval: u32,
    pub(super) priority: f32,
    pub(super) shared: bool,
    pub(super) gives_sight: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self::new(Relevancy::Always)
    }
}

impl Policy {
    /// Sends it to these clients.
    pub fn new(relevancy: Relevancy) -> Self {
        Self { relevancy, interval: 1, priority: 1.0, shared: false, gives_sight: false }
    }

    /// Sends it at most once in this many ticks. Those who predict it still get every tick.
    pub fn interval(self, ticks: u32) -> Self {
        Self { interval: ticks, ..self }
    }

    /// Sets its share of a tight budget. It adds up while it waits, so nothing starves.
    pub fn priority(self, priority: f32) -> Self {
        Self { priority: if priority.is_nan() { 1.0 } else { priority.clamp(0.001, 1e6) }, ..self }
    }

    /// Has all who see it predict it, as a ball or another player's car.
    ///
    /// It reaches each of them as of one tick with their own entities. If a player owns it, that
    /// player's inputs are relayed to them too, as far as the input's audiences allow.
    pub fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    /// Has its owner see from it as from their view target, as from a ward or a scout.
    pub fn gives_sight(self) -> Self {
        Self { gives_sight: true, ..self }
    }
}

/// Each template's policy.
#[derive(Clone, Debug, Default)]
pub(super) struct Policies {
    pub by_template: HashMap<String, Policy>,
    pub default: Policy,
}

impl Policies {
    pub fn of(&self, template: &str) -> Policy {
        self.by_template.get(template).copied().unwrap_or(self.default)
    }
}
