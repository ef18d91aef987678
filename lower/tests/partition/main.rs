//! The shape of what the partitioner makes, and the validator. That the passes compute the right
//! values is tested by running them, in `cl-tests` and with the kernel generator.

mod programs;

use programs::straight_line;
use trefoil_lower::{Error, Order, Partition, partition, validate_passes};
use trefoil_nir::{Module, Op, PassLimits, Resource, Target};

fn limits(table: &str) -> PassLimits {
    Target::from_toml(&format!("pass = {{ {table} }}")).unwrap().pass
}

fn kernel(attributes: &str, body: &str) -> Module {
    let text = format!("nir 1 file k.cl kernel k = @k {attributes} fn @k {{ b0: {body}");
    let module: Module = text.parse().unwrap();
    module.validate().unwrap();
    module
}

fn split(module: &mut Module, table: &str) -> Result<Partition, Error> {
    let partition = partition(module, &limits(table), Order::Priority)?.remove(0);
    module.validate().unwrap();
    Ok(partition)
}

fn alu_count(func: &trefoil_nir::Function) -> usize {
    func.insts().filter(|&inst| matches!(func.op(inst), Op::Alu(_))).count()
}

#[test]
fn straight_lines_fill_their_passes_and_compute_nothing_twice() {
    for (seed, limit) in (0..24).zip([5, 16, 64].into_iter().cycle()) {
        let count = 300 + 37 * seed as usize;
        let mut module = straight_line(seed, count, 2 + 3 * seed as usize);
        let passes = split(&mut module, &format!("instructions = {limit}")).unwrap().passes;
        assert_eq!(passes.len(), count.div_ceil(limit), "seed {seed}");
        assert!(module.functions.values().all(|func| alu_count(func) <= limit));
        assert_eq!(module.functions.values().map(alu_count).sum::<usize>(), count);
    }
}

/// A sum of 64 values, written a level of the tree at a time.
#[test]
fn a_tree_is_cut_depth_first() {
    let leaves = (64..128).map(|at| format!("%v{at}: 32 = imul %id, {at}:32\n"));
    let sums =
        (1..64).rev().map(|at| format!("%v{at}: 32 = iadd %v{}, %v{}\n", 2 * at, 2 * at + 1));
    let body: String = leaves.chain(sums).collect();
    let tree = kernel(
        "",
        &format!("%id: 32 = local_id.x {body} store_global %v1, 8:64, 0:64 [align=4] return }}"),
    );
    let [by_priority, in_source_order] = [Order::Priority, Order::Source].map(|order| {
        partition(&mut tree.clone(), &limits("instructions = 16"), order).unwrap().remove(0)
    });
    // Depth first, at most one value of each of the 7 levels is live at each of the 7 cuts.
    assert!(by_priority.saved <= 7 * 7 / 2, "{}", by_priority.saved);
    assert!(in_source_order.saved >= 64 + 32, "{}", in_source_order.saved);
    assert!(2 * by_priority.buffers <= by_priority.buffers_without_reuse);
}

#[test]
fn scalars_and_vectors_share_the_outputs() {
    let values = ["32x3", "64", "8", "32x2", "64x3", "16x2"];
    let each = |line: &dyn Fn(usize, &str) -> String| -> String {
        values.iter().enumerate().map(|(at, ty)| line(at, ty)).collect()
    };
    let loads = each(&|at, ty| format!("%v{at}: {ty} = load_global 8:64, {at}:64 [align=1]\n"));
    let stores = each(&|at, _| format!("store_local %v{at}, 128:64, {at}:64 [align=1]\n"));
    let barrier = "barrier [wait=work_group, order=acq_rel, scope=work_group]";
    let mut module = kernel("", &format!("{loads} {barrier} {stores} return }}"));
    let partition = split(&mut module, "instructions = 3, outputs = 4").unwrap();
    // 3 + 2 + 1 + 2 + 6 + 2 words.
    assert_eq!(partition.passes[0].usage.of(Resource::Reads), 6);
    assert_eq!((partition.saved, partition.buffers), (12, 4));
}

#[test]
fn operands_in_too_many_buffers_are_copied_together() {
    let barrier = "barrier [wait=work_group, order=acq_rel, scope=work_group]";
    let load = |at| format!("%v{at}: 32 = load_local 128:64, {at}:64 [align=1] {barrier}\n");
    let loads: String = (0..3).map(load).collect();
    let last = "%sum: 32 = ffma %v0, %v1, %v2  store_local %sum, 128:64, 0:64 [align=4]  return }";
    let passes = |table| split(&mut kernel("", &(loads.clone() + last)), table).unwrap().passes;
    assert_eq!(passes("inputs = 3, reads = 1").len(), 4);
    // Two copy into one buffer, and the store then has a pass of its own.
    assert_eq!(passes("inputs = 2, reads = 1").len(), 7);
}

/// Five instructions, a loop of four that may return, and then four more.
const LOOP: &str = "%id: 32 = local_id.x
    %a: 32 = imul %id, 3:32  %b: 32 = imul %a, %a  %c: 32 = imul %b, %b  %d: 32 = imul %c, %c
    %e: 32 = imul %d, %d  jump b1(%e)
b1(%x: 32): %y: 32 = ushr %x, 1:32  %odd: 1 = ieq %y, 7:32  branch %odd, b4, b2
b2: %more: 1 = ult 9:32, %y  branch %more, b1(%y), b3
b3: %f: 32 = imul %y, %y  %g: 32 = imul %f, %f  %h: 32 = imul %g, %g
    store_local %h, 128:64, 0:64 [align=4]  jump b4
b4: return }";

#[test]
fn a_loop_is_repeated_only_if_it_does_not_fit() {
    let kinds = |limit: u32| -> Vec<_> {
        let passes =
            split(&mut kernel("", LOOP), &format!("instructions = {limit}")).unwrap().passes;
        passes.iter().map(|pass| (pass.is_repeated, pass.is_conditional)).collect()
    };
    let (once, branch) = ((false, false), (false, true));
    assert_eq!(kinds(14), [once]);
    assert_eq!(kinds(9), [once, once]);
    assert_eq!(kinds(5), [once, once, once]);
    assert!(kinds(3).contains(&(true, false)) && kinds(3).ends_with(&[branch, branch]));
}

#[test]
fn what_cannot_fit_names_the_limit_and_the_line() {
    let body = "%x: 64x4 = load_global 8:64, 0:64 [align=8] !3:5
        %y: 64x4 = imul %x, %x !4:7  store_global %y, 8:64, 0:64 [align=8] !5:9  return }";
    let refusal = |table| split(&mut kernel("", body), table).unwrap_err().to_string();
    for (table, place, resource, needed) in [
        ("reads = 0", "3:5", "`reads` is 0", 1),
        ("instructions = 0", "3:5", "`instructions` is 0", 1),
        ("registers = 1", "3:5", "`registers` is 1", 2),
    ] {
        let rule = format!("the target's limit on {resource}, and it needs {needed}");
        assert_eq!(refusal(table), format!("k.cl:{place}: this cannot fit a pass: {rule}"));
    }
    // Four doubles are two outputs, but they can go one at a time.
    assert!(split(&mut kernel("", body), "outputs = 1, registers = 2").is_ok());
}

#[test]
fn the_validator_counts_each_resource() {
    let module = kernel(
        "arg p [pointer=global]",
        "%p: 64 = load_arg [offset=0]  %size: 64 = load_arg [offset=8]
        %a: 32 = restore_intermediate [word=3]  %b: 32 = restore_intermediate [word=4]
        %v: 32x3 = load_global %p, 0:64, %size [align=4, checked]
        %w: 64 = load_local 128:64, 0:64 [align=8]
        %x: 32 = extract %v [index=2]  %y: 32 = ffma %x, %a, %b
        %bad: 1 = ieq %size, %w  branch %bad, b1, b2
    b1: probe.uninitialized [as=branch]  jump b2
    b2: save_intermediate %y [word=0]  save_intermediate %w [word=2]
        save_intermediate %bad [word=8, checks]
        store_global %v, %p, 0:64 [align=4]  return }",
    );
    for (resource, needed) in
        [("instructions", 1), ("registers", 6), ("reads", 2), ("inputs", 3), ("outputs", 2)]
    {
        let verdict =
            |limit: u32| validate_passes(&module, &limits(&format!("{resource} = {limit}")));
        verdict(needed).unwrap();
        let expected =
            format!("function `k`: it has {needed} {resource}, but the limit is {}", needed - 1);
        assert_eq!(verdict(needed - 1).unwrap_err().to_string(), expected);
    }
}

#[test]
fn the_validator_refuses_work_that_hides_from_the_limits() {
    let pass = |body: &str| format!("%c = call @pass return }} fn @pass {{ b0: {body} return }}");
    let hidden =
        "%x: 8 = restore_intermediate [word=0, checks] store_local %x, 128:64, 0:64 [align=1]";
    for (attributes, body, problem) in [
        ("", pass(""), "a pass cannot make calls"),
        ("[multipass]", pass(hidden), "reads an intermediate of the checks"),
        ("[multipass]", "%x: 8 = iadd 1:8, 2:8 return }".into(), "cannot have this `iadd`"),
        ("[multipass]", "jump b1(1:8) b1(%x: 8): return }".into(), "cannot have phis"),
    ] {
        let refusal = validate_passes(&kernel(attributes, &body), &limits("")).unwrap_err();
        assert!(refusal.to_string().ends_with(problem), "{refusal}");
    }
}
