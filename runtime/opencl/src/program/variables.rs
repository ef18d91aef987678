//! Reading and writing a program's variables by name, which SYCL's `device_global` needs.

use std::ffi::c_char;

use opencl_sys::{self as cl, cl_bool, cl_command_queue, cl_event, cl_int, cl_program, cl_uint};
use trefoil::{Buffer, Command};

use super::Program;
use crate::context::check_same;
use crate::enqueue::Enqueue;
use crate::error::{ClResult, refusal};
use crate::ffi::{status, string};
use crate::memory::host::HostPointer;
use crate::memory::svm::view;
use crate::object::Kind;

pub unsafe extern "C" fn enqueue_read_or_write_variable<P: HostPointer>(
    queue: cl_command_queue,
    program: cl_program,
    name: *const c_char,
    blocking: cl_bool,
    size: usize,
    offset: usize,
    host: P,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(format_args!("clEnqueue{}GlobalVariableINTEL", P::VERB), || {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let variable = find(&enqueue, program, name)?.slice(offset, size)?;
        let host = view(&mut enqueue, host.start().cast(), size)?;
        if P::IS_READ_INTO {
            enqueue.submit(cl::CL_COMMAND_READ_BUFFER, Command::copy(variable, host)?)
        } else {
            enqueue.submit(cl::CL_COMMAND_WRITE_BUFFER, Command::copy(host, variable)?)
        }
    })
}

unsafe fn find(enqueue: &Enqueue, program: cl_program, name: *const c_char) -> ClResult<Buffer> {
    let program = Program::get(program)?;
    check_same(&program.context, &enqueue.queue.context)?;
    let name = string(name).ok_or_else(|| refusal!(InvalidValue, "the name is null"))?;
    let position = program.devices.position(&enqueue.queue.device);
    let executable = position.and_then(|at| program.state.lock().builds[at].executable.clone());
    let executable = executable.ok_or_else(|| {
        refusal!(InvalidProgramExecutable, "the program was not built for this device")
    })?;
    executable
        .variable(&name)
        .ok_or_else(|| refusal!(InvalidArgValue, "the program has no variable `{name}`"))
}
