//! Makes each call of a GPU's API tell the runtime where it is, and whether its result is thrown away.

use super::text::Preprocessed;

/// The calls of one API.
pub struct ApiCalls {
    pub is_call: fn(&str) -> bool,
    /// The runtime's function that is told about the next call.
    pub announcer: &'static str,
}

impl Preprocessed {
    /// Turns `call(...)` into `(announcer("call", file, line, is_discarded), call(...))`.
    pub fn announce_calls(&mut self, api: &ApiCalls, is_cpp: bool) {
        let calls: Vec<usize> = (0..self.tokens.len())
            .filter(|&index| self.is_call(index) && (api.is_call)(self.word(index)))
            .collect();
        if calls.is_empty() {
            return;
        }
        let announcer = api.announcer;
        let linkage = if is_cpp { "extern \"C\" " } else { "" };
        self.declare(&format!(
            "{linkage}void {announcer}(const char*, const char*, int, int);"
        ));
        for name in calls {
            let close = self.closing(name + 1);
            let announcement = format!(
                "({announcer}(\"{}\", {}, {}),",
                self.word(name),
                self.place_as_arguments(name),
                u8::from(self.is_statement(name, close))
            );
            self.insert_before(name, &announcement);
            self.insert_after(close, ")");
        }
    }

    /// Tells a call from a declaration, and from a method or a qualified name.
    fn is_call(&self, name: usize) -> bool {
        if self.is_removed(name) || !self.is_identifier(name) || self.word(name + 1) != "(" {
            return false;
        }
        match self.word_before(name) {
            "return" | "else" | "do" => true,
            "*" | "&" | "." | "->" | "::" | "~" | ">" => false,
            _ => !self.is_identifier(name.wrapping_sub(1)),
        }
    }

    /// Whether the expression from `first` to `last` is a whole statement, so that nothing reads its value.
    fn is_statement(&self, mut first: usize, mut last: usize) -> bool {
        while self.word_before(first) == "(" && self.word(last + 1) == ")" {
            first -= 1;
            last += 1;
        }
        if self.word(last + 1) != ";" {
            return false;
        }
        match self.word_before(first) {
            ";" | "{" | "}" | "else" | "do" => true,
            ")" => {
                let open = self.opening(first - 1);
                let is_cast_to_void = self.word(open + 1) == "void" && open + 3 == first;
                is_cast_to_void || matches!(self.word_before(open), "if" | "for" | "while")
            }
            _ => false,
        }
    }
}
