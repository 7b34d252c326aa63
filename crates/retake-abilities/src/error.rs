use std::fmt;

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A call that could not be carried out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The definitions are wrong. Each fault prints on a line of its own.
    #[error("{}", .0.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))]
    Definitions(Vec<Fault>),
    /// An argument cannot be used, such as a name that is not in the rulebook.
    #[error("{0}")]
    Invalid(String),
    /// The world refused something.
    #[error(transparent)]
    Retake(#[from] retake::Error),
}

/// One mistake in the definitions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    pub(crate) place: Option<(String, usize)>,
    /// The keys that lead to it, such as `abilities.dash.steps[0].effect`.
    pub path: String,
    /// What is wrong.
    pub reason: String,
}

impl Fault {
    /// The name of its file, unless it was defined in Rust.
    pub fn file(&self) -> Option<&str> {
        self.place.as_ref().map(|(file, _)| &**file)
    }

    /// Its line in that file, from 1.
    pub fn line(&self) -> Option<usize> {
        self.place.as_ref().map(|&(_, line)| line)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|(file, line)| write!(f, "{file}:{line}: "))?;
        let colon = if self.path.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.path, self.reason)
    }
}

/// Cuts text from a caller or a file to what suits one line of a message.
pub(crate) fn shorten(text: &str) -> String {
    text.chars().take(80).flat_map(char::escape_debug).collect()
}

/// Says that a name is unknown, and which known one is nearest.
pub(crate) fn unknown<S: AsRef<str>>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = S>,
) -> String {
    let name = shorten(name);
    match known
        .into_iter()
        .min_by_key(|known| strsim::osa_distance(&name.to_lowercase(), &shorten(known.as_ref())))
    {
        Some(nearest) => {
            format!("unknown {what} `{name}` (the nearest is `{}`)", shorten(nearest.as_ref()))
        }
        None => format!("unknown {what} `{name}` (there are none)"),
    }
}
