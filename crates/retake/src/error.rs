use std::fmt::{self, Display};
use std::io;
use std::sync::Arc;

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a [kind](Self::kind), a [place](Self::place) and perhaps a source.
///
/// It is shown as one line that names its place and its cause. Retake's other crates use it too.
#[derive(Clone)]
pub struct Error(Box<Details>);

/// The kind of an [`Error`], for callers that treat some apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A schema is inconsistent.
    Schema,
    /// An argument cannot be used: a value, a name, an entity or a tick.
    Invalid,
    /// Something is past one of the [`Limits`](crate::Limits).
    Limit,
    /// A position lies outside the replay.
    OutOfRange,
    /// The bytes are not a replay.
    NotAReplay,
    /// The replay needs a newer version of Retake.
    Unsupported,
    /// Part of a replay cannot be read. See [`Error::lost_ticks`].
    Damaged,
    /// The rules that a player reruns have failed, or no longer give the match that was recorded.
    Rerun,
    /// A replay lacks state that a game needs to go on from it. See [`MissingState`](crate::MissingState).
    MissingState,
    /// A rulebook's definitions are wrong.
    Definitions,
    /// A flush or a finish did not end in time.
    TimedOut,
    /// A recorder in [`Mode::Dropping`](crate::Mode::Dropping) left ticks out. See [`Error::lost_ticks`].
    Skipped,
    /// The source or the sink failed. See [`Error::io`].
    Io,
    /// The player is not connected.
    NotConnected,
    /// A server cannot be reached or is busy, so a later try may succeed.
    Unavailable,
    /// A server wants a token, or another one.
    Denied,
    /// A server does not have what was asked for.
    NotFound,
    /// A server holds a replay back until its delay is over.
    NotReleased,
    /// A server will not take what was sent.
    Refused,
}

/// The ticks that damage made unreadable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LostTicks {
    /// The first tick that may be lost.
    pub first: u64,
    /// The last one, or `None` if the file does not say where it ended.
    pub last: Option<u64>,
}

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    /// Innermost first.
    places: Vec<String>,
    field: String,
    reason: String,
    lost: Option<LostTicks>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where it happened, from the outside in, such as `a.retake: tick 7: entity 3: Body.health`.
    pub fn place(&self) -> Option<String> {
        let places: Vec<_> = self.0.places().map(|place| OneLine(place).to_string()).collect();
        (!places.is_empty()).then(|| places.join(": "))
    }

    /// What went wrong, without the place.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// The ticks that are lost, if this is damage that costs any.
    pub fn lost_ticks(&self) -> Option<LostTicks> {
        self.0.lost
    }

    /// The failure of the source or sink, if that was the cause.
    pub fn io(&self) -> Option<&io::Error> {
        self.0.source.as_deref()?.downcast_ref()
    }

    /// Whether the source has not got the bytes yet, so that the same call may succeed later.
    pub fn would_block(&self) -> bool {
        self.io().is_some_and(|cause| cause.kind() == io::ErrorKind::WouldBlock)
    }

    /// Makes one, for a transport, a format or a binding of your own.
    #[cold]
    pub fn new(kind: ErrorKind, reason: impl Display) -> Self {
        Self(Box::new(Details {
            kind,
            places: Vec::new(),
            field: String::new(),
            reason: reason.to_string(),
            lost: None,
            source: None,
        }))
    }

    pub(crate) fn schema(reason: impl Display) -> Self {
        Self::new(ErrorKind::Schema, reason)
    }

    /// Says that there is no `what`, such as a field, of this name, and names the nearest.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        unknown(what, name, known)
    }

    /// Makes one of the kind [`Invalid`](ErrorKind::Invalid).
    pub fn invalid(reason: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, reason)
    }

    /// Makes one of the kind [`Damaged`](ErrorKind::Damaged).
    pub fn damaged(reason: impl Display) -> Self {
        Self::new(ErrorKind::Damaged, reason)
    }

    /// Makes one that another error led to. That gives the reason, and is its source.
    #[cold]
    pub fn caused_by(
        kind: ErrorKind,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(kind, &source).with_source(source)
    }

    /// Gives it a source, for callers that want more than the message.
    #[must_use]
    pub fn with_source(
        mut self,
        source: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        self.0.source = Some(source.into().into());
        self
    }

    pub(crate) fn skipped([first, last]: [u64; 2]) -> Self {
        Self::new(ErrorKind::Skipped, "the writer had fallen behind at the end of the recording")
            .losing(Some(LostTicks { first, last: Some(last) }))
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        // A limit is the reader's choice, whatever was being read.
        if self.0.kind != ErrorKind::Limit {
            self.0.kind = kind;
        }
        self
    }

    pub(crate) fn losing(mut self, lost: Option<LostTicks>) -> Self {
        self.0.lost = lost;
        self
    }

    /// Names a place that encloses those named so far.
    #[cold]
    #[must_use]
    pub fn at(mut self, place: impl Display) -> Self {
        self.0.places.push(place.to_string());
        self
    }

    /// Names the file that it is in, if that has a name.
    pub(crate) fn in_file(self, name: Option<&str>) -> Self {
        match name {
            Some(name) => self.at(name),
            None => self,
        }
    }

    /// Names the field or index that encloses those named so far.
    #[cold]
    pub(crate) fn within(mut self, name: impl Display) -> Self {
        let (name, inner) = (name.to_string(), &self.0.field);
        let bare = name.is_empty() || inner.is_empty() || inner.starts_with('[');
        self.0.field = format!("{name}{}{inner}", if bare { "" } else { "." });
        self
    }

    pub(crate) fn within_item(self, index: usize) -> Self {
        self.within(format_args!("[{index}]"))
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        Self::caused_by(ErrorKind::Io, cause)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl Details {
    /// Outermost first.
    fn places(&self) -> impl Iterator<Item = &String> {
        self.places.iter().rev().chain(Some(&self.field).filter(|field| !field.is_empty()))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for place in self.0.places() {
            write!(f, "{}: ", OneLine(place))?;
        }
        write!(f, "{}", OneLine(self.reason()))?;
        self.0.lost.map_or(Ok(()), |lost| write!(f, "; {lost}"))
    }
}

impl Display for LostTicks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            Some(last) => write!(f, "ticks {} to {last} are lost", self.first),
            None => write!(f, "ticks from {} on are lost", self.first),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

/// Names come from files, so their control characters must not reach a terminal.
pub(crate) struct OneLine<'a>(pub &'a str);

impl Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c.is_control() {
            true => write!(f, "{}", c.escape_default()),
            false => write!(f, "{c}"),
        })
    }
}

/// Says that `name` is not among `known`, and which of them is nearest.
pub(crate) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Error {
    let name = shorten(name);
    let lower = name.to_lowercase();
    let nearest = known
        .into_iter()
        .min_by_key(|known| strsim::osa_distance(&lower, &shorten(known).to_lowercase()));
    Error::invalid(match nearest {
        Some(nearest) => format!("unknown {what} `{name}` (the nearest is `{nearest}`)"),
        None => format!("unknown {what} `{name}` (there are none)"),
    })
}

/// Cuts text from a caller or a file to a length that suits a message.
pub(crate) fn shorten(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
