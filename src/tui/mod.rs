//! The scope and the lessons, in a terminal.
//!
//! The modules are listed from the bottom up: each uses only those before it.

// Styled text, and lanes as text.
mod theme;

mod text;

mod lanes;

// What there is to show: a moment in a run, and a course.
mod worker;

mod curriculum;
mod player;

// What the user can ask for, and where on the screen.
mod action;

mod binding;
mod call_list;
mod canvas;
mod program_run;

// The pictures of a run, and the keys.
mod gallery;

mod pane;
mod view;

mod keymap;
mod viewer;

// What every screen shares.
mod overlay;
mod task;

mod ui;

mod workbench;

// The screens, and the program that goes from one to another.
mod screen;

mod app;

// What drives that program: a terminal, an export, a benchmark or a test.
mod bench;
mod burst;
mod external_editor;
mod handout;
mod screencast;
#[cfg(unix)]
mod signals;
mod step_height;
mod terminal;
mod terminal_modes;
#[cfg(test)]
mod tests;
mod thumbnails;

use crate::lesson::Pane;
pub use app::App;
pub use bench::time_the_scope;
pub use handout::{Handout, Passage, Variant};
pub use program_run::ProgramRun;
pub use screencast::{Screencast, ScreencastOptions};
pub use step_height::excess_rows;
pub use terminal::{has_terminal, is_dumb_terminal, run};
pub use theme::{Theme, ascii, nearest_indexed};
pub use thumbnails::thumbnails;

/// The name and the panes of each view, in the order of their tabs.
pub const VIEWS: [(&str, &[Pane]); view::VIEWS.len()] = {
    let mut views: [(&str, &[Pane]); view::VIEWS.len()] = [("", &[]); view::VIEWS.len()];
    let mut index = 0;
    while index < views.len() {
        views[index] = (view::VIEWS[index].name, view::VIEWS[index].panes);
        index += 1;
    }
    views
};
