//! The text form of SPIR-V, as `spirv-dis` writes it and `spirv-as` reads it.

mod enumerants;
mod numbers;
mod tokens;

use std::collections::VecDeque;
use std::sync::LazyLock;

use rspirv::grammar::{self, INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;
use trefoil_nir::Diagnostic;

use self::numbers::NumberType;
use self::tokens::Token;
use crate::binary::Id;

const VERSION: u32 = 0x0001_0600;
const MOST_WORDS: usize = 0xffff;

type Row = &'static grammar::Instruction<'static>;

static ROWS: LazyLock<FxHashMap<&str, Row>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|row| (row.opname, row)).collect());

/// Turns assembly text into a module. Ids that are numbers keep them. A refusal names no file.
pub fn assemble(text: &str) -> Result<Vec<u8>, Box<Diagnostic>> {
    let tokens = tokens::split(text)?;
    let mut assembler = Assembler::new(&tokens);
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let is_start = |at: usize| match rest[at].text {
            "=" => false,
            text if text.starts_with('%') => rest.get(at + 1).is_some_and(|next| next.text == "="),
            text => rest[at - 1].text != "=" && is_opcode(text),
        };
        let instruction;
        (instruction, rest) =
            rest.split_at((1..rest.len()).find(|&at| is_start(at)).unwrap_or(rest.len()));
        assembler.instruction(instruction)?;
    }
    let bound = assembler.taken.iter().max().map_or(1, |highest| highest.saturating_add(1));
    let header = [spirv::MAGIC_NUMBER, VERSION, generator(text) << 16, bound, 0];
    Ok(header.iter().chain(&assembler.words).flat_map(|word| word.to_le_bytes()).collect())
}

/// `OpenCL` is an operand.
fn is_opcode(word: &str) -> bool {
    word.strip_prefix("Op").is_some_and(|name| name.starts_with(char::is_uppercase))
}

/// The modules of LLVM's back end need allowances, and a disassembly names their tool in a comment.
fn generator(text: &str) -> u32 {
    const LLVM_BACK_END: u32 = 43;
    let mut header = text.lines().take_while(|line| line.starts_with(';'));
    if header.any(|line| line.contains("LLVM SPIR-V Backend")) { LLVM_BACK_END } else { 0 }
}

/// The names of an extension's instruction may still have the suffix that the grammar has dropped.
fn row_named(name: &str) -> Option<Row> {
    let mut spellings =
        ["", "KHR", "EXT", "GOOGLE"].into_iter().filter_map(|suffix| name.strip_suffix(suffix));
    spellings.find_map(|name| ROWS.get(name).copied())
}

#[derive(Default)]
struct Assembler<'t> {
    words: Vec<u32>,
    ids: FxHashMap<&'t str, Id>,
    taken: FxHashSet<Id>,
    last_given: Id,
    /// Of each numeric type, and of each value that has one.
    number_types: FxHashMap<Id, NumberType>,
    /// The name of each imported instruction set.
    sets: FxHashMap<Id, String>,
}

impl<'t> Assembler<'t> {
    fn new(tokens: &[Token]) -> Self {
        Self {
            taken: tokens.iter().filter_map(|token| numeric_id(token.text)).collect(),
            ..Self::default()
        }
    }

    fn id(&mut self, token: &Token<'t>) -> Result<Id, Box<Diagnostic>> {
        if token.text.len() < 2 || !token.text.starts_with('%') {
            return Err(token.is_not("an id such as `%x`"));
        }
        if let Some(id) = numeric_id(token.text).or_else(|| self.ids.get(token.text).copied()) {
            return Ok(id);
        }
        self.last_given += 1;
        while !self.taken.insert(self.last_given) {
            self.last_given += 1;
        }
        self.ids.insert(token.text, self.last_given);
        Ok(self.last_given)
    }

    fn instruction(&mut self, tokens: &[Token<'t>]) -> Result<(), Box<Diagnostic>> {
        let (result, name, mut operands) = match tokens {
            [result, equals, name, rest @ ..] if equals.text == "=" => {
                (Some(self.id(result)?), name, rest)
            }
            [name, rest @ ..] => (None, name, rest),
            [] => return Ok(()),
        };
        let row = name
            .text
            .strip_prefix("Op")
            .and_then(row_named)
            .ok_or_else(|| name.is_not("an instruction"))?;
        if result.is_some()
            != row.operands.iter().any(|operand| operand.kind == OperandKind::IdResult)
        {
            return Err(name.refused(if result.is_some() {
                "has no result"
            } else {
                "needs a result"
            }));
        }

        let mut words = vec![0];
        let mut expected: VecDeque<_> = row.operands.iter().cloned().collect();
        while let Some(operand) = expected.pop_front() {
            if operand.kind == OperandKind::IdResult {
                words.extend(result);
                continue;
            }
            let Some(token) = operands.split_off_first() else {
                if operand.quantifier == OperandQuantifier::One {
                    return Err(
                        name.refused(&format!("lacks an operand of the kind {:?}", operand.kind))
                    );
                }
                continue;
            };
            if token.text.starts_with('!') {
                // The grammar no longer says what follows a raw word.
                words.extend(self.raw_words(token)?);
                words.extend(result.filter(|_| operand.kind == OperandKind::IdResultType));
                for token in std::mem::take(&mut operands) {
                    words.extend(self.raw_words(token)?);
                }
                break;
            }
            if operand.quantifier == OperandQuantifier::ZeroOrMore {
                expected.push_front(operand.clone());
            }
            let following = self.operand(row.opcode, operand.kind, token, &mut words)?;
            // An extended instruction, or the operation of a constant, says what all the rest is.
            if matches!(
                operand.kind,
                OperandKind::LiteralExtInstInteger | OperandKind::LiteralSpecConstantOpInteger
            ) {
                expected.clear();
            }
            following.into_iter().rev().for_each(|next| expected.push_front(next));
        }
        if let Some(surplus) = operands.first() {
            return Err(surplus.refused(&format!("is one operand too many for `{}`", name.text)));
        }
        if words.len() > MOST_WORDS {
            return Err(name.refused("has too many operands"));
        }
        words[0] = (words.len() as u32) << 16 | row.opcode as u32;
        self.note(row, &words[1..]);
        self.words.extend(words);
        Ok(())
    }

    /// Adds one operand to the `words` of its instruction, and gives those that must follow it.
    fn operand(
        &mut self,
        op: Op,
        kind: OperandKind,
        token: &Token<'t>,
        words: &mut Vec<u32>,
    ) -> Result<Vec<LogicalOperand>, Box<Diagnostic>> {
        use OperandKind as K;
        let then = |kind| vec![LogicalOperand { kind, quantifier: OperandQuantifier::One }];
        let number =
            |ty: NumberType| ty.words(token.text).ok_or_else(|| token.is_not(&ty.to_string()));
        // The type of a constant, or the selector of a switch, is the first operand.
        let typed = |words: &[u32]| {
            let ty = words.get(1).and_then(|first| self.number_types.get(first));
            number(*ty.ok_or_else(|| token.refused("is a number, but the type is not numeric"))?)
        };
        match kind {
            K::IdResultType | K::IdRef | K::IdScope | K::IdMemorySemantics => {
                words.push(self.id(token)?)
            }
            K::LiteralString => words.extend(token.string_words()?),
            K::LiteralInteger => words.extend(number(NumberType::WORD)?),
            K::LiteralFloat => words.extend(number(NumberType::Float(32))?),
            K::LiteralContextDependentNumber => words.extend(typed(words)?),
            K::PairLiteralIntegerIdRef => {
                words.extend(if op == Op::Switch {
                    typed(words)?
                } else {
                    number(NumberType::WORD)?
                });
                return Ok(then(K::IdRef));
            }
            K::PairIdRefIdRef | K::PairIdRefLiteralInteger => {
                words.push(self.id(token)?);
                return Ok(then(if kind == K::PairIdRefIdRef {
                    K::IdRef
                } else {
                    K::LiteralInteger
                }));
            }
            K::LiteralSpecConstantOpInteger => {
                let row = row_named(token.text).ok_or_else(|| token.is_not("an operation"))?;
                words.push(row.opcode as u32);
                return Ok(row.operands.iter().skip(2).cloned().collect());
            }
            K::LiteralExtInstInteger => return self.extended_instruction(token, words),
            _ => {
                let (word, following) = enumerants::read(kind, token.text)
                    .ok_or_else(|| token.is_not(&format!("a {kind:?}")))?;
                words.push(word);
                return Ok(following);
            }
        }
        Ok(Vec::new())
    }

    fn raw_words(&mut self, token: &Token<'t>) -> Result<Vec<u32>, Box<Diagnostic>> {
        match token.text.chars().next() {
            Some('%') => Ok(vec![self.id(token)?]),
            Some('"') => token.string_words(),
            _ => NumberType::WORD
                .words(token.text.trim_start_matches('!'))
                .ok_or_else(|| token.is_not("an id, a string or a word")),
        }
    }

    fn extended_instruction(
        &self,
        token: &Token,
        words: &mut Vec<u32>,
    ) -> Result<Vec<LogicalOperand>, Box<Diagnostic>> {
        let set = words.last().and_then(|set| self.sets.get(set));
        let mut rows = set
            .and_then(|set| grammar::ext_inst_table(set))
            .into_iter()
            .flat_map(|table| table.iter());
        if let Some(row) = rows.find(|row| row.opname == token.text) {
            words.push(row.opcode.into());
            return Ok(row.operands.to_vec());
        }
        words.push(token.text.parse().map_err(|_| token.is_not("an instruction of that set"))?);
        Ok(vec![LogicalOperand {
            kind: OperandKind::IdRef,
            quantifier: OperandQuantifier::ZeroOrMore,
        }])
    }

    /// Remembers what later literals depend on.
    fn note(&mut self, row: Row, operands: &[u32]) {
        let has_type =
            row.operands.first().is_some_and(|first| first.kind == OperandKind::IdResultType);
        match (row.opcode, operands) {
            (Op::TypeInt, &[id, bits, signed]) => {
                _ = self.number_types.insert(id, NumberType::Int(bits, signed != 0))
            }
            (Op::TypeFloat, &[id, bits, ..]) => {
                _ = self.number_types.insert(id, NumberType::Float(bits))
            }
            (Op::ExtInstImport, &[id, ref name @ ..]) => {
                self.sets.extend(crate::binary::string(name).ok().map(|(name, _)| (id, name)));
            }
            (_, &[ty, id, ..]) if has_type && let Some(&number) = self.number_types.get(&ty) => {
                _ = self.number_types.insert(id, number)
            }
            _ => {}
        }
    }
}

fn numeric_id(text: &str) -> Option<Id> {
    let digits = text.strip_prefix('%').filter(|digits| !digits.starts_with(['0', '+']))?;
    digits.parse().ok()
}
