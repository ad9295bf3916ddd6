//! Names, with their scopes and template arguments.

use std::rc::Rc;

use super::Parser;
use super::error::{MAX_NESTING, ParseResult, WantedToken};
use super::name_table::NameKind;
use super::syntax::{QualifiedName, TemplateArgument, UnqualifiedName};
use crate::lang::token::Name;
use crate::lang::unsupported::Unsupported;

/// Whether a `<` after a name opens template arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum TemplateHint {
    /// Only if the name is known to be a template, because it could be a comparison.
    Declared,
    /// Always, because no comparison can stand here.
    Assumed,
}

/// A name that was looked over and not parsed.
pub struct ScannedName {
    /// The index of the token after it.
    pub end: usize,
    /// `None` if it is not declared.
    pub kind: Option<NameKind>,
}

impl Parser {
    pub(super) fn is_identifier(&self, index: usize) -> bool {
        let token = self.token(index);
        token.is_word() && !self.is_keyword(&token.text)
    }

    pub(super) fn at_identifier(&self) -> bool {
        self.is_identifier(self.at)
    }

    /// Whether the token at `index` is an identifier that nothing has declared.
    pub(super) fn is_undeclared(&self, index: usize) -> bool {
        self.is_identifier(index) && self.names.kind(&self.token(index).text).is_none()
    }

    pub(super) fn identifier(&mut self) -> ParseResult<Name> {
        if !self.at_identifier() {
            return Err(self.unexpected(WantedToken::Name));
        }
        Ok(self.advance().text)
    }

    /// The hint for the name of a type, which in C++ is never compared.
    pub(super) fn type_template_hint(&self) -> TemplateHint {
        if self.is_cpp {
            TemplateHint::Assumed
        } else {
            TemplateHint::Declared
        }
    }

    /// qualified-name = "::"? (unqualified-name "::")* unqualified-name
    pub(super) fn qualified_name(&mut self, hint: TemplateHint) -> ParseResult<QualifiedName> {
        let start = self.peek().span;
        let is_global = self.eat("::");
        self.refuse_unsupported_library()?;
        let mut scopes: Vec<UnqualifiedName> = Vec::new();
        loop {
            let hint = match scopes.last() {
                // The standard headers are never read, so their templates are not declared.
                Some(scope) if scope.identifier == "std" => TemplateHint::Assumed,
                _ => hint,
            };
            let is_member = !scopes.is_empty();
            let name = self.unqualified_name(is_member, hint)?;
            if !self.eat("::") {
                return Ok(QualifiedName {
                    scopes,
                    last: name,
                    is_global,
                    span: self.since(start),
                });
            }
            scopes.push(name);
        }
    }

    /// Refuses `cub::` or `texture<` at once, since what follows would fail with a less helpful error.
    fn refuse_unsupported_library(&self) -> ParseResult<()> {
        let name = &self.peek().text;
        let next = self.ahead(1);
        if (next.is("::") || (self.is_cpp && next.is("<")))
            && self.names.kind(name).is_none()
            && let Some(feature) = Unsupported::from_identifier(name)
        {
            return Err(self.unsupported(feature));
        }
        Ok(())
    }

    /// unqualified-name = "template"? (operator-function-id | identifier ("<" template-argument,* ">")?)
    pub(super) fn unqualified_name(
        &mut self,
        is_member: bool,
        hint: TemplateHint,
    ) -> ParseResult<UnqualifiedName> {
        let is_marked_as_template = self.eat_cpp("template");
        if self.eat_cpp("operator") {
            return Ok(UnqualifiedName::plain(self.operator_function_id()));
        }
        let identifier = self.identifier()?;
        let has_arguments = self.is("<")
            && (is_marked_as_template
                || hint == TemplateHint::Assumed
                || (self.name_kind(&identifier, is_member)).is_some_and(NameKind::is_template))
            && self.scan_template_arguments(self.at).is_some();
        if !has_arguments {
            return Ok(UnqualifiedName::plain(identifier));
        }
        self.advance();
        let arguments = self.nested(|parser| parser.list(">", Self::template_argument))?;
        Ok(UnqualifiedName {
            identifier,
            arguments: Some(arguments.into()),
        })
    }

    /// template-argument = type-name | conditional-expression
    pub(super) fn template_argument(&mut self) -> ParseResult<TemplateArgument> {
        if self.starts_type(self.at) {
            return self.type_name().map(TemplateArgument::Type);
        }
        let value = self.conditional_expression()?;
        Ok(TemplateArgument::Value(Rc::new(value)))
    }

    /// operator-function-id = "operator" ("(" ")" | "[" "]" | punctuator)
    ///
    /// The keyword has been taken.
    fn operator_function_id(&mut self) -> Name {
        let symbol = self.advance();
        let mut name = format!("operator{}", symbol.text);
        if symbol.is_any(&["(", "["]) {
            name += &self.advance().text;
        }
        name.into()
    }

    fn name_kind(&self, name: &str, is_member: bool) -> Option<NameKind> {
        if is_member {
            self.names.qualified_kind(name)
        } else {
            self.names.kind(name)
        }
    }

    /// Looks over the qualified name at `index`, if there is one.
    pub(super) fn scan_name(&self, mut index: usize) -> Option<ScannedName> {
        if self.token(index).is("::") {
            index += 1;
        }
        let mut is_member = false;
        let mut is_in_instance = false;
        while self.is_identifier(index) {
            let mut kind = self.name_kind(&self.token(index).text, is_member);
            index += 1;
            // The standard headers are never read, so most of their templates are not declared.
            let is_of_std = is_member && self.token(index - 3).is_any(&["std", "cuda"]);
            if self.token(index).is("<") && kind.map_or(is_of_std, NameKind::is_template) {
                index = self.scan_template_arguments(index)?;
                is_in_instance = true;
            } else if is_in_instance && kind == Some(NameKind::TypeTemplate) {
                // `numeric_limits<T>::is_signed` only shares its name with a template.
                kind = Some(NameKind::Value);
            }
            if !self.token(index).is("::") {
                return Some(ScannedName { end: index, kind });
            }
            index += 1;
            is_member = true;
        }
        None
    }

    /// The index after the `>` that closes the `<` at `open`, if one does before the statement ends.
    pub(super) fn scan_template_arguments(&self, open: usize) -> Option<usize> {
        let mut angles = 0;
        let mut brackets = 0;
        // The bound keeps a long chain of comparisons from taking quadratic time.
        for (index, token) in self.tokens.iter().enumerate().skip(open).take(MAX_NESTING) {
            brackets += token.nesting();
            match token.text.as_str() {
                ";" => return None,
                "<" if brackets == 0 => angles += 1,
                ">" | ">>" | ">>>" if brackets == 0 => angles -= token.text.len() as i32,
                _ => {}
            }
            if angles <= 0 {
                // What is left of a `>>` comes next.
                return Some(if angles == 0 { index + 1 } else { index });
            }
        }
        None
    }
}
