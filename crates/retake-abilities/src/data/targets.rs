use serde::{Deserialize, Serialize};

use super::{Condition, Magnitude, Party};

/// Chooses the targets, nearest first.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Selection {
    /// Whom it chooses among.
    pub from: Pool,
    /// Keeps only allies, or only enemies.
    pub side: Option<Side>,
    /// Counts the actor among the `others`.
    pub include_self: bool,
    /// Leaves out enemies that are hidden.
    pub seen: bool,
    /// Where distances are measured from. The default is the source.
    pub around: Option<Party>,
    /// How far away they may be.
    pub radius: Option<Magnitude>,
    /// The whole width of a cone ahead, in degrees.
    pub angle: Option<Magnitude>,
    /// The length of a line ahead.
    pub length: Option<Magnitude>,
    /// The whole width of that line.
    pub width: Option<Magnitude>,
    /// The actor's axis that points ahead. The default is x in two dimensions, and z in three.
    pub forward: Option<Axis>,
    /// A tag that they must have.
    pub with: Option<String>,
    /// A tag that they must lack.
    pub without: Option<String>,
    /// A condition that each must meet.
    pub r#where: Option<Condition>,
    /// The most that are chosen.
    pub limit: Option<Magnitude>,
}

choice! {
    #[derive(Default)]
    pub(crate) Pool {
        Actor = "self",
        Instigator = "instigator",
        #[default]
        Others = "others",
        Targets = "targets",
    }
}

choice! {
    pub(crate) Axis {
        X = "x",
        Y = "y",
        Z = "z",
        MinusX = "-x",
        MinusY = "-y",
        MinusZ = "-z",
    }
}

choice! {
    /// How an entity stands to another.
    pub Side {
        /// They are on one team, or have none and one owner.
        Allies = "allies",
        /// They are not allies.
        Enemies = "enemies",
    }
}

definition! {
    /// Gives an effect to those who are near, for as long as they stay.
    Aura {
        /// The effect. If it has a duration, it lingers that long on one who leaves.
        effect: maybe<String>,
        /// How far it reaches. It follows its attributes.
        radius: maybe<Magnitude>,
        /// Keeps it to allies, or to enemies.
        side: maybe<Side>,
        /// Whether its carrier has the effect too.
        include_self: one<bool>,
        /// A tag that they must have.
        with: maybe<String>,
        /// A tag that they must lack.
        without: maybe<String>,
    }
}

impl Aura {
    pub(crate) fn selection(&self) -> Selection {
        Selection {
            side: self.side,
            include_self: self.include_self,
            radius: self.radius.clone(),
            with: self.with.clone(),
            without: self.without.clone(),
            ..Selection::default()
        }
    }
}

definition! {
    /// The tags that keep an entity from all but its owner's team.
    Stealth {
        /// It is hidden while it has one of these.
        hidden_by: list<String>,
        /// It is shown all the same while it has one of these.
        revealed_by: list<String>,
    }
}
