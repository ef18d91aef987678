//! What the source says that only the checks need to know.
//!
//! A unit is compiled once for all settings, so frontends always leave notes. A note does nothing,
//! and may be dropped at any time: `lower` first removes those that no check will read.

use strum::{Display, EnumString};

use crate::{
    AluOp, Block, Builder, Class, EntityRef, NumberKind, Op, SubGroupFunction, Type, Value,
};

/// A fact about some values, which are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Note {
    /// `[deref, length]`: this step is into an array of a constant 64-bit length.
    Length,
    /// `[coordinates]`: they must be inside the image, unless a sampler says what lies outside.
    InImage,
    /// Every access of this function states all the alignment that its type has.
    ExactAlignment,
    /// `[result]`: this sum, difference or product is of signed integers, and must not wrap.
    Signed,
    /// `[result]`: this operation is no fault whatever it is given, since it is only a step of the
    /// source's own, or saturates.
    Unchecked,
    /// `[result, operand...]`: one operation of the source makes this float of these floats.
    Computed,
    /// The whole sub-group must come here together.
    WholeSubGroup,
    /// `[result, lane]`: a shuffle, which takes its result from that lane.
    FromLane,
    /// `[result, mask]`: the same, from its own lane with these bits flipped.
    FromFlippedLane,
    /// `[result, distance]`: the same, from an earlier lane.
    FromEarlierLane,
    /// `[result, distance]`: the same, from a later lane.
    FromLaterLane,
    /// `[result, distance]`: from an earlier lane, going once round the sub-group if need be.
    FromEarlierLaneAround,
    /// `[result, distance]`: from a later lane, likewise.
    FromLaterLaneAround,
    /// `[deref]`: the variable there is declared here, so what it held before is gone.
    Declared,
    /// The next copy by a work-group is of vectors of three, whose last quarter is padding.
    PaddedCopy,
    /// `[result]`: this instruction hands on the 64-bit event that the last copy by a work-group
    /// was given, and stands for the one that the copy gives.
    CopyEvent,
    /// `[list, count]`: the next barrier waits for a 64-bit number of events, at a pointer.
    WaitForEvents,
}

impl Note {
    pub(crate) fn accepts(self, operands: &[Type]) -> bool {
        let are_data = operands.iter().all(|ty| ty.is_data());
        match self {
            Self::Length => operands == [Type::DEREF, Type::B64],
            Self::ExactAlignment | Self::WholeSubGroup | Self::PaddedCopy => operands.is_empty(),
            Self::Declared => operands == [Type::DEREF],
            Self::CopyEvent => operands == [Type::B64],
            Self::WaitForEvents => operands == [Type::POINTER, Type::B64],
            Self::InImage | Self::Signed | Self::Unchecked => are_data && operands.len() == 1,
            Self::Computed => {
                are_data && operands.len() > 1 && operands.iter().all(|ty| ty.bits() >= 16)
            }
            _ => are_data && operands.len() == 2 && !operands[1].is_vector(),
        }
    }
}

/// How far a function had been built. See [`Builder::note_steps`].
#[derive(Clone, Copy, Debug)]
pub struct Bookmark {
    block: Block,
    insts: usize,
    blocks: usize,
}

impl Op {
    /// Whether finite operands can give it a float that is not, or numbers give it a NaN.
    pub fn can_leave_finite_floats(self) -> bool {
        use AluOp as A;
        match self {
            Self::Alu(A::FNeg | A::FAbs | A::FCopySign | A::FSat) => false,
            Self::Alu(A::FMin | A::FMax | A::RelaxedMin | A::RelaxedMax) => false,
            Self::Alu(A::FFloor | A::FCeil | A::FTrunc | A::FRoundEven) => false,
            Self::Alu(op) => op.result() == Class::Float,
            Self::Builtin(builtin) => builtin.gives_float() && builtin.operand(0) == Class::Float,
            Self::Convert(conversion) => conversion.to == NumberKind::Float,
            _ => false,
        }
    }

    /// Whether it divides integers.
    pub fn is_integer_division(self) -> bool {
        matches!(self, Self::Alu(AluOp::IDiv | AluOp::UDiv | AluOp::IRem | AluOp::URem))
    }

    /// Whether it makes an integer of a float.
    pub fn is_float_to_integer(self) -> bool {
        matches!(self, Self::Convert(how) if how.from == NumberKind::Float && how.to != how.from)
    }
}

impl Builder<'_> {
    /// Leaves a note, if the operands fit it.
    pub fn note(&self, note: Note, operands: &[Value]) {
        if note.accepts(&self.func().types_of(operands)) {
            self.emit(Op::Note(note), Type::VOID, operands);
        }
    }

    /// Notes the length of the array that `element` is a step into, unless the array is a whole
    /// variable of the function, whose bounds say as much, or the index is plainly inside it.
    pub fn note_length(&self, element: Value, length: u64) {
        let Op::DerefArray(stride) = self.op(element) else { return };
        let mut index = self.arg(element, 1);
        if matches!(self.op(index), Op::Convert(how) if how.is_resize()) {
            index = self.arg(index, 0);
        }
        let limit = length.min(self.ty(index).sign_bit());
        let is_inside = self.as_const(index).is_some_and(|index| index < limit);
        let bytes = length.saturating_mul(stride.into());
        let is_variable = matches!(self.op(self.arg(element, 0)), Op::DerefVar(var)
            if u64::from(self.func().variables[var].size) <= bytes);
        if !is_inside && !is_variable {
            self.note(Note::Length, &[element, self.constant(Type::B64, length)]);
        }
    }

    /// Notes that the variable at `pointer` is declared here, if it is one and that could happen twice.
    pub fn note_declaration(&self, pointer: Value) {
        if self.block() != Block::ENTRY && self.op(pointer) == Op::AddressFromDeref {
            let place = self.arg(pointer, 0);
            if let Op::DerefVar(_) = self.op(place) {
                self.note(Note::Declared, &[place]);
            }
        }
    }

    /// Gives the event of the copy by a work-group that was just built, which was given `event`.
    pub fn copy_event(&self, event: Value) -> Value {
        if self.ty(event) != Type::B64 {
            return event;
        }
        let own = self.ior(event, 0);
        self.note(Note::CopyEvent, &[own]);
        own
    }

    /// Notes what the wait for copies that is about to be built was given.
    pub fn note_events(&self, count: Value, list: Value) {
        if self.ty(count).is_data() {
            self.note(Note::WaitForEvents, &[list, self.i2i(64, count)]);
        }
    }

    /// Notes which lane a call of `function` has read, if it is a shuffle.
    pub fn note_shuffle(&self, function: SubGroupFunction, args: &[Value], result: Value) {
        let note = match function {
            SubGroupFunction::Shuffle => Note::FromLane,
            SubGroupFunction::ShuffleXor => Note::FromFlippedLane,
            SubGroupFunction::ShuffleUp => Note::FromEarlierLane,
            SubGroupFunction::ShuffleDown => Note::FromLaterLane,
            SubGroupFunction::ShuffleUpFromPrevious => Note::FromEarlierLaneAround,
            SubGroupFunction::ShuffleDownFromNext => Note::FromLaterLaneAround,
            _ => return,
        };
        if let Some(&number) = args.last() {
            self.note(note, &[result, number]);
        }
    }

    /// The place where the next instruction will go.
    pub fn bookmark(&self) -> Bookmark {
        let (func, block) = (self.func(), self.block());
        Bookmark { block, insts: func.blocks[block].insts.len(), blocks: func.blocks.len() }
    }

    /// Notes that all arithmetic since `start`, but for `results`, is [`Note::Unchecked`]. Says
    /// whether there was any.
    pub fn note_steps(&self, start: Bookmark, results: &[Value]) -> bool {
        let added = start.blocks..self.func().blocks.len();
        let tails = added.map(|index| (Block::new(index), 0)).chain([(start.block, start.insts)]);
        let mut has_steps = false;
        for (block, first) in tails {
            self.edit(|func| {
                for position in first..func.blocks[block].insts.len() {
                    let inst = func.blocks[block].insts[position];
                    let op = func.op(inst);
                    let can_fault = op.can_leave_finite_floats()
                        || op.is_integer_division()
                        || op.is_float_to_integer();
                    if can_fault && !results.contains(&inst) {
                        let op = Op::Note(Note::Unchecked);
                        let note = func.create(op, Type::VOID, &[inst], func.loc(inst));
                        func.blocks[block].insts.push(note);
                        has_steps = true;
                    }
                }
            });
        }
        has_steps
    }
}
