//! Preprocessed GLSL as tokens that can be replaced where they stand.

pub struct Token<'c> {
    /// The spaces, line ends and directives before it.
    pub gap: &'c str,
    pub text: &'c str,
    /// Whether it is between the brackets of `layout(...)`.
    pub is_in_layout: bool,
    /// Whether it is between braces.
    pub is_nested: bool,
}

/// Words and numbers are tokens, and so is each other character. The last token is empty.
pub struct Tokens<'c>(pub Vec<Token<'c>>);

pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// `text` with the words changed for which `new` gives another.
pub fn replace_words<S: AsRef<str>>(text: &str, new: impl Fn(&str) -> Option<S>) -> String {
    let mut result = String::new();
    for piece in text.split_inclusive(|c| !is_in_word(c)) {
        let (word, end) = piece.split_at(piece.trim_end_matches(|c| !is_in_word(c)).len());
        result += new(word).as_ref().map_or(word, AsRef::as_ref);
        result += end;
    }
    result
}

impl<'c> Tokens<'c> {
    pub fn new(mut code: &'c str) -> Self {
        let (mut tokens, mut is_in_layout, mut depth) = (Self(Vec::new()), false, 0_usize);
        loop {
            let mut rest = code.trim_start();
            while rest.starts_with('#') {
                rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
            }
            let gap = &code[..code.len() - rest.len()];
            let text;
            (text, code) = rest.split_at(token_length(rest));
            match text {
                "(" => is_in_layout |= tokens.before(tokens.0.len()) == "layout",
                ")" => is_in_layout = false,
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            tokens.0.push(Token { gap, text, is_in_layout, is_nested: depth > 0 });
            if text.is_empty() {
                return tokens;
            }
        }
    }

    /// Empty beyond the end.
    pub fn text(&self, at: usize) -> &'c str {
        self.0.get(at).map_or("", |token| token.text)
    }

    pub fn before(&self, at: usize) -> &'c str {
        at.checked_sub(1).map_or("", |earlier| self.text(earlier))
    }

    pub fn is_call(&self, at: usize) -> bool {
        self.text(at + 1) == "("
    }

    /// Whether the word comes straight after a type, as the name in a declaration does.
    pub fn follows_type(&self, at: usize) -> bool {
        const QUALIFIERS_AND_STATEMENTS: &str = "attribute case centroid const do else flat highp \
            in inout invariant lowp mediump noperspective out precise precision return smooth \
            uniform varying";
        let before = self.before(at);
        before == "]"
            || (before.starts_with(is_in_word)
                && !words(QUALIFIERS_AND_STATEMENTS).any(|word| word == before))
    }

    /// The first token from `start` on that is `text`, or else the last.
    pub fn find(&self, start: usize, text: &str) -> usize {
        (start..self.0.len()).find(|&at| self.text(at) == text).unwrap_or(self.0.len() - 1)
    }
}

fn token_length(rest: &str) -> usize {
    match rest.chars().next() {
        None => 0,
        Some('"') => {
            let mut is_escaped = false;
            let closes = |c| {
                let closes = c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            };
            rest[1..].find(closes).map_or(rest.len(), |end| end + 2)
        }
        Some(first) if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
        Some(first) => first.len_utf8(),
    }
}
