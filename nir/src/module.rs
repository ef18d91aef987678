//! Modules, their variables, and source locations.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use strum::{Display, EnumString};

use crate::{Function, InlinedCalls, Kernel, Name, Op, Space};

/// A function of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "fn");

/// A variable of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// A place in the source. Lines and columns count from one; zero is unknown.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
)]
pub struct Loc {
    /// An index into [`Module::files`], or the number of an entry of [`Module::inlined`].
    pub file: u16,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u16,
}

impl Loc {
    /// No known place.
    pub const NONE: Self = Self { file: 0, line: 0, column: 0 };

    /// Whether this names a line.
    pub fn is_known(self) -> bool {
        self.line != 0
    }
}

/// How a function or variable meets those of other modules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Linkage {
    /// Defined here, and not visible elsewhere.
    #[default]
    Internal,
    /// Defined here for all modules.
    Export,
    /// Defined here for all modules, unless another module defines it too.
    Weak,
    /// Defined in another module.
    Import,
}

/// A variable of the module: in global or constant memory for the life of the program, or in
/// local memory for the life of a work-group.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// The name that links it, and that messages use.
    pub name: Name,
    /// Who can see it.
    pub linkage: Linkage,
    /// Where it lives.
    pub space: Space,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u32,
    /// Its first bytes. The rest start as zero.
    pub initializer: Vec<u8>,
    /// The pointers among its first contents.
    pub relocations: Vec<Relocation>,
    /// Another name by which the host may ask for it, or empty.
    pub host_name: Name,
}

impl Global {
    /// The most bytes that a frontend puts in an initializer, which ends at its last that is not zero.
    pub const MAX_INITIALIZER: usize = 256 << 20;

    /// An internal variable that starts as zero.
    pub fn new(name: impl Into<Name>, space: Space, size: u64, align: u32) -> Self {
        let (name, linkage) = (name.into(), Linkage::Internal);
        let (initializer, relocations, host_name) = Default::default();
        Self { name, linkage, space, size, align, initializer, relocations, host_name }
    }
}

/// Eight bytes of an initializer that hold the address of a global or constant variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the address goes, in bytes from the start of the variable.
    pub offset: u64,
    /// The variable pointed into.
    pub target: GlobalId,
    /// How many bytes into it.
    pub addend: i64,
}

/// A translation unit, or several linked into one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Module {
    /// The source files that locations name.
    pub files: Vec<Name>,
    /// The calls that inlined code came through, where they are known.
    pub inlined: InlinedCalls,
    /// What a debugger needs to know of the source, if that was asked for.
    pub symbols: crate::Symbols,
    /// The variables.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// The functions.
    pub functions: PrimaryMap<FuncId, Function>,
    /// The entry points.
    pub kernels: Vec<Kernel>,
}

impl Module {
    /// The index of a source file, which is added if it is new.
    pub fn intern_file(&mut self, name: &str) -> u16 {
        let index = self.files.iter().position(|file| file == name).unwrap_or_else(|| {
            self.files.push(name.into());
            self.files.len() - 1
        });
        index.try_into().unwrap_or(u16::MAX)
    }

    /// `FILE:LINE:COLUMN`, for a known location.
    pub fn describe(&self, loc: Loc) -> Option<String> {
        Some(format!("{}:{}:{}", self.file_of(loc)?, loc.line, loc.column))
    }

    /// The file of a known location.
    pub fn file_of(&self, loc: Loc) -> Option<&Name> {
        self.files.get(usize::from(self.inlined.in_file(loc).file)).filter(|_| loc.is_known())
    }

    /// The kernel of this name, which is no constructor.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        let mut visible =
            self.kernels.iter().filter(|kernel| kernel.constructor_priority.is_none());
        visible.find(|kernel| kernel.name == name)
    }

    /// `roots` and every function that they reach, callees before their callers.
    /// A cycle of calls is returned as the error.
    pub fn call_order(
        &self,
        roots: impl IntoIterator<Item = FuncId>,
    ) -> Result<Vec<FuncId>, Vec<FuncId>> {
        let mut order = Vec::new();
        let mut finished: SecondaryMap<FuncId, Option<bool>> = SecondaryMap::new();
        let mut path: Vec<(FuncId, Vec<FuncId>)> = Vec::new();
        let mut roots = roots.into_iter();
        loop {
            let next = match path.last_mut() {
                Some((_, callees)) => callees.pop(),
                None => roots.next(),
            };
            match next.map(|func| (func, finished[func])) {
                Some((func, None)) => {
                    finished[func] = Some(false);
                    path.push((func, self.functions[func].callees().collect()));
                }
                Some((func, Some(false))) => {
                    return Err(path.iter().map(|on| on.0).skip_while(|&on| on != func).collect());
                }
                Some((_, Some(true))) => {}
                None => {
                    let Some((func, _)) = path.pop() else { return Ok(order) };
                    finished[func] = Some(true);
                    order.push(func);
                }
            }
        }
    }

    /// Keeps the functions of `order`, and numbers them in that order. Nothing may call the rest.
    pub fn reorder_functions(&mut self, order: &[FuncId]) {
        let mut old: Vec<_> =
            std::mem::take(&mut self.functions).into_iter().map(|(_, func)| Some(func)).collect();
        let mut renamed = SecondaryMap::with_default(FuncId(u32::MAX));
        for &id in order {
            renamed[id] = self.functions.push(old[id.0 as usize].take().expect("listed once"));
        }
        for func in self.functions.values_mut() {
            func.edit_ops(|op| {
                if let Op::Call(callee) = op {
                    *callee = renamed[*callee];
                }
            });
        }
        for kernel in &mut self.kernels {
            kernel.function = renamed[kernel.function];
            kernel.regions.iter_mut().for_each(|region| region.function = renamed[region.function]);
        }
    }
}
