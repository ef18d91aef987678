//! The expressions of C that the debugger takes, with swizzles and gdb's `@`.

use trefoil_nir::NumberKind;

use crate::number::{INT, Number, NumberType};
use crate::types::{TypeName, built_in_type};

/// An expression that nests more deeply is refused, since it is evaluated by recursion.
const MOST_TOKENS: usize = 400;

#[derive(Clone, Debug)]
pub enum Expression {
    Literal(Number),
    Name(String),
    Call(String, Vec<Self>),
    Cast(TypeName, Box<Self>),
    /// Of a type, or of a variable in brackets.
    SizeOf(TypeName),
    Unary(&'static str, Box<Self>),
    Binary(&'static str, Box<[Self; 2]>),
    Choice(Box<[Self; 3]>),
    Index(Box<[Self; 2]>),
    Member(Box<Self>, String),
}

/// The binary operators, those that bind least first.
const LEVELS: [&[&str]; 11] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["@"],
    &["+", "-"],
    &["*", "/", "%"],
];
const OTHER_MARKS: [&str; 12] = ["->", "!", "~", "(", ")", "[", "]", ".", ",", "?", ":", "="];

pub fn parse(text: &str) -> Result<Expression, String> {
    let tokens = tokens(text)?;
    let mut parser = Parser { rest: &tokens };
    let expression = parser.choice()?;
    match parser.rest.first() {
        None => Ok(expression),
        Some(&"=") => Err("the debugger changes no value; `==` compares".to_owned()),
        Some(token) => Err(format!("`{token}` is not expected here")),
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn starts_number(text: &str) -> bool {
    text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit())
}

fn tokens(text: &str) -> Result<Vec<&str>, String> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim());
    while let Some(first) = rest.chars().next() {
        let length = if starts_number(rest) {
            let is_sign = |at: usize, c| {
                "+-".contains(c) && rest[..at].ends_with(['e', 'E']) && !rest.starts_with("0x")
            };
            let end =
                rest.char_indices().find(|&(at, c)| !is_word(c) && c != '.' && !is_sign(at, c));
            end.map_or(rest.len(), |(at, _)| at)
        } else if let [b'\'', _, b'\'', ..] = rest.as_bytes() {
            3
        } else if is_word(first) {
            rest.find(|c| !is_word(c)).unwrap_or(rest.len())
        } else {
            let marks = LEVELS.into_iter().flatten().chain(&OTHER_MARKS);
            let lengths = marks.filter(|mark| rest.starts_with(**mark)).map(|mark| mark.len());
            lengths.max().ok_or_else(|| format!("`{first}` is no part of an expression"))?
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    if tokens.len() > MOST_TOKENS {
        return Err("the expression is too long".to_owned());
    }
    Ok(tokens)
}

fn literal(token: &str) -> Option<Number> {
    let token = token.to_ascii_lowercase();
    let is_hexadecimal = token.starts_with("0x");
    if !is_hexadecimal && token.contains(['.', 'e', 'f']) {
        let bytes = match token.chars().last() {
            Some('h') => 2,
            Some('f') => 4,
            _ => 8,
        };
        return Some(Number::float(bytes, token.trim_end_matches(['h', 'f']).parse().ok()?));
    }
    let digits = token.trim_end_matches(['u', 'l']);
    let (suffix, is_octal) = (&token[digits.len()..], digits.starts_with('0'));
    let value = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => u64::from_str_radix(digits, if is_octal { 8 } else { 10 }),
    };
    let value = i128::from(value.ok()?);
    // As in C, the first type that holds it.
    let types =
        [(NumberKind::Int, 4), (NumberKind::Uint, 4), (NumberKind::Int, 8), (NumberKind::Uint, 8)];
    let is_allowed = |&(kind, bytes): &NumberType| {
        let has_sign = if kind == NumberKind::Int {
            !suffix.contains('u')
        } else {
            suffix.contains('u') || is_octal || bytes == 8
        };
        has_sign && (bytes == 8 || !suffix.contains('l'))
    };
    types
        .into_iter()
        .filter(is_allowed)
        .map(|ty| Number::integer(ty, value))
        .find(|number| number.as_integer() == value)
}

/// Words and then stars in brackets, and what follows them.
fn bracketed_type<'t>(tokens: &'t [&'t str]) -> Option<(TypeName, &'t [&'t str])> {
    let rest = tokens.strip_prefix(&["("])?;
    let is_name =
        |token: &&&str| token.starts_with(is_word) && !starts_number(token) && **token != "sizeof";
    let words = Vec::from_iter(rest.iter().take_while(is_name).map(|&word| word.to_owned()));
    let stars = rest[words.len()..].iter().take_while(|&&token| token == "*").count();
    let rest = rest[words.len() + stars..].strip_prefix(&[")"])?;
    (!words.is_empty()).then_some((TypeName { words, stars }, rest))
}

/// A name of the program's own in brackets is a type only if no operator could follow it.
fn is_cast(name: &TypeName, rest: &[&str]) -> bool {
    let starts_operand = |token: &&str| {
        token.starts_with(is_word) || starts_number(token) || ["(", "!", "~"].contains(token)
    };
    match &name.words[..] {
        [word] if name.stars == 0 => {
            word == "unsigned"
                || built_in_type(word).is_some()
                || rest.first().is_some_and(starts_operand)
        }
        _ => true,
    }
}

struct Parser<'t> {
    rest: &'t [&'t str],
}

impl Parser<'_> {
    fn eat(&mut self, marks: &[&'static str]) -> Option<&'static str> {
        let found = marks.iter().find(|mark| self.rest.first() == Some(mark))?;
        self.rest = &self.rest[1..];
        Some(found)
    }

    fn expect(&mut self, mark: &'static str) -> Result<(), String> {
        self.eat(&[mark]).map(drop).ok_or_else(|| format!("`{mark}` is missing"))
    }

    fn choice(&mut self) -> Result<Expression, String> {
        let condition = self.binary(0)?;
        if self.eat(&["?"]).is_none() {
            return Ok(condition);
        }
        let then = self.choice()?;
        self.expect(":")?;
        Ok(Expression::Choice(Box::new([condition, then, self.choice()?])))
    }

    /// Takes the operators from this level on.
    fn binary(&mut self, least: usize) -> Result<Expression, String> {
        let mut left = self.unary()?;
        while let Some((level, op)) =
            (least..LEVELS.len()).find_map(|level| Some((level, self.eat(LEVELS[level])?)))
        {
            left = Expression::Binary(op, Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression, String> {
        if let ["sizeof", rest @ ..] = self.rest
            && let Some((name, rest)) = bracketed_type(rest)
            && !matches!(rest, ["[" | "." | "->", ..])
        {
            self.rest = rest;
            return Ok(Expression::SizeOf(name));
        }
        if let Some(op) = self.eat(&["-", "+", "!", "~", "*", "&", "sizeof"]) {
            return Ok(Expression::Unary(op, Box::new(self.unary()?)));
        }
        if let Some((name, rest)) =
            bracketed_type(self.rest).filter(|(name, rest)| is_cast(name, rest))
        {
            self.rest = rest;
            return Ok(Expression::Cast(name, Box::new(self.unary()?)));
        }
        let mut value = self.primary()?;
        while let Some(mark) = self.eat(&["[", ".", "->"]) {
            value = match mark {
                "[" => {
                    let index = self.choice()?;
                    self.expect("]")?;
                    Expression::Index(Box::new([value, index]))
                }
                "." => Expression::Member(Box::new(value), self.word()?),
                _ => Expression::Member(
                    Box::new(Expression::Unary("*", Box::new(value))),
                    self.word()?,
                ),
            };
        }
        Ok(value)
    }

    fn word(&mut self) -> Result<String, String> {
        match self.rest.split_off_first() {
            Some(word) if word.starts_with(is_word) || starts_number(word) => {
                Ok((*word).to_owned())
            }
            Some(other) => Err(format!("`{other}` is not expected here")),
            None => Err("the expression is not complete".to_owned()),
        }
    }

    fn primary(&mut self) -> Result<Expression, String> {
        if self.eat(&["("]).is_some() {
            let inner = self.choice()?;
            return self.expect(")").map(|()| inner);
        }
        if let Some(&[b'\'', letter, _]) = self.rest.first().map(|token| token.as_bytes()) {
            self.rest = &self.rest[1..];
            return Ok(Expression::Literal(Number::integer(INT, letter.into())));
        }
        let word = self.word()?;
        if starts_number(&word) {
            return literal(&word)
                .map(Expression::Literal)
                .ok_or_else(|| format!("`{word}` is not a number"));
        }
        if self.eat(&["("]).is_none() {
            return Ok(Expression::Name(word));
        }
        let mut arguments = Vec::new();
        while self.eat(&[")"]).is_none() {
            if !arguments.is_empty() {
                self.eat(&[","]).ok_or("`)` is missing")?;
            }
            arguments.push(self.choice()?);
        }
        Ok(Expression::Call(word, arguments))
    }
}
