//! Times the scope for `cargo bench --bench scope`.

use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::action::Action;
use super::app::App;
use super::player::PictureAction;
use super::task::{TaskOutput, TracedJob};
use super::view::{self, VIEWS};
use super::viewer::Viewer;
use crate::engine::Job;
use crate::lesson::{Course, Pane, Progress, built_in_job};
use crate::picture::CellId;
use crate::source::{Error, Result};

const SCREEN: Rect = Rect::new(0, 0, 200, 60);
const MILLION_THREADS: &str = "sum<<<4096, 256>>>(x = iota(1048576), sums = zeros(4096))";
const LAST_BLOCK: isize = 4095;
const LONG_KERNEL: &str = "// launch: k<<<1, 64>>>(x = iota(64))
kernel void k(global int* x) {
  int t = get_local_id(0);
  for (int i = 0; i < 90000; i++) {
    if ((t + i) % 3) x[t] += 1;
    else x[t] -= 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}";
/// A million cells, each written by a thread of its own. Nearly all are wrong, which is the most work to draw.
const TRANSPOSE: &str = "// launch: k<<<(32, 32), (32, 32)>>>(in = iota((1024, 1024)), out = zeros((1024, 1024)), n = 1024)
// expect: out = iota((1024, 1024))
__global__ void k(const float* in, float* out, int n) {
    __shared__ float tile[32][33];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
    __syncthreads();
    out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = tile[x][y];
}";
/// What each group of the data picture's keys does, and the keys, where `↓` stands for the arrow.
const PICTURE_KEYS: [(&str, &str); 6] = [
    ("colouring", "mmmmmmmmmm"),
    ("moving the pick", "↓↓↓↓↓↓↓↓↓↓"),
    ("zooming", "zzzzzzzzzzZZZZZZZZZZ"),
    ("choosing an array", "nnnnnn"),
    ("stepping", "hhhhhlllll"),
    ("reshaping", "uuuuu"),
];
const SEEKS: usize = 21;
/// It shares no factor with [`SEEKS`], so the seeks visit every part of the run, and out of order.
const SEEK_STRIDE: usize = 8;

/// What was timed, and how long it took.
type Timings = Vec<(String, Duration)>;

/// What was timed, and how long it took to be drawn at 200 × 60.
#[doc(hidden)]
pub fn time_the_scope() -> Vec<(String, Duration)> {
    time_all().unwrap_or_else(|error| vec![(error.to_string(), Duration::ZERO)])
}

fn time_all() -> Result<Timings> {
    let job = built_in_job("sum_halves.cl").ok_or_else(Error::own_bug)?;
    let mut timings = time_an_edit(job.clone())?;
    timings.extend(time_a_large_launch(job.clone())?);
    timings.extend(time_seeks(job)?);
    timings.extend(time_the_picture()?);
    Ok(timings)
}

fn time_an_edit(job: Job) -> Result<Timings> {
    let mut app = open(job.clone())?;
    let time = time_until_drawn(&mut app, |app| {
        app.ui.start(job, |job| {
            let run = TracedJob::explore(job, 0);
            Ok(TaskOutput::Edited { run, mark: None })
        });
    });
    Ok(vec![("an edit of a lesson's kernel".into(), time)])
}

fn time_a_large_launch(mut job: Job) -> Result<Timings> {
    job.request.launches = vec![MILLION_THREADS.into()];
    let mut app = open(job)?;
    let mut timings = Vec::new();
    for (what, action) in [
        ("its last block", Action::MoveBlock(LAST_BLOCK)),
        (
            "its multiprocessors",
            Action::ShowView(view::showing(Pane::Machine)),
        ),
    ] {
        let time = time_until_drawn(&mut app, |app| app.perform(action));
        timings.push((format!("a launch of a million threads: {what}"), time));
    }
    Ok(timings)
}

fn time_seeks(mut job: Job) -> Result<Timings> {
    job.input.text = LONG_KERNEL.into();
    let mut app = open(job)?;
    let viewer = app.screen.viewer().ok_or_else(Error::own_bug)?;
    let steps = viewer.cursor().block().steps.len();
    let mut timings = Vec::new();
    for (index, view) in VIEWS.iter().enumerate() {
        time_until_drawn(&mut app, |app| app.perform(Action::ShowView(index)));
        let step_count = app.screen.viewer().map_or(0, Viewer::step_count);
        let mut slowest = Duration::ZERO;
        for seek in 0..SEEKS {
            let step = step_count * (seek * SEEK_STRIDE % SEEKS) / SEEKS;
            slowest = slowest.max(time_until_drawn(&mut app, |app| {
                app.perform(Action::Seek(step))
            }));
        }
        let name = view.name;
        let what = format!("a seek among {steps} steps, in the {name} view (slowest of {SEEKS})");
        timings.push((what, slowest));
    }
    Ok(timings)
}

fn time_the_picture() -> Result<Timings> {
    let mut job = Job::default();
    job.input.name = "transpose.cu".into();
    job.input.text = TRANSPOSE.into();
    let mut app = open(job)?;
    let data_view = Action::ShowView(view::showing(Pane::Data));
    let time = time_until_drawn(&mut app, |app| app.perform(data_view));
    let mut timings = vec![(
        "a million cells: the first picture, with a cell's origin".into(),
        time,
    )];

    let last_cell = CellId {
        array: 1,
        cell: 1024 * 1024 - 1,
    };
    let pick = Action::Picture(PictureAction::Pick(last_cell));
    for (what, action) in [
        ("the origin of the last", pick),
        ("going to that write", Action::GoToPickedWrite),
    ] {
        let time = time_until_drawn(&mut app, |app| app.perform(action));
        timings.push((format!("a million cells: {what}"), time));
    }

    app.perform(Action::Picture(PictureAction::Pick(CellId {
        cell: 500_000,
        ..last_cell
    })));
    for (what, keys) in PICTURE_KEYS {
        let times = keys.chars().map(|key| time_a_key(&mut app, key));
        let slowest = times.max().unwrap_or_default();
        timings.push((format!("a million cells: {what} (slowest key)"), slowest));
    }
    Ok(timings)
}

/// Until the next frame. Whatever the key starts in the background is waited for afterwards.
fn time_a_key(app: &mut App, key: char) -> Duration {
    let code = if key == '↓' {
        KeyCode::Down
    } else {
        KeyCode::Char(key)
    };
    let start = Instant::now();
    app.handle(Event::Key(code.into()));
    app.draw(&mut Buffer::empty(SCREEN));
    let time = start.elapsed();
    app.settle();
    time
}

fn at_menu() -> Result<App> {
    App::new(
        Course::built_in()?,
        Job::default(),
        Progress::default(),
        false,
    )
}

fn open(job: Job) -> Result<App> {
    let trace = job.explore_whole(0)?;
    at_menu()?.at_trace(Some(job), trace)
}

fn time_until_drawn(app: &mut App, work: impl FnOnce(&mut App)) -> Duration {
    let start = Instant::now();
    work(app);
    app.settle();
    app.draw(&mut Buffer::empty(SCREEN));
    start.elapsed()
}
