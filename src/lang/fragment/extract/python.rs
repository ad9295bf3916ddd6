//! Finds the C in the strings of a Python script, as CuPy, PyCUDA, PyOpenCL and `load_inline` take it.

use std::collections::HashMap;

use super::{Snippet, has_device_code};

const QUOTES: [&str; 4] = ["\"\"\"", "'''", "\"", "'"];

/// A string as it is written, without its quotes.
struct Literal<'a> {
    body: &'a str,
    /// Where the body starts in the script, in bytes.
    start: usize,
    is_raw: bool,
    /// `{name}` stands for a value, and `{{` for a brace.
    has_fields: bool,
    /// `%(name)d` stands for a value, and `%%` for a per cent sign.
    has_conversions: bool,
    /// Only spaces part it from the literal before, so the two are one string.
    continues: bool,
}

pub(super) fn is_python(name: &str, text: &str) -> bool {
    let is_python_statement = |line: &str| {
        let line = line.trim_end();
        let mut words = line.split(' ');
        match words.next() {
            Some("import") => !line.ends_with([';', '.']) && words.count() <= 3,
            Some("from") => words.nth(1) == Some("import"),
            Some("def") => line.contains('(') && line.ends_with(':'),
            _ => false,
        }
    };
    // A paste may start at the call that takes the string.
    let opens_long_string = |line: &str| {
        let line = line.trim_end();
        let has_quotes = line.ends_with(QUOTES[0]) || line.ends_with(QUOTES[1]);
        has_quotes && line.contains('=') && !line.contains("//")
    };
    let is_named_c = [".cu", ".cl", ".cuh"].iter().any(|end| name.ends_with(end));
    // A comment in a C file may show how Python calls it.
    let before_comments = text.split("/*").next().filter(|_| is_named_c);
    let mut lines = before_comments.unwrap_or(text).lines();
    name.ends_with(".py") || lines.any(|line| is_python_statement(line) || opens_long_string(line))
}

/// The strings that hold kernels, or directives that those may need.
pub(super) fn snippets(script: &str) -> Vec<Snippet> {
    let numbers = named_numbers(script);
    let mut all = Vec::new();
    let mut line = 0;
    let mut counted = 0;
    for string in literals(script).chunk_by(|_, next| next.continues) {
        let whole: String = string.iter().map(|literal| literal.body).collect();
        if !has_device_code(&whole) && !whole.contains("#define") {
            continue;
        }
        let mut joined: Option<Snippet> = None;
        for literal in string {
            let before = &script[..literal.start];
            line += before[counted..].matches('\n').count();
            counted = literal.start;
            let snippet = joined.get_or_insert_with(|| Snippet {
                line,
                column: before.rsplit('\n').next().map_or(0, str::len),
                text: String::new(),
            });
            let reached = snippet.line + snippet.text.matches('\n').count();
            snippet.text += &"\n".repeat(line.saturating_sub(reached));
            snippet.text += &literal.code(&numbers);
        }
        all.extend(joined);
    }
    all
}

/// Each `NAME = 16` in the script.
fn named_numbers(script: &str) -> HashMap<&str, &str> {
    let assignments = script.lines().filter_map(|line| {
        let (name, value) = line.split('#').next()?.split_once('=')?;
        let value = value.trim();
        value.parse::<f64>().ok().map(|_| (name.trim(), value))
    });
    assignments.collect()
}

fn literals(script: &str) -> Vec<Literal<'_>> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(distance) = script[at..].find(['#', '"', '\'']) {
        let before = &script[at..at + distance];
        let rest = &script[at + distance..];
        let Some(quote) = QUOTES.into_iter().find(|quote| rest.starts_with(quote)) else {
            at += distance + rest.find('\n').unwrap_or(rest.len());
            continue;
        };
        let start = at + distance + quote.len();
        let body = &script[start..start + body_length(&script[start..], quote)];
        let tail = &script[start + body.len()..];
        let after = tail.strip_prefix(quote).unwrap_or(tail);
        let gap = before.trim_end_matches(['r', 'R', 'f', 'F', 'b', 'B']);
        let prefix = &before[gap.len()..];
        // A formatted string that is stored first is told by its doubled braces.
        let has_doubled_braces = body.contains("{{") && !body.replace("{{", "").contains("{\n");
        found.push(Literal {
            body,
            start,
            is_raw: prefix.contains(['r', 'R']),
            has_fields: prefix.contains(['f', 'F'])
                || after.starts_with(".format")
                || (has_doubled_braces && body.contains("{{\n")),
            has_conversions: after.trim_start_matches(' ').starts_with('%')
                || body.contains(" %% ")
                || body.contains(")s"),
            continues: gap.trim_matches([' ', '\t', '\n', '\\']).is_empty()
                && quote.len() == 1
                && !found.is_empty(),
        });
        at = script.len() - after.len();
    }
    found
}

/// The bytes up to the closing quote. A short string that has none ends with its line.
fn body_length(text: &str, quote: &str) -> usize {
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if text[at..].starts_with(quote) || (character == '\n' && quote.len() == 1) {
            return at;
        }
    }
    text.len()
}

impl Literal<'_> {
    /// Its value, on as many lines as it is written on. A placeholder becomes its number, or else its name.
    fn code(&self, numbers: &HashMap<&str, &str>) -> String {
        let mut code = String::new();
        let mut rest = self.body;
        while let Some(character) = rest.chars().next() {
            if let Some((name, after)) = self.placeholder(rest) {
                code += numbers.get(name).unwrap_or(&name);
                rest = after;
            } else if let Some(meaning) = self.escape(rest, &code) {
                code.push(meaning);
                rest = &rest[2..];
            } else {
                code.push(character);
                rest = &rest[character.len_utf8()..];
            }
        }
        code
    }

    /// What the two characters at the start of `text` stand for, if they stand for one. `code` comes before them.
    fn escape(&self, text: &str, code: &str) -> Option<char> {
        let is_in_c_string = || {
            let line = code.rsplit('\n').next().unwrap_or_default();
            line.matches('"').count() % 2 == 1
        };
        match *text.as_bytes() {
            [b'{', b'{', ..] | [b'}', b'}', ..] if self.has_fields => text.chars().next(),
            [b'%', b'%', ..] if self.has_conversions => Some('%'),
            [b'\\', quoted @ (b'\\' | b'"' | b'\'' | b'\n'), ..] if !self.is_raw => {
                Some(quoted.into())
            }
            [b'\\', b'n' | b't', ..] if !self.is_raw && !is_in_c_string() => Some(' '),
            _ => None,
        }
    }

    /// The name in a `{name}`, `%(name)d`, `${name}` or `$name` at the start of `text`, and what follows it.
    fn placeholder<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        if let Some(inside) = text.strip_prefix("${") {
            let (name, after) = split_name(inside)?;
            return Some((name, after.strip_prefix('}')?));
        }
        if let Some(inside) = text.strip_prefix("%(") {
            let (name, after) = split_name(inside)?;
            return Some((
                name,
                after
                    .strip_prefix(')')?
                    .strip_prefix(['s', 'd', 'i', 'f'])?,
            ));
        }
        if let Some(inside) = text.strip_prefix('{').filter(|_| self.has_fields) {
            let (name, after) = split_name(inside)?;
            return Some((name, after.strip_prefix('}')?));
        }
        split_name(text.strip_prefix('$')?)
    }
}

fn split_name(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|each: char| !each.is_alphanumeric() && each != '_');
    let (name, after) = text.split_at(end.unwrap_or(text.len()));
    (!name.is_empty()).then_some((name, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(script: &str) -> String {
        snippets(script).into_iter().map(|each| each.text).collect()
    }

    #[test]
    fn comments_and_other_strings_are_passed_over() {
        let script =
            "# it's \"__kernel {\nname = 'k'\nsource = r'''__kernel void k() { \"\\n\"; }'''";
        assert_eq!(code(script), "__kernel void k() { \"\\n\"; }");
    }

    #[test]
    fn adjacent_literals_are_one_string_on_their_own_lines() {
        let script = "s = (\"__kernel void k() {\\n\"\n     \"f(\\\"a\\\\n\\\"); }\")";
        assert_eq!(code(script), "__kernel void k() { \nf(\"a\\n\"); }");
    }

    #[test]
    fn a_placeholder_becomes_its_number_or_else_its_name() {
        for string in [
            "f'__device__ int f() {{ return {N} % {M}; }}'",
            "'__device__ int f() { return %(N)d %% %(M)s; }' % values",
            "Template('__device__ int f() { return ${N} % $M; }')",
        ] {
            let script = format!("N = 16  # a tile\ns = {string}");
            assert_eq!(code(&script), "__device__ int f() { return 16 % M; }");
        }
    }

    #[test]
    fn python_is_told_by_its_statements() {
        assert!(is_python("-", "import cupy as cp"));
        assert!(is_python("-", "mod = SourceModule(\"\"\"\n"));
        assert!(!is_python("a.cu", "/*\nimport cupy\n*/"));
        assert!(!is_python("a.cu", "import std;"));
    }
}
