//! The faults of a rulebook, and the wording of mistakes in names.

use std::error::Error as _;
use std::fmt;

use retake::{Error, ErrorKind};

/// Each mistake that [`build`](crate::RulebookBuilder::build) found. Any other error has none.
pub fn faults(error: &Error) -> &[Fault] {
    let faults = error.source().and_then(|source| source.downcast_ref::<Faults>());
    faults.map_or(&[], |faults| &faults.0)
}

/// The source of a [`Definitions`](ErrorKind::Definitions) error. It prints a fault on each line.
#[derive(Debug)]
struct Faults(Vec<Fault>);

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.0.iter().map(Fault::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Faults {}

/// Fails if there are any faults. The error has the place of the first, and tells of them all.
pub(crate) fn refuse(faults: Vec<Fault>) -> Result<(), Error> {
    let Some((first, others)) = faults.split_first() else { return Ok(()) };
    let mut reasons = vec![first.reason.clone()];
    reasons.extend(others.iter().map(Fault::to_string));
    let mut error = Error::new(ErrorKind::Definitions, reasons.join("; "));
    if !first.path.is_empty() {
        error = error.at(&first.path);
    }
    if let Some((file, line)) = &first.place {
        error = error.at(format_args!("{file}:{line}"));
    }
    Err(error.with_source(Faults(faults)))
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
