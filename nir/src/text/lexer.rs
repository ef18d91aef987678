//! Splitting text into words, strings and marks. Comments run from `;` to the end of the line.

use std::fmt::{self, Write};
use std::str::FromStr;

use super::ParseError;

pub(super) type Parsed<T> = Result<T, ParseError>;

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-' | '+' | '|')
}

/// Text as the lexer reads it back: bare if it is one word, and otherwise in quotes.
pub(super) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.is_empty() && self.0.chars().all(is_word_char) {
            return f.write_str(self.0);
        }
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '\n' => f.write_str("\\n")?,
                '"' | '\\' => write!(f, "\\{c}")?,
                _ => f.write_char(c)?,
            }
        }
        f.write_char('"')
    }
}

/// A position in the text, always at the start of a token.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'t> {
    text: &'t str,
    rest: &'t str,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let mut lexer = Self { text, rest: text };
        lexer.advance(0);
        lexer
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
        while self.rest.starts_with(';') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n').trim_start();
        }
    }

    pub fn error(&self, problem: impl Into<String>) -> ParseError {
        let before = &self.text[..self.text.len() - self.rest.len()];
        let line = before.matches('\n').count() as u32 + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() as u32 + 1;
        ParseError { line, column, problem: problem.into() }
    }

    pub fn expected(&self, what: &str) -> ParseError {
        let found = match (self.peek_word(), self.rest.chars().next()) {
            (_, None) => "the end of the text".to_owned(),
            ("", Some(mark)) => format!("`{mark}`"),
            (word, _) => format!("`{word}`"),
        };
        self.error(format!("expected {what}, but found {found}"))
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn starts_with(&self, test: impl Fn(char) -> bool) -> bool {
        self.rest.starts_with(test)
    }

    /// Takes a mark, if it is next.
    pub fn eat(&mut self, mark: &str) -> bool {
        let found = self.rest.starts_with(mark);
        if found {
            self.advance(mark.len());
        }
        found
    }

    pub fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    pub fn peek_word(&self) -> &'t str {
        &self.rest[..self.rest.find(|c| !is_word_char(c)).unwrap_or(self.rest.len())]
    }

    /// Takes a whole word, if it is next.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    /// Takes a word and reads it with `read`.
    pub fn word<T>(&mut self, what: &str, read: impl FnOnce(&'t str) -> Option<T>) -> Parsed<T> {
        let word = self.peek_word();
        let value = read(word).filter(|_| !word.is_empty()).ok_or_else(|| self.expected(what))?;
        self.advance(word.len());
        Ok(value)
    }

    pub fn parse<T: FromStr>(&mut self, what: &str) -> Parsed<T> {
        self.word(what, |word| word.parse().ok())
    }

    /// Takes a word or a string.
    pub fn text(&mut self) -> Parsed<String> {
        let Some(quoted) = self.rest.strip_prefix('"') else { return self.parse("a name") };
        let (mut text, mut chars) = (String::new(), quoted.chars());
        while let Some(c) = chars.next() {
            match c {
                '"' => {
                    self.advance(self.rest.len() - chars.as_str().len());
                    return Ok(text);
                }
                '\\' => text.extend(chars.next().map(|c| if c == 'n' { '\n' } else { c })),
                _ => text.push(c),
            }
        }
        Err(self.error("this string does not end"))
    }

    /// Takes items between `open` and `close`, with commas between them. No `open` is no items.
    pub fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        if self.eat(open) {
            while !self.eat(close) {
                if !items.is_empty() {
                    self.expect(",")?;
                }
                items.push(item(self)?);
            }
        }
        Ok(items)
    }
}
