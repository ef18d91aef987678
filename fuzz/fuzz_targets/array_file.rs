//! See [`trefoil_fuzz::array_file`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    trefoil_fuzz::array_file(bytes);
});
