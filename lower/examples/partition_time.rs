//! Shows how the time of partitioning grows with the size of a kernel. Run it with `--release`.

#[path = "../tests/partition/programs.rs"]
mod programs;

use std::time::{Duration, Instant};

use trefoil_lower::{Order, partition};
use trefoil_nir::Target;

const ROUNDS: usize = 7;

fn main() {
    let limits = Target::builtin("tiny").expect("it is built in").pass;
    println!("reach  operations  passes  milliseconds  growth");
    for reach in [4, 64, 100_000] {
        let mut before: Option<Duration> = None;
        for count in [10_000, 100_000] {
            let module = programs::straight_line(1, count, reach);
            let round = |_| {
                let mut module = module.clone();
                let start = Instant::now();
                let partitions = partition(&mut module, &limits, Order::Priority).expect("it fits");
                (start.elapsed(), partitions[0].passes.len())
            };
            let (best, passes) = (0..ROUNDS).map(round).min().expect("there are rounds");
            let growth =
                before.replace(best).map(|before| format!("{:.1}", best.div_duration_f64(before)));
            let milliseconds = best.as_secs_f64() * 1e3;
            println!(
                "{reach:6} {count:10} {passes:7} {milliseconds:13.1} {:>7}",
                growth.unwrap_or_default()
            );
        }
    }
}
