//! See [`trefoil_fuzz::text_ir`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    trefoil_fuzz::text_ir(bytes);
});
