//! What the source says of a kernel's arguments, beyond what their signature keeps.

use trefoil::Unit;
use trefoil::interface::{DataType, Member, Scalar, ScalarKind};
use trefoil::nir::{
    ArgKind, Kernel, KernelArg, NumberKind, SourceType, SourceVariable, Space, Symbol, Symbols,
};

use crate::data;

/// A type that nests more deeply is left unknown. One from a damaged module may hold itself.
const DEEPEST: u32 = 32;

/// Where a program came from.
#[derive(Default)]
pub struct Declarations {
    /// The program compiled with symbols, if a kernel needs that.
    pub described: Option<Unit>,
    /// Its files, if a kernel takes an image.
    pub text: String,
}

impl Declarations {
    /// The two functions are only called if one of the kernels needs what they give.
    pub fn of<'k>(
        kernels: impl IntoIterator<Item = &'k Kernel>,
        compile_with_symbols: impl FnOnce() -> Option<Unit>,
        read_files: impl FnOnce() -> Vec<u8>,
    ) -> Self {
        let arguments: Vec<_> = kernels.into_iter().flat_map(|kernel| &kernel.args).collect();
        let mut declarations = Self::default();
        if arguments.iter().any(|argument| may_hold_structs(argument)) {
            declarations.described = compile_with_symbols();
        }
        if arguments.iter().any(|argument| matches!(argument.kind, ArgKind::Image(_))) {
            declarations.text = String::from_utf8_lossy(&read_files()).into();
        }
        declarations
    }

    /// The type of a struct by value or of what a pointer points to, and its size.
    pub fn item(&self, kernel: &Kernel, position: usize) -> Option<(DataType, u32)> {
        let argument = Some(&kernel.args[position]).filter(|it| may_hold_structs(it))?;
        let symbols = &self.described.as_ref()?.module().symbols;
        let is_own = |variable: &SourceVariable| {
            let function = variable.function.and_then(|number| symbols.get(&number));
            matches!(function, Some(Symbol::Function(name)) if *name == *kernel.name)
        };
        let by_name = symbols.values().find_map(|symbol| match symbol {
            Symbol::Variable(it) if it.is_parameter && it.name == *argument.name && is_own(it) => {
                Some(it.ty.clone())
            }
            _ => None,
        });
        // LLVM IR may keep the name of an argument's type, and not its own.
        let item = match by_name.or_else(|| type_named(&argument.type_name, symbols))? {
            SourceType::Pointer(pointee) => *pointee,
            by_value => by_value,
        };
        // In clang's SPIR-V, a pointer to bytes stands for any pointer.
        let is_byte = matches!(item, SourceType::Number(_, 1));
        let size = Some(item.size(symbols)).filter(|&size| size > 0 && !is_byte)?;
        Some((data_type(&item, symbols, DEEPEST)?, size))
    }

    /// What the kernel sees in the channels of an image, judged by the functions that the source
    /// calls on that name, or else on any. `None` if they disagree.
    pub fn channel(&self, image: &str) -> Option<data::Scalar> {
        let functions = [
            ("_imagef", NumberKind::Float),
            ("_imageh", NumberKind::Float),
            ("_imagei", NumberKind::Int),
            ("_imageui", NumberKind::Uint),
        ];
        let (mut on_it, mut on_any) = (Vec::new(), Vec::new());
        for (ending, kind) in functions {
            let calls = ["read", "write"].map(|verb| format!("{verb}{ending}"));
            for rest in calls.iter().flat_map(|call| self.text.split(call).skip(1)) {
                on_any.push(kind);
                let first = rest.trim_start().strip_prefix('(').and_then(|it| it.split_once(','));
                if first.is_some_and(|(name, _)| name.trim() == image) {
                    on_it.push(kind);
                }
            }
        }
        let kinds = if on_it.is_empty() { on_any } else { on_it };
        let first = kinds.first().copied().unwrap_or(NumberKind::Float);
        data::Scalar::new(first, 32).filter(|_| kinds.iter().all(|&kind| kind == first))
    }
}

/// The struct that OpenCL C spells this way, or that it points to.
fn type_named(spelling: &str, symbols: &Symbols) -> Option<SourceType> {
    let wanted = spelling.strip_suffix('*').unwrap_or(spelling);
    symbols.iter().find_map(|(&number, symbol)| match symbol {
        Symbol::Alias(name, ty @ SourceType::Struct(_)) if name == wanted => Some(ty.clone()),
        Symbol::Struct(tag, ..) if wanted.strip_prefix("struct ") == Some(tag) => {
            Some(SourceType::Struct(number))
        }
        _ => None,
    })
}

fn may_hold_structs(argument: &KernelArg) -> bool {
    match argument.kind {
        ArgKind::Struct { .. } => true,
        ArgKind::Pointer(space) => space != Space::Local && argument.element.is_none(),
        _ => false,
    }
}

fn scalar(ty: &SourceType) -> Option<Scalar> {
    let (kind, bytes) = match *ty {
        SourceType::Bool(bytes) => (ScalarKind::Bool, bytes),
        SourceType::Number(NumberKind::Float, bytes) => (ScalarKind::Float, bytes),
        SourceType::Number(NumberKind::Int, bytes) => (ScalarKind::Int, bytes),
        SourceType::Number(NumberKind::Uint, bytes) => (ScalarKind::Uint, bytes),
        SourceType::Pointer(_) => return Some(Scalar::ADDRESS),
        _ => return None,
    };
    Scalar::new(kind, bytes.checked_mul(8)?)
}

fn data_type(ty: &SourceType, symbols: &Symbols, depth: u32) -> Option<DataType> {
    let depth = depth.checked_sub(1)?;
    Some(match ty {
        SourceType::Vector { element, count, .. } => {
            DataType::Number { scalar: scalar(element)?, components: *count }
        }
        SourceType::Array { element, count: count @ 1.., stride } => DataType::Array {
            element: data_type(element, symbols, depth)?.into(),
            length: Some(*count),
            stride: *stride,
        },
        SourceType::Struct(number) => struct_type(*number, symbols, depth)?,
        other => DataType::Number { scalar: scalar(other)?, components: 1 },
    })
}

fn struct_type(number: u64, symbols: &Symbols, depth: u32) -> Option<DataType> {
    let Symbol::Struct(tag, _, declared) = symbols.get(&number)? else { return None };
    let alias = symbols.values().find_map(|symbol| match symbol {
        Symbol::Alias(name, SourceType::Struct(other)) if *other == number => Some(name),
        _ => None,
    });
    let mut members = Vec::new();
    for (index, (name, offset, ty)) in declared.iter().enumerate() {
        let name = if name.is_empty() { &format!("_{index}") } else { name };
        // What has no numbers, such as an array of no length, is padding.
        let ty = data_type(ty, symbols, depth).filter(|ty| ty.size() > 0);
        members.extend(ty.map(|ty| Member::new(name, *offset, ty)));
    }
    // The first member of a union stands for it, so that has to cover the others.
    members.sort_by_key(|member| (member.offset, std::cmp::Reverse(member.ty.size())));
    Some(DataType::Struct { name: alias.unwrap_or(tag).clone(), members })
}
