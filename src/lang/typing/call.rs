//! Calls of functions, methods, constructors and operators.

use super::convert::{PROMOTION, deref};
use super::overload::{Argument, Call, Candidate, functions};
use super::scope::{Entity, is_plain_or_std, not_a};
use super::template::Binding;
use super::{LIBRARY, Typed, Typer};
use crate::lang::syntax::{self, CONSTRUCTOR, Path};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Type;
use crate::lang::{builtins, unsupported};
use crate::source::{Diagnostic, Span, count};

/// The built-ins whose arguments are most often forgotten.
const USAGES: [&str; 16] = [
    "get_global_id(0)",
    "get_local_id(0)",
    "get_group_id(0)",
    "get_global_size(0)",
    "get_local_size(0)",
    "get_num_groups(0)",
    "barrier(CLK_LOCAL_MEM_FENCE)",
    "sub_group_barrier(CLK_LOCAL_MEM_FENCE)",
    "atomicAdd(&x[i], 1)",
    "atomic_add(&x[i], 1)",
    "atomicCAS(&x[i], expected, value)",
    "atomicInc(&x[i], limit)",
    "__shfl_sync(0xffffffff, value, lane)",
    "__shfl_up_sync(0xffffffff, value, by)",
    "__shfl_down_sync(0xffffffff, value, by)",
    "__shfl_xor_sync(0xffffffff, value, bits)",
];
const OLD_WARP_FUNCTIONS: [&str; 7] = [
    "__shfl",
    "__shfl_up",
    "__shfl_down",
    "__shfl_xor",
    "__ballot",
    "__all",
    "__any",
];

impl Typer {
    pub(super) fn arguments<'a>(&mut self, syntax: &'a [syntax::Expr]) -> Typed<Vec<Argument<'a>>> {
        let typed: Vec<_> = (syntax.iter())
            .map(|each| match each.kind {
                syntax::ExprKind::Braces(_) => Ok(Argument::Braces(each)),
                _ => self.expression(each).map(Argument::Value),
            })
            .collect();
        self.all(typed)
    }

    /// Reports every failure, not only the first.
    pub(super) fn all<T>(&mut self, results: impl IntoIterator<Item = Typed<T>>) -> Typed<Vec<T>> {
        let kept: Vec<Option<T>> = results
            .into_iter()
            .map(|result| result.map_err(|error| self.report(error)).ok())
            .collect();
        kept.into_iter()
            .collect::<Option<_>>()
            .ok_or_else(Diagnostic::silent)
    }

    pub(super) fn call(
        &mut self,
        callee: &syntax::Expr,
        arguments: &[syntax::Expr],
        span: Span,
    ) -> Typed<Expr> {
        let object = match &callee.kind {
            syntax::ExprKind::Name(path) => {
                let found = self.lookup(path)?;
                if found.is_empty() || !functions(&found).is_empty() {
                    return self.named_call(path, found, arguments, span);
                }
                self.expression(callee)?
            }
            syntax::ExprKind::Member {
                object,
                member,
                arrow,
            } => {
                let object = self.member_object(object, *arrow)?;
                let found = self.members(&object.ty, &member.name);
                if !functions(&found).is_empty() {
                    let (written, arguments) =
                        (self.bind_loosely(member)?, self.arguments(arguments)?);
                    return self.call_one_of(
                        &found,
                        &member.name,
                        &written,
                        Some(object),
                        &arguments,
                        span,
                    );
                }
                self.member(object, &member.name, callee.span)?
            }
            _ => self.expression(callee)?,
        };
        let (found, arguments) = (
            self.members(&object.ty, "operator()"),
            self.arguments(arguments)?,
        );
        if found.is_empty() {
            let error = Diagnostic::at(
                callee.span,
                format!("this is a `{}`, not a function", object.ty),
            );
            return Err(error.help(
                "index with `[ ]`, multiply with `*`, or rename a variable that hides the function",
            ));
        }
        self.call_one_of(&found, "operator()", &[], Some(object), &arguments, span)
    }

    fn named_call(
        &mut self,
        path: &Path,
        mut found: Vec<Entity>,
        syntax: &[syntax::Expr],
        span: Span,
    ) -> Typed<Expr> {
        let name = path.last.name.as_str();
        let builtin = is_plain_or_std(path)
            .then(|| builtins::lookup(name, self.program.dialect))
            .flatten();
        let arguments = self.arguments(syntax);
        if path.scopes.is_empty() {
            found.extend(self.associated(name, arguments.as_deref().unwrap_or(&[])));
            found.extend(self.find(LIBRARY, name));
        }
        if found.is_empty() && builtin.is_none() {
            return Err(self.unknown(name, path.span));
        }
        let (written, arguments) = (self.bind_loosely(&path.last)?, arguments?);
        if OLD_WARP_FUNCTIONS.contains(&name)
            && self.is_cuda()
            && functions(&found)
                .iter()
                .all(|(_, scope)| self.is_library(*scope))
        {
            self.old_warp_calls.push((name.into(), span));
        }
        let this = self.frame.this.clone().map(|this| Expr { span, ..this });
        let values: Option<Vec<Expr>> = arguments
            .iter()
            .map(|argument| argument.value().cloned())
            .collect();
        if let (Some(builtin), Some(values)) = (builtin, values) {
            // CUDA's built-ins are overloads like any other, and in OpenCL the user's function comes first.
            let call = Call {
                name,
                written: &written,
                object: None,
                arguments: &arguments,
                user_conversions: true,
                span,
            };
            let best = self.rank(&found, &call, &mut Vec::new()).into_iter().next();
            let cost = best
                .filter(|best| {
                    best.declaration.body.is_some()
                        && self.runs_on_device(&best.declaration, best.scope)
                })
                .and_then(|best| best.cost);
            if cost.is_none_or(|cost| self.is_cuda() && cost >= PROMOTION) {
                // As in `std::max<int>(a, b)`.
                let values = match written.first() {
                    Some(Binding::Type(to, _)) => values
                        .into_iter()
                        .map(|value| self.convert(value, to))
                        .collect::<Typed<_>>()?,
                    _ => values,
                };
                let typed = self.builtin(name, builtin, values, span);
                if typed.is_ok() || found.is_empty() {
                    return typed;
                }
            }
        }
        self.call_one_of(&found, name, &written, this, &arguments, span)
    }

    /// The functions declared with the structs that the arguments are: as their friends, or in their namespaces.
    pub(super) fn associated(&self, name: &str, arguments: &[Argument]) -> Vec<Entity> {
        let scopes = arguments
            .iter()
            .filter_map(|argument| self.info(&argument.value()?.ty))
            .flat_map(|info| self.enclosing(info.scope));
        let entities =
            scopes.filter_map(|scope| Some((scope, self.scopes[scope].names.get(name)?)));
        let visible = |scope: usize, entity: &Entity| match entity {
            Entity::Pending(syntax::Decl::Function(function), _) => {
                self.scopes[scope].owner.is_none() || function.specifiers.friend
            }
            _ => false,
        };
        entities
            .flat_map(|(scope, all)| all.iter().filter(move |entity| visible(scope, entity)))
            .cloned()
            .collect()
    }

    pub(super) fn call_one_of(
        &mut self,
        found: &[Entity],
        name: &str,
        written: &[Binding],
        object: Option<Expr>,
        arguments: &[Argument],
        span: Span,
    ) -> Typed<Expr> {
        let qualifiers = object
            .as_ref()
            .map(|object| object.place.unwrap_or_default());
        let call = Call {
            name,
            written,
            object: qualifiers,
            arguments,
            user_conversions: true,
            span,
        };
        let mut failures = Vec::new();
        let mut candidates = self.rank(found, &call, &mut failures);
        candidates.dedup_by(|a, b| {
            a.cost == b.cost
                && a.parameters.len() == b.parameters.len()
                && (a.cost.is_some() || a.declaration.body.is_none())
        });
        match &candidates[..] {
            [best, ..] if best.cost.is_some() => self.call_candidate(best, object, &call),
            // With one function in question, converting its arguments tells best what is wrong.
            [only] if only.parameters.len() == arguments.len() => {
                self.call_candidate(only, object, &call)
            }
            [_] if self.broken.contains_key(name) => Err(self.broken[name].error.clone()),
            [only] => {
                let error = Diagnostic::at(
                    span,
                    format!(
                        "`{}` takes {}, not {}",
                        shown(&call),
                        count(only.parameters.len() as u64, "argument"),
                        arguments.len()
                    ),
                );
                let parameters = only
                    .parameters
                    .iter()
                    .zip(&only.declaration.parameters)
                    .map(|(declared, each)| format!("{} {}", declared.ty, each.name));
                Err(error.help(format!(
                    "its parameters are ({})",
                    parameters.collect::<Vec<_>>().join(", ")
                )))
            }
            [] if !failures.is_empty() => Err(failures.swap_remove(0)),
            _ => Err(self
                .broken
                .get(name)
                .map_or_else(|| no_version(&call), |broken| broken.error.clone())),
        }
    }

    pub(super) fn call_candidate(
        &mut self,
        candidate: &Candidate,
        object: Option<Expr>,
        call: &Call,
    ) -> Typed<Expr> {
        let (declaration, span) = (&candidate.declaration, call.span);
        if declaration.specifiers.kernel && self.is_cuda() {
            return Err(unsupported::refuse(
                span,
                "calling a kernel from a kernel",
                "move the shared code into a `__device__` function",
            ));
        }
        if declaration.body.is_none() {
            let error = Diagnostic::at(
                span,
                format!(
                    "`{}` is declared, but its body is not in this file",
                    shown(call)
                ),
            );
            return Err(self.broken.get(call.name).map_or_else(
                || error.help("copy its definition here, or `#include` the file that has it"),
                |broken| broken.error.clone(),
            ));
        }
        if !self.runs_on_device(declaration, candidate.scope)
            && !self.runs_on_device(&candidate.defaults, candidate.scope)
        {
            let error = Diagnostic::at(
                span,
                format!(
                    "`{}` is a host function, which a kernel cannot call",
                    shown(call)
                ),
            );
            return Err(error.help("put `__device__` before its definition"));
        }
        let mut values = Vec::new();
        if candidate.takes_this() {
            let object = object
                .zip(candidate.owner.as_ref())
                .map(|(object, owner)| self.upcast(object, owner))
                .transpose()?
                .filter(|object| Some(&object.ty) == candidate.owner.as_ref())
                .ok_or_else(|| not_a(call.name, "static method", span))?;
            let pointer = self.address_of(object)?;
            values.push(Expr {
                ty: candidate.this_type(),
                ..pointer
            });
        }
        for (index, parameter) in candidate.parameters.iter().enumerate() {
            values.push(
                match (
                    call.arguments.get(index),
                    &candidate.defaults.parameters[index].initializer,
                ) {
                    (Some(Argument::Value(value)), _) => self.pass(value.clone(), parameter)?,
                    (Some(Argument::Braces(braces)), _) => self.initial_value(braces, parameter)?,
                    (None, Some(default)) => self.within(candidate.scope, span, |typer| {
                        typer.initial_value(default, parameter)
                    })?,
                    (None, None) => return Err(no_version(call)),
                },
            );
        }
        let (function, result) = match self.instantiate(candidate, span) {
            Ok(instance) => instance,
            Err(errors)
                if self.is_library(candidate.scope)
                    && !errors.iter().any(|error| {
                        error
                            .span
                            .is_some_and(|at| at.file == span.file && !self.frame.built_in)
                    }) =>
            {
                let assertion = errors
                    .into_iter()
                    .find(|error| error.message.starts_with("static assertion"));
                return Err(assertion.map_or_else(
                    || no_version(call),
                    |error| Diagnostic {
                        span: Some(span),
                        ..error
                    },
                ));
            }
            Err(errors) => {
                return self
                    .all(errors.into_iter().map(Err::<(), _>))
                    .and(Err(Diagnostic::silent()));
            }
        };
        let made = Expr::new(ExprKind::Call(function, values), result.stored(), span);
        let folded = (declaration.specifiers.constexpr && made.ty.scalar().is_some())
            .then(|| self.fold(&made))
            .flatten();
        Ok(folded.unwrap_or(if result.is_reference {
            deref(made)
        } else {
            made
        }))
    }

    pub(super) fn call_constructor(
        &mut self,
        ty: &Type,
        arguments: &[Argument],
        span: Span,
    ) -> Typed<Expr> {
        self.call_one_of(
            &self.members(ty, CONSTRUCTOR),
            &ty.to_string(),
            &[],
            None,
            arguments,
            span,
        )
    }

    /// The user's `operator` for these operands, if one of them is a struct and there is one.
    pub(super) fn overloaded(
        &mut self,
        symbol: &str,
        operands: &[&Expr],
        span: Span,
    ) -> Typed<Option<Expr>> {
        if !operands.iter().any(|operand| operand.ty.is_struct()) {
            return Ok(None);
        }
        let name = format!("operator{symbol}");
        let arguments: Vec<Argument> = operands
            .iter()
            .map(|&operand| Argument::Value(operand.clone()))
            .collect();
        let free = Call {
            name: &name,
            written: &[],
            object: None,
            arguments: &arguments,
            user_conversions: true,
            span,
        };
        let method = Call {
            object: Some(operands[0].place.unwrap_or_default()),
            arguments: &arguments[1..],
            ..free
        };
        let outside = self
            .enclosing(self.scope)
            .filter(|&scope| self.scopes[scope].owner.is_none());
        let mut found: Vec<Entity> = outside
            .filter_map(|scope| self.find_in(scope, &name))
            .flatten()
            .cloned()
            .collect();
        found.extend(self.associated(&name, &arguments));
        let methods = self
            .rank(
                &self.members(&operands[0].ty, &name),
                &method,
                &mut Vec::new(),
            )
            .into_iter()
            .find(Candidate::takes_this);
        let function = self.rank(&found, &free, &mut Vec::new()).into_iter().next();
        let choices = [
            methods.map(|best| (best, &method)),
            function.map(|best| (best, &free)),
        ];
        let best = choices
            .into_iter()
            .flatten()
            .filter(|(best, _)| best.cost.is_some())
            .min_by_key(|(best, _)| best.cost);
        best.map(|(best, call)| self.call_candidate(&best, Some(operands[0].clone()), call))
            .transpose()
    }
}

fn shown<'a>(call: &Call<'a>) -> &'a str {
    if call.name == syntax::CONVERSION {
        "this conversion"
    } else {
        call.name
    }
}

fn no_version(call: &Call) -> Diagnostic {
    mismatch(
        shown(call),
        call.arguments.iter().map(|argument| {
            argument
                .value()
                .map_or("{...}".into(), |value| value.ty.to_string())
        }),
        call.span,
    )
}

pub fn mismatch(name: &str, types: impl Iterator<Item = String>, span: Span) -> Diagnostic {
    let usage = USAGES
        .iter()
        .find(|usage| usage.split('(').next() == Some(name));
    Diagnostic::at(
        span,
        format!(
            "no version of `{name}` takes ({})",
            types.collect::<Vec<_>>().join(", ")
        ),
    )
    .help(usage.map_or(
        "check the number of arguments, and cast them so that their types agree".into(),
        |usage| format!("it is called like `{usage}`"),
    ))
}
