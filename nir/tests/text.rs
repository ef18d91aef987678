//! The text form round-trips, and bad text and bad IR are refused with the cause and the place.

use trefoil_nir::{AluOp, Module};

const EVERYTHING: &str = include_str!("everything.nir");

#[test]
fn printing_gives_back_the_text() {
    let module: Module = EVERYTHING.parse().unwrap();
    module.validate().unwrap();
    assert_eq!(module.to_string(), EVERYTHING);
}

#[test]
fn compacting_changes_nothing_that_shows() {
    let mut module: Module = EVERYTHING.parse().unwrap();
    module.functions.values_mut().for_each(|func| func.compact());
    assert_eq!(module.to_string(), EVERYTHING);
}

#[test]
fn every_alu_operation_has_a_name_of_its_own() {
    for &op in AluOp::ALL {
        assert_eq!(op.to_string().parse(), Ok(op));
    }
}

#[test]
fn text_saved_on_windows_is_the_same_module() {
    let text = format!("\u{feff}{}", EVERYTHING.replace('\n', " ; comment\r\n"));
    assert_eq!(text.parse::<Module>().unwrap().to_string(), EVERYTHING);
}

#[test]
fn damaged_text_is_refused_or_checked_without_a_panic() {
    let mut refused = 0;
    for cut in (0..EVERYTHING.len()).filter(|&cut| EVERYTHING.is_char_boundary(cut)) {
        let (before, after) = EVERYTHING.split_at(cut);
        let rest = after.get(1..).unwrap_or_default();
        for text in [before.to_owned(), format!("{before}{rest}"), format!("{before}7{rest}")] {
            let valid = text.parse::<Module>().is_ok_and(|module| module.validate().is_ok());
            refused += usize::from(!valid);
        }
    }
    assert!(refused > 2 * EVERYTHING.len());
}

/// What is wrong with a function that has this body.
fn complaint(body: &str) -> String {
    let text = format!("nir 1\nfile k.cl\nfn @f {{\nb0(%x: 32, %p: 64x2):\n{body}\n}}");
    match text.parse::<Module>() {
        Ok(module) => module.validate().unwrap_err().to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn syntax_errors_name_the_line_and_column() {
    let cases = [
        ("%y: 32 = frob %x return", "5:10: expected an instruction, but found `frob`"),
        ("%y: 33 = iabs %x return", "5:5: expected a type, but found `33`"),
        ("%y: 32 = iabs %z return", "5:15: `%z` is not defined"),
        ("%x: 32 = iabs %x return", "5:1: this value is already defined"),
        ("%y: 8 = iabs 256:8 return", "5:14: expected a 8-bit number, but found `256`"),
        ("%y: 64 = extract %p return", "5:21: `index` is missing"),
        ("%y: 32 = iabs %x [fast] return", "5:18: `fast` is not expected here"),
        ("%c = call @g return", "5:11: no function is named `g`"),
        ("jump b2 b2: return", "5:9: expected `b1`, but found `b2`"),
    ];
    for (body, expected) in cases {
        assert_eq!(complaint(body), expected);
    }
    let newer = "nir 2".parse::<Module>().unwrap_err();
    assert_eq!(newer.to_string(), "1:5: expected version 1, but found `2`");
}

#[test]
fn each_rule_of_the_validator_refuses_something() {
    let cases = [
        (
            "%y: 64 = iabs %x !3:7 return",
            "k.cl:3:7: function `f`: `iabs` cannot take [32] and give 64",
        ),
        ("%y: 8 = fabs 0:8 return", "`fabs` cannot take [8] and give 8"),
        ("%y: 64 = extract %p [index=2] return", "`extract` cannot take"),
        ("%y: 32 = iabs %y return", "is used in b0 where it is not defined"),
        (
            "branch 1:1, b1, b2 b1: %y: 32 = iabs %x jump b2 b2: %z: 32 = iabs %y return",
            "is used in b2",
        ),
        ("jump b0(%x, %p)", "b0 cannot branch to b0"),
        ("jump b1", "b0 cannot branch to b1"),
        ("jump b1(%p) b1(%y: 32): return", "b1 takes [32], but is given [64x2]"),
        ("branch %x, b1, b1 b1: return", "a branch takes [1], but is given [32]"),
        ("switch %x [1: b1, 1: b1, default: b1] b1: return", "distinct cases"),
        ("return(%x)", "a return takes [], but is given [32]"),
        ("%d: deref = deref_var [var=0] return", "`deref_var` cannot take"),
        ("%d: deref = deref_ptr_as_array %p, 0:64 [stride=1] %y: deref = iabs %d return", "`iabs`"),
        ("store_constant %x, 0:64, 0:64 [align=4] return", "`store_constant` cannot take"),
        ("%y: 32 = load_global 0:64, 0:64 [align=4, checked] return", "`load_global` cannot take"),
        ("%y: 32 = call_result %x [index=0] return", "`call_result` cannot take"),
    ];
    for (body, expected) in cases {
        let found = complaint(body);
        assert!(found.contains(expected), "{body}: {found}");
    }
}

#[test]
fn the_manual_lists_every_alu_operation_and_its_example_is_valid() {
    let manual = include_str!("../../docs/ir.md");
    let row = |op: &AluOp| format!("| `{op}` | {} |\n", op.summary());
    let table: String = AluOp::ALL.iter().map(row).collect();
    assert!(manual.ends_with(&table), "docs/ir.md should end with:\n{table}");
    manual.split("```").nth(1).unwrap().parse::<Module>().unwrap().validate().unwrap();
}
