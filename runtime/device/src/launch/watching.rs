//! What the checks have to see of a launch, and what they saw it touch.

use std::ops::Range;
use std::sync::Arc;

use trefoil_abi::Geometry;
use trefoil_lower::{ArgumentUse, Watching};
use trefoil_nir::Touch;

use super::KernelRun;
use crate::unordered::{Deed, MOST_RANGES, Origin, Use, addresses, shared};
use crate::{Argument, Buffer};

fn bytes_of(argument: &Argument) -> Option<&Buffer> {
    match argument {
        Argument::Buffer(buffer) => Some(buffer),
        Argument::Image(image) => Some(image.texels()),
        _ => None,
    }
}

/// For a launch of a kernel that may put its arguments to `uses`.
pub(crate) fn watching(
    arguments: &[Argument],
    uses: &[ArgumentUse],
    geometry: &Geometry,
) -> Watching {
    let used = || arguments.iter().zip(uses).enumerate();
    let is_suspect = |position: usize, argument: &Argument, own: &ArgumentUse| {
        let Some(buffer) = bytes_of(argument) else {
            return matches!(argument, Argument::Address(_));
        };
        let is_aliased = used().any(|(other_position, (other, theirs))| {
            other_position != position
                && (own.writes || theirs.writes)
                && bytes_of(other)
                    .is_some_and(|other| shared(&addresses(buffer), &addresses(other)).is_some())
        });
        is_aliased
            || (own.writes && buffer.is_read_only())
            || (own.reads && buffer.is_write_only())
            || !buffer.addresses().start.is_multiple_of(own.align.max(1).into())
    };
    let mut watching = Watching::default();
    let suspects =
        used().filter(|&(position, (argument, own))| is_suspect(position, argument, own));
    watching.suspects = suspects.map(|(position, _)| position).collect();
    let [columns, rows, layers] = geometry.global_size;
    watching.is_one_row = columns <= Watching::LONGEST_ROW && rows == 1 && layers == 1;
    watching
}

impl KernelRun {
    /// The bytes that the launch is known to have touched, and the buffers that it may have.
    pub(super) fn describe_deed(&self) -> Option<Deed> {
        let (checks, prepared) = (self.checks.as_ref()?, self.kernel.prepared().ok()?);
        let declaration = self.kernel.declaration();
        let buffers = self.objects.iter().filter_map(|(position, argument)| {
            Some((*position, bytes_of(argument)?, &*declaration.args[*position].name))
        });
        let mut uses = Vec::new();
        for touch in [Touch::Read, Touch::Write, Touch::AtomicRead, Touch::AtomicWrite] {
            let ranges = checks.footprint(touch, MOST_RANGES);
            let within = |buffer: &Buffer| -> Vec<Range<u64>> {
                let whole = addresses(buffer);
                let first = ranges.partition_point(|range| range.end <= whole.start);
                ranges[first..].iter().map_while(|range| shared(range, &whole)).collect()
            };
            // The kernel may also follow pointers into shared blocks that are not its arguments.
            let mut blocks: Vec<_> = ranges
                .iter()
                .filter_map(|range| self.shared_memory.find(range.start as usize))
                .collect();
            blocks.dedup_by_key(|block| block.addresses());
            let unnamed = blocks.into_iter().map(|block| (block, ""));
            for (buffer, name) in
                unnamed.chain(buffers.clone().map(|(_, buffer, name)| (buffer, name)))
            {
                let touched = within(buffer);
                if !touched.is_empty() {
                    let described = self.descriptors.as_ref();
                    let more = described.and_then(|it| it.0.describe(buffer.addresses()));
                    uses.push(Use::new(buffer, touch, touched).named(name, more));
                }
            }
        }
        let possible = buffers.filter_map(|(position, buffer, _)| {
            let used = prepared.uses.get(position).filter(|used| used.reads || used.writes)?;
            Some(Use::whole(buffer, if used.writes { Touch::Write } else { Touch::Read }))
        });
        let possible = Some((possible.collect(), Arc::clone(&prepared.allowance)));
        let origin = self.descriptors.is_some().then(|| Origin {
            kernel: declaration.name.to_string(),
            sources: Arc::clone(&self.kernel.program.0.sources),
            accesses: checks.footprint_by_place(&self.plain_launch(), MOST_RANGES),
        });
        Some(Deed { doer: format!("kernel `{}`", declaration.name), uses, possible, origin })
    }
}
