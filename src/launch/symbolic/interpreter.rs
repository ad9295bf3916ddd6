//! Goes through a kernel's statements once, with a symbolic value in each private variable.

use std::collections::BTreeMap;

use super::facts::{
    Comparison, Decision, Derived, Facts, Influence, LoopBound, Memory, Source, SourceId,
    SourceKind,
};
use super::polynomial::{Polynomial, Symbol};
use super::value::Symbolic;
use crate::lang::tree::{Clause, Expr, FunctionId, Program, Stmt, StmtKind, VariableId};
use crate::lang::types::Type;
use crate::launch::members::ArgumentPart;

/// A longer kernel is read only this far, since each call is followed anew.
const MAX_EXPRESSIONS: usize = 30_000;
/// An array that is passed by value is followed up to this length.
const MAX_ARGUMENT_MEMBERS: usize = 64;

/// The scalars of the private variables, by variable and offset.
type Cells = BTreeMap<(VariableId, u64), Symbolic>;

pub struct Interpreter<'a> {
    pub program: &'a Program,
    pub facts: Facts,
    pub cells: Cells,
    /// All that has been stored in each array, without telling its elements apart.
    pub contents: BTreeMap<Memory, Influence>,
    /// What decides whether the present statement runs.
    pub control: Influence,
    /// What the present function has returned so far.
    pub result: Option<Symbolic>,
    /// A lap is being run only to see how it changes the variables, so no facts are kept.
    pub is_rehearsing: bool,
    pub expressions_left: usize,
    /// The innermost loop that the present statement is in.
    current_loop: Option<usize>,
}

/// How a lap of a loop changes one scalar.
enum Change {
    Adds(Polynomial),
    Halves,
    Other,
}

impl Facts {
    pub fn of(program: &Program, kernel: FunctionId) -> Facts {
        let mut interpreter = Interpreter {
            program,
            facts: Facts::default(),
            cells: Cells::new(),
            contents: BTreeMap::new(),
            control: Influence::default(),
            result: None,
            is_rehearsing: false,
            expressions_left: MAX_EXPRESSIONS,
            current_loop: None,
        };
        let function = &program.functions[kernel];
        for &id in &function.parameters {
            let parameter = &program.variables[id];
            interpreter.pass(id, &ArgumentPart::whole(&parameter.name, &parameter.ty));
        }
        interpreter.run_all(&function.body);
        interpreter.facts
    }
}

impl Interpreter<'_> {
    /// Makes a source of each number and pointer in an argument.
    fn pass(&mut self, parameter: VariableId, part: &ArgumentPart) {
        if let Some(value) = self.add_source(&part.path, &part.ty) {
            self.cells.insert((parameter, part.offset), value);
            return;
        }
        for member in part
            .members(&self.program.layouts)
            .iter()
            .take(MAX_ARGUMENT_MEMBERS)
        {
            self.pass(parameter, member);
        }
    }

    /// The value of a number or pointer that comes from outside. `None` for any other type.
    pub fn add_source(&mut self, path: &str, ty: &Type) -> Option<Symbolic> {
        let kind = match ty {
            Type::Scalar(scalar) if scalar.is_float() => SourceKind::Float,
            Type::Scalar(_) => SourceKind::Integer,
            Type::Pointer(item, _) => SourceKind::Buffer {
                item_bytes: self.program.layouts.size(item).max(1),
            },
            _ => return None,
        };
        let id = self.source_id(path, kind);
        let influence = Influence::of(id);
        Some(match kind {
            SourceKind::Buffer { .. } => Symbolic::start_of(Memory::Argument(id)),
            SourceKind::Float => self.unknown(influence),
            SourceKind::Integer => Symbolic {
                influence,
                ..Symbolic::of(Polynomial::symbol(Symbol::Input(id)))
            },
        })
    }

    pub fn source_id(&mut self, path: &str, kind: SourceKind) -> SourceId {
        self.facts.source(path).unwrap_or_else(|| {
            let path = path.into();
            self.facts.sources.push(Source { path, kind });
            self.facts.sources.len() - 1
        })
    }

    /// Equal values get one symbol, so that they cancel.
    pub fn derive(&mut self, derived: Derived) -> Polynomial {
        let table = &mut self.facts.derived;
        let mut known = None;
        if !matches!(derived, Derived::Unknown | Derived::AtMost(_)) {
            known = table.iter().rposition(|each| *each == derived);
        }
        let id = known.unwrap_or_else(|| {
            table.push(derived);
            table.len() - 1
        });
        Polynomial::symbol(Symbol::Derived(id))
    }

    pub fn unknown(&mut self, influence: Influence) -> Symbolic {
        Symbolic {
            influence,
            ..Symbolic::of(self.derive(Derived::Unknown))
        }
    }

    /// One value for two that a test chooses between. That which varies is taken: the other is mostly a clamp's.
    pub fn merge(&self, first: Symbolic, second: Symbolic, test: Influence) -> Symbolic {
        if first == second {
            return first;
        }
        let rank = |value: &Symbolic| {
            let has_position = self.facts.has_position(&value.sum);
            (
                value.memory.is_some(),
                has_position,
                value.sum.as_constant().is_none(),
            )
        };
        let influence = first.influence | second.influence | test;
        let chosen = if rank(&second) > rank(&first) {
            second
        } else {
            first
        };
        Symbolic {
            influence,
            is_approximate: true,
            ..chosen
        }
    }

    pub fn run_all(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.run(statement);
        }
    }

    fn run(&mut self, statement: &Stmt) {
        if self.expressions_left == 0 {
            return;
        }
        match &statement.kind {
            StmtKind::Block(body) => self.run_all(body),
            StmtKind::Declare(variables) => {
                for (id, initial) in variables {
                    let value = initial.as_ref().map(|initial| self.evaluate(initial));
                    self.declare(*id, value);
                }
            }
            StmtKind::Expr(expr) => drop(self.evaluate(expr)),
            StmtKind::If(test, then, otherwise) => self.run_if(test, then, otherwise.as_deref()),
            StmtKind::Loop {
                condition,
                step,
                body,
                ..
            } => self.run_loop(condition.as_ref(), step.as_ref(), body),
            StmtKind::Switch(value, arms) => {
                let outer = self.control;
                let test = self.decide(value, true);
                self.control |= test;
                let before = self.cells.clone();
                for arm in arms {
                    let others = std::mem::replace(&mut self.cells, before.clone());
                    self.run_all(&arm.body);
                    self.merge_cells(others, test);
                }
                self.control = outer;
            }
            StmtKind::Return(Some(expr)) => {
                let value = self.evaluate(expr);
                self.result = Some(match self.result.take() {
                    Some(earlier) => self.merge(earlier, value, self.control),
                    None => value,
                });
            }
            StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(None)
            | StmtKind::Label(_)
            | StmtKind::Goto(_) => {}
        }
    }

    pub fn declare(&mut self, id: VariableId, value: Option<Symbolic>) {
        let old: Vec<_> = self
            .cells
            .range((id, 0)..(id + 1, 0))
            .map(|(&cell, _)| cell)
            .collect();
        for cell in old {
            self.cells.remove(&cell);
        }
        if let Some(value) = value {
            self.store(&Symbolic::start_of(Memory::Variable(id)), value);
        }
    }

    /// Gives what a test depends on. `works_if` is its value in the threads that go on to do the work.
    pub fn decide(&mut self, test: &Expr, works_if: bool) -> Influence {
        let influence = self.evaluate_test(test, works_if);
        self.note_decision(test, influence);
        influence
    }

    pub fn note_decision(&mut self, expr: &Expr, influence: Influence) {
        if !self.is_rehearsing {
            self.facts.decisions.push(Decision {
                span: expr.span,
                influence: influence | self.control,
            });
        }
    }

    fn run_if(&mut self, test: &Expr, then: &Stmt, otherwise: Option<&Stmt>) {
        let outer = self.control;
        let skips_the_rest = otherwise.is_none() && ends_in_jump(then);
        let influence = self.decide(test, !skips_the_rest);
        self.control |= influence;
        let before = self.cells.clone();
        self.run(then);
        let after_then = std::mem::replace(&mut self.cells, before);
        if skips_the_rest {
            return;
        }
        if let Some(otherwise) = otherwise {
            self.run(otherwise);
        }
        self.merge_cells(after_then, influence);
        self.control = outer;
    }

    fn merge_cells(&mut self, others: Cells, test: Influence) {
        for (cell, other) in others {
            let merged = match self.cells.remove(&cell) {
                Some(own) => self.merge(other, own, test),
                None => other,
            };
            self.cells.insert(cell, merged);
        }
    }

    fn run_loop(&mut self, condition: Option<&Clause>, step: Option<&Clause>, body: &Stmt) {
        let outer = self.control;
        let before = self.cells.clone();
        let lap = self.facts.loops.len();
        if !self.is_rehearsing {
            self.facts.loops.push(None);
            self.enter_any_lap(lap, condition, step, body);
        }
        let first_comparison = self.facts.comparisons.len();
        if let Some(condition) = condition {
            let influence = self.decide(&condition.expr, true);
            self.control |= influence;
            self.facts.loop_tests |= influence;
        }
        if !self.is_rehearsing {
            self.bound_loop(lap, first_comparison);
        }
        let outer_loop = self.current_loop.replace(lap);
        self.run_lap(step, body);
        self.current_loop = outer_loop;
        for (cell, old) in before {
            if let Some(new) = self.cells.get(&cell).filter(|new| **new != old).cloned() {
                let value = Symbolic {
                    memory: new.memory,
                    ..self.unknown(new.influence | self.control)
                };
                self.cells.insert(cell, value);
            }
        }
        self.control = outer;
    }

    fn run_lap(&mut self, step: Option<&Clause>, body: &Stmt) {
        self.run(body);
        if let Some(step) = step {
            self.evaluate(&step.expr);
        }
    }

    /// Rehearses two laps, and gives each variable that they change its value in lap number `lap`.
    fn enter_any_lap(
        &mut self,
        lap: usize,
        condition: Option<&Clause>,
        step: Option<&Clause>,
        body: &Stmt,
    ) {
        let start = self.cells.clone();
        let control = self.control;
        let result = self.result.clone();
        self.is_rehearsing = true;
        let [first, second] = [(); 2].map(|()| {
            if let Some(condition) = condition {
                self.evaluate(&condition.expr);
            }
            self.run_lap(step, body);
            self.cells.clone()
        });
        self.is_rehearsing = false;
        self.control = control;
        self.result = result;

        self.cells = start.clone();
        for (cell, start) in start {
            let (Some(first), Some(second)) = (first.get(&cell), second.get(&cell)) else {
                continue;
            };
            if *first == start {
                continue;
            }
            let sum = match self.change([&start.sum, &first.sum, &second.sum]) {
                Change::Adds(term) => term
                    .times(&Polynomial::symbol(Symbol::Lap(lap)))
                    .map(|laps| start.sum.plus(&laps)),
                Change::Halves => Some(self.derive(Derived::AtMost(start.sum.clone()))),
                Change::Other => None,
            };
            let value = Symbolic {
                sum: sum.unwrap_or_else(|| self.derive(Derived::Unknown)),
                ..start.combined(second, Polynomial::default())
            };
            self.cells.insert(cell, value);
        }
    }

    fn change(&self, [start, first, second]: [&Polynomial; 3]) -> Change {
        let term = first.minus(start);
        if term == second.minus(first) {
            return Change::Adds(term);
        }
        let is_half = first.scaled(2) == *start
            || first.symbols().into_iter().any(|symbol| {
                matches!(symbol, Symbol::Derived(id) if matches!(&self.facts.derived[id], Derived::Quotient(whole, _) if whole == start))
            });
        if is_half {
            Change::Halves
        } else {
            Change::Other
        }
    }

    /// Takes the first comparison of the loop's test that a lap brings nearer to failing.
    fn bound_loop(&mut self, lap: usize, first_comparison: usize) {
        let symbol = Symbol::Lap(lap);
        for Comparison { margin, of_loop } in &mut self.facts.comparisons[first_comparison..] {
            let step = margin.coefficient(symbol).scaled(-1);
            if !step.is_zero() && step.terms().all(|(_, coefficient)| coefficient > 0) {
                *of_loop = Some(lap);
                let room = margin.filter(|product, _| !product.contains(&symbol));
                let outer = self.current_loop;
                self.facts.loops[lap].get_or_insert(LoopBound { room, step, outer });
            }
        }
    }
}

fn ends_in_jump(statement: &Stmt) -> bool {
    match &statement.kind {
        StmtKind::Block(body) => body.last().is_some_and(ends_in_jump),
        kind => matches!(
            kind,
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_)
        ),
    }
}
