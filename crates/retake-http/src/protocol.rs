//! What the client and `retake-server` say to each other. The server's OpenAPI description is the
//! public form of it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Gives the offset of a block in its replay.
pub const OFFSET_HEADER: &str = "retake-offset";

/// Ids become parts of paths, so they have no dots or slashes, and one case.
pub fn check_id(id: &str) -> Result<(), &'static str> {
    let allowed = |c: u8| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    match (1..=64).contains(&id.len()) && id.bytes().all(allowed) {
        true => Ok(()),
        false => Err("an id has 1 to 64 characters from a-z, 0-9, `-` and `_`"),
    }
}

/// A token must fit in a header as it is.
pub fn check_token(token: &str) -> Result<(), &'static str> {
    match !token.is_empty() && token.bytes().all(|c| c.is_ascii_graphic()) {
        true => Ok(()),
        false => Err("a token is printable ASCII with no spaces, and is not empty"),
    }
}

/// The released part of a replay.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    pub created_ms: u64,
    pub delay: f64,
    pub complete: bool,
    /// Whether it holds hidden data. The first release's servers do not say.
    #[serde(default)]
    pub hidden: bool,
    pub blocks: u64,
    pub bytes: u64,
    /// The block whose outline a viewer joins from.
    pub checkpoint: u64,
    pub frames: u64,
    pub first_tick: Option<u64>,
    pub last_tick: Option<u64>,
    pub duration: f64,
    pub meta: Map<String, Value>,
}

/// What the server holds of an upload, released or not.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub blocks: u64,
    pub bytes: u64,
    pub digest: String,
    pub complete: bool,
    pub cut_short: bool,
    pub delay: f64,
    /// The seconds of silence after which the server closes it.
    pub timeout: f64,
}

/// The body of every refusal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub code: Code,
    pub error: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    Unauthorized,
    HiddenData,
    Forbidden,
    NotFound,
    NotReleased,
    MethodNotAllowed,
    Timeout,
    Conflict,
    Deleted,
    Finished,
    TooLarge,
    BadRange,
    InvalidReplay,
    Busy,
    Unavailable,
    #[serde(other)]
    Unknown,
}

/// 64-bit FNV-1a, with which an uploader tells that a server holds the start of its own file.
///
/// A CRC would not do: over records that end with their own, it depends on their lengths alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(pub u64);

impl Digest {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn then(self, bytes: &[u8]) -> Self {
        let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        Self(bytes.iter().fold(self.0, mix))
    }

    pub fn hex(self) -> String {
        format!("{:016x}", self.0)
    }
}
