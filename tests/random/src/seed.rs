//! Randomness with no state: every choice has a seed of its own, so changing one leaves the others as they were.

/// The source of one random choice, and of the seeds of the choices under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seed(pub u64);

impl Seed {
    /// The seed of the choice with this number under this one.
    pub fn at(self, number: usize) -> Seed {
        self.with(Seed(number as u64))
    }

    /// A seed that depends on both, by the finaliser of SplitMix64.
    pub fn with(self, other: Seed) -> Seed {
        let stir = |bits: u64| {
            let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            bits ^ (bits >> 31)
        };
        Seed(stir(stir(self.0) ^ other.0))
    }

    /// A number between 0 and 1.
    pub fn uniform(self) -> f64 {
        ((self.0 >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// The contestant with the lowest rank wins, and does so in proportion to its weight.
    pub fn rank(self, weight: f64) -> f64 {
        -self.uniform().ln() / weight
    }
}
