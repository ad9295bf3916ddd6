//! Runs the kernel that `--against` names on the same inputs, for the values to expect.

use crate::engine::error::EngineError;
use crate::engine::job::Job;
use crate::engine::run::Run;
use crate::engine::simulate::simulate_plan;
use crate::engine::simulator::Watch;
use crate::gpu::BufferId;
use crate::lang::Input;
use crate::lang::token::Name;
use crate::launch::{ArgumentValue, Expectation, Plan, Request};
use crate::source::Result;

/// The other kernel's run.
pub struct Reference {
    pub job: Job,
    /// Its plan before it ran, with the inputs of the kernel that is being judged.
    pub start: Plan,
    pub run: Run,
    /// The buffers that it wrote, each with its counterpart.
    pub outputs: Vec<BufferPair>,
    written_elements: u64,
}

#[derive(Clone, Copy)]
pub struct BufferPair {
    pub own: BufferId,
    pub theirs: BufferId,
}

/// The first launch that has a parameter of some name, and the parameter's index.
#[derive(Clone)]
struct Parameter {
    name: Name,
    launch: usize,
    index: usize,
    is_pointer: bool,
}

/// One of the judged kernel's parameters, and the reference's that gets the same argument.
struct ParameterPair {
    own: Parameter,
    theirs: Parameter,
}

impl Reference {
    /// `own` is the plan of the kernel that is being judged, before it has run.
    pub fn run(job: &Job, input: &Input, own: &Plan) -> Result<Reference> {
        let mut job = job.simulated(Watch::default());
        job.input = input.clone();
        job.limits.deadline = None;
        job.request = Request {
            arch: Some(own.arch.name.clone()),
            warp_size: job.request.warp_size,
            skips_file_expectations: true,
            ..Request::default()
        };
        let alone = Plan::new(input, &job.request)?;
        let pairs = pair_parameters(own, &alone).map_err(|parameter| {
            let file = input.name.clone();
            EngineError::NoCounterpart { file, parameter }
        })?;
        for pair in &pairs {
            let value = value_to_pass(own, &alone, pair);
            job.request.values.insert(pair.theirs.name.clone(), value);
        }

        // A launch that covers too little of the problem runs cleanly too, so the one that writes most is taken.
        let mut best: Option<Reference> = None;
        let mut first_failure = None;
        for request in requests_to_try(&job.request, own, &alone, &pairs) {
            let job = Job {
                request,
                ..job.clone()
            };
            match Reference::try_launch(job, own, &pairs) {
                Ok(tried)
                    if best
                        .as_ref()
                        .is_none_or(|best| tried.written_elements > best.written_elements) =>
                {
                    best = Some(tried);
                }
                Ok(_) => {}
                Err(error) => drop(first_failure.get_or_insert(error)),
            }
        }
        let file = input.name.clone();
        match (best, first_failure) {
            (Some(best), _) if !best.outputs.is_empty() => Ok(best),
            (None, Some(failure)) => Err(failure),
            _ => Err(EngineError::ReferenceWritesNothing { file }.into()),
        }
    }

    fn try_launch(job: Job, own: &Plan, pairs: &[ParameterPair]) -> Result<Reference> {
        let file = job.input.name.clone();
        let mut start = Plan::new(&job.input, &job.request)?;
        let shared = pair_buffers(own, &start, pairs);
        for pair in &shared {
            let source = &own.buffers[pair.own];
            let target = &mut start.buffers[pair.theirs];
            target.bytes = target.convert(source, &source.bytes);
        }
        let checked = job.simulated(Watch {
            outputs: true,
            ..Watch::CHECKS
        });
        let Some(simulation) = simulate_plan(&checked, start.clone()) else {
            return Err(EngineError::ReferenceWritesNothing { file }.into());
        };
        if let Some(finding) = simulation.run.first_error() {
            let finding = finding.clone();
            return Err(EngineError::ReferenceFails { file, finding }.into());
        }
        let written = |pair: &BufferPair| simulation.run.outputs[pair.theirs].written_elements();
        let mut outputs = shared;
        outputs.retain(|pair| written(pair) > 0 && own.may_write(pair.own));
        Ok(Reference {
            written_elements: outputs.iter().map(written).sum(),
            job,
            start,
            run: simulation.run,
            outputs,
        })
    }

    pub fn expectations(&self, own: &Plan) -> Vec<Expectation> {
        let expectation = |pair: &BufferPair| {
            let theirs = &self.run.plan.buffers[pair.theirs];
            Expectation {
                buffer: pair.own,
                bytes: own.buffers[pair.own].convert(theirs, &self.run.results[pair.theirs]),
                span: None,
            }
        };
        self.outputs.iter().map(expectation).collect()
    }
}

fn parameters(plan: &Plan) -> Vec<Parameter> {
    let mut all: Vec<Parameter> = Vec::new();
    for (launch, planned) in plan.launches.iter().enumerate() {
        for (index, value) in planned.values.iter().enumerate() {
            let variable = plan.parameter(launch, index);
            let is_known = all.iter().any(|known| known.name == variable.name);
            let is_passed_on = matches!(value, ArgumentValue::Named { constant: None, .. });
            if !is_known && !is_passed_on && !matches!(value, ArgumentValue::Local(_)) {
                all.push(Parameter {
                    name: variable.name.clone(),
                    launch,
                    index,
                    is_pointer: variable.ty.is_pointer(),
                });
            }
        }
    }
    all
}

/// Pairs by name, and what is left in order, pointers with pointers. It fails with a name that has no counterpart.
fn pair_parameters(own: &Plan, reference: &Plan) -> Result<Vec<ParameterPair>, Name> {
    let mut free = parameters(own);
    let mut pairs = Vec::new();
    let mut unmatched = Vec::new();
    for theirs in parameters(reference) {
        let is_namesake =
            |own: &Parameter| own.name == theirs.name && own.is_pointer == theirs.is_pointer;
        match free.iter().position(is_namesake) {
            Some(at) => pairs.push(ParameterPair {
                own: free.remove(at),
                theirs,
            }),
            None => unmatched.push(theirs),
        }
    }
    for theirs in unmatched {
        let is_guessed = reference.launches[theirs.launch]
            .guessed_arguments
            .contains(&theirs.index);
        match free
            .iter()
            .position(|own| own.is_pointer == theirs.is_pointer)
        {
            Some(at) => pairs.push(ParameterPair {
                own: free.remove(at),
                theirs,
            }),
            None if is_guessed => return Err(theirs.name),
            // Its own launch line says what to pass.
            None => {}
        }
    }
    Ok(pairs)
}

/// A buffer is passed as zeros, since its bytes are copied in afterwards.
fn value_to_pass(own: &Plan, reference: &Plan, pair: &ParameterPair) -> ArgumentValue {
    let launch = &own.launches[pair.own.launch];
    let value = launch.values[pair.own.index].clone();
    let pointee = reference
        .parameter(pair.theirs.launch, pair.theirs.index)
        .ty
        .pointee();
    let (Some((item, _)), &[(_, buffer, _)]) =
        (pointee, &launch.arguments[pair.own.index].targets()[..])
    else {
        return value.as_number().map_or(value, ArgumentValue::Number);
    };
    let values_per_item = reference.program.layouts.shown_leaves(item).len().max(1);
    let items = own.buffers[buffer].value_count() / values_per_item;
    let zeros = ArgumentValue::Zeros((items as u64).into());
    match value {
        ArgumentValue::Offset { elements, .. } => ArgumentValue::Offset {
            buffer: Box::new(zeros),
            elements,
        },
        _ => zeros,
    }
}

/// The buffers of paired arguments, and the variables of the same name and size.
fn pair_buffers(own: &Plan, reference: &Plan, pairs: &[ParameterPair]) -> Vec<BufferPair> {
    let targets = |plan: &Plan, parameter: &Parameter| {
        plan.launches[parameter.launch].arguments[parameter.index].targets()
    };
    let mut buffers = Vec::new();
    for pair in pairs {
        let both = targets(own, &pair.own)
            .into_iter()
            .zip(targets(reference, &pair.theirs));
        buffers.extend(both.map(|((_, own, _), (_, theirs, _))| BufferPair { own, theirs }));
    }
    for (theirs, variable) in reference.buffers.iter().enumerate() {
        let namesake = own.buffers.iter().position(|buffer| {
            buffer.name == variable.name && buffer.value_count() == variable.value_count()
        });
        if let Some(own) = namesake.filter(|_| variable.variable.is_some()) {
            buffers.push(BufferPair { own, theirs });
        }
    }
    buffers
}

/// The reference's own launch, the judged kernel's shape, a guess for the same sizes, and one thread.
fn requests_to_try(
    base: &Request,
    own: &Plan,
    alone: &Plan,
    pairs: &[ParameterPair],
) -> Vec<Request> {
    let with_shape = |grid: String, block: String| Request {
        grid: Some(grid),
        block: Some(block),
        ..base.clone()
    };
    let has_same_number = |pair: &ParameterPair| {
        let written = &alone.launches[pair.theirs.launch].values[pair.theirs.index];
        let passed = &base.values[&pair.theirs.name];
        written.as_number().map(|number| number.as_float())
            == passed.as_number().map(|number| number.as_float())
    };
    let [launch] = &alone.launches[..] else {
        return vec![base.clone()];
    };
    if !launch.guessed && pairs.iter().all(has_same_number) {
        return vec![base.clone()];
    }
    let shape = own.launches[0].shape;
    let guessed_grid = Request {
        launches: vec![format!("{}()", launch.kernel_text)],
        block: Some(launch.shape.block.to_string()),
        ..base.clone()
    };
    vec![
        base.clone(),
        with_shape(shape.grid.to_string(), shape.block.to_string()),
        guessed_grid,
        with_shape("1".into(), "1".into()),
    ]
}
