use std::path::Path;

/// Puts a file's name in front of an error.
pub fn about<E: std::fmt::Display>(
    path: &Path,
) -> impl Fn(E) -> Box<dyn std::error::Error + Send + Sync> {
    move |error| format!("{}: {error}", path.display()).into()
}
