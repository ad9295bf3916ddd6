//! The names that `// let:` gives to sizes and buffers, for launches to use.
//!
//! A name stands for its tokens. A buffer is made where a launch first passes it, and is passed on by name after that.

use super::directive::directives;
use super::flags::setting_name;
use super::syntax::Generator;
use crate::lang::token::{Name, Token, spell, split_commas, synthesize};
use crate::source::Span;

/// A longer size is left unexpanded, so that names which double each other cannot fill the memory.
const MAX_SIZE_TOKENS: usize = 256;

/// In the order in which they were written. Each may use the sizes before it.
#[derive(Clone, Default)]
pub struct Lets(Vec<Let>);

#[derive(Clone)]
struct Let {
    name: Name,
    value: Vec<Token>,
}

impl Lets {
    /// let = name "=" value ("," name "=" value)*
    pub fn in_file(text: &str) -> Lets {
        let mut lets = Lets::default();
        for tokens in directives(text, "let") {
            for item in split_commas(&tokens) {
                if let [name, equals, value @ ..] = item
                    && name.is_word()
                    && equals.is("=")
                {
                    lets.set(&name.text, value.to_vec());
                }
            }
        }
        lets
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|each| each.name == name)
    }

    /// Whether `setting` is `name=value` for one of these names.
    pub fn takes_setting(&self, setting: &str) -> bool {
        setting.contains('=') && self.has(setting_name(setting))
    }

    /// Gives a name the value that `--set` does.
    pub fn apply_setting(&mut self, setting: &str) {
        if self.takes_setting(setting)
            && let Some((_, value)) = setting.split_once('=')
        {
            self.set(setting_name(setting), synthesize(value, Span::default()));
        }
    }

    /// A name that is already there keeps its place.
    pub fn set(&mut self, name: &str, value: Vec<Token>) {
        let name = Name::from(name);
        match self.0.iter_mut().find(|each| each.name == name) {
            Some(earlier) => earlier.value = value,
            None => self.0.push(Let { name, value }),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[Token])> {
        self.0.iter().map(|each| (&*each.name, &*each.value))
    }

    /// Such as `n = 1000, k = 3`.
    pub fn describe_sizes(&self) -> String {
        let sizes = self.0.iter().filter(|each| !each.is_buffer());
        let texts: Vec<String> = sizes
            .map(|size| format!("{} = {}", size.name, spell(&size.value)))
            .collect();
        texts.join(", ")
    }

    /// The launches with each name replaced by what it stands for.
    pub fn expand(&self, launches: Vec<Vec<Token>>) -> Vec<Vec<Token>> {
        let mut sizes = Vec::new();
        let mut unmade = Vec::new();
        for each in &self.0 {
            let expanded = Let {
                name: each.name.clone(),
                value: with_sizes(&each.value, &sizes),
            };
            if expanded.is_buffer() {
                unmade.push(expanded);
            } else if expanded.value.len() <= MAX_SIZE_TOKENS {
                sizes.push(expanded);
            }
        }
        let expand = |launch: &Vec<Token>| with_buffers(&with_sizes(launch, &sizes), &mut unmade);
        launches.iter().map(expand).collect()
    }
}

impl Let {
    fn is_buffer(&self) -> bool {
        match &self.value[..] {
            [open, ..] if open.is_any(&["[", "{"]) => true,
            [name, open, ..] => open.is("(") && name.text.parse::<Generator>().is_ok(),
            _ => false,
        }
    }
}

/// Whether the word at `at` asks for a value. A kernel's name, a parameter's, a label and a call do not.
fn is_use(tokens: &[Token], at: usize) -> bool {
    let next = tokens.get(at + 1);
    let names_something = next.is_some_and(|next| next.is_any(&["=", "(", "<<<"]));
    let is_label = at > 0 && tokens[at - 1].is("as");
    !names_something && !is_label
}

fn with_sizes(tokens: &[Token], sizes: &[Let]) -> Vec<Token> {
    let mut expanded = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let size = sizes.iter().find(|size| size.name == token.text);
        let Some(size) = size.filter(|_| is_use(tokens, at)) else {
            expanded.push(token.clone());
            continue;
        };
        let text = match &size.value[..] {
            [number] => number.text.to_string(),
            several => format!("({})", spell(several)),
        };
        expanded.extend(in_place_of(token, &text));
    }
    expanded
}

/// Writes out each buffer that is passed for the first time, and takes it from `unmade`.
fn with_buffers(tokens: &[Token], unmade: &mut Vec<Let>) -> Vec<Token> {
    let mut expanded = Vec::new();
    let mut label = None;
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        // The label goes at the end of its argument, after any offset.
        let ends_argument = depth == 1 && token.is_any(&[",", ")"]);
        if ends_argument && let Some(name) = label.take() {
            expanded.extend(synthesize(&format!(" as {name}"), token.span));
        }
        depth += token.nesting();
        let index = unmade.iter().position(|buffer| buffer.name == token.text);
        if let Some(index) = index.filter(|_| depth == 1 && is_use(tokens, at)) {
            let buffer = unmade.remove(index);
            expanded.extend(in_place_of(token, &spell(&buffer.value)));
            label = Some(buffer.name);
        } else {
            expanded.push(token.clone());
        }
    }
    expanded
}

fn in_place_of(name: &Token, text: &str) -> Vec<Token> {
    let space = if name.after_space { " " } else { "" };
    synthesize(&format!("{space}{text}"), name.span)
}

#[cfg(test)]
mod tests {
    use crate::launch::request::Request;
    use crate::launch::testing::{contents, plan, plan_with, texts};

    const KERNELS: &str = "__global__ void k(int* p, int n) {}\n";

    #[test]
    fn sizes_are_worked_out_and_a_buffer_is_made_once() {
        let plan = plan(&format!(
            "// let: n = 10, blocks = (n + 3) / 4, x = iota(2 * blocks)
             // launch: k<<<blocks, 4>>>(x + 1, n = n)
             // launch: k<<<1, n>>>(x, blocks)
             {KERNELS}"
        ));
        let expected = [
            "k<<<3, 4>>>(p = iota(6) + 1 as x, n = 10)",
            "k<<<1, 10>>>(p = x, n = 3)",
        ];
        assert_eq!(texts(&plan), expected);
    }

    #[test]
    fn a_label_names_a_buffer_and_so_chooses_its_random_numbers() {
        let labelled = plan(&format!("// launch: k(random(8) as x, 1)\n{KERNELS}"));
        let named = plan("// launch: k(random(8))\n__global__ void k(int* x) {}");
        assert_eq!(contents(&labelled, "x"), contents(&named, "x"));
    }

    #[test]
    fn a_setting_changes_a_name_and_all_that_follows_from_it() {
        let source = format!(
            "// let: n = 8, half = n / 2, x = iota(n)
             // launch: k<<<1, n>>>(x, n = half)
             // launch: k<<<1, 1>>>(x)
             {KERNELS}"
        );
        let request = Request {
            settings: vec!["n=2".into(), "x = zeros(n)".into()],
            ..Request::default()
        };
        let expected = [
            "k<<<1, 2>>>(p = zeros(2) as x, n = 1)",
            "k<<<1, 1>>>(p = x, n = 2)",
        ];
        assert_eq!(texts(&plan_with(&source, &request).unwrap()), expected);
    }
}
