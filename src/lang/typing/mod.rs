//! Gives types to the syntax tree, and so makes the typed [`tree`](super::tree).
//!
//! It works on demand. Declarations are first only registered by name, and each is checked when a kernel first needs
//! it. So host code is never checked, and a template is just a declaration that is checked once for each instance.
//!
//! [`kernel`] is the way in. The other files each add one part of the language to [`Typer`], except for the plain
//! data in [`entity`], [`candidate`] and [`error`], and the pure functions in [`node`] and [`signature`].

mod assignment;
mod builtin;
mod call;
mod candidate;
mod constant;
mod constructor;
mod conversion;
mod cost;
mod deduction;
mod entity;
mod error;
mod expression;
mod function;
mod inheritance;
mod initializer;
mod kernel;
mod lambda;
mod layout;
mod link;
mod lvalue;
mod member;
mod memberwise;
mod messages;
mod name;
mod node;
mod operator;
mod overload;
mod register;
mod resolve;
mod scope;
mod signature;
mod statement;
mod structs;
mod template;
#[cfg(test)]
pub mod testing;
mod undeclared;
mod variable;
mod whole_program;

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use super::Dialect;
use super::cause::{ErrorCause, Spanned};
use super::parse::syntax::{Decl, InvalidDecl, StaticAssertDecl};
use super::token::Name;
use super::tree::{Expr, FunctionId, LabelId, Program, VariableId};
use super::types::Type;
use super::warning::SourceWarning;
use crate::source::Span;
pub use entity::Kernel;
use entity::{DeclaredType, Entity, InstanceKey, ScopeId, StructInfo};
use error::{MAX_DEPTH, MAX_INSTANCE_DEPTH, MAX_WORK, TypeError, TypeResult, already_reported};
use memberwise::CopyKind;
use scope::{FILE_SCOPE, LIBRARY_SCOPE, LexicalScope};
pub use undeclared::PreprocessorFacts;

/// Entering a declaration costs this much work more than an expression does.
const WORK_PER_INSTANCE: usize = 4;
/// A template repeats its errors in each instance. This many of the latest are searched for a repeat.
const RECENT_ERRORS: usize = 50;

pub struct Typer {
    pub program: Program,
    /// Every use of a name that nothing declares.
    pub undeclared: Vec<Name>,
    /// The calls of CUDA's warp functions without `_sync`.
    pub old_warp_calls: Vec<(Name, Span)>,
    pub warnings: Vec<Spanned<SourceWarning>>,
    errors: Vec<Spanned<TypeError>>,

    // What the file declares.
    kernels: Vec<Kernel>,
    scopes: Vec<LexicalScope>,
    /// The declarations that did not parse, by each name that they may have been declaring.
    invalid: HashMap<Name, Rc<InvalidDecl>>,
    /// The assertions that are still to be checked. No use would reach those outside functions.
    assertions: Vec<(Rc<StaticAssertDecl>, ScopeId)>,
    preprocessor: PreprocessorFacts,

    // What has been checked so far.
    /// The scope that holds the template parameters of each instance.
    instance_scopes: HashMap<InstanceKey, ScopeId>,
    entities: HashMap<InstanceKey, TypeResult<Entity>>,
    functions: HashMap<InstanceKey, Result<FunctionId, Vec<Spanned<TypeError>>>>,
    /// What each function returns, as soon as that is known.
    results: HashMap<FunctionId, DeclaredType>,
    /// By `StructId`.
    structs: Vec<StructInfo>,
    /// The values of `const` variables.
    constants: HashMap<VariableId, Expr>,
    /// The functions that copy a struct member by member.
    memberwise_copies: HashMap<(Type, CopyKind), FunctionId>,
    /// The texture references that a launch passes as if they were parameters.
    texture_references: Vec<VariableId>,
    label_count: usize,
    /// The size of the `__constant__` variables that kernels use.
    constant_bytes: u64,

    // Where it is.
    scope: ScopeId,
    function: FunctionContext,
    /// Whether host functions may be called, as they may in a launch.
    is_on_host: bool,

    // How much it has spent.
    depth: usize,
    instance_depth: usize,
    work: usize,
    has_given_up: bool,
}

/// The function whose body is being typed.
#[derive(Default)]
struct FunctionContext {
    /// `None` until an `auto` result is known.
    result: Option<DeclaredType>,
    /// `*this`
    this: Option<Expr>,
    /// Its place among the file's functions, if it can call only those before it.
    ordinal: Option<usize>,
    is_constructor: bool,
    is_built_in: bool,
    enclosing_loops: usize,
    enclosing_switches: usize,
    /// The labels of the blocks that are open.
    labels: Vec<(Name, LabelId)>,
}

impl Typer {
    pub fn new(
        dialect: Dialect,
        library: &[Decl],
        file: &[Decl],
        preprocessor: PreprocessorFacts,
    ) -> Typer {
        let mut typer = Typer {
            program: Program {
                dialect,
                ..Program::default()
            },
            undeclared: Vec::new(),
            old_warp_calls: Vec::new(),
            warnings: Vec::new(),
            errors: Vec::new(),
            kernels: Vec::new(),
            scopes: LexicalScope::outermost(),
            invalid: HashMap::new(),
            assertions: Vec::new(),
            preprocessor,
            instance_scopes: HashMap::new(),
            entities: HashMap::new(),
            functions: HashMap::new(),
            results: HashMap::new(),
            structs: Vec::new(),
            constants: HashMap::new(),
            memberwise_copies: HashMap::new(),
            texture_references: Vec::new(),
            label_count: 0,
            constant_bytes: 0,
            scope: FILE_SCOPE,
            function: FunctionContext::default(),
            is_on_host: false,
            depth: 0,
            instance_depth: 0,
            work: 0,
            has_given_up: false,
        };
        typer.register_all(library, LIBRARY_SCOPE);
        typer.register_all(file, FILE_SCOPE);
        typer.report_certain_mistakes(file);
        typer
    }

    fn is_cuda(&self) -> bool {
        self.program.dialect == Dialect::Cuda
    }

    /// The library may do what CUDA itself would refuse.
    fn is_users_cuda(&self) -> bool {
        self.is_cuda() && !self.function.is_built_in
    }

    fn size(&self, ty: &Type) -> u64 {
        self.program.layouts.size(ty)
    }

    /// Keeps an error, so that typing can go on and find more.
    fn report(&mut self, error: Spanned<TypeError>) {
        let mut recent = self.errors.iter().rev().take(RECENT_ERRORS);
        if *error.cause != TypeError::AlreadyReported && !recent.any(|known| *known == error) {
            self.errors.push(error);
        }
    }

    /// Reports each of `errors`, and gives the error to give up with.
    fn report_all(&mut self, errors: Vec<Spanned<TypeError>>) -> Spanned<TypeError> {
        for error in errors {
            self.report(error);
        }
        already_reported()
    }

    /// The value, or `None` after reporting the error.
    fn or_report<T>(&mut self, result: TypeResult<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.report(error);
                None
            }
        }
    }

    /// Does `work` without keeping the errors that it reports. The first of them is its result.
    fn tentatively<T>(&mut self, work: impl FnOnce(&mut Self) -> TypeResult<T>) -> TypeResult<T> {
        let earlier_errors = mem::take(&mut self.errors);
        let undeclared_count = self.undeclared.len();
        let result = work(self);
        self.undeclared.truncate(undeclared_count);
        let reported = mem::replace(&mut self.errors, earlier_errors);
        match reported.into_iter().next() {
            Some(first) => Err(first),
            None => result,
        }
    }

    /// Reports that a limit was passed. All later work fails at once, with no more errors.
    fn give_up(&mut self, error: Spanned<TypeError>) {
        self.report(error);
        self.has_given_up = true;
    }

    /// Does `work` that may recurse, within the limits on time and depth.
    fn nested<T>(
        &mut self,
        span: Span,
        work: impl FnOnce(&mut Self) -> TypeResult<T>,
    ) -> TypeResult<T> {
        self.work += 1;
        if !self.has_given_up && (self.depth > MAX_DEPTH || self.work > MAX_WORK) {
            self.give_up(TypeError::TooLarge.at(span));
        }
        if self.has_given_up {
            return Err(already_reported());
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Does `work` on a declaration from its own scope, outside the function that needed it at `span`.
    fn within<T>(
        &mut self,
        scope: ScopeId,
        span: Span,
        work: impl FnOnce(&mut Self) -> TypeResult<T>,
    ) -> TypeResult<T> {
        if self.instance_depth >= MAX_INSTANCE_DEPTH {
            self.give_up(TypeError::InstancesTooDeep.at(span));
        }
        let outer_scope = mem::replace(&mut self.scope, scope);
        let outer_function = mem::take(&mut self.function);
        self.function.is_built_in = self.is_library(scope);
        self.instance_depth += 1;
        self.work += WORK_PER_INSTANCE;
        let result = self.nested(span, work);
        self.instance_depth -= 1;
        self.scope = outer_scope;
        self.function = outer_function;
        result
    }

    /// Does `work` once for each instance of a declaration, and notices one that needs itself.
    fn once(
        &mut self,
        key: InstanceKey,
        span: Span,
        work: impl FnOnce(&mut Self) -> TypeResult<Entity>,
    ) -> TypeResult<Entity> {
        if let Some(known) = self.entities.get(&key) {
            return known.clone();
        }
        let while_in_progress = Err(TypeError::Circular.at(span));
        self.entities.insert(key.clone(), while_in_progress);
        let entity = self.within(key.scope, span, work);
        self.entities.insert(key, entity.clone());
        entity
    }
}
