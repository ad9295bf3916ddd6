//! Evaluates the host's expressions, by replacing each variable with the value that it was last given.

use std::collections::BTreeMap;
use std::slice;

use super::code::{Dim3Member, HostAllocation, HostCode, HostExpression};
use crate::arch::Dim;
use crate::lang::Unit;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::token::{Name, Token, span_of, synthesize};
use crate::launch::notation::split_dim;
use crate::source::Span;

/// The longest chain of variables that are each defined by the next.
const MAX_DEPTH: usize = 12;
/// The most expressions that are followed for one launch. Without it, a chain that forks could take exponential time.
const MAX_SUBSTITUTIONS: usize = 2000;

/// A host variable that no constant gives, and the value that it was taken to have.
#[derive(Clone, Debug, PartialEq)]
pub struct AssumedVariable {
    pub name: Name,
    pub value: u32,
}

/// The variables that may be given a made-up value, if constants give them none.
pub enum Assumable {
    None,
    /// Any name that the file does not declare.
    Undeclared {
        value: u32,
    },
    Listed {
        names: Vec<Name>,
        value: u32,
    },
}

pub struct HostEvaluator<'a> {
    unit: &'a mut Unit,
    code: &'a HostCode,
    pub assumable: Assumable,
    /// Variables that have these values, whatever the code gives them.
    pub given: BTreeMap<Name, i64>,
    /// A variable keeps the value that it was first assumed to have, whatever `assumable` becomes.
    assumed: BTreeMap<Name, u32>,
    substitutions: usize,
}

impl<'a> HostEvaluator<'a> {
    pub fn new(unit: &'a mut Unit, code: &'a HostCode) -> Self {
        HostEvaluator {
            unit,
            code,
            assumable: Assumable::None,
            given: BTreeMap::new(),
            assumed: BTreeMap::new(),
            substitutions: 0,
        }
    }

    /// The value of an expression in the launch.
    pub fn number(&mut self, tokens: &[Token]) -> Option<Value> {
        self.evaluate(self.code.at_launch(tokens), 0)
    }

    /// The value of an expression in the launch, if it is not negative.
    pub fn size(&mut self, tokens: &[Token]) -> Option<u64> {
        as_size(self.number(tokens)?)
    }

    /// The launch's grid or block, if its size along every axis is known and above 0.
    pub fn dim(&mut self, tokens: &[Token]) -> Option<Dim> {
        let sizes = self.axis_sizes(tokens)?;
        let mut dim = Dim([1; 3]);
        for (slot, size) in dim.0.iter_mut().zip(sizes) {
            *slot = u32::try_from(size.as_integer()).ok()?;
        }
        (dim.count() > 0).then_some(dim)
    }

    pub fn allocation(&mut self, pointer: &str) -> Option<HostAllocation> {
        let (size, contents) = self.code.allocation(pointer)?;
        Some(HostAllocation {
            bytes: as_size(self.evaluate(size, 0)?)?,
            span: span_of(size.tokens)?,
            contents,
        })
    }

    pub fn is_assumed(&self, name: &str) -> bool {
        self.assumed.contains_key(name)
    }

    /// Tokens of the launch, with a literal in place of each variable whose value is known.
    pub fn with_literals(&mut self, tokens: &[Token]) -> Option<Vec<Token>> {
        self.substitute(self.code.at_launch(tokens), 0)
    }

    pub fn into_assumed(self) -> Vec<AssumedVariable> {
        self.assumed
            .into_iter()
            .map(|(name, value)| AssumedVariable { name, value })
            .collect()
    }

    fn axis_sizes(&mut self, tokens: &[Token]) -> Option<Vec<Value>> {
        let end = self.code.at_launch(tokens).position;
        if let [name] = tokens
            && self.code.dim3_declaration(&name.text, end).is_some()
        {
            let members = ["x", "y", "z"].into_iter();
            return members
                .map(|axis| self.dim3_member(&name.text, axis, end, 0))
                .collect();
        }
        let sizes = split_dim(tokens).into_iter();
        sizes.map(|size| self.number(size)).collect()
    }

    /// `depth` is the number of variables that were followed to reach the expression.
    fn evaluate(&mut self, expression: HostExpression, depth: usize) -> Option<Value> {
        let tokens = self.substitute(expression, depth)?;
        let span = tokens.first()?.span;
        self.unit.constant(&tokens, span).ok()
    }

    /// Replaces the host's variables by their values. Other names are left for the front end, which may know them.
    fn substitute(&mut self, expression: HostExpression, depth: usize) -> Option<Vec<Token>> {
        self.substitutions += 1;
        if depth > MAX_DEPTH || self.substitutions > MAX_SUBSTITUTIONS {
            return None;
        }
        let end = expression.position;
        let mut output = Vec::new();
        let mut rest = expression.tokens;
        while let [token, after @ ..] = rest {
            rest = after;
            let is_function_or_namespace = after
                .first()
                .is_some_and(|next| next.is("(") || next.is("::"));
            if let Some(value) = self.given_macro(token) {
                output.extend(literal(value, depth, token.span));
                rest = &after[after
                    .iter()
                    .take_while(|next| next.span == token.span)
                    .count()..];
            } else if !token.is_word() || is_function_or_namespace {
                output.push(token.clone());
            } else if let [dot, axis, after_member @ ..] = after
                && dot.is(".")
            {
                let value = self.dim3_member(&token.text, &axis.text, end, depth)?;
                output.extend(literal(value, depth, token.span));
                rest = after_member;
            } else if let Some(value) = self.variable(token, end, depth) {
                output.extend(literal(value, depth, token.span));
            } else {
                output.push(token.clone());
            }
        }
        Some(output)
    }

    fn dim3_member(&mut self, name: &str, axis: &str, end: usize, depth: usize) -> Option<Value> {
        let declaration = self.code.dim3_declaration(name, end)?;
        let size = match self.code.dim3_member(declaration, axis, end)? {
            Dim3Member::Given(expression) => self.evaluate(expression, depth + 1)?,
            Dim3Member::LeftOut => Value::integer(Scalar::U32, 1),
        };
        Some(size.to(Scalar::U32))
    }

    fn given_value(&self, name: &str) -> Option<Value> {
        let given = *self.given.get(name)?;
        let scalar = if i32::try_from(given).is_ok() {
            Scalar::I32
        } else {
            Scalar::I64
        };
        Some(Value::integer(scalar, given.into()))
    }

    /// The value that is given in place of the macro that `token` comes from. Its span is that of the macro's name.
    fn given_macro(&self, token: &Token) -> Option<Value> {
        let written = self.unit.sources().text(token.span);
        self.given_value(written).filter(|_| !token.is(written))
    }

    /// The latest value that constants give to a variable, or else the one that it is assumed to have.
    fn variable(&mut self, name: &Token, end: usize, depth: usize) -> Option<Value> {
        let declared_type = self.code.declared_type(&name.text, end);
        if let Some(given) = self.given_value(&name.text) {
            return Some(given);
        }
        if self.code.is_updated(&name.text, end) {
            return None;
        }
        for assignment in self.code.assignments(&name.text, end) {
            let Some(value) = self.substitute(assignment, depth + 1) else {
                continue;
            };
            let converted = cast(declared_type, value, name.span);
            if let Ok(value) = self.unit.constant(&converted, name.span) {
                return Some(value).filter(|_| !self.code.is_conditional(assignment.position));
            }
        }
        if let Some(value) = self.value_to_assume(name) {
            self.assumed.entry(name.text.clone()).or_insert(value);
        }
        let assumed = *self.assumed.get(&name.text)?;
        Some(Value::integer(Scalar::I32, assumed.into()))
    }

    fn value_to_assume(&mut self, name: &Token) -> Option<u32> {
        let is_declared = self.unit.declares(&name.text);
        match &self.assumable {
            Assumable::Undeclared { value } if !is_declared => Some(*value),
            Assumable::Listed { names, value } if names.contains(&name.text) => {
                let tokens = slice::from_ref(name);
                let is_constant = is_declared && self.unit.constant(tokens, name.span).is_ok();
                (!is_constant).then_some(*value)
            }
            _ => None,
        }
    }
}

fn as_size(value: Value) -> Option<u64> {
    value.as_integer().try_into().ok()
}

/// `(ty)(expression)`, or only the parentheses if the type is not known.
fn cast(ty: Option<&str>, expression: Vec<Token>, span: Span) -> Vec<Token> {
    let mut tokens = match ty {
        Some(ty) => synthesize(&format!("({ty})("), span),
        None => synthesize("(", span),
    };
    tokens.extend(expression);
    tokens.extend(synthesize(")", span));
    tokens
}

/// Spells a value so that it keeps its type.
///
/// What stands in the launch itself, at depth 0, may be shown as a template's argument, so it has no needless cast.
fn literal(value: Value, depth: usize, span: Span) -> Vec<Token> {
    let is_shown = depth == 0;
    let text = match value.scalar {
        Scalar::I32 if is_shown && value.as_integer() >= 0 => value.to_string(),
        Scalar::U32 if is_shown => format!("{value}u"),
        // CUDA has no `uchar`, and arithmetic would promote one to `int` anyway.
        Scalar::U8 => format!("((int){value})"),
        scalar => format!("(({}){value})", scalar.name()),
    };
    synthesize(&text, span)
}
