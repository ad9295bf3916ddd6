//! The launch's estimated traffic through the memory hierarchy.

use super::context::PaneContext;
use super::estimate::coloured;
use super::spec::{PaneSpec, SizeHint};
use crate::estimate::figure::{hierarchy, hierarchy_list};
use crate::lesson::Pane;
use crate::tui::canvas::Drawing;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Traffic, size, draw);

const LIST_ROWS: usize = 5;

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::between(LIST_ROWS, SizeHint::of_text(context, draw).most)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let (estimated, launch) = match context.player.estimated() {
        Ok(found) => found,
        Err(why) => return context.placeholder(format!("traffic: {why}")),
    };
    let mut figure = hierarchy(&estimated.gpu, launch, context.width);
    if figure.rows.len() > height {
        figure = hierarchy_list(&estimated.gpu, launch, context.width);
    }
    coloured(&figure).into()
}
