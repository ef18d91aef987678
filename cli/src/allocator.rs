//! The system's allocator, with its changes reported for `trefoil stats`.

use std::alloc::{GlobalAlloc, Layout, System};

use trefoil_cli::heap::note_change;

struct Reporting;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

// SAFETY: every request goes unchanged to the system's allocator, and reporting does not allocate.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note_change(layout.size() as isize);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note_change(layout.size() as isize);
        // SAFETY: the contract is the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note_change(size as isize - layout.size() as isize);
        // SAFETY: the contract is the same.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        note_change(-(layout.size() as isize));
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}
