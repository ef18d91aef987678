//! The threads that compile in the background.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

use super::Upgrade;
use crate::fork;

/// Dropping this waits for the threads, since LLVM must not be at work when a process destroys its
/// static objects.
pub(crate) struct Compilers {
    most_threads: usize,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Oldest first. One whose program has been released is skipped.
    orders: VecDeque<Weak<Upgrade>>,
    threads: Vec<JoinHandle<()>>,
    at_work: usize,
}

impl Compilers {
    /// One of the device's threads is left to the host and its launches.
    pub(crate) fn new(device_threads: usize) -> Self {
        Self { most_threads: device_threads.saturating_sub(1).max(1), state: Arc::default() }
    }

    /// Has `upgrade` compiled, unless that has been asked for.
    pub(crate) fn order(&self, upgrade: &Arc<Upgrade>) {
        if !upgrade.order() {
            return;
        }
        let mut state = self.state.lock();
        state.orders.push_back(Arc::downgrade(upgrade));
        if state.at_work == self.most_threads {
            return;
        }
        let shared = Arc::clone(&self.state);
        let thread = thread::Builder::new().name("trefoil-compile".into());
        match fork::spawn(thread, move || work(&shared)) {
            Some(thread) => {
                state.at_work += 1;
                state.threads.retain(|thread| !thread.is_finished());
                state.threads.push(thread);
            }
            None => {
                state.orders.pop_back();
                drop(state);
                upgrade.compile();
            }
        }
    }

    /// Compiles on this thread until at most one order is left waiting. A program with many kernels
    /// would otherwise meet them all, still uncompiled, in its second round.
    /// Says whether there was any.
    pub(crate) fn catch_up(&self) -> bool {
        let overdue = || {
            let mut state = self.state.lock();
            if state.orders.len() > 1 { state.next_order() } else { None }
        };
        let mut has_compiled = false;
        while let Some(upgrade) = overdue() {
            upgrade.compile();
            has_compiled = true;
        }
        has_compiled
    }

    /// Returns once `upgrade` has been compiled. A thread that would only wait for another takes
    /// the next orders meanwhile, since later launches are likely to wait for those.
    pub(crate) fn wait_for(&self, upgrade: &Upgrade) {
        while upgrade.is_taken() && upgrade.result().is_none() {
            let Some(next) = self.state.lock().next_order() else { break };
            next.compile();
        }
        upgrade.compile();
    }
}

impl State {
    fn next_order(&mut self) -> Option<Arc<Upgrade>> {
        let mut orders = std::iter::from_fn(|| self.orders.pop_front());
        orders.find_map(|order| order.upgrade().filter(|upgrade| !upgrade.is_taken()))
    }
}

fn work(state: &Mutex<State>) {
    loop {
        let mut locked = state.lock();
        let Some(upgrade) = locked.next_order() else {
            locked.at_work -= 1;
            return;
        };
        drop(locked);
        upgrade.compile();
    }
}

impl Drop for Compilers {
    fn drop(&mut self) {
        if fork::check().is_err() {
            return;
        }
        let mut state = self.state.lock();
        state.orders.clear();
        let threads = std::mem::take(&mut state.threads);
        drop(state);
        threads.into_iter().for_each(|thread| _ = thread.join());
    }
}
