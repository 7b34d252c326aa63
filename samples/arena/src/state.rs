//! What the arena replicates and records, besides what its abilities do.

use retake::{Entity, Replicate};

/// The abilities that have a button, in the order of [`Controls::buttons`].
pub const ABILITIES: [&str; 7] =
    ["fireball", "dart", "beam", "freeze", "charged_shot", "shield", "dash"];

/// What a player does in one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Controls {
    /// Which way to walk. A length of 1 is full speed.
    #[retake(precision = 0.02)]
    pub walk: [f32; 2],
    /// Which way to face, or zero to stay as they are.
    #[retake(precision = 0.005)]
    pub aim: [f32; 2],
    /// Which of the [`ABILITIES`] are held.
    pub buttons: [bool; 7],
}

impl Controls {
    /// Holds the button of an ability, if it has one.
    pub fn hold(&mut self, ability: &str) {
        for (name, held) in ABILITIES.iter().zip(&mut self.buttons) {
            *held |= *name == ability;
        }
    }

    /// The abilities whose buttons are held.
    pub fn held(&self) -> Vec<&'static str> {
        ABILITIES
            .into_iter()
            .zip(self.buttons)
            .filter_map(|(name, held)| held.then_some(name))
            .collect()
    }
}

/// Where something is, in metres from the middle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Body {
    /// Its centre.
    #[retake(precision = 0.01, role = "position")]
    pub position: [f32; 2],
    /// The direction that it faces.
    #[retake(precision = 0.005, role = "rotation")]
    pub facing: [f32; 2],
}

/// A player's character.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub struct Fighter {
    /// The player's name.
    #[retake(role = "label")]
    pub name: String,
    /// How many others they have killed.
    pub kills: u32,
    /// How often they have died.
    pub deaths: u32,
}

/// What a fighter's tags mean to a viewer that knows nothing of the game.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub struct Look {
    /// Whether they are alive.
    #[retake(role = "visible")]
    pub visible: bool,
    /// Whether their shield is up.
    #[retake(role = "halo")]
    pub shielded: bool,
    /// The colour of ice while they are frozen, as `0xRRGGBB`.
    #[retake(role = "color")]
    pub tint: Option<u32>,
}

/// A wall. One with the attribute `health` can break.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Block {
    /// Its width and depth.
    #[retake(precision = 0.01, role = "size")]
    pub size: [f32; 2],
}

/// A projectile.
#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(audience = "owner")]
pub struct Shot {
    /// In metres a second.
    #[retake(precision = 0.1)]
    pub speed: f32,
    /// What it does to the first thing that it hits.
    pub effect: String,
}

/// The trace that a beam leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Beam {
    /// How far it went.
    #[retake(precision = 0.01, role = "length")]
    pub length: f32,
}

/// The tick at which a shot or a trace goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
#[retake(audience = "owner")]
pub(crate) struct Expires(pub u64);

/// Haste, for the first fighter to touch it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Pickup {
    /// Whether it is there to be taken.
    #[retake(role = "visible")]
    pub ready: bool,
    /// The tick at which it comes back. Players have to count for themselves.
    #[retake(audience = "server")]
    pub returns: u64,
}

/// A fighter died.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub struct Kill {
    /// Who dealt the last damage.
    pub killer: Option<Entity>,
    /// Who died.
    pub victim: Entity,
}
