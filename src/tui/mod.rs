//! The scope: state, keys, and a file for each pane.

mod app;
mod background;
mod bench;
mod chrome;
mod document;
mod editing;
mod exercise;
mod film;
mod keys;
mod lanes;
mod layout;
mod listing;
mod menu;
mod navigate;
mod overlay;
mod page;
mod pane;
mod prose;
mod runs;
mod scope;
mod sheet;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod variations;

pub use app::App;
pub use bench::time_the_scope;
pub use film::{Screencast, Screencast as Film, ScreencastOptions as Framing, overflow};
pub use scope::VIEWS;
pub use terminal::{has_terminal, run};
pub use theme::{Theme, ascii};
