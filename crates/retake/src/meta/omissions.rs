//! What a replay says that it leaves out of the game's state.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::Meta;

/// The words under [`Meta::OMISSIONS`]. They follow from how a replay was made, and never from what
/// was left out, so they give nothing away. Those of a later version are kept as they are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Omissions(BTreeSet<String>);

impl Omissions {
    pub const FILTER: &str = "filter";
    pub const RATE: &str = "rate";
    pub const CLIENT: &str = "client";

    pub fn of(meta: &Meta) -> Self {
        let words = meta.get(Meta::OMISSIONS).and_then(Json::as_array).into_iter().flatten();
        Self(words.filter_map(Json::as_str).map(str::to_owned).collect())
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn add(&mut self, word: &str) {
        if !self.0.contains(word) {
            self.0.insert(word.to_owned());
        }
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.0.is_superset(&other.0)
    }

    /// Adds them to those that `meta` lists.
    pub fn add_to(&self, meta: &mut Meta) {
        if !self.0.is_empty() {
            let listed = Self::of(meta);
            let words = self.0.union(&listed.0).map(String::as_str).collect();
            meta.0.insert(Meta::OMISSIONS.to_owned(), words);
        }
    }
}
