//! The text that a program's locations point into, for reports and profiles.

use std::fs;
use std::sync::{Arc, OnceLock};

use trefoil_nir::{EntityRef, FuncId, Function, Loc, Module};

use crate::{Place, Unit};

/// A larger file is not read just to quote a line.
const LARGEST_FILE: u64 = 16 << 20;

/// A file's name and its text.
pub(crate) type SourceText = (String, Arc<str>);

pub(crate) struct Sources {
    texts: Vec<SourceText>,
    /// The functions whose IR stands in for their source, by the file name that they were given.
    listed: Vec<(String, FuncId)>,
    /// The module as it was before lowering, if any function is listed.
    original: Option<Arc<Module>>,
    listing: OnceLock<String>,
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
        let original = (!listed.is_empty()).then(|| Arc::clone(&unit.module));
        let sources =
            Self { texts: unit.texts.clone(), listed, original, listing: OnceLock::new() };
        if !unit.interfaces.is_empty() {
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
        let start = |loc: &Loc| {
            let lines = starts.get(usize::from(loc.file))?.as_ref()?;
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

    /// The text of a file: as it was compiled, or for an included one as it is now.
    pub(crate) fn text(&self, file: &str) -> Option<Arc<str>> {
        if let Some((_, text)) = self.texts.iter().find(|known| known.0 == file) {
            return Some(Arc::clone(text));
        }
        if let Some((id, module)) = self.function(file) {
            let listing = self.listing.get_or_init(|| module.to_string());
            let (start, _) = listing.match_indices("\nfn ").nth(id.index())?;
            let rest = &listing[start + 1..];
            return Some(rest[..rest.find("\n}")? + 2].into());
        }
        fs::metadata(file).ok().filter(|found| found.is_file() && found.len() <= LARGEST_FILE)?;
        Some(String::from_utf8_lossy(&fs::read(file).ok()?).into())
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
