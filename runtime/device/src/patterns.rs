//! Choosing kernels by name.

use std::str::FromStr;

use wildmatch::WildMatch;

/// A list of names, which may hold `*` and `?`. The default matches every kernel.
#[derive(Clone, Debug)]
pub struct KernelPatterns(Vec<WildMatch>);

impl KernelPatterns {
    /// Whether one of them matches the kernel of this name.
    pub fn matches(&self, kernel: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(kernel))
    }
}

impl Default for KernelPatterns {
    fn default() -> Self {
        Self(vec![WildMatch::new("*")])
    }
}

/// Reads a list with commas.
impl FromStr for KernelPatterns {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let patterns = list.split(',').map(str::trim);
        if patterns.clone().any(str::is_empty) {
            return Err(format!("`{list}` is not a list of kernels' names, such as scan,reduce_*"));
        }
        Ok(Self(patterns.map(WildMatch::new).collect()))
    }
}
