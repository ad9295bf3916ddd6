//! `sync-mask`, as a warning: the source calls warp functions that take no mask, such as `__shfl`.
//!
//! The compiler finds these, so they belong to no launch, and are no [`Fault`](crate::check::Fault).

use crate::lang::token::Name;
use crate::source::{Sources, Span};
use crate::trace::{Finding, Kind, Label, Severity};

/// The function that each call names, and where the call is.
pub struct LegacyWarpCalls<'a>(pub &'a [(Name, Span)]);

impl LegacyWarpCalls<'_> {
    /// One finding for all the calls, if there are any.
    pub fn to_finding(&self, sources: &Sources) -> Option<Finding> {
        let (name, _) = self.0.first()?;
        let message = format!(
            "`{name}` works on whichever lanes happen to be active, and CUDA dropped it with Volta"
        );
        let fix = format!("use `{name}_sync`, and name the lanes that take part");
        let mut finding = Finding::new(Kind::SyncMask, Severity::Warning, message, fix);
        for &(_, span) in self.0 {
            finding.add_label(Label::new(sources, span, "has no mask".into()));
        }
        Some(finding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_the_calls_share_one_warning() {
        let mut sources = Sources::default();
        let file = sources.add("k.cu", "__any(a);\n__shfl(v, 0);".into(), false);
        let span = |start, end| Span { file, start, end };
        let calls = [
            ("__shfl".into(), span(10, 16)),
            ("__any".into(), span(0, 5)),
        ];
        let finding = LegacyWarpCalls(&calls).to_finding(&sources).unwrap();
        assert_eq!(
            (finding.severity, finding.lines),
            (Severity::Warning, vec![1, 2])
        );
        assert!(finding.fix.contains("`__shfl_sync`"));
        assert_eq!(LegacyWarpCalls(&[]).to_finding(&sources), None);
    }
}
