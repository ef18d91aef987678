//! Shows how the time of partitioning grows with the size of a kernel. Run it with `--release`.

#[path = "../tests/partition/programs.rs"]
mod programs;

use std::time::Instant;

use trefoil_lower::{Order, partition};
use trefoil_nir::{Module, Target};

const ROUNDS: usize = 15;

fn milliseconds(module: &Module) -> f64 {
    let (mut module, target) = (module.clone(), Target::builtin("tiny").expect("it is built in"));
    let start = Instant::now();
    partition(&mut module, &target.pass, Order::Priority).expect("it fits");
    start.elapsed().as_secs_f64() * 1e3
}

fn main() {
    println!("operands from the last  10,000 operations  100,000 operations  growth");
    for reach in [4, 64, 100_000] {
        let modules = [10_000, 100_000].map(|count| programs::straight_line(1, count, reach));
        // The sizes take turns, so that a machine's slow spells fall on both.
        let rounds: Vec<_> = (0..ROUNDS).map(|_| modules.each_ref().map(milliseconds)).collect();
        let [small, large] = [0, 1].map(|size| {
            let mut times: Vec<_> = rounds.iter().map(|round| round[size]).collect();
            *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1
        });
        println!("{reach:22} {small:15.1} ms {large:16.1} ms {:7.1}", large / small);
    }
}
