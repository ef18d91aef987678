//! The sizes of a launch, and the ids of its work-groups and work-items.

use std::array;
use std::ops::{Add, Range};

/// The sizes of a launch. Unused dimensions have size one. Compiled kernels read these fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub struct Geometry {
    /// The number of work-items.
    pub global_size: [u64; 3],
    /// The first global id.
    pub global_offset: [u64; 3],
    /// The number of work-groups.
    pub num_groups: [u64; 3],
    /// The size of a full work-group.
    pub local_size: [u32; 3],
    /// The number of dimensions in use.
    pub work_dim: u32,
}

impl Geometry {
    /// Where `local_size` does not divide `global_size`, the last group is short.
    pub fn new(
        work_dim: u32,
        global_offset: [u64; 3],
        global_size: [u64; 3],
        local_size: [u32; 3],
    ) -> Self {
        let local_size = local_size.map(|size| size.max(1));
        let num_groups = array::from_fn(|axis| global_size[axis].div_ceil(local_size[axis].into()));
        Self { global_size, global_offset, num_groups, local_size, work_dim }
    }

    /// The number of work-groups in all.
    pub fn group_count(&self) -> u64 {
        self.num_groups.into_iter().fold(1, u64::saturating_mul)
    }

    /// The number of work-items in a full group.
    pub fn group_size(&self) -> u32 {
        self.local_size.into_iter().fold(1, u32::saturating_mul)
    }

    /// Whether every group is full.
    pub fn is_uniform(&self) -> bool {
        (0..3).all(|axis| self.global_size[axis].is_multiple_of(self.local_size[axis].into()))
    }

    /// The group of this number, counting with x fastest.
    pub fn group(&self, number: u64) -> WorkGroup {
        let [columns, rows, _] = self.num_groups.map(|count| count.max(1));
        self.group_at([number % columns, number / columns % rows, number / columns / rows])
    }

    /// The inverse of [`Self::group`].
    pub fn number_of(&self, group: WorkGroup) -> u64 {
        let ([columns, rows, _], [x, y, z]) = (self.num_groups, group.id);
        (z * rows + y) * columns + x
    }

    /// The groups of these numbers, with no division for each.
    pub fn groups(&self, numbers: Range<u64>) -> impl Iterator<Item = WorkGroup> + '_ {
        let mut next = self.group(numbers.start).id;
        numbers.map(move |_| {
            let group = self.group_at(next);
            next = next_id(next, self.num_groups);
            group
        })
    }

    /// The same groups in runs of one size along x: the first group of each run, and its length.
    pub fn runs(&self, mut numbers: Range<u64>) -> impl Iterator<Item = (WorkGroup, u64)> + '_ {
        let full_columns = self.global_size[0] / u64::from(self.local_size[0]);
        std::iter::from_fn(move || {
            let first = self.group(numbers.clone().next()?);
            let length =
                full_columns.saturating_sub(first.id[0]).clamp(1, numbers.end - numbers.start);
            numbers.start += length;
            Some((first, length))
        })
    }

    #[inline]
    fn group_at(&self, id: [u64; 3]) -> WorkGroup {
        let size = array::from_fn(|axis| {
            let full = u64::from(self.local_size[axis]);
            full.min(self.global_size[axis].saturating_sub(id[axis] * full)) as u32
        });
        WorkGroup { id, size }
    }

    /// The global id of a work-item.
    pub fn global_id(&self, item: WorkItem) -> [u64; 3] {
        array::from_fn(|axis| {
            let within = item.group.id[axis] * u64::from(self.local_size[axis])
                + u64::from(item.local_id()[axis]);
            self.global_offset[axis].wrapping_add(within)
        })
    }
}

/// One work-group of a launch. Compiled kernels read these fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct WorkGroup {
    /// Its place in the range.
    pub id: [u64; 3],
    /// Its size.
    pub size: [u32; 3],
}

impl WorkGroup {
    /// The number of its work-items.
    pub fn item_count(&self) -> u32 {
        self.size.iter().product()
    }
}

/// One work-item of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkItem {
    /// Its group.
    pub group: WorkGroup,
    /// Its number within the group, counting with x fastest.
    pub index: u32,
}

impl WorkItem {
    /// Its place in the group.
    pub fn local_id(&self) -> [u32; 3] {
        let [columns, rows, _] = self.group.size;
        [self.index % columns, self.index / columns % rows, self.index / columns / rows]
    }

    /// Its place in the group and those of the work-items after it, with no division for each.
    pub fn local_ids_from_here(&self) -> impl Iterator<Item = [u32; 3]> + use<> {
        let size = self.group.size;
        std::iter::successors(Some(self.local_id()), move |&id| Some(next_id(id, size)))
    }
}

/// The id after `id` in a box of this size, counting with x fastest.
#[inline]
fn next_id<T: Copy + From<u8> + Add<Output = T> + PartialOrd>(
    [x, y, z]: [T; 3],
    size: [T; 3],
) -> [T; 3] {
    let (zero, one) = (T::from(0), T::from(1));
    if x + one < size[0] {
        [x + one, y, z]
    } else if y + one < size[1] {
        [zero, y + one, z]
    } else {
        [zero, zero, z + one]
    }
}
