//! The program's state, and where each key goes.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Rect;
use ratatui_textarea::TextArea;

use super::background::Background;
use super::document::Document;
use super::keys::{self, Action, Place};
use super::menu::Menu;
use super::overlay::Overlay;
use super::page::Page;
use super::runs::Arrival;
use super::scope::Scope;
use super::sheet::Sheet;
use crate::engine::Job;
use crate::lesson::{Course, Progress};
use crate::source::{Error, Result};
use crate::trace::Trace;

const RUN_POLL: Duration = Duration::from_millis(10);
/// How often a file that is being watched is looked at.
const FILE_POLL: Duration = Duration::from_millis(100);

pub enum Flow {
    Go,
    Quit,
    Suspend,
    /// Hands the terminal to the user's editor.
    Edit(PathBuf),
}

pub struct App {
    pub(super) menu: Menu,
    pub(super) scope: Option<Scope>,
    pub(super) page: Option<Page>,
    pub(super) overlay: Option<Overlay>,
    /// The kernel's text, if it has a file or has been edited.
    pub(super) document: Option<Document>,
    pub(super) editor: Option<TextArea<'static>>,
    /// Why that text does not run. The scope keeps the last run that did.
    pub(super) error: Option<Error>,
    /// Shown until the next key.
    pub(super) message: Option<String>,
    pub(super) running: Option<Background<Arrival>>,
    /// While that run is a page's, the clicks that have come meanwhile.
    pub(super) early_clicks: Option<Vec<isize>>,
    /// The command line's flags, for a pasted kernel and for the device.
    pub(super) options: Job,
    pub(super) progress: Progress,
    pub(super) presenting: bool,
    /// Drawn for a file, where there are no keys to show.
    pub(super) is_filmed: bool,
    pub(super) is_ascii: bool,
    /// The learner has been told that an edit cannot be saved.
    pub(super) is_warned: bool,
    pub(super) finding: Option<usize>,
    /// What a click does, as the screen was last drawn. Later ones lie on top.
    pub(super) targets: RefCell<Vec<(Rect, Action)>>,
}

impl App {
    /// With no `progress`, none is saved.
    pub fn new(course: Course, options: Job, progress: Progress, presenting: bool) -> Result<App> {
        let selected = (0..course.lessons.len())
            .find(|&lesson| progress.record.last == Some(course.key(lesson)))
            .unwrap_or(0);
        let mut app = App {
            menu: Menu::new(course, selected)?,
            scope: None,
            page: None,
            overlay: None,
            document: None,
            editor: None,
            error: None,
            message: None,
            running: None,
            early_clicks: None,
            options,
            progress,
            presenting,
            is_filmed: false,
            is_ascii: false,
            is_warned: false,
            finding: None,
            targets: RefCell::default(),
        };
        app.message = app.progress.notice.take();
        Ok(app)
    }

    pub fn at_trace(mut self, job: Option<Job>, trace: Trace) -> Result<App> {
        self.document = job
            .as_ref()
            .filter(|job| job.path != "-")
            .map(|job| Document::of_file(job.input.name.as_ref(), &job.input.text));
        self.message = self
            .document
            .as_ref()
            .and_then(Document::left_draft)
            .or(self.message.take());
        self.open(job, trace).map(|()| self)
    }

    pub(super) fn place(&self) -> Place {
        match (&self.page, &self.scope) {
            (Some(page), _) if page.work.is_some() && !page.is_off_script => Place::Exercise,
            (Some(_), _) => Place::Lesson,
            (None, Some(_)) => Place::Kernel,
            (None, None) => Place::Menu,
        }
    }

    /// Whether no lesson's step decides the picture.
    pub(super) fn is_free(&self) -> bool {
        self.page.as_ref().is_none_or(|page| page.is_off_script)
    }

    /// The places whose keys count, the first before the others.
    pub(super) fn places(&self) -> Vec<Place> {
        if self.overlay.is_some() {
            return vec![Place::Sheet];
        }
        let scheduling = self
            .scope
            .as_ref()
            .and_then(Scope::offer)
            .map(|_| Place::Scheduling);
        self.page
            .as_ref()
            .and_then(Page::asking)
            .or(scheduling)
            .into_iter()
            .chain([self.place()])
            .collect()
    }

    fn animation(&mut self) -> Option<&mut Scope> {
        match self.place() {
            _ if self.overlay.is_some() => None,
            Place::Menu => Some(&mut self.menu.demo),
            _ => self.scope.as_mut(),
        }
    }

    /// How long until something may change by itself, if it may.
    pub(super) fn until_tick(&mut self, now: Instant) -> Option<Duration> {
        let is_watching = self
            .document
            .as_ref()
            .is_some_and(|document| document.path.is_some())
            || self.menu.course.path.is_some();
        let polls = [
            self.running.as_ref().map(|_| RUN_POLL),
            is_watching.then_some(FILE_POLL),
        ];
        self.animation()
            .and_then(|scope| scope.until_tick(now))
            .into_iter()
            .chain(polls.into_iter().flatten())
            .min()
    }

    /// Whether the screen must be drawn again.
    pub(super) fn tick(&mut self, now: Instant) -> bool {
        let was_running = self.running.is_some();
        self.collect(Duration::ZERO);
        let files_changed = self.watch_document() | self.watch_course();
        self.animation().is_some_and(|scope| scope.tick(now)) || was_running || files_changed
    }

    pub(super) fn handle(&mut self, event: Event) -> Flow {
        let flow = match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Mouse(mouse) => self.click(mouse),
            Event::Paste(text) => {
                self.paste(&text.replace("\r\n", "\n").replace('\r', "\n"));
                Flow::Go
            }
            _ => Flow::Go,
        };
        self.message = self.progress.notice.take().or(self.message.take());
        flow
    }

    fn press(&mut self, key: KeyEvent) -> Flow {
        self.message = None;
        // Some keyboards make brackets with Ctrl and Alt together.
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Char('c'), true) if self.running.is_some() && self.editor.is_none() => {
                return self.act(Action::Back);
            }
            (KeyCode::Char('c'), true) => return self.act(Action::Quit),
            _ if matches!(self.overlay, Some(Overlay::Prompt(..))) => self.type_in_prompt(key),
            _ if self.editor.is_some() && self.overlay.is_none() => self.type_in_editor(key),
            (KeyCode::Char('z'), true) => return Flow::Suspend,
            (KeyCode::Char(_), true) => {}
            (code, _)
                if self.overlay.is_none()
                    && self
                        .page
                        .as_mut()
                        .is_some_and(|page| page.type_in_number(code)) => {}
            (code, _) => {
                return self
                    .places()
                    .into_iter()
                    .find_map(|place| keys::action(place, code))
                    .map_or(Flow::Go, |action| self.act(action));
            }
        }
        Flow::Go
    }

    fn click(&mut self, mouse: MouseEvent) -> Flow {
        let target = self
            .targets
            .borrow()
            .iter()
            .rfind(|(area, _)| area.contains((mouse.column, mouse.row).into()))
            .map(|(_, action)| *action);
        let wheel = |by: isize| {
            if self.overlay.is_some() || self.place() == Place::Menu {
                Action::Select(by)
            } else {
                Action::Step(by)
            }
        };
        let action = match mouse.kind {
            _ if self.editor.is_some() => None,
            MouseEventKind::Down(MouseButton::Left) => target,
            MouseEventKind::Drag(MouseButton::Left) => {
                target.filter(|action| matches!(action, Action::Seek(_) | Action::ChooseLane(_)))
            }
            MouseEventKind::ScrollUp => Some(wheel(-1)),
            MouseEventKind::ScrollDown => Some(wheel(1)),
            _ => None,
        };
        action.map_or(Flow::Go, |action| self.act(action))
    }

    pub(super) fn act(&mut self, action: Action) -> Flow {
        match action {
            Action::Quit if self.close_document() => return Flow::Quit,
            Action::Quit => {}
            Action::Select(_) | Action::Choose(_) | Action::Open | Action::Back
                if self.overlay.is_some() =>
            {
                return self.act_in_overlay(action);
            }
            Action::EditOutside => return self.file_to_edit().map_or(Flow::Go, Flow::Edit),
            Action::Edit => self.open_editor(),
            Action::Help => self.overlay = Some(Overlay::Sheet(Sheet::help(&self.places()))),
            Action::Glossary => self.overlay = Some(Overlay::Sheet(Sheet::glossary())),
            Action::Back if self.running.is_some() => {
                (self.running, self.message) = (None, Some("Stopped.".into()))
            }
            Action::Back if self.page.as_ref().is_some_and(|page| page.is_off_script) => {
                self.return_to_script()
            }
            Action::Back
                if self.page.is_none()
                    && self.scope.as_mut().is_some_and(|scope| {
                        scope.choice.take().is_some() || scope.versus.take().is_some()
                    }) => {}
            // Many clickers send Esc, and the menu has no way back to a kernel.
            Action::Back if self.presenting || self.place() == Place::Kernel => {
                self.message = Some("`m` goes to the menu, and `q` quits.".into())
            }
            Action::Back | Action::Menu if self.close_document() => {
                (self.scope, self.page, self.running) = (None, None, None)
            }
            Action::Select(by) if self.place() == Place::Menu => self.menu.select(by),
            Action::Choose(lesson) if self.place() == Place::Menu => self.resume(lesson),
            Action::Open if self.place() == Place::Menu => self.resume(self.menu.selected),
            _ if self.act_on_page(action) || self.vary(action) => {}
            _ => self.navigate(action),
        }
        Flow::Go
    }

    pub(super) fn say(&mut self, message: impl Into<String>) {
        self.message = Some(message.into());
    }
}
