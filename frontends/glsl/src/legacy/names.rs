//! Stand-ins for the names that glslang would not let a shader declare.
//!
//! Each is as long as its name, so columns stay as they are and a module's strings can be mended
//! in place.

use std::collections::{HashMap, HashSet};

use super::tokens::replace_words;

#[derive(Default)]
pub struct StandIns {
    by_name: HashMap<String, String>,
    names: HashMap<String, String>,
}

impl StandIns {
    /// `gl_Vertex` becomes `Zl_Vertex`, unless that is `taken`. Without a free one, a name stands
    /// for itself, and glslang refuses it.
    pub fn add(&mut self, name: &str, taken: &HashSet<&str>) -> &str {
        if !self.by_name.contains_key(name) {
            let mut choices = ('A'..='Z').rev().map(|first| format!("{first}{}", &name[1..]));
            let free = choices.find(|it| !taken.contains(&**it) && !self.names.contains_key(it));
            let stand_in = free.unwrap_or_else(|| name.to_owned());
            self.names.insert(stand_in.clone(), name.to_owned());
            self.by_name.insert(name.to_owned(), stand_in);
        }
        &self.by_name[name]
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.by_name.get(name).map(String::as_str)
    }

    pub fn restore_text(&self, text: &str) -> String {
        replace_words(text, |word| self.names.get(word))
    }

    /// Gives the names in a SPIR-V module back their own spelling.
    pub fn restore_module(&self, module: &mut [u8]) {
        const HEADER_BYTES: usize = 20;
        const OP_NAME: u16 = 5;
        const OP_MEMBER_NAME: u16 = 6;
        let mut start = HEADER_BYTES;
        while let Some(&[op_low, op_high, low, high]) = module.get(start..start + 4) {
            let end = start + 4 * usize::from(u16::from_le_bytes([low, high]).max(1));
            let text_start = match u16::from_le_bytes([op_low, op_high]) {
                OP_NAME => start + 8,
                OP_MEMBER_NAME => start + 12,
                _ => end,
            };
            if let Some(bytes) = module.get_mut(text_start..end)
                && let Ok(text) = str::from_utf8(bytes)
            {
                let restored = self.restore_text(text);
                bytes.copy_from_slice(restored.as_bytes());
            }
            start = end;
        }
    }
}
