//! The lists like `[align=4, checked]` that follow operations and declarations.

use std::fmt::{self, Display};
use std::str::FromStr;

use bitflags::Flags;

use super::lexer::{Lexer, Parsed, Quoted};

/// A list being written.
#[derive(Default)]
pub(super) struct AttributeWriter(Vec<String>);

impl AttributeWriter {
    pub fn put(mut self, key: &str, value: impl Display) -> Self {
        self.0.push(format!("{key}={}", Quoted(&value.to_string())));
        self
    }

    /// Leaves out a value that is its type's default.
    pub fn put_unusual<T: Display + Default + PartialEq>(self, key: &str, value: &T) -> Self {
        self.put_some(key, (*value != T::default()).then_some(value))
    }

    pub fn put_some(self, key: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |list, value| list.put(key, value))
    }

    pub fn flag(mut self, name: &str, set: bool) -> Self {
        self.0.extend(set.then(|| name.to_owned()));
        self
    }

    pub fn flags(mut self, flags: impl Flags) -> Self {
        self.0.extend(flags.iter_names().map(|(name, _)| name.to_lowercase()));
        self
    }
}

impl Display for AttributeWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, " [{}]", self.0.join(", ")) }
    }
}

/// A list that has been read. Each attribute must be taken before [`Self::finish`].
pub(super) struct Attributes<'t> {
    start: Lexer<'t>,
    entries: Vec<(&'t str, Option<String>)>,
}

impl<'t> Attributes<'t> {
    pub fn parse(lexer: &mut Lexer<'t>) -> Parsed<Self> {
        let start = *lexer;
        let entries = lexer.list(["[", "]"], |lexer| {
            let key = lexer.word("an attribute", Some)?;
            Ok((key, lexer.eat("=").then(|| lexer.text()).transpose()?))
        })?;
        Ok(Self { start, entries })
    }

    fn take(&mut self, key: &str) -> Option<Option<String>> {
        let index = self.entries.iter().position(|entry| entry.0 == key)?;
        Some(self.entries.remove(index).1)
    }

    pub fn read<T>(&mut self, key: &str, read: impl Fn(&str) -> Option<T>) -> Parsed<Option<T>> {
        let Some(text) = self.take(key) else { return Ok(None) };
        let text = text.unwrap_or_default();
        read(&text).map(Some).ok_or_else(|| self.start.error(format!("`{key}` cannot be `{text}`")))
    }

    pub fn optional<T: FromStr>(&mut self, key: &str) -> Parsed<Option<T>> {
        self.read(key, |text| text.parse().ok())
    }

    pub fn or_default<T: FromStr + Default>(&mut self, key: &str) -> Parsed<T> {
        Ok(self.optional(key)?.unwrap_or_default())
    }

    pub fn get<T: FromStr>(&mut self, key: &str) -> Parsed<T> {
        self.optional(key)?.ok_or_else(|| self.start.error(format!("`{key}` is missing")))
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.take(name).is_some()
    }

    pub fn flags<F: Flags + Copy>(&mut self) -> F {
        let set = F::FLAGS.iter().filter(|flag| self.flag(&flag.name().to_lowercase()));
        set.fold(F::empty(), |flags, flag| flags.union(*flag.value()))
    }

    pub fn finish(self) -> Parsed<()> {
        match self.entries.first() {
            Some((key, _)) => Err(self.start.error(format!("`{key}` is not expected here"))),
            None => Ok(()),
        }
    }
}
