//! The scope: state, keys, and a file for each pane.

mod app;
mod background;
mod keys;
mod lanes;
mod layout;
mod listing;
mod menu;
mod pane;
mod scope;
mod terminal;
mod text;
mod theme;

pub use app::App;
pub use terminal::{has_terminal, run};
pub use theme::Theme;
