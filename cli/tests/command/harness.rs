//! Running the built command.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// A folder of files in which to run the command.
pub struct Folder(pub TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    #[track_caller]
    pub fn succeeds(&self, line: &str) -> String {
        let outcome = trefoil(self.0.path(), line);
        assert_eq!(outcome.status, 0, "{line}\n{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    }

    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, message: &str) {
        let Outcome { status: actual, stdout, stderr } = trefoil(self.0.path(), line);
        let said = stdout + &stderr;
        assert!(actual == status && said.contains(message), "{line}\nexit {actual}: {said}");
    }
}

pub fn trefoil(folder: &Path, line: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_trefoil"));
    command.env("TREFOIL_CACHE", "off");
    let output = command.args(shlex::split(line).unwrap()).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let status = output.status.code().expect("no signal");
    Outcome { status, stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn in_repository(line: &str) -> String {
    let outcome = trefoil(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/..")), line);
    let failures: Vec<_> = outcome.stdout.lines().filter(|line| !line.starts_with("ok")).collect();
    assert_eq!(outcome.status, 0, "{}\n{}", failures.join("\n"), outcome.stderr);
    outcome.stdout
}
