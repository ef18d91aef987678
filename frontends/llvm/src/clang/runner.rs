//! Running clang, in the frontend process or as a program of its own.

use std::path::{Path, PathBuf};

use tempfile::TempDir;
use trefoil_quarantine::frontend::{self, ClangAnswer, ClangRequest};

use super::installed;
use crate::{Compiled, Error};

/// The frontend process keeps a request's files in memory. No such folder is on disk.
const IN_MEMORY: &str = "/<memory>";

pub(super) enum Runner<'a> {
    FrontendProcess,
    /// The program, and a folder for the files that it is given.
    Installed(&'a Path, TempDir),
}

/// How a run of clang ended.
pub(super) struct Ran {
    /// What it wrote and its warnings, or why it failed.
    result: Result<(Vec<u8>, String), Error>,
    /// The files on disk that it included, apart from its own headers.
    pub included: Vec<PathBuf>,
}

impl Ran {
    pub fn compiled(self) -> Result<Compiled<Vec<u8>>, Error> {
        let (output, warnings) = self.result?;
        Ok(Compiled { output, warnings, dependencies: Vec::new() })
    }
}

impl<'a> Runner<'a> {
    pub fn installed(clang: &'a Path) -> Result<Self, Error> {
        Ok(Self::Installed(clang, tempfile::Builder::new().prefix("trefoil-clang").tempdir()?))
    }

    /// The folder that the files of a request must be in.
    pub fn folder(&self) -> String {
        match self {
            Self::FrontendProcess => IN_MEMORY.to_owned(),
            Self::Installed(_, folder) => folder.path().display().to_string(),
        }
    }

    pub fn run(&self, request: ClangRequest) -> Ran {
        let answer = match self {
            Self::FrontendProcess => frontend::ask(request)
                .map_err(|died| Error::Compile(format!("clang crashed or was killed: {died}"))),
            Self::Installed(clang, folder) => installed::compile(clang, folder.path(), request),
        };
        let ClangAnswer { has_succeeded, output, log, included } = match answer {
            Ok(answer) => answer,
            Err(error) => return Ran { result: Err(error), included: Vec::new() },
        };
        let result = match has_succeeded {
            true => Ok((output, log)),
            false => Err(Error::Compile(log.trim_end().to_owned())),
        };
        let folder = self.folder();
        let included = included.into_iter().map(PathBuf::from);
        Ran { result, included: included.filter(|file| !file.starts_with(&folder)).collect() }
    }
}
