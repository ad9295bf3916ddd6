//! Gives types to the syntax tree, on demand: a declaration is checked when a kernel first needs it.

mod base;
mod builtin;
mod call;
mod convert;
mod expression;
mod function;
mod initialize;
mod kernel;
mod operator;
mod overload;
mod resolve;
mod scope;
mod statement;
mod structs;
mod suggest;
mod template;
mod variable;

use std::collections::HashMap;
use std::rc::Rc;

use super::Dialect;
use super::evaluate::Evaluator;
use super::scalar::Value;
use super::syntax::{self, Decl};
use super::token::Name;
use super::tree::{Expr, FunctionId, Program, VariableId};
use super::types::{Qualifiers, Type};
use crate::source::{Diagnostic, Span};
pub use kernel::Kernel;
use scope::{Entity, Scope, ScopeId};
pub use suggest::translation;
use template::Binding;

type Typed<T> = Result<T, Diagnostic>;

const MAX_DEPTH: usize = 6000;
const MAX_INSTANCE_DEPTH: usize = 256;
/// Bounds the time and memory that templates can cost.
const MAX_WORK: usize = 3_000_000;

const LIBRARY: ScopeId = 0;
const FILE: ScopeId = 1;

/// A type as it was declared.
#[derive(Clone, Debug)]
struct Declared {
    ty: Type,
    qualifiers: Qualifiers,
    is_reference: bool,
}

impl Declared {
    fn plain(ty: Type) -> Declared {
        Declared {
            ty,
            qualifiers: Qualifiers::default(),
            is_reference: false,
        }
    }

    /// What the tree stores for it.
    fn stored(&self) -> Type {
        if self.is_reference {
            self.ty.clone().pointer(self.qualifiers)
        } else {
            self.ty.clone()
        }
    }
}

/// One declaration, in one scope, with one set of template arguments.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Instance {
    declaration: *const (),
    scope: ScopeId,
    bindings: Vec<Binding>,
}

impl Instance {
    fn new<T>(declaration: &Rc<T>, scope: ScopeId, bindings: &[Binding]) -> Instance {
        Instance {
            declaration: Rc::as_ptr(declaration).cast(),
            scope,
            bindings: bindings.to_vec(),
        }
    }
}

/// The function whose body is being typed.
#[derive(Default)]
struct Frame {
    /// `None` until an `auto` result is known.
    result: Option<Declared>,
    /// `*this`
    this: Option<Expr>,
    is_constructor: bool,
    built_in: bool,
    loops: usize,
    switches: usize,
}

pub struct Typer {
    pub program: Program,
    pub errors: Vec<Diagnostic>,
    /// Every use of a name that nothing declares.
    pub undeclared: Vec<(Name, Span)>,
    /// The uses of CUDA's warp functions without `_sync`.
    pub old_warp_calls: Vec<(Name, Span)>,
    /// What the preprocessor knows that helps to explain an unknown name.
    pub macros: Vec<Name>,
    pub missing_headers: Vec<String>,
    /// Lets host functions be called, as a launch may.
    pub on_host: bool,
    kernels: Vec<Kernel>,
    broken: HashMap<Name, Rc<syntax::Broken>>,
    scopes: Vec<Scope>,
    scope: ScopeId,
    frame: Frame,
    instance_scopes: HashMap<Instance, ScopeId>,
    resolved: HashMap<Instance, Typed<Entity>>,
    functions: HashMap<Instance, Result<FunctionId, Vec<Diagnostic>>>,
    returned: HashMap<FunctionId, Declared>,
    structs: Vec<structs::Info>,
    /// The values of `const` variables.
    known: HashMap<VariableId, Expr>,
    /// The assertions outside functions, which no use would reach.
    assertions: Vec<(ScopeId, Rc<syntax::Expr>, String)>,
    depth: usize,
    instance_depth: usize,
    work: usize,
}

impl Typer {
    pub fn new(dialect: Dialect, library: &[Decl], file: &[Decl]) -> Typer {
        let mut typer = Typer {
            program: Program {
                dialect,
                ..Program::default()
            },
            errors: Vec::new(),
            undeclared: Vec::new(),
            old_warp_calls: Vec::new(),
            macros: Vec::new(),
            missing_headers: Vec::new(),
            on_host: false,
            kernels: Vec::new(),
            broken: HashMap::new(),
            scopes: vec![Scope::new(None), Scope::new(Some(LIBRARY))],
            scope: FILE,
            frame: Frame::default(),
            instance_scopes: HashMap::new(),
            resolved: HashMap::new(),
            functions: HashMap::new(),
            returned: HashMap::new(),
            structs: Vec::new(),
            known: HashMap::new(),
            assertions: Vec::new(),
            depth: 0,
            instance_depth: 0,
            work: 0,
        };
        library
            .iter()
            .for_each(|declaration| typer.register(declaration, LIBRARY));
        file.iter()
            .for_each(|declaration| typer.register(declaration, FILE));
        typer
    }

    fn is_cuda(&self) -> bool {
        self.program.dialect == Dialect::Cuda
    }

    fn size(&self, ty: &Type) -> u64 {
        self.program.layouts.size(ty)
    }

    fn report(&mut self, error: Diagnostic) {
        if !error.is_silent()
            && !self
                .errors
                .iter()
                .rev()
                .take(50)
                .any(|known| *known == error)
        {
            self.errors.push(error);
        }
    }

    fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Typed<T>) -> Typed<T> {
        self.work += 1;
        if self.work > MAX_WORK + 1 {
            return Err(Diagnostic::silent());
        }
        if self.depth > MAX_DEPTH || self.work > MAX_WORK {
            let error = Diagnostic::at(
                span,
                "the kernel is too large or too deeply nested once its templates are expanded",
            );
            self.report(
                error.help("the limits are 3 million operations, 6,000 deep; look for a template that never stops"),
            );
            self.work = MAX_WORK + 1;
            return Err(Diagnostic::silent());
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Works on a declaration from its own scope, wherever it was needed.
    fn within<T>(
        &mut self,
        scope: ScopeId,
        span: Span,
        work: impl FnOnce(&mut Self) -> Typed<T>,
    ) -> Typed<T> {
        if self.instance_depth >= MAX_INSTANCE_DEPTH {
            let error = Diagnostic::at(
                span,
                format!("calls and templates are nested more than {MAX_INSTANCE_DEPTH} deep"),
            );
            self.report(
                error.help("look for a template that uses itself with no case that stops it"),
            );
            self.work = MAX_WORK + 1;
        }
        let outer = (
            std::mem::replace(&mut self.scope, scope),
            std::mem::take(&mut self.frame),
        );
        self.frame.built_in = self.is_library(scope);
        self.instance_depth += 1;
        self.work += if self.work < MAX_WORK - 4 { 4 } else { 0 };
        let result = self.nested(span, work);
        self.instance_depth -= 1;
        (self.scope, self.frame) = outer;
        result
    }

    /// Does `work` once for each instance, and notices a declaration that needs itself.
    fn once(
        &mut self,
        instance: Instance,
        span: Span,
        work: impl FnOnce(&mut Self) -> Typed<Entity>,
    ) -> Typed<Entity> {
        if let Some(known) = self.resolved.get(&instance) {
            return known.clone();
        }
        let circular = Diagnostic::at(span, "this is defined in terms of itself")
            .help("give it a value or type of its own");
        self.resolved.insert(instance.clone(), Err(circular));
        let entity = self.within(instance.scope, span, work);
        self.resolved.insert(instance, entity.clone());
        entity
    }

    fn fold(&self, expr: &Expr) -> Option<Expr> {
        Evaluator::new(&self.program, &self.known).evaluate(expr)
    }

    /// The value of `syntax`, which `purpose` needs when the kernel is compiled.
    fn constant(&mut self, syntax: &syntax::Expr, purpose: &str) -> Typed<Value> {
        let expr = self.expression(syntax)?;
        self.fold(&expr)
            .and_then(|folded| folded.as_constant())
            .ok_or_else(|| {
                Diagnostic::at(syntax.span, format!("{purpose} must be a constant"))
                    .help("use numbers, macros and `const` variables")
            })
    }

    fn integer_constant(&mut self, syntax: &syntax::Expr, purpose: &str) -> Typed<i128> {
        match self.constant(syntax, purpose)? {
            value if value.scalar.is_float() => Err(Diagnostic::at(
                syntax.span,
                format!("{purpose} must be an integer"),
            )
            .help("cast it with `(int)`")),
            value => Ok(value.as_integer()),
        }
    }

    fn static_assert(&mut self, condition: &syntax::Expr, message: &str) -> Typed<()> {
        if self
            .constant(condition, "a `static_assert`'s condition")?
            .is_true()
        {
            return Ok(());
        }
        let error = Diagnostic::at(
            condition.span,
            format!("static assertion failed: {message}").trim_end_matches([':', ' ']),
        );
        Err(error.help("change the constants or template arguments that it tests"))
    }
}
