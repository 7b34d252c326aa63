use retake::{EntitySnapshot, Replicate};

/// The server had one of this player's entities, the event's subject, otherwise than predicted.
///
/// If the schema has this event, a client adds it to its confirmed frames, and so to its replay.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "retake:Correction")]
#[non_exhaustive]
pub struct Correction {
    /// The components that differed.
    pub components: Vec<String>,
}

impl Correction {
    pub(super) fn between(predicted: &EntitySnapshot, actual: Option<&EntitySnapshot>) -> Self {
        let (predicted, actual) = (&predicted.rows, actual.map_or(&[][..], |actual| &actual.rows));
        let differs = |row: &&_| !(predicted.contains(row) && actual.contains(row));
        let rows = predicted.iter().chain(actual).filter(differs);
        let mut components: Vec<_> = rows.map(|row| row.row().name().to_owned()).collect();
        components.sort();
        components.dedup();
        Self { components }
    }
}
