//! Matches the arguments that the user wrote to the kernel's parameters, by name or by position.

use super::error::{BindError, KernelSignature, LaunchMismatch};
use crate::lang::Unit;
use crate::lang::token::Name;
use crate::lang::tree::{FunctionId, Program, VariableId};
use crate::launch::notation::{ArgumentSyntax, ArgumentValue, Lets, parse_setting, setting_name};
use crate::source::Span;

/// The values that the user gave for a launch.
pub struct GivenArguments {
    /// For each parameter, its argument unless that was left out.
    pub parameters: Vec<Option<ArgumentSyntax>>,
    pub variables: Vec<VariableValue>,
}

/// What a launch gives to a `__constant__` or `__device__` variable.
pub struct VariableValue {
    pub variable: VariableId,
    pub value: ArgumentValue,
    pub span: Span,
}

/// Each of `settings` is `name=value`, and replaces the written argument if the kernel has such a parameter.
///
/// One that sets a name in `lets` has already shaped what is written, so it gives only an argument that was left out.
pub fn match_arguments(
    unit: &mut Unit,
    kernel: FunctionId,
    written: Vec<ArgumentSyntax>,
    settings: &[String],
    lets: &Lets,
) -> Result<GivenArguments, BindError> {
    let signature = signature(unit.program(), kernel);
    let mut given = match_written(unit, &signature, written)?;
    let left_out = given.left_out();
    for setting in settings {
        if let Some(index) = parameter_index(&signature, setting_name(setting))
            && (left_out.contains(&index) || !lets.takes_setting(setting))
            && let Some(argument) = parse_setting(setting, unit)?
        {
            given.parameters[index] = Some(argument);
        }
    }
    Ok(given)
}

/// Whether the kernel has the parameter that `name=value` is for.
pub fn takes_setting(program: &Program, kernel: FunctionId, setting: &str) -> bool {
    parameter_index(&signature(program, kernel), setting_name(setting)).is_some()
}

fn match_written(
    unit: &mut Unit,
    signature: &KernelSignature,
    written: Vec<ArgumentSyntax>,
) -> Result<GivenArguments, BindError> {
    let mut given = GivenArguments {
        parameters: vec![None; signature.parameters.len()],
        variables: Vec::new(),
    };
    // An argument with no name is for the parameter after the last one that was given.
    let mut index = 0;
    for argument in written {
        if let Some(name) = &argument.name {
            if let Some(named) = parameter_index(signature, &name.text) {
                index = named;
            } else if let Some(variable) = unit.device_variable(name) {
                given.variables.push(VariableValue {
                    variable,
                    value: argument.value,
                    span: argument.span,
                });
                continue;
            } else {
                let mismatch = LaunchMismatch::UnknownParameter {
                    kernel: signature.clone(),
                    name: name.text.clone(),
                };
                return Err(mismatch.at(name.span));
            }
        }
        given.set_once(index, argument, signature)?;
        index += 1;
    }
    Ok(given)
}

fn signature(program: &Program, kernel: FunctionId) -> KernelSignature {
    let function = &program.functions[kernel];
    let name_of = |&id: &VariableId| -> Name { program.variables[id].name.clone() };
    KernelSignature {
        name: function.name.clone(),
        parameters: function.parameters.iter().map(name_of).collect(),
    }
}

fn parameter_index(signature: &KernelSignature, name: &str) -> Option<usize> {
    signature.parameters.iter().position(|each| each == name)
}

impl GivenArguments {
    fn set_once(
        &mut self,
        index: usize,
        argument: ArgumentSyntax,
        signature: &KernelSignature,
    ) -> Result<(), BindError> {
        let Some(slot) = self.parameters.get_mut(index) else {
            let kernel = signature.clone();
            return Err(LaunchMismatch::TooManyArguments { kernel }.at(argument.span));
        };
        if slot.is_some() {
            let mismatch = LaunchMismatch::RepeatedArgument {
                kernel: signature.clone(),
                name: signature.parameters[index].clone(),
            };
            return Err(mismatch.at(argument.span));
        }
        *slot = Some(argument);
        Ok(())
    }

    /// The indices of the parameters that have no argument.
    pub fn left_out(&self) -> Vec<usize> {
        (0..self.parameters.len())
            .filter(|&index| self.parameters[index].is_none())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::launch::request::Request;
    use crate::launch::testing::{plan, plan_with, refusal, texts};

    fn source(arguments: &str) -> String {
        format!("// launch: k<<<1, 1>>>({arguments})\n__global__ void k(int a, int b, int c) {{}}")
    }

    #[test]
    fn a_position_counts_from_the_last_name() {
        let plan = plan(&source("b = 20, 30, a = 10"));
        assert_eq!(texts(&plan), ["k<<<1, 1>>>(a = 10, b = 20, c = 30)"]);
        assert!(!plan.launches[0].guessed);
    }

    #[test]
    fn what_is_left_out_is_marked_as_guessed() {
        let launch = &plan(&source("b = 20")).launches[0];
        assert_eq!(launch.guessed_arguments, [0, 2]);
        assert!(launch.guessed);
    }

    #[test]
    fn a_setting_replaces_an_argument_and_must_name_one() {
        let with_setting = |setting: &str| {
            let request = Request {
                settings: vec![setting.into()],
                ..Request::default()
            };
            plan_with(&source("1, 2, 3"), &request)
        };
        let plan = with_setting("b = 7").unwrap();
        assert_eq!(texts(&plan), ["k<<<1, 1>>>(a = 1, b = 7, c = 3)"]);

        let error = with_setting("d=7").err().unwrap();
        assert!(error.to_string().contains("`d=7` names no parameter"));
    }

    #[test]
    fn arguments_that_match_no_free_parameter_are_refused() {
        assert_eq!(refusal(&source("d = 1")), "`k` has no parameter named `d`");
        assert_eq!(refusal(&source("c = 1, 2")), "`k` takes only 3 arguments");
        assert_eq!(refusal(&source("1, a = 2")), "`a` is given twice");
    }
}
