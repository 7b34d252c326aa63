//! Who may do what.

use std::net::IpAddr;
use std::time::Duration;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use retake_http::protocol::{Code, check_token};
use ring::digest::{SHA256, digest};
use ring::hmac;
use subtle::ConstantTimeEq;

use super::error::{Failure, Result};
use super::library::millis;
use super::{Error, ServerBuilder};

const COOKIE: &str = "retake_session";
const SESSION: Duration = Duration::from_secs(12 * 3600);

pub(super) struct Access {
    write: Option<Token>,
    read: Option<Token>,
    metrics: Option<Token>,
}

/// Kept as a hash, so that comparing tells nothing of its length either.
struct Token([u8; 32]);

impl Token {
    fn new(text: &[u8]) -> Self {
        let mut hash = [0; 32];
        hash.copy_from_slice(digest(&SHA256, text).as_ref());
        Self(hash)
    }

    fn is(&self, other: Option<&Self>) -> bool {
        other.is_some_and(|other| self.0.ct_eq(&other.0).into())
    }

    fn of_request(headers: &HeaderMap) -> Option<Self> {
        let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| Self::new(token.trim().as_bytes()))
    }

    /// A session that any server with this token accepts, and that does not give the token away.
    fn session(&self, expiry: i64) -> String {
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &self.0), &expiry.to_be_bytes());
        tag.as_ref().iter().fold(format!("{expiry}."), |text, byte| text + &format!("{byte:02x}"))
    }
}

impl Access {
    pub fn new(settings: &ServerBuilder) -> Result<Self, Error> {
        let token = |name: &str, text: &Option<String>| {
            let checked =
                text.as_deref().map(|text| check_token(text).map(|()| Token::new(text.as_bytes())));
            checked.transpose().map_err(|rule| Error::new(format_args!("the {name} token: {rule}")))
        };
        let write = token("write", &settings.write_token)?;
        let (read, metrics) =
            (token("read", &settings.read_token)?, token("metrics", &settings.metrics_token)?);
        if write.is_none() && !settings.listen.ip().to_canonical().is_loopback() {
            return Err(Error::new(format_args!(
                "{} is not loopback, so anyone could upload and delete: set a write token \
                 (RETAKE_WRITE_TOKEN)",
                settings.listen
            )));
        }
        let same =
            |a: &Option<Token>, b: &Option<Token>| a.as_ref().is_some_and(|a| a.is(b.as_ref()));
        if same(&write, &read) || same(&write, &metrics) || same(&read, &metrics) {
            return Err(Error::new("the write, read and metrics tokens must differ"));
        }
        Ok(Self { write, read, metrics })
    }

    /// Whether reading needs a token.
    pub fn is_guarded(&self) -> bool {
        self.read.is_some()
    }

    /// With no write token, a web page must not reach the server by pointing its own name at loopback.
    pub fn check_host(&self, headers: &HeaderMap) -> Result<()> {
        let is_local = || {
            let authority: Authority = headers.get(header::HOST)?.to_str().ok()?.parse().ok()?;
            let host = authority.host().trim_matches(['[', ']']);
            let loopback = host.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback());
            Some(loopback || host.eq_ignore_ascii_case("localhost"))
        };
        match self.write.is_some() || is_local() == Some(true) {
            true => Ok(()),
            false => Err(Failure::new(
                Code::Forbidden,
                "with no write token, this server answers only as localhost",
            )),
        }
    }

    pub fn check_write(&self, headers: &HeaderMap) -> Result<()> {
        self.check(headers, &self.write, "write")
    }

    /// They count blocks that are not released, so the read token is not enough.
    pub fn check_metrics(&self, headers: &HeaderMap) -> Result<()> {
        match self.metrics {
            Some(_) => self.check(headers, &self.metrics, "metrics"),
            None => self.check_write(headers),
        }
    }

    /// Takes a session's cookie too.
    pub fn check_read(&self, headers: &HeaderMap, now: i64) -> Result<()> {
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        let cookies =
            lines.flat_map(|line| line.split(';')).filter_map(|it| it.trim().split_once('='));
        let is_valid = |session: &str| {
            let expiry = session.split_once('.')?.0.parse().ok().filter(|expiry| now < *expiry)?;
            Some(self.read.as_ref()?.session(expiry).as_bytes().ct_eq(session.as_bytes()).into())
        };
        match cookies.filter(|(name, _)| *name == COOKIE).any(|(_, it)| is_valid(it) == Some(true))
        {
            true => Ok(()),
            false => self.check(headers, &self.read, "read"),
        }
    }

    /// The `Set-Cookie` that lets a browser read, for a request that has a token. Scripts cannot
    /// see it, and other sites cannot send it.
    pub fn begin_session(&self, headers: &HeaderMap, now: i64, https: bool) -> Result<String> {
        self.check(headers, &self.read, "read")?;
        let Some(read) = &self.read else { return Ok(Self::end_session()) };
        let (session, secure) =
            (read.session(now + millis(SESSION)), if https { "; Secure" } else { "" });
        Ok(format!(
            "{COOKIE}={session}; Max-Age={}; HttpOnly; SameSite=Strict{secure}",
            SESSION.as_secs()
        ))
    }

    pub fn end_session() -> String {
        format!("{COOKIE}=; Max-Age=0; HttpOnly; SameSite=Strict")
    }

    fn check(&self, headers: &HeaderMap, needed: &Option<Token>, name: &str) -> Result<()> {
        let Some(needed) = needed else { return Ok(()) };
        let given = Token::of_request(headers);
        let is =
            |token: &Option<Token>| token.as_ref().is_some_and(|token| token.is(given.as_ref()));
        if needed.is(given.as_ref()) | is(&self.write) {
            return Ok(());
        }
        Err(match given {
            None => Failure::new(Code::Unauthorized, format_args!("this needs the {name} token")),
            Some(_) => {
                let known = is(&self.read) | is(&self.metrics);
                let code = if known { Code::Forbidden } else { Code::Unauthorized };
                Failure::new(code, format_args!("this needs the {name} token, and that is not it"))
            }
        })
    }
}
