//! Taking things out of a module without translating it.

use std::collections::BTreeMap;

use spirv::{ExecutionModel, Op};

use crate::binary::{Binary, Id, Instruction, string};
use crate::error::Error;

const NOP: u32 = 1 << 16;
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;

/// The module with the compute shader of this name as its only entry point, if it has one. Its
/// other shaders may be of any stage.
pub fn only_compute_shader(bytes: &[u8], name: &str) -> Result<Option<Vec<u8>>, Error> {
    let binary = Binary::new(bytes)?;
    let instructions = binary.instructions()?;
    let is_wanted = |inst: &&Instruction| {
        inst.op == Op::EntryPoint
            && inst.operands.first() == Some(&(ExecutionModel::GLCompute as u32))
            && string(inst.words_from(2)).is_ok_and(|(found, _)| found == name)
    };
    let Some(wanted) = instructions.iter().find(is_wanted) else { return Ok(None) };
    let mut words = binary.words().to_vec();
    for inst in &instructions {
        let is_of_another = match inst.op {
            Op::EntryPoint => inst.offset != wanted.offset,
            Op::ExecutionMode | Op::ExecutionModeId => {
                inst.operands.first() != wanted.operands.get(1)
            }
            _ => false,
        };
        if is_of_another {
            words[inst.offset..][..=inst.operands.len()].fill(NOP);
        }
    }
    Ok(Some(words.into_iter().flat_map(u32::to_le_bytes).collect()))
}

/// The name and the text of each source file that the module's debug information holds.
pub fn embedded_sources(bytes: &[u8]) -> Result<Vec<(String, String)>, Error> {
    let binary = Binary::new(bytes)?;
    let literal = |words| string(words).map(|(text, _)| text).unwrap_or_default();
    let mut strings: BTreeMap<Id, String> = BTreeMap::new();
    let mut files: Vec<(String, String)> = Vec::new();
    for inst in binary.instructions()? {
        let text_of = |id| strings.get(id).cloned().unwrap_or_default();
        let is_debug = |set| text_of(set).starts_with("NonSemantic.Shader.DebugInfo.");
        let more = match (inst.op, inst.operands) {
            (Op::String | Op::ExtInstImport, words) => {
                strings.insert(inst.result, literal(words));
                continue;
            }
            (Op::Source, [_, _, file, text @ ..]) => {
                files.push((text_of(file), String::new()));
                literal(text)
            }
            (Op::ExtInst, [set, DEBUG_SOURCE, file, text]) if is_debug(set) => {
                files.push((text_of(file), String::new()));
                text_of(text)
            }
            (Op::SourceContinued, text) => literal(text),
            (Op::ExtInst, [set, DEBUG_SOURCE_CONTINUED, text]) if is_debug(set) => text_of(text),
            _ => continue,
        };
        if let Some((_, text)) = files.last_mut() {
            *text += &more;
        }
    }
    files.retain(|(_, text)| !text.is_empty());
    for (_, text) in &mut files {
        // For SPIR-V 1.0, glslang lists its options in lines of its own before the first.
        if text.starts_with("// OpModuleProcessed")
            && let Some((_, source)) = text.split_once("#line 1\n")
        {
            *text = source.to_owned();
        }
    }
    Ok(files)
}
