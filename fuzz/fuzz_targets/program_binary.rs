//! See [`trefoil_fuzz::program_binary`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    trefoil_fuzz::program_binary(bytes);
});
