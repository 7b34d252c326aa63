use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};

/// Besides those that start with `x-forwarded-`.
const FORWARDING_HEADERS: [&str; 10] = [
    "forwarded",
    "via",
    "x-forwarded",
    "x-real-ip",
    "x-client-ip",
    "x-original-forwarded-for",
    "x-envoy-external-address",
    "true-client-ip",
    "cf-connecting-ip",
    "fastly-client-ip",
];

/// Where a request comes from, for a server that trusts whoever is on this machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<'a> {
    /// It came directly, to `localhost` or to the server's numeric address.
    Direct,
    /// This header shows that a proxy passed it on, perhaps from another machine.
    Proxy(&'a str),
    /// It names another host, which a web page may have pointed at this machine.
    OtherHost,
}

impl<'a> Origin<'a> {
    /// Judges a request to a server that is `listening` on that address.
    pub fn of(headers: &'a HeaderMap, listening: IpAddr) -> Self {
        match forwarding_header(headers) {
            Some(name) => Self::Proxy(name),
            None if names_this_machine(headers, listening) => Self::Direct,
            None => Self::OtherHost,
        }
    }
}

fn forwarding_header(headers: &HeaderMap) -> Option<&str> {
    let mut names = headers.keys().map(|name| name.as_str());
    names.find(|name| name.starts_with("x-forwarded-") || FORWARDING_HEADERS.contains(name))
}

/// Whether `Host` is `localhost`, or a numeric address that a server `listening` there can have.
fn names_this_machine(headers: &HeaderMap, listening: IpAddr) -> bool {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let Some(Ok(authority)) = host.filter(|it| !it.contains('@')).map(str::parse::<Authority>)
    else {
        return false;
    };
    let is_loopback = |address: IpAddr| address.to_canonical().is_loopback();
    match authority.host().trim_matches(['[', ']']).parse() {
        Ok(address) => is_loopback(address) || !is_loopback(listening),
        Err(_) => authority.host().eq_ignore_ascii_case("localhost"),
    }
}
