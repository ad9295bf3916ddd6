//! Structs, unions and enums, and the member functions that have no result type.

use std::rc::Rc;

use super::error::ParseResult;
use super::name::TemplateHint;
use super::name_table::NameKind;
use super::syntax::{
    CONSTRUCTOR, CONVERSION_FUNCTION, Decl, EnumDecl, Enumerator, FunctionDecl, QualifiedName,
    Specifiers, StructDecl, TemplateHead, TypeExpr, TypeKind, UnqualifiedName, anonymous_name, tag,
};
use super::{DeclContext, Parser};
use crate::lang::types::Qualifiers;
use crate::lang::unsupported::Unsupported;

impl Parser {
    /// class-specifier = ("struct" | "union" | "class") attribute-specifiers tag-name "final"? base-clause?
    ///                   ("{" members attribute-specifiers)?
    ///
    /// A definition is added to `output`.
    pub(super) fn class_specifier(
        &mut self,
        template: Option<TemplateHead>,
        output: &mut Vec<Decl>,
    ) -> ParseResult<TypeKind> {
        let is_union = self.advance().is("union");
        let mut specifiers = Specifiers::default();
        self.attribute_specifiers(&mut specifiers)?;
        let span = self.peek().span;
        let kind = match template {
            Some(_) => NameKind::TypeTemplate,
            None => NameKind::Type,
        };
        let name = self.tag_name(kind)?;
        let mut tagged = QualifiedName::plain(tag(&name.identifier), span);
        tagged.last.arguments = name.arguments.clone();
        self.eat_cpp("final");
        let bases = self.base_clause()?;
        if self.eat("{") {
            let members = self.members(DeclContext::Struct(&name.identifier))?;
            self.attribute_specifiers(&mut specifiers)?;
            output.push(Decl::Struct(Rc::new(StructDecl {
                name,
                template,
                is_union,
                is_variable: false,
                specifiers,
                bases,
                members,
            })));
        }
        Ok(TypeKind::Named(tagged))
    }

    /// tag-name = unqualified-name?
    ///
    /// One that is left out is made up.
    fn tag_name(&mut self, kind: NameKind) -> ParseResult<UnqualifiedName> {
        if !self.at_identifier() {
            self.anonymous_count += 1;
            return Ok(UnqualifiedName::plain(anonymous_name(self.anonymous_count)));
        }
        // In C++ a tag is a type's name too.
        if self.is_cpp {
            let name = self.peek().text.clone();
            let is_definition = self.ahead(1).is_any(&["{", ":"]);
            self.in_declaring_scope(kind, |parser| {
                if is_definition || parser.names.kind(&name).is_none() {
                    parser.names.declare(&name, kind);
                }
            });
        }
        self.unqualified_name(false, self.type_template_hint())
    }

    /// base-clause = ":" base-specifier,*
    fn base_clause(&mut self) -> ParseResult<Vec<TypeExpr>> {
        if !self.eat_cpp(":") {
            return Ok(Vec::new());
        }
        let mut bases = vec![self.base_specifier()?];
        while self.eat(",") {
            bases.push(self.base_specifier()?);
        }
        Ok(bases)
    }

    /// base-specifier = ("public" | "protected" | "private")? qualified-name
    fn base_specifier(&mut self) -> ParseResult<TypeExpr> {
        if self.peek().is_any(&["public", "protected", "private"]) {
            self.advance();
        }
        if self.is("virtual") {
            return Err(self.unsupported(Unsupported::VirtualInheritance));
        }
        let name = self.qualified_name(TemplateHint::Assumed)?;
        let span = name.span;
        Ok(TypeExpr::new(TypeKind::Named(name), span))
    }

    /// enum-specifier = "enum" ("class" | "struct")? tag-name (":" type-name)? ("{" enumerator,* "}")?
    ///
    /// A definition is added to `output`.
    pub(super) fn enum_specifier(&mut self, output: &mut Vec<Decl>) -> ParseResult<TypeKind> {
        self.expect("enum")?;
        let is_scoped = self.eat_cpp("class") || self.eat("struct");
        let span = self.peek().span;
        let name = self.tag_name(NameKind::Type)?.identifier;
        let tagged = QualifiedName::plain(tag(&name), span);
        let underlying = self.optional(":", Self::type_name)?;
        if self.eat("{") {
            let enumerators = self.list("}", Self::enumerator)?;
            output.push(Decl::Enum(Rc::new(EnumDecl {
                name,
                is_scoped,
                underlying,
                enumerators,
            })));
        }
        Ok(TypeKind::Named(tagged))
    }

    /// enumerator = identifier ("=" conditional-expression)?
    fn enumerator(&mut self) -> ParseResult<Enumerator> {
        let name = self.identifier()?;
        self.declare(&name, NameKind::Value);
        let value = self.optional("=", Self::conditional_expression)?;
        Ok(Enumerator { name, value })
    }

    /// member-declaration = modifiers (destructor | constructor | conversion-function) | simple-declaration
    /// constructor = qualified-name function
    /// conversion-function = "operator" type-name function
    ///
    /// A constructor may also be defined outside its struct, so any C++ declaration comes through here.
    pub(super) fn member_declaration(
        &mut self,
        context: DeclContext,
        template: Option<TemplateHead>,
        output: &mut Vec<Decl>,
    ) -> ParseResult<()> {
        let start = self.at;
        let mut specifiers = Specifiers::default();
        self.modifiers(&mut specifiers, &mut Qualifiers::default())?;
        if self.is("virtual") {
            return Err(self.unsupported(Unsupported::VirtualFunctions));
        }
        if self.is("~") {
            return self.skip_destructor(start, &specifiers);
        }
        let span = self.peek().span;
        let function = if self.starts_constructor(context) {
            let mut name = self.qualified_name(TemplateHint::Declared)?;
            name.last = UnqualifiedName::plain(CONSTRUCTOR);
            let result = TypeExpr::new(TypeKind::Void, span);
            self.function(name, result, specifiers, template)?
        } else if self.eat("operator") {
            let name = QualifiedName::plain(CONVERSION_FUNCTION, span);
            let result = self.type_name()?;
            self.function(name, result, specifiers, template)?
        } else {
            self.at = start;
            return self.simple_declaration(context, template, output);
        };
        if let Some(function) = self.special_member_ending(function)? {
            output.push(Decl::Function(Rc::new(function)));
        }
        Ok(())
    }

    /// Whether the next tokens are `S(` inside the struct `S`, or `S::S(` outside it.
    fn starts_constructor(&self, context: DeclContext) -> bool {
        if let DeclContext::Struct(name) = context {
            return self.is(name) && self.ahead(1).is("(");
        }
        self.scan_name(self.at).is_some_and(|name| {
            let is_qualified = name.end > self.at + 1;
            let repeats_itself = self.token(name.end - 1).text == self.peek().text;
            is_qualified && repeats_itself && self.token(name.end).is("(")
        })
    }

    /// special-member-ending = ("=" ("default" | "delete"))? ";"
    ///
    /// A function with a body has none. Gives `None` for a function that need not be declared.
    fn special_member_ending(
        &mut self,
        mut function: FunctionDecl,
    ) -> ParseResult<Option<FunctionDecl>> {
        if !function.is_prototype() {
            return Ok(Some(function));
        }
        let is_defaulted = self.eat("=") && self.advance().is("default");
        self.semicolon()?;
        if !is_defaulted {
            return Ok(Some(function));
        }
        // Any struct can be copied without a constructor, but other constructors would hide the default one.
        if !function.parameters.is_empty() {
            return Ok(None);
        }
        function.specifiers.is_device = true;
        function.is_defaulted = true;
        function.body = Some(Vec::new());
        Ok(Some(function))
    }

    /// Steps over a destructor, unless it has something to do on the device.
    fn skip_destructor(&mut self, start: usize, specifiers: &Specifiers) -> ParseResult<()> {
        self.skip_declaration(start);
        // It ends with `{ }` or `default ;`.
        let last_but_one = self.token(self.at.saturating_sub(2));
        let is_trivial = last_but_one.is_any(&["{", "default"]);
        if is_trivial || !specifiers.is_device {
            return Ok(());
        }
        self.at = start;
        Err(self.unsupported(Unsupported::Destructors))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::Dialect;
    use crate::lang::parse::tests::parse;

    fn member_names(members: &str) -> Vec<String> {
        let declarations = parse(Dialect::Cuda, &format!("struct S {{ {members} }};"));
        let [Decl::Struct(definition)] = &declarations[..] else {
            panic!("{declarations:?}");
        };
        let names = definition.members.iter().map(|member| match member {
            Decl::Function(function) => function.name.identifier().to_string(),
            Decl::Variable(field) => format!("field {}", field.name),
            Decl::Struct(inner) => inner.name.identifier.to_string(),
            Decl::Invalid(invalid) => format!("{:?}", invalid.error.cause),
            other => panic!("{other:?}"),
        });
        names.collect()
    }

    #[test]
    fn special_members_get_names_that_no_user_can_write() {
        let members = "S() : x(1) {} operator int() const; int operator[](int);";
        let expected = [CONSTRUCTOR, CONVERSION_FUNCTION, "operator[]"];
        assert_eq!(member_names(members), expected);
    }

    #[test]
    fn of_defaulted_constructors_only_the_default_one_is_kept() {
        let members = "S() = default; S(const S&) = default;";
        assert_eq!(member_names(members), [CONSTRUCTOR]);
    }

    #[test]
    fn a_destructor_is_refused_only_if_it_works_on_the_device() {
        assert!(member_names("__device__ ~S() {}").is_empty());
        assert!(member_names("~S() { free(p); }").is_empty());
        let refused = member_names("__device__ ~S() { n--; }");
        assert_eq!(refused, ["Unsupported(Destructors)"]);
    }

    #[test]
    fn an_anonymous_union_becomes_an_unnamed_field() {
        let expected = ["(unnamed 1)", "field "];
        assert_eq!(member_names("union { int i; float f; };"), expected);
    }
}
