//! Types statements, and numbers them as sites.

use super::scope::Entity;
use super::{Typed, Typer};
use crate::lang::scalar::Value;
use crate::lang::syntax::{self, Decl};
use crate::lang::tree::{Arm, Clause, Site, SiteId, SiteKind, Stmt, StmtKind};
use crate::lang::types::Type;
use crate::lang::unsupported;
use crate::source::{Diagnostic, Span};

impl Typer {
    pub(super) fn statements(&mut self, syntax: &[syntax::Stmt]) -> Vec<Stmt> {
        syntax.iter().map(|each| self.statement(each)).collect()
    }

    /// A statement with an error is reported and left empty, so that the rest are still checked.
    fn statement(&mut self, syntax: &syntax::Stmt) -> Stmt {
        self.nested(syntax.span, |typer| typer.typed_statement(syntax))
            .unwrap_or_else(|error| {
                self.report(error);
                Stmt {
                    site: None,
                    kind: StmtKind::Block(Vec::new()),
                }
            })
    }

    fn site(&mut self, kind: SiteKind, span: Span) -> Option<SiteId> {
        (span.file != crate::lang::unit::LIBRARY_FILE).then(|| {
            self.program.sites.push(Site {
                span,
                kind,
                body: 0..0,
            });
            self.program.sites.len() as SiteId - 1
        })
    }

    /// Types the statement that `site` leads into when its condition holds.
    fn body_of(&mut self, site: Option<SiteId>, syntax: &syntax::Stmt) -> Box<Stmt> {
        let first = self.program.sites.len() as SiteId;
        let body = self.scoped(|typer| typer.statement(syntax));
        if let Some(site) = site {
            self.program.sites[site as usize].body = first..self.program.sites.len() as SiteId;
        }
        Box::new(body)
    }

    fn typed_statement(&mut self, syntax: &syntax::Stmt) -> Typed<Stmt> {
        use syntax::StmtKind::*;
        let span = syntax.span;
        let misplaced = |word: &str, place: &str| {
            Diagnostic::at(span, format!("`{word}` is outside any {place}"))
                .help("to leave the kernel, use `return`")
        };
        let (site, kind) = match &syntax.kind {
            Block(body) => (
                None,
                StmtKind::Block(self.scoped(|typer| typer.statements(body))),
            ),
            Declare(declarations) => return self.declarations(declarations, span),
            Expr(expr) => (
                self.site(SiteKind::Plain, span),
                StmtKind::Expr(self.expression(expr)?),
            ),
            If {
                constant: true,
                condition,
                then,
                otherwise,
            } => {
                let chosen = if self
                    .constant(condition, "the condition of `if constexpr`")?
                    .is_true()
                {
                    Some(then)
                } else {
                    otherwise.as_ref()
                };
                (
                    None,
                    StmtKind::Block(
                        chosen
                            .map(|chosen| *self.body_of(None, chosen))
                            .into_iter()
                            .collect(),
                    ),
                )
            }
            If {
                condition,
                then,
                otherwise,
                ..
            } => {
                let site = self.site(SiteKind::If, condition.span);
                let condition = self
                    .condition(condition)
                    .map_err(|error| self.report(error));
                let (then, otherwise) = (
                    self.body_of(site, then),
                    otherwise
                        .as_ref()
                        .map(|otherwise| self.body_of(None, otherwise)),
                );
                (
                    site,
                    StmtKind::If(
                        condition.map_err(|()| Diagnostic::silent())?,
                        then,
                        otherwise,
                    ),
                )
            }
            Loop {
                condition,
                step,
                body,
                test_first,
            } => (
                None,
                self.loop_statement(condition.as_ref(), step.as_ref(), body, *test_first),
            ),
            Switch(value, body) => (
                self.site(SiteKind::Switch, value.span),
                self.scoped(|typer| typer.switch(value, body))?,
            ),
            Case(_) => {
                return Err(unsupported::refuse(
                    span,
                    "a `case` that is not directly inside its `switch`",
                    "move the label out of the inner braces",
                ));
            }
            Break if self.frame.loops + self.frame.switches == 0 => {
                return Err(misplaced("break", "loop or `switch`"));
            }
            Continue if self.frame.loops == 0 => return Err(misplaced("continue", "loop")),
            Break => (self.site(SiteKind::Break, span), StmtKind::Break),
            Continue => (self.site(SiteKind::Continue, span), StmtKind::Continue),
            Return(value) => (
                self.site(SiteKind::Return, span),
                self.return_statement(value.as_ref(), span)?,
            ),
            Error(error, names) => {
                for name in names {
                    let is_builtin = crate::lang::builtins::lookup(name, self.program.dialect)
                        .is_some()
                        || Type::from_opencl_name(name).is_some();
                    if self.find(self.scope, name).is_empty() && !is_builtin {
                        self.bind(self.scope, name, Entity::Poisoned);
                    }
                }
                let foreign = names
                    .first()
                    .and_then(|word| super::suggest::translation(word, self.is_cuda()));
                return Err(foreign.map_or_else(
                    || error.clone(),
                    |help| Diagnostic {
                        help: vec![help],
                        ..error.clone()
                    },
                ));
            }
        };
        Ok(Stmt { site, kind })
    }

    fn declarations(&mut self, declarations: &[Decl], span: Span) -> Typed<Stmt> {
        let declares_variable = declarations
            .iter()
            .any(|declaration| matches!(declaration, Decl::Variable(_)));
        let site = declares_variable
            .then(|| self.site(SiteKind::Plain, span))
            .flatten();
        let mut variables = Vec::new();
        for declaration in declarations {
            match declaration {
                Decl::Variable(variable) => variables.extend(
                    self.local_variable(variable)
                        .map_err(|error| self.report(error))
                        .ok()
                        .flatten(),
                ),
                Decl::StaticAssert(condition, message) => self.static_assert(condition, message)?,
                Decl::Function(function) if function.body.is_some() => {
                    let error = Diagnostic::at(
                        function.path.span,
                        "a function cannot be defined inside another",
                    );
                    return Err(error.help("look for a missing `}` above it"));
                }
                Decl::Function(_) => {}
                other => self.register(other, self.scope),
            }
        }
        Ok(Stmt {
            site,
            kind: StmtKind::Declare(variables),
        })
    }

    fn loop_statement(
        &mut self,
        condition: Option<&syntax::Expr>,
        step: Option<&syntax::Expr>,
        body: &syntax::Stmt,
        test_first: bool,
    ) -> StmtKind {
        let condition = condition.and_then(|syntax| {
            let site = self.site(SiteKind::LoopTest, syntax.span);
            self.condition(syntax)
                .map_err(|error| self.report(error))
                .ok()
                .map(|expr| Clause { site, expr })
        });
        let step = step.and_then(|syntax| {
            let site = self.site(SiteKind::Plain, syntax.span);
            self.expression(syntax)
                .map_err(|error| self.report(error))
                .ok()
                .map(|expr| Clause { site, expr })
        });
        let test = condition.as_ref().and_then(|clause| clause.site);
        self.frame.loops += 1;
        let body = self.body_of(test, body);
        self.frame.loops -= 1;
        if let Some(test) = test {
            self.program.sites[test as usize].body.start = test;
        }
        StmtKind::Loop {
            condition,
            step,
            body,
            test_first,
        }
    }

    fn switch(&mut self, value: &syntax::Expr, body: &[syntax::Stmt]) -> Typed<StmtKind> {
        let value = self.value(value)?;
        let Some(scalar) = value
            .ty
            .scalar()
            .filter(|scalar| !scalar.is_float())
            .map(|scalar| scalar.promoted())
        else {
            return Err(Diagnostic::at(
                value.span,
                format!("`switch` needs an integer, not a `{}`", value.ty),
            )
            .help("cast it with `(int)`, or use `if`"));
        };
        let mut arms: Vec<Arm> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for statement in body {
            let is_label = matches!(statement.kind, syntax::StmtKind::Case(_));
            if arms
                .last()
                .is_none_or(|arm| is_label && !arm.body.is_empty())
            {
                arms.push(Arm::default());
            }
            let last = arms.len() - 1;
            let syntax::StmtKind::Case(label) = &statement.kind else {
                self.frame.switches += 1;
                arms[last].body.push(self.statement(statement));
                self.frame.switches -= 1;
                continue;
            };
            let label = label
                .as_ref()
                .map(|label| self.integer_constant(label, "a `case` label"))
                .transpose()?
                .map(|label| Value::integer(scalar, label));
            if !seen.insert(label) {
                self.report(
                    Diagnostic::at(statement.span, "this `switch` already has this label")
                        .help("give each `case` its own value"),
                );
            }
            arms[last].is_default |= label.is_none();
            arms[last].values.extend(label);
        }
        Ok(StmtKind::Switch(
            self.convert(value, &Type::Scalar(scalar))?,
            arms,
        ))
    }
}
