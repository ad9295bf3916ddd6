//! Answers one process's calls until it ends, and keeps track of the errors that they give.

use std::sync::Arc;

use super::calls::{self, Handler};
use super::refusal::{CudaError, CudaRefusal};
use super::state::{Cuda, Failure, LastError};
use crate::exec::calls::CallRecord;
use crate::exec::channel::{Channel, Greeting, Request};
use crate::exec::context::{Advice, Ended, GpuContext};
use crate::exec::findings::RefusedCall;
use crate::exec::log::{FaultId, Log, Note};
use crate::exec::options::ExecOptions;
use crate::source::Error;
use crate::trace::CallKind;

const SUCCESS: u64 = 0;

static ADVICE: Advice = Advice {
    order_streams: "put both in one stream, or record an event after the first and make the other \
                    stream wait for it with `cudaStreamWaitEvent`",
    wait_on_host: "call `cudaDeviceSynchronize()`, or wait for that stream, before the host \
                   touches it",
};

pub fn serve(channel: Channel, greeting: &Greeting, options: Arc<ExecOptions>) -> Log {
    let mut cuda = Cuda::new(GpuContext::new(channel, greeting, options, &ADVICE));
    let ended = loop {
        if let Err(ended) = answer_next(&mut cuda) {
            break ended;
        }
    };
    let _ = cuda.gpu.channel.end_process();
    let mut log = cuda.gpu.log;
    match ended {
        Ended::Failed(error) => log.failure = Some(error),
        Ended::Gone => match (cuda.unshown_output, &mut log.stranded_output) {
            (Some((earlier, _)), Some(stranded)) => stranded.insert_str(0, &earlier),
            (Some((_, site)), None) => log.note(Note::OutputNeverShown(site)),
            (None, _) => {}
        },
    }
    log
}

fn answer_next(cuda: &mut Cuda) -> Result<(), Ended> {
    let request = cuda.gpu.next_call()?;
    let result = match &*request.site.name {
        "cudaGetLastError" => read_last_error(cuda, &request, true),
        "cudaPeekAtLastError" => read_last_error(cuda, &request, false),
        name => {
            let handler = calls::handler(name).ok_or_else(Error::own_bug)?;
            answer(cuda, &request, handler)?
        }
    };
    Ok(cuda.gpu.channel.finish(result)?)
}

fn answer(cuda: &mut Cuda, request: &Request, handler: Handler) -> Result<u64, Ended> {
    let known_crash = cuda.sticky.as_ref().filter(|sticky| sticky.is_known);
    let outcome = match (handler, known_crash) {
        (Handler::UsesDevice(_), Some(sticky)) => Err(Failure::Follows(sticky.error)),
        (Handler::UsesDevice(work) | Handler::OnlyAsks(work), _) => work(cuda, request),
    };
    let last = match outcome {
        Ok(()) => return Ok(SUCCESS),
        Err(Failure::Ended(ended)) => return Err(ended),
        Err(Failure::Follows(error)) => LastError { error, fault: None },
        Err(Failure::Refused(refusal)) => LastError {
            error: refusal.error(),
            fault: report(cuda, request, refusal),
        },
    };
    cuda.gpu
        .log
        .calls
        .add(|| CallRecord::new(&request.site, CallKind::Refused(last.error.to_string())));
    let result = last.error as u64;
    cuda.last_errors.insert(request.thread, last);
    Ok(result)
}

fn report(cuda: &mut Cuda, request: &Request, refusal: Box<CudaRefusal>) -> Option<FaultId> {
    if cuda.has_run_out_of_memory && matches!(*refusal, CudaRefusal::NullPointer(_)) {
        return None;
    }
    cuda.has_run_out_of_memory |= refusal.error() == CudaError::MemoryAllocation;
    let site = &request.site;
    let is_launch = &*site.name == calls::LAUNCH;
    let is_read = !site.is_result_discarded;
    let fault = cuda.gpu.log.report(RefusedCall {
        site: site.clone(),
        what: if is_launch {
            "the launch".into()
        } else {
            format!("`{}`", site.name)
        },
        refusal,
        is_read,
        how_to_check: if is_launch {
            "test `cudaGetLastError()` after each launch"
        } else {
            "compare each call's result with `cudaSuccess`"
        },
    });
    // The same call may have failed before, and been asked about then.
    mark_read(cuda, fault, is_read);
    Some(fault)
}

fn mark_read(cuda: &mut Cuda, fault: FaultId, is_read: bool) {
    if let Some(call) = cuda.gpu.log.fault_mut::<RefusedCall>(fault) {
        call.is_read = is_read;
    }
}

fn read_last_error(cuda: &mut Cuda, request: &Request, clears: bool) -> u64 {
    let Some(&LastError { error, fault }) = cuda.last_errors.get(&request.thread) else {
        return SUCCESS;
    };
    if clears {
        cuda.last_errors.remove(&request.thread);
    }
    if let Some(fault) = fault.filter(|_| !request.site.is_result_discarded) {
        mark_read(cuda, fault, true);
    }
    error as u64
}
