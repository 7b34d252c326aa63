//! What the commands that talk to a server share.

use std::env::{self, VarError};

use anyhow::{Context, Result, anyhow, bail};
use retake::Limits;
use retake_http::{Client, Error, ErrorKind};

const TOKEN: &str = "RETAKE_TOKEN";

pub fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// A URL as a message may show it: with no password.
pub fn shown(url: &str) -> String {
    match url.split_once("://").zip(url.rsplit_once('@')) {
        Some(((scheme, _), (_, rest))) => format!("{scheme}://{rest}"),
        None => url.to_owned(),
    }
}

/// A variable that may hold a secret, which no error repeats.
pub fn variable(name: &str) -> Result<Option<String>> {
    match env::var(name) {
        Err(VarError::NotUnicode(_)) => bail!("{name} is not UTF-8"),
        other => Ok(other.ok()),
    }
}

pub fn client(limits: Limits) -> Result<Client> {
    let mut builder = Client::builder().limits(limits);
    if let Some(token) = variable(TOKEN)?.filter(|token| !token.is_empty()) {
        builder = builder.token(token);
    }
    builder.build().context(TOKEN)
}

/// Says what to do about a refusal, where there is something.
pub fn explain(error: Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::Denied if error.to_string().contains("token") => {
            anyhow!("{error}; the token is taken from {TOKEN}")
        }
        ErrorKind::Damaged => {
            anyhow!("{error}; `retake repair` keeps what is readable")
        }
        _ => error.into(),
    }
}
