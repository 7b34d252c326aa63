//! Who may reach the viewer on its own.

use std::io;
use std::net::SocketAddr;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use retake::stream::protocol::Code;
use subtle::ConstantTimeEq;

use crate::origin::Origin;
use crate::refusal::Refusal;

#[derive(Clone)]
pub(super) struct Access {
    pub listening: SocketAddr,
    /// Without one, only this machine is served.
    pub token: Option<String>,
}

pub(super) fn new_token() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|e| io::Error::other(e.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

pub(super) async fn check(
    State(access): State<Access>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let site = request.headers().get("sec-fetch-site");
    // Another site may link to the page, but may not make this machine decode for it.
    if site.is_some_and(|it| it == "cross-site" || it == "same-site") && request.uri().path() != "/"
    {
        return Err(forbidden("the viewer answers only to its own page"));
    }
    let Some(token) = &access.token else {
        check_origin(&request, access.listening)?;
        return Ok(next.run(request).await);
    };
    // Cookies are shared by all the ports of a host.
    let cookie = format!("retake_view_{}", access.listening.port());
    let gives = |name: &str, pair: &str| {
        let given = pair.trim().split_once('=').filter(|(key, _)| *key == name);
        given.is_some_and(|(_, value)| value.as_bytes().ct_eq(token.as_bytes()).into())
    };
    let is_in_link = request.uri().query().unwrap_or("").split('&').any(|it| gives("token", it));
    let lines = request.headers().get_all(header::COOKIE).iter().filter_map(|it| it.to_str().ok());
    if !is_in_link && !lines.flat_map(|line| line.split(';')).any(|it| gives(&cookie, it)) {
        return Err(forbidden("this viewer needs the token in the link that it printed"));
    }
    let mut response = next.run(request).await;
    let kept = HeaderValue::try_from(format!("{cookie}={token}; HttpOnly; SameSite=Strict"));
    response
        .headers_mut()
        .extend(kept.ok().filter(|_| is_in_link).map(|it| (header::SET_COOKIE, it)));
    Ok(response)
}

fn check_origin(request: &Request, listening: SocketAddr) -> Result<(), Refusal> {
    match Origin::of(request.headers(), listening.ip()) {
        Origin::Direct => Ok(()),
        Origin::Proxy(_) => {
            Err(forbidden("the viewer asks for no token, so it does not answer through a proxy"))
        }
        Origin::OtherHost => {
            Err(forbidden("the viewer answers only to `localhost` and to its numeric address"))
        }
    }
}

fn forbidden(reason: &str) -> Refusal {
    Refusal::new(Code::Forbidden, reason)
}
