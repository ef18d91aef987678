//! Printing a module.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use super::VERSION;
use super::attributes::AttributeWriter;
use super::lexer::Quoted;
use super::op::write_attributes;
use crate::{
    ArgKind, Class, Edge, FuncId, Function, Global, GlobalId, Kernel, Loc, Module, NumberKind, Op,
    Terminator, Type, Value, float_bits, float_value,
};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "nir {VERSION}")?;
        self.files.iter().try_for_each(|file| writeln!(f, "file {}", Quoted(file)))?;
        for (_, entry) in self.inlined.iter() {
            writeln!(f, "inlined {}{}", entry.file, loc_suffix(entry.call))?;
        }
        for (number, symbol) in &self.symbols {
            let json = serde_json::to_string(symbol).map_err(|_| fmt::Error)?;
            writeln!(f, "symbol {number} {}", Quoted(&json))?;
        }
        let symbols = Symbols::new(self);
        self.globals.iter().try_for_each(|(id, global)| symbols.print_global(f, id, global))?;
        self.kernels.iter().try_for_each(|kernel| symbols.print_kernel(f, kernel))?;
        self.functions
            .iter()
            .try_for_each(|(id, func)| FunctionPrinter::new(&symbols, func).print(f, id))
    }
}

fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A list in parentheses, or nothing for an empty one.
fn parenthesized<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let list = joined(items);
    if list.is_empty() { list } else { format!("({list})") }
}

fn loc_suffix(loc: Loc) -> String {
    match loc {
        Loc { line: 0, .. } => String::new(),
        Loc { file: 0, line, column } => format!(" !{line}:{column}"),
        Loc { file, line, column } => format!(" !{file}:{line}:{column}"),
    }
}

/// A distinct `@name` for each function, and for each variable.
struct Symbols {
    functions: SecondaryMap<FuncId, String>,
    globals: SecondaryMap<GlobalId, String>,
}

impl Symbols {
    fn new(module: &Module) -> Self {
        fn distinct<'m, Id: EntityRef>(
            names: impl Iterator<Item = (Id, &'m crate::Name, crate::Linkage)>,
        ) -> SecondaryMap<Id, String> {
            let (mut symbols, mut taken) = (SecondaryMap::new(), FxHashSet::default());
            // Names that other modules see are served first, since they must not change.
            let mut names: Vec<_> = names.collect();
            names.sort_by_key(|entry| entry.2 == crate::Linkage::Internal);
            for (id, name, _) in names {
                let mut name = name.to_string();
                while !taken.insert(name.clone()) {
                    name = format!("{name}.{}", id.index());
                }
                symbols[id] = format!("@{}", Quoted(&name));
            }
            symbols
        }
        Self {
            functions: distinct(module.functions.iter().map(|(id, f)| (id, &f.name, f.linkage))),
            globals: distinct(module.globals.iter().map(|(id, g)| (id, &g.name, g.linkage))),
        }
    }

    fn print_global(&self, f: &mut Formatter<'_>, id: GlobalId, global: &Global) -> fmt::Result {
        let bytes: String = global.initializer.iter().map(|byte| format!("{byte:02x}")).collect();
        let list = AttributeWriter::default()
            .put("space", global.space)
            .put("size", global.size)
            .put("align", global.align)
            .put_unusual("linkage", &global.linkage)
            .put_unusual("host_name", &global.host_name)
            .put_unusual("bytes", &bytes);
        writeln!(f, "\nglobal {}{list}", self.globals[id])?;
        for pointer in &global.relocations {
            let list = AttributeWriter::default().put("offset", pointer.offset);
            let list = list.put_unusual("addend", &pointer.addend);
            writeln!(f, "    pointer {}{list}", self.globals[pointer.target])?;
        }
        Ok(())
    }

    fn print_kernel(&self, f: &mut Formatter<'_>, kernel: &Kernel) -> fmt::Result {
        let group_size = kernel.required_group_size.map(|[x, y, z]| format!("{x}x{y}x{z}"));
        let list = AttributeWriter::default()
            .put_some("group_size", group_size)
            .put_some("sub_group_size", kernel.required_sub_group_size)
            .put_some("sub_groups", kernel.required_sub_group_count)
            .put_some("constructor", kernel.constructor_priority)
            .flag("short_groups", kernel.allows_short_groups)
            .flag("multipass", kernel.is_multipass)
            .put_unusual("attributes", &kernel.attributes);
        writeln!(
            f,
            "\nkernel {} = {}{list}",
            Quoted(&kernel.name),
            self.functions[kernel.function]
        )?;
        for arg in &kernel.args {
            let list = AttributeWriter::default();
            let list = match arg.kind {
                ArgKind::Value(ty) => list.put("value", ty),
                ArgKind::Pointer(space) => list.put("pointer", space),
                ArgKind::Struct { size, align } => list.put("struct", size).put("align", align),
                ArgKind::Image(image) => list.put("image", image.shape).put("access", image.access),
                ArgKind::Sampler => list.flag("sampler", true),
            };
            let list = list.put_some("element", arg.element).put_unusual("type", &arg.type_name);
            writeln!(f, "    arg {}{}", Quoted(&arg.name), list.flags(arg.qualifiers))?;
        }
        for object in &kernel.memory.objects {
            let list = AttributeWriter::default().put("space", object.space);
            let list = list.put("address", object.address).put("size", object.size);
            writeln!(f, "    object {}{list}", Quoted(&object.name))?;
        }
        if let Some(shadows) = &kernel.memory.shadows {
            let list = AttributeWriter::default().put("local", shadows.local_distance);
            writeln!(f, "    shadows{}", list.put("private", shadows.private_distance))?;
            for &(loc, space) in &shadows.reads {
                let list = AttributeWriter::default().put("space", space);
                writeln!(f, "    read{list}{}", loc_suffix(loc))?;
            }
        }
        kernel.regions.iter().try_for_each(|region| {
            writeln!(f, "    region {}{}", self.functions[region.function], loc_suffix(region.loc))
        })
    }
}

struct FunctionPrinter<'m> {
    symbols: &'m Symbols,
    func: &'m Function,
    numbers: SecondaryMap<Value, Option<usize>>,
}

impl<'m> FunctionPrinter<'m> {
    fn new(symbols: &'m Symbols, func: &'m Function) -> Self {
        let mut numbers = SecondaryMap::new();
        let defined = func.blocks.keys().flat_map(|block| func.definitions_in(block));
        let named = defined
            .filter(|&value| func.ty(value) != Type::VOID || matches!(func.op(value), Op::Call(_)));
        named.enumerate().for_each(|(number, value)| numbers[value] = Some(number));
        Self { symbols, func, numbers }
    }

    fn print(&self, f: &mut Formatter<'_>, id: FuncId) -> fmt::Result {
        let func = self.func;
        let list = AttributeWriter::default()
            .put_unusual("linkage", &func.linkage)
            .put_unusual("inline", &func.inlining);
        let arrow = if func.results.is_empty() { "" } else { " -> " };
        let results = parenthesized(&func.results);
        writeln!(f, "\nfn {}{arrow}{results}{list} {{", self.symbols.functions[id])?;
        if let Some(refusal) = &func.unsupported {
            let list = AttributeWriter::default()
                .put_unusual("file", &refusal.file)
                .put_unusual("line", &refusal.line)
                .put_unusual("column", &refusal.column)
                .put_unusual("context", &refusal.context);
            writeln!(f, "    unsupported {}{list}", Quoted(&refusal.message))?;
        }
        for variable in func.variables.values() {
            let list = AttributeWriter::default().put("size", variable.size);
            writeln!(f, "    var {}{}", Quoted(&variable.name), list.put("align", variable.align))?;
        }
        func.registers.values().try_for_each(|ty| writeln!(f, "    reg {ty}"))?;
        for (block, data) in &func.blocks {
            let phis =
                data.phis.iter().map(|&phi| format!("{}: {}", self.value(phi), func.ty(phi)));
            writeln!(f, "{block}{}:", parenthesized(phis))?;
            data.insts.iter().try_for_each(|&inst| self.print_inst(f, inst))?;
            writeln!(f, "    {}{}", self.terminator(&data.terminator), loc_suffix(data.loc))?;
        }
        writeln!(f, "}}")
    }

    fn print_inst(&self, f: &mut Formatter<'_>, inst: Value) -> fmt::Result {
        let (op, ty) = (self.func.op(inst), self.func.ty(inst));
        match self.numbers[inst] {
            Some(number) if ty == Type::VOID => write!(f, "    %{number} = ")?,
            Some(number) => write!(f, "    %{number}: {ty} = ")?,
            None => write!(f, "    ")?,
        }
        f.write_str(&op.name())?;
        match op {
            Op::Call(callee) => write!(f, " {}", self.symbols.functions[callee])?,
            Op::DerefGlobal(id) | Op::GlobalAddress(id) => {
                write!(f, " {}", self.symbols.globals[id])?;
            }
            _ => {}
        }
        for (index, &arg) in self.func.args(inst).iter().enumerate() {
            let is_float = match op {
                Op::Alu(alu) => alu.operands().get(index) == Some(&Class::Float),
                Op::Convert(conversion) => conversion.from == NumberKind::Float,
                _ => false,
            };
            let text = is_float.then(|| self.float(arg)).flatten();
            let comma = if index == 0 { "" } else { "," };
            write!(f, "{comma} {}", text.unwrap_or_else(|| self.value(arg)))?;
        }
        writeln!(f, "{}{}", write_attributes(op), loc_suffix(self.func.loc(inst)))
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let values =
            |values: &[Value]| parenthesized(values.iter().map(|&value| self.value(value)));
        let edge = |edge: &Edge| format!("{}{}", edge.target, values(&edge.args));
        match terminator {
            Terminator::Jump(only) => format!("jump {}", edge(only)),
            Terminator::Branch(condition, edges) => {
                format!("branch {}, {}", self.value(*condition), joined(edges.iter().map(edge)))
            }
            Terminator::Switch { selector, cases, edges } => {
                let labels = cases.iter().map(u64::to_string).chain(["default".to_owned()]);
                let arms = labels.zip(edges).map(|(label, to)| format!("{label}: {}", edge(to)));
                format!("switch {} [{}]", self.value(*selector), joined(arms))
            }
            Terminator::Return(results) => format!("return{}", values(results)),
            Terminator::Unreachable => "unreachable".to_owned(),
        }
    }

    fn value(&self, value: Value) -> String {
        let ty = self.func.ty(value);
        match (self.func.as_const(value), self.numbers[value]) {
            (Some(bits), _) if bits <= 0xffff => format!("{bits}:{ty}"),
            (Some(bits), _) if ty.mask() - bits < 0x100 => format!("{}:{ty}", ty.sign_extend(bits)),
            (Some(bits), _) => format!("{bits:#x}:{ty}"),
            (None, Some(number)) => format!("%{number}"),
            (None, None) => "%undefined".to_owned(),
        }
    }

    /// A constant as a decimal fraction, if that reads back as the same bits.
    fn float(&self, value: Value) -> Option<String> {
        let (ty, bits) = (self.func.ty(value), self.func.as_const(value)?);
        let number = float_value(ty.bits(), bits);
        let text =
            if ty.bits() < 64 { format!("{:?}", number as f32) } else { format!("{number:?}") };
        let exact = number.is_finite() && float_bits(ty.bits(), text.parse().ok()?) == bits;
        exact.then(|| format!("{text}:{ty}"))
    }
}
