//! See [`trefoil_fuzz::spirv`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    trefoil_fuzz::spirv(bytes);
});
