//! Finds the C in a Jupyter notebook: in cells such as `%%writefile a.cu`, and in the strings of its Python.

use serde::Deserialize;

use super::{NoCode, Snippet, has_device_code, python};
use crate::source::with_plain_line_ends;

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    source: CellSource,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum CellSource {
    Lines(Vec<String>),
    Whole(String),
}

pub(super) fn is_notebook(name: &str, text: &str) -> bool {
    name.ends_with(".ipynb")
        || (text.trim_start().starts_with('{') && text.contains("\"cell_type\""))
}

/// Jupyter saves each line of a cell on a line of its own. In a file that does not, cells just follow each other.
pub(super) fn snippets(text: &str) -> Result<Vec<Snippet>, NoCode> {
    let notebook: Notebook = serde_json::from_str(text).map_err(|_| NoCode::BrokenNotebook)?;
    let numbered = text.lines().enumerate();
    let mut source_keys = numbered.filter(|(_, line)| line.trim_start().starts_with("\"source\":"));
    let mut all = Vec::new();
    let mut next_free_line = 0;
    for cell in notebook.cells {
        let first_line = source_keys.next().map_or(0, |(line, _)| line + 1);
        let first_line = first_line.max(next_free_line);
        let source = match cell.source {
            CellSource::Lines(lines) => lines.concat(),
            CellSource::Whole(text) => text,
        };
        let source = with_plain_line_ends(&source);
        next_free_line = first_line + source.lines().count();
        if cell.cell_type == "code" {
            for mut snippet in snippets_in_cell(source) {
                snippet.line += first_line;
                all.push(snippet);
            }
        }
    }
    Ok(all)
}

fn snippets_in_cell(source: String) -> Vec<Snippet> {
    let is_c = source.trim_start().starts_with("%%") && !python::is_python("", &source);
    if !is_c {
        return python::snippets(&source);
    }
    let snippet = Snippet {
        line: 0,
        column: 0,
        text: source,
    };
    Vec::from_iter(has_device_code(&snippet.text).then_some(snippet))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cell_has_its_lines_in_the_file_however_that_is_laid_out() {
        let notebook = json!({"cells": [
            {"cell_type": "markdown", "source": ["`__global__ void words() {}`"]},
            {"cell_type": "code", "source": ["%%writefile a.cu\n", "__global__ void a() {}"]},
            {"cell_type": "code", "source": ["n = 1\n", "b = '__global__ void b() {}'"]},
        ]});
        let saved = serde_json::to_string_pretty(&notebook).unwrap();
        let line_of = |words| saved.lines().position(|line| line.contains(words)).unwrap();
        let lines =
            |text: &str| Vec::from_iter(snippets(text).unwrap().iter().map(|each| each.line));
        assert_eq!(lines(&saved), [line_of("%%writefile"), line_of("void b")]);
        assert_eq!(lines(&notebook.to_string()), [1, 4]);
    }

    #[test]
    fn a_cell_may_have_the_line_ends_of_windows() {
        let source = ["%%cuda\r\n", "__global__ void a() {}\r\n"];
        let notebook = json!({"cells": [{"cell_type": "code", "source": source}]});
        let found = snippets(&notebook.to_string()).unwrap();
        assert_eq!(found[0].text, "%%cuda\n__global__ void a() {}\n");
    }
}
