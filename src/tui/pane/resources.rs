//! What the resident blocks take of one multiprocessor: a bar each for its warps, registers and shared memory.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::arch::Arch;
use crate::launch::choose_arch;
use crate::lesson::Pane;
use crate::source::{count, grouped};
use crate::tui::canvas::Drawing;
use crate::tui::lanes::Glyph;
use crate::tui::text::{self, Lines};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Resources, size, draw);

const RESOURCES: usize = 3;
const LABEL_WIDTH: usize = 15;
const KIB: u64 = 1024;
const RESERVED: Glyph = Glyph::new('▒', theme::DIM);
const UNUSED: Glyph = Glyph::DOT;

struct Resource {
    /// As [`Arch::occupancy`] names it.
    name: &'static str,
    capacity: u64,
    /// What each block uses, and what the system takes for it besides.
    used: u64,
    reserved: u64,
    /// The same in words.
    account: String,
}

/// A bar and its account for each resource, and the heading.
fn size(context: &PaneContext) -> SizeHint {
    SizeHint::between(
        1 + RESOURCES,
        1 + RESOURCES * (4 * context.magnification() - 1),
    )
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let job = context.player.simulated_job();
    let Some(arch) = job.and_then(|job| choose_arch(&job.input, &job.request).ok()) else {
        return context.not_recorded("resources");
    };
    let launch = context.cursor.launch();
    let threads = launch.shape.block.count();
    let in_shared = launch
        .arrays
        .iter()
        .filter(|array| array.shared_offset.is_some());
    let shared_bytes = in_shared.map(|array| array.bytes).sum();
    let (blocks, limit) = arch.occupancy(threads, shared_bytes);

    let title = text::dim(format!(
        "one SM, with the {} that it holds",
        count(blocks, "block")
    ));
    let legend = vec![
        RESERVED.span(),
        text::dim(" reserved  "),
        UNUSED.span(),
        text::dim(" unused"),
    ];
    let mut lines = vec![text::spread(vec![title], legend, context.width).into()];
    let rows = height.saturating_sub(1) / RESOURCES;
    for resource in resources(&arch, threads, shared_bytes) {
        lines.extend(resource.lines(blocks, resource.name == limit, context.width, rows));
    }
    lines.into()
}

fn resources(arch: &Arch, threads: u64, shared_bytes: u64) -> [Resource; RESOURCES] {
    let warps = threads.div_ceil(arch.warp_size.into());
    let registers = warps * u64::from(arch.warp_size * arch.registers);
    let in_kib = |bytes: u64| (10.0 * bytes as f64 / KIB as f64).ceil() / 10.0;
    let resource = |name, capacity, used, account| Resource {
        name,
        capacity,
        used,
        reserved: 0,
        account,
    };
    let warp_account = format!("{warps} for each block, of {}", arch.warps);
    let register_account = format!(
        "{} for each block, of {}, if a thread takes {}",
        grouped(registers),
        grouped(arch.register_file.into()),
        arch.registers
    );
    let shared_account = format!(
        "{} KiB for each block and {} reserved, of {}",
        in_kib(shared_bytes),
        in_kib(arch.reserved_shared),
        arch.shared_kib
    );
    [
        resource("warps", arch.warps.into(), warps, warp_account),
        resource(
            "registers",
            arch.register_file.into(),
            registers,
            register_account,
        ),
        Resource {
            reserved: arch.reserved_shared,
            ..resource(
                "shared memory",
                arch.shared_kib * KIB,
                shared_bytes,
                shared_account,
            )
        },
    ]
}

impl Resource {
    fn lines(&self, blocks: u64, is_limit: bool, width: usize, rows: usize) -> Lines {
        let bar = self.bar(blocks, width.saturating_sub(LABEL_WIDTH));
        let has_gap = rows > 2;
        let bar_rows = rows.saturating_sub(1 + usize::from(has_gap)).max(1);
        let mut lines = vec![Line::default(); usize::from(has_gap)];
        for row in 0..bar_rows {
            let name = if row == 0 { self.name } else { "" };
            let mut line =
                text::fit_line([Span::styled(name, theme::bold_if(is_limit))], LABEL_WIDTH);
            line.extend(bar.iter().map(|glyph| glyph.span()));
            lines.push(line);
        }
        if rows > 1 {
            let verdict = if is_limit { "runs out first" } else { "" };
            let mut line = text::fit_line([Span::styled(verdict, theme::WAITING)], LABEL_WIDTH);
            line.push_span(text::dim(&self.account));
            lines.push(line);
        }
        lines
    }

    /// What is reserved stands together after the blocks, since each block's part of it is too thin to see.
    fn bar(&self, blocks: u64, width: usize) -> Vec<Glyph> {
        let columns = |amount: u64| (amount * width as u64).div_ceil(self.capacity.max(1)) as usize;
        let mut bar = Vec::new();
        for block in 0..blocks {
            let glyph = Glyph::new('█', theme::warp(block as usize));
            let start = bar.len();
            bar.resize(columns((block + 1) * self.used), glyph);
            // A gap parts the blocks where there are no colours.
            if let [_, .., last] = &mut bar[start..] {
                last.symbol = '▌';
            }
        }
        bar.resize(columns(blocks * (self.used + self.reserved)), RESERVED);
        bar.resize(width, UNUSED);
        bar
    }
}
