//! Reads a table of numbers, as spreadsheets, pandas, R and NumPy save one.

use csv::{ReaderBuilder, StringRecord};

use super::contents::{Doubt, FileContents};
use super::error::DataFileError;
use crate::lang::scalar::{Scalar, Value};
use crate::launch::buffer_shape::BufferShape;

/// A comma comes after `;` and a tab, because beside either of those it is part of a number.
const DELIMITERS: [u8; 4] = [b';', b'\t', b',', b'|'];
const SPACE: u8 = b' ';
/// What programs write for a missing value. In a first row, one must not pass for a heading.
const MISSING_VALUES: [&str; 8] = ["n/a", "na", "null", "none", "#n/a", "#n/d", "#nv", "#н/д"];

/// The numbers, row by row. Rows before the first with a number are headings, and `#` starts a comment.
pub fn read_table(text: &str) -> Result<FileContents, DataFileError> {
    // A spreadsheet's errors start as comments do, so their rows would be skipped.
    for (line, row) in (1..).zip(text.lines()) {
        if let Some(error) = leading_spreadsheet_error(row) {
            let cell = error.into();
            return Err(DataFileError::NotANumber { line, cell });
        }
    }
    let delimiter = detect_delimiter(text);
    let mut csv = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let mut reader = TableReader {
        delimiter,
        ..TableReader::default()
    };
    for record in csv.records() {
        let record = record.map_err(DataFileError::MalformedTable)?;
        reader.read_row(&record, line_of(&record, text))?;
    }
    let is_one_column = reader.row_lengths.iter().all(|&length| length == 1);
    let mut contents = reader.finish()?;
    if is_one_column && contents.doubt.is_none() {
        let blank = blank_line_among_numbers(text);
        contents.doubt = blank.map(|line| Doubt::BlankLineInColumn { line });
    }
    Ok(contents)
}

/// A record's own position is that of any blank lines and comments before it.
fn line_of(record: &StringRecord, text: &str) -> u64 {
    let Some(position) = record.position() else {
        return 0;
    };
    let rest = text.get(position.byte() as usize..).unwrap_or_default();
    let is_skipped = |line: &&str| line.is_empty() || line.starts_with('#');
    position.line() + rest.lines().take_while(is_skipped).count() as u64
}

fn is_missing_value(cell: &str) -> bool {
    MISSING_VALUES.contains(&cell.to_lowercase().as_str())
}

/// A first cell such as `#DIV/0!`, `#NAME?` or `#N/A`, in any language.
fn leading_spreadsheet_error(row: &str) -> Option<&str> {
    let cell = row.split([',', ';', '\t']).next()?.trim_end();
    let is_in_capitals = !cell.contains(|c: char| c.is_lowercase() || c == ' ');
    let is_error = is_in_capitals && cell.len() > "#!".len() && cell.ends_with(['!', '?']);
    (cell.starts_with('#') && (is_error || is_missing_value(cell))).then_some(cell)
}

/// The first blank line that has a heading or a number before it, and a number after it.
fn blank_line_among_numbers(text: &str) -> Option<u64> {
    let mut blank = None;
    let mut is_under_row = false;
    for (line, row) in (1..).zip(text.lines().map(str::trim)) {
        if row.is_empty() {
            blank = blank.or(is_under_row.then_some(line));
        } else if starts_like_number(row) {
            if blank.is_some() {
                return blank;
            }
            is_under_row = true;
        } else {
            blank = None;
            is_under_row = !row.starts_with('#');
        }
    }
    None
}

fn starts_like_number(row: &str) -> bool {
    let digits = row.trim_start_matches(['"', '-', '−', '+', '.']);
    digits.starts_with(|c: char| c.is_ascii_digit())
}

/// The last row of numbers decides, since a heading may hold any punctuation.
fn detect_delimiter(text: &str) -> u8 {
    let mut rows = text.lines().rev().filter(|line| is_row_of_numbers(line));
    let last_row = rows.next().unwrap_or_default();
    let row_above = rows.next().filter(|row| starts_like_number(row));
    let repeated_in = |row: &str, times: usize| {
        let is_repeated = |&delimiter: &u8| row.matches(char::from(delimiter)).count() >= times;
        DELIMITERS.into_iter().find(is_repeated)
    };
    // A wrapped list may end in a lone number. One comma above that could be a decimal comma, but not two.
    repeated_in(last_row, 1)
        .or_else(|| repeated_in(row_above?, 2))
        .unwrap_or(SPACE)
}

fn is_row_of_numbers(line: &str) -> bool {
    // Excel may name its separator in a line of its own.
    let is_remark = line.starts_with('#') || line.starts_with("sep=");
    !is_remark && line.contains(|c: char| c.is_ascii_digit())
}

#[derive(Default)]
struct TableReader {
    delimiter: u8,
    /// Whether the first column only numbers the rows.
    has_index_column: bool,
    has_heading: bool,
    /// That of the last heading, and then of the first row of numbers.
    width: Option<RowWidth>,
    /// A line after the first row of numbers whose cells are all empty. That is harmless only at the end.
    empty_line: Option<u64>,
    has_decimal_comma: bool,
    /// The line and the text of the first number that has a point.
    first_point: Option<(u64, String)>,
    /// The number of cells in each row of numbers.
    row_lengths: Vec<usize>,
    /// The index and the line of the first row of numbers that has another length than the first.
    uneven_row: Option<(usize, u64)>,
    /// The line of the first heading whose cells all start as numbers do.
    number_like_heading: Option<u64>,
    numbers: Vec<Value>,
}

#[derive(Clone, Copy)]
struct RowWidth {
    /// With the empty ones at its end, and any index.
    fields: usize,
    cells: usize,
}

impl TableReader {
    fn read_row(&mut self, record: &StringRecord, line: u64) -> Result<(), DataFileError> {
        let all_cells = self.cells(record);
        let may_be_heading = self.numbers.is_empty();
        let Some((first, rest)) = all_cells.split_first() else {
            let has_cells = record.len() > 1 && self.delimiter != SPACE;
            let is_quoted_nothing = record.len() == 1 && record.as_slice().is_empty();
            if !may_be_heading && (has_cells || is_quoted_nothing) {
                self.empty_line.get_or_insert(line);
            }
            return Ok(());
        };
        // pandas and R leave the heading of their column of row numbers empty.
        let heads_index = may_be_heading
            && first.is_empty()
            && (self.is_heading(rest) || (self.width.is_none() && are_column_numbers(rest)));
        self.has_index_column |= heads_index;
        let cells = &all_cells[usize::from(self.has_index_column)..];
        let width = RowWidth {
            fields: record.len(),
            cells: cells.len(),
        };
        if heads_index || (may_be_heading && self.is_heading(cells)) {
            if !heads_index && cells.iter().all(|cell| starts_like_number(cell)) {
                self.number_like_heading.get_or_insert(line);
            }
            self.has_heading = true;
            self.width = Some(width);
            return Ok(());
        }

        for &cell in cells {
            self.read_cell(cell, line)?;
        }
        self.check_width(width, line)?;
        if may_be_heading {
            self.width = Some(width);
        }
        if self
            .row_lengths
            .first()
            .is_some_and(|&first| first != width.cells)
        {
            self.uneven_row
                .get_or_insert((self.row_lengths.len(), line));
        }
        self.row_lengths.push(width.cells);
        Ok(())
    }

    fn read_cell(&mut self, cell: &str, line: u64) -> Result<(), DataFileError> {
        if cell.is_empty() || self.empty_line.is_some() {
            let line = self.empty_line.unwrap_or(line);
            return Err(DataFileError::EmptyCell { line });
        }
        let Some(number) = self.parse_cell(cell) else {
            let cell = cell.into();
            return Err(DataFileError::NotANumber { line, cell });
        };
        self.has_decimal_comma |= cell.contains(',');
        if self.first_point.is_none() && cell.contains('.') {
            self.first_point = Some((line, cell.into()));
        }
        self.numbers.push(number);
        Ok(())
    }

    /// A short row that has no empty cells passes here, since it may turn out to be the last.
    fn check_width(&self, width: RowWidth, line: u64) -> Result<(), DataFileError> {
        let Some(above) = self.width else {
            return Ok(());
        };
        if self.delimiter != SPACE && width.fields == above.fields && width.cells < above.cells {
            return Err(DataFileError::EmptyCell { line });
        }
        // Decimal commas at most double the cells, so a heading with fewer than half is a title.
        let is_under_title = self.row_lengths.is_empty() && width.cells > 2 * above.cells;
        if self.delimiter == b',' && width.cells > above.cells && !is_under_title {
            let cells = width.cells;
            return Err(DataFileError::LongRow { line, cells });
        }
        Ok(())
    }

    /// A long list may be wrapped over lines, which leaves the last one short, or with spaces any of them.
    fn judge_uneven_row(&self) -> Result<Option<Doubt>, DataFileError> {
        let Some((index, line)) = self.uneven_row else {
            return Ok(None);
        };
        let cells = self.row_lengths[index];
        let expected = self.row_lengths[0];
        let is_short = cells < expected;
        let is_last = index + 1 == self.row_lengths.len();
        if is_short && !is_last && self.delimiter != SPACE {
            return Err(DataFileError::ShortRow {
                line,
                cells,
                expected,
            });
        }
        let ends_a_list = is_short && is_last && !self.has_heading;
        Ok((!ends_a_list).then_some(Doubt::UnevenRow { line }))
    }

    fn doubt(&self) -> Result<Option<Doubt>, DataFileError> {
        let doubts = [
            self.number_like_heading
                .map(|line| Doubt::NumberLikeHeading { line }),
            self.judge_uneven_row()?,
            self.starts_with_column_numbers()
                .then_some(Doubt::ColumnNumbers),
            self.may_have_decimal_commas()
                .then_some(Doubt::DecimalCommas),
        ];
        Ok(doubts.into_iter().flatten().next())
    }

    fn finish(self) -> Result<FileContents, DataFileError> {
        if self.numbers.is_empty() {
            return Err(DataFileError::NoNumbers);
        }
        if self.has_decimal_comma
            && let Some((line, cell)) = self.first_point
        {
            return Err(DataFileError::MixedDecimalMarks { line, cell });
        }
        let rows = self.row_lengths.len();
        let columns = self.row_lengths[0];
        let shape = if self.uneven_row.is_none() && rows > 1 && columns > 1 {
            BufferShape(vec![rows as u64, columns as u64])
        } else {
            BufferShape::from(self.numbers.len() as u64)
        };
        let doubt = self.doubt()?;
        Ok(FileContents {
            doubt,
            ..FileContents::new(self.numbers, shape)
        })
    }

    fn starts_with_column_numbers(&self) -> bool {
        let (first_row, rest) = self.numbers.split_at(self.row_lengths[0]);
        let is_column_number = |(number, column): (&Value, i128)| {
            !number.scalar.is_float() && number.as_integer() == column
        };
        first_row.iter().zip(0..).all(is_column_number)
            && !rest.is_empty()
            && rest.iter().all(|number| number.scalar.is_float())
    }

    fn may_have_decimal_commas(&self) -> bool {
        self.delimiter == b','
            && !self.has_heading
            && self.row_lengths.len() > 1
            && self.row_lengths.iter().all(|&length| length <= 2)
            && self.numbers.iter().all(|number| !number.scalar.is_float())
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
        let is_word = |cell: &&str| cell.contains(char::is_alphabetic) && !is_missing_value(cell);
        let has_words = cells.iter().any(is_word);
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

/// Whether the cells are 0, 1, 2 and so on, as pandas heads columns that have no names.
fn are_column_numbers(cells: &[&str]) -> bool {
    let mut numbered = cells.iter().enumerate();
    numbered.all(|(column, cell)| cell.parse() == Ok(column))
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
            ",0,1\n0,1,-2.5\n1,3,4\n,,\n",
            ",x,y\n0,1,-2.5\n1,3,4\n",
            "\"\",\"x\",\"y\"\n\"1\",1,-2.5\n\"2\",3,4\n",
        ];
        for table in tables {
            let contents = read_table(table).unwrap();
            assert_eq!(contents.shape.0, [2, 2], "{table}");
            let values = contents.numbers;
            let numbers: Vec<f64> = values.into_iter().map(Value::as_float).collect();
            assert_eq!(numbers, [1.0, -2.5, 3.0, 4.0], "{table}");
        }
    }

    #[test]
    fn a_long_integer_is_not_rounded() {
        let values = read_table("18446744073709551615").unwrap().numbers;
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

    #[test]
    fn a_table_that_could_be_misread_is_refused() {
        use DataFileError::*;
        let error = |table| read_table(table).unwrap_err();
        assert!(matches!(error("Wert\n1,5\n2,25"), LongRow { line: 2, .. }));
        assert!(matches!(error("a,b\n1,2\n4,\n7,8"), EmptyCell { line: 3 }));
        assert!(matches!(error("a,b\n,2\n4,5"), EmptyCell { line: 2 }));
        assert!(matches!(error("1,2\n,\n4,5"), EmptyCell { line: 2 }));
        assert!(matches!(
            error("1.200;2,5"),
            MixedDecimalMarks { line: 1, .. }
        ));
    }

    #[test]
    fn a_missing_value_is_neither_a_comment_nor_a_heading() {
        for table in [
            "a,b\n#DIV/0!,2\n3,4",
            "1\n#N/A\n3",
            "x\nNA\n3",
            "1;2\n#WERT!;4",
        ] {
            let error = read_table(table).unwrap_err();
            let is_named = matches!(error, DataFileError::NotANumber { line: 2, .. });
            assert!(is_named, "{table}");
        }
        assert!(read_table("#!\n# WHY?\n#x,y\n1,2").is_ok());
    }

    #[test]
    fn what_could_mean_other_numbers_is_noticed() {
        let blank = Some(Doubt::BlankLineInColumn { line: 2 });
        let cases = [
            ("0,1\n1.5,2.0", Some(Doubt::ColumnNumbers)),
            ("1,5\n2,25\n4,5", Some(Doubt::DecimalCommas)),
            ("1 2 3\n4 5\n6 7 8", Some(Doubt::UnevenRow { line: 2 })),
            ("1;2\n3;4;5", Some(Doubt::UnevenRow { line: 2 })),
            ("a,b,c\n1,2,3\n4,5", Some(Doubt::UnevenRow { line: 3 })),
            ("1O\n2", Some(Doubt::NumberLikeHeading { line: 1 })),
            ("x\n1.0f\n2", Some(Doubt::NumberLikeHeading { line: 2 })),
            ("0x10\n2", Some(Doubt::NumberLikeHeading { line: 1 })),
            ("x,y\n0,1\n2,3", None),
            ("1\n\n3", blank),
            ("x\n  \n3", blank),
            ("Title\n\nx\n1\n2\n\n", None),
            ("1 2\n\n3 4", None),
        ];
        for (table, doubt) in cases {
            assert_eq!(read_table(table).unwrap().doubt, doubt, "{table}");
        }
    }

    #[test]
    fn only_the_last_row_may_be_short() {
        for (table, short) in [
            ("1,2,3\n4,5\n6,7,8", 2),
            ("a,b,c\n1,2,3\n4,5\n6,7,8", 3),
            ("1;2;3\n\n# late\n4;5\n6;7;8", 4),
            ("1,5\n2,25\n3\n4,5", 3),
        ] {
            let error = read_table(table).unwrap_err();
            let is_named = matches!(error, DataFileError::ShortRow { line, .. } if line == short);
            assert!(is_named, "{table}");
        }
        for (table, count) in [("1,2,3\n4,5", 5), ("1,2,3\n4", 4), ("1 2 3\n4\n", 4)] {
            let contents = read_table(table).unwrap();
            assert_eq!(contents.shape.0, [count], "{table}");
            assert_eq!(contents.doubt, None, "{table}");
        }
    }
}
