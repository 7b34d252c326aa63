//! The URLs of servers and of their replays.

use std::net::IpAddr;

use retake::stream::protocol::check_id;
use ring::rand::{SystemRandom, generate};
use ureq::http::Uri;

use crate::{Error, ErrorKind, Result};

const REPLAYS: &str = "/v1/replays";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Address {
    /// Of the replay, with no slash at its end.
    pub url: String,
    pub id: String,
    pub loopback: bool,
}

impl Address {
    /// A replay on a server, which may be below a path.
    pub fn on_server(server: &str, id: &str) -> Result<Self> {
        check_id(id).map_err(|e| e.at(format_args!("{id:?} is no id")))?;
        let (uri, origin) = parse(server)?;
        let path = uri.path().trim_end_matches('/');
        if uri.query().is_some() || path.contains(REPLAYS) {
            let reason = format_args!("expected a server's own URL, such as {origin}");
            return Err(Error::invalid(reason));
        }
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let loopback = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        Ok(Self { url: format!("{origin}{path}{REPLAYS}/{id}"), id: id.to_owned(), loopback })
    }

    /// Takes a replay's URL, or that of the page which shows it.
    pub fn of_replay(url: &str) -> Result<Self> {
        let (uri, origin) = parse(url)?;
        let path = uri.path().trim_end_matches('/');
        let named = || uri.query()?.split('&').find_map(|pair| pair.strip_prefix("replay="));
        let direct =
            path.rsplit_once('/').and_then(|(to, id)| Some((to.strip_suffix(REPLAYS)?, id)));
        match direct.or_else(|| path.strip_suffix("/watch").zip(named())) {
            Some((base, id)) => Self::on_server(&format!("{origin}{base}"), id),
            None => Err(Error::invalid(format_args!(
                "expected a replay's URL, such as {origin}{REPLAYS}/ID"
            ))),
        }
    }
}

/// Also returns the scheme and authority. Errors do not repeat the URL, which may hold a password.
fn parse(url: &str) -> Result<(Uri, String)> {
    let uri: Uri = url.parse().map_err(|e| Error::invalid(format_args!("not a URL: {e}")))?;
    let origin = match (uri.scheme_str(), uri.authority()) {
        (_, Some(authority)) if authority.as_str().contains('@') => {
            return Err(Error::invalid("a URL may not hold a password: send a token"));
        }
        (Some(scheme @ ("http" | "https")), Some(authority)) => format!("{scheme}://{authority}"),
        _ => return Err(Error::invalid("a URL must start with http:// or https://")),
    };
    Ok((uri, origin))
}

/// 100 random bits, so that ids neither meet nor can be guessed.
pub(crate) fn random_id() -> Result<String> {
    const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let no_source = |_| Error::new(ErrorKind::Io, "the system gives no random numbers");
    let bytes: [u8; 20] = generate(&SystemRandom::new()).map_err(no_source)?.expose();
    Ok(bytes.iter().map(|byte| char::from(DIGITS[usize::from(byte % 32)])).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_replays_url_is_the_same_address() {
        let wanted = Address::on_server("https://tv.example/cup/", "final-1").unwrap();
        assert_eq!(
            (&*wanted.url, wanted.loopback),
            ("https://tv.example/cup/v1/replays/final-1", false)
        );
        for rest in ["v1/replays/final-1", "v1/replays/final-1/", "watch?at=5&replay=final-1#x"] {
            assert_eq!(
                Address::of_replay(&format!("https://tv.example/cup/{rest}")).unwrap(),
                wanted
            );
        }
        assert!(Address::on_server("http://[::1]:80", "a").unwrap().loopback);
    }

    #[test]
    fn other_urls_are_refused_without_being_repeated() {
        for url in [
            "tv.example/v1/replays/a",
            "ftp://tv.example/v1/replays/a",
            "http://me:secret@tv.example/v1/replays/a",
            "http://tv.example/v1/replays/..",
            "http://tv.example/watch?token=secret",
        ] {
            let error = Address::of_replay(url).unwrap_err();
            assert!(error.kind() == ErrorKind::Invalid && !error.to_string().contains("secret"));
        }
    }
}
