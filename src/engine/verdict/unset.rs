//! `uninitialized`, from the code alone: a variable that is read before anything can have set it.
//!
//! A run reports an undefined value only where it has an effect, and its data may never lead there.

use std::collections::BTreeSet;
use std::slice;

use crate::lang::tree::{Expr, ExprKind, Function, Program, Stmt, StmtKind, VariableId};
use crate::lang::types::{Space, Type};
use crate::launch::Plan;
use crate::source::Span;
use crate::trace::{Finding, Kind, Label, Severity};

/// The first mention of a variable, which reads it.
struct FirstRead<'a> {
    span: Span,
    /// Its statement and those after it in the same block, which cannot run before it.
    from_there: &'a [Stmt],
}

/// `reached` says for each site whether some launch came to it.
pub fn find_unset_reads(plan: &Plan, reached: &[bool], known: &[Finding]) -> Vec<Finding> {
    let program = &*plan.program;
    let mut functions = BTreeSet::new();
    for launch in &plan.launches {
        functions.insert(launch.kernel);
        program.walk_reachable(launch.kernel, &mut |expr| {
            if let ExprKind::Call(callee, _) = expr.kind {
                functions.insert(callee);
            }
        });
    }
    let mut findings = Vec::new();
    for function in functions.into_iter().map(|id| &program.functions[id]) {
        // A run of every statement has shown whatever effect the value has.
        let mut was_all_reached = true;
        function.walk_statements(&mut |statement| {
            was_all_reached &= statement.site.is_none_or(|site| reached[site as usize]);
        });
        if function.built_in || was_all_reached {
            continue;
        }
        for (id, read) in unset_reads(program, function) {
            if !known.iter().any(|each| is_about(plan, each, id)) {
                findings.push(to_finding(plan, id, read));
            }
        }
    }
    findings
}

/// Whether a finding is of a variable that the kernel reads unset in any launch that comes to the read.
pub fn is_certainly_unset(plan: &Plan, finding: &Finding) -> bool {
    let program = &*plan.program;
    let kernel = &program.functions[plan.launches[0].kernel];
    if finding.kind != Kind::Uninitialized || finding.cell.is_some() {
        return false;
    }
    let reads = unset_reads(program, kernel);
    reads.iter().any(|&(id, _)| is_about(plan, finding, id))
}

/// A finding of an undefined variable has the line that declares it.
fn is_about(plan: &Plan, finding: &Finding, id: VariableId) -> bool {
    let line = plan.sources.line(plan.program.variables[id].span);
    finding.kind == Kind::Uninitialized && finding.lines.contains(&line)
}

fn to_finding(plan: &Plan, id: VariableId, read: Span) -> Finding {
    let variable = &plan.program.variables[id];
    let message = format!(
        "`{}` is read before anything gives it a value",
        variable.name
    );
    let fix = "give it a value where it is declared";
    let mut finding = Finding::new(Kind::Uninitialized, Severity::Warning, message, fix);
    finding.add_label(Label::new(
        &plan.sources,
        variable.span,
        "it starts with no value".into(),
    ));
    finding.add_label(Label::new(&plan.sources, read, "read here".into()));
    finding
        .notes
        .push("this is from the code alone: no launch came to where it matters".into());
    finding
}

fn unset_reads(program: &Program, function: &Function) -> Vec<(VariableId, Span)> {
    let mut blocks = vec![&function.body[..]];
    let mut has_goto = false;
    function.walk_statements(&mut |statement| match &statement.kind {
        StmtKind::Block(body) => blocks.push(body),
        StmtKind::Goto(_) => has_goto = true,
        _ => {}
    });
    if has_goto {
        return Vec::new();
    }
    let mut reads = Vec::new();
    for block in blocks {
        for (index, statement) in block.iter().enumerate() {
            let StmtKind::Declare(variables) = &statement.kind else {
                continue;
            };
            for &(id, _) in variables.iter().filter(|(_, value)| value.is_none()) {
                if let Some(read) = first_read(&block[index..], id)
                    && is_set_only_by_name(program, function, id)
                {
                    reads.push((id, read.span));
                }
            }
        }
    }
    reads
}

/// Whether it is a number or a pointer that neither a pointer nor a lambda can reach.
fn is_set_only_by_name(program: &Program, function: &Function, id: VariableId) -> bool {
    let variable = &program.variables[id];
    let is_simple = variable.ty.scalar().is_some() || variable.ty.pointee().is_some();
    let mut is_lent = false;
    function.walk_expressions(&mut |expr| {
        is_lent |= match &expr.kind {
            ExprKind::AddressOf(object) => {
                mentions(object, id) && !matches!(object.kind, ExprKind::Deref(_))
            }
            ExprKind::Call(callee, _) => program.borrowed_variables(*callee).contains(&id),
            _ => false,
        };
    });
    is_simple && variable.space == Space::Private && !variable.name.is_empty() && !is_lent
}

fn first_read(statements: &[Stmt], id: VariableId) -> Option<FirstRead<'_>> {
    let has_mention =
        |statement: &Stmt| count(slice::from_ref(statement), |expr| is_variable(expr, id)) > 0;
    let index = statements.iter().position(has_mention)?;
    let from_there = &statements[index..];
    let statement = &from_there[0];
    let mut expressions = evaluated_first(statement, id).into_iter();
    if let Some(expr) = expressions.find(|expr| mentions(expr, id)) {
        let span = certain_read(expr, id)?;
        return Some(FirstRead { span, from_there });
    }
    match &statement.kind {
        StmtKind::Block(body) => first_read(body, id),
        StmtKind::If(_, then, _) if has_mention(then) => first_read(slice::from_ref(then), id),
        StmtKind::If(_, _, Some(otherwise)) => first_read(slice::from_ref(otherwise), id),
        StmtKind::Loop { body, .. } => {
            let read = first_read(slice::from_ref(body), id)?;
            // An earlier lap may have set it, and skipped the read.
            let is_write = |expr: &Expr| assigns_to(expr, id);
            let writes = count(slice::from_ref(statement), is_write);
            (writes == count(read.from_there, is_write)).then_some(read)
        }
        _ => None,
    }
}

/// What a statement works out before any statement inside it, but for a mere copy of the variable.
fn evaluated_first(statement: &Stmt, id: VariableId) -> Vec<&Expr> {
    match &statement.kind {
        StmtKind::Loop {
            condition: Some(condition),
            test_first: true,
            ..
        } => vec![&condition.expr],
        StmtKind::Loop { .. } => Vec::new(),
        StmtKind::Declare(_) => {
            let mut values = statement.expressions();
            values.retain(|value| !is_variable(value, id));
            values
        }
        _ => statement.expressions(),
    }
}

fn assigns_to(expr: &Expr, id: VariableId) -> bool {
    let ExprKind::Assign(target, _) = &expr.kind else {
        return false;
    };
    mentions(target, id) && !matches!(target.kind, ExprKind::Deref(_))
}

/// Where `expr` reads the variable, if it always does and does so before it writes it.
fn certain_read(expr: &Expr, id: VariableId) -> Option<Span> {
    match &expr.kind {
        ExprKind::Variable(own) => (*own == id).then_some(expr.span),
        // Copying it to another variable does no harm, as in `previous = i` on the first lap.
        ExprKind::Assign(target, value)
            if target.root_variable().is_some() && is_variable(value, id) =>
        {
            None
        }
        ExprKind::Assign(_, value) if mentions(value, id) => certain_read(value, id),
        ExprKind::Assign(target, _) if target.root_variable().is_some() => None,
        ExprKind::Conditional(test, ..) => certain_read(test, id).filter(|_| expr.place.is_none()),
        ExprKind::Convert(_) if expr.ty == Type::Void => None,
        _ => {
            let operand = expr
                .children()
                .into_iter()
                .find(|operand| mentions(operand, id))?;
            certain_read(operand, id)
        }
    }
}

fn is_variable(expr: &Expr, id: VariableId) -> bool {
    matches!(expr.kind, ExprKind::Variable(own) if own == id)
}

fn mentions(expr: &Expr, id: VariableId) -> bool {
    let mut is_mentioned = false;
    expr.walk(&mut |inner| is_mentioned |= is_variable(inner, id));
    is_mentioned
}

/// How many expressions anywhere in `statements` pass `test`.
fn count(statements: &[Stmt], test: impl Fn(&Expr) -> bool) -> usize {
    let mut passing = 0;
    for statement in statements {
        statement.walk(&mut |inner| {
            for expr in inner.expressions() {
                expr.walk(&mut |expr| passing += usize::from(test(expr)));
            }
        });
    }
    passing
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::plan;

    fn is_found(body: &str) -> bool {
        let plan = plan(&format!(
            "__device__ void set(int& v) {{ v = 1; }}
            __global__ void k(int* x, int n) {{ int v; {body} }}"
        ));
        let kernel = &plan.program.functions[plan.launches[0].kernel];
        !unset_reads(&plan.program, kernel).is_empty()
    }

    #[test]
    fn a_read_that_no_write_can_come_before_is_found() {
        for body in [
            "if (n == 77) x[v] = 1;",
            "v = v + 1;",
            "while (v < n) v++;",
            "for (int i = 0; i < n; i++) if (x[i]) { if (x[i] > v) v = x[i]; }",
        ] {
            assert!(is_found(body), "{body}");
        }
    }

    #[test]
    fn a_variable_that_may_have_been_set_is_left_to_the_run() {
        for body in [
            "if (n) v = 1; *x = v;",
            "for (int i = 0; i < n; i++) { if (i) x[i] = v; v = i; }",
            "for (int i = 0; i < n; i++) v = i ? v + 1 : 0;",
            "for (int i = 0; i < n; i += v) v = 2;",
            "set(v); *x = v;",
            "auto fill = [&] { v = 1; }; fill(); *x = v;",
            "(void)v;",
            "for (int i = 0, old; i < n; i++) { old = v; v = i; if (i) x[old] = 1; }",
        ] {
            assert!(!is_found(body), "{body}");
        }
    }
}
