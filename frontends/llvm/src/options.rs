//! OpenCL build options, turned into arguments of `clang -cc1`.

use crate::Error;

/// Options that clang spells as OpenCL does. `-ffp-contract` is an addition to the standard's.
const FORWARDED: &[&str] = &[
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-std=CL1.0",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    "-ffp-contract=off",
    "-ffp-contract=on",
    "-w",
    "-Werror",
];

/// Options that grant a freedom the frontend does not use, or ask for what it always does.
const WITHOUT_EFFECT: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-kernel-arg-info",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-g",
];

/// Options whose value is attached or is the next word.
const WITH_VALUE: &[&str] = &["-D", "-I", "-U"];

pub(crate) fn clang_arguments(options: &str) -> Result<Vec<String>, Error> {
    let words = shlex::split(options).ok_or_else(|| Error::InvalidOption(options.to_owned()))?;
    let mut words = words.into_iter();
    // The last `-cl-std` wins, so this is only a default.
    let mut arguments = vec!["-cl-std=CL1.2".to_owned()];
    while let Some(word) = words.next() {
        if WITH_VALUE.contains(&word.as_str()) {
            let value = words.next().ok_or_else(|| Error::InvalidOption(word.clone()))?;
            arguments.extend([word, value]);
        } else if FORWARDED.contains(&word.as_str())
            || WITH_VALUE.iter().any(|option| word.starts_with(option))
        {
            arguments.push(word);
        } else if !WITHOUT_EFFECT.contains(&word.as_str()) {
            return Err(Error::InvalidOption(word));
        }
    }
    Ok(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_attached_separate_or_quoted() {
        let arguments = clang_arguments(r#"-DA=1 -D B -I "my headers" -g"#).unwrap();
        assert_eq!(arguments[1..], ["-DA=1", "-D", "B", "-I", "my headers"]);
    }

    #[test]
    fn bad_options_are_named() {
        for bad in ["-load", "-cl-std=CL9.9", "-D", "-I \"open"] {
            assert!(matches!(clang_arguments(bad), Err(Error::InvalidOption(name)) if name == bad));
        }
    }
}
