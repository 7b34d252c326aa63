//! The files of the pages, embedded in the binary.

use std::hash::{DefaultHasher, Hasher};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use include_dir::{Dir, include_dir};
use serde_json::json;

/// Nothing but the page's own files may run or load, and no script may parse text as markup.
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; \
    style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types decoder";

static PAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/pages");
/// It is there only if `retake-web`'s script has been run.
const MODULE: &str = "module/decoder_bg.wasm.gz";

/// What the page at `/` is, and what else the server offers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// The server's only replay, whose routes are under `/v1/view`.
    Replay,
    /// A list of the server's replays. `/watch` shows one of them.
    Library,
    /// The same, on a server with all of `retake-server`'s routes for reading. Browsers then decode
    /// for themselves, if this build has the WebAssembly module.
    ReplayServer,
}

/// The pages and their files, to be merged at the root. They hold no data, so they need no token.
pub fn pages<S: Clone + Send + Sync + 'static>(home: Home) -> Router<S> {
    let source = match home {
        Home::Replay => "file",
        Home::Library => "library",
        Home::ReplayServer => "server",
    };
    let host = json!({"source": source, "hasModule": PAGES.contains(MODULE)}).to_string();
    let mut router = Router::new().route("/assets/host.json", file("host.json", host.into()));
    let mut folders = vec![&PAGES];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for each in folder.files() {
            let name = each.path().to_string_lossy().replace('\\', "/");
            let path = match (name.as_str(), home) {
                ("library.html", Home::Replay) => continue,
                ("library.html", _) | ("watch.html", Home::Replay) => "/".to_owned(),
                ("watch.html", _) => "/watch".to_owned(),
                _ => format!("/assets/{}", name.trim_end_matches(".gz")),
            };
            router = router.route(&path, file(&name, each.contents().into()));
        }
    }
    router
}

/// A browser asks each time whether its copy is current, and is sent the file only if not.
fn file<S: Clone + Send + Sync + 'static>(name: &str, contents: Bytes) -> MethodRouter<S> {
    let encoding = name.ends_with(".gz").then_some([(header::CONTENT_ENCODING, "gzip")]);
    let kind = match name.trim_end_matches(".gz").rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        _ => "text/javascript; charset=utf-8",
    };
    let mut hasher = DefaultHasher::new();
    hasher.write(&contents);
    let tag = format!("\"{:016x}\"", hasher.finish());
    get(move |asked: HeaderMap| async move {
        let known = asked.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
        let is_current = known.is_some_and(|tags| tags.contains(&tag));
        let caching = [(header::CACHE_CONTROL, "no-cache".to_owned()), (header::ETAG, tag)];
        let mut response = match is_current {
            true => (StatusCode::NOT_MODIFIED, caching).into_response(),
            false => (caching, encoding, [(header::CONTENT_TYPE, kind)], contents).into_response(),
        };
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

/// The same for a replay's data, which no cache may keep.
pub(crate) async fn harden_answer(mut response: Response) -> Response {
    harden(&mut response);
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
