//! Commands that are made once and submitted many times.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::command::Work;
use crate::launch::KernelRun;
use crate::{Argument, Command, Error, Kernel, NdRange};

/// A launch is made anew this often, since that is how the tiers learn that its arguments stay.
const LAUNCHES_TO_SETTLE: u32 = 4;

/// One of the things that [`Command::replay`] does.
pub struct Step(Content);

enum Content {
    Fixed(Option<Arc<dyn Work>>),
    Launch(Box<RecordedLaunch>),
}

/// A launch to run again. It holds every shared block, so it is let go when one is freed.
pub(crate) type Latest = Mutex<Option<Arc<KernelRun>>>;

struct RecordedLaunch {
    kernel: Kernel,
    arguments: Vec<Argument>,
    range: NdRange,
    latest: Arc<Latest>,
    made: u32,
}

impl Step {
    /// A copy, a fill, or a command that does nothing. Any other is refused.
    pub fn transfer(command: Command) -> Result<Self, Error> {
        if command.rest.is_empty() && command.work.as_ref().is_none_or(|work| work.is_repeatable())
        {
            return Ok(Self(Content::Fixed(command.work)));
        }
        Err(Error::Argument("this command can only run once".into()))
    }

    /// What [`Kernel::launch`] does, which is checked now.
    pub fn launch(
        kernel: &Kernel,
        arguments: Vec<Argument>,
        range: NdRange,
    ) -> Result<Self, Error> {
        drop(kernel.launch(&arguments, &range)?);
        let launch = RecordedLaunch {
            kernel: kernel.clone(),
            arguments,
            range,
            latest: Arc::default(),
            made: 0,
        };
        Ok(Self(Content::Launch(Box::new(launch))))
    }

    fn work(&mut self) -> Result<Option<Arc<dyn Work>>, Error> {
        Ok(match &mut self.0 {
            Content::Fixed(work) => work.clone(),
            Content::Launch(launch) => Some(launch.run()?),
        })
    }
}

impl RecordedLaunch {
    fn run(&mut self) -> Result<Arc<KernelRun>, Error> {
        let latest = self.latest.lock().clone();
        if let Some(run) = &latest
            && self.made >= LAUNCHES_TO_SETTLE
            && run.is_current()
        {
            return Ok(Arc::clone(run));
        }
        self.made = self.made.saturating_add(1);
        let run = Arc::new(self.kernel.prepare_run(&self.arguments, &self.range)?);
        if self.latest.lock().replace(Arc::clone(&run)).is_none() {
            self.kernel.program.0.device.shared_memory().clear_when_freeing(&self.latest);
        }
        Ok(run)
    }
}

impl Command {
    /// Does `steps` one after another, until one fails. That costs less than a command for each.
    pub fn replay<'a>(steps: impl IntoIterator<Item = &'a mut Step>) -> Result<Self, Error> {
        let mut command = Self::nothing();
        for step in steps {
            command.rest.extend(step.work()?);
        }
        command.rest.reverse();
        command.work = command.rest.pop();
        Ok(command)
    }
}
