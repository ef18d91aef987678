//! The words and strings of assembly text.

use trefoil_nir::Diagnostic;

pub struct Token<'t> {
    /// A string has its quotes and escapes.
    pub text: &'t str,
    line: u32,
    column: u32,
}

impl Token<'_> {
    pub fn refused(&self, fault: &str) -> Box<Diagnostic> {
        let shown = &self.text[..self.text.floor_char_boundary(60)];
        let mut diagnostic = Diagnostic::error(format!("`{shown}` {fault}"));
        (diagnostic.line, diagnostic.column) = (self.line, self.column);
        Box::new(diagnostic)
    }

    pub fn is_not(&self, expected: &str) -> Box<Diagnostic> {
        self.refused(&format!("is not {expected}"))
    }

    pub fn string_words(&self) -> Result<Vec<u32>, Box<Diagnostic>> {
        let inside = self.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let mut quoted = inside.ok_or_else(|| self.is_not("a string in quotes"))?.bytes();
        let mut bytes = Vec::new();
        while let Some(byte) = quoted.next() {
            bytes.extend(if byte == b'\\' { quoted.next() } else { Some(byte) });
        }
        bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }
}

pub fn split(text: &str) -> Result<Vec<Token<'_>>, Box<Diagnostic>> {
    let mut tokens = Vec::new();
    let (mut at, mut line, mut line_start) = (0, 1, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let token = |length: usize| Token {
            text: &rest[..length],
            line,
            column: (at - line_start + 1) as u32,
        };
        let length = match first {
            ';' => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '"' => string_length(rest)
                .ok_or_else(|| token(1).refused("starts a string that has no end"))?,
            _ if first.is_whitespace() || first == '=' => first.len_utf8(),
            _ => {
                rest.find(|c: char| c.is_whitespace() || c == ';' || c == '=').unwrap_or(rest.len())
            }
        };
        if first != ';' && !first.is_whitespace() {
            tokens.push(token(length));
        }
        for (index, _) in rest[..length].match_indices('\n') {
            (line, line_start) = (line + 1, at + index + 1);
        }
        at += length;
    }
    Ok(tokens)
}

fn string_length(text: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.as_bytes().get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
