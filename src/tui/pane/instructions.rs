//! The kernel in PTX's style, with each lane on the instruction where its program counter is.

use crossterm::event::KeyCode;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::analysis::instructions;
use crate::lesson::Pane;
use crate::trace::{Instruction, Issue, Mask, Predication, lanes};
use crate::tui::action::Action;
use crate::tui::binding::{KeyBinding, VIEWING};
use crate::tui::canvas::Drawing;
use crate::tui::lanes::{Glyph, LaneColumns, LaneRow, has_lane};
use crate::tui::player::StepUnit;
use crate::tui::text::{self, Spans};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    unit: StepUnit::Instruction,
    needs_simulator: true,
    bindings: &[KeyBinding {
        contexts: VIEWING,
        label: "P",
        hint: "",
        help: "show short ifs predicated, or branched",
        keys: &[(KeyCode::Char('P'), TOGGLE_PREDICATION)],
    }],
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Instructions, size, draw)
};

const TOGGLE_PREDICATION: Action = Action::Adjust {
    change: |player| player.is_predicated = !player.is_predicated,
    reveals: Some(Pane::Instructions),
};

/// The heading, and the statement at the foot.
const OTHER_ROWS: usize = 2;
const USUAL_CODE_WIDTH: usize = 46;
const MOST_CODE_WIDTH: usize = 56;
/// How many issues to look ahead through for a waiting lane's next instruction.
const LOOKAHEAD: usize = 20_000;

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::between(6, context.cursor.launch().listing.len() + OTHER_ROWS)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let Some(code) = Disassembly::of(context) else {
        return context.not_recorded("instructions");
    };
    let focus = code
        .rows
        .partition_point(|row| row.instruction < code.focus);
    let shown = text::viewport(code.rows.len(), focus, height.saturating_sub(OTHER_ROWS));
    let mut lines = vec![code.heading()];
    for (order, row) in code.rows[shown].iter().enumerate() {
        lines.push(code.line(row, order == 0));
    }
    lines.push(code.statement());
    lines.into()
}

/// An instruction that is shown. Predication drops some, and puts a guard on others.
struct InstructionRow {
    /// An index into the launch's listing.
    instruction: usize,
    text: String,
}

struct Disassembly<'a> {
    context: &'a PaneContext<'a>,
    listing: &'a [Instruction],
    rows: Vec<InstructionRow>,
    columns: LaneColumns,
    /// `None` once the warp has ended.
    issue: Option<&'a Issue>,
    /// The instruction that is being issued, or else the last that was.
    focus: usize,
    /// For each lane, the next instruction that it runs.
    program_counters: Vec<Option<usize>>,
    /// Labels say nothing once predication has done away with every branch.
    shows_labels: bool,
}

impl<'a> Disassembly<'a> {
    fn of(context: &'a PaneContext) -> Option<Disassembly<'a>> {
        let player = context.player;
        let listing = &context.cursor.launch().listing;
        let issue = player.issues.get(player.issue_index);
        let focus = issue.or(player.issues.last())?.instruction as usize;
        let mut rows = Vec::new();
        for (instruction, each) in listing.iter().enumerate() {
            if let Some(text) = instructions::text(each, player.is_predicated) {
                rows.push(InstructionRow { instruction, text });
            }
        }
        let has_branch = rows.iter().any(|row| row.text.contains("bra"));
        Some(Disassembly {
            context,
            listing,
            rows,
            columns: columns(context),
            issue,
            focus,
            program_counters: program_counters(&player.issues[player.issue_index..]),
            shows_labels: has_branch || !player.is_predicated,
        })
    }

    fn heading(&self) -> Line<'static> {
        let mode = if self.context.player.is_predicated {
            "short ifs predicated"
        } else {
            "with branches"
        };
        self.columns.line(LaneRow {
            start: vec![text::dim(format!("warpscope's own code, {mode}"))],
            lanes: self.columns.ruler(self.context.highlighted_lane()),
            ..LaneRow::default()
        })
    }

    fn is_current(&self, instruction: usize) -> bool {
        self.issue.is_some() && instruction == self.focus
    }

    fn line(&self, row: &InstructionRow, is_top: bool) -> Line<'static> {
        let emphasis = theme::bold_if(self.is_current(row.instruction));
        let mut start = self.gutter(row.instruction, is_top);
        for word in row.text.split_inclusive(' ') {
            start.push(text::styled(word, word_style(word).patch(emphasis)));
        }
        self.columns.line(LaneRow {
            start,
            lanes: self.columns.cells(|lane| self.glyph(row.instruction, lane)),
            ..LaneRow::default()
        })
    }

    /// The line's number, where it changes, and the label.
    fn gutter(&self, instruction: usize, is_top: bool) -> Spans {
        let line_of = |index: usize| Some(self.context.line_of(self.listing[index].site?));
        let line_before = instruction.checked_sub(1).and_then(line_of);
        let number = match line_of(instruction) {
            Some(line) if is_top || Some(line) != line_before => line.to_string(),
            _ => String::new(),
        };
        let label = match &self.listing[instruction].label {
            Some(label) if self.shows_labels => format!("{label}:"),
            _ => String::new(),
        };
        let is_current = self.is_current(instruction);
        let number = format!("{}{number:>3} ", text::pointer(is_current));
        vec![
            Span::styled(number, theme::key_or_dim(is_current)),
            text::dim(format!("{label:<4}")),
        ]
    }

    fn glyph(&self, instruction: usize, lane: usize) -> Glyph {
        let is_current = self.is_current(instruction);
        if is_current && self.issue.is_some_and(|issue| has_lane(issue.mask, lane)) {
            let mut glyph = self.columns.running(lane);
            if self.context.highlighted_lane() == Some(lane) {
                glyph.style = theme::PLAIN;
            }
            return glyph;
        }
        // A predicated warp has one program counter, and its idle lanes go along with it.
        let is_guarded = matches!(
            self.listing[self.focus].predication,
            Predication::Guarded(_)
        );
        if is_guarded && self.context.player.is_predicated {
            if is_current && lane < self.context.lane_count() {
                return Glyph::new('·', theme::WAITING);
            }
        } else if self.program_counters[lane] == Some(instruction) {
            return Glyph::WAITING;
        }
        Glyph::BLANK
    }

    /// The statement of the source that the current instruction belongs to.
    fn statement(&self) -> Line<'static> {
        let context = self.context;
        if self.issue.is_some()
            && let Some(site) = self.listing[self.focus].site
        {
            let row = context.player.listing.row_of(site);
            let number = text::dim(format!("line {}:", row.at.line));
            return text::fit_line(text::prefixed(number, row.code.clone()), context.width);
        }
        if context.cursor.has_detail() {
            context.caption("the warp has ended")
        } else {
            context.caption("not recorded past here")
        }
    }
}

/// The source is not beside this pane, so it places the lanes for itself.
fn columns(context: &PaneContext) -> LaneColumns {
    let width = context.width;
    let room = width.saturating_sub(USUAL_CODE_WIDTH).max(width / 3);
    let mut columns = LaneColumns::within(room, context.warp_size());
    columns.left = width.saturating_sub(columns.width()).min(MOST_CODE_WIDTH);
    columns
}

fn program_counters(coming: &[Issue]) -> Vec<Option<usize>> {
    let mut counters = vec![None; Mask::BITS as usize];
    let mut placed: Mask = 0;
    for issue in coming.iter().take(LOOKAHEAD) {
        for lane in lanes(issue.mask & !placed) {
            counters[lane] = Some(issue.instruction as usize);
        }
        placed |= issue.mask;
    }
    counters
}

/// Picks out guards, uniform branches, and the other branches and barriers.
fn word_style(word: &str) -> Style {
    if word.starts_with('@') {
        theme::WAITING
    } else if word.contains(".uni") {
        theme::REJOIN
    } else if word.starts_with("br") || word.starts_with("bar") {
        theme::BLOCKED
    } else {
        theme::PLAIN
    }
}
