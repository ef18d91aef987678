//! Tells a debugger where a function's variables are.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::Op;
use trefoil_nir::{Access, Progress, SourceType, SourceVariable, Symbol, Value};

use super::Body;
use crate::binary::{Id, Instruction};
use crate::error::Result;
use crate::module::{DEBUG_LINE, Unit};
use crate::symbols::{DECLARE, Debug, LEXICAL_BLOCK, LOCAL_VARIABLE, SCOPE, SymbolTable, VALUE};

/// What a look over a function's code shows of its variables.
pub(super) struct Survey {
    /// The number of the function's symbol.
    function: u64,
    /// Those that have only an `OpName`, and whether each is a parameter.
    named: Vec<(Id, bool)>,
    /// The first and last line of each word that is an operand, which may be an id.
    uses: BTreeMap<Id, [u32; 2]>,
    /// The last line of each lexical block.
    last_lines: FxHashMap<Id, u32>,
    has_entered: bool,
}

impl Survey {
    /// `None` unless symbols are wanted, and the function is the source's own.
    pub(super) fn of(unit: &Unit, code: &[Instruction], name: &str) -> Option<Self> {
        let table = &mut *unit.symbols.as_ref()?.borrow_mut();
        let id = code.iter().find(|inst| inst.op == Op::Function)?.result;
        let (mut named, mut uses, mut last_lines) =
            <(Vec<_>, BTreeMap<_, _>, FxHashMap<_, _>)>::default();
        let (mut line, mut scope, mut is_described) = (0, 0, false);
        for inst in code {
            match (inst.op, unit.debug_instruction(inst)) {
                (Op::Line, _) => line = inst.operands.get(1).copied().unwrap_or(line),
                (_, Some(debug)) if debug.number == DEBUG_LINE => {
                    line = unit.debug_number(debug, 1).unwrap_or(line)
                }
                (_, Some(debug)) if debug.number == SCOPE => {
                    scope = debug.operands.first().copied().unwrap_or(0)
                }
                (_, Some(debug)) => is_described |= matches!(debug.number, DECLARE | VALUE),
                (Op::Variable | Op::FunctionParameter, _) => {
                    named.push((inst.result, inst.op != Op::Variable))
                }
                _ => {
                    for &word in inst.operands {
                        let [first, last] = uses.entry(word).or_insert([line; 2]);
                        (*first, *last) = (line.min(*first), line.max(*last));
                    }
                    for block in blocks_from(table, scope) {
                        let last: &mut u32 = last_lines.entry(block).or_default();
                        *last = line.max(*last);
                    }
                }
            }
        }
        // The Khronos translator calls each kernel from an entry point that has no lines.
        if line == 0 && !unit.files.is_empty() {
            return None;
        }
        // glslang copies each argument to a variable of the name `param`.
        named
            .retain(|&(id, _)| !is_described && !matches!(unit.annotations.name(id), "" | "param"));
        let function = table.number((id, 0), |_| Symbol::Function(name.to_owned()));
        Some(Self { function, named, uses, last_lines, has_entered: false })
    }
}

/// A lexical block and those around it.
fn blocks_from<'t>(table: &'t SymbolTable, scope: Id) -> impl Iterator<Item = Id> + 't {
    let block = |id: Id| {
        table.debug.get(&id).filter(|inst| inst.number == LEXICAL_BLOCK).map(|inst| (id, inst))
    };
    let outer = move |(_, inst): &(Id, &Debug)| block(*inst.operands.get(3)?);
    std::iter::successors(block(scope), outer).map(|(id, _)| id).take(1 << 10)
}

impl Body<'_, '_, '_> {
    /// Comes before each instruction of a function that has been surveyed. A variable that cannot be
    /// described is only missing in the debugger.
    pub(super) fn describe_before(&self, survey: &mut Survey, inst: &Instruction) {
        let Some(table) = &self.unit.symbols else { return };
        let debug = self.unit.debug_instruction(inst);
        if let Some(debug) = debug.filter(|debug| matches!(debug.number, DECLARE | VALUE)) {
            let _ = self.declare_described(&mut table.borrow_mut(), survey, debug);
        }
        let sets_up = matches!(inst.op, Op::Variable | Op::Line | Op::NoLine | Op::Bitcast)
            || debug.is_some()
            || (inst.op == Op::Store
                && inst.operands.get(1).is_some_and(|&value| self.is_parameter(value)));
        if !sets_up && !std::mem::replace(&mut survey.has_entered, true) {
            let table = &mut *table.borrow_mut();
            for &(id, is_parameter) in &survey.named {
                let _ = self.declare_named(table, survey, id, is_parameter);
            }
            for &id in survey.uses.keys() {
                let _ = self.declare_module_variable(table, id);
            }
            self.b.tell_debugger(Progress::Enter, survey.function);
        }
    }

    fn is_parameter(&self, id: Id) -> bool {
        let parts = self.values.get(&id).map(|(_, parts)| &parts[..]).unwrap_or_default();
        parts.first().is_some_and(|part| self.b.func().params().contains(part))
    }

    /// The debugger reads memory, so a value gets a variable of its own.
    fn spill(&self, name: &str, value: Id) -> Result<Value> {
        let ty = self.type_of(value)?;
        let (size, align) = self.unit.object_layout(0, ty)?;
        let place = self.b.deref_var(self.b.add_variable(name, size, align));
        self.store_value(place, ty, value, Access::aligned(align))?;
        Ok(self.b.address_from_deref(place))
    }

    fn declare_described(
        &self,
        table: &mut SymbolTable,
        survey: &Survey,
        inst: Debug,
    ) -> Result<()> {
        let &[id, value, ..] = inst.operands else { return Ok(()) };
        let Some(&described) = table.debug.get(&id).filter(|it| it.number == LOCAL_VARIABLE) else {
            return Ok(());
        };
        let (unit, name) = (self.unit, self.unit.debug_name(described));
        let (ty, pointer) = if inst.number == DECLARE {
            (self.pointee(value)?, self.single(value)?)
        } else {
            (self.type_of(value)?, self.spill(name, value)?)
        };
        let number = table.number((id, 0), |table| {
            let mut variable = SourceVariable::new(name, table.type_of(unit, ty, Some(described)));
            variable.function = Some(survey.function);
            variable.is_parameter = described.operands.len() > 7;
            let first = unit.debug_number(described, 3).filter(|_| !variable.is_parameter);
            let last = described.operands.get(5).and_then(|scope| survey.last_lines.get(scope));
            variable.lines = [first.unwrap_or(0), last.copied().unwrap_or(u32::MAX)];
            Symbol::Variable(variable)
        });
        self.b.declare(number, pointer);
        Ok(())
    }

    fn declare_named(
        &self,
        table: &mut SymbolTable,
        survey: &Survey,
        id: Id,
        is_parameter: bool,
    ) -> Result<()> {
        let (unit, name) = (self.unit, self.unit.annotations.name(id));
        // clang keeps a parameter in a variable of this name, and a shader passes one by a pointer.
        let has_variable = |&(other, _): &(Id, bool)| {
            unit.annotations.name(other).strip_suffix(".addr") == Some(name)
        };
        let (ty, pointer) = match self.pointee(id) {
            _ if is_parameter && survey.named.iter().any(has_variable) => return Ok(()),
            Ok(pointee) if !is_parameter || unit.shader.is_some() => (pointee, self.single(id)?),
            _ => (self.type_of(id)?, self.spill(name, id)?),
        };
        let number = table.number((id, 0), |table| {
            let mut variable =
                SourceVariable::new(name.trim_end_matches(".addr"), table.type_of(unit, ty, None));
            variable.function = Some(survey.function);
            variable.is_parameter = is_parameter || name.ends_with(".addr");
            if let Some(&lines) = survey.uses.get(&id).filter(|_| !variable.is_parameter) {
                (variable.lines, variable.has_guessed_scope) = (lines, true);
            }
            Symbol::Variable(variable)
        });
        self.b.declare(number, pointer);
        Ok(())
    }

    fn declare_module_variable(&self, table: &mut SymbolTable, id: Id) -> Result<()> {
        let unit = self.unit;
        let Some(&described) = table.variables.get(&id).filter(|_| !unit.inputs.contains_key(&id))
        else {
            return Ok(());
        };
        let described = described.map(|described| table.debug[&described]);
        let name = match (unit.annotations.name(id), described) {
            (_, Some(described)) if unit.shader.is_none() => unit.debug_name(described),
            // clang puts a kernel's name before those of its local variables.
            (name, _) => name.rsplit('.').next().unwrap_or_default(),
        };
        let (ty, pointer) = (table.type_of(unit, self.pointee(id)?, described), self.single(id)?);
        // The members of a block that has no name are variables themselves.
        let members = match (&ty, name) {
            (SourceType::Struct(number), "") => match table.symbols.get(number) {
                Some(Symbol::Struct(_, _, members)) => members.clone(),
                _ => Vec::new(),
            },
            _ => vec![(name.to_owned(), 0, ty)],
        };
        for (index, (name, offset, ty)) in members.into_iter().enumerate() {
            let number =
                table.number((id, index), |_| Symbol::Variable(SourceVariable::new(name, ty)));
            let place = self.b.deref_struct(self.b.deref(pointer), offset);
            self.b.declare(number, self.b.address_from_deref(place));
        }
        Ok(())
    }
}
