//! The order in which the simulator runs what a GPU may run in any.

use std::str::FromStr;

/// An order of work-groups, of the sub-groups of each, and of the lanes of an atomic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// By their numbers.
    #[default]
    Order,
    /// The last first.
    Reverse,
    /// Shuffled by this seed. Without one, a device chooses it.
    Random(Option<u64>),
}

impl Schedule {
    /// Which of `count` things goes at `position`. Each `occasion` has a random order of its own.
    pub fn nth(self, position: u64, count: u64, occasion: u64) -> u64 {
        match self {
            Self::Order => position,
            Self::Reverse => count - 1 - position,
            Self::Random(seed) => shuffled(position, count, mix(mix(seed.unwrap_or(0)) ^ occasion)),
        }
    }
}

/// Spreads each bit over all of them.
fn mix(value: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    (0..3).fold(value, |value, _| (value ^ value >> 31).wrapping_add(ODD).wrapping_mul(ODD)) >> 1
}

/// A permutation that needs no table, since a launch may have 2^60 groups. Each step is one to one
/// on the numbers below a power of two, and is repeated until it lands below `count`.
fn shuffled(position: u64, count: u64, key: u64) -> u64 {
    let bits = (u64::BITS - (count - 1).leading_zeros()).max(3);
    let mask = u64::MAX >> (u64::BITS - bits);
    let round = |value: u64, number: u64| {
        let key = mix(key.wrapping_add(number)) >> 8;
        let value = value.wrapping_mul(key >> 24 | 1).wrapping_add(key) & mask;
        value ^ value >> bits.div_ceil(2)
    };
    let mut value = position;
    loop {
        value = (0..4).fold(value, round);
        if value < count {
            return value;
        }
    }
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let seed = text.strip_prefix("random:").and_then(|seed| seed.parse().ok());
        match text {
            "order" => Ok(Self::Order),
            "reverse" => Ok(Self::Reverse),
            _ if text == "random" || seed.is_some() => Ok(Self::Random(seed)),
            _ => Err(format!(
                "`{text}` is not one of order, reverse, random, or random:SEED with a whole number"
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn order(seed: u64, count: u64) -> Vec<u64> {
        (0..count).map(|position| Schedule::Random(Some(seed)).nth(position, count, 0)).collect()
    }

    #[test]
    fn a_shuffle_has_each_thing_once() {
        for count in (1..70).chain([1000, 1024, 1025]) {
            assert!(BTreeSet::from_iter(order(count, count)).into_iter().eq(0..count));
        }
    }

    #[test]
    fn seeds_reach_every_order_of_a_few() {
        assert_eq!(BTreeSet::from_iter((0..500).map(|seed| order(seed, 4))).len(), 24);
    }
}
