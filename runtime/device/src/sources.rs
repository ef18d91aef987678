//! The text that a program's locations point into, for reports and profiles.

use std::fs;
use std::sync::{Arc, OnceLock};

use trefoil_nir::{EntityRef, FuncId, Function, Loc, Module, Name, Op};

use crate::reporting::ProgramId;
use crate::{Place, Unit};

/// A larger file is not read just to quote a line.
const LARGEST_FILE: u64 = 16 << 20;

/// A file's name and its text.
pub(crate) type SourceText = (String, Arc<str>);

pub(crate) struct Sources {
    texts: Vec<SourceText>,
    /// The functions whose IR stands in for their source, by the file name that they were given.
    listed: Vec<(String, FuncId)>,
    /// The module as it was before lowering, if any function is listed or it has no text.
    original: Option<Arc<Module>>,
    listing: OnceLock<String>,
    /// The files that the module's locations name.
    files: Vec<Name>,
    id: OnceLock<ProgramId>,
    pub(crate) are_shaders: bool,
}

impl Sources {
    /// Gives each function of `module`, a copy of the unit's, that has no source lines the lines
    /// of its own text form instead.
    pub(crate) fn locate(unit: &Unit, module: &mut Module) -> Self {
        let mut listed = Vec::new();
        for (id, func) in &mut module.functions {
            if let Ok(file) = u16::try_from(module.files.len())
                && func.inst_count() > 0
                && !func.insts().any(|inst| func.loc(inst).is_known())
            {
                let name = format!("{}#{}", unit.name, func.name);
                module.files.push(name.as_str().into());
                listed.push((name, id));
                number_lines(func, file);
            }
        }
        let original =
            (!listed.is_empty() || unit.texts.is_empty()).then(|| Arc::clone(&unit.module));
        let (texts, files) = (unit.texts.clone(), unit.module.files.clone());
        let (listing, id) = Default::default();
        let are_shaders = !unit.interfaces.is_empty();
        let sources = Self { texts, listed, original, listing, files, id, are_shaders };
        if are_shaders {
            sources.add_columns(module);
        }
        sources
    }

    /// glslang gives only lines, so such a location gets the column at which its line starts.
    fn add_columns(&self, module: &mut Module) {
        let starts = |text: Arc<str>| -> Vec<_> {
            text.lines().map(|line| line.len() - line.trim_start().len() + 1).collect()
        };
        let files = module.files.iter().filter(|_| self.listed.len() < module.functions.len());
        let starts: Vec<_> = files.map(|file| self.text(file).map(starts)).collect();
        let inlined = &module.inlined;
        let start = |loc: &Loc| {
            let lines = starts.get(usize::from(inlined.in_file(*loc).file))?.as_ref()?;
            u16::try_from(*lines.get(loc.line.checked_sub(1)? as usize)?).ok()
        };
        for func in module.functions.values_mut() {
            func.edit_locs(|loc| {
                if loc.column == 0 {
                    loc.column = start(loc).unwrap_or(0);
                }
            });
        }
    }

    pub(crate) fn id(&self) -> ProgramId {
        *self.id.get_or_init(|| match self.original.as_deref().filter(|_| self.texts.is_empty()) {
            Some(module) => ProgramId::of([self.listing(module).as_bytes()]),
            None => ProgramId::of(self.texts.iter().map(|(_, text)| text.as_bytes())),
        })
    }

    fn listing(&self, original: &Module) -> &str {
        self.listing.get_or_init(|| original.to_string())
    }

    /// Each source file whose text is at hand.
    pub(crate) fn files(&self) -> Vec<SourceText> {
        let is_held = |file: &&Name| self.texts.iter().any(|known| known.0 == ***file);
        let included = self.files.iter().filter(|file| !is_held(file));
        let included = included.filter_map(|file| Some((file.to_string(), self.text(file)?)));
        self.texts.iter().cloned().chain(included).collect()
    }

    pub(crate) fn main_file(&self) -> Option<&str> {
        self.texts.first().map(|(name, _)| &**name).filter(|_| self.listed.is_empty())
    }

    /// The files that have a [`Self::held_text`].
    pub(crate) fn held_files(&self) -> impl Iterator<Item = &str> {
        let listed = self.listed.iter().map(|(name, _)| &**name);
        self.texts.iter().map(|(name, _)| &**name).chain(listed)
    }

    /// The text of a file: as it was compiled, or for an included one as it is now.
    pub(crate) fn text(&self, file: &str) -> Option<Arc<str>> {
        self.held_text(file).or_else(|| {
            fs::metadata(file)
                .ok()
                .filter(|found| found.is_file() && found.len() <= LARGEST_FILE)?;
            Some(String::from_utf8_lossy(&fs::read(file).ok()?).into())
        })
    }

    /// A text that the program was given, or a function's listing.
    pub(crate) fn held_text(&self, file: &str) -> Option<Arc<str>> {
        if let Some((_, text)) = self.texts.iter().find(|known| known.0 == file) {
            return Some(Arc::clone(text));
        }
        let (id, module) = self.function(file)?;
        let listing = self.listing(module);
        let (start, _) = listing.match_indices("\nfn ").nth(id.index())?;
        let rest = &listing[start + 1..];
        Some(rest[..rest.find("\n}")? + 2].into())
    }

    fn function(&self, file: &str) -> Option<(FuncId, &Module)> {
        let (_, id) = self.listed.iter().find(|known| known.0 == file)?;
        Some((*id, self.original.as_deref()?))
    }

    /// Fills in the text of the line, and the function if the line is one of its IR.
    pub(crate) fn complete(&self, place: &mut Place) {
        let line = |text: Arc<str>| {
            let line = text.lines().nth(place.line.checked_sub(1)? as usize)?;
            Some(line.trim_start_matches('\u{feff}').to_owned())
        };
        place.source = self.text(&place.file).and_then(line);
        place.function =
            self.function(&place.file).map(|(id, module)| module.functions[id].name.to_string());
    }
}

/// The text form has a line for the header, each variable, register, label, instruction and terminator.
fn number_lines(func: &mut Function, file: u16) {
    let mut lines = (2 + func.variables.len() + func.registers.len()) as u32..;
    let mut next = || Loc { file, line: lines.next().unwrap_or(0), column: 5 };
    for block in func.blocks.keys() {
        next();
        func.blocks[block].insts.clone().into_iter().for_each(|inst| func.set_loc(inst, next()));
        func.blocks[block].loc = next();
    }
}

/// clang moves a kernel's body to a function of its own. The source has no such call for a report
/// to name, but SPIR-V and earlier releases' binaries give it a place. Says whether any had one.
pub(crate) fn hide_calls_of_bodies(module: &mut Module) -> bool {
    let mut changed = false;
    for kernel in &module.kernels {
        let func = &module.functions[kernel.function];
        let is_body = |callee: FuncId| {
            module.functions[callee].name.strip_prefix("__clang_ocl_kern_imp_")
                == Some(&kernel.name)
        };
        let call = func.insts().find(|&it| matches!(func.op(it), Op::Call(id) if is_body(id)));
        if let Some(call) = call.filter(|&call| func.loc(call).is_known()) {
            module.functions[kernel.function].set_loc(call, Loc::NONE);
            changed = true;
        }
    }
    changed
}
