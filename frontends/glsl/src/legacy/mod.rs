//! The parts of OpenGL's GLSL that glslang makes no SPIR-V of, rewritten as parts that it does.
//!
//! This works on preprocessed code. Every token stays on its line, and nearly all in their columns.
//! What has to be declared goes before the first `#line`:
//!
//! ```text
//!                                 in vec4 Zl_Vertex;
//! varying vec4 sample;            out     vec4 Zample;
//! ... sample = gl_Vertex;         ... Zample = Zl_Vertex;
//! ```

mod built_ins;
mod names;
pub mod tokens;
pub mod vocabulary;

use std::collections::{HashMap, HashSet};

use crate::stage::Stage;
use crate::version::{Profile, Version};
use built_ins::UNITS;
pub use names::StandIns;
use tokens::{Tokens, replace_words, words};
use vocabulary::{core_name, function_since, keyword_since, successor};

const FTRANSFORM: &str = "#define ftransform() (gl_ModelViewProjectionMatrix * gl_Vertex)";

/// `code` has been preprocessed, and starts with its `#version`.
pub fn modernize(code: &str, stage: Stage, version: Version) -> (String, StandIns) {
    let code = with_modern_directives(code, stage, version);
    let tokens = Tokens::new(&code);
    let mut rewriter = Rewriter {
        stage,
        version,
        taken: tokens.0.iter().map(|token| token.text).collect(),
        tokens: &tokens,
        own_functions: HashSet::new(),
        own_names: HashSet::new(),
        lengths: HashMap::new(),
        replacements: HashMap::new(),
        declared: HashSet::new(),
        prelude: String::new(),
        stand_ins: StandIns::default(),
    };
    rewriter.survey();
    let mut result = rewriter.rewrite();
    if let Some(start) = result.find("#line") {
        result.insert_str(start, &rewriter.prelude);
    }
    (result, rewriter.stand_ins)
}

fn with_modern_directives(code: &str, stage: Stage, version: Version) -> String {
    let mut result = version.compiled_as(stage).to_string();
    for line in code.split_inclusive('\n').skip(1) {
        let numbered = line.strip_prefix("#line ").filter(|_| version.numbers_own_line());
        let parts = numbered.and_then(|rest| Some(rest.split_at(rest.find([' ', '\n'])?)));
        match parts.and_then(|(number, rest)| Some((number.parse::<i64>().ok()?, rest))) {
            Some((number, rest)) => result += &format!("#line {}{rest}", number.saturating_add(1)),
            None => result += line,
        }
    }
    result
}

struct Rewriter<'c> {
    stage: Stage,
    version: Version,
    tokens: &'c Tokens<'c>,
    taken: HashSet<&'c str>,
    /// The functions that the shader declares.
    own_functions: HashSet<&'c str>,
    /// The words that it uses as names, though a later version has them as keywords.
    own_names: HashSet<&'c str>,
    /// How many elements of each built-in array it may reach.
    lengths: HashMap<&'c str, u32>,
    /// For tokens whose fate an earlier one has decided.
    replacements: HashMap<usize, &'static str>,
    /// The built-ins that need no further declaration.
    declared: HashSet<String>,
    prelude: String,
    stand_ins: StandIns,
}

impl Rewriter<'_> {
    fn survey(&mut self) {
        let tokens = self.tokens;
        for (at, token) in tokens.0.iter().enumerate().filter(|(_, it)| !it.is_in_layout) {
            let (word, follows_type) = (token.text, tokens.follows_type(at));
            if follows_type && tokens.is_call(at) && !token.is_nested {
                self.own_functions.insert(word);
            }
            // No keyword stands before any of these.
            let ends_name = matches!(tokens.text(at + 1), ";" | "," | "=" | "." | "{" | ")");
            let is_later_array = tokens.before(at) == "," && tokens.text(at + 1) == "[";
            let is_name = is_later_array
                || ends_name
                || (follows_type && matches!(tokens.text(at + 1), "(" | "["));
            if is_name && self.lacks(word, keyword_since) {
                self.own_names.insert(word);
            }
            if word.starts_with("gl_") {
                self.survey_built_in(at);
            }
        }
    }

    fn survey_built_in(&mut self, at: usize) {
        let (tokens, name) = (self.tokens, self.tokens.text(at));
        let index = match [1, 2, 3].map(|ahead| tokens.text(at + ahead)) {
            ["[", index, "]"] => index.parse::<u32>().ok(),
            _ => None,
        };
        let is_block = name == "gl_PerFragment" && self.version.profile == Profile::Compatibility;
        let is_redeclared = matches!(tokens.before(at), "vec4" | "float")
            && built_ins::declaration(name, UNITS, self.stage, self.version).is_some();
        if is_redeclared && !tokens.0[at].is_nested && tokens.text(at + 2) != "]" {
            self.declared.insert(name.to_owned());
            self.stand_ins.add(name, &self.taken);
        } else if is_redeclared || is_block {
            // A member of `gl_PerVertex` has to leave that block, and an array needs a size.
            let is_start = |&at: &usize| matches!(tokens.before(at), ";" | "{" | "}");
            let start = (0..=at).rev().find(is_start).unwrap_or(0);
            let end = tokens.find(if is_block { tokens.find(at, "}") } else { at }, ";");
            self.replacements.extend((start..=end).map(|at| (at, "")));
        } else {
            let length = self.lengths.entry(name).or_default();
            *length = index.map_or(UNITS, |index| index.saturating_add(1)).clamp(*length, UNITS);
        }
    }

    /// Whether the shader's version is an old one that does not have this word yet.
    fn lacks(&self, word: &str, since: fn(&str) -> Option<u32>) -> bool {
        self.version.is_old() && since(word).is_some_and(|since| since > self.version.number)
    }

    fn rewrite(&mut self) -> String {
        let mut result = String::new();
        // For each bracket that is open, whether a comparison's colour ends with it.
        let (mut brackets, mut makes_colour) = (Vec::new(), false);
        for (at, token) in self.tokens.0.iter().enumerate() {
            result += token.gap;
            let is_old_call = self.tokens.is_call(at) && !self.own_functions.contains(token.text);
            let new = match successor(token.text).filter(|_| is_old_call) {
                Some(function) if function.makes_colour => {
                    makes_colour = true;
                    self.define(
                        token.text,
                        &format!("#define {} vec4(vec3({}", token.text, function.name),
                    );
                    None
                }
                Some(function) => Some(function.name),
                None => self.replacement(at),
            };
            result += &format!("{:1$}", new.as_deref().unwrap_or(token.text), token.text.len());
            if token.text == "(" {
                brackets.push(std::mem::take(&mut makes_colour));
            } else if token.text == ")" && brackets.pop() == Some(true) {
                result += "),1.)";
            }
        }
        result
    }

    fn replacement(&mut self, at: usize) -> Option<String> {
        let (tokens, word) = (self.tokens, self.tokens.text(at));
        if let Some(&decided) = self.replacements.get(&at) {
            return Some(decided.to_owned());
        }
        if tokens.0[at].is_in_layout
            && tokens.before(at) != "="
            && !self.own_names.contains("layout")
        {
            // These leave the layout to the driver.
            return matches!(word, "shared" | "packed").then(|| "std140".to_owned());
        }
        if word.starts_with("gl_") {
            self.declare(word);
        }
        let is_own = self.own_names.contains(word)
            || (self.own_functions.contains(word) && self.lacks(word, function_since))
            // A variable called `texture` would hide the successor of `texture2D`.
            || (word.starts_with("tex") && !tokens.is_call(at) && function_since(word).is_some());
        if is_own || self.declared.contains(word) && word.starts_with("gl_") {
            return Some(self.stand_ins.add(word, &self.taken).to_owned());
        }
        let has_fixed_functions = self.version.profile == Profile::Compatibility;
        if !has_fixed_functions && !self.version.is_old() {
            return None;
        }
        let new = match (word, self.stage, tokens.text(at + 1)) {
            ("varying", _, "in" | "out") => "",
            ("attribute", Stage::Vertex, _) | ("varying", Stage::Fragment, _) => "in",
            ("varying", Stage::Vertex, _) => "out",
            ("unsigned", _, "int") => {
                self.replacements.insert(at + 1, "");
                "uint"
            }
            ("ftransform", Stage::Vertex, "(")
                if has_fixed_functions && !self.own_functions.contains(word) =>
            {
                self.define(word, FTRANSFORM);
                return None;
            }
            _ => core_name(word)?,
        };
        Some(new.to_owned())
    }

    /// Declares a built-in, unless glslang has it or this version has not.
    fn declare(&mut self, name: &str) {
        let length = self.lengths.get(name).copied().unwrap_or(UNITS);
        if let Some(text) = built_ins::declaration(name, length, self.stage, self.version) {
            self.stand_ins.add(name, &self.taken);
            self.define(name, &text);
        }
    }

    /// Adds a line to the prelude once, after those that it needs.
    fn define(&mut self, name: &str, text: &str) {
        if !self.declared.insert(name.to_owned()) {
            return;
        }
        for needed in words(text).filter(|word| word.starts_with("gl_")) {
            self.declare(needed);
        }
        let stand_in = |word: &str| self.stand_ins.get(word).filter(|_| word.starts_with("gl_"));
        let line = replace_words(text, stand_in);
        self.prelude += &line;
        self.prelude += "\n";
    }
}
