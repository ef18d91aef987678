//! Trefoil's intermediate representation: flat SSA in explicit basic blocks, in the style of NIR.
//!
//! A [`Module`] holds [`Function`]s, [`Global`]s and [`Kernel`]s. Every instruction is a
//! [`Value`] with one [`Op`] and one [`Type`]. Code is made with a [`Builder`], changed with
//! [`rewrite`], checked with [`Module::validate`], and printed and parsed as text.
//!
//! ```
//! use trefoil_nir::{Builder, Function, Module, Type};
//!
//! let mut func = Function::new("twice_plus_one", &[Type::B32], &[Type::B32]);
//! let x = func.params()[0];
//! let b = Builder::new(&mut func);
//! b.ret(&[b.ffma(x, 2.0, 1.0)]);
//!
//! let mut module = Module::default();
//! module.functions.push(func);
//! module.validate().unwrap();
//! assert!(module.to_string().contains("%1: 32 = ffma %0, 2.0:32, 1.0:32"));
//! ```

#![forbid(unsafe_code)]

mod alu;
pub mod analysis;
mod builder;
mod builtin;
mod channels;
mod collective;
mod compact;
mod control;
mod convert;
mod diagnostic;
mod fault;
mod footprint;
mod function;
mod hash;
mod image;
mod inlined;
mod kernel;
mod locations;
mod memory;
mod module;
mod name;
mod note;
mod op;
mod probe;
mod rewrite;
mod shader_sampler;
mod shadow;
mod source_loops;
mod sub_group;
mod sub_group_blocks;
mod symbols;
mod target;
mod text;
mod texture;
mod types;
mod validate;

pub use alu::{AluFlags, AluOp, Class, LaneFn, Lanes};
pub use builder::{Builder, Operand};
pub use builtin::{BitFunction, Builtin, BuiltinError, IntegerDot, OpenClFunction};
pub use collective::Collective;
pub use control::{Block, BlockData, Edge, Terminator};
pub use convert::{Conversion, Rounding, float_bits, float_value};
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use diagnostic::{Diagnostic, Severity};
pub use fault::{Fault, Formula};
pub use footprint::{Footprint, Share};
pub use function::{Function, Inlining, Value, Values, Var, Variable};
pub use image::{
    Addressing, ChannelEncoding, ImageAccess, ImageDescriptor, ImageOp, ImageShape, ImageType,
    Sampler,
};
pub use inlined::{InlinedCall, InlinedCalls};
pub use kernel::{ArgKind, Kernel, KernelArg, MemoryLayout, Object, Qualifiers, Region};
pub use memory::{
    Access, AccessFlags, Atomic, AtomicOp, Fence, MemoryAccess, MemoryOrder, Scope, Space, Spaces,
};
pub use module::{FuncId, Global, GlobalId, Linkage, Loc, Module, Relocation};
pub use name::Name;
pub use note::{Bookmark, Note};
pub use op::{Axis, Effects, Intermediate, Op, Reg, Slot, SystemValue};
pub use probe::{CopyStep, Probe, Span, Touch, Usage, Watch};
pub use rewrite::{Rewrite, rewrite};
pub use shader_sampler::{Border, DepthComparison, SamplerField, ShaderAddressing, ShaderSampler};
pub use shadow::ShadowLayout;
pub use sub_group::{SubGroupFunction, SubGroupOp};
pub use symbols::{Progress, SourceMember, SourceType, SourceVariable, Symbol, Symbols};
pub use target::{DeviceLimits, Machine, PassLimits, Resource, Target, TargetError};
pub use text::ParseError;
pub use texture::{Lookup, TextureOp, TextureShape};
pub use thin_vec::ThinVec;
pub use types::{NumberKind, NumberType, Type};
pub use validate::{Phase, ValidationError};
