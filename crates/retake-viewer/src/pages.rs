//! The files of the pages, embedded in the binary.

use axum::Router;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};

/// Nothing but the page's own files may run or load, and no script may parse text as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($path:literal,)+) => {
        &[$(($path, include_str!(concat!("../pages/", $path))),)+]
    };
}

/// Served under `assets/`.
const ASSETS: &[(&str, &str)] = files![
    "icon.svg",
    "library/entries.js",
    "library/library.css",
    "library/main.js",
    "library/removal.js",
    "library/search.js",
    "library/tables.js",
    "shared/base.css",
    "shared/colors.js",
    "shared/dom.js",
    "shared/format.js",
    "shared/notices.js",
    "shared/server.js",
    "watch/address.js",
    "watch/clock.js",
    "watch/identities.js",
    "watch/keys.js",
    "watch/layout.css",
    "watch/main.js",
    "watch/panels/events.js",
    "watch/panels/inspector.js",
    "watch/panels/list.js",
    "watch/panels/outline.js",
    "watch/panels/panels.css",
    "watch/panels/plots.js",
    "watch/panels/tree.js",
    "watch/saving.js",
    "watch/scene/camera.js",
    "watch/scene/captions.js",
    "watch/scene/director.js",
    "watch/scene/ground.js",
    "watch/scene/picture.js",
    "watch/scene/shapes.js",
    "watch/scene/stage.js",
    "watch/scene/steering.js",
    "watch/scene/things.js",
    "watch/scene/trails.js",
    "watch/scene/vector.js",
    "watch/session.js",
    "watch/shortcuts.js",
    "watch/status.js",
    "watch/timeline.js",
    "watch/transport.js",
    "watch/window.js",
    "watch/windows.js",
];

/// What the page at `/` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// The server's only replay, whose routes are under `/v1/view`.
    Replay,
    /// A list of the server's replays. `/watch` shows one of them.
    Library,
}

/// The pages and their files, to be merged at the root. They hold no data, so they need no token.
pub fn pages<S: Clone + Send + Sync + 'static>(home: Home) -> Router<S> {
    let watch = file("watch.html", include_str!("../pages/watch.html"));
    let mut router = match home {
        Home::Library => Router::new()
            .route("/", file("library.html", include_str!("../pages/library.html")))
            .route("/watch", watch),
        Home::Replay => Router::new().route("/", watch),
    };
    for (path, text) in ASSETS {
        router = router.route(&format!("/assets/{path}"), file(path, text));
    }
    router
}

fn file<S: Clone + Send + Sync + 'static>(path: &str, text: &'static str) -> MethodRouter<S> {
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    get(move || async move {
        let headers = [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")];
        let mut response = (headers, text).into_response();
        harden(&mut response);
        response
    })
}

/// Lets any page show this response in a frame.
pub(crate) async fn allow_framing(mut response: Response) -> Response {
    if let Ok(policy) = HeaderValue::try_from(POLICY.replace("frame-ancestors 'none'; ", "")) {
        response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy);
    }
    response
}

/// Adds the headers that keep a replay's text inert, and keep other sites out.
pub(crate) fn harden(response: &mut Response) {
    for (name, value) in [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "no-referrer"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
}
