use oorandom::Rand32;
use retake::Replicate;

/// The stream of PCG's own demonstration, whose published numbers pin ours.
const STREAM: u64 = 54;

/// A seeded random generator that gives the same numbers on every platform and in every version.
///
/// It is PCG32. Keep it in the state that is saved. It is not cryptographic: a player who sees
/// enough of its numbers can work out the rest.
#[derive(Replicate, Clone, Debug, PartialEq, Eq)]
pub struct Rng(u64);

impl Rng {
    /// Starts the numbers of a seed.
    pub fn new(seed: u64) -> Self {
        Self(Rand32::new_inc(seed, STREAM).state().0)
    }

    /// Any `u32`.
    pub fn next_u32(&mut self) -> u32 {
        self.draw(Rand32::rand_u32)
    }

    /// A number from 0 to `bound - 1`, each as likely. With a bound of 0 it is 0.
    pub fn below(&mut self, bound: u32) -> u32 {
        self.draw(|pcg| pcg.rand_range(0..bound.max(1)))
    }

    /// A number from 0 up to, but not including, 1.
    pub fn fraction(&mut self) -> f32 {
        self.draw(Rand32::rand_float)
    }

    /// One of the items, if there are any.
    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.index(items.len()))
    }

    /// Puts the items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.index(last + 1));
        }
    }

    /// Drawn as a `u32`, so that the width of `usize` makes no difference.
    fn index(&mut self, length: usize) -> usize {
        self.below(length.try_into().unwrap_or(u32::MAX)) as usize
    }

    fn draw<T>(&mut self, draw: impl FnOnce(&mut Rand32) -> T) -> T {
        let mut pcg = Rand32::from_state((self.0, STREAM << 1 | 1));
        let drawn = draw(&mut pcg);
        self.0 = pcg.state().0;
        drawn
    }
}
