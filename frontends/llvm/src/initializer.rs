//! The first contents of variables, as bytes and relocations.

use trefoil_nir::{Global, GlobalId, Relocation, Type};

use crate::error::{Cause, Result};
use crate::llvm::{self, Kind, Opcode};
use crate::module::{Unit, function_address};
use crate::types::{Step, is_packed};

/// A constant number, or the address of a variable plus one.
struct Address {
    base: Option<GlobalId>,
    offset: i64,
}

impl<'m> Unit<'m> {
    /// Writes `constant` into a variable, `offset` bytes in.
    pub fn initialize(
        &mut self,
        id: GlobalId,
        offset: u32,
        constant: llvm::Value<'m>,
    ) -> Result<()> {
        if constant.is_zero_or_undefined() {
            return Ok(());
        }
        let ty = constant.ty();
        match ty.kind() {
            Kind::Vector(..) if is_packed(ty) => return Err(unsupported(constant)),
            Kind::Vector(..) | Kind::Array(..) | Kind::Struct(_) => {
                let members: Vec<_> = self.types.members(ty)?.collect();
                for (index, (_, within)) in (0..).zip(members) {
                    let member = constant.element(index).ok_or_else(|| unsupported(constant))?;
                    self.initialize(id, offset + within, member)?;
                }
            }
            Kind::Int(bits) | Kind::Float(bits) if let Some(number) = constant.constant_bits() => {
                self.write(id, offset, &number.to_le_bytes()[..bits.div_ceil(8) as usize])?;
            }
            Kind::Pointer(_) | Kind::Int(64) => match self.address(constant)? {
                Address { base: Some(target), offset: addend } => {
                    let relocation = Relocation { offset: offset.into(), target, addend };
                    self.module.globals[id].relocations.push(relocation);
                }
                Address { base: None, offset: bits } => {
                    self.write(id, offset, &bits.to_le_bytes())?
                }
            },
            _ => return Err(unsupported(constant)),
        }
        Ok(())
    }

    /// Members are written in order, so each one extends the initializer.
    fn write(&mut self, id: GlobalId, offset: u32, bytes: &[u8]) -> Result<()> {
        if offset as usize + bytes.len() > Global::MAX_INITIALIZER {
            let most = Global::MAX_INITIALIZER;
            return Err(Cause::unsupported(format!("an initializer of over {most} bytes")));
        }
        let initializer = &mut self.module.globals[id].initializer;
        initializer.resize(offset as usize, 0);
        initializer.extend_from_slice(bytes);
        Ok(())
    }

    fn address(&self, constant: llvm::Value<'m>) -> Result<Address> {
        use Opcode::{LLVMAdd, LLVMAddrSpaceCast, LLVMBitCast, LLVMIntToPtr, LLVMPtrToInt};
        match constant.opcode() {
            Some(LLVMAddrSpaceCast | LLVMBitCast | LLVMIntToPtr | LLVMPtrToInt) => {
                self.address(constant.operand(0))
            }
            Some(Opcode::LLVMGetElementPtr) => self.displaced(constant, self.offset_of(constant)?),
            Some(LLVMAdd) => self.displaced(constant, signed(constant.operand(1))?),
            None if constant.is_alias() => self.address(constant.aliasee()),
            None if constant.is_function() => {
                Ok(Address { base: None, offset: function_address(constant) as i64 })
            }
            None if constant.is_variable() => {
                Ok(Address { base: Some(self.variable(constant)?), offset: 0 })
            }
            None if constant.is_zero_or_undefined() => Ok(Address { base: None, offset: 0 }),
            None if let Some(bits) = constant.constant_bits() => {
                Ok(Address { base: None, offset: bits as i64 })
            }
            _ => Err(unsupported(constant)),
        }
    }

    /// The address in an expression's first operand, moved by some bytes.
    fn displaced(&self, expression: llvm::Value<'m>, bytes: i64) -> Result<Address> {
        let Address { base, offset } = self.address(expression.operand(0))?;
        Ok(Address { base, offset: offset.wrapping_add(bytes) })
    }

    /// The bytes that a constant `getelementptr` adds.
    fn offset_of(&self, expression: llvm::Value<'m>) -> Result<i64> {
        self.types.steps(expression)?.into_iter().try_fold(0i64, |offset, step| {
            Ok(offset.wrapping_add(match step {
                Step::Field(within) => within.into(),
                Step::Element { index, stride, .. } => signed(index)?.wrapping_mul(stride.into()),
            }))
        })
    }
}

fn signed(constant: llvm::Value) -> Result<i64> {
    match (constant.ty().kind(), constant.constant_bits()) {
        (Kind::Int(width), Some(bits)) => Ok(Type::scalar(width.min(64)).sign_extend(bits as u64)),
        _ => Err(unsupported(constant)),
    }
}

fn unsupported(constant: llvm::Value) -> Cause {
    Cause::unsupported(format!("`{constant}` in an initializer"))
}
