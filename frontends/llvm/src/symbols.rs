//! A module's debug information as the IR's symbols.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use trefoil_nir::{NumberKind, SourceType, SourceVariable, Symbol, Symbols};

use crate::llvm::{self, Node};

/// DWARF's tags.
const ARRAY: u16 = 0x01;
const CLASS: u16 = 0x02;
const ENUMERATION: u16 = 0x04;
const MEMBER: u16 = 0x0d;
const POINTER: u16 = 0x0f;
const REFERENCE: u16 = 0x10;
const STRUCT: u16 = 0x13;
const TYPEDEF: u16 = 0x16;
const UNION: u16 = 0x17;
const INHERITANCE: u16 = 0x1c;
const BASIC: u16 = 0x24;
const RVALUE_REFERENCE: u16 = 0x42;

/// A type that nests more deeply is left opaque.
const DEPTH: u32 = 32;

pub(crate) struct SymbolTable<'m> {
    pub symbols: Symbols,
    /// The first number, which tells this module's from those of others.
    first: u64,
    numbers: FxHashMap<Node<'m>, u64>,
    /// The last line that each scope has code on.
    last_lines: FxHashMap<Node<'m>, u32>,
}

fn scopes_from(scope: Option<Node<'_>>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(scope, |scope| scope.scope()).take(1 << 10)
}

/// The function that a variable belongs to, if any.
pub(crate) fn function_of(variable: Node<'_>) -> Option<Node<'_>> {
    scopes_from(variable.scope()).find(|scope| scope.is_subprogram())
}

impl<'m> SymbolTable<'m> {
    pub fn new(bytes: &[u8], source: &'m llvm::Module) -> Self {
        let mut last_lines = FxHashMap::default();
        let defined = source.functions().filter(|function| !function.is_declaration());
        let blocks = defined.flat_map(llvm::Value::blocks);
        for inst in blocks.flat_map(llvm::Value::instructions) {
            let Some(location) = inst.debug_location() else { continue };
            for scope in scopes_from(inst.debug_scope()) {
                let last = last_lines.entry(scope).or_default();
                *last = location.line.max(*last);
            }
        }
        let first = (FxBuildHasher.hash_one(bytes) | 1 << 24) >> 1;
        Self { symbols: Symbols::new(), first, numbers: FxHashMap::default(), last_lines }
    }

    /// The node's number, for which `describe` is called once.
    fn number(&mut self, node: Node<'m>, describe: impl FnOnce(&mut Self) -> Symbol) -> u64 {
        if let Some(&number) = self.numbers.get(&node) {
            return number;
        }
        let number = self.first + self.numbers.len() as u64;
        self.numbers.insert(node, number);
        let symbol = describe(self);
        self.symbols.insert(number, symbol);
        number
    }

    pub fn function(&mut self, subprogram: Node<'m>) -> u64 {
        let name = subprogram.name();
        let name = name.strip_prefix(KERNEL_BODY_PREFIX).unwrap_or(&name);
        self.number(subprogram, |_| Symbol::Function(name.to_owned()))
    }

    /// One of code that was inlined before counts as `host`'s, the function that it is in now.
    pub fn variable(&mut self, node: Node<'m>, host: Node<'m>) -> u64 {
        self.number(node, |table| {
            let mut variable = SourceVariable::new(node.name(), table.ty(node.base_type(), DEPTH));
            if let Some(own) = function_of(node) {
                variable.function = Some(table.function(host));
                variable.is_parameter = own == host && node.printed_field("arg").is_some();
                let inner = node.scope().filter(|&scope| scope != host);
                let last = inner.and_then(|scope| table.last_lines.get(&scope).copied());
                let first = if variable.is_parameter { 0 } else { node.line() };
                variable.lines = [first, last.unwrap_or(u32::MAX)];
            }
            Symbol::Variable(variable)
        })
    }

    fn ty(&mut self, node: Option<Node<'m>>, depth: u32) -> SourceType {
        let (Some(node), Some(depth)) = (node, depth.checked_sub(1)) else {
            return SourceType::Opaque("void".to_owned());
        };
        let [size, _] = node.size_and_offset();
        match node.type_tag() {
            Some(BASIC) => match node.printed_field("encoding").as_deref() {
                Some("DW_ATE_boolean") => SourceType::Bool(size),
                Some("DW_ATE_float") => SourceType::Number(NumberKind::Float, size),
                Some("DW_ATE_signed" | "DW_ATE_signed_char") => {
                    SourceType::Number(NumberKind::Int, size)
                }
                _ => SourceType::Number(NumberKind::Uint, size),
            },
            Some(POINTER | REFERENCE | RVALUE_REFERENCE) => {
                // Images, samplers and events are described as pointers to structs of these names.
                let pointee = node.base_type();
                match pointee.map(Node::name).unwrap_or_default().strip_prefix("opencl_") {
                    Some(name) => SourceType::Opaque(name.to_owned()),
                    None => SourceType::Pointer(Box::new(self.ty(pointee, depth))),
                }
            }
            Some(ARRAY) => {
                let element = self.ty(node.base_type(), depth);
                node.elements().into_iter().rfold(element, |element, dimension| {
                    let (stride, count) =
                        (element.size(&self.symbols), dimension.count().unwrap_or(0));
                    let element = Box::new(element);
                    if node.is_vector() {
                        SourceType::Vector { element, count, stride }
                    } else {
                        SourceType::Array { element, count, stride }
                    }
                })
            }
            Some(STRUCT | UNION | CLASS) => SourceType::Struct(self.record(node, size, depth)),
            Some(TYPEDEF) => {
                let ty = self.ty(node.base_type(), depth);
                self.number(node, |_| Symbol::Alias(node.name(), ty.clone()));
                ty
            }
            Some(ENUMERATION) => {
                for element in node.elements() {
                    if let Some((name, value)) = element.enumerator() {
                        self.number(element, |_| Symbol::Enumerator(name, value));
                    }
                }
                self.ty(node.base_type(), depth)
            }
            // A qualifier.
            _ => self.ty(node.base_type(), depth),
        }
    }

    fn record(&mut self, node: Node<'m>, size: u32, depth: u32) -> u64 {
        self.number(node, |table| {
            // Its members may point to arrays of it, which need its size.
            table
                .symbols
                .insert(table.numbers[&node], Symbol::Struct(String::new(), size, Vec::new()));
            let is_stored = |member: &Node| {
                matches!(member.type_tag(), Some(MEMBER | INHERITANCE))
                    && !member.is_static_member()
            };
            let members = node.elements().into_iter().filter(is_stored).map(|member| {
                (member.name(), member.size_and_offset()[1], table.ty(member.base_type(), depth))
            });
            Symbol::Struct(node.name(), size, members.collect())
        })
    }
}

/// clang moves a kernel's body to a function with this prefix, which the kernel only calls.
pub(crate) const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";
