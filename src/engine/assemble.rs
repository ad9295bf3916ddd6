//! Makes the parts of a trace that come from the source, whichever side then runs it.

use super::job::Job;
use super::note::RunNote;
use super::scopes;
use crate::check::LegacyWarpCalls;
use crate::lang::builtins::Intrinsic;
use crate::lang::tree::{self, Expr, ExprKind, Program, Stmt};
use crate::lang::{Dialect, FragmentKind};
use crate::launch::{Buffer, Plan};
use crate::source::Sources;
use crate::trace::{Launch, Origin, Preview, Site, SiteKind, SourceFile, Trace};

/// A trace keeps this many values from the start of each buffer.
const PREVIEWED_VALUES: usize = 64;
/// A trace keeps this many characters of each statement's text.
const MAX_SITE_CHARS: usize = 200;

/// What CUDA gives a block unless the host asks for more.
const DEFAULT_SHARED_BYTES: u64 = 48 << 10;

/// A trace with no launches yet.
pub fn empty_trace(job: &Job, plan: &Plan, origin: Origin) -> Trace {
    let legacy_calls = LegacyWarpCalls(&plan.old_warp_calls);
    Trace {
        findings: Vec::from_iter(legacy_calls.to_finding(&plan.sources)),
        notes: notes(plan),
        is_lone_launch: plan.fragment == Some(FragmentKind::Launch),
        defines: job.input.defines.clone(),
        ..trace_of_source(&plan.program, &plan.sources, origin)
    }
}

/// A trace that has only a program's files, statements and variables.
pub fn trace_of_source(program: &Program, sources: &Sources, origin: Origin) -> Trace {
    let files = files_with_statements(program);
    let source_file = |&file: &u32| {
        let file = sources.file(file);
        SourceFile {
            name: file.name.clone(),
            text: file.text.clone(),
        }
    };
    Trace {
        origin,
        files: files.iter().map(source_file).collect(),
        sites: sites(program, sources, &files),
        variables: scopes::variables(program),
        launches: Vec::new(),
        findings: Vec::new(),
        output: String::new(),
        notes: Vec::new(),
        is_lone_launch: false,
        defines: Vec::new(),
        results: None,
        buffers: Vec::new(),
        host_calls: Vec::new(),
        is_partly_checked: false,
    }
}

/// A launch of which nothing is recorded yet.
pub fn empty_launch(plan: &Plan, launch: usize) -> Launch {
    let planned = &plan.launches[launch];
    Launch {
        text: planned.text.clone(),
        shape: planned.shape,
        warp_size: plan.arch.warp_size,
        ..Launch::default()
    }
}

/// The start of each buffer that is shown. `results` has the bytes of each of the plan's buffers.
pub fn previews(plan: &Plan, results: &[Vec<u8>]) -> Vec<Preview> {
    let buffers = plan.buffers.iter().zip(results);
    buffers
        .filter(|(buffer, _)| buffer.shown)
        .map(|(buffer, bytes)| preview(buffer, bytes))
        .collect()
}

fn preview(buffer: &Buffer, bytes: &[u8]) -> Preview {
    let elements = bytes.len() as u64 / buffer.element_bytes;
    let values = buffer.values(bytes).take(PREVIEWED_VALUES);
    Preview {
        name: buffer.name.to_string(),
        length: elements * buffer.leaves.len() as u64,
        values: values.map(|value| value.to_string()).collect(),
    }
}

fn notes(plan: &Plan) -> Vec<String> {
    let mut notes: Vec<String> = plan.notes.iter().map(ToString::to_string).collect();
    for launch in plan.launches.iter().filter(|launch| launch.guessed) {
        let text = launch.text.clone();
        let note = match launch.host_span {
            Some(span) => RunNote::HostLaunch(plan.sources.line(span), text),
            None => RunNote::LaunchGuessed(text),
        };
        notes.push(note.to_string());
    }
    notes.extend(note_on_shared_memory(plan).map(|note| note.to_string()));
    notes.extend(note_on_fragment(plan).map(|note| note.to_string()));
    notes
}

/// A whole program's launch has been allowed already, so it needs no such note.
fn note_on_shared_memory(plan: &Plan) -> Option<RunNote> {
    if plan.program.dialect != Dialect::Cuda || plan.request.replay.is_some() {
        return None;
    }
    plan.launches
        .iter()
        .enumerate()
        .find_map(|(index, launch)| {
            let total = plan.shared_bytes(index);
            let dynamic = launch.dynamic_shared;
            (total > DEFAULT_SHARED_BYTES).then_some(RunNote::SharedNeedsOptIn { total, dynamic })
        })
}

/// A fragment is mostly part of a question, and some questions have an answer that no picture of lanes gives.
fn note_on_fragment(plan: &Plan) -> Option<RunNote> {
    match plan.fragment? {
        FragmentKind::Launch => Some(RunNote::BlocksStayPut),
        FragmentKind::Statements => {
            let table = plan.launches[0].inference.as_ref()?.table_of_work()?;
            Some(RunNote::WorkFromTable(table.into()))
        }
    }
}

/// The user's own file, and then each other that holds a statement, as the plan's sources number them.
fn files_with_statements(program: &Program) -> Vec<u32> {
    let mut files = vec![0];
    for site in &program.sites {
        if !files.contains(&site.span.file) {
            files.push(site.span.file);
        }
    }
    files
}

/// The program's statements. Each names its file by its place in `files`.
fn sites(program: &Program, sources: &Sources, files: &[u32]) -> Vec<Site> {
    let mut sites = Vec::new();
    for site in &program.sites {
        let file = files.iter().position(|&file| file == site.span.file);
        let text = sources.quote(site.span);
        sites.push(Site {
            file: file.unwrap_or(0) as u32,
            line: sources.line(site.span),
            column: sources.column(site.span),
            kind: site_kind(site.kind),
            text: text.chars().take(MAX_SITE_CHARS).collect(),
            body: site.body.clone(),
            is_barrier: false,
        });
    }
    for function in &program.functions {
        function.walk_statements(&mut |statement| {
            if let Some(site) = statement.site {
                sites[site as usize].is_barrier |= has_barrier(program, statement);
            }
        });
    }
    sites
}

fn site_kind(kind: tree::SiteKind) -> SiteKind {
    match kind {
        tree::SiteKind::Plain => SiteKind::Plain,
        tree::SiteKind::If => SiteKind::If,
        tree::SiteKind::LoopTest => SiteKind::LoopTest,
        tree::SiteKind::Switch => SiteKind::Switch,
        tree::SiteKind::Break => SiteKind::Break,
        tree::SiteKind::Continue => SiteKind::Continue,
        tree::SiteKind::Return => SiteKind::Return,
    }
}

/// Whether a statement's own expressions wait at a barrier. A call of the user's function does not count, since the
/// barrier in it is a statement of its own.
fn has_barrier(program: &Program, statement: &Stmt) -> bool {
    let is_barrier = |intrinsic| matches!(intrinsic, Intrinsic::Barrier { .. });
    let waits = |expr: &Expr| match expr.kind {
        ExprKind::Intrinsic(intrinsic, _) => is_barrier(intrinsic),
        ExprKind::Call(callee, _) => {
            program.functions[callee].built_in && program.uses(callee, is_barrier)
        }
        _ => false,
    };
    let mut found = false;
    for expr in statement.expressions() {
        expr.walk(&mut |expr| found |= waits(expr));
    }
    found
}
