//! What a segment's numbers have been, for others to be equal to.

use crate::codec::range::Coder;
use crate::schema::layout::Word;

const REGISTER_BITS: u32 = 11;
const REGISTERS: usize = 1 << REGISTER_BITS;
/// It leaves room for a vector that starts in the last register.
const EARLIER: usize = 2 * REGISTERS;
const MOST_PARTS: usize = 4;
const SUCCESSOR_BITS: u32 = 11;
const MIX: u64 = 0x9e37_79b9_7f4a_7c15;

/// Every word of a row that changed lately has a register, with its value and the one before.
/// They are given out in turn, so in a large world several share one.
pub(crate) struct Recall {
    /// The present values, and from `EARLIER` on those before.
    registers: Box<[Word; 2 * EARLIER]>,
    next_register: usize,
    used_registers: usize,
    /// A value, mixed with the number of its model, and the value that last followed it.
    successors: Box<[[Word; 2]; 1 << SUCCESSOR_BITS]>,
    models: u64,
    /// For a writer: by a hash of a value, the register that took it last.
    holders: Vec<Link>,
}

/// One of the two values of a register.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Link(u16);

impl Link {
    pub const BITS: u32 = REGISTER_BITS + 1;

    /// To the present value of a register.
    #[inline(always)]
    pub fn to(register: usize) -> Self {
        Self((register % REGISTERS) as u16)
    }

    /// To the value that the same register had before.
    #[inline(always)]
    pub fn earlier(self) -> Self {
        Self(self.0 | EARLIER as u16)
    }

    pub fn code<C: Coder>(self, c: &mut C) -> Self {
        let link = Self::to(c.bits(REGISTER_BITS, self.0.into()) as usize);
        if c.bits(1, u64::from(self == self.earlier())) == 1 { link.earlier() } else { link }
    }

    #[inline(always)]
    fn place(self, part: usize) -> usize {
        // The masks change nothing, but spare a check of the bounds.
        (usize::from(self.0) & (EARLIER | (REGISTERS - 1))) + part % MOST_PARTS
    }
}

impl Default for Recall {
    fn default() -> Self {
        Self {
            registers: Box::new([0; _]),
            next_register: 0,
            used_registers: 0,
            successors: Box::new([[0; 2]; _]),
            models: 0,
            holders: Vec::new(),
        }
    }
}

impl Recall {
    pub fn restart(&mut self) {
        // Most games with small worlds use few registers, and some use no successors.
        for first in [0, EARLIER] {
            self.registers[first..][..self.used_registers + MOST_PARTS].fill(0);
        }
        if self.models > 0 {
            self.successors.fill([0; 2]);
        }
        self.holders.clear();
        self.next_register = 0;
        self.used_registers = 0;
        self.models = 0;
    }

    /// Gives out so many registers, and returns the first.
    pub fn take_registers(&mut self, count: usize) -> usize {
        let first = self.next_register;
        self.next_register = (first + count) % REGISTERS;
        self.used_registers = (self.used_registers + count).min(REGISTERS);
        first
    }

    /// A word that sets a new model's successors apart from those of others.
    pub fn take_salt(&mut self) -> Word {
        self.models += 1;
        self.models.wrapping_mul(MIX) as Word
    }

    /// The value of a link, or that of the register so many `part`s after it.
    #[inline(always)]
    pub fn get(&self, link: Link, part: usize) -> Word {
        self.registers[link.place(part)]
    }

    /// The value of a link's register before, and now.
    #[inline(always)]
    pub fn change(&self, link: Link) -> [Word; 2] {
        let present = Link::to(link.0.into());
        [present.earlier(), present].map(|link| self.get(link, 0))
    }

    /// Makes `words` the present values of registers, and the ones before too.
    #[inline]
    pub fn fill(&mut self, register: Link, words: &[Word]) {
        for (part, &word) in words.iter().enumerate() {
            self.registers[register.place(part)] = word;
            self.registers[register.earlier().place(part)] = word;
        }
    }

    /// Notes that a unit has changed.
    #[inline(always)]
    pub fn set<C: Coder, const N: usize>(&mut self, register: Link, [old, new]: [&[Word; N]; 2]) {
        for part in 0..N {
            self.registers[register.earlier().place(part)] = old[part];
            self.registers[register.place(part)] = new[part];
        }
        if !C::READS {
            self.holders.resize(REGISTERS, Link::default());
            self.holders[hash(new, REGISTER_BITS)] = register;
        }
    }

    #[inline]
    pub fn holds(&self, link: Link, words: &[Word]) -> bool {
        words.iter().enumerate().all(|(part, &word)| self.get(link, part) == word)
    }

    /// A link to these words, if a unit took them lately. Only a writer can find one.
    pub fn find(&self, words: &[Word]) -> Option<Link> {
        let link = *self.holders.get(hash(words, REGISTER_BITS))?;
        [link, link.earlier()].into_iter().find(|&link| self.holds(link, words))
    }

    /// What followed a salted value last time, if that is still known.
    #[inline(always)]
    pub fn successor(&self, salted: Word) -> Option<Word> {
        let [key, successor] = self.successors[hash(&[salted], SUCCESSOR_BITS)];
        (key == salted).then_some(successor)
    }

    #[inline(always)]
    pub fn set_successor(&mut self, salted: Word, successor: Word) {
        self.successors[hash(&[salted], SUCCESSOR_BITS)] = [salted, successor];
    }
}

#[inline(always)]
pub(super) fn hash(words: &[Word], bits: u32) -> usize {
    let mixed = words.iter().fold(0, |hash: u64, &word| (hash ^ word as u64).wrapping_mul(MIX));
    (mixed >> (64 - bits)) as usize
}

/// A writer's search for a link that keeps being right.
#[derive(Clone, Copy, Default)]
pub(super) struct LinkSearch {
    candidate: Link,
    /// How many changes in a row it has foreseen.
    streak: u8,
}

impl LinkSearch {
    /// A link to the new value, with what it is reckoned to cost, in sixteenths of a bit. One that
    /// has been right before is likely to pay for itself later.
    pub fn offer(&mut self, recall: &Recall, new: &[Word]) -> Option<(Link, u32)> {
        if self.streak > 0 && recall.holds(self.candidate, new) {
            self.streak = self.streak.saturating_add(1);
        } else {
            self.streak = 0;
            self.candidate = recall.find(new)?;
            self.streak = 1;
        }
        let bits = match self.streak {
            1 => Link::BITS + 4,
            2 => Link::BITS - 2,
            3 => 5,
            _ => 2,
        };
        Some((self.candidate, 16 * bits))
    }
}
