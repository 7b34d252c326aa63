//! The files of the pages, embedded in the binary.

use axum::Router;
use axum::response::Html;
use axum::routing::get;

/// The pages and their files, to be merged at the root. They hold no data, so they need no token.
///
/// With `library`, `/` lists a server's replays and `/watch` shows one. Without, `/` shows the one.
pub(crate) fn pages<S: Clone + Send + Sync + 'static>(library: bool) -> Router<S> {
    let watch = get(Html(include_str!("../../viewer/watch.html")));
    Router::new().route(if library { "/watch" } else { "/" }, watch)
}
