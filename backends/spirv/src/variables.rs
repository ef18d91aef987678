//! The variables outside functions: the module's own, and the built-in ones.

use rspirv::dr::Operand;
use spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use trefoil_nir::{Global, GlobalId, Relocation, Space, Type};

use crate::error::{Cause, Result};
use crate::forms::{Form, storage_class};
use crate::writer::{Writer, ids};

/// The most bytes in one constant array, well within what an instruction can list.
const LONGEST_RUN: usize = 1 << 15;

/// A constant and its type.
struct Piece {
    ty: Word,
    value: Word,
}

impl Writer<'_> {
    /// Declares a built-in variable on its first use.
    pub fn input(&mut self, which: BuiltIn, ty: Type) -> Word {
        if let Some(&(_, known)) = self.inputs.iter().find(|input| input.0 == which) {
            return known;
        }
        let pointer = self.pointer_type(StorageClass::Input, Form::Int(ty));
        let id = self.declare(Op::Variable, pointer, vec![StorageClass::Input.into()]);
        self.builder.name(id, format!("__spirv_BuiltIn{which:?}"));
        self.builder.decorate(id, Decoration::BuiltIn, [which.into()]);
        self.builder.decorate(id, Decoration::Constant, []);
        self.inputs.push((which, id));
        id
    }

    /// Declares a variable of the module on its first use, after those that it points to.
    pub fn global(&mut self, id: GlobalId) -> Result<Word> {
        let global = &self.module.globals[id];
        if let Some(known) = self.globals.get(&id) {
            let name = &global.name;
            return known
                .ok_or_else(|| Cause(format!("the initializer of `{name}` leads back to it")));
        }
        self.globals.insert(id, None);
        let class = storage_class(global.space);
        let (ty, initializer) = match global.space {
            Space::Local => (self.array_type(Type::B8, global.size), None),
            _ => self.initializer(global).map(|Piece { ty, value }| (ty, Some(value)))?,
        };
        let pointer = self.builder.type_pointer(None, class, ty);
        let variable =
            self.declare(Op::Variable, pointer, [vec![class.into()], ids(initializer)].concat());
        self.name(variable, &global.name);
        self.builder.decorate(variable, Decoration::Alignment, [global.align.into()]);
        if global.space == Space::Constant {
            self.builder.decorate(variable, Decoration::Constant, []);
        }
        self.globals.insert(id, Some(variable));
        Ok(variable)
    }

    /// Runs of bytes and the pointers between them, in a packed struct if there are several.
    fn initializer(&mut self, global: &Global) -> Result<Piece> {
        let mut relocations = global.relocations.clone();
        relocations.sort_by_key(|relocation| relocation.offset);
        let (mut pieces, mut start) = (Vec::new(), 0);
        for relocation in relocations {
            self.add_bytes(&mut pieces, global, start, relocation.offset);
            pieces.push(self.address(relocation)?);
            start = relocation.offset + 8;
        }
        self.add_bytes(&mut pieces, global, start, global.size.max(1));
        if pieces.len() == 1 {
            return Ok(pieces.remove(0));
        }
        // An id of its own keeps the decoration from other structs of the same members.
        let ty = self.builder.id();
        self.builder.type_struct_id(Some(ty), pieces.iter().map(|piece| piece.ty));
        self.builder.decorate(ty, Decoration::CPacked, []);
        let members = ids(pieces.iter().map(|piece| piece.value));
        let is_plain = global.relocations.is_empty();
        let op = if is_plain { Op::ConstantComposite } else { Op::SpecConstantComposite };
        Ok(Piece { ty, value: self.declare(op, ty, members) })
    }

    fn add_bytes(&mut self, pieces: &mut Vec<Piece>, global: &Global, start: u64, end: u64) {
        let stated_end = end.min(global.initializer.len() as u64).max(start);
        let stated = global.initializer.get(start as usize..stated_end as usize).unwrap_or(&[]);
        for run in stated.chunks(LONGEST_RUN) {
            let ty = self.array_type(Type::B8, run.len() as u64);
            let bytes =
                ids(run.iter().map(|&byte| self.constant(Form::Int(Type::B8), byte.into())));
            pieces.push(Piece { ty, value: self.declare(Op::ConstantComposite, ty, bytes) });
        }
        if stated_end < end {
            let ty = self.array_type(Type::B8, end - stated_end);
            pieces.push(Piece { ty, value: self.declare(Op::ConstantNull, ty, vec![]) });
        }
    }

    fn address(&mut self, Relocation { target, addend, .. }: Relocation) -> Result<Piece> {
        let variable = self.global(target)?;
        let ty = self.ty(Form::Pointer(storage_class(self.module.globals[target].space)));
        let offset = self.constant(Form::Int(Type::B64), addend as u64);
        let mut fold = |op, operands: &[Word]| {
            let op = vec![Operand::LiteralSpecConstantOpInteger(op)];
            self.declare(Op::SpecConstantOp, ty, [op, ids(operands.to_vec())].concat())
        };
        let start = fold(Op::Bitcast, &[variable]);
        let value = if addend == 0 { start } else { fold(Op::PtrAccessChain, &[start, offset]) };
        Ok(Piece { ty, value })
    }
}
