//! Small helpers for the sentences that users read.

use std::fmt::Display;

const TAB_WIDTH: usize = 4;
/// Unicode has a visible symbol for each ASCII control character, in the same order from here on.
const FIRST_CONTROL_PICTURE: u32 = 0x2400;
/// A misspelling may have one typo for each this many bytes of the name.
const BYTES_PER_TYPO: usize = 3;
const MAX_TYPOS: usize = 3;

/// Replaces what a terminal would obey with what it can show. Tabs become spaces.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut column = 0;
    for character in text.chars() {
        if character == '\t' {
            let spaces = TAB_WIDTH - column % TAB_WIDTH;
            shown.push_str(&" ".repeat(spaces));
            column += spaces;
        } else {
            shown.push(harmless(character));
            column += 1;
        }
    }
    shown
}

fn harmless(character: char) -> char {
    match character {
        '\0'..='\u{1F}' => char::from_u32(FIRST_CONTROL_PICTURE + character as u32).unwrap_or('?'),
        // Delete and the eight-bit controls have no pictures in that run.
        '\u{7F}'..='\u{9F}' => char::REPLACEMENT_CHARACTER,
        // The bidirectional controls could make text appear in another order than it has.
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

/// Like [`printable`], but keeps line breaks.
pub fn printable_lines(text: &str) -> String {
    let lines: Vec<String> = text.split('\n').map(printable).collect();
    lines.join("\n")
}

/// The candidate that `name` most likely misspells. Of two that are equally close, it is the one that sorts first.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed_typos = (name.len() / BYTES_PER_TYPO).min(MAX_TYPOS);
    let lowercase_name = name.to_lowercase();
    let mut near = Vec::new();
    for candidate in candidates {
        // Lengths rule out most candidates, and are much quicker to compare.
        if candidate == name || candidate.len().abs_diff(name.len()) > allowed_typos {
            continue;
        }
        let typos = strsim::osa_distance(&lowercase_name, &candidate.to_lowercase());
        if typos <= allowed_typos {
            near.push((typos, candidate));
        }
    }
    let (_typos, nearest) = near.into_iter().min()?;
    Some(nearest)
}

/// `1234567` as "1,234,567".
pub fn grouped(number: u64) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", grouped(number / 1000), number % 1000)
}

/// "1 warp", "2 warps".
pub fn count(number: u64, noun: &str) -> String {
    let ending = if number == 1 {
        ""
    } else if ["ch", "sh", "s", "x"].iter().any(|end| noun.ends_with(end)) {
        "es"
    } else {
        "s"
    };
    format!("{} {noun}{ending}", grouped(number))
}

/// "a, b and c".
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [rest @ .., last] => format!("{} and {last}", rest.join(", ")),
    }
}

/// "line 3", "lines 3 and 7".
pub fn line_list(lines: &[u32]) -> String {
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    format!("{noun} {}", list(lines))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_a_terminal_obeys_gets_through() {
        assert_eq!(printable("\u{1b}[2J\n"), "␛[2J␊");
        assert_eq!(printable("\u{9b}a\u{202E}"), "\u{FFFD}a\u{FFFD}");
        assert_eq!(printable_lines("a\tb\n\tc"), "a   b\n    c");
    }

    #[test]
    fn a_longer_name_may_have_more_typos() {
        let names = ["i", "idx", "threadIdx", "blockIdx"];
        assert_eq!(closest("j", names), None);
        assert_eq!(closest("ixd", names), Some("idx"));
        assert_eq!(closest("THREDID", names), Some("threadIdx"));
        assert_eq!(closest("idx", names), None);
    }

    #[test]
    fn numbers_and_lists_read_as_english() {
        assert_eq!(grouped(999), "999");
        assert_eq!(grouped(1_002_030), "1,002,030");
        assert_eq!(count(1, "warp"), "1 warp");
        assert_eq!(count(0, "warp"), "0 warps");
        assert_eq!(count(2, "launch"), "2 launches");
        assert_eq!(line_list(&[3]), "line 3");
        assert_eq!(line_list(&[3, 5, 7]), "lines 3, 5 and 7");
    }
}
