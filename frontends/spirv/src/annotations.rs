//! Names, strings and decorations, which come before the ids that they describe.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op, OpenclStd100Op};
use trefoil_nir::Linkage;

use crate::binary::{Id, Instruction, string};
use crate::decorations;
use crate::error::{Error, Fault, Result, invalid, unsupported};

/// The greatest error that OpenCL allows a built-in function.
const MOST_ULPS: f32 = 16.0;

#[derive(Default)]
pub(crate) struct Annotations<'a> {
    names: FxHashMap<Id, String>,
    /// The text of each `OpString` and the name of each extended instruction set.
    pub strings: FxHashMap<Id, String>,
    /// Each decoration's number, and its operands.
    decorations: FxHashMap<Id, Vec<(u32, &'a [u32])>>,
    member_names: FxHashMap<(Id, u32), String>,
    /// The operands of each decoration, by the struct, the member and the decoration's number.
    member_decorations: FxHashMap<(Id, u32, u32), &'a [u32]>,
    /// The decoration groups that apply to an id.
    groups: FxHashMap<Id, Vec<Id>>,
    /// The number of every decoration in the module.
    kinds: FxHashSet<u32>,
    /// For each id with a decoration that is not understood, on itself or a member, the reason.
    refused: FxHashMap<Id, Fault>,
}

impl<'a> Annotations<'a> {
    pub fn collect(instructions: &[Instruction<'a>]) -> Result<Self, Error> {
        let mut annotations = Self::default();
        for inst in instructions {
            annotations.add(inst).map_err(|fault| fault.at(inst))?;
        }
        Ok(annotations)
    }

    fn add(&mut self, inst: &Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Name => {
                let [target] = inst.words()?;
                self.names.insert(target, string(inst.words_from(1))?.0);
            }
            Op::MemberName => {
                let [target, member] = inst.words()?;
                self.member_names.insert((target, member), string(inst.words_from(2))?.0);
            }
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                let [target, member, decoration] = inst.words()?;
                self.note(target, decoration, inst.words_from(3));
                self.member_decorations.insert((target, member, decoration), inst.words_from(3));
            }
            Op::String | Op::ExtInstImport => {
                self.strings.insert(inst.result, string(inst.operands)?.0);
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                let [target, decoration] = inst.words()?;
                let decoration = decorations::registered_number(decoration);
                self.note(target, decoration, inst.words_from(2));
                self.decorations.entry(target).or_default().push((decoration, inst.words_from(2)));
            }
            Op::GroupDecorate => {
                let [group] = inst.words()?;
                for &target in inst.words_from(1) {
                    self.groups.entry(target).or_default().push(group);
                    self.inherit_refusal(target, group);
                }
            }
            Op::GroupMemberDecorate => {
                let [group] = inst.words()?;
                for &[target, member] in inst.words_from(1).as_chunks().0 {
                    for &(decoration, operands) in
                        self.decorations.get(&group).into_iter().flatten()
                    {
                        self.member_decorations.insert((target, member, decoration), operands);
                    }
                    self.inherit_refusal(target, group);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn note(&mut self, target: Id, decoration: u32, operands: &[u32]) {
        self.kinds.insert(decoration);
        if let Err(fault) = decorations::check(decoration, operands) {
            self.refused.insert(target, fault);
        }
    }

    fn inherit_refusal(&mut self, target: Id, group: Id) {
        if let Some(fault) = self.refused.get(&group) {
            self.refused.insert(target, fault.clone());
        }
    }

    /// Fails if the result of `inst` has a decoration that cannot be honoured.
    pub fn check(&self, inst: &Instruction) -> Result<()> {
        if let Some(fault) = self.refused.get(&inst.result) {
            return Err(fault.clone());
        }
        // Core arithmetic and the square root are correctly rounded.
        if inst.op == Op::ExtInst
            && inst.operands.get(1) != Some(&(OpenclStd100Op::sqrt as u32))
            && let Some(bound) = self.operand(inst.result, Decoration::FPMaxErrorDecorationINTEL)
            && f32::from_bits(bound) < MOST_ULPS
        {
            return Err(unsupported!("FPMaxErrorDecorationINTEL below {MOST_ULPS} ulps"));
        }
        Ok(())
    }

    /// Whether anything in the module has this decoration.
    pub fn has_any(&self, kind: Decoration) -> bool {
        self.kinds.contains(&(kind as u32))
    }

    /// Empty if the id has no name.
    pub fn name(&self, id: Id) -> &str {
        self.names.get(&id).map_or("", String::as_str)
    }

    /// Empty if the member has no name.
    pub fn member_name(&self, id: Id, member: u32) -> &str {
        self.member_names.get(&(id, member)).map_or("", String::as_str)
    }

    pub fn member_has(&self, id: Id, member: u32, kind: Decoration) -> bool {
        self.member_decorations.contains_key(&(id, member, kind as u32))
    }

    /// The first operand of a member's decoration.
    pub fn member_operand(&self, id: Id, member: u32, kind: Decoration) -> Option<u32> {
        self.member_decorations.get(&(id, member, kind as u32))?.first().copied()
    }

    pub fn string(&self, id: Id) -> Result<&str> {
        self.strings.get(&id).map(String::as_str).ok_or_else(|| invalid!("%{id} is not a string"))
    }

    /// The operands of each decoration of this kind, whether direct or through a group.
    fn all(&self, id: Id, kind: Decoration) -> impl Iterator<Item = &'a [u32]> {
        let holders = self.groups.get(&id).into_iter().flatten().copied().chain([id]);
        let decorations = holders.filter_map(|holder| self.decorations.get(&holder)).flatten();
        decorations.filter(move |found| found.0 == kind as u32).map(|found| found.1)
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.all(id, kind).next().is_some()
    }

    /// The first operand of a decoration.
    pub fn operand(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.all(id, kind).next()?.first().copied()
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.all(id, Decoration::FuncParamAttr).any(|operands| operands == [attribute as u32])
    }

    /// The name by which the host asks for a variable, or an empty one.
    pub fn host_name(&self, id: Id) -> Result<String> {
        match self.all(id, Decoration::HostAccessINTEL).next() {
            Some([_access, name @ ..]) => Ok(string(name)?.0),
            _ => Ok(String::new()),
        }
    }

    /// The name and linkage of a function or variable.
    pub fn symbol(&self, id: Id) -> Result<(String, Linkage)> {
        let Some(operands) = self.all(id, Decoration::LinkageAttributes).next() else {
            // glslang puts a function's parameter types after its name.
            let name = self.name(id).split('(').next().filter(|name| !name.is_empty());
            let name = name.map(str::to_owned);
            return Ok((name.unwrap_or_else(|| format!("id{id}")), Linkage::Internal));
        };
        let (name, rest) = string(operands)?;
        match rest.first().copied().and_then(LinkageType::from_u32) {
            Some(LinkageType::Export) => Ok((name, Linkage::Export)),
            Some(LinkageType::Import) => Ok((name, Linkage::Import)),
            Some(_) => Ok((name, Linkage::Weak)),
            None => Err(invalid!("`{name}` has an unknown linkage")),
        }
    }
}
