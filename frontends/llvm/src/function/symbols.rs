//! Tells a debugger where a function's variables are.

use trefoil_nir::{Progress, Type};

use super::Body;
use crate::error::Result;
use crate::llvm::{self, Node, Opcode, Record};
use crate::symbols::{KERNEL_BODY_PREFIX, function_of};

impl<'m> Body<'_, '_, 'm> {
    /// The function's node, if its symbols are wanted and it is the source's own.
    pub(super) fn described_function(&self) -> Option<Node<'m>> {
        self.unit.symbols.as_ref()?;
        let body_name = format!("{KERNEL_BODY_PREFIX}{}", self.source.name());
        let calls_body = |inst: llvm::Value| {
            inst.opcode() == Some(Opcode::LLVMCall)
                && inst.callee().is_some_and(|it| it.name() == body_name)
        };
        let is_stub = self.source.entry_block().instructions().any(calls_body);
        self.source.subprogram().filter(|_| !is_stub)
    }

    /// Comes before each instruction of a function that is described.
    pub(super) fn describe_before(
        &mut self,
        function: Node<'m>,
        inst: llvm::Value<'m>,
        ends_block: bool,
    ) {
        for record in inst.debug_records() {
            // A variable that cannot be described is only missing in the debugger.
            let _ = self.declare(function, &record);
        }
        // What sets the parameters up has no place in the source.
        if !self.has_entered && (ends_block || inst.debug_location().is_some()) {
            self.has_entered = true;
            self.enter(function);
        }
    }

    fn enter(&mut self, function: Node<'m>) {
        let is_visible =
            |&(_, node): &(_, Node)| function_of(node).is_none_or(|own| own == function);
        for (value, variable) in
            self.unit.described_variables.clone().into_iter().filter(is_visible)
        {
            let _ = self.declare(function, &Record { variable, value, is_address: true });
        }
        if let Some(table) = &mut self.unit.symbols {
            self.b.tell_debugger(Progress::Enter, table.function(function));
        }
    }

    fn declare(&mut self, function: Node<'m>, record: &Record<'m>) -> Result<()> {
        let Record { variable, value, is_address } = *record;
        let is_at_hand =
            self.values.contains_key(&value) || (value.is_constant() && !value.is_undefined());
        // A string literal is a variable with no name.
        let is_wanted = is_at_hand && !variable.name().is_empty();
        let Some(table) = self.unit.symbols.as_mut().filter(|_| is_wanted) else { return Ok(()) };
        let number = table.variable(variable, function);
        let pointer = if is_address {
            self.single(value)?
        } else if self.unit.types.is_large(value.ty()) {
            return Ok(());
        } else {
            // The debugger reads memory, so a value gets a variable of its own.
            let (size, access) =
                (self.unit.types.size(value.ty())?, self.natural_access(value.ty())?);
            let place =
                self.b.deref_var(self.b.add_variable(variable.name(), size, access.align()));
            self.store_value(value, place, access)?;
            self.b.address_from_deref(place)
        };
        if self.b.ty(pointer) == Type::POINTER {
            self.b.declare(number, pointer);
        }
        Ok(())
    }
}
