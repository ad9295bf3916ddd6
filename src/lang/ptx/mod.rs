//! Translates the PTX of an `asm` statement into C, one instruction at a time.

mod table;

use table::{EFFECTS, IDLE_MODIFIERS, SPECIAL_REGISTERS, TYPES, VALUES, WHOLE_ROUNDINGS, find};

/// With a number after it, this stands in the C for one of the statement's operands.
const OPERAND_PREFIX: &str = "__ws_operand_";
/// The variable that holds the carry flag.
const CARRY: &str = "__carry";
/// The most sources that a row of the table names.
const MAX_SOURCES: usize = 4;

/// A piece of PTX that cannot be translated, as it is written.
#[derive(Clone, Debug, PartialEq)]
pub enum PtxLack {
    Instruction(String),
    Operand(String),
}

type Translated = Result<String, PtxLack>;

/// The index of the operand that a word of the C stands for.
pub fn operand_index(word: &str) -> Option<usize> {
    word.strip_prefix(OPERAND_PREFIX)?.parse().ok()
}

/// One C statement that does what `ptx` does. `is_written` tells for each operand whether it is an output.
pub fn translate(ptx: &str, is_written: &[bool]) -> Translated {
    let lines: Vec<&str> = ptx
        .lines()
        .map(|line| line.split("//").next().unwrap_or(line))
        .collect();
    let text = lines.join(" ");
    let is_padding = |c: char| c.is_whitespace() || c == '{' || c == '}';
    let statements = text
        .split(';')
        .map(|each| each.trim_start_matches(is_padding).trim_end());
    let statements: Vec<&str> = statements.filter(|each| !each.is_empty()).collect();

    let mut translator = Translator {
        operands: Vec::new(),
        registers: Vec::new(),
        sets_carry: text.contains(".cc"),
    };
    let mut code = String::from("{");
    if translator.sets_carry {
        code += &format!("bool {CARRY};");
    }
    for (index, &is_output) in is_written.iter().enumerate() {
        let mut operand = format!("{OPERAND_PREFIX}{index}");
        // An output may be the same variable as an input that a later instruction reads.
        if statements.len() > 1 && !is_output {
            code += &format!("auto __input{index} = {operand};");
            operand = format!("__input{index}");
        }
        translator.operands.push(operand);
    }
    for statement in statements {
        code += &translator.statement(statement)?;
    }
    Ok(code + "}")
}

struct Translator<'a> {
    /// The C for `%0`, `%1` and so on.
    operands: Vec<String>,
    /// The registers that `.reg` has declared.
    registers: Vec<&'a str>,
    /// The carry flag lasts only for one `asm` statement.
    sets_carry: bool,
}

/// An opcode, taken apart.
struct Opcode<'a> {
    written: &'a str,
    /// Its name and the modifiers that matter, with dots between.
    key: String,
    /// Its types in C. The last is that of its sources.
    types: Vec<&'static str>,
}

impl<'a> Opcode<'a> {
    fn parse(written: &'a str) -> Opcode<'a> {
        let mut words = Vec::new();
        let mut types = Vec::new();
        for word in written.split('.') {
            // A cache hint may have a detail after it, as `L2::128B` has.
            let stem = word.split("::").next().unwrap_or(word);
            if let Some(ty) = find(TYPES, word) {
                types.push(ty);
            } else if !IDLE_MODIFIERS.contains(&stem) {
                words.push(if word == "barrier" { "bar" } else { word });
            }
        }
        // A barrier is always a block's.
        if words.first() == Some(&"bar") {
            words.retain(|&word| word != "cta");
        }
        // There is one device, and an access that is not scoped to a block is ordered across it.
        if matches!(words[..], ["ld" | "st" | "atom" | "red", ..]) {
            words.retain(|&word| word != "gpu" && word != "sys");
        }
        let key = words.join(".");
        Opcode {
            written,
            key,
            types,
        }
    }

    fn source_type(&self) -> &'static str {
        self.types.last().unwrap_or(&"unsigned")
    }

    fn lack(&self) -> PtxLack {
        PtxLack::Instruction(self.written.into())
    }
}

impl<'a> Translator<'a> {
    /// statement = ".reg" type name,* | ("@" "!"? predicate)? opcode operand,*
    fn statement(&mut self, text: &'a str) -> Translated {
        let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        if let Some(declaration) = text.strip_prefix(".reg") {
            return self.declaration(declaration.trim());
        }
        if let Some(guard) = first.strip_prefix('@') {
            let guard = self.operand(guard)?;
            return Ok(format!(
                "if ({guard}) {{ {} }}",
                self.instruction(rest.trim())?
            ));
        }
        self.instruction(text)
    }

    fn declaration(&mut self, text: &'a str) -> Translated {
        let (ty, names) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let ty = find(TYPES, ty.trim_start_matches('.'))
            .ok_or_else(|| PtxLack::Instruction(format!(".reg {ty}")))?;
        let mut code = String::new();
        for name in names.split(',') {
            code += &format!("{ty} __register{};", self.registers.len());
            self.registers.push(name.trim().trim_start_matches('%'));
        }
        Ok(code)
    }

    fn instruction(&self, text: &str) -> Translated {
        let (opcode, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let opcode = Opcode::parse(opcode);
        let operands = split_operands(operands);
        let name = opcode.key.split('.').next().unwrap_or_default();
        if find(VALUES, &opcode.key)
            .or(find(EFFECTS, &opcode.key))
            .is_some()
            && name != "mov"
        {
            return self.by_table(&opcode, &operands);
        }
        match (name, &operands[..]) {
            ("ld" | "ldu", [values, address]) => self.memory_access(&opcode, values, address, true),
            ("st", [address, values]) => self.memory_access(&opcode, values, address, false),
            ("cvt", [result, source]) => self.conversion(&opcode, result, source),
            ("mov", [halves, whole]) if halves.starts_with('{') => {
                self.unpack(&opcode, halves, whole)
            }
            ("mov", [whole, halves]) if halves.starts_with('{') => {
                self.pack(&opcode, whole, halves)
            }
            _ => self.by_table(&opcode, &operands),
        }
    }

    fn by_table(&self, opcode: &Opcode, operands: &[&str]) -> Translated {
        let has_one_type = opcode.types.iter().all(|&ty| ty == opcode.source_type());
        let takes = |code: &str, count: usize| {
            has_one_type
                && source_count(code) == count
                && (self.sets_carry || !code.contains(CARRY))
        };
        if let Some(code) = find(VALUES, &opcode.key)
            && let [result, sources @ ..] = operands
            && takes(code, sources.len())
        {
            let value = self.fill(code, opcode, sources)?;
            if opcode.key.ends_with(".wide") {
                return self.assign(result, &value);
            }
            return self.assign(result, &format!("({})({value})", opcode.source_type()));
        }
        let mut effects = EFFECTS.iter();
        match effects.find(|(key, code)| *key == opcode.key && takes(code, operands.len())) {
            Some((_, code)) => Ok(self.fill(code, opcode, operands)? + ";"),
            None => Err(opcode.lack()),
        }
    }

    /// The C of a row, with `sources` put in.
    fn fill(&self, code: &str, opcode: &Opcode, sources: &[&str]) -> Translated {
        let ty = opcode.source_type();
        let mut code = code.replace("$T", ty);
        for (number, source) in (1..).zip(sources) {
            code = code.replace(&format!("${number}"), &self.typed(source, ty)?);
            code = code.replace(&format!("#{number}"), &self.operand(source)?);
        }
        Ok(code)
    }

    fn conversion(&self, opcode: &Opcode, result: &str, source: &str) -> Translated {
        let key = opcode.key.trim_end_matches(".sat");
        let rounding = match key.split_once('.') {
            Some((_, rounding)) => find(WHOLE_ROUNDINGS, rounding),
            None => Some(""),
        };
        let (Some(rounding), [to, from]) = (rounding, &opcode.types[..]) else {
            return Err(opcode.lack());
        };
        let rounded = format!("{rounding}({})", self.typed(source, from)?);
        let saturates = key != opcode.key;
        self.assign(
            result,
            &format!("__ws_ptx_convert<{to}, {saturates}>({rounded})"),
        )
    }

    /// A load or a store of one value, or of two or four in braces.
    fn memory_access(
        &self,
        opcode: &Opcode,
        values: &str,
        address: &str,
        is_load: bool,
    ) -> Translated {
        let mut qualifier = "";
        for modifier in opcode.key.split('.').skip(1) {
            match modifier {
                "volatile" => qualifier = "volatile",
                "v2" | "v4" => {}
                _ => return Err(opcode.lack()),
            }
        }
        let ty = opcode.source_type();
        let values = split_operands(values.trim_matches(['{', '}']));
        let group = format!("__ws_ptx_vector{}<{ty}>", values.len());
        let place = format!("*({qualifier} {group}*){}", self.operand(address)?);
        if !is_load {
            let values: Result<Vec<String>, PtxLack> =
                values.iter().map(|value| self.typed(value, ty)).collect();
            return Ok(format!("{place} = {group}{{ {} }};", values?.join(", ")));
        }
        let mut code = format!("{{ auto __loaded = {place};");
        for (index, value) in values.iter().enumerate() {
            code += &self.assign(value, &format!("__loaded.v{index}"))?;
        }
        Ok(code + "}")
    }

    /// `mov.b64 {low, high}, whole`
    fn unpack(&self, opcode: &Opcode, halves: &str, whole: &str) -> Translated {
        let [low, high] = split_operands(halves.trim_matches(['{', '}']))[..] else {
            return Err(opcode.lack());
        };
        let whole = self.typed(whole, opcode.source_type())?;
        let low = self.assign(low, "__ws_ptx_half(__whole, 0)")?;
        let high = self.assign(high, "__ws_ptx_half(__whole, 1)")?;
        Ok(format!("{{ auto __whole = {whole}; {low} {high} }}"))
    }

    /// `mov.b64 whole, {low, high}`
    fn pack(&self, opcode: &Opcode, whole: &str, halves: &str) -> Translated {
        let [low, high] = split_operands(halves.trim_matches(['{', '}']))[..] else {
            return Err(opcode.lack());
        };
        let ty = opcode.source_type();
        let half = if ty == "unsigned" {
            "unsigned short"
        } else {
            "unsigned"
        };
        let low = self.typed(low, half)?;
        let high = self.typed(high, half)?;
        self.assign(whole, &format!("({ty}){high} << 4 * sizeof({ty}) | {low}"))
    }

    fn assign(&self, target: &str, value: &str) -> Translated {
        let target = self.operand(target)?;
        Ok(format!(
            "{target} = __ws_ptx_as<decltype({target})>({value});"
        ))
    }

    /// A register has no type of its own, so an instruction reads its bits as `ty`.
    fn typed(&self, operand: &str, ty: &str) -> Translated {
        Ok(format!("__ws_ptx_as<{ty}>({})", self.operand(operand)?))
    }

    /// operand = "%" number | register | special-register | number | "!" operand | "[" operand ("+" operand)? "]"
    fn operand(&self, text: &str) -> Translated {
        let text = text.trim();
        if let Some(address) = text
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            let (base, offset) = address.split_once('+').unwrap_or((address, "0"));
            return Ok(format!(
                "((char*){} + {})",
                self.simple_operand(base)?,
                self.simple_operand(offset)?
            ));
        }
        match text.strip_prefix('!') {
            Some(negated) => Ok(format!("!{}", self.simple_operand(negated)?)),
            None => self.simple_operand(text),
        }
    }

    fn simple_operand(&self, text: &str) -> Translated {
        let text = text.trim();
        let name = text.trim_start_matches('%');
        let code = if let Some(index) = self.registers.iter().rposition(|&each| each == name) {
            Some(format!("__register{index}"))
        } else if text.starts_with('%')
            && let Ok(index) = name.parse::<usize>()
        {
            self.operands.get(index).cloned()
        } else {
            find(SPECIAL_REGISTERS, name)
                .map(String::from)
                .or_else(|| number(text))
        };
        code.ok_or_else(|| PtxLack::Operand(text.replace("%%", "%")))
    }
}

/// PTX writes a float's bits after `0f`, and a double's after `0d`.
fn number(text: &str) -> Option<String> {
    let digits = text.trim_start_matches('-');
    let is_number = digits.starts_with(|c: char| c.is_ascii_digit())
        && digits
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '.');
    if !is_number {
        return None;
    }
    Some(match text.split_at_checked(2) {
        Some(("0f" | "0F", bits)) => format!("__ws_as_float(0x{bits}u)"),
        Some(("0d" | "0D", bits)) => format!("__ws_as_double(0x{bits}ul)"),
        _ => format!("({text})"),
    })
}

/// Splits at the commas that are outside braces.
fn split_operands(text: &str) -> Vec<&str> {
    let mut is_in_braces = false;
    let is_separator = |c: char| {
        if c == '{' || c == '}' {
            is_in_braces = c == '{';
        }
        c == ',' && !is_in_braces
    };
    text.split(is_separator)
        .map(str::trim)
        .filter(|each| !each.is_empty())
        .collect()
}

/// How many sources the C of a row names.
fn source_count(code: &str) -> usize {
    let is_named = |number: &usize| {
        code.contains(&format!("${number}")) || code.contains(&format!("#{number}"))
    };
    (1..=MAX_SOURCES).rfind(is_named).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_barrier_is_named_only_if_it_has_a_count() {
        assert_eq!(
            translate("bar.sync 1, %0;", &[false]).unwrap(),
            "{__ws_barrier_sync((1), __ws_operand_0);}"
        );
        assert_eq!(
            translate("barrier.cta.sync.aligned 0;", &[]).unwrap(),
            "{__barrier_sync((0));}"
        );
        assert_eq!(
            translate("membar.cta;", &[]).unwrap(),
            "{__threadfence_block();}"
        );
        assert_eq!(translate("", &[]).unwrap(), "{}");
    }

    #[test]
    fn what_is_lacking_is_named_as_it_is_written() {
        for opcode in [
            "add.cc.u32",
            "add.sat.s32",
            "ld.shared.f32",
            "cvt.rz.f32.f64",
        ] {
            let lack = translate(&format!("{opcode} %0, %0;"), &[true]);
            assert_eq!(lack, Err(PtxLack::Instruction(opcode.into())));
        }
        for (written, named) in [("%%globaltimer", "%globaltimer"), ("%7", "%7")] {
            let lack = translate(&format!("mov.u64 %0, {written};"), &[true]);
            assert_eq!(lack, Err(PtxLack::Operand(named.into())));
        }
    }
}
