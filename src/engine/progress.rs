//! Shows a progress bar on the terminal while a long simulation runs.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::sim::Limits;

/// A simulation that ends within this time shows no bar.
const DELAY: Duration = Duration::from_millis(500);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "simulating {bar:32} {percent}% of the blocks, {elapsed}";

/// `progress` is that of the [`Limits`] under which `work` simulates. No signal is caught here.
pub fn showing_progress<T>(progress: &AtomicU64, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || draw_until_closed(progress, &receiver));
        // The channel closes when this is dropped, which happens even if `work` panics.
        let _sender = sender;
        work()
    })
}

fn draw_until_closed(progress: &AtomicU64, channel: &Receiver<()>) {
    let is_open_after = |time| channel.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    if !is_open_after(DELAY) {
        return;
    }
    let style = ProgressStyle::with_template(TEMPLATE).unwrap_or(ProgressStyle::default_bar());
    let bar = ProgressBar::new(Limits::FULL_PROGRESS).with_style(style);
    while is_open_after(REDRAW_INTERVAL) {
        bar.set_position(progress.load(Ordering::Relaxed));
    }
    bar.finish_and_clear();
}
