//! Pictures of each view, and properties of moving through a trace.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};

use super::action::{Action, Counterpart, Direction, RunOption};
use super::app::App;
use super::binding::{KeyBinding, KeyContext};
use super::curriculum::StepId;
use super::keymap;
use super::player::FileLine;
use super::view::{self, VIEWS};
use crate::analysis::events::Event::{Barrier, Divergence, Rejoin};
use crate::engine::Job;
use crate::lesson::{Course, Progress};

const USUAL: Size = Size::new(80, 24);
const WIDE: Size = Size::new(200, 60);
const KERNEL: &str = "// launch: tour<<<3, 96>>>(x = iota(600))
kernel void tour(global int* x) {
  local int s[192];
  int t = get_local_id(0);
  int v = x[2 * get_global_id(0)];
  s[2 * t] = sub_group_shuffle_xor(v, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (t % 2 == 0) {
    if (t % 4 == 0)
      v += s[190 - 2 * t];
  } else
    v = -v;
  if (t == 5) printf(\"%d\\n\", v);
  x[t] = v;
}";
/// The step at which the tour's first warp has diverged twice.
const DIVERGED: usize = 7;

fn open(kernel: &str, course: Course) -> App {
    let mut job = Job::default();
    job.input.name = "tour.cl".into();
    job.input.text = kernel.into();
    job.path = "-".into();
    let trace = job.explore_whole(0).unwrap();
    let app = App::new(course, Job::default(), Progress::default(), false).unwrap();
    let mut app = app.at_trace(Some(job), trace).unwrap();
    // A kernel that has a race opens at that, in the data picture.
    app.perform(Action::ShowView(view::DEFAULT));
    app.perform(Action::MoveWarp(isize::MIN));
    app.perform(Action::Seek(0));
    app
}

fn tour() -> App {
    open(KERNEL, Course::built_in().unwrap())
}

fn key(key: char) -> Action {
    keymap::action(&[KeyContext::Kernel], KeyCode::Char(key)).unwrap()
}

fn screen(app: &mut App, size: Size) -> String {
    let mut buffer = Buffer::empty(Rect::new(0, 0, size.width, size.height));
    app.draw_settled(&mut buffer);
    let mut rows = Vec::new();
    for y in 0..size.height {
        let row: String = (0..size.width).map(|x| buffer[(x, y)].symbol()).collect();
        rows.push(row.trim_end().to_string());
    }
    rows.join("\n")
}

#[test]
fn each_view_looks_as_it_did() {
    for (index, view) in VIEWS.iter().enumerate() {
        let mut app = tour();
        app.perform(Action::Seek(DIVERGED));
        app.perform(Action::ShowView(index));
        // These two count their steps in other ways, and have more to show elsewhere.
        match view.name {
            "warps" => app.perform(Action::Seek(11)),
            "chip" => app.perform(Action::Seek(250)),
            _ => {}
        }
        insta::assert_snapshot!(view.name, screen(&mut app, USUAL));
    }
}

#[test]
fn each_mode_looks_as_it_did() {
    let modes = [
        ("wide", Action::Step(0), WIDE),
        (
            "wavefront",
            Action::SetOption(RunOption::Arch, "gcn"),
            USUAL,
        ),
        (
            "versus",
            Action::Compare(Counterpart::Arch("whiteboard")),
            USUAL,
        ),
        ("scheduling", Action::ToggleManualSchedule, USUAL),
        ("predicated", key('P'), USUAL),
        ("writers", Action::ListWriters, USUAL),
    ];
    for (name, action, size) in modes {
        let mut app = tour();
        app.perform(Action::Seek(DIVERGED));
        app.perform(action);
        insta::assert_snapshot!(name, screen(&mut app, size));
    }
}

#[test]
fn each_pane_that_only_lessons_have_looks_as_it_did() {
    for (name, lesson, step) in [("timing", 5, 4), ("ptx", 4, 3), ("formed", 6, 5)] {
        let mut app = tour();
        app.perform(Action::OpenStep(StepId { lesson, step }));
        insta::assert_snapshot!(name, screen(&mut app, USUAL));
    }
}

#[test]
fn keys_go_to_the_moments_that_they_name() {
    let mut app = tour();
    let mut warp_and_line_after = |action: Action| {
        app.perform(action);
        let player = &app.screen.viewer().unwrap().player;
        (player.cursor.warp(), player.current_line().unwrap().line)
    };
    let next = |event| Action::FindEvent(event, Direction::Forward);
    assert_eq!(warp_and_line_after(next(Barrier)), (0, 7));
    assert_eq!(warp_and_line_after(next(Divergence)), (0, 8));
    assert_eq!(warp_and_line_after(next(Rejoin)), (0, 13));

    warp_and_line_after(Action::ToggleBreakpoint(Some(FileLine {
        file: 0,
        line: 10,
    })));
    assert_eq!(
        warp_and_line_after(Action::FindBreakpoint(Direction::Backward)),
        (0, 10)
    );

    warp_and_line_after(Action::ListWriters);
    assert_eq!(warp_and_line_after(Action::Confirm), (2, 6));
}

#[test]
fn a_second_run_can_open_at_a_moment_of_its_own() {
    let mut app = tour();
    app.perform(Action::OpenStep(StepId {
        lesson: 10,
        step: 4,
    }));
    assert_eq!(screen(&mut app, USUAL).matches("▶ 8 ").count(), 2);
}

/// The program at a step, with both numbers counted from 1.
fn at_step(lesson: usize, step: usize) -> App {
    let mut app = tour();
    app.perform(Action::OpenStep(StepId {
        lesson: lesson - 1,
        step: step - 1,
    }));
    app
}

#[test]
fn a_tile_has_all_its_rows_where_there_is_room_and_touches_are_of_the_whole_launch() {
    let screen = screen(&mut at_step(22, 5), USUAL);
    assert!(screen.contains("own 256 shared"), "{screen}");
    assert!(!screen.contains("shrunk"), "{screen}");
    assert!(screen.contains("touches in the whole launch"), "{screen}");
}

#[test]
fn an_array_with_too_little_room_says_that_it_is_shrunk() {
    let mut app = at_step(21, 7);
    assert!(screen(&mut app, USUAL).contains("in 18×34 shrunk"));
    assert!(!screen(&mut app, WIDE).contains("shrunk"));
}

#[test]
fn a_skipped_choice_gets_no_tick_and_bars_name_their_knob() {
    let mut app = at_step(28, 4);
    app.perform(Action::TurnPage(Direction::Forward));
    let screen = screen(&mut app, USUAL);
    assert!(screen.contains("The answer: It is right"), "{screen}");
    assert!(screen.contains("▶ PINNED = 0 ▇"), "{screen}");
    assert!(
        !screen.contains('✓') && !screen.contains("c CUDA"),
        "{screen}"
    );
}

#[test]
fn a_twin_has_its_own_times_and_says_that_its_ptx_is_the_opencl_kernels() {
    let twin_at = |lesson, step| {
        let mut app = at_step(lesson, step);
        app.perform(Action::ToggleDialect);
        screen(&mut app, USUAL)
    };
    let times = twin_at(21, 6);
    assert!(times.contains("recorded on"), "{times}");
    assert!(!times.contains("OpenCL kernel's"), "{times}");
    let ptx = twin_at(5, 5);
    assert!(ptx.contains("OpenCL kernel's PTX"), "{ptx}");
}

#[test]
fn alt_gr_types_a_brace() {
    let alt_gr = KeyModifiers::CONTROL | KeyModifiers::ALT;
    let mut app = tour();
    app.perform(Action::AskLaunch);
    app.handle(Event::Key(KeyEvent::new(KeyCode::Char('{'), alt_gr)));
    assert!(screen(&mut app, USUAL).contains("tour<<<3{, 96"));
}

#[test]
fn a_prediction_stands_in_the_columns_of_the_lanes() {
    let mut app = tour();
    app.perform(Action::OpenStep(StepId { lesson: 3, step: 0 }));
    for size in [USUAL, WIDE] {
        let screen = screen(&mut app, size);
        let lane_7 = |row: &str| {
            row.trim_end()
                .strip_suffix(" 7")
                .map(|start| start.chars().count())
        };
        let rulers: Vec<usize> = screen.lines().filter_map(lane_7).collect();
        assert!(rulers.len() == 2 && rulers[0] == rulers[1], "{screen}");
    }
}

#[test]
fn each_click_on_the_multiprocessors_starts_or_ends_a_block() {
    let mut app = tour();
    app.ui.is_presenting = true;
    app.perform(Action::OpenStep(StepId {
        lesson: 11,
        step: 0,
    }));
    let mut pictures = Vec::new();
    for _ in 0..8 {
        app.perform(Action::TurnPage(Direction::Forward));
        let screen = screen(&mut app, USUAL);
        pictures.push(screen.split_once("limited by").unwrap().1.to_string());
    }
    assert!(pictures.windows(2).all(|pair| pair[0] != pair[1]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn seeking_equals_replaying(
        view in 0..VIEWS.len(),
        detours in prop::collection::vec(0usize..60, 0..5),
        target in 0usize..40,
    ) {
        let mut sought = tour();
        sought.perform(Action::ShowView(view));
        for step in detours {
            sought.perform(Action::Seek(step));
        }
        sought.perform(Action::Seek(target));

        let mut replayed = tour();
        replayed.perform(Action::ShowView(view));
        replayed.perform(Action::Seek(0));
        for _ in 0..target {
            replayed.perform(Action::Step(1));
        }

        let size = Size::new(100, 40);
        prop_assert_eq!(screen(&mut sought, size), screen(&mut replayed, size));
    }
}

/// Every key but those that would quit, start a driver or write to the workbook.
fn harmless_keys() -> Vec<KeyCode> {
    let contexts = [
        KeyContext::Menu,
        KeyContext::Lesson,
        KeyContext::Kernel,
        KeyContext::Overlay,
        KeyContext::Picture,
    ];
    let bindings = contexts.into_iter().flat_map(keymap::bindings);
    let mut keys: Vec<KeyCode> = bindings.map(KeyBinding::main_key).collect();
    keys.extend(
        "0123456789DDDMN>.]}lj+ZVRSFBKWou"
            .chars()
            .map(KeyCode::Char),
    );
    keys.retain(|key| !matches!(key, KeyCode::Char('e' | 'E' | 'd' | 'x' | 'q')));
    keys
}

/// Opening an exercise would write to the workbook.
fn course_without_exercises() -> Course {
    let mut course = Course::built_in().unwrap();
    for lesson in &mut course.lessons {
        Arc::make_mut(lesson)
            .steps
            .retain(|step| step.exercise.is_none());
    }
    course.lessons.retain(|lesson| !lesson.steps.is_empty());
    course
}

/// The first rounds start at a kernel, and each of the others at a lesson.
fn start_of_round(round: usize) -> App {
    const KERNEL_ROUNDS: usize = 6;
    let kernel = ["kernel void nothing() {}", KERNEL, KERNEL, KERNEL][round % 4];
    let mut app = open(kernel, course_without_exercises());
    app.ui.is_presenting = round % 3 == 2;
    let counterparts = [
        Counterpart::None,
        Counterpart::Arch("gcn"),
        Counterpart::Arch("whiteboard"),
    ];
    app.perform(Action::Compare(counterparts[round % 5 % 3]));
    if let Some(lesson) = round.checked_sub(KERNEL_ROUNDS) {
        app.perform(Action::OpenStep(StepId { lesson, step: 0 }));
    }
    app
}

/// Anywhere but the footer, which has the keys that are not harmless.
fn random_click(random: &mut Rng, size: Size) -> Event {
    Event::Mouse(MouseEvent {
        kind: MouseEventKind::Down(MouseButton::Left),
        column: random.u16(..size.width),
        row: random.u16(..size.height.max(2) - 1),
        modifiers: KeyModifiers::NONE,
    })
}

#[test]
fn thousands_of_random_keys_clicks_and_sizes_cause_no_panic() {
    let keys = harmless_keys();
    let mut random = Rng::with_seed(1);
    for round in 0..24 {
        let mut app = start_of_round(round);
        let mut size = USUAL;
        for tick in 0..100 {
            let click = random_click(&mut random, size);
            match random.u8(..12) {
                0 => size = Size::new(random.u16(1..220), random.u16(1..70)),
                1 => drop(app.handle(click)),
                _ => drop(app.handle(Event::Key(keys[random.usize(..keys.len())].into()))),
            }
            app.tick(Instant::now() + Duration::from_secs(tick % 3));
            let rows = screen(&mut app, size).split('\n').count();
            assert_eq!(rows, usize::from(size.height));
        }
    }
}
