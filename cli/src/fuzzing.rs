//! The command's own parsers, for the fuzzer. Each says whether it accepted the file.

use crate::commands::test::Header;
use crate::data::Npy;

/// Reads the header of a kernel test, or a `.test.toml` file.
pub fn test_file(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    Header::parse(&text).or_else(|_| Header::parse_toml(&text)).is_ok()
}

/// Reads a `.npy` file.
pub fn array_file(bytes: &[u8]) -> bool {
    Npy::parse(bytes.to_vec()).and_then(|file| file.to_array(None, false)).is_ok()
}
