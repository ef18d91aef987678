//! The IR's symbols, from either set of debug instructions or else from `OpName`.

mod debug_types;
mod plain_types;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::Op;
use trefoil_nir::{SourceType, Symbol, Symbols};

use crate::binary::{Id, Instruction};
use crate::module::Unit;

/// The numbers of debug instructions, which both sets share.
pub const GLOBAL_VARIABLE: u32 = 18;
pub const LEXICAL_BLOCK: u32 = 21;
pub const SCOPE: u32 = 23;
pub const LOCAL_VARIABLE: u32 = 26;
pub const DECLARE: u32 = 28;
pub const VALUE: u32 = 29;

/// A type that nests more deeply is left opaque.
const DEPTH: u32 = 32;

/// A debug instruction, without its set.
#[derive(Clone, Copy)]
pub struct Debug<'a> {
    pub number: u32,
    pub operands: &'a [u32],
    /// Whether lines, encodings and counts are literals, as in `OpenCL.DebugInfo.100`, or ids.
    pub has_literals: bool,
}

pub struct SymbolTable<'a> {
    pub symbols: Symbols,
    /// The first number, which tells this module's from those of others.
    first: u64,
    /// By the id that they stand for and, for the members of a block without a name, the member.
    numbers: FxHashMap<(Id, usize), u64>,
    pub debug: FxHashMap<Id, Debug<'a>>,
    /// The module's own variables, each with its `DebugGlobalVariable` if it has one.
    pub variables: FxHashMap<Id, Option<Id>>,
    /// The instruction that declares each type.
    types: FxHashMap<Id, (Op, &'a [u32])>,
}

impl<'a> Unit<'a> {
    pub fn debug_instruction<'w>(&self, inst: &Instruction<'w>) -> Option<Debug<'w>> {
        let (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[set, number, ref operands @ ..]) =
            (inst.op, inst.operands)
        else {
            return None;
        };
        let set = self.annotations.string(set).ok()?;
        let has_literals = set == "OpenCL.DebugInfo.100";
        (has_literals || set.starts_with("NonSemantic.Shader.DebugInfo.")).then_some(Debug {
            number,
            operands,
            has_literals,
        })
    }

    /// A line, an encoding or a count.
    pub fn debug_number(&self, inst: Debug, position: usize) -> Option<u32> {
        let word = *inst.operands.get(position)?;
        if inst.has_literals { Some(word) } else { self.known_bits(word)?.try_into().ok() }
    }

    pub fn debug_name(&self, inst: Debug) -> &str {
        inst.operands
            .first()
            .and_then(|&name| self.annotations.string(name).ok())
            .unwrap_or_default()
    }
}

impl<'a> SymbolTable<'a> {
    pub fn new(
        unit: &Unit<'a>,
        declarations: &[Instruction<'a>],
        instructions: &[Instruction<'a>],
    ) -> Self {
        let words: Vec<_> = instructions.iter().map(|inst| inst.operands).collect();
        let first = (FxBuildHasher.hash_one(words) | 1 << 24) >> 1;
        let debug: FxHashMap<_, _> = instructions
            .iter()
            .filter_map(|inst| Some((inst.result, unit.debug_instruction(inst)?)))
            .collect();
        let declared = declarations.iter().filter(|inst| inst.op == Op::Variable);
        let mut variables: FxHashMap<_, _> = declared.map(|inst| (inst.result, None)).collect();
        for (&id, inst) in debug.iter().filter(|(_, inst)| inst.number == GLOBAL_VARIABLE) {
            if let Some(described) =
                inst.operands.get(7).and_then(|variable| variables.get_mut(variable))
            {
                *described = Some(id);
            }
        }
        let types = declarations.iter().filter(|inst| inst.op.is_type());
        let types = types.map(|inst| (inst.result, (inst.op, inst.operands))).collect();
        Self {
            symbols: Symbols::new(),
            first,
            numbers: FxHashMap::default(),
            debug,
            variables,
            types,
        }
    }

    /// The number for `key`, for which `describe` is called once.
    pub fn number(&mut self, key: (Id, usize), describe: impl FnOnce(&mut Self) -> Symbol) -> u64 {
        if let Some(&number) = self.numbers.get(&key) {
            return number;
        }
        let number = self.first + self.numbers.len() as u64;
        self.numbers.insert(key, number);
        let symbol = describe(self);
        self.symbols.insert(number, symbol);
        number
    }

    /// A kernel's own types have no signs or names of members, and a shader's debug types no layout.
    pub fn type_of(&mut self, unit: &Unit, ty: Id, variable: Option<Debug>) -> SourceType {
        match variable.and_then(|variable| variable.operands.get(1)) {
            Some(&described) if unit.shader.is_none() => self.debug_type(unit, described, DEPTH),
            _ => self.plain_type(unit, ty, DEPTH),
        }
    }
}
