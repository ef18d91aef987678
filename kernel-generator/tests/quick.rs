//! A few seeds of the generator, through its command.

use std::process::Command;

fn generator(arguments: &[&str]) -> String {
    let command = Command::new(env!("CARGO_BIN_EXE_kernel-generator")).args(arguments).output();
    String::from_utf8(command.unwrap().stdout).unwrap()
}

/// Seven turns, which is as many as there are further ways.
#[test]
fn every_way_agrees_with_the_reference() {
    assert_eq!(generator(&["0..140"]), "140 kernels, 0 failures\n");
}

#[test]
fn a_kernel_depends_on_its_seed_alone() {
    let alone = generator(&["--print", "7"]);
    let (_, kernel) = alone.split_once("// global").unwrap();
    assert!(kernel.contains("kernel void k7("));
    assert!(generator(&["--print", "5..9"]).contains(kernel));
}

/// Its written SPIR-V fills a struct's padding, which once drew a report of misalignment.
#[test]
fn unaligned_bytes_are_written_as_bytes() {
    assert_eq!(generator(&["343"]), "1 kernels, 0 failures\n");
}

/// In these, a vector lives through a ladder, and passes are called for work-groups of one.
#[test]
fn kernels_that_were_once_miscompiled_agree_when_split() {
    let medium = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/targets/medium.toml");
    for seed in ["297", "373", "413"] {
        assert_eq!(generator(&[seed, "--target", medium]), "1 kernels, 0 failures\n", "{seed}");
    }
}
