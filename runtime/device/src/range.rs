//! The shape of a launch, and the work-group size to use when none is given.

use trefoil_abi::Geometry;
use trefoil_nir::Kernel;

use crate::Settings;
use crate::limits::MAX_WORK_GROUP_SIZE;

/// The work-items of a launch, in one to three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    dimensions: usize,
    offset: [usize; 3],
    global: [usize; 3],
    local: Option<[usize; 3]>,
}

/// Why a launch cannot have the shape asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RangeError {
    /// The global size has no sides, or more than three.
    #[error("a launch has 1 to 3 dimensions, not {0}")]
    Dimensions(usize),
    /// The local size or the offset has a different number of sides from the global size.
    #[error("the global size has {0} dimension(s) but the {1} has {2}")]
    MixedDimensions(usize, &'static str, usize),
    /// The work-items cannot be counted in 64 bits.
    #[error("the global size is too large")]
    GlobalSize,
    /// The last global id does not fit in 64 bits.
    #[error("the offset plus the global size is too large")]
    Offset,
    /// One side of the work-group is too long.
    #[error("a local size of {0} is over the limit of {MAX_WORK_GROUP_SIZE}")]
    LocalSide(usize),
    /// The work-group is empty or has too many work-items.
    #[error("a work-group has 1 to {MAX_WORK_GROUP_SIZE} work-items, not {0}")]
    GroupSize(usize),
    /// A local size does not divide the global size, and the kernel needs it to.
    #[error("the local size {0} does not divide the global size {1} in dimension {2}")]
    Uneven(usize, usize, usize),
    /// The kernel was compiled for another work-group size.
    #[error("the kernel requires a local size of {},{},{}", .0[0], .0[1], .0[2])]
    Required([usize; 3]),
    /// The kernel was compiled for another number of sub-groups in a work-group.
    #[error("the kernel requires {required} sub-groups in a work-group, not {given}")]
    SubGroups {
        /// What the kernel says.
        required: usize,
        /// What the local size comes to.
        given: usize,
    },
    /// The work-group has more work-items than the target allows.
    #[error("a work-group of this target has at most {most} work-items, not {items}")]
    #[allow(missing_docs)]
    DeviceGroupSize { most: usize, items: usize },
}

/// Work-groups that each thread should get, so that uneven ones still balance.
const GROUPS_PER_THREAD: usize = 8;
/// Work-items that the engines run in one step, at most.
const STEP: usize = 32;

impl NdRange {
    /// A launch of `global` work-items, whose work-group size the device chooses.
    pub fn new(global: &[usize]) -> Result<Self, RangeError> {
        if !(1..=3).contains(&global.len()) {
            return Err(RangeError::Dimensions(global.len()));
        }
        let items = global.iter().try_fold(1_usize, |items, &side| items.checked_mul(side));
        items.ok_or(RangeError::GlobalSize)?;
        let dimensions = global.len();
        Ok(Self { dimensions, offset: [0; 3], global: padded(global, 1), local: None })
    }

    /// Sets the work-group size.
    pub fn with_local(self, local: &[usize]) -> Result<Self, RangeError> {
        self.check_dimensions("local size", local)?;
        Ok(Self { local: Some(padded(local, 1)), ..self })
    }

    /// Sets the first global id.
    pub fn with_offset(self, offset: &[usize]) -> Result<Self, RangeError> {
        self.check_dimensions("offset", offset)?;
        if offset.iter().zip(self.global).any(|(first, side)| first.checked_add(side).is_none()) {
            return Err(RangeError::Offset);
        }
        Ok(Self { offset: padded(offset, 0), ..self })
    }

    /// The work-items along each side, with 1 for each unused side.
    pub fn global(&self) -> [usize; 3] {
        self.global
    }

    /// Rounded up to work-groups of `local`, and with as many dimensions as those need.
    pub(crate) fn in_whole_groups(self, local: [u32; 3]) -> Result<Self, RangeError> {
        let needed = local.iter().rposition(|&side| side > 1).map_or(1, |axis| axis + 1);
        let dimensions = self.dimensions.max(needed);
        let rounded =
            |axis: usize| self.global[axis].checked_next_multiple_of(local[axis] as usize);
        let global: Option<Vec<_>> = (0..dimensions).map(rounded).collect();
        let range = Self::new(&global.ok_or(RangeError::GlobalSize)?)?;
        Ok(Self { local: self.local, ..range.with_offset(&self.offset[..dimensions])? })
    }

    fn check_dimensions(&self, what: &'static str, sides: &[usize]) -> Result<(), RangeError> {
        if sides.len() == self.dimensions {
            return Ok(());
        }
        Err(RangeError::MixedDimensions(self.dimensions, what, sides.len()))
    }

    /// The sizes of a launch of `kernel`.
    pub(crate) fn geometry(
        &self,
        kernel: &Kernel,
        settings: &Settings,
    ) -> Result<Geometry, RangeError> {
        let required = kernel.required_group_size.map(|size| size.map(|side| side as usize));
        let lanes = kernel.sub_group_size(&settings.target) as usize;
        let sub_groups = kernel.required_sub_group_count.map(|count| count as usize);
        let fitting = sub_groups.filter(|_| required.is_none()).map(|count| [count * lanes, 1, 1]);
        let range = Self { local: self.local.or(fitting), ..*self };
        let most = settings.target.device.work_group_size as usize;
        let mut local = range.local_size(required, settings.threads.get())?;
        let items = local.iter().product();
        if items > most && range.local.or(required).is_some() {
            return Err(RangeError::DeviceGroupSize { most, items });
        } else if items > most {
            local = self.fit_local(most);
        }
        let given = local.iter().product::<usize>().div_ceil(lanes);
        if let Some(required) = sub_groups.filter(|&required| required != given) {
            return Err(RangeError::SubGroups { required, given });
        }
        if !kernel.allows_short_groups {
            self.check_divides(local)?;
        }
        let [offset, global] =
            [self.offset, self.global].map(|sides| sides.map(|side| side as u64));
        Ok(Geometry::new(self.dimensions as u32, offset, global, local.map(|side| side as u32)))
    }

    /// For a kernel that cannot tell its groups apart. Where the device could only find short rows
    /// that divide the global size, as with a prime, it takes long ones and leaves the last short.
    pub(crate) fn regrouped(&self, even: Geometry, kernel: &Kernel) -> Geometry {
        let is_chosen = self.local.is_none()
            && kernel.required_group_size.is_none()
            && kernel.required_sub_group_count.is_none();
        if !is_chosen || even.local_size[0] as usize >= STEP / 2 || self.global[0] < 2 * STEP {
            return even;
        }
        let row = if self.global[0] >= 64 * STEP { 8 * STEP } else { STEP };
        Geometry::new(even.work_dim, even.global_offset, even.global_size, [row as u32, 1, 1])
    }

    /// The work-group size to run with: the one given, the one required, or a good one.
    fn local_size(
        &self,
        required: Option<[usize; 3]>,
        threads: usize,
    ) -> Result<[usize; 3], RangeError> {
        let Some(local) = self.local.or(required) else { return Ok(self.choose_local(threads)) };
        if let Some(required) = required.filter(|&required| required != local) {
            return Err(RangeError::Required(required));
        }
        if let Some(&side) = local.iter().find(|&&side| side > MAX_WORK_GROUP_SIZE) {
            return Err(RangeError::LocalSide(side));
        }
        let items = local.iter().product();
        if !(1..=MAX_WORK_GROUP_SIZE).contains(&items) {
            return Err(RangeError::GroupSize(items));
        }
        Ok(local)
    }

    fn check_divides(&self, local: [usize; 3]) -> Result<(), RangeError> {
        match (0..3).find(|&axis| !self.global[axis].is_multiple_of(local[axis])) {
            Some(axis) => Err(RangeError::Uneven(local[axis], self.global[axis], axis)),
            None => Ok(()),
        }
    }

    /// Large groups cost the least to start, and long rows of whole steps vectorise best.
    fn choose_local(&self, threads: usize) -> [usize; 3] {
        let items: usize = self.global.iter().product();
        let share = (items / (threads * GROUPS_PER_THREAD)).clamp(STEP, MAX_WORK_GROUP_SIZE);
        // Rounded, so that launches of similar sizes share one compiled variant.
        self.fit_local(1 << share.ilog2())
    }

    fn fit_local(&self, budget: usize) -> [usize; 3] {
        let [width, height, depth] = self.global;
        let x = [2 * STEP, STEP]
            .into_iter()
            .find_map(|unit| largest_divisor(width, budget, unit))
            .or_else(|| largest_divisor(width, budget, 1))
            .unwrap_or(1);
        let y = largest_divisor(height, budget / x, 1).unwrap_or(1);
        let z = largest_divisor(depth, budget / (x * y), 1).unwrap_or(1);
        [x, y, z]
    }
}

/// The largest multiple of `unit` that divides `n` and is at most `limit`.
fn largest_divisor(n: usize, limit: usize, unit: usize) -> Option<usize> {
    (1..=limit.min(n) / unit).rev().map(|count| count * unit).find(|&d| n.is_multiple_of(d))
}

fn padded(sides: &[usize], filler: usize) -> [usize; 3] {
    std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(filler))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(global: &[usize]) -> [usize; 3] {
        NdRange::new(global).unwrap().local_size(None, 2).unwrap()
    }

    #[test]
    fn the_chosen_group_is_large_and_leaves_work_for_every_thread() {
        assert_eq!(chosen(&[1 << 22]), [1024, 1, 1]);
        assert_eq!(chosen(&[512, 512]), [512, 2, 1]);
        assert_eq!(chosen(&[1920, 1080]), [960, 1, 1]);
        assert_eq!(chosen(&[1024]), [64, 1, 1]);
        assert_eq!(chosen(&[4, 4, 4096]), [4, 4, 64]);
        assert_eq!(chosen(&[1_000_003]), [1, 1, 1]);
        assert_eq!(chosen(&[0, 7]), [1, 7, 1]);
    }

    #[test]
    fn impossible_groups_are_named() {
        let check = |local: &[usize], required| {
            NdRange::new(&[4096, 64])?.with_local(local)?.local_size(required, 2)
        };
        assert_eq!(check(&[16], None), Err(RangeError::MixedDimensions(2, "local size", 1)));
        assert_eq!(check(&[2048, 1], None), Err(RangeError::LocalSide(2048)));
        assert_eq!(check(&[64, 64], None), Err(RangeError::GroupSize(4096)));
        assert_eq!(check(&[0, 1], None), Err(RangeError::GroupSize(0)));
        assert_eq!(
            NdRange::new(&[4096, 64]).unwrap().check_divides([8, 5, 1]),
            Err(RangeError::Uneven(5, 64, 1))
        );
        assert_eq!(check(&[8, 8], Some([4, 4, 1])), Err(RangeError::Required([4, 4, 1])));
        assert_eq!(NdRange::new(&[1 << 40, 1 << 40]), Err(RangeError::GlobalSize));
    }
}
