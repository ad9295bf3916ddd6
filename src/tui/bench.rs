//! Times the scope for `cargo bench --bench scope`.

use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::keys::Action;
use super::runs::{Arrival, explored};
use super::{App, VIEWS, layout};
use crate::engine::Job;
use crate::lesson::{Course, Progress, built_in_job};
use crate::source::{Error, Result};

const LONG: &str = "// launch: k<<<1, 64>>>(x = iota(64))
kernel void k(global int* x) {
  int t = get_local_id(0);
  for (int i = 0; i < 90000; i++) {
    if ((t + i) % 3) x[t] += 1;
    else x[t] -= 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}";

fn open(job: Job) -> Result<App> {
    let trace = job.explore_whole(0)?;
    App::new(
        Course::built_in()?,
        Job::default(),
        Progress::default(),
        false,
    )?
    .at_trace(Some(job), trace)
}

fn timed(app: &mut App, work: impl FnOnce(&mut App)) -> Duration {
    let start = Instant::now();
    work(app);
    app.settle();
    layout::draw(app, &mut Buffer::empty(Rect::new(0, 0, 200, 60)));
    start.elapsed()
}

fn measure() -> Result<Vec<(String, Duration)>> {
    let (mut job, mut times) = (
        built_in_job("sum_halves.cl").ok_or_else(Error::own_bug)?,
        Vec::new(),
    );
    let mut app = open(job.clone())?;
    times.push((
        "an edit of a lesson's kernel".into(),
        timed(&mut app, |app| {
            app.start(job.clone(), |job| {
                Ok(Arrival::Edited(explored(job, 0), None))
            })
        }),
    ));

    job.request.launches = vec!["sum<<<4096, 256>>>(x = iota(1048576), sums = zeros(4096))".into()];
    let mut app = open(job.clone())?;
    for (what, action) in [
        ("its last block", Action::Block(4095)),
        ("its multiprocessors", Action::Show(7)),
    ] {
        times.push((
            format!("a launch of a million threads: {what}"),
            timed(&mut app, |app| _ = app.act(action)),
        ));
    }

    (job.input.text, job.request.launches) = (LONG.into(), Vec::new());
    let mut app = open(job)?;
    let steps = app
        .scope
        .as_ref()
        .map_or(0, |scope| scope.cursor.block().steps.len());
    for (view, (name, _)) in VIEWS.iter().enumerate() {
        timed(&mut app, |app| _ = app.act(Action::Show(view)));
        let extent = app.scope.as_ref().map_or(0, |scope| scope.extent());
        let mut each: Vec<Duration> = (0..=20)
            .map(|part| {
                timed(&mut app, |app| {
                    _ = app.act(Action::Seek(extent * (part * 8 % 21) / 21))
                })
            })
            .collect();
        each.sort();
        times.push((
            format!("a seek among {steps} steps, in the {name} view (slowest of 21)"),
            each[20],
        ));
    }
    Ok(times)
}

/// What was timed, and how long it took to be drawn at 200 × 60.
#[doc(hidden)]
pub fn time_the_scope() -> Vec<(String, Duration)> {
    measure().unwrap_or_else(|error| vec![(error.to_string(), Duration::ZERO)])
}
