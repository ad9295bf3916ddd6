//! Gives each bin of a viewport its colour, and marks those that hold a cell which must not be missed.

use std::ops::Range;

use super::colour::{self, Rgb};
use super::framing::Colouring;
use super::outcome::Flaw;
use super::state::{ArrayState, Time};
use super::survey::Thread;
use super::viewport::Viewport;
use crate::lang::scalar::Value;

/// A bin's value is the mean of at most this many cells along each side, which keeps a huge array quick to draw.
const SAMPLES: usize = 2;

/// What a panel shows of its array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Cells(Colouring),
    /// The values that it should hold.
    Expected,
}

/// Where a bin has several, it shows the last.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Mark {
    /// Past the end of the array.
    Outside,
    Unwritten,
    Plain,
    /// Some of its cells were written, and some not.
    PartlyWritten,
    NotFinite,
    Wrong,
    Raced,
    /// The picked cell's value was made from it.
    Source,
    Read,
    Written,
    /// The picked cell's value was made from it, and nothing had written it.
    UndefinedSource,
}

#[derive(Clone, Copy)]
pub struct Bin {
    pub mark: Mark,
    pub colour: Rgb,
    /// From 0 to 1, for a terminal with no colours.
    pub level: f64,
    /// The block or the warp that its colour stands for.
    pub owner: Option<u64>,
    /// Set if it is one cell and its colour stands for a number.
    pub number: Option<Value>,
}

impl Bin {
    const fn empty(mark: Mark) -> Bin {
        Bin {
            mark,
            ..Bin::plain(colour::UNWRITTEN, 0.0)
        }
    }

    const fn plain(colour: Rgb, level: f64) -> Bin {
        Bin {
            mark: Mark::Plain,
            colour,
            level,
            owner: None,
            number: None,
        }
    }

    fn add_mark(&mut self, mark: Mark) {
        if mark <= self.mark {
            return;
        }
        self.mark = mark;
        self.colour = match mark {
            Mark::NotFinite => colour::NOT_FINITE,
            Mark::Raced | Mark::UndefinedSource => colour::FAULT,
            Mark::Source => colour::SOURCE,
            Mark::Read => colour::READ,
            Mark::Written => colour::WRITTEN,
            _ => self.colour,
        };
    }
}

pub struct Raster {
    pub viewport: Viewport,
    /// Row by row.
    bins: Vec<Bin>,
}

impl Raster {
    pub fn new(state: ArrayState, subject: Subject, viewport: Viewport) -> Raster {
        let painter = Painter {
            state,
            subject,
            viewport,
        };
        let mut bins = Vec::new();
        for y in 0..viewport.rows.bins {
            let rows = viewport.rows.cells_of(y);
            let columns = (0..viewport.columns.bins).map(|x| viewport.columns.cells_of(x));
            bins.extend(columns.map(|columns| painter.bin(rows.clone(), columns)));
        }
        Raster { viewport, bins }
    }

    pub fn mark(&mut self, cell: usize, mark: Mark) {
        if let Some((x, y)) = self.viewport.bin_of(cell) {
            self.bins[y * self.viewport.columns.bins + x].add_mark(mark);
        }
    }

    pub fn bin(&self, x: usize, y: usize) -> Bin {
        let bin = self.bins.get(y * self.viewport.columns.bins + x);
        bin.copied().unwrap_or(Bin::empty(Mark::Outside))
    }

    pub fn bins(&self) -> &[Bin] {
        &self.bins
    }
}

struct Painter<'a> {
    state: ArrayState<'a>,
    subject: Subject,
    viewport: Viewport,
}

impl Painter<'_> {
    fn bin(&self, rows: Range<usize>, columns: Range<usize>) -> Bin {
        let mut cells = [0; SAMPLES * SAMPLES];
        let mut count = 0;
        for row in spread(&rows) {
            for column in spread(&columns) {
                cells[count] = self.viewport.cell(row, column);
                count += usize::from(cells[count] < self.state.array().cells);
            }
        }
        let cells = &cells[..count];
        let Some(&first) = cells.first() else {
            return Bin::empty(Mark::Outside);
        };
        let mut bin = match self.subject {
            Subject::Expected => return self.by_value(cells, |cell| self.state.expected(cell)),
            Subject::Cells(Colouring::Value) => self.by_value(cells, |cell| self.state.value(cell)),
            Subject::Cells(Colouring::Block) => self.by_block(first),
            Subject::Cells(Colouring::Warp) => self.by_warp(first),
            Subject::Cells(Colouring::Touches) => self.by_touches(first),
            Subject::Cells(Colouring::Difference) => self.by_difference(first),
        };
        self.add_flaws(&mut bin, rows, columns);
        bin
    }

    fn by_value(&self, cells: &[usize], value_of: impl Fn(usize) -> Option<Value>) -> Bin {
        let outcome = self.state.outcome();
        let has_colours = outcome.is_image && matches!(self.viewport.shape.channels, 3 | 4);
        let mean = |channel: usize| {
            let cell_of = |&cell: &usize| {
                if has_colours {
                    cell - self.viewport.channel + channel
                } else {
                    cell
                }
            };
            let values = cells.iter().map(cell_of).filter_map(&value_of);
            let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| {
                (sum + value.as_float(), count + 1.0)
            });
            (count > 0.0).then(|| sum / count)
        };
        let Some(first) = mean(0) else {
            return Bin::empty(Mark::Unwritten);
        };
        let share = outcome.range.share(first);
        let mut bin = if has_colours {
            let part = |channel| mean(channel).map_or(0.0, |mean| outcome.range.share(mean));
            let colour = [share, part(1), part(2)].map(|part| (part * 255.0) as u8);
            Bin::plain(colour, colour::lightness(colour))
        } else if outcome.is_image {
            Bin::plain(colour::brightness(share), share)
        } else {
            Bin::plain(colour::value(share), share)
        };
        if !first.is_finite() {
            bin.add_mark(Mark::NotFinite);
        }
        if let [only] = cells {
            bin.number = value_of(*only);
        }
        bin
    }

    fn toucher(&self, cell: usize) -> Option<Thread> {
        if self.state.outcome().touches.is_written() {
            self.state.writer(cell)
        } else {
            self.state.reader(cell)
        }
    }

    fn by_block(&self, cell: usize) -> Bin {
        let Some(thread) = self.toucher(cell) else {
            return Bin::empty(Mark::Unwritten);
        };
        // With these weights no block has the colour of a neighbour, nor of its mirror image nearby.
        let [x, y, z] = self
            .state
            .survey
            .shape()
            .grid
            .locate(thread.block)
            .map(u64::from);
        Bin {
            owner: Some(thread.block),
            ..Bin::plain(colour::category(x + 3 * y + 5 * z), 0.0)
        }
    }

    fn by_warp(&self, cell: usize) -> Bin {
        let Some(thread) = self.toucher(cell) else {
            return Bin::empty(Mark::Unwritten);
        };
        let warp = u64::from(thread.index / self.state.survey.warp_size());
        Bin {
            owner: Some(warp),
            ..Bin::plain(colour::category(warp), 0.0)
        }
    }

    fn by_touches(&self, cell: usize) -> Bin {
        let outcome = self.state.outcome();
        let count = outcome.touches.count(cell);
        if count == 0 {
            return Bin::empty(Mark::Unwritten);
        }
        let share = f64::from(count - 1) / f64::from(outcome.most_touches.max(2) - 1);
        Bin {
            number: Some(Value::integer(
                crate::lang::scalar::Scalar::U32,
                count.into(),
            )),
            ..Bin::plain(colour::touches(share), share)
        }
    }

    /// The cell's value, muted. [`Self::add_flaws`] finds the wrong cells, of which a bin may hold only one.
    fn by_difference(&self, cell: usize) -> Bin {
        let Some(value) = self.state.value(cell) else {
            return Bin::empty(Mark::Unwritten);
        };
        let share = self.state.outcome().range.share(value.as_float());
        Bin::plain(colour::muted(share), 0.0)
    }

    fn add_flaws(&self, bin: &mut Bin, rows: Range<usize>, columns: Range<usize>) {
        let outcome = self.state.outcome();
        let is_to_come = bin.mark == Mark::Unwritten && self.state.time != Time::End;
        if outcome.flaws.is_empty() || (is_to_come && !self.state.array().is_shared()) {
            return;
        }
        let stretches = rows.map(|row| self.stretch(row, &columns));
        let mut any = 0;
        let mut all = u8::MAX;
        for stretch in stretches.clone() {
            for &bits in &outcome.flaws[stretch] {
                any |= bits;
                all &= bits;
            }
        }
        let is_mixed = Flaw::Unwritten.is_in(any) && !Flaw::Unwritten.is_in(all);
        if is_mixed && outcome.starts_blank && self.state.time == Time::End {
            bin.add_mark(Mark::PartlyWritten);
        }
        if self.subject == Subject::Cells(Colouring::Difference)
            && Flaw::Wrong.is_in(any)
            && let Some(cell) = stretches
                .flatten()
                .find(|&cell| outcome.has(Flaw::Wrong, cell))
        {
            self.paint_error(bin, cell);
        }
        if Flaw::Raced.is_in(any) {
            bin.add_mark(Mark::Raced);
        }
    }

    /// Every cell of some columns of a row, in all their channels.
    fn stretch(&self, row: usize, columns: &Range<usize>) -> Range<usize> {
        let cell = |column| {
            let first_channel = self.viewport.cell(row, column) - self.viewport.channel;
            first_channel.min(self.state.array().cells)
        };
        cell(columns.start)..cell(columns.end)
    }

    fn paint_error(&self, bin: &mut Bin, cell: usize) {
        let range = self.state.outcome().range;
        let share = |value: Option<Value>| value.map_or(0.0, |value| range.share(value.as_float()));
        let error = (share(self.state.value(cell)) - share(self.state.expected(cell))).abs();
        bin.add_mark(Mark::Wrong);
        bin.colour = colour::error(if error.is_nan() { 1.0 } else { error.sqrt() });
    }
}

/// A few indices, evenly spaced.
fn spread(range: &Range<usize>) -> impl Iterator<Item = usize> {
    let count = range.len().min(SAMPLES);
    (0..count).map(move |sample| range.start + (2 * sample + 1) * range.len() / (2 * count))
}
