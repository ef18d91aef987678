//! The intrinsics of pointers and memory.

use trefoil_nir::{Access, AccessFlags, Type, Value, Values};

use crate::error::Result;
use crate::function::memory::{load_part, store_part};
use crate::function::{Body, Width, one};
use crate::llvm;
use crate::types::{is_packed, unsupported_type};

/// Where the elements of a masked access are.
#[derive(Clone, Copy, PartialEq)]
enum Spread {
    /// Each at its own index.
    InPlace,
    /// The chosen ones one after another.
    Compressed,
    /// Each at its own pointer.
    Scattered,
}

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn memory_intrinsic(
        &mut self,
        inst: llvm::Value<'m>,
        words: &[&str],
    ) -> Option<Result<Values>> {
        Some(match *words {
            [_, "element", "unordered", "atomic", ..] => return None,
            ["memcpy" | "memmove", ..] => self.copy(inst),
            ["memset", ..] => self.fill(inst),
            ["experimental", "memset", "pattern", ..] => self.fill_with_pattern(inst),
            ["ptrmask", ..] => self.mask_pointers(inst),
            ["objectsize", ..] if Width::of(inst).0 <= 64 => {
                // The size is not known, so the answer is the bound that was asked for.
                let bound = if inst.operand(1).is_zero_or_undefined() { u64::MAX } else { 0 };
                let bound = self.b.constant(Type::B64, bound);
                Ok(one(Width::of(inst).fit(self.b, bound)))
            }
            ["masked", "load", ..] => self.masked_load(inst, Spread::InPlace),
            ["masked", "expandload", ..] => self.masked_load(inst, Spread::Compressed),
            ["masked", "gather", ..] => self.masked_load(inst, Spread::Scattered),
            ["masked", "store", ..] => self.masked_store(inst, Spread::InPlace),
            ["masked", "compressstore", ..] => self.masked_store(inst, Spread::Compressed),
            ["masked", "scatter", ..] => self.masked_store(inst, Spread::Scattered),
            _ => return None,
        })
    }

    fn copy(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (to, from) = (self.place(inst.operand(0))?, self.place(inst.operand(1))?);
        let bytes = self.b.u2u(64, self.low_part(inst.operand(2))?);
        self.b.copy_deref(to, from, bytes, block_access(inst, &[0, 1]));
        Ok(Values::new())
    }

    fn fill(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (to, byte) = (self.place(inst.operand(0))?, self.single(inst.operand(1))?);
        let bytes = self.b.u2u(64, self.low_part(inst.operand(2))?);
        self.b.fill_deref(to, byte, bytes, block_access(inst, &[0]));
        Ok(Values::new())
    }

    fn fill_with_pattern(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (b, ty) = (self.b, inst.operand(1).ty());
        if self.unit.types.is_large(ty) || is_packed(ty) {
            return Err(unsupported_type(ty));
        }
        let (to, pattern) = (self.place(inst.operand(0))?, self.parts(inst.operand(1))?);
        let (parts, stride) = (self.stored_parts(ty)?, self.unit.types.size(ty)?);
        let count = b.u2u(64, self.low_part(inst.operand(2))?);
        let access = block_access(inst, &[0]).at_offset(stride);
        let store_one = |[index]: [Value; 1]| {
            for (&part, &value) in parts.iter().zip(&pattern) {
                store_part(b, part, b.deref_array(to, index, stride), access, value);
            }
            [b.iadd(index, 1)]
        };
        b.while_loop([b.constant(Type::B64, 0)], |[index]| b.ult(index, count), store_one);
        Ok(Values::new())
    }

    /// Steps back by the bits that the mask clears, so that the pointer keeps its object.
    fn mask_pointers(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (b, pointers) = (self.b, self.parts(inst.operand(0))?);
        let masked = |(pointer, mask)| {
            let cleared = b.iand(b.address_of(pointer), b.inot(b.u2u(64, mask)));
            b.address_from_deref(b.deref_ptr_as_array(pointer, b.ineg(cleared), 1))
        };
        Ok(pointers.into_iter().zip(self.lanes(inst.operand(1))?).map(masked).collect())
    }

    /// The first argument has the pointers. The last two are the mask and the other elements.
    fn masked_load(&mut self, inst: llvm::Value<'m>, spread: Spread) -> Result<Values> {
        let (b, last) = (self.b, inst.argument_count() - 1);
        let mask = self.lanes(inst.operand(last - 1))?;
        let (places, access) = self.masked_places(inst, 0, inst.ty(), &mask, spread)?;
        let parts = self.stored_parts(inst.ty().scalar())?;
        let mut elements = self.elements(inst.operand(last))?;
        for ((element, is_chosen), place) in elements.iter_mut().zip(mask).zip(places) {
            let load = || parts.iter().map(|&part| load_part(b, part, place, access)).collect();
            *element = b.if_else(is_chosen, load, || element.clone());
        }
        Ok(self.assemble_elements(inst.ty(), &elements))
    }

    /// The first two arguments are the elements and the pointers. The last is the mask.
    fn masked_store(&mut self, inst: llvm::Value<'m>, spread: Spread) -> Result<Values> {
        let (b, vector) = (self.b, inst.operand(0));
        let mask = self.lanes(inst.operand(inst.argument_count() - 1))?;
        let (places, access) = self.masked_places(inst, 1, vector.ty(), &mask, spread)?;
        let parts = self.stored_parts(vector.ty().scalar())?;
        for ((element, is_chosen), place) in self.elements(vector)?.iter().zip(mask).zip(places) {
            b.if_then(is_chosen, || {
                for (&part, &value) in parts.iter().zip(element) {
                    store_part(b, part, place, access, value);
                }
            });
        }
        Ok(Values::new())
    }

    /// The place of each element of `vector`, given which argument has the pointers.
    fn masked_places(
        &mut self,
        call: llvm::Value<'m>,
        argument: u32,
        vector: llvm::Type<'m>,
        mask: &[Value],
        spread: Spread,
    ) -> Result<(Values, Access)> {
        let (b, stride) = (self.b, self.unit.types.size(vector.scalar())?);
        let pointers = self.parts(call.operand(argument))?;
        let align = call.argument_alignment(argument).unwrap_or(1).min(1 << 31);
        let access = Access::aligned(align as u32).at_offset(stride);
        if spread == Spread::Scattered {
            return Ok((pointers.iter().map(|&pointer| b.deref(pointer)).collect(), access));
        }
        if is_packed(vector) {
            return Err(unsupported_type(vector));
        }
        let (mut places, mut index) = (Values::new(), b.constant(Type::B64, 0));
        for &is_chosen in mask {
            places.push(b.deref_ptr_as_array(pointers[0], index, stride));
            index = match spread {
                Spread::Compressed => b.iadd(index, b.u2u(64, is_chosen)),
                _ => b.iadd(index, 1),
            };
        }
        Ok((places, access))
    }
}

/// The access of a `memcpy` or `memset`, whose last argument says whether it is volatile.
fn block_access(call: llvm::Value, pointers: &[u32]) -> Access {
    let stated = pointers.iter().map(|&index| call.argument_alignment(index).unwrap_or(1));
    let access = Access::aligned(stated.fold(1 << 31, u64::min) as u32);
    if call.operand(3).is_zero_or_undefined() { access } else { access.with(AccessFlags::VOLATILE) }
}
