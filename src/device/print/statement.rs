//! Prints statements, each after its probe.

use std::collections::BTreeSet;

use super::literal::number_literal;
use super::printer::Printer;
use super::refusal::PrintResult;
use crate::lang::tree::{
    Arm, Clause, Expr, ExprKind, Function, SiteId, Stmt, StmtKind, VariableId,
};

/// Deeper statements are indented no further, so that the text grows only in step with the source.
const MAX_INDENT: usize = 16;

fn indent(depth: usize) -> String {
    "    ".repeat(depth.min(MAX_INDENT))
}

fn temporaries_in(function: &Function) -> BTreeSet<VariableId> {
    let mut temporaries = BTreeSet::new();
    function.walk_expressions(&mut |expr| {
        if let ExprKind::Temporary(id, _) = expr.kind {
            temporaries.insert(id);
        }
    });
    temporaries
}

fn case_labels(arm: &Arm) -> String {
    let mut labels = Vec::new();
    for &value in &arm.values {
        labels.push(format!("case {}:", number_literal(value)));
    }
    if arm.is_default {
        labels.push("default:".into());
    }
    labels.join(" ")
}

impl Printer<'_> {
    /// The lines between a function's braces.
    pub(super) fn body(&mut self, function: &Function) -> PrintResult<String> {
        self.infer_spaces(function)?;
        let mut text = String::new();
        // C cannot declare a variable inside an expression, so the temporaries are declared first.
        for id in temporaries_in(function) {
            text += &format!("{}{};\n", indent(1), self.local_declaration(id));
        }
        text += &self.statements(&function.body, 1)?;
        Ok(text)
    }

    /// Whole lines, indented to `depth`.
    fn statements(&mut self, statements: &[Stmt], depth: usize) -> PrintResult<String> {
        let indent = indent(depth);
        let mut text = String::new();
        for statement in statements {
            if let Some(site) = statement.site {
                text += &format!("{indent}{}\n", self.line_directive(site));
            }
            text += &indent;
            if let Some(probe) = self.probe(statement.site) {
                text += &format!("{probe}; ");
            }
            text += &self.statement(&statement.kind, depth)?;
            text.push('\n');
        }
        Ok(text)
    }

    /// Makes the driver's errors name the user's file and line.
    fn line_directive(&self, site: SiteId) -> String {
        let sources = self.sources;
        let span = self.program.sites[site as usize].span;
        let file = &sources.file(span.file).name;
        format!("#line {} {file:?}", sources.line(span))
    }

    fn probe(&self, site: Option<SiteId>) -> Option<String> {
        let site = site?;
        self.target
            .probes
            .then(|| format!("ws_probe(&ws->log, {site})"))
    }

    /// One statement, with no indent before it and no line break after it.
    fn statement(&mut self, kind: &StmtKind, depth: usize) -> PrintResult<String> {
        match kind {
            StmtKind::Block(body) => self.block(body, depth),
            StmtKind::Declare(variables) => self.declaration_statement(variables),
            StmtKind::Expr(expr) => Ok(self.expression(expr)? + ";"),
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.expression(condition)?;
                let mut text = format!("if ({condition}) {}", self.braced(then, depth)?);
                if let Some(otherwise) = otherwise {
                    text += &format!(" else {}", self.braced(otherwise, depth)?);
                }
                Ok(text)
            }
            StmtKind::Loop {
                condition,
                step,
                body,
                test_first: true,
            } => {
                let condition = self.clause(condition.as_ref())?;
                let step = self.clause(step.as_ref())?;
                let body = self.braced(body, depth)?;
                Ok(format!("for (; {condition}; {step}) {body}"))
            }
            StmtKind::Loop {
                condition, body, ..
            } => {
                let body = self.braced(body, depth)?;
                let condition = self.clause(condition.as_ref())?;
                Ok(format!("do {body} while ({condition});"))
            }
            StmtKind::Switch(value, arms) => self.switch(value, arms, depth),
            StmtKind::Label(label) => Ok(format!("ws_label_{label}:;")),
            StmtKind::Goto(label) => Ok(format!("goto ws_label_{label};")),
            StmtKind::Break => Ok("break;".into()),
            StmtKind::Continue => Ok("continue;".into()),
            StmtKind::Return(Some(value)) => Ok(format!("return {};", self.expression(value)?)),
            StmtKind::Return(None) => Ok("return ;".into()),
        }
    }

    fn block(&mut self, body: &[Stmt], depth: usize) -> PrintResult<String> {
        let body = self.statements(body, depth + 1)?;
        Ok(format!("{{\n{body}{}}}", indent(depth)))
    }

    /// The body of a branch or loop. It always gets braces, since a probe makes two statements of one.
    fn braced(&mut self, statement: &Stmt, depth: usize) -> PrintResult<String> {
        match &statement.kind {
            StmtKind::Block(body) if statement.site.is_none() => self.block(body, depth),
            _ => self.block(std::slice::from_ref(statement), depth),
        }
    }

    fn declaration_statement(
        &mut self,
        variables: &[(VariableId, Option<Expr>)],
    ) -> PrintResult<String> {
        let mut declarations = Vec::new();
        for (id, value) in variables {
            let mut declaration = self.local_declaration(*id);
            if let Some(value) = value {
                declaration += &format!(" = {}", self.initializer(value)?);
            }
            declarations.push(declaration + ";");
        }
        Ok(declarations.join(" "))
    }

    /// A loop's condition or step. It must stay an expression, so a comma joins it to its probe.
    fn clause(&mut self, clause: Option<&Clause>) -> PrintResult<String> {
        let Some(clause) = clause else {
            return Ok(String::new());
        };
        let expression = self.expression(&clause.expr)?;
        match self.probe(clause.site) {
            Some(probe) => Ok(format!("{probe}, {expression}")),
            None => Ok(expression),
        }
    }

    fn switch(&mut self, value: &Expr, arms: &[Arm], depth: usize) -> PrintResult<String> {
        let indent = indent(depth);
        let mut text = format!("switch ({}) {{\n", self.expression(value)?);
        for arm in arms {
            // C allows no declaration straight after a label, so an empty statement comes between.
            text += &format!("{indent}{};\n", case_labels(arm));
            text += &self.statements(&arm.body, depth + 1)?;
        }
        Ok(format!("{text}{indent}}}"))
    }
}
