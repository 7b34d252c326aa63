//! Decides who may connect.
//!
//! A request is sent in the clear, so anyone who saw it can send it again. Only the answer to a
//! challenge shows that the sender holds the token and the address, so nothing counts until then.
//! A request with no genuine token gets no reply, and every reply is shorter than its question.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::time::Duration;

use super::PrivateKey;
use super::datagram::{CHALLENGE_BYTES, Kind, Ticket, TokenId, denial_body};
use crate::reasons::Denial;

const MAX_ATTEMPTS: usize = 4096;
/// More than one, so that a replay that arrives first does not shut the player out.
const MAX_ATTEMPTS_FOR_A_TOKEN: usize = 8;
/// How long a challenge may go unanswered.
const ATTEMPT_TIME: Duration = super::token::TIMEOUT;

/// Where an owner stands with the server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Free,
    NoRoom,
    /// It has a connection on this socket.
    Held,
    HeldElsewhere,
}

pub(super) enum Verdict {
    Reply(Vec<u8>),
    Admit(Box<Ticket>),
}

/// Times are since 1970.
pub(super) struct Gate {
    key: PrivateKey,
    /// `None` if anyone can make a token, so that there is nothing to hold one to.
    ledger: Option<Ledger>,
    attempts: BTreeMap<(SocketAddr, TokenId), Attempt>,
    /// Numbers the replies, far above any connection's packets under the same key.
    sequence: u64,
    swept_at: Duration,
}

struct Attempt {
    ticket: Ticket,
    challenge: [u8; CHALLENGE_BYTES],
    began: Duration,
}

/// The tokens that have opened a connection.
struct Ledger {
    public: Vec<SocketAddr>,
    /// Each is kept until the second at which it expires.
    used: HashMap<TokenId, u64>,
    /// The latest expiry of those that were let go. A clock that is set back must not revive one.
    forgotten_until: u64,
    /// When each owner's latest was made. It stays, as an older token may last longer.
    newest: HashMap<u64, u64>,
}

impl Gate {
    pub fn new(key: &PrivateKey, public: &[SocketAddr]) -> Self {
        let ledger = Ledger {
            public: public.to_vec(),
            used: HashMap::new(),
            forgotten_until: 0,
            newest: HashMap::new(),
        };
        Self { key: key.clone(), ledger: Some(ledger), ..Self::insecure() }
    }

    pub fn insecure() -> Self {
        // At random, since another server may have had the same key and token.
        let start = u64::from_le_bytes(renetcode::generate_random_bytes()) >> 2;
        Self {
            key: PrivateKey::INSECURE,
            ledger: None,
            attempts: BTreeMap::new(),
            sequence: 1 << 62 | start,
            swept_at: Duration::ZERO,
        }
    }

    pub fn take_request(
        &mut self,
        from: SocketAddr,
        request: &[u8],
        place_of: impl Fn(u64) -> Place,
        time: Duration,
    ) -> Option<Verdict> {
        let ticket = Ticket::from_request(&self.key, request)?;
        self.sequence += 1;
        let checked = self.check(&ticket, place_of(ticket.owner), time);
        if let Err(denial) = checked.and_then(|()| self.check_room(from, ticket.id)) {
            return Some(self.deny(&ticket, Kind::Request, denial));
        }
        let attempt = self.attempts.entry((from, ticket.id)).or_insert_with(|| Attempt {
            ticket,
            challenge: renetcode::generate_random_bytes(),
            began: time,
        });
        let key = &attempt.ticket.server_key;
        Some(Verdict::Reply(key.seal(Kind::Challenge, self.sequence, &attempt.challenge)))
    }

    pub fn take_response(
        &mut self,
        from: SocketAddr,
        response: &[u8],
        place_of: impl Fn(u64) -> Place,
        time: Duration,
    ) -> Option<Verdict> {
        let mut attempts = self.attempts.range((from, [u8::MIN; _])..=(from, [u8::MAX; _]));
        let (&name, attempt) = attempts.find(|(_, attempt)| {
            let mut copy = response.to_vec();
            attempt.ticket.client_key.open(&mut copy).is_some_and(|it| it.1 == attempt.challenge)
        })?;
        if let Err(denial) = self.check(&attempt.ticket, place_of(attempt.ticket.owner), time) {
            // The attempt stays, in case this is lost.
            self.sequence += 1;
            return Some(self.deny(&attempt.ticket, Kind::Response, denial));
        }
        let Attempt { ticket, .. } = self.attempts.remove(&name)?;
        if let Some(ledger) = &mut self.ledger {
            ledger.used.insert(ticket.id, ticket.expires);
            ledger.newest.extend(ticket.issued.map(|issued| (ticket.owner, issued)));
        }
        Some(Verdict::Admit(ticket.into()))
    }

    /// Forgets what can no longer matter.
    pub fn sweep(&mut self, time: Duration) {
        if time.as_secs() == std::mem::replace(&mut self.swept_at, time).as_secs() {
            return;
        }
        self.attempts.retain(|_, attempt| time.abs_diff(attempt.began) < ATTEMPT_TIME);
        if let Some(ledger) = &mut self.ledger {
            let expired = ledger.used.extract_if(|_, expires| *expires <= time.as_secs());
            let expiries = expired.map(|(_, expires)| expires);
            ledger.forgotten_until = expiries.fold(ledger.forgotten_until, u64::max);
        }
    }

    fn check(&self, ticket: &Ticket, place: Place, time: Duration) -> Result<(), Denial> {
        if time.as_secs() >= ticket.expires {
            return Err(Denial::TokenExpired);
        }
        if let Some(ledger) = &self.ledger {
            ledger.check(ticket, place)?;
        }
        match place {
            Place::Free | Place::Held => Ok(()),
            Place::NoRoom => Err(Denial::ServerFull),
            Place::HeldElsewhere => Err(Denial::OwnerInUse),
        }
    }

    fn check_room(&self, from: SocketAddr, token: TokenId) -> Result<(), Denial> {
        if self.attempts.contains_key(&(from, token)) {
            Ok(())
        } else if self.attempts.len() >= MAX_ATTEMPTS {
            Err(Denial::ServerFull)
        } else if self.attempts.keys().filter(|it| it.1 == token).count()
            >= MAX_ATTEMPTS_FOR_A_TOKEN
        {
            Err(Denial::TokenUsed)
        } else {
            Ok(())
        }
    }

    fn deny(&self, ticket: &Ticket, question: Kind, denial: Denial) -> Verdict {
        Verdict::Reply(ticket.server_key.seal(
            Kind::Denied,
            self.sequence,
            &denial_body(question, denial),
        ))
    }
}

impl Ledger {
    fn check(&self, ticket: &Ticket, place: Place) -> Result<(), Denial> {
        let is_ours = |named: &SocketAddr| {
            self.public.iter().any(|ours| (ours.ip(), ours.port()) == (named.ip(), named.port()))
        };
        if !ticket.servers.iter().any(is_ours) {
            Err(Denial::WrongServer)
        } else if ticket.expires <= self.forgotten_until {
            Err(Denial::TokenExpired)
        } else if self.used.contains_key(&ticket.id) {
            Err(Denial::TokenUsed)
        } else if ticket.issued.is_none() && place == Place::Held {
            Err(Denial::OwnerInUse)
        } else if let Some(issued) = ticket.issued
            && self.newest.get(&ticket.owner).is_some_and(|&newest| issued <= newest)
        {
            Err(Denial::TokenSuperseded)
        } else {
            Ok(())
        }
    }
}
