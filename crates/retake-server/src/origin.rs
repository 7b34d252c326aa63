//! Where a request comes from, for servers that trust whoever is on this machine.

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

/// A header which shows that a proxy passed the request on, perhaps from another machine.
pub(crate) fn forwarding_header(headers: &HeaderMap) -> Option<&str> {
    let mut names = headers.keys().map(|name| name.as_str());
    names.find(|name| name.starts_with("x-forwarded-") || FORWARDING_HEADERS.contains(name))
}

/// Whether `Host` is `localhost`, or a numeric address that a server `listening` there can have.
///
/// Any other name may be that of a web page which has pointed it at this machine.
pub(crate) fn names_this_machine(headers: &HeaderMap, listening: IpAddr) -> bool {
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
