//! Snapshots of what each pass makes of the text IR in `passes/`.
//!
//! A file's first line is `; PASS...`, with `target=NAME` for another target than the default.
//! `cargo insta review` shows a change.

use std::fs;
use std::path::Path;

use trefoil_lower::{Error, Options, Pass, link, lower};
use trefoil_nir::analysis::ControlFlow;
use trefoil_nir::{Module, Op, Target};

fn run_passes(text: &str) -> String {
    let mut module: Module = text.parse().unwrap();
    module.validate().unwrap();
    let mut options = Options::default();
    for word in text.lines().next().unwrap().split(' ').skip(1) {
        match word.strip_prefix("target=") {
            Some(name) => options.target = Target::builtin(name).unwrap(),
            None => _ = Pass::named(word).unwrap().run(&mut module, &options).unwrap(),
        }
    }
    let printed = module.to_string();
    assert_eq!(printed.parse::<Module>().unwrap().to_string(), printed);
    printed
}

#[test]
fn passes_make_what_the_snapshots_show() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let inputs = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> =
        inputs.filter(|path| path.extension().is_some_and(|it| it == "nir")).collect();
    assert!(!inputs.is_empty());
    for path in inputs {
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!({
            snapshot_path => "passes", prepend_module_to_snapshot => false, omit_expression => true
        }, {
            insta::assert_snapshot!(name, run_passes(&fs::read_to_string(&path).unwrap()));
        });
    }
}

#[test]
fn passes_make_what_the_manual_shows() {
    for page in [include_str!("../../docs/pointers.md"), include_str!("../../docs/conversions.md")]
    {
        let listings: Vec<_> =
            page.split("```").filter_map(|part| part.strip_prefix("nir\n")).collect();
        assert!(!listings.is_empty());
        listings.chunks(2).for_each(|pair| assert_eq!(run_passes(pair[0]), pair[1]));
    }
}

fn build(units: &[&str]) -> Result<Module, Error> {
    let parse = |unit: &&str| format!("nir 1 file k.cl {unit}").parse().unwrap();
    let mut module = link(units.iter().map(parse).collect())?;
    lower(&mut module, &Options::default()).map(|()| module)
}

const CALLER: &str = "kernel k = @k
    fn @k { b0: %c = call @helper 1:32 !4:9  return }
    fn @helper [linkage=import] { b0(%x: 32): unreachable }";

#[test]
fn a_definition_meets_its_import_in_either_order() {
    let helper = "fn @helper [linkage=export] { b0(%x: 32): store_global %x, 128:64, 0:64 [align=4] return }";
    for units in [[CALLER, helper], [helper, CALLER]] {
        assert!(build(&units).unwrap().to_string().contains("store_global 1:32"));
    }
}

#[test]
fn programs_that_cannot_be_built_are_refused_with_the_reason() {
    let helper = |body: &str| format!("fn @helper [linkage=export] {{ {body} }}");
    let (plain, other) = (helper("b0(%x: 32): return"), helper("b0(%x: 64): return"));
    let recursive = helper("b0(%x: 32): %c = call @inner return")
        + "fn @inner { b0: %c = call @helper 0:32 return }";
    let large = "global @tile [space=local, size=300000, align=4] kernel k = @k
        fn @k { b0: %d: deref = deref_global @tile  store_deref 0:32, %d [align=4]  return }";
    let cases: [(&[&str], &str); 5] = [
        (&[CALLER], "k.cl:4:9: `helper` is used but never defined"),
        (&[CALLER, &plain, &plain], "`helper` is defined more than once"),
        (&[CALLER, &other], "`helper` is declared with a different type than it is defined with"),
        (&[CALLER, &recursive], "recursion is not allowed: `helper` calls `inner` calls `helper`"),
        (&[large], "kernel `k` needs 300000 bytes of local memory, but the target has 262144"),
    ];
    for (units, expected) in cases {
        assert_eq!(build(units).unwrap_err().to_string(), expected);
    }
}

#[test]
fn a_call_tree_that_doubles_twenty_times_stays_small() {
    let level = |depth: u32| {
        format!(
            "fn @f{depth} -> (32) {{ b0(%x: 32):
                %c = call @f{0} %x  %y: 32 = call_result %c [index=0]
                %d = call @f{0} %y  %z: 32 = call_result %d [index=0]  return(%z) }}",
            depth + 1
        )
    };
    let text = "kernel k = @k
        fn @k { b0: %id: 32 = local_id.x  %c = call @f0 %id  %y: 32 = call_result %c [index=0]
                    store_global %y, 128:64, 0:64 [align=4]  return }
        fn @f20 -> (32) { b0(%x: 32): %y: 32 = imul %x, %x  %z: 32 = iadd %y, 1:32  return(%z) }";
    let module =
        build(&[&(0..20).map(level).fold(text.to_owned(), |all, more| all + &more)]).unwrap();
    assert!(module.functions.values().map(|func| func.inst_count()).sum::<usize>() < 30_000);
}

#[test]
fn a_pass_that_comes_too_early_is_refused() {
    let text = "nir 1 kernel k = @k fn @k { b0: %sum: 32 = reduce 1:32 [op=iadd] return }";
    let mut module: Module = text.parse().unwrap();
    let error = Pass::named("io").unwrap().run(&mut module, &Options::default()).unwrap_err();
    let cause = "function `k`: `reduce` is not allowed in phase `expanded`";
    assert_eq!(error.to_string(), format!("pass `io` comes too early: {cause}"));
}

#[test]
fn a_target_that_was_made_in_code_is_checked() {
    let mut module: Module = "nir 1 kernel k = @k fn @k { b0: return }".parse().unwrap();
    let mut options = Options::default();
    options.target.alu_width = 0;
    let error = lower(&mut module, &options).unwrap_err().to_string();
    assert_eq!(error, "invalid target: `alu_width` is 0, but must be a power of two up to 16");
}

#[test]
fn a_block_that_a_loops_end_leads_to_is_after_the_loop() {
    // `b3` is the end, and `b4` passes it by.
    let text = "nir 1 fn @f {
        b0(%c: 1): jump b1
        b1: branch %c, b2, b3
        b2: branch %c, b1, b4
        b3: jump b5
        b4: %early: 32 = reduce 1:32 [op=iadd]  jump b5
        b5: %late: 32 = reduce 2:32 [op=iadd]  return }";
    let mut module: Module = text.parse().unwrap();
    let func = module.functions.values_mut().next().unwrap();
    let flow = ControlFlow::new(func);
    func.mark_source_loops(&flow, |_, block| block.as_u32() == 3);
    let marked = func.blocks.values().filter_map(|block| match block.insts[..] {
        [mark, sum] if func.op(mark) == Op::InLoop => func.as_const(func.args(sum)[0]),
        _ => None,
    });
    assert_eq!(marked.collect::<Vec<_>>(), [1]);
}

#[test]
fn calls_that_stay_nest_no_deeper_than_a_small_stack_holds() {
    let link = |level: u32| {
        format!("fn @f{level} [inline=never] {{ b0: %c = call @f{}  return }}", level + 1)
    };
    let chain: String = (0..1000).map(link).collect();
    let last = "fn @f1000 [inline=never] { b0: store_global 1:32, 128:64, 0:64 [align=4] return }";
    let module = build(&[&format!("kernel k = @f0 {chain} {last}")]).unwrap();
    // Each function but the kernel's is one level of calls.
    assert_eq!(module.functions.len(), 1 + 128);
}
