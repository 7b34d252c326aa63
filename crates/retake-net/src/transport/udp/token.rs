use std::fmt;
use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use renetcode::{ConnectToken, NETCODE_USER_DATA_BYTES};

use super::{PROTOCOL_ID, unix_time};
use crate::{Error, Result};

/// Longer than a server's default time-out, so that its reason is the one given.
pub(super) const TIMEOUT: Duration = Duration::from_secs(15);
/// Starts a token's user data, before the nanosecond at which it was made.
const STAMP: [u8; 8] = *b"issued\0\0";

/// The secret that a server shares with whoever makes its tokens. It never goes to a player.
#[derive(Clone)]
pub struct PrivateKey(pub(super) [u8; 32]);

/// Lets one player open one connection to one server, for a while. Send it to them over HTTPS or the like.
#[derive(Clone)]
pub struct Token(pub(super) Box<ConnectToken>);

impl PrivateKey {
    pub(super) const INSECURE: Self = Self([0; 32]);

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
    ///
    /// It replaces any connection that the player opened with an earlier one.
    pub fn token(&self, owner: u64, server: SocketAddr, valid_for: Duration) -> Result<Token> {
        let seconds = valid_for.as_secs().min(u32::MAX.into());
        let (now, servers) = (unix_time(), vec![server]);
        ConnectToken::generate(
            now,
            PROTOCOL_ID,
            seconds,
            owner,
            TIMEOUT.as_secs() as i32,
            servers,
            Some(&stamp(now)),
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

/// Each is later than the last, even if the clock is coarse or is set back.
fn stamp(now: Duration) -> [u8; NETCODE_USER_DATA_BYTES] {
    static LAST: Mutex<u64> = Mutex::new(0);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    *last = (now.as_nanos() as u64).max(*last + 1);
    let mut user_data = [0; NETCODE_USER_DATA_BYTES];
    user_data[..8].copy_from_slice(&STAMP);
    user_data[8..16].copy_from_slice(&last.to_le_bytes());
    user_data
}

/// When a token was made, if its user data says.
pub(super) fn issue_time(user_data: &[u8]) -> Option<u64> {
    user_data.strip_prefix(&STAMP)?.first_chunk().copied().map(u64::from_le_bytes)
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
