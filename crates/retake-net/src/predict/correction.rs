use retake::Replicate;

/// A predicted entity, the event's subject, turned out otherwise than predicted.
///
/// Either the server had it otherwise, or another player's input was not the one guessed. If the
/// schema has this event, a client adds it to its confirmed frames, and so to its replay.
#[derive(Clone, Debug, Default, PartialEq, Eq, Replicate)]
#[retake(name = "retake:Correction")]
#[non_exhaustive]
pub struct Correction {
    /// The components that differed.
    pub components: Vec<String>,
}
