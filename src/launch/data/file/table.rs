//! Reads a table of numbers, as spreadsheets, pandas, R and NumPy save one.

use csv::{ReaderBuilder, StringRecord};

use super::error::DataFileError;
use crate::lang::scalar::{Scalar, Value};

/// A comma comes after `;` and a tab, because beside either of those it is part of a number.
const DELIMITERS: [u8; 4] = [b';', b'\t', b',', b'|'];
const SPACE: u8 = b' ';

/// The numbers, row by row. Rows before the first with a number are headings, and `#` starts a comment.
pub fn read_table(text: &str) -> Result<Vec<Value>, DataFileError> {
    let delimiter = detect_delimiter(text);
    let mut csv = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let mut reader = TableReader {
        delimiter,
        has_index_column: false,
        columns: None,
        numbers: Vec::new(),
    };
    for record in csv.records() {
        let record = record.map_err(DataFileError::MalformedTable)?;
        reader.read_row(&record)?;
    }
    if reader.numbers.is_empty() {
        return Err(DataFileError::NoNumbers);
    }
    Ok(reader.numbers)
}

/// The last row of numbers decides, since a heading may hold any punctuation.
fn detect_delimiter(text: &str) -> u8 {
    let last_row = text.lines().rfind(|line| is_row_of_numbers(line));
    let last_row = last_row.unwrap_or_default().as_bytes();
    DELIMITERS
        .into_iter()
        .find(|delimiter| last_row.contains(delimiter))
        .unwrap_or(SPACE)
}

fn is_row_of_numbers(line: &str) -> bool {
    // Excel may name its separator in a line of its own.
    let is_remark = line.starts_with('#') || line.starts_with("sep=");
    !is_remark && line.contains(|c: char| c.is_ascii_digit())
}

struct TableReader {
    delimiter: u8,
    /// Whether the first column only numbers the rows.
    has_index_column: bool,
    /// The number of cells in the first row of numbers.
    columns: Option<usize>,
    numbers: Vec<Value>,
}

impl TableReader {
    fn read_row(&mut self, record: &StringRecord) -> Result<(), DataFileError> {
        let line = record.position().map_or(0, |position| position.line());
        let all_cells = self.cells(record);
        let Some((first, rest)) = all_cells.split_first() else {
            return Ok(());
        };
        let may_be_heading = self.numbers.is_empty();
        // pandas and R leave the heading of their column of row numbers empty.
        if may_be_heading && !self.has_index_column && first.is_empty() {
            self.has_index_column = true;
            return Ok(());
        }
        let cells = if self.has_index_column {
            rest
        } else {
            &all_cells
        };
        if cells.is_empty() || (may_be_heading && self.is_heading(cells)) {
            return Ok(());
        }

        for &cell in cells {
            if cell.is_empty() {
                return Err(DataFileError::EmptyCell { line });
            }
            let Some(number) = self.parse_cell(cell) else {
                let cell = cell.into();
                return Err(DataFileError::NotANumber { line, cell });
            };
            self.numbers.push(number);
        }

        let columns = *self.columns.get_or_insert(cells.len());
        if self.delimiter == b',' && cells.len() > columns {
            let cells = cells.len();
            return Err(DataFileError::LongRow { line, cells });
        }
        Ok(())
    }

    /// The row's cells, trimmed, and without empty ones at its end.
    fn cells<'a>(&self, record: &'a StringRecord) -> Vec<&'a str> {
        let mut cells: Vec<&str> = record.iter().map(str::trim).collect();
        if self.delimiter == SPACE {
            // A run of spaces lines up the columns, and is one separator.
            cells.retain(|cell| !cell.is_empty());
        }
        while cells.last() == Some(&"") {
            cells.pop();
        }
        cells
    }

    fn is_heading(&self, cells: &[&str]) -> bool {
        let has_words = cells.iter().any(|cell| cell.contains(char::is_alphabetic));
        let has_numbers = cells.iter().any(|cell| self.parse_cell(cell).is_some());
        has_words && !has_numbers
    }

    fn parse_cell(&self, cell: &str) -> Option<Value> {
        let mut cell = cell.replace('−', "-");
        // Spreadsheets that separate cells with `;` write a decimal comma.
        if self.delimiter == b';' && !cell.contains('.') {
            cell = cell.replacen(',', ".", 1);
        }
        // Integers come first, since a float would round a long one.
        if let Ok(signed) = cell.parse::<i64>() {
            return Some(Value::integer(Scalar::I64, signed.into()));
        }
        if let Ok(unsigned) = cell.parse::<u64>() {
            return Some(Value::integer(Scalar::U64, unsigned.into()));
        }
        let float = cell.parse().ok()?;
        Some(Value::float(Scalar::F64, float))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_programs_table_gives_the_same_numbers() {
        let tables = [
            "1,-2.5\n3,4\n",
            "# from NumPy\n1.0e0   -2.5\n  3 4\n",
            "x, first\ty\n1\t-2.5\n3\t4\t\n",
            "sep=;\nx;y\n1;−2,5\n3;4\n",
            ",x,y\n0,1,-2.5\n1,3,4\n",
            "\"\",\"x\",\"y\"\n\"1\",1,-2.5\n\"2\",3,4\n",
        ];
        for table in tables {
            let values = read_table(table).unwrap();
            let numbers: Vec<f64> = values.into_iter().map(Value::as_float).collect();
            assert_eq!(numbers, [1.0, -2.5, 3.0, 4.0], "{table}");
        }
    }

    #[test]
    fn a_long_integer_is_not_rounded() {
        let values = read_table("18446744073709551615").unwrap();
        assert_eq!(values[0].as_integer(), i128::from(u64::MAX));
    }

    #[test]
    fn each_refusal_has_its_cause_and_line() {
        use DataFileError::*;
        let error = |table| read_table(table).unwrap_err();
        assert!(matches!(error("1,2,3\n4,,6"), EmptyCell { line: 2 }));
        assert!(matches!(error("x\n1\nn/a\n2"), NotANumber { line: 3, .. }));
        assert!(matches!(error("1\n2,5"), LongRow { line: 2, cells: 2 }));
        assert!(matches!(error("x,y\n"), NoNumbers));
    }
}
