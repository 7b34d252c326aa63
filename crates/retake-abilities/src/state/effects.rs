use retake::{Entity, Replicate};

/// The lasting effects on an entity.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(name = "abilities:Effects")]
pub struct Effects {
    pub(crate) active: Vec<ActiveEffect>,
}

/// One lasting effect, or one stack of it.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[non_exhaustive]
pub struct ActiveEffect {
    /// Its name.
    pub name: String,
    /// Who applied it last.
    pub source: Option<Entity>,
    /// The tick that it started at.
    pub started: u64,
    /// The tick that its time is up at, unless it is endless.
    pub ends: Option<u64>,
    /// How many it is.
    pub stacks: u32,
    pub(crate) next_period: Option<u64>,
    /// One for each modifier. They may tell of attributes that others do not see.
    #[retake(audience = "owner", blend = "step")]
    pub(crate) magnitudes: Vec<f64>,
    pub(crate) cues: Vec<u32>,
}

impl Effects {
    /// Each, in the order that they started.
    pub fn iter(&self) -> impl Iterator<Item = &ActiveEffect> {
        self.active.iter()
    }

    /// How many of an effect there are, over all sources.
    pub fn stacks(&self, effect: &str) -> u32 {
        self.iter()
            .filter(|each| each.name == effect)
            .fold(0, |sum, each| sum.saturating_add(each.stacks))
    }
}
