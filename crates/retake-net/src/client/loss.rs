//! Measures a link's loss, and says how many packets must carry an input for one to arrive.
//!
//! The server does not say which reports it got, so the loss of its own packets stands for both ways.

/// The share of inputs that may be late from loss: at 60 Hz, one in two days.
const LATE_SHARE: f64 = 1e-7;
/// Until so many packets have told otherwise, a link to another machine counts as losing `WARY_LOSS`.
/// One that does so loses none of them less than once in 100 times.
const WARY_PACKETS: u64 = 240;
const WARY_LOSS: f64 = 0.02;
/// The loss is that of the last one to two times this many packets.
const WINDOW: u64 = 512;

/// Counts of the server's packets, since the connection began.
#[derive(Clone, Copy)]
struct Tally {
    sent: u64,
    arrived: u64,
}

#[derive(Default)]
pub(super) struct Loss {
    /// As they were at the start of the last window, at the start of this one, and now.
    tallies: Option<[Tally; 3]>,
}

impl Loss {
    pub fn note(&mut self, sent: u64, arrived: u64) {
        let now = Tally { sent, arrived };
        self.tallies = Some(match self.tallies {
            None => [now; 3],
            Some([_, start, _]) if sent.saturating_sub(start.sent) >= WINDOW => [start, now, now],
            Some([older, start, _]) => [older, start, now],
        });
    }

    /// How many packets must each carry an input, and come in time if they come at all.
    pub fn packets_for_an_input(&self, is_remote: bool) -> f64 {
        let (sent, lost) = self.tallies.map_or((0, 0), |[first, _, last]| {
            let sent = last.sent.saturating_sub(first.sent);
            (sent, sent.saturating_sub(last.arrived - first.arrived))
        });
        // A few losses say little, so it counts one more than it saw.
        let seen =
            if lost == 0 { 0.0 } else { (lost as f64 + 1.0) / sent.max(WARY_PACKETS) as f64 };
        let share = if is_remote && sent < WARY_PACKETS { seen.max(WARY_LOSS) } else { seen };
        (LATE_SHARE.ln() / share.min(0.5).ln()).ceil().max(1.0)
    }
}
