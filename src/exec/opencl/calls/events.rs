//! Events: waiting for them, their status and times, callbacks, and those that the user sets.

use super::CallTable;
use super::Handler::{Does, Makes};
use super::info::Info::{self, Int, Uint, Word};
use super::info::unknown;
use crate::exec::channel::Request;
use crate::exec::opencl::cl::*;
use crate::exec::opencl::faults::Remark;
use crate::exec::opencl::objects::{Handle, Kind};
use crate::exec::opencl::queue::{Completion, Event, Queue, Status, has_ended, new_progress};
use crate::exec::opencl::refusal::ClRefusal;
use crate::exec::opencl::state::{Answer, OpenCl};

pub const CALLS: CallTable = &[
    ("clWaitForEvents", Does(wait)),
    ("clGetEventInfo", Does(describe)),
    ("clGetEventProfilingInfo", Does(tell_time)),
    ("clSetEventCallback", Does(set_callback)),
    ("clCreateUserEvent", Makes(Kind::Event, new_user_event)),
    ("clSetUserEventStatus", Does(set_user_event)),
];

fn wait(cl: &mut OpenCl, request: &Request) -> Answer {
    let [count, list] = request.words();
    if count == 0 {
        return Err(ClRefusal::BadParameter("num_events").into());
    }
    let mut commands = Vec::new();
    for handle in cl.read_list("event_list", list, count)? {
        commands.push(cl.objects.get::<Event>(handle)?.progress.clone());
    }
    cl.wait(request, commands)
}

/// A user event has none.
fn queue_of(cl: &OpenCl, event: Handle) -> Option<Handle> {
    let parent = cl.objects.parent(event);
    parent.filter(|&parent| cl.objects.kind_of(parent) == Some(Kind::Queue))
}

fn describe(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, query, output @ ..] = request.words::<5>();
    let event = cl.objects.get::<Event>(handle)?;
    let info = match query as u32 {
        CL_EVENT_COMMAND_QUEUE => Word(queue_of(cl, handle).unwrap_or(0)),
        CL_EVENT_CONTEXT => Word(cl.objects.context_of(handle)),
        CL_EVENT_COMMAND_TYPE => Uint(event.command_type),
        CL_EVENT_REFERENCE_COUNT => Uint(cl.objects.references(handle)),
        CL_EVENT_COMMAND_EXECUTION_STATUS => status(cl, request, handle)?,
        other => return Err(unknown(other)),
    };
    info.give(cl, output)
}

/// A program that learns that a command is complete has as good as waited for it.
fn status(cl: &mut OpenCl, request: &Request, handle: Handle) -> Answer<Info> {
    let progress = cl.objects.get::<Event>(handle)?.progress.clone();
    let status = match &*progress.borrow() {
        Status::Waiting(_) if queue_of(cl, handle).is_some() => CL_QUEUED,
        Status::Waiting(_) => CL_SUBMITTED,
        Status::Failed(error) => *error,
        Status::Complete(completion) => {
            cl.wait_for(&request.site, &completion.clock)?;
            CL_COMPLETE
        }
    };
    Ok(Int(status))
}

fn tell_time(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, query, output @ ..] = request.words::<5>();
    let progress = cl.objects.get::<Event>(handle)?.progress.clone();
    let queue = queue_of(cl, handle).ok_or(ClRefusal::NoProfiling)?;
    if cl.objects.get::<Queue>(queue)?.properties & CL_QUEUE_PROFILING_ENABLE == 0 {
        return Err(ClRefusal::NoProfiling.into());
    }
    let Status::Complete(completion) = &*progress.borrow() else {
        return Err(ClRefusal::NotComplete.into());
    };
    let [enqueued, start, end] = completion.times;
    let time = match query as u32 {
        CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => enqueued,
        CL_PROFILING_COMMAND_START => start,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => end,
        other => return Err(unknown(other)),
    };
    if !cl.waited.has_reached(&completion.clock, completion.stream) {
        cl.gpu
            .log
            .report(Remark::TimeAskedWithoutWait(request.site.clone()));
        cl.wait_for(&request.site, &completion.clock)?;
    }
    cl.gpu.note_times();
    Word(time).give(cl, output)
}

/// A command passes through all its states at once, so a callback for any of them is made when it ends.
fn set_callback(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, status, function, data] = request.words();
    let progress = cl.objects.get::<Event>(handle)?.progress.clone();
    if function == 0 {
        return Err(ClRefusal::BadParameter("pfn_notify").into());
    }
    if ![CL_COMPLETE, CL_RUNNING, CL_SUBMITTED].contains(&(status as i32)) {
        return Err(ClRefusal::BadParameter("command_exec_callback_type").into());
    }
    let callback = [function, handle, status, data];
    if let Status::Waiting(callbacks) = &mut *progress.borrow_mut() {
        // The callback is given the event, which the program may have released by then.
        cl.objects.retain(handle);
        callbacks.push(callback);
        return Ok(());
    }
    Ok(cl.call_back_at_end(&request.site, &progress, callback)?)
}

fn new_user_event(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [context] = request.words();
    cl.objects.check(context, Kind::Context)?;
    let event = Event {
        progress: new_progress(),
        command_type: CL_COMMAND_USER,
    };
    cl.add(event, Some(context))
}

fn set_user_event(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, status] = request.words();
    let event = cl.objects.get::<Event>(handle)?;
    if event.command_type != CL_COMMAND_USER {
        return Err(ClRefusal::NotAUserEvent.into());
    }
    if has_ended(&event.progress) {
        return Err(ClRefusal::UserEventAlreadySet.into());
    }
    let status = match status as i32 {
        CL_COMPLETE => Status::Complete(Completion::default()),
        error @ ..0 => Status::Failed(error),
        _ => return Err(ClRefusal::BadParameter("execution_status").into()),
    };
    cl.end(&request.site, &event.progress.clone(), status)?;
    Ok(cl.run_held()?)
}
