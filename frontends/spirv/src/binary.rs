//! The physical layout of a module: a header, then instructions as runs of words.
//!
//! Operands stay words until the translation asks for them, so an instruction that is ignored can
//! hold enumerants of any extension. `rspirv` supplies the grammar. Its parser is not used: it
//! rejects some valid `OpSpecConstantOp`s and panics on some damaged modules.

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::error::{Error, Result, invalid, unsupported};

/// The number by which instructions refer to a result.
pub(crate) type Id = u32;

const HEADER_WORDS: usize = 5;
/// One of the universal limits of the specification.
const MAX_ID_BOUND: u32 = 4_194_303;

/// A module's words, in the host's byte order.
pub(crate) struct Binary {
    words: Vec<u32>,
    /// The true word counts of the instructions that were continued, by offset.
    joined: FxHashMap<usize, usize>,
}

impl Binary {
    /// Checks the header. The magic number tells the byte order.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        let (chunks, tail) = bytes.as_chunks();
        let decode = match chunks.first() {
            Some(&magic) if u32::from_le_bytes(magic) == spirv::MAGIC_NUMBER => u32::from_le_bytes,
            Some(&magic) if u32::from_be_bytes(magic) == spirv::MAGIC_NUMBER => u32::from_be_bytes,
            _ => return Err(invalid!("the magic number is missing").at_word(0)),
        };
        if chunks.len() < HEADER_WORDS || !tail.is_empty() {
            return Err(invalid!("the module is cut short").at_word(chunks.len()));
        }
        let words: Vec<u32> = chunks.iter().copied().map(decode).collect();
        let bound = words[3];
        if bound > MAX_ID_BOUND {
            return Err(invalid!("the id bound is {bound}; the limit is {MAX_ID_BOUND}").at_word(3));
        }
        match words[1].to_be_bytes() {
            [0, 1, 0..=6, 0] => {
                Ok(Self { words, joined: FxHashMap::default() }.with_continuations_joined())
            }
            [_, major, minor, _] => Err(unsupported!("SPIR-V version {major}.{minor}").at_word(1)),
        }
    }

    /// Moves the operands of each continuation up to the instruction that it continues. The words
    /// that this frees become `OpNop`, so that all else keeps its offset.
    fn with_continuations_joined(mut self) -> Self {
        const CONTINUATIONS: [Op; 4] = [
            Op::TypeStructContinuedINTEL,
            Op::ConstantCompositeContinuedINTEL,
            Op::SpecConstantCompositeContinuedINTEL,
            Op::CompositeConstructContinuedINTEL,
        ];
        const NOP: u32 = 1 << 16;
        let (mut offset, mut continued) = (HEADER_WORDS, HEADER_WORDS..HEADER_WORDS);
        while let Some(&first) = self.words.get(offset) {
            let end = offset + (first >> 16) as usize;
            if end == offset || end > self.words.len() {
                break;
            }
            if CONTINUATIONS.iter().any(|&op| op as u32 == first & 0xffff) && !continued.is_empty()
            {
                self.words.copy_within(offset + 1..end, continued.end);
                continued.end += end - offset - 1;
                self.words[continued.end..end].fill(NOP);
                self.joined.insert(continued.start, continued.len());
            } else {
                continued = offset..end;
            }
            offset = end;
        }
        self
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The registered number of the tool that wrote the module.
    pub fn generator(&self) -> u32 {
        self.words[2] >> 16
    }

    pub fn instructions(&self) -> Result<Vec<Instruction<'_>>, Error> {
        let mut instructions = Vec::new();
        let mut defined = FxHashSet::default();
        let mut offset = HEADER_WORDS;
        while let Some(&first) = self.words.get(offset) {
            let count = self.joined.get(&offset).copied().unwrap_or((first >> 16) as usize);
            let instruction = match self.words.get(offset + 1..offset + count) {
                Some(words) => Instruction::decode(first & 0xffff, words, offset),
                None if count == 0 => Err(invalid!("an instruction has a word count of zero")),
                None => Err(invalid!("the module ends inside an instruction")),
            };
            let instruction = instruction.map_err(|fault| fault.at_word(offset))?;
            if instruction.result != 0 && !defined.insert(instruction.result) {
                return Err(invalid!("%{} is defined twice", instruction.result).at(&instruction));
            }
            instructions.push(instruction);
            offset += count;
        }
        Ok(instructions)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    /// Zero, which is no valid id, if the instruction has no result type.
    pub result_type: Id,
    /// Zero if the instruction has no result.
    pub result: Id,
    /// The words after the result.
    pub operands: &'a [u32],
    /// Where the instruction starts, in words from the start of the module.
    pub offset: usize,
}

/// For each opcode, whether it has a result type and whether it has a result.
static RESULT_WORDS: LazyLock<FxHashMap<Op, [bool; 2]>> = LazyLock::new(|| {
    let kinds = [OperandKind::IdResultType, OperandKind::IdResult];
    INSTRUCTION_TABLE
        .iter()
        .map(|row| (row.opcode, kinds.map(|kind| row.operands.iter().any(|o| o.kind == kind))))
        .collect()
});

impl<'a> Instruction<'a> {
    fn decode(opcode: u32, mut operands: &'a [u32], offset: usize) -> Result<Self> {
        let known = Op::from_u32(opcode).and_then(|op| Some((op, RESULT_WORDS.get(&op)?)));
        let (op, present) = known.ok_or_else(|| invalid!("unknown opcode {opcode}"))?;
        let [result_type, result] = present.map(|present| {
            if present {
                operands.split_off_first().copied().filter(|&id| id != 0)
            } else {
                Some(0)
            }
        });
        let (result_type, result) =
            result_type.zip(result).ok_or_else(|| invalid!("Op{op:?} lacks its result"))?;
        Ok(Self { op, result_type, result, operands, offset })
    }

    /// The first `N` operand words.
    pub fn words<const N: usize>(&self) -> Result<[u32; N]> {
        self.operands.first_chunk().copied().ok_or_else(|| invalid!("an operand is missing"))
    }

    /// The operand words from `start` on, of which there may be none.
    pub fn words_from(&self, start: usize) -> &'a [u32] {
        self.operands.get(start..).unwrap_or_default()
    }
}

/// Splits a literal string off the front of `words`.
pub(crate) fn string(words: &[u32]) -> Result<(String, &[u32])> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let text: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
    let rest = words.get(text.len() / 4 + 1..).ok_or_else(|| invalid!("a string has no end"))?;
    Ok((String::from_utf8_lossy(&text).into_owned(), rest))
}

/// Reads a literal number of one or two words, low word first.
pub(crate) fn number(words: &[u32]) -> Result<u64> {
    match *words {
        [low] => Ok(low.into()),
        [low, high] => Ok(u64::from(high) << 32 | u64::from(low)),
        _ => Err(invalid!("a literal number has {} words", words.len())),
    }
}
