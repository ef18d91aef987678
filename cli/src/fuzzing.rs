//! The command's own parsers, for the fuzzer. Each says whether it accepted the file.

use crate::commands::test::Header;
use crate::data::Npy;

/// Reads the header of a kernel test.
pub fn test_file(bytes: &[u8]) -> bool {
    Header::parse(&String::from_utf8_lossy(bytes)).is_ok()
}

/// Reads a `.npy` file.
pub fn array_file(bytes: &[u8]) -> bool {
    Npy::parse(bytes.to_vec()).and_then(|file| file.to_array(None, false)).is_ok()
}
