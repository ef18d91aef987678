//! Building a kernel over two buffers, and running it in every way that there is.

use std::sync::{Arc, Mutex};

use trefoil_abi::{
    ArgValue, Arguments, Checks, Engine, Extent, Geometry, Launch, ReportClass, Reports, Scratch,
};
use trefoil_jit::{Cpu, JitKernel};
use trefoil_lower::{Options, Specialization, lower, specialize};
use trefoil_nir::{
    ArgKind, Builder, Builtin, Function, Kernel, KernelArg, Module, Space, Target, Type, Value,
};
use trefoil_sim::SimKernel;

/// The work-items in a group: enough for two vectors on any host.
pub const GROUP: u32 = 32;

/// A kernel whose body is given its input pointer, its output pointer and its 64-bit global id.
pub fn kernel(body: impl FnOnce(&Builder<'_>, Value, Value, Value)) -> Module {
    let mut func = Function::new("k", &[Type::POINTER; 2], &[]);
    let &[input, output] = func.params() else { unreachable!() };
    let b = Builder::new(&mut func);
    body(
        &b,
        input,
        output,
        b.builtin(Builtin::GetGlobalId, Type::B64, &[b.constant(Type::B32, 0)]),
    );
    b.ret(&[]);
    let mut module = Module::default();
    let args =
        ["input", "output"].map(|name| KernelArg::new(name, ArgKind::Pointer(Space::Global)));
    let function = module.functions.push(func);
    module.kernels.push(Kernel::new("k", function, args.to_vec()));
    module
}

#[derive(Clone, Copy, Debug)]
pub enum Way {
    Sim { target: &'static str },
    Jit(Cpu),
}

pub const WAYS: [Way; 5] = [
    Way::Sim { target: "scalar32" },
    Way::Sim { target: "tiny" },
    Way::Jit(Cpu::Host),
    Way::Jit(Cpu::Avx2),
    Way::Jit(Cpu::Sse2),
];

pub struct Runner {
    module: Module,
    engine: Box<dyn Engine>,
}

impl Runner {
    pub fn new(module: &Module, way: Way, options: &Options) -> Self {
        let (mut module, mut options) = (module.clone(), options.clone());
        if let Way::Sim { target } = way {
            options.target = Target::builtin(target).unwrap();
        }
        // Splitting an access would split its check too.
        options.target.memory_width = 16;
        lower(&mut module, &options).unwrap();
        let Way::Jit(cpu) = way else {
            return Self {
                engine: Box::new(SimKernel::new(&module, 0, &options.target).unwrap()),
                module,
            };
        };
        let mut options = trefoil_jit::Options::default();
        (options.cpu, options.local_size) = (cpu, Some([GROUP, 1, 1]));
        let module =
            specialize(&module, 0, &Specialization::for_local_size(options.local_size)).unwrap();
        Self { engine: Box::new(JitKernel::new(&module, &options).unwrap()), module }
    }

    /// Runs `items` work-items, a multiple of [`GROUP`], and gives the classes reported.
    pub fn run<I, O>(&self, items: usize, input: &[I], output: &mut [O]) -> Vec<ReportClass> {
        let extents = [
            (input.as_ptr().expose_provenance(), size_of_val(input)),
            (output.as_mut_ptr().expose_provenance(), size_of_val(output)),
        ];
        let values = extents.map(|(address, size)| {
            ArgValue::Pointer(Extent { address: address as u64, size: size as u64 })
        });
        let kernel = &self.module.kernels[0];
        let arguments = Arguments::new(kernel, &values).unwrap();
        let classes = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&classes);
        let reports =
            Reports::new(Checks::BOUNDS, move |report| sink.lock().unwrap().push(report.class));
        let geometry = Geometry::new(1, [0; 3], [items as u64, 1, 1], [GROUP, 1, 1]);
        let launch = Launch::new(&self.module, kernel, geometry, &arguments, &[], &reports);
        // SAFETY: the extents are the slices', and a test without checks keeps its kernel inside them.
        unsafe { self.engine.run(&launch, 0..geometry.group_count(), &mut Scratch::default()) }
            .unwrap();
        reports.flush();
        classes.lock().unwrap().clone()
    }
}
