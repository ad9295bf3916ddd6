//! Cuts a line that holds several statements into pieces, so that lanes on different ones can be told apart.

use std::collections::BTreeMap;

use super::Trace;

impl Trace {
    /// For each file and line that has statements, the columns at which its pieces start. The first is 0.
    pub fn pieces(&self) -> BTreeMap<(u32, u32), Vec<usize>> {
        let lines: Vec<Vec<&str>> = self
            .files
            .iter()
            .map(|file| file.text.split('\n').collect())
            .collect();
        let mut pieces: BTreeMap<(u32, u32), Vec<usize>> = BTreeMap::new();
        self.sites.iter().for_each(|site| {
            pieces
                .entry((site.file, site.line))
                .or_default()
                .push(site.column as usize)
        });
        for (&(file, line), starts) in &mut pieces {
            starts.sort_unstable();
            starts.dedup();
            let (text, mut depth, mut seen) = (lines[file as usize][line as usize - 1], 0, 0);
            starts[0] = 0;
            // A loop's clauses and a branch's condition stay with their keyword.
            starts.retain(|&start| {
                let Some(before) = text.get(seen..start) else {
                    return false;
                };
                depth +=
                    before.matches('(').count() as isize - before.matches(')').count() as isize;
                seen = start;
                depth <= 0
            });
        }
        pieces
    }
}
