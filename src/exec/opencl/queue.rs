//! Queues, the commands in them, and the events that tell of those.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::cl;
use super::objects::{Callback, Handle, Kind, Object};
use super::program::Kernel;
use crate::arch::Shape;
use crate::exec::context::{Clock, Extent, Region, StreamId};
use crate::exec::site::Site;
use crate::gpu::Module;

pub struct Context {
    /// As the host gave them, with the 0 that ends them.
    pub properties: Vec<u64>,
}

pub struct Queue {
    pub properties: u64,
    /// An in-order queue is one stream. The commands of any other take several in turn, so that nothing orders them.
    pub streams: Vec<StreamId>,
    pub enqueued: usize,
    /// The latest command that all later ones come after. In an in-order queue, each command is one.
    pub barrier: Option<Progress>,
}

/// How far a command has come. Its event and the commands that wait for it share this.
pub type Progress = Rc<RefCell<Status>>;

pub enum Status {
    /// It waits for a user event, or is one. The callbacks are for when it ends.
    Waiting(Vec<Callback>),
    Complete(Completion),
    /// With the error that a user event was set to.
    Failed(i32),
}

#[derive(Clone, Default)]
pub struct Completion {
    pub stream: StreamId,
    /// The work that it comes after, and its own.
    pub clock: Clock,
    /// When it was enqueued, started and ended, in nanoseconds.
    pub times: [u64; 3],
}

pub struct Event {
    pub progress: Progress,
    pub command_type: u32,
}

pub enum Action {
    /// It only keeps an order.
    Nothing,
    Copy {
        to: Region,
        from: Region,
        extent: Extent,
    },
    Fill {
        to: Region,
        extent: Extent,
        pattern: Vec<u8>,
    },
    Launch {
        kernel: Kernel,
        /// The kernel's own, or a copy that has the range's offset in it.
        module: Arc<Module>,
        shape: Shape,
    },
}

pub struct Command {
    pub site: Site,
    pub action: Action,
    pub queue: Handle,
    pub stream: StreamId,
    /// The buffers that it uses. It keeps them and its queue alive until it has run.
    pub buffers: Vec<Handle>,
    /// It fails if one of these does.
    pub waits_for: Vec<Progress>,
    /// Those that its queue puts before it.
    pub follows: Vec<Progress>,
    /// It comes after all the work in these streams.
    pub joins: Vec<StreamId>,
    pub is_blocking: bool,
    /// In microseconds.
    pub enqueued_at: f64,
    pub progress: Progress,
}

impl Object for Context {
    const KIND: Kind = Kind::Context;
}

impl Object for Queue {
    const KIND: Kind = Kind::Queue;
}

impl Object for Event {
    const KIND: Kind = Kind::Event;
}

impl Queue {
    pub fn is_in_order(&self) -> bool {
        self.properties & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }
}

pub fn new_progress() -> Progress {
    Rc::new(RefCell::new(Status::Waiting(Vec::new())))
}

pub fn has_ended(progress: &Progress) -> bool {
    !matches!(*progress.borrow(), Status::Waiting(_))
}

impl Command {
    pub fn can_run(&self) -> bool {
        self.waits_for.iter().chain(&self.follows).all(has_ended)
    }
}
