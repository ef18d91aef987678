//! `trefoil compile`.

use std::io::{self, IsTerminal};
use std::iter;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{ArgAction, Args, ValueEnum};
use trefoil::limits::MAX_WORK_GROUP_SIZE;
use trefoil::nir::Module;
use trefoil::{Device, Engine, Kernel, NdRange, RangeError, Resources, Settings, Unit};
use trefoil_lower::{Order, Partition, Pass};

use crate::input::Input;
use crate::settings::{DeviceFlags, WrongUsage};
use crate::{output, passes};

/// The stage before the first pass.
const FRONTEND: &str = "frontend";
const ALL: &str = "all";

fn stages() -> impl Iterator<Item = &'static str> {
    iter::once(FRONTEND).chain(Pass::pipeline().chain(Pass::jit_pipeline()).map(Pass::name))
}

fn is_jit_pass(stage: &str) -> bool {
    Pass::jit_pipeline().any(|pass| pass.name() == stage)
}

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    input: Input,
    /// What to print
    #[arg(long, value_enum, default_value_t = Emit::Nir)]
    emit: Emit,
    /// The only kernel to print, for isa, resources, llvm and asm [default: all]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The work-group size that llvm and asm are specialised for, or that resources are counted for
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',', action = ArgAction::Set)]
    local: Option<Vec<usize>>,
    /// Print the IR as this pass leaves it, and stop
    #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(stages()))]
    stop_after: Option<String>,
    /// Also print the IR to standard error after this pass
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(stages().chain([ALL])))]
    print_after: Vec<String>,
    /// Write to a file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// The lowered IR, which the simulator runs
    Nir,
    /// The simulated GPU's instructions, between the lines of the source
    Isa,
    /// Each kernel's registers, spills, local memory and occupancy
    Resources,
    /// The passes that the target's limits split each kernel into, with their resources
    Passes,
    /// Each kernel's dependence graph for Graphviz, coloured by pass
    Dot,
    /// An optimised SPIR-V module for other OpenCL drivers
    Spirv,
    /// A shader's bindings, with their types and layouts
    Interface,
    /// The JIT's LLVM IR
    #[cfg(feature = "llvm")]
    Llvm,
    /// The JIT's machine code for this CPU
    #[cfg(feature = "llvm")]
    Asm,
}

impl Compile {
    pub fn execute(self) -> Result<ExitCode> {
        if let Some(mistake) = self.wrong_usage() {
            return Err(WrongUsage(mistake.into()).into());
        }
        let settings = self.device.settings()?;
        let unit = self.input.compile(&Device::new(settings.clone()))?;
        let contents: Vec<u8> = match self.emit {
            Emit::Nir => self.lower(&unit, &settings)?.to_string().into(),
            Emit::Isa => {
                let list = |kernel: &Kernel| {
                    Ok(format!("; kernel {}\n{}", kernel.declaration().name, kernel.isa()?))
                };
                self.each_kernel(&unit, simulated(settings), list)?.into()
            }
            Emit::Resources => self
                .each_kernel(&unit, simulated(settings), |kernel| self.resources(kernel))?
                .into(),
            Emit::Passes => {
                let (module, partitions) = self.partition(&unit, &settings)?;
                let list = |partition| passes::listing(&module, partition, &settings.target.pass);
                partitions.iter().map(list).collect::<Vec<_>>().join("\n").into()
            }
            Emit::Dot => {
                let (_, partitions) = self.partition(&unit, &settings)?;
                partitions.iter().map(Partition::to_dot).collect::<String>().into()
            }
            Emit::Interface => interfaces(&unit)?.into(),
            Emit::Spirv => unit.to_spirv(&settings.target)?,
            #[cfg(feature = "llvm")]
            Emit::Llvm => self.listing(&unit, settings, trefoil::Listing::Llvm)?.into(),
            #[cfg(feature = "llvm")]
            Emit::Asm => self.listing(&unit, settings, trefoil::Listing::Assembly)?.into(),
        };
        output::emit(self.output.as_deref(), contents)?;
        Ok(ExitCode::SUCCESS)
    }

    fn wrong_usage(&self) -> Option<&'static str> {
        Some(match self.emit {
            Emit::Nir | Emit::Passes | Emit::Dot | Emit::Spirv | Emit::Interface
                if self.kernel.is_some() =>
            {
                "--kernel only applies to --emit isa, resources, llvm and asm"
            }
            Emit::Nir if self.shows_jit_pass() => return None,
            Emit::Nir | Emit::Isa | Emit::Passes | Emit::Dot | Emit::Spirv | Emit::Interface
                if self.local.is_some() =>
            {
                "--local only applies to --emit resources, llvm and asm, and to the JIT's passes"
            }
            Emit::Nir => return None,
            _ if self.stop_after.is_some() => "--stop-after can only emit nir",
            Emit::Spirv | Emit::Interface if !self.print_after.is_empty() => {
                "--print-after does not apply to --emit spirv or interface"
            }
            Emit::Spirv if self.output.is_none() && io::stdout().is_terminal() => {
                "SPIR-V is not text: name a file with -o"
            }
            _ => return None,
        })
    }

    fn lower(&self, unit: &Unit, settings: &Settings) -> Result<Module> {
        let mut module = unit.module().clone();
        if self.observe(FRONTEND, &module).is_continue() {
            let observe = |pass: Pass, module: &Module| self.observe(pass.name(), module);
            trefoil_lower::lower_observed(&mut module, &unit.lowering(settings), observe)?;
        }
        let has_stopped = self.stop_after.as_deref().is_some_and(|stage| !is_jit_pass(stage));
        if has_stopped || !self.shows_jit_pass() {
            return Ok(module);
        }
        let (mut options, mut specialized) = (unit.lowering(settings), module.clone());
        options.specialization.local_size = self.local_size()?;
        options.specialization.are_buffers_disjoint = true;
        options.specialization.has_no_offset = true;
        for pass in Pass::jit_pipeline() {
            pass.run(&mut specialized, &options)?;
            if self.observe(pass.name(), &specialized).is_break() {
                return Ok(specialized);
            }
        }
        Ok(module)
    }

    /// `all` includes the JIT's passes only where its code is asked for.
    fn shows_jit_pass(&self) -> bool {
        let is_of_jit =
            |stage: &String| is_jit_pass(stage) || (stage == ALL && self.emit != Emit::Nir);
        self.stop_after.iter().chain(&self.print_after).any(is_of_jit)
    }

    fn local_size(&self) -> Result<Option<[u32; 3]>> {
        let Some(sides) = &self.local else { return Ok(None) };
        let sides = NdRange::new(sides)?.global();
        let items: usize = sides.iter().product();
        ensure!((1..=MAX_WORK_GROUP_SIZE).contains(&items), RangeError::GroupSize(items));
        Ok(Some(sides.map(|side| side as u32)))
    }

    fn partition(&self, unit: &Unit, settings: &Settings) -> Result<(Module, Vec<Partition>)> {
        let mut module = unit.module().clone();
        let _ = self.observe(FRONTEND, &module);
        trefoil_lower::lower_observed(&mut module, &unit.lowering(settings), |pass, module| {
            self.observe(pass.name(), module)?;
            passes::before_partitioning(pass)
        })?;
        let partitions =
            trefoil_lower::partition(&mut module, &settings.target.pass, Order::Priority)?;
        let _ = self.observe("partition", &module);
        Ok((module, partitions))
    }

    /// Each kernel's code in turn, under a comment that names it.
    #[cfg(feature = "llvm")]
    fn listing(&self, unit: &Unit, settings: Settings, form: trefoil::Listing) -> Result<String> {
        let comment = if self.emit == Emit::Llvm { ';' } else { '#' };
        let list = |kernel: &Kernel| {
            let code = kernel.listing(self.local.as_deref(), form)?;
            Ok(format!("{comment} kernel {}\n{code}", kernel.declaration().name))
        };
        self.each_kernel(unit, settings, list)
    }

    fn resources(&self, kernel: &Kernel) -> Result<String> {
        let Resources {
            registers,
            uniform_registers,
            spills,
            local,
            private,
            occupancy,
            limit,
            group_size,
            ..
        } = kernel.resources(self.local.as_deref())?;
        Ok(format!(
            "{}: registers={registers} uniform={uniform_registers} spills={spills} local={local} private={private} occupancy={occupancy} limit={limit} group={group_size}\n",
            kernel.declaration().name
        ))
    }

    /// The text for the kernel that was named, or for each in turn.
    fn each_kernel(
        &self,
        unit: &Unit,
        settings: Settings,
        text: impl Fn(&Kernel) -> Result<String>,
    ) -> Result<String> {
        if !self.print_after.is_empty() {
            self.lower(unit, &settings)?;
        }
        let program = Device::new(settings).build(unit)?;
        match &self.kernel {
            Some(name) => text(&program.kernel(name)?),
            None => program.kernels().map(|kernel| text(&kernel)).collect(),
        }
    }

    fn observe(&self, stage: &str, module: &Module) -> ControlFlow<()> {
        if self.print_after.iter().any(|wanted| wanted == stage || wanted == ALL) {
            output::note(format_args!("; after {stage}\n{module}\n"));
        }
        if self.stop_after.as_deref() == Some(stage) {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}

fn simulated(mut settings: Settings) -> Settings {
    settings.engine = Engine::Sim;
    settings
}

fn interfaces(unit: &Unit) -> Result<String> {
    ensure!(
        !unit.interfaces().is_empty(),
        "only a shader has an interface, and the program has none"
    );
    Ok(unit.interfaces().iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
}
