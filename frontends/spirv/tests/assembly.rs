//! Assembly text, against what `spirv-as` made of it.

use trefoil_spirv::assemble;

const HEADER_BYTES: usize = 20;

#[test]
fn samples_give_the_words_that_the_reference_assembler_gave() {
    for name in ["operations", "specialized"] {
        let path = format!("{}/../../spirv-samples/{name}", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(format!("{path}.spvasm")).unwrap();
        let expected = std::fs::read(format!("{path}.spv")).unwrap();
        assert_eq!(assemble(&text).unwrap()[HEADER_BYTES..], expected[HEADER_BYTES..], "{name}");

        // Text that is cut anywhere is refused or assembled, and never panics.
        for (end, _) in text.char_indices().step_by(37) {
            let _ = assemble(&text[..end]);
        }
    }
}

#[test]
fn a_fault_is_named_with_its_place() {
    for (line, column, message) in [
        ("OpCapability Kernell", 14, "`Kernell` is not a Capability"),
        ("%x = OpConstant %u8 256", 21, "`256` is not an integer of 8 bits"),
        ("%x = OpFrobnicate", 6, "`OpFrobnicate` is not an instruction"),
        ("OpTypeVoid", 1, "`OpTypeVoid` needs a result"),
        ("OpStore %x", 1, "`OpStore` lacks an operand of the kind IdRef"),
        ("OpReturn %x", 10, "`%x` is one operand too many for `OpReturn`"),
        ("OpName %x \"open", 11, "`\"` starts a string that has no end"),
    ] {
        let refusal = assemble(&format!("%u8 = OpTypeInt 8 0 ; a byte\r\n{line}")).unwrap_err();
        assert_eq!((refusal.line, refusal.column, &*refusal.message), (2, column, message));
    }
}
