//! Turning a large module into machine code on several threads.
//!
//! LLVM's contexts belong to one thread, so each gets a copy of the module as bitcode, and makes an
//! object file of its share of the functions. The linker joins them.

use std::panic::resume_unwind;
use std::thread;

use inkwell::llvm_sys::{LLVMLinkage, core as c};

use super::{Ir, Machine, Val};
use crate::Error;
use crate::host::Host;

/// The fewest instructions that repay a thread and its copy.
const LEAST_SHARE: usize = 1500;
/// LLVM recurses over its graphs. Only the pages that are touched cost memory.
const STACK: usize = 128 << 20;

/// Object files that together define the functions of `ir`, made by at most `threads` threads.
/// `machine` is this thread's, for `host`.
pub fn objects(
    ir: &Ir,
    machine: &Machine,
    host: &Host,
    threads: usize,
) -> Result<Vec<Vec<u8>>, Error> {
    let sizes: Vec<_> = ir.definitions().into_iter().map(instruction_count).collect();
    let count = share_count(&sizes, threads);
    if count == 1 {
        return Ok(vec![machine.object(ir)?]);
    }
    let (owners, bitcode) = (deal(&sizes, count), ir.to_bitcode());
    let compile = |ir: &Ir, share: usize| {
        keep_share(ir, &owners, share);
        Machine::new(host)?.object(ir)
    };
    let compile_copy = |share| compile(&Ir::from_bitcode(&bitcode)?, share);
    thread::scope(|scope| {
        let start = |share| {
            let thread = thread::Builder::new().name("trefoil-compile".into()).stack_size(STACK);
            (share, thread.spawn_scoped(scope, move || compile_copy(share)))
        };
        let others: Vec<_> = (1..count).map(start).collect();
        let mut objects = vec![compile(ir, 0)?];
        for (share, thread) in others {
            objects.push(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic))?,
                Err(_) => compile_copy(share)?,
            });
        }
        Ok(objects)
    })
}

/// No more than it takes for the largest function to be the only one in its share.
fn share_count(sizes: &[usize], threads: usize) -> usize {
    let (total, largest) = (sizes.iter().sum::<usize>(), sizes.iter().max().copied().unwrap_or(1));
    let useful = 1 + (total - largest) / LEAST_SHARE.max(largest / 2);
    useful.min(total / LEAST_SHARE).min(threads).max(1)
}

/// The share of each function: from the largest on, whichever has least so far.
fn deal(sizes: &[usize], count: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..sizes.len()).collect();
    order.sort_by_key(|&function| std::cmp::Reverse(sizes[function]));
    let (mut owners, mut totals) = (vec![0; sizes.len()], vec![0; count]);
    for function in order {
        let share = (0..count).min_by_key(|&share| totals[share]).unwrap_or(0);
        owners[function] = share;
        totals[share] += sizes[function];
    }
    owners
}

fn keep_share(ir: &Ir, owners: &[usize], share: usize) {
    for (function, &owner) in ir.definitions().into_iter().zip(owners) {
        // No code is made for a function that is available elsewhere.
        let linkage = match owner == share {
            true => LLVMLinkage::LLVMExternalLinkage,
            false => LLVMLinkage::LLVMAvailableExternallyLinkage,
        };
        // SAFETY: the function is one of the module's.
        unsafe { c::LLVMSetLinkage(function.0, linkage) };
    }
}

fn instruction_count(function: Val) -> usize {
    function.labels().into_iter().map(|label| label.instructions().len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_are_only_started_for_work_that_they_can_take() {
        assert_eq!(share_count(&[100, 200], 8), 1);
        assert_eq!(share_count(&[50_000, 20], 8), 1);
        assert_eq!(share_count(&[1000; 30], 4), 4);
        assert_eq!(share_count(&[1000; 30], 0), 1);
    }

    #[test]
    fn shares_are_even() {
        assert_eq!(deal(&[1, 5, 2, 2], 2), [1, 0, 1, 1]);
    }
}
