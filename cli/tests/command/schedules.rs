//! `--schedule`.

use crate::harness::{Folder, trefoil};

/// Each work-item leaves its id at its place in the order of arrival, before a barrier and after.
const TICKETS: &str = "kernel void k(global int *next, global int *before, global int *after) {
    before[atomic_inc(next)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    after[atomic_inc(next + 1)] = get_global_id(0);
}";
const RUN: &str = "run k.cl --global 512 --local 128 --threads 1 --arg next=0,0 \
                   --arg before=zeros:512 --arg after=zeros:512 --print before --print after";

fn arrivals(flags: &str) -> [Vec<u32>; 2] {
    let folder = Folder::with(&[("k.cl", TICKETS)]);
    let outcome = trefoil(folder.0.path(), &format!("{RUN} {flags}"));
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    let ids = |line: &str| line.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
    Vec::from_iter(outcome.stdout.lines().map(ids)).try_into().unwrap()
}

#[test]
fn reverse_turns_groups_sub_groups_and_lanes_round() {
    for engine in ["sim", "jit"] {
        for ids in arrivals(&format!("--engine {engine} --schedule order")) {
            assert!(ids.into_iter().eq(0..512));
        }
        for ids in arrivals(&format!("--engine {engine} --schedule reverse --check all")) {
            assert!(ids.into_iter().eq((0..512).rev()));
        }
    }
}

#[test]
fn a_seed_gives_one_order_and_it_moves_everything() {
    let [before, after] = arrivals("--schedule random:7");
    assert_eq!([before.clone(), after.clone()], arrivals("--schedule random:7 --engine jit"));
    assert_ne!(before, arrivals("--schedule random:8")[0]);

    let in_units_of = |ids: &[u32], size: u32| {
        let mut units: Vec<_> = ids.iter().map(|id| id / size).collect();
        units.dedup();
        units
    };
    assert!(!in_units_of(&before, 128).is_sorted());
    assert!(!in_units_of(&before, 32).chunks(4).all(<[u32]>::is_sorted));
    assert_ne!(in_units_of(&before, 32), in_units_of(&after, 32));
    assert!(!before.chunks(32).any(<[u32]>::is_sorted));
    let mut all = after;
    all.sort_unstable();
    assert!(all.into_iter().eq(0..512));
}

#[test]
fn a_chosen_seed_is_printed_so_that_the_run_can_be_repeated() {
    let folder = Folder::with(&[("k.cl", TICKETS)]);
    let run = |schedule: &str| trefoil(folder.0.path(), &format!("{RUN} --schedule {schedule}"));
    let first = run("random");
    let schedule = first.stderr.trim().strip_prefix("trefoil: the schedule is ").unwrap();
    assert_eq!(run(schedule).stdout, first.stdout);
    folder.fails(&format!("{RUN} --schedule random:x"), 2, "is not one of order, reverse");
}
