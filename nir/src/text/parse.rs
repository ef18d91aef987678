//! Parsing a module's declarations.

use std::str::FromStr;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::attributes::Attributes;
use super::lexer::{Lexer, Parsed};
use super::parse_function::parse_function;
use super::{ParseError, VERSION};
use crate::{
    ArgKind, FuncId, Global, GlobalId, ImageType, InlinedCall, Kernel, KernelArg, Loc, Module,
    Name, Object, Region, Relocation,
};

impl FromStr for Module {
    type Err = ParseError;

    /// Parses the text form. The result still needs [`Module::validate`].
    fn from_str(text: &str) -> Parsed<Self> {
        // A symbol may be used before it is declared: the first reading only collects them.
        let declared = parse_module(text, &Symbols::default())?;
        let symbols = Symbols {
            functions: Some(declared.functions.into_iter().map(|(id, f)| (f.name, id)).collect()),
            globals: Some(declared.globals.into_iter().map(|(id, g)| (g.name, id)).collect()),
        };
        parse_module(text, &symbols)
    }
}

/// The declared names, once they are known.
#[derive(Default)]
pub(super) struct Symbols {
    functions: Option<FxHashMap<Name, FuncId>>,
    globals: Option<FxHashMap<Name, GlobalId>>,
}

impl Symbols {
    pub fn function(&self, lexer: &mut Lexer<'_>) -> Parsed<FuncId> {
        resolve(lexer, self.functions.as_ref(), "function")
    }

    pub fn global(&self, lexer: &mut Lexer<'_>) -> Parsed<GlobalId> {
        resolve(lexer, self.globals.as_ref(), "variable")
    }
}

fn resolve<Id: EntityRef>(
    lexer: &mut Lexer<'_>,
    declared: Option<&FxHashMap<Name, Id>>,
    kind: &str,
) -> Parsed<Id> {
    let start = *lexer;
    let name = symbol(lexer)?;
    let Some(declared) = declared else { return Ok(Id::new(0)) };
    declared
        .get(&name.as_str().into())
        .copied()
        .ok_or_else(|| start.error(format!("no {kind} is named `{name}`")))
}

pub(super) fn symbol(lexer: &mut Lexer<'_>) -> Parsed<String> {
    lexer.expect("@")?;
    lexer.text()
}

/// Reads `!LINE:COLUMN` or `!FILE:LINE:COLUMN`, if one is next.
pub(super) fn parse_loc(lexer: &mut Lexer<'_>) -> Parsed<Loc> {
    let start = *lexer;
    let mut numbers: Vec<u32> = Vec::new();
    while lexer.eat(if numbers.is_empty() { "!" } else { ":" }) {
        numbers.push(lexer.parse("a number")?);
    }
    let loc = || match numbers[..] {
        [] => Some(Loc::NONE),
        [line, column] => Some(Loc { file: 0, line, column: column.try_into().ok()? }),
        [file, line, column] => {
            Some(Loc { file: file.try_into().ok()?, line, column: column.try_into().ok()? })
        }
        _ => None,
    };
    loc().ok_or_else(|| start.error("this is not a source location"))
}

/// Reads an attribute list with `read`, which must take all of it.
pub(super) fn with_attributes<T>(
    lexer: &mut Lexer<'_>,
    read: impl FnOnce(&mut Attributes<'_>) -> Parsed<T>,
) -> Parsed<T> {
    let mut list = Attributes::parse(lexer)?;
    let result = read(&mut list)?;
    list.finish()?;
    Ok(result)
}

fn parse_module(text: &str, symbols: &Symbols) -> Parsed<Module> {
    let lexer = &mut Lexer::new(text);
    lexer.expect("nir")?;
    lexer
        .word(&format!("version {VERSION}"), |word| (word.parse() == Ok(VERSION)).then_some(()))?;
    let mut module = Module::default();
    while !lexer.is_done() {
        let start = *lexer;
        let declared_once = if lexer.eat_word("file") {
            module.files.push(lexer.text()?.into());
            true
        } else if lexer.eat_word("inlined") {
            let entry = InlinedCall { file: lexer.parse("a number")?, call: parse_loc(lexer)? };
            let number = module.inlined.push(entry, module.files.len());
            number.ok_or_else(|| start.error("there are too many inlined calls"))?;
            true
        } else if lexer.eat_word("symbol") {
            let number = lexer.parse("a number")?;
            let symbol = serde_json::from_str(&lexer.text()?);
            let symbol = symbol.map_err(|error| start.error(format!("bad symbol: {error}")))?;
            module.symbols.insert(number, symbol).is_none()
        } else if lexer.eat_word("kernel") {
            module.kernels.push(parse_kernel(lexer, symbols)?);
            true
        } else if lexer.eat_word("global") {
            let id = module.globals.push(parse_global(lexer, symbols)?);
            symbols.globals.as_ref().is_none_or(|ids| ids[&module.globals[id].name] == id)
        } else if lexer.eat_word("fn") {
            let id = module.functions.push(parse_function(lexer, symbols)?);
            symbols.functions.as_ref().is_none_or(|ids| ids[&module.functions[id].name] == id)
        } else {
            return Err(lexer.expected("`file`, `global`, `kernel` or `fn`"));
        };
        if !declared_once {
            return Err(start.error("this name is declared again later"));
        }
    }
    Ok(module)
}

fn parse_global(lexer: &mut Lexer<'_>, symbols: &Symbols) -> Parsed<Global> {
    let name = symbol(lexer)?;
    let hex = |text: &str| -> Option<Vec<u8>> {
        let byte = |at: usize| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
        (0..text.len()).step_by(2).map(byte).collect()
    };
    let mut global = with_attributes(lexer, |list| {
        Ok(Global {
            linkage: list.or_default("linkage")?,
            host_name: list.or_default("host_name")?,
            initializer: list.read("bytes", hex)?.unwrap_or_default(),
            ..Global::new(name, list.get("space")?, list.get("size")?, list.get("align")?)
        })
    })?;
    while lexer.eat_word("pointer") {
        let target = symbols.global(lexer)?;
        global.relocations.push(with_attributes(lexer, |list| {
            Ok(Relocation {
                offset: list.get("offset")?,
                target,
                addend: list.or_default("addend")?,
            })
        })?);
    }
    Ok(global)
}

fn parse_kernel(lexer: &mut Lexer<'_>, symbols: &Symbols) -> Parsed<Kernel> {
    let name = lexer.text()?;
    lexer.expect("=")?;
    let mut kernel = Kernel::new(name, symbols.function(lexer)?, Vec::new());
    let sizes = |text: &str| {
        let sizes: Option<Vec<u32>> = text.split('x').map(|size| size.parse().ok()).collect();
        sizes?.try_into().ok()
    };
    with_attributes(lexer, |list| {
        kernel.required_group_size = list.read("group_size", sizes)?;
        kernel.required_sub_group_size = list.optional("sub_group_size")?;
        kernel.required_sub_group_count = list.optional("sub_groups")?;
        kernel.constructor_priority = list.optional("constructor")?;
        kernel.allows_short_groups = list.flag("short_groups");
        kernel.is_multipass = list.flag("multipass");
        kernel.attributes = list.or_default("attributes")?;
        Ok(())
    })?;
    while lexer.eat_word("arg") {
        let name = lexer.text()?;
        kernel.args.push(with_attributes(lexer, |list| read_arg(name, list))?);
    }
    while lexer.eat_word("object") {
        let name = lexer.text()?;
        kernel.memory.objects.push(with_attributes(lexer, |list| {
            let (space, address, size) =
                (list.get("space")?, list.get("address")?, list.get("size")?);
            Ok(Object { name: name.into(), space, address, size })
        })?);
    }
    if lexer.eat_word("shadows") {
        kernel.memory.shadows = Some(parse_shadows(lexer)?.into());
    }
    while lexer.eat_word("region") {
        kernel.regions.push(Region { function: symbols.function(lexer)?, loc: parse_loc(lexer)? });
    }
    Ok(kernel)
}

fn parse_shadows(lexer: &mut Lexer<'_>) -> Parsed<crate::ShadowLayout> {
    let (local_distance, private_distance) =
        with_attributes(lexer, |list| Ok((list.get("local")?, list.get("private")?)))?;
    let mut reads = Vec::new();
    while lexer.eat_word("read") {
        let space = with_attributes(lexer, |list| list.get("space"))?;
        reads.push((parse_loc(lexer)?, space));
    }
    Ok(crate::ShadowLayout { local_distance, private_distance, reads })
}

fn read_arg(name: String, list: &mut Attributes<'_>) -> Parsed<KernelArg> {
    let kind = if let Some(space) = list.optional("pointer")? {
        ArgKind::Pointer(space)
    } else if let Some(size) = list.optional("struct")? {
        ArgKind::Struct { size, align: list.get("align")? }
    } else if let Some(shape) = list.optional("image")? {
        ArgKind::Image(ImageType { shape, access: list.get("access")? })
    } else if list.flag("sampler") {
        ArgKind::Sampler
    } else {
        ArgKind::Value(list.get("value")?)
    };
    let (element, type_name) = (list.optional("element")?, list.or_default("type")?);
    Ok(KernelArg { name: name.into(), type_name, kind, element, qualifiers: list.flags() })
}
