//! Vector clocks over the commands that have finished.
//!
//! Those are laid in *chains*, in each of which every command happens after the one before. Knowing
//! of one command is then knowing of all before it in its chain.

use smallvec::SmallVec;

/// For each chain, how many of its commands are known of.
#[derive(Clone, Default)]
pub(crate) struct Clock(SmallVec<[u64; 2]>);

/// A command's place: its chain, and how long that was with it.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub(super) chain: usize,
    pub(super) position: u64,
}

impl Clock {
    pub(crate) fn join(&mut self, other: &Self) {
        for (chain, &position) in other.0.iter().enumerate() {
            self.learn(Stamp { chain, position });
        }
    }

    pub(super) fn learn(&mut self, Stamp { chain, position }: Stamp) {
        if self.0.len() <= chain {
            self.0.resize(chain + 1, 0);
        }
        self.0[chain] = self.0[chain].max(position);
    }

    pub(super) fn knows(&self, stamp: Stamp) -> bool {
        self.0.get(stamp.chain).is_some_and(|&known| known >= stamp.position)
    }

    /// The last command of each chain that is known of.
    pub(super) fn tips(&self) -> impl Iterator<Item = Stamp> {
        self.0.iter().enumerate().map(|(chain, &position)| Stamp { chain, position })
    }
}
