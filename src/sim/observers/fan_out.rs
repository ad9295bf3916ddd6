//! Passes each event on to several observers.

use crate::ir::Pc;
use crate::sim::execution::observer::{Observer, TurnEvent, WarpEvent};
use crate::sim::memory::view::MemoryView;
use crate::sim::state::registers::MAX_WARP_LANES;
use crate::sim::state::warp::Warp;

/// Several observers, each of which hears only about the blocks that it wants.
#[derive(Default)]
pub struct Observers<'a> {
    subscribers: Vec<Subscriber<'a>>,
}

struct Subscriber<'a> {
    observer: &'a mut dyn Observer,
    /// For each slot, whether it wants to hear about the block there.
    wants_slot: Vec<bool>,
}

impl<'a> Observers<'a> {
    pub fn add(&mut self, observer: Option<&'a mut impl Observer>) {
        if let Some(observer) = observer {
            self.subscribers.push(Subscriber {
                observer,
                wants_slot: Vec::new(),
            });
        }
    }

    /// What to run a launch with. A lone observer is given as it is, which saves a call for each event.
    pub fn observer(&mut self) -> Option<&mut dyn Observer> {
        match self.subscribers.len() {
            0 => None,
            1 => Some(self.subscribers[0].observer),
            _ => Some(self),
        }
    }

    fn notify(&mut self, slot: usize, event: impl Fn(&mut dyn Observer)) {
        for subscriber in &mut self.subscribers {
            if subscriber.wants_slot[slot] {
                event(subscriber.observer);
            }
        }
    }
}

impl Observer for Observers<'_> {
    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) -> bool {
        let mut is_wanted = false;
        for subscriber in &mut self.subscribers {
            if subscriber.wants_slot.len() <= slot {
                subscriber.wants_slot.resize(slot + 1, false);
            }
            subscriber.wants_slot[slot] = subscriber.observer.block_started(block, slot, warps);
            is_wanted |= subscriber.wants_slot[slot];
        }
        is_wanted
    }

    fn block_ended(&mut self, block: u64, slot: usize) {
        self.notify(slot, |observer| observer.block_ended(block, slot));
    }

    fn awaits_block(&self) -> bool {
        let mut subscribers = self.subscribers.iter();
        subscribers.any(|subscriber| subscriber.observer.awaits_block())
    }

    fn turn_ended(&mut self, turn: TurnEvent) -> bool {
        let mut is_wanted = false;
        for subscriber in &mut self.subscribers {
            let wants_block = &mut subscriber.wants_slot[turn.slot];
            *wants_block = *wants_block && subscriber.observer.turn_ended(turn);
            is_wanted |= *wants_block;
        }
        is_wanted
    }

    fn before(&mut self, at: WarpEvent) {
        self.notify(at.slot, |observer| observer.before(at));
    }

    fn after(&mut self, at: WarpEvent) {
        self.notify(at.slot, |observer| observer.after(at));
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], memory: &MemoryView) {
        self.notify(at.slot, |observer| observer.access(at, pointers, memory));
    }

    fn barrier(&mut self, slot: usize, warps: &[Warp]) {
        self.notify(slot, |observer| observer.barrier(slot, warps));
    }

    fn named_barrier(&mut self, slot: usize, warp: u32, id: usize, released: Option<&[u32]>) {
        self.notify(slot, |observer| {
            observer.named_barrier(slot, warp, id, released)
        });
    }

    fn collective(&mut self, at: WarpEvent, pcs: &[Pc; MAX_WARP_LANES]) {
        self.notify(at.slot, |observer| observer.collective(at, pcs));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::testing::TestLaunch;

    /// Wants one block, and lists the events that it hears of.
    struct EventLog {
        wanted: u64,
        events: Vec<String>,
    }

    impl EventLog {
        fn of_block(wanted: u64) -> EventLog {
            EventLog {
                wanted,
                events: Vec::new(),
            }
        }
    }

    impl Observer for EventLog {
        fn block_started(&mut self, block: u64, _: usize, _: &[Warp]) -> bool {
            block == self.wanted
        }

        fn access(&mut self, at: WarpEvent, _: &[u64], _: &MemoryView) {
            self.events.push(format!("access in {}", at.block));
        }

        fn barrier(&mut self, _: usize, _: &[Warp]) {
            self.events.push("barrier".into());
        }

        fn block_ended(&mut self, block: u64, _: usize) {
            self.events.push(format!("end of {block}"));
        }
    }

    #[test]
    fn each_observer_hears_only_about_the_blocks_that_it_wants() {
        let mut first = EventLog::of_block(0);
        let mut last = EventLog::of_block(2);
        let mut observers = Observers::default();
        observers.add(Some(&mut first));
        observers.add(Some(&mut last));

        let source = "__global__ void k(int* out) { *out = 1; __syncthreads(); }";
        let launch = TestLaunch::cuda(source).blocks_of(3, 32).zeros(1);
        launch.run_observed(observers.observer().unwrap());
        assert_eq!(first.events, ["access in 0", "barrier", "end of 0"]);
        assert_eq!(last.events, ["access in 2", "barrier", "end of 2"]);
    }
}
