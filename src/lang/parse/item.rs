//! The items of a file, namespace or struct. One that does not parse is stepped over, which is how host code is skipped.

use std::rc::Rc;

use super::{Class, Parsed, Parser};
use crate::lang::literal;
use crate::lang::syntax::*;
use crate::lang::token::{Kind, Name, Token, closing};
use crate::lang::types::Qualifiers;
use crate::source::Diagnostic;

pub enum Context {
    File,
    Namespace,
    Struct(Name),
    Block,
}

impl Parser {
    pub(super) fn items(&mut self, context: &Context) -> Vec<Decl> {
        let mut items = Vec::new();
        while !self.at_end() && (matches!(context, Context::File) || !self.is("}")) {
            let start = self.at;
            if let Err(error) = self.nested(|parser| parser.item(context, &mut items)) {
                self.at = self.end_of_item(start);
                items.push(Decl::Broken(Rc::new(self.broken(start, error))));
            }
        }
        items
    }

    /// members = item* "}"
    pub(super) fn members_of(&mut self, context: &Context) -> Parsed<Vec<Decl>> {
        self.scoped(|parser| {
            let members = parser.items(context);
            let names = parser.scopes.last().cloned().unwrap_or_default();
            // A field must not hide a type or template of another struct.
            parser.members.extend(
                names
                    .into_iter()
                    .filter(|(_, class)| *class != Class::Value),
            );
            parser.expect("}").map(|()| members)
        })
    }

    /// item = namespace | linkage | using | static-assert | template? (special-member | declaration)
    pub(super) fn item(&mut self, context: &Context, output: &mut Vec<Decl>) -> Parsed<()> {
        match self.peek().text.as_str() {
            ";" => self.at += 1,
            "}" => {
                return Err(Diagnostic::at(self.peek().span, "this `}` closes nothing")
                    .help("look above for a missing `{` or an extra `}`"));
            }
            "static_assert" | "_Static_assert" => output.push(self.static_assert()?),
            _ if !self.cpp => self.declaration(context, None, output)?,
            "public" | "private" | "protected" if self.ahead(1).is(":") => self.at += 2,
            "virtual" => return self.refuse("virtual functions", "call a plain method"),
            "inline" if self.ahead(1).is("namespace") => self.at += 1,
            "namespace" => output.push(self.namespace()?),
            "using" => output.push(self.using(None)?),
            "extern" if self.ahead(1).kind == Kind::String => {
                self.at += 2;
                if self.eat("{") {
                    output.extend(self.items(&Context::Namespace));
                    self.expect("}")?;
                }
            }
            "template" => self.scoped(|parser| parser.template(context, output))?,
            _ => self.member_or_declaration(context, None, output)?,
        }
        Ok(())
    }

    /// template = "template" "<" template-parameter,* ">" (struct-type ";" | using | declaration)
    fn template(&mut self, context: &Context, output: &mut Vec<Decl>) -> Parsed<()> {
        self.advance();
        if !self.eat("<") {
            // An explicit instantiation asks for nothing that a use would not.
            self.at = self.end_of_item(self.at);
            return Ok(());
        }
        let template = Some(self.list(">", Self::template_parameter)?.into());
        match self.peek().text.as_str() {
            "struct" | "class" | "union" => self
                .struct_type(template, output)
                .and_then(|_| self.semicolon(false)),
            "using" => self.using(template).map(|alias| output.push(alias)),
            _ => self.member_or_declaration(context, template, output),
        }
    }

    /// template-parameter = ("typename" | "class" | specifiers) name? ("=" template-argument)?
    fn template_parameter(&mut self) -> Parsed<TemplateParameter> {
        let is_type = (self.is("typename") || self.is("class"))
            && !self.ahead(2).is("::")
            && !self.ahead(2).is("<");
        self.at += usize::from(is_type);
        let value_type = (!is_type)
            .then(|| self.specifiers(&mut Specifiers::default(), &mut Vec::new()))
            .transpose()?;
        if self.is("...") {
            return self.refuse(
                "variadic templates",
                "write an overload for each number of arguments",
            );
        }
        let name = if self.is_name(self.at) {
            self.advance().text
        } else {
            Name::default()
        };
        self.declare(&name, if is_type { Class::Type } else { Class::Value });
        Ok(TemplateParameter {
            name,
            value_type,
            default: self
                .eat("=")
                .then(|| self.template_argument())
                .transpose()?,
        })
    }

    /// special-member = modifiers ((path "::")? "~"? struct-name | "operator" type-name) function
    fn member_or_declaration(
        &mut self,
        context: &Context,
        template: Template,
        output: &mut Vec<Decl>,
    ) -> Parsed<()> {
        let start = self.at;
        let mut specifiers = Specifiers::default();
        self.modifiers(&mut specifiers, &mut Qualifiers::default())?;
        let span = self.peek().span;
        let is_constructor = match (context, self.scan_path(self.at)) {
            (Context::Struct(name), _) => self.is(name) && self.ahead(1).is("("),
            (_, Some((end, _))) => {
                end > self.at + 1
                    && self.token(end).is("(")
                    && self.token(end - 1).is(&self.peek().text)
            }
            _ => false,
        };
        let (path, result) = if self.is("~") {
            self.at = self.end_of_item(start);
            let is_empty = ["{", "default"]
                .iter()
                .any(|text| self.token(self.at.saturating_sub(2)).is(text));
            self.at = if is_empty || !specifiers.device {
                return Ok(());
            } else {
                start
            };
            return self.refuse("destructors", "call a method at the end of the scope");
        } else if is_constructor {
            let path = self.path(false)?;
            (
                Path {
                    last: Segment {
                        name: CONSTRUCTOR.into(),
                        arguments: None,
                    },
                    ..path
                },
                TypeExpr::new(TypeKind::Void, span),
            )
        } else if self.eat("operator") {
            (Path::plain(CONVERSION, span), self.type_name()?)
        } else {
            self.at = start;
            return self.declaration(context, template, output);
        };
        let mut function = self.function(path, result, specifiers, template)?;
        if function.body.is_none() {
            let defaulted = self.eat("=") && self.advance().is("default");
            self.semicolon(false)?;
            if defaulted {
                // What a struct does by default needs no constructor, unless others would hide it.
                function.specifiers.device = true;
                function.body = if function.parameters.is_empty() {
                    Some(Vec::new())
                } else {
                    return Ok(());
                };
            }
        }
        output.push(Decl::Function(Rc::new(function)));
        Ok(())
    }

    /// namespace = "namespace" (name "=" path ";" | path? "{" members)
    fn namespace(&mut self) -> Parsed<Decl> {
        self.advance();
        let mut names = Vec::new();
        while self.is_name(self.at) {
            names.push(self.advance().text);
            self.declare(&names[names.len() - 1], Class::Namespace);
            self.eat("::");
        }
        if let ([name], true) = (&names[..], self.eat("=")) {
            let alias = Decl::NamespaceAlias(name.clone(), self.path(false)?);
            return self.semicolon(false).map(|()| alias);
        }
        self.expect("{")?;
        let members = self.members_of(&Context::Namespace)?;
        let innermost = Decl::Namespace(names.pop().unwrap_or_default(), members.into());
        Ok(names
            .into_iter()
            .rev()
            .take(64)
            .fold(innermost, |inner, name| {
                Decl::Namespace(name, [inner].into())
            }))
    }

    /// using = "using" ("namespace" path | name "=" type-name | path) ";"
    fn using(&mut self, template: Template) -> Parsed<Decl> {
        self.advance();
        let using = if self.eat("namespace") {
            Decl::UsingNamespace(self.path(false)?)
        } else if self.ahead(1).is("=") {
            let name = self.name()?.text;
            self.advance();
            let outer = template.is_some().then(|| self.scopes.pop()).flatten();
            self.declare(
                &name,
                if template.is_some() {
                    Class::TypeTemplate
                } else {
                    Class::Type
                },
            );
            self.scopes.extend(outer);
            Decl::Alias(Rc::new(Alias {
                name,
                template,
                ty: self.type_name()?,
            }))
        } else {
            Decl::Using(self.path(false)?)
        };
        self.semicolon(false).map(|()| using)
    }

    /// static-assert = "static_assert" "(" conditional ("," string+)? ")" ";"
    fn static_assert(&mut self) -> Parsed<Decl> {
        self.advance();
        self.expect("(")?;
        let condition = self.conditional()?;
        self.eat(",");
        let mut message = Vec::new();
        while self.peek().kind == Kind::String {
            message.extend(literal::string(&self.advance()));
        }
        self.expect(")")?;
        self.semicolon(false)?;
        Ok(Decl::StaticAssert(
            Rc::new(condition),
            String::from_utf8_lossy(&message).into(),
        ))
    }

    /// Finds, by brackets alone, the end of the item that starts at `start`.
    fn end_of_item(&self, start: usize) -> usize {
        let mut index = start;
        let mut has_parentheses = false;
        loop {
            let token = self.token(index);
            let starts_another = matches!(
                token.text.as_str(),
                "__global__" | "__kernel" | "__device__" | "template"
            );
            match token.text.as_str() {
                _ if token.kind == Kind::End => return index,
                _ if starts_another
                    && token.starts_line
                    && index > start
                    && index >= self.at
                    && has_parentheses =>
                {
                    return index;
                }
                "}" => return index.max(start + 1),
                ";" => return index + 1,
                "{" => {
                    let Some(close) = closing(&self.tokens, index) else {
                        return self.tokens.len() - 1;
                    };
                    index = close;
                    let next = self.token(close + 1);
                    if has_parentheses
                        && !(next.is(";") || next.is(",") || next.is("{") || next.is(")"))
                    {
                        return close + 1;
                    }
                }
                "(" => has_parentheses = true,
                _ => {}
            }
            index += 1;
        }
    }

    fn broken(&self, start: usize, error: Diagnostic) -> Broken {
        let mut depth = 0;
        let outermost: Vec<&Token> = (self.tokens[start..self.at].iter())
            .filter(|token| {
                depth += token.nesting();
                depth - token.nesting().max(0) == 0
            })
            .collect();
        let names = outermost
            .windows(2)
            .filter(|pair| pair[0].is_word() && !self.is_keyword(&pair[0].text));
        let names = names.filter(|pair| {
            matches!(
                pair[1].text.as_str(),
                "(" | "{" | ";" | "=" | "[" | ":" | ","
            )
        });
        let after_kernel = outermost.iter().position(|token| {
            matches!(token.text.as_str(), "__global__" | "__kernel" | "kernel")
                && self.is_keyword(&token.text)
        });
        let kernel = after_kernel.and_then(|at| {
            let call = outermost[at..].windows(2).find(|pair| {
                pair[0].is_word() && !self.is_keyword(&pair[0].text) && pair[1].is("(")
            });
            call.map(|pair| pair[0].text.clone())
        });
        let mut names: Vec<Name> = names.map(|pair| pair[0].text.clone()).collect();
        if let Some(pointer) = self.tokens[start..self.at]
            .windows(4)
            .find(|t| t[0].is("(") && t[1].is("*") && t[3].is(")"))
        {
            names.push(pointer[2].text.clone());
        }
        let is_method = outermost
            .windows(2)
            .any(|pair| pair[1].is("(") && !pair[0].is(")"))
            && !error.message.contains("warpscope does not");
        let is_field = !is_method
            && !outermost.first().is_some_and(|first| {
                matches!(
                    first.text.as_str(),
                    "friend" | "using" | "typedef" | "static" | "template"
                )
            });
        Broken {
            names,
            kernel,
            is_field,
            error,
        }
    }
}
