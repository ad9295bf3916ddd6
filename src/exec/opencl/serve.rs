//! Answers one process's calls until it ends, and ties each error to the first call that went wrong.

use std::sync::Arc;

use super::calls::{self, Handler};
use super::error::ClError;
use super::faults::Remark;
use super::objects::{Kind, Objects};
use super::refusal::ClRefusal;
use super::state::{Answer, Failure, OpenCl, Runtime};
use crate::exec::channel::{Channel, Greeting, Request, TOUCHED_MEMORY};
use crate::exec::context::{Advice, Ended, GpuContext};

use crate::exec::log::{FaultId, Log};
use crate::exec::options::ExecOptions;
use crate::source::Error;

const SUCCESS: u64 = 0;
/// The result of a call that waits for another thread to set a user event. No status or handle has this value.
const STILL_WAITING: u64 = 1;

static ADVICE: Advice = Advice {
    order_streams: "put both in one in-order queue, or put the event of the first in the wait \
                    list of the second",
    wait_on_host: "make the call block with `CL_TRUE`, or call `clFinish`, before the host \
                   touches it; after an unmap, map it again",
};

pub fn serve(channel: Channel, greeting: &Greeting, options: Arc<ExecOptions>) -> Log {
    let mut cl = OpenCl::new(GpuContext::new(channel, greeting, options, &ADVICE));
    let ended = loop {
        let request = match cl.gpu.next_call() {
            Ok(request) => request,
            Err(ended) => {
                report_unfinished(&mut cl);
                break ended;
            }
        };
        if let Err(ended) = answer(&mut cl, &request, greeting) {
            break ended;
        }
    };
    let _ = cl.gpu.channel.end_process();
    let mut log = cl.gpu.log;
    if let Some(stranded) = &mut log.stranded_output {
        stranded.insert_str(0, &cl.unshown_output);
    }
    if let Ended::Failed(error) = ended {
        log.failure = Some(error);
    }
    log
}

fn report_unfinished(cl: &mut OpenCl) {
    // A program may give up before its wait because something else has gone wrong.
    if !cl.gpu.log.has_faults() {
        cl.in_flight.report_unawaited(&mut cl.gpu);
    }
    if let Some(command) = cl.held.first() {
        cl.gpu.log.report(Remark::NeverRan(command.site.clone()));
    }
}

fn answer(cl: &mut OpenCl, request: &Request, greeting: &Greeting) -> Result<(), Ended> {
    let mut made = None;
    let outcome = match &*request.site.name {
        "start" => start(cl, request, greeting),
        "nextCallback" => next_callback(cl, request),
        "keepWaiting" => keep_waiting(cl, request),
        TOUCHED_MEMORY => {
            let [address] = request.words();
            Ok(cl
                .in_flight
                .touched(&mut cl.gpu, &request.site, address)?
                .into())
        }
        name => match calls::handler(name).ok_or_else(Error::own_bug)? {
            Handler::Does(work) => work(cl, request).map(|()| SUCCESS),
            Handler::Makes(kind, work) => {
                made = Some(kind);
                work(cl, request)
            }
            Handler::Finds(kind, work) => {
                made = Some(kind);
                work(cl, request).map(|()| SUCCESS)
            }
            Handler::Maps(work) => work(cl, request),
            Handler::Describes(work) => calls::describe(cl, request, work).map(|()| SUCCESS),
            Handler::Lacks(feature) => Err(ClRefusal::Lacking(feature).into()),
        },
    };
    let result = match (outcome, cl.blocked.get_mut(&request.thread)) {
        (Ok(result), Some(blocked)) => {
            blocked.result = result;
            STILL_WAITING
        }
        (Ok(result), None) => result,
        (Err(failure), _) => fail(cl, request, failure, made)?.word(),
    };
    Ok(cl.gpu.channel.finish(result)?)
}

/// `made` is the kind of object that the call would have given.
fn fail(
    cl: &mut OpenCl,
    request: &Request,
    failure: Failure,
    made: Option<Kind>,
) -> Result<ClError, Ended> {
    let site = &request.site;
    let (error, cause) = match failure {
        Failure::Ended(ended) => return Err(ended),
        Failure::Reported(error, fault) => (error, Some(fault)),
        Failure::Follows(error, cause) => (error, blame(cl, request, cause)),
        Failure::Refused(refusal) => {
            let error = refusal.error();
            let null = refusal.null_handle();
            let earlier = null.and_then(|kind| cl.failed_to_make.get(&kind)).copied();
            let releases_nothing = null.is_some() && site.name.starts_with("clRelease");
            if releases_nothing || (refusal.is_a_probe() && !site.is_result_discarded) {
                return Ok(error);
            }
            match earlier {
                Some((_, cause)) => (error, blame(cl, request, Some(cause))),
                None => (error, Some(cl.report(site, refusal))),
            }
        }
    };
    if let Some((kind, cause)) = made.zip(cause) {
        cl.failed_to_make.insert(kind, (error, cause));
    }
    Ok(error)
}

/// A call has failed because an earlier one did. If nothing reads its result either, the first error was ignored.
fn blame(cl: &mut OpenCl, request: &Request, cause: Option<FaultId>) -> Option<FaultId> {
    if request.site.is_result_discarded {
        cl.mark_ignored(cause?, true);
    }
    cause
}

/// The runtime introduces itself. Two threads may both do so.
fn start(cl: &mut OpenCl, request: &Request, greeting: &Greeting) -> Answer<u64> {
    let [table, slots, dispatch_table, has_callbacks, catches_faults] = request.words();
    if cl.runtime.dispatch_table != 0 {
        return Ok(SUCCESS);
    }
    cl.objects = Objects::new(table, slots);
    cl.runtime = Runtime {
        dispatch_table,
        has_callbacks,
    };
    if catches_faults != 0 {
        cl.in_flight.page_bytes = greeting.page_bytes;
    }
    for handle in [cl.objects.platform(), cl.objects.device()] {
        cl.give_word(handle, dispatch_table)?;
    }
    Ok(SUCCESS)
}

fn next_callback(cl: &mut OpenCl, request: &Request) -> Answer<u64> {
    let [pointer] = request.words();
    if let Some(callback) = cl.callbacks.pop_front() {
        cl.give(pointer, callback.map(u64::to_le_bytes).as_flattened())?;
    }
    cl.give_word(cl.runtime.has_callbacks, cl.callbacks.len() as u64)?;
    Ok(SUCCESS)
}

fn keep_waiting(cl: &mut OpenCl, request: &Request) -> Answer<u64> {
    let Some(blocked) = cl.blocked.remove(&request.thread) else {
        return Ok(SUCCESS);
    };
    match cl.wait(request, blocked.commands) {
        // The host has chosen this itself, by setting the event to an error.
        Err(Failure::Refused(refusal)) => Err(Failure::Follows(refusal.error(), None)),
        outcome => outcome.map(|()| blocked.result),
    }
}
