//! Vulkan's ways of passing lists and chains of structures.

use std::ffi::{CStr, c_char, c_void};
use std::{iter, slice};

use ash::vk::{self, TaggedStructure};

use crate::error::Result;

/// The application's allocator. Like most drivers' compilers, Trefoil's could not use it.
pub type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// An array that may be null if it is empty.
pub unsafe fn array<'a, T>(first: *const T, count: impl TryInto<usize>) -> &'a [T] {
    let count = count.try_into().unwrap_or(0);
    if first.is_null() { &[] } else { slice::from_raw_parts(first, count) }
}

/// Writes `values` to an array that need not be initialised.
pub unsafe fn write_all<T>(first: *mut T, values: impl IntoIterator<Item = T>) {
    for (index, value) in values.into_iter().enumerate() {
        first.add(index).write(value);
    }
}

pub unsafe fn text(start: *const c_char) -> String {
    if start.is_null() { String::new() } else { CStr::from_ptr(start).to_string_lossy().into() }
}

/// `text` as an array of characters that ends in zeros.
pub fn padded<const N: usize>(text: &str) -> [c_char; N] {
    std::array::from_fn(|at| text.bytes().take(N - 1).nth(at).unwrap_or(0) as c_char)
}

/// One structure of a `pNext` chain.
#[derive(Clone, Copy)]
pub struct Link(*mut vk::BaseOutStructure<'static>);

impl Link {
    /// The structure, if it is a `T`.
    pub unsafe fn get<'a, T: TaggedStructure>(self) -> Option<&'a T> {
        self.as_ptr::<T>().map(|found| &*found)
    }

    /// The same, for a chain that the driver fills in.
    pub unsafe fn get_mut<'a, T: TaggedStructure>(self) -> Option<&'a mut T> {
        self.as_ptr::<T>().map(|found| &mut *found)
    }

    unsafe fn as_ptr<T: TaggedStructure>(self) -> Option<*mut T> {
        ((*self.0).s_type == T::STRUCTURE_TYPE).then(|| self.0.cast())
    }
}

pub unsafe fn chain(first: *const c_void) -> impl Iterator<Item = Link> {
    let link = |at: *mut vk::BaseOutStructure<'static>| (!at.is_null()).then_some(Link(at));
    iter::successors(link(first.cast_mut().cast()), move |known| link((*known.0).p_next))
}

/// The `T` of a chain.
pub unsafe fn find<'a, T: TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    chain(first).find_map(|link| link.get())
}

/// The `T` of a chain that the driver fills in.
pub unsafe fn find_mut<'a, T: TaggedStructure>(first: *const c_void) -> Option<&'a mut T> {
    chain(first).find_map(|link| link.get_mut())
}

/// Answers a call that asks either how many things there are, or for up to `*count` of them.
pub unsafe fn enumerate<T>(items: Vec<T>, count: *mut u32, first: *mut T) -> Result {
    enumerate_with(items, count, first, |place, item| place.write(item))
}

/// The same, where each item is put into a structure that has its own chain.
pub unsafe fn enumerate_with<T, Out>(
    items: Vec<T>,
    count: *mut u32,
    first: *mut Out,
    put: impl Fn(*mut Out, T),
) -> Result {
    let total = items.len() as u32;
    if first.is_null() {
        *count = total;
        return Ok(());
    }
    *count = total.min(*count);
    for (index, item) in items.into_iter().take(*count as usize).enumerate() {
        put(first.add(index), item);
    }
    if *count < total { Err(vk::Result::INCOMPLETE.into()) } else { Ok(()) }
}
