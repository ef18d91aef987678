//! IR that no frontend would make harms nothing, and IR that was lowered before still runs.

use crate::harness::{Folder, trefoil};

/// Runs `body` as a kernel with the buffer `out` of four sevens, on each engine.
#[track_caller]
fn says(declarations: &str, body: &str, expected: &[&str]) {
    let text = format!(
        "nir 1\nkernel k = @k\n arg out [pointer=global, element=i32]\n{declarations}\n\
         fn @k {{\nb0(%out: 64x2):\n%address: 64 = extract %out [index=0]\n{body}\nreturn\n}}"
    );
    let folder = Folder::with(&[("k.nir", &text)]);
    for flags in ["--engine sim", "--engine jit", "--engine jit --check all"] {
        let line = format!("run k.nir --global 1 --arg out=7,7,7,7 --print out {flags}");
        let outcome = trefoil(folder.0.path(), &line);
        let said = outcome.stdout + &outcome.stderr;
        assert!(expected.iter().all(|part| said.contains(part)), "{flags}: {said}");
    }
}

const UNCHANGED: &str = "out = 7, 7, 7, 7";

#[test]
fn a_lowered_access_is_checked_against_the_live_objects() {
    says("", "store_global 1:32, %address, 4:64 [align=4]", &["out = 7, 1, 7, 7"]);
    says("", "store_global 1:32, 4096:64, 0:64 [align=4]", &["oob-write", UNCHANGED]);
    for space in ["local", "private"] {
        says("", &format!("store_{space} 1:32, 0x7fffffff00:64, 0:64 [align=4]"), &["oob-write"]);
    }
}

#[test]
fn a_size_that_the_text_claims_is_not_believed() {
    let store = "store_global 1:32, %address, 0x10000000000:64, -1:64 [align=4, checked]";
    says("", store, &["oob-write", "of `out` (global, 16 bytes)", UNCHANGED]);
}

#[test]
fn a_pointer_cannot_be_pieced_together_from_two() {
    let tile = "global @tile [space=local, size=4096, align=4]";
    let mixed = "%tile: deref = deref_global @tile
        %local: 64x2 = address_from_deref %tile
        %id: 32 = local_id.x
        %yes: 1 = ieq %id, 0:32
        %no: 1 = ine %id, 0:32
        %halves: 1x2 = vec %yes, %no
        %mixed: 64x2 = select %halves, %local, %out
        %place: deref = deref_ptr_as_array %mixed, 0:64 [stride=4]
        store_deref 1:32, %place [align=4]";
    says(tile, mixed, &["oob-write", UNCHANGED]);
    let retagged = "%pointer: 64x2 = unpack_pointer %address [local, private]
        %place: deref = deref_ptr_as_array %pointer, 1:64 [stride=4]
        store_deref 1:32, %place [align=4]";
    says("", retagged, &["out = 7, 1, 7, 7"]);
    let misread = "%pointer: 64x2 = arg_pointer [space=local, offset=0]
        %place: deref = deref_ptr_as_array %pointer, 0:64 [stride=4]
        store_deref 1:32, %place [align=4]";
    says("", misread, &["oob-write", UNCHANGED]);
}

#[test]
fn a_buffer_cannot_pass_for_an_image() {
    // To a descriptor, the sevens are an address and a size.
    let read = "%at: 32x2 = vec 0:32, 0:32
        %colour: 32x4 = image.fetch %out, 0:64, %at [shape=image2d]
        %red: 32 = extract %colour [index=0]
        %place: deref = deref_ptr_as_array %out, 0:64 [stride=4]
        store_deref %red, %place [align=4]";
    says("", read, &["oob-read", "which is in no object"]);
}

#[test]
fn what_could_not_be_contained_is_refused() {
    let forged = "object o [space=global, address=4096, size=4096]";
    says(forged, "", &["`o` must be local or private"]);
    says("object o [space=local, address=128, size=4000000000]", "", &["bytes of local memory"]);
    says("", "save 1:32 [slot=0]", &["has been cut at its barriers"]);
}
