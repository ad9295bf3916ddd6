//! What the checks found in the run, each with its fix.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::trace::Finding;
use crate::tui::action::{Action, Direction};
use crate::tui::canvas::Drawing;
use crate::tui::player::Player;
use crate::tui::text::{self, Lines};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Findings, size, draw);

const INDENT: usize = 2;

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::of_text(context, draw)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let findings = &context.cursor.trace.findings;
    let mut drawing = if findings.is_empty() {
        context.placeholder(why_none(context.player))
    } else {
        let lines = findings
            .iter()
            .flat_map(|each| describe(each, context.width));
        context.abridged(lines.collect(), height)
    };
    let whole = Rect::new(0, 0, context.width as u16, height as u16);
    drawing.add_target(whole, Action::GoToFinding(Direction::Forward));
    drawing
}

/// Having no findings is good news only if the whole run was checked.
fn why_none(player: &Player) -> &'static str {
    if !player.is_simulated() {
        "findings: only the simulator looks for them"
    } else if player.job.is_none() {
        "no findings are saved here: `warpscope check` looks for races in the kernel"
    } else if player.cursor.trace.is_partly_checked {
        "no findings in the part that was checked: `warpscope check` goes to the end"
    } else {
        "no findings"
    }
}

pub fn describe(finding: &Finding, width: usize) -> Lines {
    let style = theme::severity(finding.is_error()).patch(theme::BOLD);
    let headline = Span::styled(format!("{}: ", finding.headline()), style);
    let message = text::prefixed(headline, text::with_code(&finding.message, theme::PLAIN));
    let fix_label = Span::styled("fix: ", theme::REJOIN);
    let fix = text::prefixed(fix_label, text::with_code(&finding.fix, theme::PLAIN));
    let mut lines = text::wrap_hanging(message, width, INDENT);
    lines.extend(text::wrap_hanging(fix, width, INDENT));
    lines
}
