//! Pictures of each view, and properties of moving through a trace.

use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::keys::{self, Action, Place, Setting};
use super::{App, VIEWS, layout};
use crate::engine::Job;
use crate::lesson::{Course, Progress};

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

fn app(text: &str) -> App {
    let mut job = Job::default();
    (job.input.name, job.input.text, job.path) = ("tour.cl".into(), text.into(), "-".into());
    let trace = job.explore_whole(0).unwrap();
    App::new(
        Course::built_in().unwrap(),
        Job::default(),
        Progress::default(),
        false,
    )
    .unwrap()
    .at_trace(Some(job), trace)
    .unwrap()
}

fn act(app: &mut App, actions: &[Action]) {
    for &action in actions {
        app.act(action);
        app.settle();
    }
}

fn screen(app: &App, width: u16, height: u16) -> String {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    layout::draw(app, &mut buffer);
    let row = |y: u16| {
        (0..width)
            .map(|x| buffer[(x, y)].symbol())
            .collect::<String>()
            .trim_end()
            .to_string()
    };
    (0..height).map(row).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_view_looks_as_it_did() {
    for (view, (name, _)) in VIEWS.iter().enumerate() {
        let mut app = app(KERNEL);
        act(
            &mut app,
            &[
                Action::Seek(if *name == "warps" { 0 } else { 7 }),
                Action::Show(view),
                Action::Step(match *name {
                    "warps" => 11,
                    "chip" => 250,
                    _ => 0,
                }),
            ],
        );
        insta::assert_snapshot!(*name, screen(&app, 80, 24));
    }
}

#[test]
fn each_mode_looks_as_it_did() {
    let modes: [(&str, &[Action], u16, u16); 6] = [
        ("wide", &[], 200, 60),
        ("wavefront", &[Action::Change(Setting::Arch, "gcn")], 80, 24),
        (
            "versus",
            &[Action::Change(Setting::Versus, "whiteboard")],
            80,
            24,
        ),
        ("scheduling", &[Action::PlayScheduler], 80, 24),
        ("predicated", &[Action::Predicate], 80, 24),
        ("writers", &[Action::Writer], 80, 24),
    ];
    for (name, actions, width, height) in modes {
        let mut app = app(KERNEL);
        act(&mut app, &[&[Action::Seek(7)], actions].concat());
        insta::assert_snapshot!(name, screen(&app, width, height));
    }
    for (name, lesson, step) in [("timing", 5, 4), ("ptx", 4, 3), ("formed", 6, 5)] {
        let mut app = app(KERNEL);
        app.turn_to(super::page::Turn {
            lesson,
            step,
            ..Default::default()
        });
        app.settle();
        insta::assert_snapshot!(name, screen(&app, 80, 24));
    }
}

#[test]
fn keys_go_to_the_moments_that_they_name() {
    use crate::analysis::events::Event::{Barrier, Divergence, Rejoin};
    let mut app = app(KERNEL);
    let mut line_after = |actions: &[Action]| {
        act(&mut app, actions);
        let cursor = &app.scope.as_ref().unwrap().cursor;
        (cursor.warp(), cursor.site(cursor.step().unwrap().site).line)
    };
    assert_eq!(line_after(&[Action::Find(Barrier, true)]), (0, 7));
    assert_eq!(line_after(&[Action::Find(Divergence, true)]), (0, 8));
    assert_eq!(line_after(&[Action::Find(Rejoin, true)]), (0, 13));
    assert_eq!(
        line_after(&[
            Action::Breakpoint(Some((0, 10))),
            Action::FindBreakpoint(false)
        ]),
        (0, 10)
    );
    assert_eq!(line_after(&[Action::Writer, Action::Open]), (2, 6));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn seeking_equals_replaying(view in 0..VIEWS.len(), detours in prop::collection::vec(0usize..60, 0..5), target in 0usize..40) {
        let (mut sought, mut replayed) = (app(KERNEL), app(KERNEL));
        act(&mut sought, &[Action::Show(view)]);
        detours.into_iter().chain([target]).for_each(|step| act(&mut sought, &[Action::Seek(step)]));
        act(&mut replayed, &[vec![Action::Show(view), Action::Seek(0)], vec![Action::Step(1); target]].concat());
        prop_assert_eq!(screen(&sought, 100, 40), screen(&replayed, 100, 40));
    }
}

#[test]
fn thousands_of_random_keys_clicks_and_sizes_cause_no_panic() {
    let bound = [Place::Menu, Place::Lesson, Place::Kernel, Place::Sheet]
        .into_iter()
        .flat_map(keys::bindings)
        .map(|binding| binding.key());
    // These would start a driver or write to the workbook.
    let keys: Vec<KeyCode> = bound
        .chain("0123456789>.]}lj+ZVRSFBKWou".chars().map(KeyCode::Char))
        .filter(|key| !matches!(key, KeyCode::Char('e' | 'E' | 'd' | 'x' | 'q')))
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..24 {
        let mut app = app(if round % 4 == 0 {
            "kernel void nothing() {}"
        } else {
            KERNEL
        });
        app.presenting = round % 3 == 2;
        act(
            &mut app,
            &[Action::Change(
                Setting::Versus,
                ["none", "gcn", "whiteboard"][round % 5 % 3],
            )],
        );
        app.menu.course.lessons.iter_mut().for_each(|lesson| {
            std::sync::Arc::make_mut(lesson)
                .steps
                .retain(|step| step.exercise.is_none())
        });
        if round >= 6 {
            app.resume(round - 6);
        }
        let mut size = (80, 24);
        for tick in 0..250 {
            let click = MouseEvent {
                kind: MouseEventKind::Down(MouseButton::Left),
                column: random.u16(..size.0),
                row: random.u16(..size.1.max(2) - 1),
                modifiers: KeyModifiers::NONE,
            };
            match random.u8(..12) {
                0 => size = (random.u16(1..220), random.u16(1..70)),
                1 => _ = app.handle(Event::Mouse(click)),
                _ => _ = app.handle(Event::Key(keys[random.usize(..keys.len())].into())),
            }
            app.tick(Instant::now() + Duration::from_secs(tick % 3));
            assert_eq!(
                screen(&app, size.0, size.1).split('\n').count(),
                usize::from(size.1)
            );
        }
    }
}
