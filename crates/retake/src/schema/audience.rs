use crate::error::unknown;
use crate::{Error, Result};

/// Who may see something, from the widest to the narrowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Audience {
    /// Everyone.
    #[default]
    All,
    /// The owner and their team.
    Team,
    /// The owner.
    Owner,
    /// The server alone.
    Server,
}

impl Audience {
    pub(crate) const EACH: [Self; 4] = [Self::All, Self::Team, Self::Owner, Self::Server];

    /// Its name in the text format.
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Team => "team",
            Self::Owner => "owner",
            Self::Server => "server",
        }
    }
}

impl std::str::FromStr for Audience {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::EACH.into_iter().find(|each| each.name() == name);
        found.ok_or_else(|| unknown("audience", name, Self::EACH.map(Self::name)))
    }
}
