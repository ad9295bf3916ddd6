//! Cuts a line that holds several statements into pieces, so that lanes on different ones can be told apart.

use std::collections::BTreeMap;

use super::run::Trace;

impl Trace {
    /// For each file and line that has statements, the columns at which its pieces start. The first is 0.
    pub fn pieces(&self) -> BTreeMap<(u32, u32), Vec<usize>> {
        let lines_of_file: Vec<Vec<&str>> = self
            .files
            .iter()
            .map(|file| file.text.split('\n').collect())
            .collect();
        let mut pieces: BTreeMap<(u32, u32), Vec<usize>> = BTreeMap::new();
        for site in &self.sites {
            let columns = pieces.entry((site.file, site.line)).or_default();
            columns.push(site.column as usize);
        }
        for (&(file, line), columns) in &mut pieces {
            columns.sort_unstable();
            columns.dedup();
            let text = lines_of_file[file as usize][line as usize - 1];
            *columns = piece_starts(text, columns);
        }
        pieces
    }
}

/// Of the columns at which the statements of `line` start, in order, those that start a piece.
fn piece_starts(line: &str, columns: &[usize]) -> Vec<usize> {
    let mut starts = vec![0];
    let mut open_parentheses = 0;
    let mut scanned = 0;
    for &column in &columns[1..] {
        let Some(text) = line.get(scanned..column) else {
            continue;
        };
        open_parentheses += text.matches('(').count() as isize;
        open_parentheses -= text.matches(')').count() as isize;
        scanned = column;
        // A loop's clauses and a branch's condition are in parentheses, and stay with their keyword.
        if open_parentheses <= 0 {
            starts.push(column);
        }
    }
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loops_clauses_stay_in_one_piece_and_its_body_starts_another() {
        let line = "  for (i = 0; i < n; i++) x++; y++;";
        assert_eq!(piece_starts(line, &[7, 14, 21, 26, 31]), [0, 26, 31]);
    }
}
