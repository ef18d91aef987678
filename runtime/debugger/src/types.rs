//! The types that casts and `sizeof` name.

use trefoil_nir::{SourceType, Symbol};

use crate::number::Number;
use crate::view::Scope;

/// Words that change nothing in how a value lies in memory. A pointer knows its own space.
const QUALIFIERS: [&str; 11] = [
    "const", "volatile", "restrict", "global", "local", "constant", "private", "generic", "struct",
    "union", "signed",
];

#[derive(Clone, Debug)]
pub struct TypeName {
    pub words: Vec<String>,
    pub stars: usize,
}

impl Scope<'_> {
    pub fn type_named(&self, name: &TypeName) -> Result<SourceType, String> {
        let words = name.words.iter().map(String::as_str);
        let words = words.filter(|word| !QUALIFIERS.contains(&word.trim_start_matches("__")));
        let base = match Vec::from_iter(words)[..] {
            [] => self.type_of_word("int"),
            ["unsigned"] => self.type_of_word("uint"),
            ["unsigned", word] | ["unsigned", word, "int"] => {
                self.type_of_word(&format!("u{word}"))
            }
            [word] | [word @ ("short" | "long"), "int"] => self.type_of_word(word),
            _ => None,
        };
        let base = base.ok_or_else(|| format!("there is no type `{}`", name.words.join(" ")))?;
        Ok((0..name.stars).fold(base, |pointee, _| SourceType::Pointer(Box::new(pointee))))
    }

    fn type_of_word(&self, word: &str) -> Option<SourceType> {
        let declared = || {
            self.view.symbols().iter().find_map(|(&number, symbol)| match symbol {
                Symbol::Struct(name, ..) if name == word => Some(SourceType::Struct(number)),
                Symbol::Alias(name, ty) if name == word => Some(ty.clone()),
                _ => None,
            })
        };
        built_in_type(word).or_else(declared)
    }
}

pub fn built_in_type(word: &str) -> Option<SourceType> {
    let scalar = word.trim_end_matches(|c: char| c.is_ascii_digit());
    match (word, Number::type_named(scalar)) {
        ("bool", _) => Some(SourceType::Bool(1)),
        ("void", _) => Some(SourceType::Opaque(word.to_owned())),
        (_, Some((kind, bytes))) if scalar == word => Some(SourceType::Number(kind, bytes)),
        (_, Some((kind, stride))) => {
            let count = word[scalar.len()..].parse().ok();
            let count = count.filter(|count| matches!(count, 2 | 3 | 4 | 8 | 16))?;
            Some(SourceType::Vector {
                element: Box::new(SourceType::Number(kind, stride)),
                count,
                stride,
            })
        }
        _ => None,
    }
}
