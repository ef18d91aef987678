//! Profiles, against counts worked out by hand for sub-groups of 32, transactions of 128 bytes and
//! 32 banks.

use serde_json::Value;

use crate::harness::Folder;

/// The named counts of some lines.
fn counts<const N: usize>(source: &str, launch: &str, wanted: [(u32, &str); N]) -> [u64; N] {
    let json = Folder::with(&[("k.cl", source)]).succeeds(&format!("run k.cl {launch} --json -"));
    let profiles: Value = serde_json::from_str(&json).unwrap();
    wanted
        .map(|(line, name)| profiles[0]["lines"]["k.cl"][line.to_string()][name].as_u64().unwrap())
}

#[test]
fn padding_removes_the_bank_conflicts_of_a_transpose() {
    let source = "kernel void k(global float *m) {
        local float tile[32][32 + PAD];
        int x = get_local_id(0), y = get_local_id(1);
        tile[y][x] = m[32 * y + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        m[32 * y + x] = tile[x][y];
    }";
    let with = |pad| {
        let launch = format!("-D PAD={pad} --global 32,32 --local 32,32 --arg m=iota:1024");
        counts(
            source,
            &launch,
            [(4, "bank_conflicts"), (6, "bank_conflicts"), (6, "local_accesses")],
        )
    };
    // Each of 32 rows reads a column that lies in one bank: 32 cycles instead of one.
    assert_eq!(with(0), [0, 32 * 31, 32]);
    assert_eq!(with(1), [0, 0, 32]);
}

#[test]
fn a_stride_multiplies_the_transactions() {
    let source = "kernel void k(global int *x, int stride, int first) {
        x[first + get_global_id(0) * stride] = 1;
    }";
    let with = |stride, first| {
        let launch = format!(
            "--global 64 --local 64 --arg x=zeros:4096 --arg stride={stride} --arg first={first}"
        );
        counts(source, &launch, [(2, "global_transactions"), (2, "ideal_transactions")])
    };
    assert_eq!(
        [with(1, 0), with(1, 1), with(4, 0), with(64, 0)],
        [[2, 2], [4, 2], [8, 2], [64, 2]]
    );
}

#[test]
fn a_branch_that_halves_one_sub_group_diverges_once() {
    let source = "kernel void k(global int *x, int n) {
        size_t i = get_global_id(0);
        if (i < n)
            atomic_inc(x);
    }";
    let wanted =
        [(3, "branches"), (3, "divergent_branches"), (4, "instructions"), (4, "active_lanes")];
    let launch = "--global 96 --local 96 --arg x=zeros:1 --arg n=48";
    let [branches, divergent, instructions, lanes] = counts(source, launch, wanted);
    // One whole sub-group and one half run the body: 24 lanes on average.
    assert!(instructions > 0);
    assert_eq!([branches, divergent, lanes], [3, 1, 24 * instructions]);
}

#[test]
fn each_arm_of_a_ladder_counts_when_any_lane_takes_it() {
    let source = "kernel void k(global int *x) {
        local int tile[64];
        size_t i = get_local_id(0);
        int *p = i < 40 ? (int *)x : (int *)tile;
        p[i] = 1;
    }";
    let launch = "--options=-cl-std=CL3.0 --global 64 --local 64 --arg x=zeros:64";
    let wanted = [(5, "global_arms"), (5, "local_arms"), (5, "private_arms")];
    assert_eq!(counts(source, launch, wanted), [2, 1, 0]);
}

#[test]
fn source_in_the_page_stays_text() {
    let source = "kernel void k(global int *x) {\n    x[0] = 1; // </td><script>LEGEND & co\n}";
    let folder = Folder::with(&[("k.cl", source)]);
    let table = folder.succeeds("run k.cl --global 1 --arg x=0 --profile --html k.html");
    assert!(table.contains("1/1  x[0] = 1;"), "{table}");
    let page = String::from_utf8(folder.read("k.html")).unwrap();
    assert!(
        page.contains("// &lt;/td&gt;&lt;script&gt;LEGEND &amp; co") && !page.contains("<script")
    );
}

#[test]
fn lanes_of_an_atomic_with_one_address_collide() {
    let source = "kernel void k(global int *x) {
        atomic_max(&x[get_local_id(0)], 1);
        atomic_max(&x[get_local_id(0) / 8], 1);
    }";
    let wanted = [(2, "atomic_collisions"), (3, "atomic_collisions")];
    assert_eq!(counts(source, "--global 32 --local 32 --arg x=zeros:32", wanted), [0, 4 * 7]);
}

#[test]
fn each_cache_keeps_what_its_groups_have_read() {
    let source = "kernel void k(global volatile int *x) {
        int first = x[get_local_id(0)];
        int again = x[get_local_id(0)];
        if (first != again) x[0] = 1;
    }";
    let wanted = [(2, "l2_transactions"), (2, "memory_transactions"), (3, "l2_transactions")];
    assert_eq!(counts(source, "--global 96 --local 32 --arg x=zeros:32", wanted), [3, 1, 0]);
}

#[test]
fn a_run_is_compared_with_an_earlier_one() {
    let source = "kernel void k(global int *x, int stride) { x[get_global_id(0) * stride] = 1; }";
    let folder = Folder::with(&[("k.cl", source)]);
    let run = "run k.cl --global 32 --local 32 --arg x=zeros:128";
    folder.succeeds(&format!("{run} --arg stride=4 --json before.json"));
    let table = folder.succeeds(&format!("{run} --arg stride=1 --against before.json"));
    let row =
        table.lines().find_map(|line| line.strip_prefix("global transactions")).expect(&table);
    assert_eq!(Vec::from_iter(row.split_whitespace()), ["4", "1", "-75%"]);
    folder.fails(
        &format!("{run} --arg stride=1 --against k.cl"),
        1,
        "cannot read the profile k.cl",
    );
}
