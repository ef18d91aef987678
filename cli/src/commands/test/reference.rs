//! Evaluating a test's `reference` with the user's Python. `reference.py` is the other half.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use trefoil::interface::BindingKind;

use super::expect::{Allowance, Expectation};
use super::header::LaunchEntry;
use super::program::Program;
use crate::data::{Array, Contents, Element, Npy, Place, View};
use crate::input;
use crate::launch::{Buffers, Launch, Output};

const SCRIPT: &str = include_str!("reference.py");
const PYTHON_VARIABLE: &str = "TREFOIL_PYTHON";

pub struct Reference<'a> {
    code: &'a str,
    entry: &'a LaunchEntry,
    program: &'a Program,
    folder: &'a Path,
    allowance: Allowance,
    /// Most ways give it the same values, and starting Python is slow.
    last: RefCell<Option<Evaluation>>,
}

/// The values that the code saw, and what it made of them.
type Evaluation = (Vec<Variable>, Rc<[Expectation]>);

/// A value that the code sees.
#[derive(PartialEq, Serialize)]
struct Variable {
    name: String,
    role: Role,
    /// A `.npy` file, which is saved under the variable's index.
    #[serde(skip)]
    file: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Value,
    /// What the code assigns to it is expected.
    Buffer,
    /// A shared buffer before the first launch.
    Initial,
}

/// One result, which lies in `result-INDEX.npy`.
#[derive(Deserialize)]
struct Answer {
    name: String,
    /// Whether `mask-INDEX.npy` says which numbers may be anything.
    has_mask: bool,
}

impl<'a> Reference<'a> {
    pub fn new(
        code: &'a str,
        entry: &'a LaunchEntry,
        program: &'a Program,
        folder: &'a Path,
        allowance: Allowance,
    ) -> Self {
        Self { code, entry, program, folder, allowance, last: RefCell::default() }
    }

    /// `buffers` are as the launch will find them. `shared` has the first use of each shared one.
    pub fn evaluate(
        &self,
        launch: &Launch,
        buffers: &Buffers,
        shared: &[(&str, Output)],
    ) -> Result<Rc<[Expectation]>> {
        let mut variables = self.variables(launch, buffers)?;
        for (name, Output { view, .. }) in shared {
            variables.push(Variable::new(name, Role::Initial, &view.npy(view.initial())?)?);
        }
        if let Some((_, results)) = self.last.borrow().as_ref().filter(|it| it.0 == variables) {
            return Ok(Rc::clone(results));
        }
        let results: Rc<[_]> = self.ask_python(launch, &variables)?.into();
        self.last.replace(Some((variables, Rc::clone(&results))));
        Ok(results)
    }

    fn variables(&self, launch: &Launch, buffers: &Buffers) -> Result<Vec<Variable>> {
        let name_of = |position: usize| match &*launch.kernel.args[position].name {
            "" => position.to_string(),
            name => name.to_owned(),
        };
        let names: Vec<String> = match self.program.direct.interface(&launch.kernel.name) {
            Some(interface) => {
                let outputs = interface.bindings.iter().filter(|it| it.kind == BindingKind::Output);
                let outputs = outputs.map(|binding| &binding.name);
                self.entry.args.0.keys().chain(outputs).cloned().collect()
            }
            None => (0..launch.kernel.args.len()).map(name_of).collect(),
        };
        let mut variables = Vec::new();
        for name in &names {
            // Samplers, local memory and null pointers have no numbers.
            let Ok(output) = launch.output(name) else { continue };
            let file =
                output.view.npy(&buffers.read(&output)?).with_context(|| format!("`{name}`"))?;
            variables.push(Variable::new(name, Role::Buffer, &file)?);
        }
        for (position, bytes, ty) in launch.plain_arguments(&self.program.declarations) {
            let file = match &ty {
                Some(ty) => {
                    let (place, contents) = (Place::find(ty, "")?, &Contents::default());
                    View { place, contents, grid: [1; 2] }.npy(bytes)?
                }
                None => Npy::of(&Array::new(Element::BYTE, bytes.to_vec()))?,
            };
            variables.push(Variable::new(&name_of(position), Role::Value, &file)?);
        }
        Ok(variables)
    }

    fn ask_python(&self, launch: &Launch, variables: &[Variable]) -> Result<Vec<Expectation>> {
        let exchange = tempfile::tempdir().context("the reference needs a temporary folder")?;
        let exchange = &std::path::absolute(exchange.path())?;
        for (index, variable) in variables.iter().enumerate() {
            fs::write(exchange.join(format!("{index}.npy")), &variable.file)?;
        }
        let request = serde_json::json!({
            "code": self.code,
            "kernel": &*launch.kernel.name,
            "is_shader": launch.is_shader(),
            "global": self.entry.global,
            "local": self.entry.local,
            "offset": self.entry.offset,
            "variables": variables,
        });
        fs::write(exchange.join("request.json"), request.to_string())?;
        run_script(exchange, self.folder)?;

        let answers = input::read(&exchange.join("answer.json"));
        let answers = answers.context("the reference ended Python before it was done")?;
        let read = |file: String| Npy::parse(input::read(&exchange.join(file))?);
        let mut results = Vec::new();
        for (index, answer) in serde_json::from_slice::<Vec<Answer>>(&answers)?.iter().enumerate() {
            let expectation = || {
                let mut is_open = Vec::new();
                if answer.has_mask {
                    is_open
                        .extend(read(format!("mask-{index}.npy"))?.data.iter().map(|&it| it != 0));
                }
                let result = read(format!("result-{index}.npy"))?;
                Expectation::calculated(launch, &answer.name, (&result, &is_open), self.allowance)
            };
            results
                .push(expectation().with_context(|| format!("the reference's `{}`", answer.name))?);
        }
        Ok(results)
    }
}

impl Variable {
    fn new(name: &str, role: Role, file: &Npy) -> Result<Self> {
        Ok(Self { name: name.to_owned(), role, file: file.encode()? })
    }
}

/// Python runs in the test's `folder`, so that the code finds files and modules there.
fn run_script(exchange: &Path, folder: &Path) -> Result<()> {
    let chosen = env::var_os(PYTHON_VARIABLE).filter(|name| !name.is_empty());
    let mut python: OsString = chosen.unwrap_or_else(|| "python3".into());
    if Path::new(&python).components().count() > 1 {
        python = std::path::absolute(python)?.into();
    }
    let mut command = Command::new(&python);
    command.args(["-B", "-c", SCRIPT]).arg(exchange).current_dir(Path::new(".").join(folder));
    let needs = format!("`reference` needs Python 3 with NumPy, which {PYTHON_VARIABLE} may name");
    let output = command.stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("{needs}: cannot run {}", python.display()))?;
    let said = String::from_utf8_lossy(&output.stderr);
    let has_numpy = output.status.success() || !said.contains("No module named 'numpy'");
    ensure!(has_numpy, "{needs}: {} has no NumPy", python.display());
    ensure!(output.status.success(), "the reference failed: {}", said.trim_end());
    Ok(())
}
