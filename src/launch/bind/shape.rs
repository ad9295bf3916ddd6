//! What the user says about a launch's grid and block.

use super::error::{BindError, LaunchMismatch};
use crate::arch::{Dim, Shape};
use crate::gpu::{LimitViolation, check_shape, grid_for_global_size};
use crate::lang::Unit;
use crate::lang::tree::Function;
use crate::launch::guess::largest_block_dividing;
use crate::launch::notation::{LaunchSyntax, NotationError, SpannedDim, parse_size_flag};
use crate::launch::oclgrind::SimFile;
use crate::launch::request::Request;
use crate::source::Span;

/// What the user says about a launch's shape.
pub struct GivenShape {
    grid: Option<SpannedDim>,
    block: Option<SpannedDim>,
    /// OpenCL's global size, which overrides `grid`.
    global: Option<SpannedDim>,
    /// Where an error points if it is about a size that was not written in the launch or a flag.
    default_span: Span,
}

impl GivenShape {
    /// The flags override the launch.
    pub fn new(
        unit: &mut Unit,
        request: &Request,
        launch: &LaunchSyntax,
        default_span: Span,
    ) -> Result<GivenShape, NotationError> {
        let mut parse = |flag, text: &Option<String>| {
            let text = text.as_deref();
            text.map(|text| parse_size_flag(flag, text, unit))
                .transpose()
        };
        Ok(GivenShape {
            grid: parse("--grid", &request.grid)?.or(launch.grid),
            block: parse("--block", &request.block)?.or(launch.block),
            global: parse("--global", &request.global)?,
            default_span,
        })
    }

    /// Takes from a `.sim` file the sizes that no flag gives.
    pub fn add_sim_file(&mut self, sim_file: &SimFile, request: &Request) {
        let span = self.default_span;
        let spanned = |dim| SpannedDim { dim, axes: 3, span };
        self.block.get_or_insert(spanned(sim_file.local));
        if request.grid.is_none() {
            self.global.get_or_insert(spanned(sim_file.global));
        }
    }

    /// Whether the user gave the number of blocks, or of threads in all.
    pub fn has_grid(&self) -> bool {
        self.grid.is_some() || self.global.is_some()
    }

    pub fn is_complete(&self) -> bool {
        self.has_grid() && self.block.is_some()
    }

    /// The dimensions of the settled shape, with any of size 1 that the user wrote after them.
    pub fn dimensions(&self, shape: Shape) -> usize {
        let sizes = [self.global.or(self.grid), self.block];
        let written = sizes.into_iter().flatten().map(|size| size.axes);
        written.fold(shape.rank(), usize::max)
    }

    /// The block that the user or the kernel's attribute gives.
    pub fn fixed_block(&self, kernel: &Function) -> Option<Dim> {
        self.block
            .map(|block| block.dim)
            .or(kernel.block_size.map(Dim))
    }

    /// The block for a launch that gives none, where `preferred` would suit the kernel.
    pub fn fit_block(&self, preferred: Dim) -> Dim {
        match self.global {
            Some(global) => largest_block_dividing(global.dim, preferred),
            None => preferred,
        }
    }

    /// The grid that the user gives, in blocks of this size.
    pub fn grid(&self, block: Dim) -> Result<Option<Dim>, BindError> {
        let Some(global) = self.global else {
            return Ok(self.grid.map(|grid| grid.dim));
        };
        let grid = grid_for_global_size(global.dim, block).map_err(|cause| self.error(cause))?;
        Ok(Some(grid))
    }

    /// Checks the settled shape against the limits.
    pub fn check(&self, shape: Shape, kernel: &Function) -> Result<(), BindError> {
        check_shape(shape, kernel).map_err(|cause| self.error(cause))
    }

    /// Points at the size that breaks the limit.
    pub fn error(&self, violation: LimitViolation) -> BindError {
        let size = match violation {
            LimitViolation::UnevenGlobalSize { .. }
            | LimitViolation::GridTooLong { .. }
            | LimitViolation::GridNotResident { .. }
            | LimitViolation::TooLargeToSimulate { .. } => self.global.or(self.grid),
            _ => self.block,
        };
        let span = size.map_or(self.default_span, |size| size.span);
        LaunchMismatch::Limit(violation).at(span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::{plan, plan_with, texts};

    const KERNEL: &str = "__global__ void k(int n) { int i = blockIdx.x + threadIdx.x; }\n";

    #[test]
    fn a_flag_overrides_one_size_of_the_launch() {
        let request = Request {
            block: Some("4x2".into()),
            ..Request::default()
        };
        let plan = plan_with(&format!("// launch: k<<<3, 32>>>(5)\n{KERNEL}"), &request);
        assert_eq!(texts(&plan.unwrap()), ["k<<<3, (4, 2)>>>(n = 5)"]);
    }

    #[test]
    fn a_global_size_gets_a_block_that_divides_it() {
        let request = Request {
            global: Some("100".into()),
            ..Request::default()
        };
        let plan = plan_with(KERNEL, &request).unwrap();
        assert_eq!(texts(&plan), ["k<<<2, 50>>>(n = 100)"]);
    }

    #[test]
    fn a_given_size_decides_the_grid_in_place_of_the_host() {
        let host = "int main() { k<<<7, 8>>>(56); }";
        let plan = plan(&format!("// launch: k(n = 200)\n{KERNEL}{host}"));
        assert_eq!(texts(&plan), ["k<<<4, 64>>>(n = 200)"]);
    }

    #[test]
    fn a_given_size_goes_through_the_hosts_formula() {
        let host = "int main() { int m = 56; k<<<m / 8 + 1, 8>>>(m); }";
        let plan = plan(&format!("// launch: k(n = 200)\n{KERNEL}{host}"));
        assert_eq!(texts(&plan), ["k<<<26, 8>>>(n = 200)"]);
    }

    #[test]
    fn an_error_points_at_the_size_that_breaks_a_limit() {
        for (sizes, culprit) in [("3, 2000", "2000"), ("(1, 70000), 32", "(1, 70000)")] {
            let source = format!("// launch: k<<<{sizes}>>>(5)\n{KERNEL}");
            let error = plan_with(&source, &Request::default()).err().unwrap();
            let span = error.diagnostics[0].span.unwrap();
            assert_eq!(error.sources.text(span), culprit);
        }
    }
}
