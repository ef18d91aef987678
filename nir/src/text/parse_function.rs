//! Parsing a function's blocks and instructions.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Parsed};
use super::op::read_op;
use super::parse::{Symbols, parse_loc, symbol, with_attributes};
use crate::{
    Block, Diagnostic, Edge, Function, Loc, Op, Terminator, Type, Value, Variable, float_bits,
};

/// Reads a function, from just after `fn`.
pub(super) fn parse_function(lexer: &mut Lexer<'_>, symbols: &Symbols) -> Parsed<Function> {
    let name = symbol(lexer)?;
    lexer.eat("->");
    let results = lexer.list(["(", ")"], |lexer| lexer.parse("a type"))?;
    let mut func = Function::new(name, &[], &results);
    (func.linkage, func.inlining) = with_attributes(lexer, |list| {
        Ok((list.or_default("linkage")?, list.or_default("inline")?))
    })?;
    lexer.expect("{")?;
    if lexer.eat_word("unsupported") {
        let refusal = Diagnostic::error(lexer.text()?);
        func.unsupported = Some(Box::new(with_attributes(lexer, |list| {
            let file: String = list.or_default("file")?;
            let context: String = list.or_default("context")?;
            Ok(refusal
                .at(file, list.or_default("line")?, list.or_default("column")?)
                .within(context))
        })?));
    }
    while lexer.eat_word("var") {
        let name = lexer.text()?;
        func.variables.push(with_attributes(lexer, |list| {
            Ok(Variable { name: name.into(), size: list.get("size")?, align: list.get("align")? })
        })?);
    }
    while lexer.eat_word("reg") {
        func.registers.push(lexer.parse("a type")?);
    }

    let mut parser = BodyParser { symbols, func, values: FxHashMap::default() };
    parser.block(lexer, Block::ENTRY)?;
    while !lexer.eat("}") {
        let block = parser.func.add_block();
        parser.block(lexer, block)?;
    }
    let undefined =
        parser.values.iter().filter_map(|(name, named)| Some((named.0, name, named.1?)));
    match undefined.min_by_key(|entry| entry.0) {
        Some((_, name, used)) => Err(used.error(format!("`%{name}` is not defined"))),
        None => Ok(parser.func),
    }
}

struct BodyParser<'t, 's> {
    symbols: &'s Symbols,
    func: Function,
    /// Each named value, and until it is defined, where it was first used.
    values: FxHashMap<&'t str, (Value, Option<Lexer<'t>>)>,
}

impl<'t> BodyParser<'t, '_> {
    fn block(&mut self, lexer: &mut Lexer<'t>, block: Block) -> Parsed<()> {
        if !lexer.eat_word(&block.to_string()) {
            return Err(lexer.expected(&format!("`{block}`")));
        }
        self.func.blocks[block].phis = lexer
            .list(["(", ")"], |lexer| {
                let (phi, ty) = self.definition(lexer)?;
                self.func.redefine(phi, Op::Phi, ty, &[]);
                Ok(phi)
            })?
            .into();
        lexer.expect(":")?;
        loop {
            if let Some(terminator) = self.terminator(lexer)? {
                self.func.blocks[block].terminator = terminator;
                self.func.blocks[block].loc = parse_loc(lexer)?;
                return Ok(());
            }
            let inst = self.instruction(lexer)?;
            self.func.blocks[block].insts.push(inst);
        }
    }

    fn blank(&mut self) -> Value {
        self.func.create(Op::Phi, Type::VOID, &[], Loc::NONE)
    }

    fn named(&mut self, lexer: &mut Lexer<'t>) -> Parsed<&mut (Value, Option<Lexer<'t>>)> {
        let start = *lexer;
        lexer.expect("%")?;
        let name = lexer.word("a value's name", Some)?;
        let entry = match self.values.get(name) {
            Some(&known) => known,
            None => (self.blank(), Some(start)),
        };
        Ok(self.values.entry(name).or_insert(entry))
    }

    /// Reads `%name: type`, or just `%name` for a call.
    fn definition(&mut self, lexer: &mut Lexer<'t>) -> Parsed<(Value, Type)> {
        let start = *lexer;
        let (value, first_use) = self.named(lexer)?;
        first_use.take().ok_or_else(|| start.error("this value is already defined"))?;
        Ok((*value, if lexer.eat(":") { lexer.parse("a type")? } else { Type::VOID }))
    }

    fn instruction(&mut self, lexer: &mut Lexer<'t>) -> Parsed<Value> {
        let (inst, ty) = if lexer.starts_with(|c| c == '%') {
            let definition = self.definition(lexer)?;
            lexer.expect("=")?;
            definition
        } else {
            (self.blank(), Type::VOID)
        };
        let start = *lexer;
        let name = lexer.word("an instruction", Some)?;
        let symbolic = match name {
            "call" => Some(Op::Call(self.symbols.function(lexer)?)),
            "deref_global" => Some(Op::DerefGlobal(self.symbols.global(lexer)?)),
            "global_address" => Some(Op::GlobalAddress(self.symbols.global(lexer)?)),
            _ => None,
        };
        let mut args = Vec::new();
        while if args.is_empty() { starts_operand(*lexer) } else { lexer.eat(",") } {
            args.push(self.operand(lexer)?);
        }
        if args.len() > Function::MAX_OPERANDS {
            return Err(start.error("this instruction has too many operands"));
        }
        let op = with_attributes(lexer, |list| {
            let op = if symbolic.is_some() { symbolic } else { read_op(name, list)? };
            op.ok_or_else(|| start.expected("an instruction"))
        })?;
        self.func.redefine(inst, op, ty, &args);
        self.func.set_loc(inst, parse_loc(lexer)?);
        Ok(inst)
    }

    fn operand(&mut self, lexer: &mut Lexer<'t>) -> Parsed<Value> {
        if lexer.starts_with(|c| c == '%') {
            return Ok(self.named(lexer)?.0);
        }
        let start = *lexer;
        let number = lexer.word("a value", Some)?;
        lexer.expect(":")?;
        let ty = lexer.word("a type", |word| word.parse().ok().filter(|ty: &Type| ty.is_data()))?;
        let bits = constant_bits(number, ty)
            .ok_or_else(|| start.expected(&format!("a {ty}-bit number")))?;
        Ok(self.func.constant(ty, bits))
    }

    fn edge(&mut self, lexer: &mut Lexer<'t>) -> Parsed<Edge> {
        let number =
            |word: &str| word.strip_prefix('b')?.parse().ok().filter(|&n: &u32| n < u32::MAX);
        let target = Block::new(lexer.word("a block", number)? as usize);
        Ok(Edge::new(target, &lexer.list(["(", ")"], |lexer| self.operand(lexer))?))
    }

    fn terminator(&mut self, lexer: &mut Lexer<'t>) -> Parsed<Option<Terminator>> {
        Ok(Some(if lexer.eat_word("jump") {
            Terminator::Jump(self.edge(lexer)?)
        } else if lexer.eat_word("branch") {
            let condition = self.operand(lexer)?;
            let mut edge = || lexer.expect(",").and_then(|()| self.edge(lexer));
            Terminator::Branch(condition, [edge()?, edge()?])
        } else if lexer.eat_word("switch") {
            let selector = self.operand(lexer)?;
            let (mut cases, mut edges) = (Vec::new(), Vec::new());
            lexer.expect("[")?;
            while !lexer.eat_word("default") {
                cases.push(lexer.parse("a case or `default`")?);
                lexer.expect(":")?;
                edges.push(self.edge(lexer)?);
                lexer.expect(",")?;
            }
            lexer.expect(":")?;
            edges.push(self.edge(lexer)?);
            lexer.expect("]")?;
            Terminator::Switch { selector, cases: cases.into(), edges: edges.into() }
        } else if lexer.eat_word("return") {
            Terminator::Return(lexer.list(["(", ")"], |lexer| self.operand(lexer))?.into())
        } else if lexer.eat_word("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }
}

/// Whether an operand comes next, rather than the result of the next instruction.
fn starts_operand(mut ahead: Lexer<'_>) -> bool {
    if !ahead.eat("%") {
        return ahead.starts_with(|c| c.is_ascii_digit() || c == '-');
    }
    ahead.word("", Some).is_err() || !ahead.starts_with(|c| c == ':' || c == '=')
}

fn constant_bits(number: &str, ty: Type) -> Option<u64> {
    let integer = match number.strip_prefix("0x") {
        Some(hex) => i128::from_str_radix(hex, 16).ok()?,
        None if number.contains(['.', 'e']) && ty.bits() >= 16 => {
            return Some(float_bits(ty.bits(), number.parse().ok()?));
        }
        None => number.parse().ok()?,
    };
    (-i128::from(ty.sign_bit())..=ty.mask().into()).contains(&integer).then_some(integer as u64)
}
