//! Makes the parts of a trace that come from the source, whichever side then runs it.

use std::ops::Range;

use crate::check::LegacyWarpCalls;
use crate::lang::builtins::Intrinsic;
use crate::lang::scalar::Scalar;
use crate::lang::tree::{self, Expr, ExprKind, Stmt, StmtKind};
use crate::launch::Plan;
use crate::trace::{Launch, Number, Origin, Preview, Site, SiteKind, SourceFile, Trace, Variable};

const PREVIEWED: usize = 64;

/// A trace with no launches yet.
pub fn empty_trace(job: &super::Job, plan: &Plan, origin: Origin) -> Trace {
    let (program, sources) = (&plan.program, &plan.sources);
    let mut files = vec![0];
    let site = |site: &tree::Site| {
        if !files.contains(&site.span.file) {
            files.push(site.span.file);
        }
        let kind = match site.kind {
            tree::SiteKind::Plain => SiteKind::Plain,
            tree::SiteKind::If => SiteKind::If,
            tree::SiteKind::LoopTest => SiteKind::LoopTest,
            tree::SiteKind::Switch => SiteKind::Switch,
            tree::SiteKind::Break => SiteKind::Break,
            tree::SiteKind::Continue => SiteKind::Continue,
            tree::SiteKind::Return => SiteKind::Return,
        };
        let file = files
            .iter()
            .position(|&file| file == site.span.file)
            .unwrap_or(0) as u32;
        Site {
            file,
            line: sources.line(site.span),
            column: sources.column(site.span),
            kind,
            text: sources.quote(site.span).chars().take(200).collect(),
            body: site.body.clone(),
            is_barrier: false,
        }
    };
    let mut sites: Vec<Site> = program.sites.iter().map(site).collect();
    let is_barrier = |intrinsic| matches!(intrinsic, Intrinsic::Barrier { .. });
    for function in &program.functions {
        function.walk_statements(&mut |statement| {
            let Some(site) = statement.site.map(|site| &mut sites[site as usize]) else {
                return;
            };
            let mut visit = |expr: &Expr| {
                site.is_barrier |= match expr.kind {
                    ExprKind::Intrinsic(intrinsic, _) => is_barrier(intrinsic),
                    ExprKind::Call(callee, _) => {
                        program.functions[callee].built_in && program.uses(callee, is_barrier)
                    }
                    _ => false,
                }
            };
            statement
                .expressions()
                .into_iter()
                .for_each(|expr| expr.walk(&mut visit));
        });
    }
    let files = files
        .into_iter()
        .map(|file| sources.file(file))
        .map(|file| SourceFile {
            name: file.name.clone(),
            text: file.text.clone(),
        })
        .collect();
    let chosen = plan
        .launches
        .iter()
        .filter(|launch| launch.guessed)
        .map(|launch| {
            format!(
                "warpscope chose this launch. Paste it into the file to edit it:\n// launch: {}",
                launch.text
            )
        });
    let notes = plan.notes.iter().cloned().chain(chosen).collect();
    Trace {
        origin,
        files,
        sites,
        variables: variables(plan),
        launches: Vec::new(),
        findings: Vec::from_iter(LegacyWarpCalls(&plan.old_warp_calls).to_finding(sources)),
        is_partly_checked: false,
        output: String::new(),
        defines: job.input.defines.clone(),
        results: None,
        buffers: Vec::new(),
        notes,
        is_lone_launch: plan.fragment == Some(crate::lang::FragmentKind::Launch),
    }
}

pub fn empty_launch(plan: &Plan, launch: usize) -> Launch {
    let launch = &plan.launches[launch];
    Launch {
        text: launch.text.clone(),
        shape: launch.shape,
        warp_size: plan.arch.warp_size,
        ..Launch::default()
    }
}

pub fn previews(plan: &Plan, results: &[Vec<u8>]) -> Vec<Preview> {
    let shown = plan
        .buffers
        .iter()
        .zip(results)
        .filter(|(buffer, _)| buffer.shown);
    let preview = |(buffer, bytes): (&crate::launch::Buffer, &Vec<u8>)| Preview {
        name: buffer.name.to_string(),
        length: bytes.len() as u64 / buffer.element_bytes * buffer.leaves.len() as u64,
        values: buffer
            .values(bytes)
            .take(PREVIEWED)
            .map(|value| value.to_string())
            .collect(),
    };
    shown.map(preview).collect()
}

/// Numbered as in the program. Those that cannot be shown have no name and no scope.
fn variables(plan: &Plan) -> Vec<Variable> {
    let number = |scalar: Option<Scalar>| scalar.map_or(Number::Unsigned, crate::sim::number);
    let program = &plan.program;
    let mut variables: Vec<Variable> = program
        .variables
        .iter()
        .map(|variable| Variable {
            name: String::new(),
            number: number(variable.ty.scalar()),
            scope: 0..0,
        })
        .collect();
    let mut declare = |id: usize, scope: Range<u32>| {
        if program.variables[id].ty.scalar().is_some() {
            (variables[id].name, variables[id].scope) =
                (program.variables[id].name.to_string(), scope);
        }
    };
    for function in program
        .functions
        .iter()
        .filter(|function| !function.built_in)
    {
        function
            .parameters
            .iter()
            .for_each(|&id| declare(id, sites_in(&function.body)));
        let mut blocks = vec![&function.body[..]];
        function.walk_statements(&mut |statement| match &statement.kind {
            StmtKind::Block(body) => blocks.push(body),
            StmtKind::Switch(_, arms) => blocks.extend(arms.iter().map(|arm| &arm.body[..])),
            _ => {}
        });
        for block in blocks {
            let sites = sites_in(block);
            for statement in block {
                if let StmtKind::Declare(declared) = &statement.kind {
                    declared.iter().for_each(|(id, _)| {
                        declare(
                            *id,
                            statement.site.map_or(sites.start, |site| site + 1)..sites.end,
                        )
                    });
                }
            }
        }
    }
    variables
}

fn sites_in(body: &[Stmt]) -> Range<u32> {
    let mut sites = Vec::new();
    let mut visit = |statement: &Stmt| {
        sites.extend(statement.site);
        if let StmtKind::Loop {
            condition, step, ..
        } = &statement.kind
        {
            sites.extend(
                condition
                    .iter()
                    .chain(step)
                    .filter_map(|clause| clause.site),
            );
        }
    };
    body.iter().for_each(|statement| statement.walk(&mut visit));
    sites
        .iter()
        .min()
        .zip(sites.iter().max())
        .map_or(0..0, |(&first, &last)| first..last + 1)
}
