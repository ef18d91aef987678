//! Which of a kernel's steering arguments stay the same from launch to launch.

use trefoil_nir::Type;

/// The launches in a row that must agree on a value.
const LEAST_STREAK: u32 = 3;
/// An argument that has changed more often is never compiled in again.
const MOST_CHANGES: u32 = 2;

pub(super) struct Steadiness(Vec<Argument>);

struct Argument {
    offset: u32,
    ty: Type,
    bits: Option<u64>,
    streak: u32,
    changes: u32,
}

impl Steadiness {
    pub(super) fn new(steering: Vec<(u32, Type)>) -> Self {
        let argument = |(offset, ty)| Argument { offset, ty, bits: None, streak: 0, changes: 0 };
        Self(steering.into_iter().map(argument).collect())
    }

    /// Notes the values in a launch's argument block.
    pub(super) fn observe(&mut self, block: &[u8]) {
        for argument in &mut self.0 {
            let bytes = &block[argument.offset as usize..][..argument.ty.bytes() as usize];
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            if argument.bits.replace(bits).is_some_and(|before| before != bits) {
                (argument.streak, argument.changes) = (0, argument.changes.saturating_add(1));
            }
            argument.streak = argument.streak.saturating_add(1);
        }
    }

    /// Whether the latest launch has these values, each given after its offset.
    pub(super) fn has(&self, values: &[(u32, u64)]) -> bool {
        let has = |&(offset, bits)| {
            self.0.iter().any(|own| (own.offset, own.bits) == (offset, Some(bits)))
        };
        values.iter().all(has)
    }

    /// The values that can be expected to stay.
    pub(super) fn steady(&self) -> impl Iterator<Item = (u32, u64)> {
        let steady =
            self.0.iter().filter(|own| own.streak >= LEAST_STREAK && own.changes <= MOST_CHANGES);
        steady.filter_map(|own| Some((own.offset, own.bits?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_that_keeps_changing_is_given_up() {
        let mut arguments = Steadiness::new(vec![(0, Type::B8), (1, Type::B8), (2, Type::B8)]);
        let mut seen = Vec::new();
        for launch in 0..100 {
            arguments.observe(&[7, launch, launch / 10]);
            seen.extend(arguments.steady());
        }
        seen.sort_unstable();
        seen.dedup();
        assert_eq!(seen, [(0, 7), (2, 0), (2, 1), (2, 2)]);
    }
}
