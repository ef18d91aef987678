//! Reads foreign modules in a forked copy of this process, since damaged ones can crash LLVM.
//!
//! The copy leaves its answer in a file: a letter for the outcome, then fields of text, each
//! ending in a zero byte.

use std::io;

use trefoil_nir::{Diagnostic, Module};
use trefoil_quarantine::in_child;

use crate::{Error, module};

pub(crate) fn translate(bytes: &[u8], wants_symbols: bool) -> Result<Module, Error> {
    let failed = |error: io::Error| Error::InvalidModule(format!("cannot start a reader: {error}"));
    let answer =
        in_child(bytes.len(), || encode(module::translate(bytes, None, wants_symbols)).into())
            .map_err(failed)?;
    decode(&answer).unwrap_or_else(|| {
        Err(Error::InvalidModule("it is damaged, and LLVM's reader gave up on it".to_owned()))
    })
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
