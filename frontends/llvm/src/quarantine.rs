//! Reads foreign modules in another process, since damaged ones can crash LLVM.
//!
//! The answer is a letter for the outcome, then fields of text, each ending in a zero byte.

use std::io;

use trefoil_nir::{Diagnostic, Module};
use trefoil_quarantine::frontend::{self, LlvmAnswer, LlvmRequest};
use trefoil_quarantine::in_child;

use crate::{Error, module};

const GAVE_UP: &str = "it is damaged, and LLVM's reader gave up on it";

pub(crate) fn translate(bytes: &[u8], wants_symbols: bool) -> Result<Module, Error> {
    let request = LlvmRequest { module: bytes.to_vec(), wants_symbols };
    let LlvmAnswer(answer) = if frontend::abilities().llvm {
        frontend::ask(request).map_err(|died| Error::InvalidModule(format!("{GAVE_UP}: {died}")))?
    } else {
        answer(request)
    };
    decode(&answer).unwrap_or_else(|| Err(Error::InvalidModule(GAVE_UP.to_owned())))
}

/// Reads a module: in the frontend process, or else in a forked copy of this one.
pub(crate) fn answer(LlvmRequest { module, wants_symbols }: LlvmRequest) -> LlvmAnswer {
    let read = || encode(module::translate(&module, None, wants_symbols)).into();
    let failed = |error: io::Error| {
        encode(Err(Error::InvalidModule(format!("cannot start a reader: {error}")))).into()
    };
    LlvmAnswer(in_child(module.len(), read).unwrap_or_else(failed))
}

fn encode(result: Result<Module, Error>) -> String {
    match result {
        Ok(module) => format!("m{module}\0"),
        Err(Error::Refused(refusal)) => {
            let Diagnostic { file, line, column, context, message, .. } = *refusal;
            let fields = [file, line.to_string(), column.to_string(), context, message];
            format!("r{}\0", fields.map(|field| field.replace('\0', " ")).join("\0"))
        }
        Err(Error::InvalidModule(cause)) => format!("i{cause}\0"),
        Err(other) => format!("i{other}\0"),
    }
}

/// `None` if the child did not finish.
fn decode(answer: &[u8]) -> Option<Result<Module, Error>> {
    let answer = String::from_utf8_lossy(answer);
    let (outcome, text) = answer.strip_suffix('\0')?.split_at_checked(1)?;
    Some(match outcome {
        "m" => text.parse().map_err(|error| Error::InvalidModule(format!("{error}"))),
        "r" => {
            let [file, line, column, context, message] = text.split('\0').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let refusal = Diagnostic::error(message).within(context);
            Err(refusal.at(file, line.parse().ok()?, column.parse().ok()?).into())
        }
        _ => Err(Error::InvalidModule(text.to_owned())),
    })
}
