/// Which clients an entity is sent to, among those in its audience that are sent its parent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Relevancy {
    /// All of them.
    Always,
    /// Its owner, and those whose view target is within this distance of it.
    ///
    /// Both are placed by the fields with the role `position`, within the frames of their ancestors.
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
    pub(super) interval: u64,
    pub(super) priority: f32,
}

impl Default for Policy {
    fn default() -> Self {
        Self::new(Relevancy::Always)
    }
}

impl Policy {
    /// Sends it to these clients.
    pub fn new(relevancy: Relevancy) -> Self {
        Self { relevancy, interval: 1, priority: 1.0 }
    }

    /// Sends it at most once in this many ticks. Its owner still gets every tick.
    pub fn interval(self, ticks: u32) -> Self {
        Self { interval: ticks.into(), ..self }
    }

    /// Sets its share of a tight budget. It adds up while it waits, so nothing starves.
    pub fn priority(self, priority: f32) -> Self {
        Self { priority: if priority.is_nan() { 1.0 } else { priority.clamp(0.001, 1e6) }, ..self }
    }
}
