//! Turns copies and fills into loads and stores.

use trefoil_nir::{Access, AccessFlags, Builder, Function, Op, Rewrite, Type, Value, rewrite};

/// Up to this many units are moved without a loop.
const MOST_UNROLLED: u64 = 64;
/// The most components of each load and store.
const MOST_COMPONENTS: u32 = 4;

/// Replaces every [`Op::CopyDeref`] and [`Op::FillDeref`].
pub fn lower_copies(func: &mut Function) -> bool {
    lower(func, MOST_COMPONENTS, |b, target, source| {
        let same_space = b.ieq(b.space_of(target), b.space_of(source));
        b.iand(same_space, b.ult(b.address_of(source), b.address_of(target)))
    })
}

/// Like [`lower_copies`], but never takes a fat pointer apart.
///
/// Bytes move one at a time: to whoever reads the result, an unaligned vector of bytes looks like a
/// cast that the `misaligned` check must report.
pub fn lower_copies_opaquely(func: &mut Function) -> bool {
    lower(func, 1, |b, target, source| b.ult(b.pack_pointer(source), b.pack_pointer(target)))
}

/// Given pointers to a copy's target and source, tests whether to start from the end.
type Backwards = fn(&Builder<'_>, Value, Value) -> Value;

fn lower(func: &mut Function, bytes_together: u32, backwards: Backwards) -> bool {
    rewrite(func, |b, inst| {
        match (b.op(inst), &b.args(inst)[..]) {
            (Op::CopyDeref(access), &[to, from, bytes]) => {
                Run::new(b, access.with(AccessFlags::COPY), bytes, bytes_together)
                    .copy(to, from, backwards)
            }
            (Op::FillDeref(access), &[byte, to, bytes]) => {
                Run::new(b, access, bytes, bytes_together).fill(to, byte)
            }
            _ => return Rewrite::Keep,
        }
        Rewrite::Remove
    })
}

/// Some bytes, divided into equal units.
struct Run<'b, 'f> {
    b: &'b Builder<'f>,
    access: Access,
    unit: Type,
    count: Value,
    /// The most units in one access.
    components: u32,
}

impl<'b, 'f> Run<'b, 'f> {
    /// `bytes_together` is the most components in an access, if the units are bytes.
    fn new(b: &'b Builder<'f>, access: Access, bytes: Value, bytes_together: u32) -> Self {
        // The alignment hints at the members: 8 at pointers and doubles, more at vectors of words.
        let widest = if access.align() > 8 { 4 } else { access.align() };
        let known = b.as_const(bytes);
        let size = known.map_or(1, |bytes| 1 << (bytes | u64::from(widest)).trailing_zeros());
        let count = known.map_or(bytes, |bytes| b.constant(Type::B64, bytes / u64::from(size)));
        let components = if size == 1 { bytes_together } else { MOST_COMPONENTS };
        Self { b, access, unit: Type::scalar(8 * size), count, components }
    }

    /// The byte offset and type of each piece of a short run.
    fn pieces(&self) -> Option<Vec<(u32, Type)>> {
        let count = self.b.as_const(self.count).filter(|&count| count <= MOST_UNROLLED)? as u32;
        let piece = |first: u32| {
            (
                first * self.unit.bytes(),
                self.unit.with_components((count - first).min(self.components) as usize),
            )
        };
        Some((0..count).step_by(self.components as usize).map(piece).collect())
    }

    fn copy(&self, to: Value, from: Value, backwards: Backwards) {
        let Self { b, access, unit, count, .. } = *self;
        if let Some(pieces) = self.pieces() {
            // Everything is read before anything is written, since the places may overlap.
            let read = |&(offset, ty)| {
                b.load_deref(ty, b.deref_struct(from, offset), access.at_offset(offset))
            };
            let values: Vec<_> = pieces.iter().map(read).collect();
            for ((offset, _), value) in pieces.into_iter().zip(values) {
                b.store_deref(b.deref_struct(to, offset), value, access.at_offset(offset));
            }
            return;
        }
        let [target, source] = [to, from].map(|place| b.address_from_deref(place));
        let backwards = backwards(b, target, source);
        self.for_each_unit(|step| {
            let index = b.select(backwards, b.iadd(count, b.inot(step)), step);
            let access = access.at_offset(unit.bytes());
            let value = b.load_deref(unit, b.deref_array(from, index, unit.bytes()), access);
            b.store_deref(b.deref_array(to, index, unit.bytes()), value, access);
        });
    }

    fn fill(&self, to: Value, byte: Value) {
        let Self { b, access, unit, .. } = *self;
        let pattern = b.imul(b.u2u(unit.bits(), byte), 0x0101_0101_0101_0101_u64);
        let Some(pieces) = self.pieces() else {
            return self.for_each_unit(|index| {
                let place = b.deref_array(to, index, unit.bytes());
                b.store_deref(place, pattern, access.at_offset(unit.bytes()));
            });
        };
        for (offset, ty) in pieces {
            let value = b.splat(pattern, ty.components());
            b.store_deref(b.deref_struct(to, offset), value, access.at_offset(offset));
        }
    }

    fn for_each_unit(&self, body: impl FnOnce(Value)) {
        let b = self.b;
        let step = |[index]: [Value; 1]| {
            body(index);
            [b.iadd(index, 1)]
        };
        b.while_loop([b.constant(Type::B64, 0)], |[index]| b.ult(index, self.count), step);
    }
}
