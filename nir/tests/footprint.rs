//! A module's own count of its bytes, against the allocator's.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use trefoil_nir::Module;

thread_local! {
    static IN_USE: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        IN_USE.set(IN_USE.get() + layout.size() as isize);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        IN_USE.set(IN_USE.get() - layout.size() as isize);
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn the_footprint_is_what_the_heap_holds_and_all_of_it_is_freed() {
    let read = || {
        let mut module: Box<Module> = Box::new(include_str!("everything.nir").parse().unwrap());
        module.shrink_to_fit();
        module
    };
    // The table of names is made at its first use, and stays.
    drop(read());
    let before = IN_USE.get();
    let module = read();
    let held = IN_USE.get() - before;
    assert_eq!(module.footprint().bytes() as isize, held);
    drop(module);
    assert_eq!(IN_USE.get(), before);
}
