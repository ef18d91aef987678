//! How far a module has been lowered.
//!
//! A phase is read off the code rather than stored, so text cannot claim one that it is not in.

use strum::Display;

use super::ValidationError;
use crate::{Function, Module, Op, SystemValue, Type, Value};

/// A stage of lowering. A module that is in one keeps the rules of all before it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// Any valid module.
    Frontend,
    /// No built-in, collective or image operation hides an access or a barrier.
    Expanded,
    /// There is no deref: each access names its space and its address.
    ExplicitMemory,
    /// Only what the engines run is left, in [engine form](Function::validate_engine_form).
    EngineForm,
}

impl Module {
    /// Checks that a valid module is in `phase`, and otherwise names what holds it back.
    pub fn validate_phase(&self, phase: Phase) -> Result<(), ValidationError> {
        if phase == Phase::Frontend {
            return Ok(());
        }
        for func in self.functions.values() {
            if let Some(inst) = func.insts().find(|&inst| last_phase(func, inst) < phase) {
                let place = format!("function `{}`", func.name);
                let problem =
                    format!("`{}` is not allowed in phase `{phase}`", func.op(inst).name());
                return Err(ValidationError { place, problem });
            }
            if phase == Phase::EngineForm {
                func.validate_engine_form()?;
            }
        }
        Ok(())
    }
}

/// The last phase that allows an instruction.
fn last_phase(func: &Function, inst: Value) -> Phase {
    match func.op(inst) {
        Op::Builtin(builtin) if builtin.accesses_memory() => Phase::Frontend,
        Op::Collective(_) | Op::Image(..) | Op::Texture(_) => Phase::Frontend,
        // Whatever takes a deref needs one of these.
        _ if func.ty(inst) == Type::DEREF => Phase::Expanded,
        Op::PackPointer | Op::UnpackPointer(_) | Op::ArgPointer(..) => Phase::Expanded,
        Op::Builtin(_)
        | Op::System(SystemValue::SubGroupSize)
        | Op::Note(_)
        | Op::LoopHeader
        | Op::InLoop
        | Op::LoadReg(_)
        | Op::StoreReg(_) => Phase::ExplicitMemory,
        _ => Phase::EngineForm,
    }
}
