//! The relay itself, on the machine that has the devices.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use super::messages::{Order, Outcome, VERSION, WorkerId};
use crate::device::driver::local_drivers;
use crate::device::error::WorkerFailure;
use crate::device::framing;
use crate::device::patience::Patience;
use crate::device::process::WorkerProcess;
use crate::device::protocol::Request;

type Workers = HashMap<WorkerId, Result<WorkerProcess, WorkerFailure>>;

/// Obeys orders until the other end closes, which also ends the workers that are still running.
pub fn serve() -> io::Result<()> {
    let mut output = io::stdout().lock();
    framing::send(&mut output, &VERSION)?;
    framing::send(&mut output, &local_drivers())?;

    let is_closed = Arc::new(AtomicBool::new(false));
    let mut workers = Workers::new();
    for order in orders(is_closed.clone()) {
        match order {
            Order::Start(id, driver, cache) => {
                workers.insert(id, WorkerProcess::start(&driver, cache));
            }
            Order::Ask(id, request, time) => {
                let cancelled = is_closed.clone();
                let outcome = ask(&mut workers, id, &request, &Patience { time, cancelled });
                framing::send(&mut output, &outcome)?;
            }
            Order::Stop(id) => drop(workers.remove(&id)),
        }
    }
    Ok(())
}

/// A thread of its own reads them, so that a closed connection is noticed while a kernel runs.
fn orders(is_closed: Arc<AtomicBool>) -> mpsc::Receiver<Order> {
    let (sender, orders) = mpsc::channel();
    std::thread::spawn(move || {
        while let Some(order) = framing::receive(&mut io::stdin().lock()) {
            let _ = sender.send(order);
        }
        is_closed.store(true, Ordering::Relaxed);
    });
    orders
}

fn ask(workers: &mut Workers, id: WorkerId, request: &Request, patience: &Patience) -> Outcome {
    let mut worker = match workers.remove(&id)? {
        Ok(worker) => worker,
        Err(could_not_start) => return Some(Err(could_not_start)),
    };
    let response = worker.ask(request, patience);
    workers.insert(id, Ok(worker));
    Some(response)
}
