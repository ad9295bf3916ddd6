//! Makes random statements.

use super::{Generator, INTEGERS, wrapping_type};

/// Each cell of `sums` is changed by one of these only, so the order of the threads does not matter.
const ATOMICS: [&str; 4] = ["add", "xor", "max", "or"];

impl Generator {
    /// One to three statements, each on lines of its own.
    pub(super) fn statements(&mut self, depth: u32) -> String {
        let mut text = String::new();
        for _ in 0..self.random.usize(1..=3) {
            text += &self.statement(depth);
            text += "\n";
        }
        text
    }

    fn statement(&mut self, depth: u32) -> String {
        let ty = self.pick(&INTEGERS);
        self.statement_count += 1;
        let counter = format!("k{}", self.statement_count);
        let inner = depth.saturating_sub(1);
        // The kinds from 12 on hold other statements.
        let kinds = if depth == 0 { 0..12 } else { 6..20 };
        match self.random.u32(kinds) {
            0 | 1 => self.bitwise_update(ty),
            2 => self.arithmetic_update(ty),
            3 => self.increment(),
            4 => self.array_update(),
            5 => self.field_assignment(ty),
            6 => self.float_assignment(),
            7 => self.swizzle_assignment(),
            8 if self.loop_depth > 0 => self.jump(),
            9 if self.in_helper => self.early_return(),
            9 => self.helper_call(),
            10 if !self.in_helper => self.atomic(),
            8..=11 => format!("v_{ty} = {};", self.integer(ty, 3)),
            12 | 13 => self.if_statement(inner),
            14 | 15 => self.if_else_statement(inner),
            16 => self.for_loop(&counter, inner),
            17 => self.while_loop(&counter, inner),
            18 => self.do_loop(&counter, inner),
            _ => self.switch(inner),
        }
    }

    fn bitwise_update(&mut self, ty: &str) -> String {
        let op = self.pick(&["", "^", "|", "&"]);
        let value = self.any_integer(3);
        format!("v_{ty} {op}= {value};")
    }

    fn arithmetic_update(&mut self, ty: &str) -> String {
        let op = self.pick(&["+", "-", "*", "<<", ">>"]);
        let value = self.integer(ty, 2);
        format!("v_{} {op}= {value};", wrapping_type(ty))
    }

    fn increment(&mut self) -> String {
        let ty = self.pick(&["uchar", "ushort", "uint", "ulong"]);
        let op = self.pick(&["++", "--"]);
        format!("v_{ty}{op};")
    }

    fn array_update(&mut self) -> String {
        let index = self.integer("uint", 1);
        let value = self.integer("uint", 2);
        format!("array[{index} & 3] += {value};")
    }

    fn field_assignment(&mut self, ty: &str) -> String {
        let field = self.pick(&["tag", "pair[id & 1]", "low", "wide"]);
        let value = self.integer(ty, 2);
        format!("rec.{field} = {value};")
    }

    fn float_assignment(&mut self) -> String {
        let ty = self.pick(&["float", "double"]);
        let value = self.float(ty, 2);
        format!("v_{ty} = clamp({value}, ({ty})-1e4f, ({ty})1e4f);")
    }

    fn swizzle_assignment(&mut self) -> String {
        let components = self.pick(&["xyzw", "wx", "lo", "odd", "s2", "zyx"]);
        let value = self.vector(2);
        format!("vec.{components} = ({value}).{components};")
    }

    fn jump(&mut self) -> String {
        let condition = self.condition();
        let keyword = self.pick(&["break", "continue"]);
        format!("if ({condition}) {keyword};")
    }

    fn early_return(&mut self) -> String {
        let condition = self.condition();
        let value = self.integer("uint", 1);
        format!("if ({condition}) return {value};")
    }

    fn helper_call(&mut self) -> String {
        let id = self.pick(&["id", "v_uchar", "id / 8"]);
        format!("v_uint = helper{}({id}, &rec);", self.seed)
    }

    fn atomic(&mut self) -> String {
        let cell = self.random.usize(..ATOMICS.len());
        let op = ATOMICS[cell];
        let value = self.integer("uint", 1);
        format!("atomic_{op}(sums{} + {cell}, {value});", self.seed)
    }

    fn if_statement(&mut self, depth: u32) -> String {
        let condition = self.condition();
        let then = self.statements(depth);
        format!("if ({condition}) {{\n{then}}}")
    }

    fn if_else_statement(&mut self, depth: u32) -> String {
        let first_half = self.if_statement(depth);
        let otherwise = self.statements(depth);
        format!("{first_half} else {{\n{otherwise}}}")
    }

    fn for_loop(&mut self, counter: &str, depth: u32) -> String {
        let start = self.integer("uint", 1);
        let body = self.loop_body(depth);
        let clauses = format!("uint {counter} = {start} & 3; {counter} < 5; {counter}++");
        format!("for ({clauses}) {{\nv_uint += {counter};\n{body}}}")
    }

    fn while_loop(&mut self, counter: &str, depth: u32) -> String {
        let body = self.loop_body(depth);
        format!("{{ int {counter} = id % 4; while ({counter}-- > 0) {{\n{body}}} }}")
    }

    fn do_loop(&mut self, counter: &str, depth: u32) -> String {
        let body = self.loop_body(depth);
        let condition = format!("++{counter} < 3 && {}", self.condition());
        format!("{{ int {counter} = 0; do {{\n{body}}} while ({condition}); }}")
    }

    fn loop_body(&mut self, depth: u32) -> String {
        self.loop_depth += 1;
        let body = self.statements(depth);
        self.loop_depth -= 1;
        body
    }

    /// Three of four labels in any order, each of which may fall through.
    fn switch(&mut self, depth: u32) -> String {
        let mut labels = ["case 0:", "case 1: case 4:", "default:", "case 3:"];
        self.random.shuffle(&mut labels);
        let mut arms = String::new();
        for label in &labels[..3] {
            let body = self.statements(depth);
            let ending = self.pick(&["", " break;"]);
            arms += &format!("{label} {{\n{body}}}{ending}\n");
        }
        let value = self.integer("uint", 1);
        format!("switch ({value} % 6) {{\n{arms}}}")
    }
}
