//! Code that has been compiled, but not yet lowered for a device.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use trefoil_lower::Checks as Instrumented;
use trefoil_nir::{Module, Target};

use crate::guest::{self, COMPILER_STACK};
use crate::interface::Interface;
use crate::sources::SourceText;
use crate::{Checks, Error, ReportClass, Settings, Source, frontend};

/// How far a [`Unit`] has been linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum UnitKind {
    /// One translation unit.
    Object = 0,
    /// Several, which may still refer to others.
    Library = 1,
    /// A whole program.
    Executable = 2,
}

/// Compiled code. It does not depend on a device's settings.
#[derive(Clone, Debug)]
pub struct Unit {
    pub(crate) module: Arc<Module>,
    pub(crate) interfaces: Vec<Interface>,
    /// The name of its first source.
    pub(crate) name: String,
    /// The sources that were given as text.
    pub(crate) texts: Vec<SourceText>,
    pub(crate) kind: UnitKind,
    pub(crate) optimize: bool,
    pub(crate) warnings: String,
}

impl Unit {
    /// Translates `source` to the IR. [`Device::compile`](crate::Device::compile) may be quicker.
    pub fn compile(source: &Source) -> Result<Self, Error> {
        Self::compile_noting_dependencies(source).map(|(unit, _)| unit)
    }

    pub(crate) fn compile_noting_dependencies(
        source: &Source,
    ) -> Result<(Self, Vec<PathBuf>), Error> {
        let frontend::Translated { mut module, interfaces, warnings, dependencies } =
            guest::isolated(COMPILER_STACK, || frontend::translate(source))?;
        if source.allows_short_groups() && interfaces.is_empty() {
            module.kernels.iter_mut().for_each(|kernel| kernel.allows_short_groups = true);
        }
        module.shrink_to_fit();
        let optimize = !source.options.split_whitespace().any(|word| word == "-cl-opt-disable");
        let (module, name, texts) = (Arc::new(module), source.name.to_owned(), source.texts());
        let kind = UnitKind::Object;
        Ok((Self { module, interfaces, name, texts, kind, optimize, warnings }, dependencies))
    }

    /// Joins `units`. What they still lack is only an error once a device builds the result.
    pub fn link(mut units: Vec<Self>, kind: UnitKind) -> Result<Self, Error> {
        tell_sources_apart(&mut units);
        let optimize = units.iter().all(|unit| unit.optimize);
        let warnings = units.iter().map(|unit| unit.warnings.as_str()).collect();
        let name = units.first().map(|unit| unit.name.clone()).unwrap_or_default();
        let texts = units.iter().flat_map(|unit| unit.texts.clone()).collect();
        let interfaces = units.iter().flat_map(|unit| unit.interfaces.clone()).collect();
        let modules = units.into_iter().map(|unit| Arc::unwrap_or_clone(unit.module)).collect();
        let link = || trefoil_lower::link(modules).map_err(|error| Error::Build(error.to_string()));
        let mut module = guest::isolated(COMPILER_STACK, link)?;
        module.shrink_to_fit();
        Ok(Self { module: Arc::new(module), interfaces, name, texts, kind, optimize, warnings })
    }

    /// How far it has been linked.
    pub fn kind(&self) -> UnitKind {
        self.kind
    }

    /// The compiler's warnings, as it printed them.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }

    /// The IR.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What each of its shaders needs. An OpenCL kernel has no interface.
    pub fn interfaces(&self) -> &[Interface] {
        &self.interfaces
    }

    /// What the shader of this name needs. In GLSL the name is `main`.
    pub fn interface(&self, name: &str) -> Option<&Interface> {
        self.interfaces.iter().find(|interface| interface.name == name)
    }

    /// This unit with other IR, such as its own after a pass. The IR must be valid.
    pub fn with_module(&self, module: Module) -> Result<Self, Error> {
        module.validate().map_err(|error| Error::Build(format!("{}: {error}", self.name)))?;
        Ok(Self { module: Arc::new(module), ..self.clone() })
    }

    /// Its kernels as a SPIR-V module, for a driver of `target`.
    pub fn to_spirv(&self, target: &Target) -> Result<Vec<u8>, Error> {
        let mut options = trefoil_lower::Options::default();
        (options.target, options.optimize) = (target.clone(), self.optimize);
        guest::isolated(COMPILER_STACK, || {
            let mut module = self.module().clone();
            trefoil_lower::lower_for_export(&mut module, &options)
                .map_err(|error| Error::Build(error.to_string()))?;
            trefoil_spirv_out::write(module, target)
                .map_err(|error| Error::Build(error.to_string()))
        })
    }

    /// How a device with these settings lowers it.
    pub fn lowering(&self, settings: &Settings) -> trefoil_lower::Options {
        let mut options = trefoil_lower::Options::default();
        options.target = settings.target.clone();
        options.is_debugged = settings.is_debugged();
        options.optimize = self.optimize && !options.is_debugged;
        if options.is_debugged {
            // Passes would run the source's lines out of order.
            options.target.pass = Default::default();
        }
        options.checks.set(Instrumented::BOUNDS, settings.checks != Checks::OFF);
        for (class, instrumented) in [
            (ReportClass::Index, Instrumented::INDEX),
            (ReportClass::SubGroupDivergence, Instrumented::SUB_GROUPS),
            (ReportClass::Nan, Instrumented::NAN),
            (ReportClass::DivideByZero, Instrumented::DIVISION),
            (ReportClass::Overflow, Instrumented::OVERFLOW),
            (ReportClass::Conversion, Instrumented::CONVERSION),
            (ReportClass::AsyncCopy, Instrumented::ASYNC_COPIES),
            (ReportClass::Race, Instrumented::RACE),
            (ReportClass::Uninit, Instrumented::UNINIT),
            (ReportClass::Misaligned, Instrumented::MISALIGNED),
            (ReportClass::WriteToReadOnly, Instrumented::READ_ONLY),
            (ReportClass::ReadFromWriteOnly, Instrumented::HOST),
            (ReportClass::UnorderedCommands, Instrumented::HOST),
        ] {
            if settings.checks.contains(class) {
                options.checks.insert(instrumented);
            }
        }
        options
    }
}

/// Numbers the sources that share a name but not a text, so that reports quote the right one.
fn tell_sources_apart(units: &mut [Unit]) {
    let mut known: HashMap<String, Arc<str>> = HashMap::new();
    for Unit { module, texts, .. } in units {
        for (name, text) in texts {
            let numbered = (2..).map(|number| format!("{name}({number})"));
            let free = (std::iter::once(name.clone()).chain(numbered))
                .find(|free| known.entry(free.clone()).or_insert_with(|| Arc::clone(text)) == text);
            if let Some(free) = free.filter(|free| free != name) {
                let files = Arc::make_mut(module).files.iter_mut();
                files
                    .filter(|file| ***file == **name)
                    .for_each(|file| *file = free.as_str().into());
                *name = free;
            }
        }
    }
}
