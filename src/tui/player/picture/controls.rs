//! What the picture's own keys do: picking a cell, and changing the colours, the zoom and the shapes.

use strum::VariantArray;

use super::Picture;
use crate::picture::{CellId, Colouring, Flaw, Framing, Position, Shape, Survey};
use crate::trace::{Finding, Kind};

#[derive(Clone, Copy)]
pub enum PictureAction {
    /// By this many of the picture's own steps, to the right and down.
    Move(isize, isize),
    /// To another slice, or in an array that has only one, to another channel.
    MoveSlice(isize),
    Pick(CellId),
    CycleArray(isize),
    CycleColouring(isize),
    CycleShape,
    Zoom(isize),
}

/// A cell that is asked for by name, perhaps before the arrays are known.
pub enum CellRequest {
    /// Whichever is most worth a look.
    Any,
    /// Such as `c[17][41]`.
    Text(String),
    Index {
        array: String,
        cell: usize,
    },
    Offset {
        array: String,
        offset: i64,
    },
}

impl Picture {
    pub fn frame(&mut self, framing: &Framing) {
        self.only.clone_from(&framing.arrays);
        self.colouring = framing.colour.unwrap_or_default();
        self.request = framing.cell.clone().map(CellRequest::Text);
    }

    /// Draws as another run's picture does, to stand beside it.
    pub fn imitate(&mut self, other: &Picture) {
        self.only.clone_from(&other.only);
        self.shapes.clone_from(&other.shapes);
        self.colouring = other.colouring;
        self.zoom = other.zoom;
        self.request = other.pick_by_name();
    }

    /// The picked cell, in a form that another run can look for.
    pub(super) fn pick_by_name(&self) -> Option<CellRequest> {
        let pick = self.pick?;
        Some(CellRequest::Index {
            array: self.survey()?.arrays()[pick.array].name.clone(),
            cell: pick.cell,
        })
    }

    /// Picks some cell, unless one is picked or asked for.
    pub fn pick_any(&mut self) {
        if self.pick.is_none() {
            self.request.get_or_insert(CellRequest::Any);
        }
    }

    /// Picks the cell that a finding is about, in the colours that show it best.
    pub fn show_finding(&mut self, finding: &Finding) {
        if let Some(cell) = &finding.cell {
            self.request = Some(CellRequest::Offset {
                array: cell.allocation.clone(),
                offset: cell.offset,
            });
        }
        self.tile_block = finding.moment.map_or(0, |moment| moment.block);
        self.colouring = match finding.kind {
            Kind::WrongResult => Colouring::Difference,
            _ => Colouring::Value,
        };
    }

    pub(super) fn grant_request(&mut self) {
        let (Some(request), Some(survey)) = (self.request.take(), self.survey.get().cloned())
        else {
            return;
        };
        self.pick = self
            .find(&survey, &request)
            .or_else(|| self.most_telling(&survey));
    }

    fn find(&self, survey: &Survey, request: &CellRequest) -> Option<CellId> {
        let (array, cell) = match request {
            CellRequest::Any => return None,
            CellRequest::Text(text) => return self.find_by_text(survey, text),
            CellRequest::Index { array, cell } => (survey.array_named(array)?, *cell),
            CellRequest::Offset { array, offset } => {
                let array = survey.array_named(array)?;
                let cells = survey.arrays()[array].cells_at((*offset).try_into().ok()?, 1);
                (array, cells.start)
            }
        };
        (cell < survey.arrays()[array].cells).then_some(CellId { array, cell })
    }

    /// With no name, the subscripts are the picked array's.
    fn find_by_text(&self, survey: &Survey, text: &str) -> Option<CellId> {
        let text = text.trim();
        let is_named = text.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let name_end = if is_named {
            text.find(['[', '(', ' ']).unwrap_or(text.len())
        } else {
            0
        };
        let (name, subscripts) = text.split_at(name_end);
        let array = if is_named {
            survey.array_named(name)?
        } else {
            self.pick?.array
        };
        let subscripts = if subscripts.is_empty() {
            "0"
        } else {
            subscripts
        };
        let cell = self
            .shape(survey, array)
            .find(subscripts, survey.arrays()[array].cells)?;
        Some(CellId { array, cell })
    }

    /// The first flawed cell, or else one of the output that is off its edges and its diagonal.
    fn most_telling(&self, survey: &Survey) -> Option<CellId> {
        let arrays = self.arrays(survey);
        for flaw in [Flaw::Raced, Flaw::Wrong] {
            let first = |&array: &usize| {
                Some(CellId {
                    array,
                    cell: survey.outcome(array).first(flaw)?,
                })
            };
            if let Some(id) = arrays.iter().find_map(first) {
                return Some(id);
            }
        }
        let array = *arrays.last()?;
        let shape = self.shape(survey, array);
        let at = Position {
            row: shape.rows / 12,
            column: shape.columns * 2 / 3,
            ..Position::default()
        };
        let cell = shape
            .cell(at)
            .min(survey.arrays()[array].cells.checked_sub(1)?);
        Some(CellId { array, cell })
    }

    /// Takes the answer to the prompt for a cell. The error says what is wrong with it.
    pub fn pick_by_text(&mut self, text: &str) -> Result<(), String> {
        let (Some(survey), Some(pick)) = (self.survey(), self.pick) else {
            return Ok(());
        };
        let Some(found) = self.find_by_text(survey, text) else {
            let cell = survey.arrays()[pick.array].cells - 1;
            let last = self.name_of(survey, CellId { cell, ..pick });
            return Err(format!(
                "There is no such cell. Name one as in `{last}`, which is the last."
            ));
        };
        self.pick = Some(found);
        Ok(())
    }

    /// Takes the answer to the prompt for a shape. The error says what is wrong with it.
    pub fn reshape_by_text(&mut self, text: &str) -> Result<(), String> {
        let (Some(survey), Some(pick)) = (self.survey.get().cloned(), self.pick) else {
            return Ok(());
        };
        let array = &survey.arrays()[pick.array];
        let Some(shape) = Shape::parse(text, array.cells, array.element.members()) else {
            return Err(format!(
                "`{}` has {} values. Give sizes that multiply to that, rows first, or the length \
                 of a row.",
                array.name, array.cells
            ));
        };
        self.shapes.insert(array.name.clone(), (shape, array.cells));
        Ok(())
    }

    pub fn act(&mut self, action: PictureAction) {
        let Some(survey) = self.survey.get().cloned() else {
            return;
        };
        match (action, self.pick) {
            (PictureAction::Pick(id), _) => self.pick = Some(id),
            (PictureAction::CycleColouring(by), _) => self.cycle_colouring(&survey, by),
            (PictureAction::Zoom(by), _) => self.change_zoom(by),
            (PictureAction::Move(right, down), Some(pick)) => {
                self.move_pick(&survey, pick, right, down)
            }
            (PictureAction::MoveSlice(by), Some(pick)) => self.move_slice(&survey, pick, by),
            (PictureAction::CycleArray(by), Some(pick)) => self.cycle_array(&survey, pick, by),
            (PictureAction::CycleShape, Some(pick)) => self.cycle_shape(&survey, pick),
            (_, None) => self.pick_any(),
        }
    }

    fn cycle_colouring(&mut self, survey: &Survey, by: isize) {
        let mut offered = Colouring::VARIANTS.to_vec();
        offered.retain(|&each| each != Colouring::Difference || survey.has_expectations());
        self.colouring = cycled(&offered, self.colouring, by);
    }

    fn change_zoom(&mut self, by: isize) {
        let Some(drawn) = self.drawn.get() else {
            return;
        };
        let now = self.zoom.unwrap_or(drawn.shown);
        let next = if by > 0 { now.larger() } else { now.smaller() };
        self.zoom = (next > drawn.whole).then_some(next);
    }

    /// Where cells are smaller than a pixel, a step is a pixel.
    fn move_pick(&mut self, survey: &Survey, pick: CellId, right: isize, down: isize) {
        let shape = self.shape(survey, pick.array);
        let scale = self.zoom.or(self.drawn.get().map(|drawn| drawn.shown));
        let stride = scale.map_or(1, |scale| scale.bin_cells().round() as isize);
        let mut at = shape.position(pick.cell);
        at.column = at
            .column
            .saturating_add_signed(right * stride)
            .min(shape.columns - 1);
        at.row = at
            .row
            .saturating_add_signed(down * stride)
            .min(shape.rows - 1);
        self.pick_at(survey, pick.array, at);
    }

    fn move_slice(&mut self, survey: &Survey, pick: CellId, by: isize) {
        let shape = self.shape(survey, pick.array);
        let mut at = shape.position(pick.cell);
        if shape.slices > 1 {
            at.slice = at.slice.saturating_add_signed(by).min(shape.slices - 1);
        } else {
            at.channel = at.channel.saturating_add_signed(by).min(shape.channels - 1);
        }
        self.pick_at(survey, pick.array, at);
    }

    fn pick_at(&mut self, survey: &Survey, array: usize, at: Position) {
        let last = survey.arrays()[array].cells - 1;
        let cell = self.shape(survey, array).cell(at).min(last);
        self.pick = Some(CellId { array, cell });
    }

    /// Goes to a cell that the picked one was made from, or else to the same place.
    fn cycle_array(&mut self, survey: &Survey, pick: CellId, by: isize) {
        let array = cycled(&survey.used_arrays(), pick.array, by);
        let ancestors = self.origin().and_then(|origin| origin.ancestors.as_ref());
        let mut sources = ancestors
            .iter()
            .flat_map(|each| each.inputs.iter().chain(&each.stored));
        if let Some(&source) = sources.find(|source| source.array == array) {
            self.pick = Some(source);
            return;
        }
        let at = self.shape(survey, pick.array).position(pick.cell);
        self.pick_at(survey, array, self.shape(survey, array).clamp(at));
    }

    fn cycle_shape(&mut self, survey: &Survey, pick: CellId) {
        let array = &survey.arrays()[pick.array];
        let shapes = array.shape.alternatives(array.cells);
        let next = cycled(&shapes, self.shape(survey, pick.array), 1);
        self.shapes.insert(array.name.clone(), (next, array.cells));
    }
}

/// The item that is `by` along from `current`, going round at the ends.
fn cycled<T: Copy + PartialEq>(items: &[T], current: T, by: isize) -> T {
    match items.iter().position(|&item| item == current) {
        Some(index) => items[(index + items.len()).saturating_add_signed(by) % items.len()],
        None => items.first().copied().unwrap_or(current),
    }
}
