//! What the debugger is told of a launch's program.

use std::sync::Arc;

use trefoil_debugger::{Onlooker, Program};
use trefoil_nir::Module;

use super::KernelRun;
use crate::Error;

impl KernelRun {
    /// `None` unless there is a debugger or a trace.
    pub(super) fn onlooker(&self) -> Result<Option<Onlooker<'_>>, Error> {
        let settings = self.device().settings();
        let onlooker = settings
            .is_debugged()
            .then(|| Onlooker::new(self, settings.debugger.as_deref(), settings.trace));
        onlooker
            .transpose()
            .map_err(|error| Error::Resources(format!("cannot reach the debugger: {error}")))
    }
}

impl Program for KernelRun {
    fn module(&self) -> &Arc<Module> {
        &self.kernel.program.0.module
    }

    fn text(&self, file: &str) -> Option<Arc<str>> {
        self.kernel.program.0.sources.text(file)
    }

    fn main_file(&self) -> Option<&str> {
        self.kernel.program.0.sources.main_file()
    }

    fn is_shader(&self) -> bool {
        self.kernel.program.0.sources.are_shaders
    }

    fn sub_group_size(&self) -> u32 {
        self.kernel.declaration().sub_group_size(&self.device().settings().target)
    }

    fn flush_reports(&self) -> bool {
        let before = self.device().report_count();
        self.kernel.program.0.reports.flush();
        self.device().report_count() > before
    }
}
