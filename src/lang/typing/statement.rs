//! Types statements, and numbers them as sites.

use std::collections::HashSet;
use std::mem;

use super::Typer;
use super::entity::Entity;
use super::error::{
    ConstantPurpose, TypeError, TypeResult, already_reported, syntax_error, unsupported,
};
use super::node::promote;
use crate::lang::builtins;
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::parse::ParseError;
use crate::lang::parse::syntax::{self, Decl, IfStatement, LoopStatement};
use crate::lang::prelude::LIBRARY_FILE;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::token::Name;
use crate::lang::translation::Translation;
use crate::lang::tree::{Arm, Clause, Expr, Site, SiteId, SiteKind, Stmt, StmtKind};
use crate::lang::types::Type;
use crate::lang::unsupported::Unsupported;
use crate::source::Span;

impl Typer {
    pub(super) fn statements(&mut self, syntax: &[syntax::Stmt]) -> Vec<Stmt> {
        let outer_labels = self.function.labels.len();
        for name in syntax.iter().flat_map(labels_of) {
            self.function.labels.push((name.clone(), self.label_count));
            self.label_count += 1;
        }
        let mut next_label = outer_labels;
        let mut body = Vec::new();
        for statement in syntax {
            for _ in labels_of(statement) {
                let (_, label) = self.function.labels[next_label];
                body.push(Stmt::without_site(StmtKind::Label(label)));
                next_label += 1;
            }
            body.push(self.statement(statement));
        }
        self.function.labels.truncate(outer_labels);
        body
    }

    /// A statement with an error is reported and left empty, so that the rest are still checked.
    fn statement(&mut self, syntax: &syntax::Stmt) -> Stmt {
        let typed = self.nested(syntax.span, |typer| typer.statement_kind(syntax));
        self.or_report(typed).unwrap_or_else(|| block(Vec::new()))
    }

    fn statement_kind(&mut self, syntax: &syntax::Stmt) -> TypeResult<Stmt> {
        use syntax::StmtKind::*;
        let span = syntax.span;
        match &syntax.kind {
            Block(body) => Ok(block(self.scoped(|typer| typer.statements(body)))),
            Declare(declarations) => self.declaration_statement(declarations, span),
            Expr(expr) => Ok(Stmt {
                site: self.new_site(SiteKind::Plain, span),
                kind: StmtKind::Expr(self.expression(expr)?),
            }),
            If(branch) if branch.is_constexpr => self.constexpr_if(branch),
            If(branch) => self.if_statement(branch),
            Loop(repetition) => Ok(self.loop_statement(repetition)),
            Switch(value, body) => Ok(Stmt {
                site: self.new_site(SiteKind::Switch, value.span),
                kind: self.scoped(|typer| typer.switch_statement(value, body))?,
            }),
            // A `switch` takes its own labels, so this one is in some inner statement.
            Case(_) => Err(unsupported(Unsupported::NestedCaseLabel, span)),
            // The block that holds the statement has taken its label.
            Labelled(_, statement) => Ok(self.statement(statement)),
            Goto(label) => self.goto_statement(label, span),
            Break => self.break_statement(span),
            Continue => self.continue_statement(span),
            Return(value) => Ok(Stmt {
                site: self.new_site(SiteKind::Return, span),
                kind: self.return_statement(value.as_ref(), span)?,
            }),
            Invalid { error, words } => Err(self.invalid_statement(error, words)),
        }
    }

    /// Numbers a statement, unless it is the library's.
    fn new_site(&mut self, kind: SiteKind, span: Span) -> Option<SiteId> {
        if span.file == LIBRARY_FILE || self.function.is_built_in {
            return None;
        }
        let id = self.next_site();
        let body = 0..0;
        self.program.sites.push(Site { span, kind, body });
        Some(id)
    }

    fn next_site(&self) -> SiteId {
        self.program.sites.len() as SiteId
    }

    /// Notes that a true condition at `site` leads into the sites from `first` to the latest.
    fn set_body(&mut self, site: SiteId, first: SiteId) {
        self.program.sites[site as usize].body = first..self.next_site();
    }

    /// The body of an `if` or a loop has a scope of its own, even without braces.
    fn substatement(&mut self, syntax: &syntax::Stmt) -> Box<Stmt> {
        Box::new(self.scoped(|typer| typer.statement(syntax)))
    }

    fn declaration_statement(&mut self, declarations: &[Decl], span: Span) -> TypeResult<Stmt> {
        let mut site = None;
        if declarations
            .iter()
            .any(|each| matches!(each, Decl::Variable(_)))
        {
            site = self.new_site(SiteKind::Plain, span);
        }
        let mut variables = Vec::new();
        for declaration in declarations {
            match declaration {
                Decl::Variable(variable) => match self.local_variable(variable) {
                    Ok(private) => variables.extend(private),
                    Err(error) => self.report(error),
                },
                Decl::StaticAssert(assertion) => self.static_assert(assertion)?,
                // The file's own declaration is found without this one, even if it comes later.
                Decl::Function(function) if function.is_prototype() => self.function.ordinal = None,
                Decl::Function(function) => {
                    return Err(TypeError::NestedFunction.at(function.name.span));
                }
                other => self.register(other, self.scope),
            }
        }
        let kind = StmtKind::Declare(variables);
        Ok(Stmt { site, kind })
    }

    /// Only the branch that is chosen is typed.
    fn constexpr_if(&mut self, syntax: &IfStatement) -> TypeResult<Stmt> {
        let condition = self.constant(&syntax.condition, ConstantPurpose::IfConstexpr)?;
        let mut body = Vec::new();
        if condition.is_true() {
            body.push(*self.substatement(&syntax.then));
        } else if let Some(otherwise) = &syntax.otherwise {
            body.push(*self.substatement(otherwise));
        }
        Ok(block(body))
    }

    fn if_statement(&mut self, syntax: &IfStatement) -> TypeResult<Stmt> {
        let site = self.new_site(SiteKind::If, syntax.condition.span);
        // The branches are checked even if the condition is wrong.
        let condition = self.condition(&syntax.condition);
        let condition = self.or_report(condition);
        let first_inside = self.next_site();
        let then = self.substatement(&syntax.then);
        if let Some(site) = site {
            self.set_body(site, first_inside);
        }
        let otherwise = syntax.otherwise.as_ref().map(|it| self.substatement(it));
        let kind = StmtKind::If(condition.ok_or_else(already_reported)?, then, otherwise);
        Ok(Stmt { site, kind })
    }

    fn loop_statement(&mut self, syntax: &LoopStatement) -> Stmt {
        let condition = self.clause(
            syntax.condition.as_ref(),
            SiteKind::LoopTest,
            Self::condition,
        );
        let step = self.clause(syntax.step.as_ref(), SiteKind::Plain, Self::expression);
        self.function.enclosing_loops += 1;
        let body = self.substatement(&syntax.body);
        self.function.enclosing_loops -= 1;
        // A true test leads on to the test itself again, so that is part of its body.
        if let Some(test) = condition.as_ref().and_then(|clause| clause.site) {
            self.set_body(test, test);
        }
        Stmt::without_site(StmtKind::Loop {
            condition,
            step,
            body,
            test_first: syntax.test_first,
        })
    }

    /// A loop's condition or step. One with an error is reported and left out.
    fn clause(
        &mut self,
        syntax: Option<&syntax::Expr>,
        kind: SiteKind,
        type_it: fn(&mut Self, &syntax::Expr) -> TypeResult<Expr>,
    ) -> Option<Clause> {
        let syntax = syntax?;
        let site = self.new_site(kind, syntax.span);
        let typed = type_it(self, syntax);
        let expr = self.or_report(typed)?;
        Some(Clause { site, expr })
    }

    fn switch_statement(
        &mut self,
        value: &syntax::Expr,
        body: &[syntax::Stmt],
    ) -> TypeResult<StmtKind> {
        let value = promote(self.value(value)?);
        let arms = match value.ty {
            Type::Scalar(scalar) if !scalar.is_float() => self.switch_arms(body, scalar)?,
            other => return Err(TypeError::SwitchNotInteger(other).at(value.span)),
        };
        Ok(StmtKind::Switch(value, arms))
    }

    /// Groups the body of a `switch` on a value of the type `scalar`. Labels that stand together share an arm.
    fn switch_arms(&mut self, body: &[syntax::Stmt], scalar: Scalar) -> TypeResult<Vec<Arm>> {
        let mut arms = Vec::new();
        let mut arm = Arm::default();
        let mut labels_seen = HashSet::new();
        for statement in body {
            let syntax::StmtKind::Case(label) = &statement.kind else {
                self.function.enclosing_switches += 1;
                arm.body.push(self.statement(statement));
                self.function.enclosing_switches -= 1;
                continue;
            };
            if !arm.body.is_empty() {
                arms.push(mem::take(&mut arm));
            }
            let label = self.case_value(label.as_ref(), scalar)?;
            if !labels_seen.insert(label) {
                self.report(TypeError::DuplicateCaseLabel.at(statement.span));
            }
            match label {
                Some(value) => arm.values.push(value),
                None => arm.is_default = true,
            }
        }
        if !body.is_empty() {
            arms.push(arm);
        }
        Ok(arms)
    }

    /// `None` for `default`.
    fn case_value(
        &mut self,
        label: Option<&syntax::Expr>,
        scalar: Scalar,
    ) -> TypeResult<Option<Value>> {
        let Some(label) = label else {
            return Ok(None);
        };
        let value = self.integer_constant(label, ConstantPurpose::CaseLabel)?;
        Ok(Some(Value::integer(scalar, value)))
    }

    fn goto_statement(&mut self, name: &Name, span: Span) -> TypeResult<Stmt> {
        let Some(&(_, label)) = self.function.labels.iter().rfind(|(each, _)| each == name) else {
            return Err(unsupported(Unsupported::GotoIntoBlock(name.clone()), span));
        };
        Ok(Stmt {
            site: self.new_site(SiteKind::Break, span),
            kind: StmtKind::Goto(label),
        })
    }

    fn break_statement(&mut self, span: Span) -> TypeResult<Stmt> {
        if self.function.enclosing_loops == 0 && self.function.enclosing_switches == 0 {
            return Err(TypeError::BreakOutsideLoop.at(span));
        }
        Ok(Stmt {
            site: self.new_site(SiteKind::Break, span),
            kind: StmtKind::Break,
        })
    }

    fn continue_statement(&mut self, span: Span) -> TypeResult<Stmt> {
        if self.function.enclosing_loops == 0 {
            return Err(TypeError::ContinueOutsideLoop.at(span));
        }
        Ok(Stmt {
            site: self.new_site(SiteKind::Continue, span),
            kind: StmtKind::Continue,
        })
    }

    /// The error for a statement that did not parse. The names that it may have declared cause no more errors.
    fn invalid_statement(
        &mut self,
        error: &Spanned<ParseError>,
        words: &[Name],
    ) -> Spanned<TypeError> {
        let dialect = self.program.dialect;
        for word in words {
            let is_known = !self.lookup_unqualified(self.scope, word).is_empty()
                || builtins::lookup(word, dialect).is_some()
                || Type::from_opencl_name(word).is_some();
            if !is_known {
                self.bind(self.scope, word, Entity::Poisoned);
            }
        }
        let Some(translation) = words
            .first()
            .and_then(|word| Translation::of(word, dialect))
        else {
            return syntax_error(error);
        };
        (error.clone()).map(|cause| TypeError::ForeignSyntax(cause, translation))
    }
}

/// The labels that stand before a statement.
fn labels_of(mut statement: &syntax::Stmt) -> Vec<&Name> {
    let mut labels = Vec::new();
    while let syntax::StmtKind::Labelled(label, inner) = &statement.kind {
        labels.push(label);
        statement = inner;
    }
    labels
}

fn block(body: Vec<Stmt>) -> Stmt {
    Stmt::without_site(StmtKind::Block(body))
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::lang::typing::testing::{cuda, errors_in};

    fn sites(body: &str) -> Vec<(SiteKind, Range<SiteId>)> {
        let program = cuda(&format!("__global__ void k(int n) {{ {body} }}")).program();
        let sites = program.sites.into_iter();
        sites.map(|site| (site.kind, site.body)).collect()
    }

    #[test]
    fn an_if_leads_into_its_then_branch_only() {
        let expected = [
            (SiteKind::If, 1..3),
            (SiteKind::Plain, 0..0),
            (SiteKind::Return, 0..0),
            (SiteKind::Plain, 0..0),
        ];
        assert_eq!(sites("if (n) { n++; return; } else n--;"), expected);
    }

    #[test]
    fn a_loops_test_leads_into_the_whole_loop() {
        let sites = sites("for (int i = 0; i < n; i++) continue;");
        assert_eq!(sites[1], (SiteKind::LoopTest, 1..4));
    }

    #[test]
    fn a_constexpr_if_types_only_the_chosen_branch() {
        assert_eq!(
            errors_in("", "if constexpr (1 > 2) 1 = 2; else *x = 1;"),
            []
        );
    }

    #[test]
    fn a_jump_needs_somewhere_to_go() {
        let body = "switch (*x) { case 1: break; default: continue; } break;";
        let expected = [TypeError::ContinueOutsideLoop, TypeError::BreakOutsideLoop];
        assert_eq!(errors_in("", body), expected);
    }

    #[test]
    fn labels_are_compared_after_conversion() {
        let body = "switch ((unsigned)*x) { case -1: case 0xFFFFFFFF: break; }";
        assert_eq!(errors_in("", body), [TypeError::DuplicateCaseLabel]);
    }

    #[test]
    fn a_statement_that_does_not_parse_causes_one_error() {
        let errors = errors_in("", "int n = ; *x = n;");
        assert!(matches!(errors[..], [TypeError::Syntax(_)]));
        let errors = errors_in("", "local int n;");
        assert!(matches!(errors[..], [TypeError::ForeignSyntax(..)]));
    }
}
