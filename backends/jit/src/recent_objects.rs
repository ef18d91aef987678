//! Remembers the objects that pointers from memory led to, since a lookup goes through them all.

use trefoil_abi::{Extent, Launch, Reachable};
use trefoil_nir::Space;

const MOST_REMEMBERED: usize = 16;

#[derive(Default)]
pub struct RecentObjects {
    known: Vec<(Space, Reachable)>,
    /// The entry to replace next, once there is no more room.
    oldest: usize,
}

impl RecentObjects {
    /// The bytes that a pointer to `address` may reach.
    pub fn find(&mut self, launch: &Launch<'_>, space: Space, address: u64) -> Extent {
        let holds = |(known_space, found): &&(Space, Reachable)| {
            *known_space == space && found.holds_for.contains(&address)
        };
        if let Some((_, found)) = self.known.iter().find(holds) {
            return found.bytes;
        }
        let found = launch.find_reach(space, address);
        let bytes = found.bytes;
        // Outside an object the answer may change: the host can allocate while a launch runs.
        if bytes.contains(address, 1) {
            self.remember((space, found));
        }
        bytes
    }

    fn remember(&mut self, entry: (Space, Reachable)) {
        if self.known.len() < MOST_REMEMBERED {
            self.known.push(entry);
        } else {
            self.known[self.oldest] = entry;
            self.oldest = (self.oldest + 1) % MOST_REMEMBERED;
        }
    }
}
