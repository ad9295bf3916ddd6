//! Works out at which statements each variable is in scope, so that a view can show its value there.

use std::ops::Range;

use crate::lang::tree::{Function, Program, Stmt, StmtKind, VariableId};
use crate::sim;
use crate::trace::{Number, Variable};

/// Numbered as in the program. Only the user's scalars can be shown: the others have no name and no scope.
pub fn variables(program: &Program) -> Vec<Variable> {
    let mut variables = Vec::new();
    for variable in &program.variables {
        variables.push(Variable {
            name: String::new(),
            number: variable.ty.scalar().map_or(Number::Unsigned, sim::number),
            scope: 0..0,
        });
    }
    let users_functions = program.functions.iter().filter(|each| !each.built_in);
    for (id, scope) in users_functions.flat_map(scopes_in) {
        let declared = &program.variables[id];
        if declared.ty.scalar().is_some() {
            variables[id].name = declared.name.to_string();
            variables[id].scope = scope;
        }
    }
    variables
}

/// Each parameter and local variable of a function, with the sites at which it is in scope.
fn scopes_in(function: &Function) -> Vec<(VariableId, Range<u32>)> {
    let mut scopes = Vec::new();
    for &parameter in &function.parameters {
        scopes.push((parameter, sites_in(&function.body)));
    }
    for block in blocks_in(function) {
        let sites = sites_in(block);
        for statement in block {
            let StmtKind::Declare(declared) = &statement.kind else {
                continue;
            };
            // A variable has its value from the statement after its declaration.
            let start = statement.site.map_or(sites.start, |site| site + 1);
            scopes.extend(declared.iter().map(|(id, _)| (*id, start..sites.end)));
        }
    }
    scopes
}

/// Every list of statements in a function that a declaration can belong to.
fn blocks_in(function: &Function) -> Vec<&[Stmt]> {
    let mut blocks = vec![&function.body[..]];
    function.walk_statements(&mut |statement| match &statement.kind {
        StmtKind::Block(body) => blocks.push(body),
        StmtKind::Switch(_, arms) => blocks.extend(arms.iter().map(|arm| &arm.body[..])),
        _ => {}
    });
    blocks
}

/// Sites are numbered in the order of the source, so those of a block are one range.
fn sites_in(block: &[Stmt]) -> Range<u32> {
    let mut sites = Vec::new();
    let mut visit = |statement: &Stmt| {
        sites.extend(statement.site);
        if let StmtKind::Loop {
            condition, step, ..
        } = &statement.kind
        {
            let clauses = condition.iter().chain(step);
            sites.extend(clauses.filter_map(|clause| clause.site));
        }
    };
    for statement in block {
        statement.walk(&mut visit);
    }
    match (sites.iter().min(), sites.iter().max()) {
        (Some(&first), Some(&last)) => first..last + 1,
        _ => 0..0,
    }
}
