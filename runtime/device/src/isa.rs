//! A kernel as the simulated GPU has it: its instructions, and what they take of a compute unit.

use std::collections::BTreeMap;
use std::fmt::Write;

use trefoil_nir::Loc;
use trefoil_sim::{IsaLine, SimKernel};

use crate::guest::{self, COMPILER_STACK};
use crate::{Error, Kernel, NdRange, Resources};

/// The size of a work-group that occupancy is given for, if nothing says which.
const USUAL_GROUP_SIZE: u32 = 256;

impl Kernel {
    fn decoded(&self) -> Result<(SimKernel, Vec<IsaLine>), Error> {
        let (lowered, target) =
            (self.entry().recipe.lowered()?, &self.program.0.device.settings().target);
        let decode = || {
            SimKernel::with_listing(lowered, 0, target)
                .map_err(|error| Error::Internal(error.to_string()))
        };
        let (kernel, mut listing) = guest::isolated(COMPILER_STACK, decode)?;
        listing.iter_mut().for_each(|line| line.loc = lowered.inlined.in_file(line.loc));
        Ok((kernel, listing))
    }

    /// The instructions that the simulator runs, between the lines of the source that they are for.
    pub fn isa(&self) -> Result<String, Error> {
        let (built, mut text, mut shown) = (&self.program.0, String::new(), Loc::NONE);
        let mut sources = BTreeMap::new();
        for IsaLine { text: instruction, loc, .. } in self.decoded()?.1 {
            if let Some(file) = built
                .module
                .file_of(loc)
                .filter(|_| (loc.file, loc.line) != (shown.file, shown.line))
            {
                let lines =
                    |text: &str| Vec::from_iter(text.lines().map(|line| line.trim().to_owned()));
                let source = sources
                    .entry(loc.file)
                    .or_insert_with(|| built.sources.text(file).as_deref().map(lines));
                let line = source.as_ref().and_then(|lines| lines.get(loc.line as usize - 1));
                let _ = writeln!(text, "; {file}:{}: {}", loc.line, line.map_or("", |line| line));
                shown = loc;
            }
            let indent = if instruction.ends_with(':') { "" } else { "    " };
            let _ = writeln!(text, "{indent}{instruction}");
        }
        Ok(text)
    }

    /// Its instructions by their file and line.
    pub(crate) fn isa_by_line(&self) -> BTreeMap<String, BTreeMap<u32, Vec<String>>> {
        let mut files: BTreeMap<String, BTreeMap<u32, Vec<String>>> = BTreeMap::new();
        for IsaLine { text, loc, .. } in self.decoded().map(|decoded| decoded.1).unwrap_or_default()
        {
            if let Some(file) = self.program.0.module.file_of(loc) {
                files.entry(file.to_string()).or_default().entry(loc.line).or_default().push(text);
            }
        }
        files
    }

    /// For work-groups of `local` work-items, or with `None` of those that it requires or a usual
    /// number. Local memory that is an argument is not counted.
    pub fn resources(&self, local: Option<&[usize]>) -> Result<Resources, Error> {
        let settings = self.program.0.device.settings();
        let one_group =
            |local| NdRange::new(local)?.with_local(local)?.geometry(self.declaration(), settings);
        let given = local.map(one_group).transpose()?.map(|geometry| geometry.local_size);
        let size =
            given.or(self.declaration().required_group_size).map(|sides| sides.iter().product());
        let size = size.unwrap_or(USUAL_GROUP_SIZE.min(settings.target.device.work_group_size));
        Ok(self.decoded()?.0.resources(&self.signature().memory, size))
    }
}
