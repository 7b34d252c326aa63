use super::Magnitude;

definition! {
    /// A test, for a step's `if`. Every key that is given must hold.
    Condition {
        /// Whose tags, attribute and chance it goes by. The default is the source, or in `where` the target.
        on: maybe<Party>,
        /// A tag that they must have.
        has: maybe<String>,
        /// A tag that they must lack.
        lacks: maybe<String>,
        /// An attribute of theirs to compare. It counts as 0 if they have none.
        attribute: maybe<String>,
        /// A value to compare. It counts as 0 if it is not set.
        value: maybe<String>,
        /// What the attribute or the value must be less than.
        below: maybe<Magnitude>,
        /// What it must be more than.
        above: maybe<Magnitude>,
        /// What it must not be less than.
        at_least: maybe<Magnitude>,
        /// What it must not be more than.
        at_most: maybe<Magnitude>,
        /// Whether there must be targets, or must be none.
        targets: maybe<bool>,
        /// In a damage stage, whether the hit must have killed, or must not have.
        killed: maybe<bool>,
        /// Conditions that must all hold.
        all: list<Condition>,
        /// Conditions of which one must hold.
        any: list<Condition>,
        /// Conditions of which none may hold.
        none: list<Condition>,
        /// The odds that it holds, from 0 to 1. They are drawn only if the other keys hold.
        chance: maybe<Magnitude>,
        /// Draws the chance from the stream that the owner's client knows, and so can foresee.
        predictable: one<bool>,
    }
}

choice! {
    /// One of the two entities that a step, an effect or a hit concerns.
    pub Party {
        /// The actor, or whoever applied the effect or struck.
        Source = "source",
        /// The one that it is done to. In a step, it is the first target.
        Target = "target",
    }
}

impl Condition {
    pub(crate) fn bounds(&self) -> [(&'static str, &Option<Magnitude>); 4] {
        [
            ("below", &self.below),
            ("above", &self.above),
            ("at_least", &self.at_least),
            ("at_most", &self.at_most),
        ]
    }
}
