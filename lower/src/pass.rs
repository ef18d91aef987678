//! What a pass is, and the one runner that every list of passes goes through.

use std::ops::ControlFlow;

use trefoil_nir::{Function, Module, Phase};

use crate::opt::Facts;
use crate::{Error, Options};

/// A transformation of a module.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    name: &'static str,
    scope: Scope,
    needs: Phase,
    gives: Phase,
}

#[derive(Clone, Copy, Debug)]
enum Scope {
    Module(fn(&mut Module, &Options) -> Result<bool, Error>),
    Function(fn(&mut Function, &Context<'_>) -> bool),
}

/// What a pass over one function knows of the rest.
pub(crate) struct Context<'m> {
    pub options: &'m Options,
    pub facts: Facts<'m>,
}

pub(crate) const fn on_module(
    name: &'static str,
    run: fn(&mut Module, &Options) -> Result<bool, Error>,
) -> Pass {
    Pass { name, scope: Scope::Module(run), needs: Phase::Frontend, gives: Phase::Frontend }
}

pub(crate) const fn on_functions(
    name: &'static str,
    run: fn(&mut Function, &Context<'_>) -> bool,
) -> Pass {
    Pass { name, scope: Scope::Function(run), needs: Phase::Frontend, gives: Phase::Frontend }
}

impl Pass {
    /// The same pass, for modules that have reached `phase`.
    pub(crate) const fn needing(self, phase: Phase) -> Self {
        Self { needs: phase, ..self }
    }

    /// The same pass, with the promise that the module is in `phase` after it, in its own list.
    pub(crate) const fn giving(self, phase: Phase) -> Self {
        Self { gives: phase, ..self }
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The phase that a module must have reached.
    pub fn needs(self) -> Phase {
        self.needs
    }

    /// Runs the pass on a valid module, and says whether it made progress.
    pub fn run(self, module: &mut Module, options: &Options) -> Result<bool, Error> {
        let pass = self.name;
        options.target.check()?;
        module.validate_phase(self.needs).map_err(|cause| Error::TooEarly { pass, cause })?;
        let progress = match self.scope {
            Scope::Module(run) => run(module, options)?,
            Scope::Function(run) => {
                let cx = Context { options, facts: Facts::under(options, &module.globals) };
                let mut progress = false;
                for func in module.functions.values_mut() {
                    progress |= run(func, &cx);
                }
                progress
            }
        };
        if cfg!(debug_assertions) {
            module.validate().map_err(|cause| Error::Internal { pass, cause })?;
        }
        Ok(progress)
    }
}

/// Runs `passes` in order, showing `observe` the module after each. It may stop them there.
pub(crate) fn run_all(
    passes: &[Pass],
    module: &mut Module,
    options: &Options,
    mut observe: impl FnMut(Pass, &Module) -> ControlFlow<()>,
) -> Result<(), Error> {
    for &pass in passes {
        pass.run(module, options)?;
        if cfg!(debug_assertions) {
            let broken = |cause| Error::Internal { pass: pass.name, cause };
            module.validate_phase(pass.gives).map_err(broken)?;
        }
        if observe(pass, module).is_break() {
            break;
        }
    }
    module.shrink_to_fit();
    Ok(())
}
