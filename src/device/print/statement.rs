//! Prints statements, each after its probe.

use super::spaces::settled;
use super::{Printed, Printer};
use crate::lang::tree::{Clause, Expr, ExprKind, FunctionId, SiteId, Stmt, StmtKind};

impl Printer<'_> {
    pub(super) fn body(&mut self, function: FunctionId) -> Printed<String> {
        self.infer(function)?;
        let function = &self.program.functions[function];
        let mut temporaries = Vec::new();
        function.walk_expressions(&mut |expr| {
            temporaries.extend(if let ExprKind::Temporary(id, _) = expr.kind {
                Some(id)
            } else {
                None
            })
        });
        temporaries.sort_unstable();
        temporaries.dedup();
        let mut text: String = temporaries
            .into_iter()
            .map(|id| {
                format!(
                    "    {};\n",
                    self.declaration(&settled(&self.variable_type(id)), &self.name(id))
                )
            })
            .collect();
        function
            .body
            .iter()
            .try_for_each(|statement| self.statement(statement, 1, &mut text))?;
        Ok(text)
    }

    fn probe(&self, site: Option<SiteId>) -> Option<String> {
        site.filter(|_| self.target.probes)
            .map(|site| format!("ws_probe(&ws->log, {site})"))
    }

    fn clause(&mut self, clause: Option<&Clause>) -> Printed<String> {
        let Some(clause) = clause else {
            return Ok(String::new());
        };
        Ok(self
            .probe(clause.site)
            .into_iter()
            .chain([self.expression(&clause.expr)?])
            .collect::<Vec<_>>()
            .join(", "))
    }

    fn braced(&mut self, statement: &Stmt, depth: usize) -> Printed<String> {
        let mut text = "{\n".to_string();
        match &statement.kind {
            StmtKind::Block(body) if statement.site.is_none() => body
                .iter()
                .try_for_each(|inner| self.statement(inner, depth + 1, &mut text))?,
            _ => self.statement(statement, depth + 1, &mut text)?,
        }
        Ok(text + &indent(depth) + "}")
    }

    fn statement(&mut self, statement: &Stmt, depth: usize, text: &mut String) -> Printed<()> {
        let mut line = |line: String| *text += &format!("{}{line}\n", indent(depth));
        if let Some(site) = statement.site {
            // So that the driver's errors name the user's lines.
            let span = self.program.sites[site as usize].span;
            line(format!(
                "#line {} {:?}",
                self.plan.sources.line(span),
                self.plan.sources.file(span.file).name
            ));
        }
        let probe = self
            .probe(statement.site)
            .map_or(String::new(), |probe| probe + "; ");
        let printed = match &statement.kind {
            StmtKind::Block(_) => self.braced(
                &Stmt {
                    site: None,
                    kind: statement.kind.clone(),
                },
                depth,
            )?,
            StmtKind::Declare(variables) => {
                let mut declare = |(id, value): &(usize, Option<Expr>)| {
                    let head =
                        self.declaration(&settled(&self.variable_type(*id)), &self.name(*id));
                    Ok(value
                        .as_ref()
                        .map(|value| self.initializer(value))
                        .transpose()?
                        .map_or(format!("{head};"), |value| format!("{head} = {value};")))
                };
                variables
                    .iter()
                    .map(&mut declare)
                    .collect::<Printed<Vec<_>>>()?
                    .join(" ")
            }
            StmtKind::Expr(expr) => self.expression(expr)? + ";",
            StmtKind::If(test, then, otherwise) => {
                let head = format!(
                    "if ({}) {}",
                    self.expression(test)?,
                    self.braced(then, depth)?
                );
                otherwise.iter().try_fold(head, |head, otherwise| {
                    Ok(format!("{head} else {}", self.braced(otherwise, depth)?))
                })?
            }
            StmtKind::Loop {
                condition,
                step,
                body,
                test_first: true,
            } => {
                format!(
                    "for (; {}; {}) {}",
                    self.clause(condition.as_ref())?,
                    self.clause(step.as_ref())?,
                    self.braced(body, depth)?
                )
            }
            StmtKind::Loop {
                condition, body, ..
            } => {
                format!(
                    "do {} while ({});",
                    self.braced(body, depth)?,
                    self.clause(condition.as_ref())?
                )
            }
            StmtKind::Switch(value, arms) => {
                let mut text = format!("switch ({}) {{\n", self.expression(value)?);
                for arm in arms {
                    let labels = arm
                        .values
                        .iter()
                        .map(|value| format!("case {}:", super::expression::literal(*value)))
                        .chain(arm.is_default.then(|| "default:".into()));
                    text += &format!(
                        "{}{};\n",
                        indent(depth),
                        labels.collect::<Vec<_>>().join(" ")
                    );
                    arm.body
                        .iter()
                        .try_for_each(|inner| self.statement(inner, depth + 1, &mut text))?;
                }
                text + &indent(depth) + "}"
            }
            StmtKind::Break => "break;".into(),
            StmtKind::Continue => "continue;".into(),
            StmtKind::Return(value) => format!(
                "return {};",
                value
                    .as_ref()
                    .map(|value| self.expression(value))
                    .transpose()?
                    .unwrap_or_default()
            ),
        };
        line(probe + &printed);
        Ok(())
    }
}

fn indent(depth: usize) -> String {
    "    ".repeat(depth.min(16))
}
