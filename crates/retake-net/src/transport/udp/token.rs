use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use renetcode::ConnectToken;

use super::{PROTOCOL_ID, unix_time};
use crate::{Error, Result};

/// Longer than a server's default time-out, so that its reason is the one given.
const TIMEOUT_SECONDS: i32 = 15;

/// The secret that a server shares with whoever makes its tokens. It never goes to a player.
#[derive(Clone)]
pub struct PrivateKey(pub(super) [u8; 32]);

/// Lets one player connect to one server, for a while. Send it to them over HTTPS or the like.
#[derive(Clone)]
pub struct Token(pub(super) Box<ConnectToken>);

impl PrivateKey {
    /// Makes a new one from the system's random numbers.
    pub fn random() -> Self {
        Self(renetcode::generate_random_bytes())
    }

    /// Takes one that was stored.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Gives it for storing.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// Makes a token for a player, to the server at its public address.
    pub fn token(&self, owner: u64, server: SocketAddr, valid_for: Duration) -> Result<Token> {
        let seconds = valid_for.as_secs().min(u32::MAX.into());
        let (now, servers) = (unix_time(), vec![server]);
        ConnectToken::generate(
            now,
            PROTOCOL_ID,
            seconds,
            owner,
            TIMEOUT_SECONDS,
            servers,
            None,
            &self.0,
        )
        .map(|token| Token(token.into()))
        .map_err(Error::invalid)
    }
}

impl Token {
    /// Reads one that was sent.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let token = ConnectToken::read(&mut bytes).map_err(|error| error.to_string());
        match token {
            Ok(token) if token.expire_timestamp < token.create_timestamp => {
                Err(Error::invalid("the connect token expires before it was made"))
            }
            Ok(token) if token.server_addresses[0].is_some() => Ok(Self(token.into())),
            Ok(_) => Err(Error::invalid("the connect token names no server")),
            Err(error) => Err(Error::invalid(format_args!("not a connect token: {error}"))),
        }
    }

    /// Gives it for sending.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        // Writing to memory cannot fail.
        _ = self.0.write(&mut bytes);
        bytes
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PrivateKey(secret)")
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("owner", &self.0.client_id).finish_non_exhaustive()
    }
}
