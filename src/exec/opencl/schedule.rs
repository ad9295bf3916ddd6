//! Puts commands in their queues, runs them, and lets the host wait for them.
//!
//! A command runs as soon as it is enqueued, unless it comes after a user event that has not been set.

use std::sync::Arc;

use super::error::ClError;
use super::in_flight::HostTransfer;
use super::memory::{Buffer, HostCopy};
use super::objects::{Callback, Handle, Kind};
use super::program::{Kernel, KernelArgument};
use super::queue::{
    Action, Command, Completion, Event, Progress, Queue, Status, has_ended, new_progress,
};
use super::refusal::ClRefusal;
use super::state::{Answer, Blocked, Failure, OpenCl};
use crate::arch::Shape;
use crate::exec::allocation::MemoryKind;
use crate::exec::channel::{Request, StandardStream};
use crate::exec::context::{Clock, Ended, Extent, NewAllocation, Region, StreamId, Streams};
use crate::exec::site::Site;
use crate::gpu::{Argument, BufferId, Launch, Module};
use crate::lang::evaluate::write_constant;
use crate::lang::tree::{Variable, VariableId};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::source::{Diagnostic, Error};

/// Which of an out-of-order queue's commands a command is ordered with, apart from those that it names.
#[derive(Clone, Copy, PartialEq)]
pub enum Ordering {
    Alone,
    /// It comes after all the earlier ones, unless it names some.
    Marker,
    /// The same, and all the later ones come after it.
    Barrier,
}

/// A command, as a call describes it.
pub struct Order {
    pub queue: Handle,
    pub command_type: u32,
    pub action: Action,
    pub buffers: Vec<Handle>,
    pub ordering: Ordering,
    pub is_blocking: bool,
    /// The call's last three arguments: the length of its wait list, that list, and where to put its event.
    pub events: [u64; 3],
}

impl Order {
    pub fn new(queue: Handle, command_type: u32, events: [u64; 3]) -> Order {
        Order {
            queue,
            command_type,
            action: Action::Nothing,
            buffers: Vec::new(),
            ordering: Ordering::Alone,
            is_blocking: false,
            events,
        }
    }
}

/// A device's timer has been running since before the program, and programs take a time of 0 for none.
fn nanoseconds(microseconds: f64) -> u64 {
    const AT_FIRST_CALL: u64 = 1_000_000;
    AT_FIRST_CALL + (microseconds * 1e3).round() as u64
}

impl OpenCl {
    pub fn enqueue(&mut self, request: &Request, order: Order) -> Answer {
        let [wait_count, wait_list, event_pointer] = order.events;
        self.objects.check(order.queue, Kind::Queue)?;
        for &buffer in &order.buffers {
            self.check_context(order.queue, buffer, Kind::Buffer)?;
        }
        let waits_for = self.read_wait_list(order.queue, wait_list, wait_count)?;
        let progress = new_progress();
        if event_pointer != 0 {
            let event = Event {
                progress: progress.clone(),
                command_type: order.command_type,
            };
            let handle = self.add(event, Some(order.queue))?;
            self.give_word(event_pointer, handle)?;
        }
        for &handle in order.buffers.iter().chain([&order.queue]) {
            self.objects.retain(handle);
        }

        let enqueued_at = self.gpu.timeline.now();
        let queue = self.objects.get_mut::<Queue>(order.queue)?;
        let mut command = Command {
            site: request.site.clone(),
            action: order.action,
            queue: order.queue,
            stream: queue.streams[queue.enqueued % queue.streams.len()],
            buffers: order.buffers,
            follows: Vec::from_iter(queue.barrier.clone()),
            joins: Vec::new(),
            waits_for,
            is_blocking: order.is_blocking,
            enqueued_at,
            progress: progress.clone(),
        };
        queue.enqueued += 1;
        if queue.is_in_order() || order.ordering == Ordering::Barrier {
            queue.barrier = Some(progress.clone());
        }
        if order.ordering != Ordering::Alone && command.waits_for.is_empty() {
            let earlier = self.held.iter().filter(|held| held.queue == order.queue);
            command
                .follows
                .extend(earlier.map(|held| held.progress.clone()));
            command.joins = queue.streams.clone();
        }

        if command.can_run() {
            self.run(command)?;
        } else {
            self.held.push(command);
        }
        if order.is_blocking {
            self.wait(request, vec![progress])?;
        }
        Ok(())
    }

    pub fn check_context(&self, queue: Handle, other: Handle, kind: Kind) -> Answer {
        if self.objects.context_of(queue) != self.objects.context_of(other) {
            return Err(ClRefusal::OtherContext(kind).into());
        }
        Ok(())
    }

    fn read_wait_list(&mut self, queue: Handle, list: u64, count: u64) -> Answer<Vec<Progress>> {
        if (list == 0) != (count == 0) {
            return Err(ClRefusal::UnevenWaitList.into());
        }
        let mut commands = Vec::new();
        for handle in self.read_list("event_wait_list", list, count)? {
            let event = self
                .objects
                .get::<Event>(handle)
                .map_err(ClRefusal::BadWaitList)?;
            commands.push(event.progress.clone());
            self.check_context(queue, handle, Kind::Event)?;
        }
        Ok(commands)
    }

    /// The host waits for these commands. If one of them is held, so is the thread, when its call ends.
    pub fn wait(&mut self, request: &Request, commands: Vec<Progress>) -> Answer {
        if !commands.iter().all(has_ended) {
            self.blocked.insert(
                request.thread,
                Blocked {
                    commands,
                    result: 0,
                },
            );
            return Ok(());
        }
        let mut has_failed = false;
        for command in commands {
            match &*command.borrow() {
                Status::Complete(completion) => self.wait_for(&request.site, &completion.clock)?,
                _ => has_failed = true,
            }
        }
        if self.has_crashed {
            return Err(Failure::Follows(ClError::OutOfResources, None));
        }
        if has_failed {
            return Err(ClRefusal::WaitedForFailure.into());
        }
        Ok(())
    }

    pub fn wait_for(&mut self, site: &Site, clock: &Clock) -> Result<(), Ended> {
        self.waited.join(clock);
        self.gpu.wait_for(clock)?;
        self.in_flight.waited(&mut self.gpu, site, &self.waited)?;
        self.show_output()
    }

    pub fn show_output(&mut self) -> Result<(), Ended> {
        if !self.unshown_output.is_empty() {
            let text = std::mem::take(&mut self.unshown_output);
            self.gpu.channel.print(StandardStream::Output, &text)?;
        }
        Ok(())
    }

    /// Ends a command or a user event, and calls back those who asked for that.
    pub fn end(&mut self, site: &Site, progress: &Progress, status: Status) -> Result<(), Ended> {
        let Status::Waiting(callbacks) = progress.replace(status) else {
            return Ok(());
        };
        for callback in callbacks {
            self.call_back_at_end(site, progress, callback)?;
        }
        Ok(())
    }

    /// A callback may use what the command has made, so it counts as a wait. It is told if the command has failed.
    pub fn call_back_at_end(
        &mut self,
        site: &Site,
        progress: &Progress,
        callback: Callback,
    ) -> Result<(), Ended> {
        let [function, event, mut status, data] = callback;
        match &*progress.borrow() {
            Status::Complete(completion) => self.wait_for(site, &completion.clock)?,
            Status::Failed(error) => status = i64::from(*error) as u64,
            Status::Waiting(_) => {}
        }
        self.call_back([function, event, status, data])
    }

    /// Runs the commands that a user event was holding up. None waits for a later one, so one pass is enough.
    pub fn run_held(&mut self) -> Result<(), Ended> {
        for command in std::mem::take(&mut self.held) {
            if command.can_run() {
                self.run(command)?;
            } else {
                self.held.push(command);
            }
        }
        Ok(())
    }

    fn run(&mut self, command: Command) -> Result<(), Ended> {
        let failure = command
            .waits_for
            .iter()
            .find_map(|each| match *each.borrow() {
                Status::Failed(error) => Some(error),
                _ => None,
            });
        let status = match failure {
            Some(error) => Status::Failed(error),
            None => Status::Complete(self.complete(&command)?),
        };
        self.end(&command.site, &command.progress, status)?;
        for &handle in command.buffers.iter().chain([&command.queue]) {
            self.release(handle, &command.site)?;
        }
        Ok(())
    }

    fn complete(&mut self, command: &Command) -> Result<Completion, Ended> {
        let Command { site, stream, .. } = command;
        for earlier in command.waits_for.iter().chain(&command.follows) {
            if let Status::Complete(completion) = &*earlier.borrow() {
                self.gpu.streams.wait_in_stream(*stream, &completion.clock);
            }
        }
        for &other in &command.joins {
            let clock = self.gpu.streams.clock(other);
            self.gpu.streams.wait_in_stream(*stream, &clock);
        }
        for &buffer in &command.buffers {
            self.send_hosts_array(buffer)?;
        }

        let mut transfer = None;
        match &command.action {
            Action::Nothing => {}
            &Action::Copy { to, from, extent } => {
                transfer = self.copy(site, *stream, to, from, extent)?
            }
            Action::Fill {
                to,
                extent,
                pattern,
            } => self.gpu.fill(site, *stream, *to, *extent, pattern)?,
            Action::Launch {
                kernel,
                module,
                shape,
            } => self.launch(site, *stream, kernel, module, *shape)?,
        }
        let clock = self.gpu.streams.clock(*stream);
        let end = self.gpu.timeline.reached(&clock);
        let has_worked = !matches!(command.action, Action::Nothing) && !self.has_crashed;
        let start = if has_worked {
            self.gpu.timeline.latest.start
        } else {
            end
        };
        let completion = Completion {
            stream: *stream,
            clock,
            times: [command.enqueued_at, start, end].map(nanoseconds),
        };
        if let Some(transfer) =
            transfer.filter(|_| !command.is_blocking && self.gpu.options.checks())
        {
            self.in_flight
                .watch(&mut self.gpu, transfer, completion.clone())?;
        }
        Ok(completion)
    }

    /// Describes the copy too, if one side of it is an array of the host's own.
    fn copy(
        &mut self,
        site: &Site,
        stream: StreamId,
        to: Region,
        from: Region,
        extent: Extent,
    ) -> Result<Option<HostTransfer>, Ended> {
        let sides = [to, from].map(|side| self.gpu.memory.live_near(side.address));
        let transfer = match sides {
            [None, Some(buffer)] => Some((buffer, to, true)),
            [Some(buffer), None] => Some((buffer, from, false)),
            _ => None,
        };
        let transfer = transfer.map(|(buffer, array, is_to_host)| HostTransfer {
            site: site.clone(),
            buffer: buffer.clone(),
            array: array.address..array.address.saturating_add(array.span(extent)),
            is_to_host,
            is_dense: array.span(extent) == extent.bytes(),
        });
        if let Some(transfer) = &transfer {
            self.in_flight
                .make_way(&mut self.gpu, site, &transfer.array)?;
        }
        self.gpu.copy(site, stream, to, from, extent)?;
        Ok(transfer)
    }

    /// Fills a new buffer from the host. That comes before the work of every queue, and is no wait for any.
    pub fn initialize(
        &mut self,
        site: &Site,
        to: Region,
        from: Region,
        extent: Extent,
    ) -> Result<(), Ended> {
        let is_pinned = self.gpu.memory.live_near(from.address).is_some();
        if !is_pinned && !self.gpu.streams.can_overlap(Streams::DEFAULT) {
            self.copy(site, Streams::DEFAULT, to, from, extent)?;
            return Ok(());
        }
        let stream = self.gpu.streams.create(false);
        self.copy(site, stream, to, from, extent)?;
        let clock = self.gpu.streams.clock(stream);
        self.gpu.streams.destroy(stream);
        Ok(self.gpu.wait_for(&clock)?)
    }

    /// A buffer that uses an array of the host's gets its contents when it is first needed.
    fn send_hosts_array(&mut self, handle: Handle) -> Result<(), Ended> {
        let Ok(buffer) = self.objects.get_mut::<Buffer>(handle) else {
            return Ok(());
        };
        if let Some((whole, _)) = buffer.part_of {
            return self.send_hosts_array(whole);
        }
        let HostCopy::Own {
            address,
            is_sent: false,
        } = buffer.on_host
        else {
            return Ok(());
        };
        buffer.on_host = HostCopy::Own {
            address,
            is_sent: true,
        };
        let site = buffer.made_at.clone();
        let to = Region::linear(buffer.address);
        let extent = Extent::linear(buffer.size);
        self.initialize(&site, to, Region::linear(address), extent)
    }

    fn launch(
        &mut self,
        site: &Site,
        stream: StreamId,
        kernel: &Kernel,
        module: &Arc<Module>,
        shape: Shape,
    ) -> Result<(), Ended> {
        if self.has_crashed {
            self.excuse_launch(kernel);
            return Ok(());
        }
        let mut variables = Vec::new();
        for space in [Space::Global, Space::Constant] {
            for id in module.program.variables_used(kernel.function, space) {
                variables.push((id, self.bind_variable(site, kernel, id)?));
            }
        }
        let indices = 0..kernel.arguments.len();
        let launch = Launch {
            module: module.clone(),
            kernel: kernel.function,
            shape,
            dynamic_shared: 0,
            arguments: indices.map(|index| self.argument(kernel, index)).collect(),
            variables,
        };
        self.has_crashed = self.gpu.launch(site, stream, launch, |_| None)?.is_some();
        self.unshown_output += &self.gpu.take_output()?;
        Ok(())
    }

    /// Takes the buffers of a launch that did not run as written, since what it left undone follows from that.
    pub fn excuse_launch(&mut self, kernel: &Kernel) {
        for argument in &kernel.arguments {
            if let KernelArgument::Buffer { address, .. } = argument {
                self.gpu.excuse(*address);
            }
        }
    }

    /// The same, for a launch whose buffers are not known because an earlier call has failed.
    pub fn excuse_all(&mut self) {
        let addresses: Vec<u64> = self.gpu.memory.live().map(|each| each.address).collect();
        for address in addresses {
            self.gpu.excuse(address);
        }
    }

    fn argument(&mut self, kernel: &Kernel, index: usize) -> Argument {
        let parameter = kernel.variable(index);
        let layouts = &kernel.executable.module.program.layouts;
        let bytes = match &kernel.arguments[index] {
            KernelArgument::Value(bytes) => bytes.clone(),
            KernelArgument::Buffer {
                address,
                texels: None,
                ..
            } => address.to_le_bytes().to_vec(),
            KernelArgument::Buffer {
                address,
                texels: Some(texels),
                ..
            } => {
                // An image's descriptor starts with its pointer, so findings can take it for an array of texels.
                let texel = Type::of_length(texels.channel_type, texels.channels.into());
                let array = Variable {
                    ty: texel.pointer(Qualifiers::default()),
                    ..parameter.clone()
                };
                let descriptor = texels
                    .descriptor(*address)
                    .expect("an image has a format and a size that fit");
                return self.gpu.argument(&array, layouts, descriptor.into());
            }
            KernelArgument::Local { bytes } => {
                let element = parameter.ty.pointee().map_or(1, |(ty, _)| layouts.size(ty));
                let element_bytes = element.clamp(1, *bytes);
                return Argument::Local {
                    count: bytes / element_bytes,
                    element_bytes,
                };
            }
            KernelArgument::Unset | KernelArgument::Refused(_) => {
                unreachable!("such a launch is refused")
            }
        };
        self.gpu.argument(parameter, layouts, bytes)
    }

    /// The buffer of a variable at file scope, which is made when a launch first uses it.
    fn bind_variable(
        &mut self,
        site: &Site,
        kernel: &Kernel,
        id: VariableId,
    ) -> Result<BufferId, Ended> {
        let module = &kernel.executable.module;
        let layouts = &module.program.layouts;
        let variable = &module.program.variables[id];
        let mut addresses = kernel.executable.variables.borrow_mut();
        let address = match addresses.get(&id) {
            Some(&address) => address,
            None => {
                let bytes = layouts.size(&variable.ty);
                let new = NewAllocation {
                    variable: Some(variable.name.clone()),
                    ..NewAllocation::of(bytes.max(1), MemoryKind::Device)
                };
                let no_room = Diagnostic::at(variable.span, "the device has no room for this")
                    .help("make it smaller");
                let address = self
                    .gpu
                    .allocate(site, new)?
                    .ok_or_else(|| module.error(no_room))?;
                if let Some(initial) = &variable.initial {
                    let mut first = vec![0; bytes as usize];
                    write_constant(layouts, initial, &mut first);
                    self.gpu.initialize(address, &first)?;
                }
                addresses.insert(id, address);
                address
            }
        };
        Ok(self
            .gpu
            .bind_variable(variable, layouts, address)
            .ok_or_else(Error::own_bug)?)
    }
}
