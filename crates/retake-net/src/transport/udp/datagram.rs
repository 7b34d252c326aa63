//! The datagrams of the netcode 1.02 standard, as a server reads and writes them.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use chacha20poly1305::{AeadInPlace, ChaCha20Poly1305, KeyInit, XChaCha20Poly1305};

use super::token::issue_time;
use super::{PROTOCOL_ID, PrivateKey};
use crate::reasons::{Denial, DisconnectReason};

const STANDARD: &[u8; 13] = b"NETCODE 1.02\0";
pub(super) const TAG_BYTES: usize = 16;
const SEALED_TOKEN_BYTES: usize = 1024;
/// A response repeats all of a challenge.
pub(super) const CHALLENGE_BYTES: usize = 308;

/// The low half of a datagram's first byte. The high half is the length of its sequence number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Request,
    Denied,
    Challenge,
    Response,
    KeepAlive,
    Payload,
    Disconnect,
}

impl Kind {
    pub fn of(datagram: &[u8]) -> Option<Self> {
        use Kind::{Challenge, Denied, Disconnect, KeepAlive, Payload, Request, Response};
        let kinds = [Request, Denied, Challenge, Response, KeepAlive, Payload, Disconnect];
        kinds.get(usize::from(datagram.first()? & 15)).copied()
    }
}

/// The key of one direction of one connection.
pub(super) struct Key(ChaCha20Poly1305);

impl Key {
    pub fn new(bytes: &[u8; 32]) -> Self {
        Self(ChaCha20Poly1305::new(bytes.into()))
    }

    /// A sequence number must never be sealed twice under one key.
    pub fn seal(&self, kind: Kind, sequence: u64, body: &[u8]) -> Vec<u8> {
        let length = (sequence | 1).ilog2() as usize / 8 + 1;
        let prefix = kind as u8 | (length as u8) << 4;
        let mut datagram = Vec::with_capacity(1 + length + body.len() + TAG_BYTES);
        datagram.push(prefix);
        datagram.extend(&sequence.to_le_bytes()[..length]);
        datagram.extend(body);
        let (nonce, body) = (nonce(sequence).into(), &mut datagram[1 + length..]);
        match self.0.encrypt_in_place_detached(&nonce, &context(prefix), body) {
            Ok(tag) => datagram.extend(tag),
            // Only gigabytes are too long to seal.
            Err(_) => datagram.clear(),
        }
        datagram
    }

    /// Gives the sequence number and the body. A datagram that does not open is left as it was.
    pub fn open<'a>(&self, datagram: &'a mut [u8]) -> Option<(u64, &'a [u8])> {
        let (&mut prefix, rest) = datagram.split_first_mut()?;
        let (number, rest) = rest.split_at_mut_checked(usize::from(prefix >> 4))?;
        let (body, tag) = rest.split_last_chunk_mut::<TAG_BYTES>()?;
        let mut sequence = [0; 8];
        sequence.get_mut(..number.len())?.copy_from_slice(number);
        let sequence = u64::from_le_bytes(sequence);
        let nonce = nonce(sequence).into();
        self.0.decrypt_in_place_detached(&nonce, &context(prefix), body, &(*tag).into()).ok()?;
        Some((sequence, body))
    }
}

fn nonce(sequence: u64) -> [u8; 12] {
    let mut nonce = [0; 12];
    nonce[4..].copy_from_slice(&sequence.to_le_bytes());
    nonce
}

/// What a tag covers beside the body.
fn context(prefix: u8) -> [u8; 22] {
    let mut context = [prefix; 22];
    context[..13].copy_from_slice(STANDARD);
    context[13..21].copy_from_slice(&PROTOCOL_ID.to_le_bytes());
    context
}

/// A token's tag, which no other has.
pub(super) type TokenId = [u8; TAG_BYTES];

/// What the sealed part of a token says.
pub(super) struct Ticket {
    pub id: TokenId,
    pub owner: u64,
    /// In nanoseconds since 1970. A token from another maker may not say.
    pub issued: Option<u64>,
    /// In seconds since 1970.
    pub expires: u64,
    pub servers: Vec<SocketAddr>,
    pub client_key: Key,
    pub server_key: Key,
}

impl Ticket {
    /// Opens the token in a request, if `key` made it.
    pub fn from_request(key: &PrivateKey, request: &[u8]) -> Option<Self> {
        let mut rest = request.get(1..)?;
        // The standard, the protocol and the expiry are sent in the clear, and covered by the tag.
        let context: [u8; 29] = take(&mut rest)?;
        let expires = context.strip_prefix(STANDARD)?.strip_prefix(&PROTOCOL_ID.to_le_bytes())?;
        let nonce: [u8; 24] = take(&mut rest)?;
        let mut sealed: [u8; SEALED_TOKEN_BYTES - TAG_BYTES] = take(&mut rest)?;
        let id: TokenId = take(&mut rest)?;
        let cipher = XChaCha20Poly1305::new(&key.0.into());
        cipher.decrypt_in_place_detached(&nonce.into(), &context, &mut sealed, &id.into()).ok()?;

        let mut rest = &sealed[..];
        let owner = u64::from_le_bytes(take(&mut rest)?);
        let _timeout: [u8; 4] = take(&mut rest)?;
        let count = u32::from_le_bytes(take(&mut rest)?);
        let servers = (0..count).map(|_| address(&mut rest)).collect::<Option<_>>()?;
        let (client_key, server_key) = (Key::new(&take(&mut rest)?), Key::new(&take(&mut rest)?));
        let (issued, expires) = (issue_time(rest), u64::from_le_bytes(expires.try_into().ok()?));
        Some(Self { id, owner, issued, expires, servers, client_key, server_key })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn address(bytes: &mut &[u8]) -> Option<SocketAddr> {
    let ip: IpAddr = match take(bytes)? {
        [1] => take::<4>(bytes)?.into(),
        [2] => Ipv6Addr::from(take::<16>(bytes)?).into(),
        _ => return None,
    };
    Some(SocketAddr::new(ip, u16::from_le_bytes(take(bytes)?)))
}

/// The standard's denial is empty. Ours has the kind of packet that it answers, and the reason.
pub(super) fn denial_body(question: Kind, denial: Denial) -> [u8; 2] {
    [question as u8, DisconnectReason::Denied(denial).to_wire().0]
}

pub(super) fn read_denial(
    key: &Key,
    question: Kind,
    datagram: &mut [u8],
) -> Option<DisconnectReason> {
    match *key.open(datagram)?.1 {
        [] => Some(DisconnectReason::Denied(Denial::ServerFull)),
        [answered, code, ..] if answered == question as u8 => {
            Some(DisconnectReason::from_wire(code, String::new()))
        }
        _ => None,
    }
}
