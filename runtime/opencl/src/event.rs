//! Events.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_command_type, cl_context, cl_event, cl_event_info, cl_int, cl_profiling_info,
    cl_uint, cl_ulong,
};
use trefoil::{Error, Stage, UserEvent};

use crate::context::{Context, check_same};
use crate::error::{ClError, ClResult, refusal, require, unknown_query};
use crate::ffi::{UserData, array, created, status};
use crate::info::{Info, answer};
use crate::object::{Kind, Object, Ref};
use crate::queue::Queue;

pub struct Event {
    pub context: Ref<Context>,
    origin: Origin,
}

enum Origin {
    Command { queue: Ref<Queue>, kind: cl_command_type, progress: trefoil::Event },
    User(UserEvent),
}

impl Kind for Event {
    const INVALID: ClError = ClError::InvalidEvent;
    const NAME: &str = "Event";
    const NOUN: &str = "event";

    fn context_of(object: &Object<Self>) -> cl_context {
        object.context.handle()
    }
}

impl Event {
    pub fn of_command(queue: Ref<Queue>, kind: cl_command_type, progress: trefoil::Event) -> Self {
        Self { context: queue.context.clone(), origin: Origin::Command { queue, kind, progress } }
    }

    pub fn progress(&self) -> &trefoil::Event {
        match &self.origin {
            Origin::Command { progress, .. } => progress,
            Origin::User(user) => user.event(),
        }
    }
}

fn execution_status(stage: Stage, outcome: &Result<(), Error>) -> cl_int {
    match (stage, outcome) {
        (_, Err(Error::Cancelled(code))) => *code,
        (_, Err(error)) => ClError::from(error.clone()) as cl_int,
        (Stage::Queued, _) => cl::CL_QUEUED,
        (Stage::Submitted, _) => cl::CL_SUBMITTED,
        (Stage::Running, _) => cl::CL_RUNNING,
        (Stage::Finished, _) => cl::CL_COMPLETE,
    }
}

pub unsafe extern "C" fn create_user_event(context: cl_context, errcode: *mut cl_int) -> cl_event {
    created("clCreateUserEvent", errcode, || {
        let context = Context::get(context)?;
        Ok(Event { context, origin: Origin::User(UserEvent::new()) }.create())
    })
}

pub extern "C" fn set_user_event_status(event: cl_event, code: cl_int) -> cl_int {
    status("clSetUserEventStatus", || {
        let event = Event::get(event)?;
        let Origin::User(user) = &event.origin else {
            return Err(refusal!(InvalidEvent, "the event is not a user event"));
        };
        require!(
            code <= cl::CL_COMPLETE,
            InvalidValue,
            "the status {code} is neither CL_COMPLETE nor negative"
        )?;
        let outcome = if code == cl::CL_COMPLETE { Ok(()) } else { Err(Error::Cancelled(code)) };
        require!(user.finish(outcome), InvalidOperation, "the status of the event was set before")
    })
}

pub unsafe extern "C" fn wait_for_events(count: cl_uint, events: *const cl_event) -> cl_int {
    status("clWaitForEvents", || {
        let events = array(events, count as usize, "the list of events")?
            .iter()
            .map(|&event| Event::get(event));
        let events = events.collect::<ClResult<Vec<_>>>()?;
        events.iter().try_for_each(|event| check_same(&event.context, &events[0].context))?;
        let failures = events.iter().filter(|event| event.progress().wait().is_err()).count();
        require!(
            failures == 0,
            ExecStatusErrorForEventsInWaitList,
            "{failures} of the events failed"
        )
    })
}

pub unsafe extern "C" fn set_event_callback(
    event: cl_event,
    trigger: cl_int,
    callback: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    data: *mut c_void,
) -> cl_int {
    status("clSetEventCallback", || {
        let event = Event::get(event)?;
        let callback = callback.ok_or_else(|| refusal!(InvalidValue, "the callback is null"))?;
        let stage = match trigger {
            cl::CL_SUBMITTED => Stage::Submitted,
            cl::CL_RUNNING => Stage::Running,
            cl::CL_COMPLETE => Stage::Finished,
            _ => {
                return Err(refusal!(
                    InvalidValue,
                    "no callback can be set for the status {trigger}"
                ));
            }
        };
        let data = UserData::new(data);
        event.progress().clone().when(stage, move |outcome| {
            callback(event.handle(), execution_status(stage, outcome), data.get());
        });
        Ok(())
    })
}

pub unsafe extern "C" fn get_event_info(
    event: cl_event,
    name: cl_event_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetEventInfo", capacity, output, size, || {
        let event = Event::get(event)?;
        let (queue, kind) = match &event.origin {
            Origin::Command { queue, kind, .. } => (queue.handle(), *kind),
            Origin::User(_) => (std::ptr::null_mut(), cl::CL_COMMAND_USER),
        };
        Ok(match name {
            cl::CL_EVENT_COMMAND_QUEUE => Info::pointer(queue),
            cl::CL_EVENT_CONTEXT => Info::pointer(event.context.handle()),
            cl::CL_EVENT_COMMAND_TYPE => Info::of(kind),
            cl::CL_EVENT_REFERENCE_COUNT => Info::of(event.references()),
            cl::CL_EVENT_COMMAND_EXECUTION_STATUS => {
                // In this order, so that a finished stage is never paired with a stale outcome.
                let stage = event.progress().stage();
                Info::of(execution_status(stage, &event.progress().outcome().unwrap_or(Ok(()))))
            }
            _ => return Err(unknown_query(name)),
        })
    })
}

pub unsafe extern "C" fn get_event_profiling_info(
    event: cl_event,
    name: cl_profiling_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetEventProfilingInfo", capacity, output, size, || {
        let event = Event::get(event)?;
        let stage = match name {
            cl::CL_PROFILING_COMMAND_QUEUED => Stage::Queued,
            cl::CL_PROFILING_COMMAND_SUBMIT => Stage::Submitted,
            cl::CL_PROFILING_COMMAND_START => Stage::Running,
            cl::CL_PROFILING_COMMAND_END | cl::CL_PROFILING_COMMAND_COMPLETE => Stage::Finished,
            _ => return Err(unknown_query(name)),
        };
        let time = match &event.origin {
            Origin::Command { queue, progress, .. }
                if queue.is_profiling() && progress.outcome() == Some(Ok(())) =>
            {
                progress.time(stage)
            }
            _ => None,
        };
        Ok(Info::of(
            time.ok_or_else(|| {
                refusal!(
                    ProfilingInfoNotAvailable,
                    "the command has not completed, or its queue does not profile"
                )
            })?
            .as_nanos() as cl_ulong,
        ))
    })
}
