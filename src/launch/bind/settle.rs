//! Settles a launch's shape and its integers: as the user gives them, or else as the host does, or else by a guess.

use super::error::BindError;
use super::matching::GivenArguments;
use super::shape::GivenShape;
use crate::arch::Shape;
use crate::lang::Unit;
use crate::lang::tree::{FunctionId, Program};
use crate::lang::types::Layouts;
use crate::launch::guess::{
    Assumptions, Guess, Inference, Numbers, Reading, guess_block, settle, usable_host_launch,
};
use crate::launch::host::{HostContents, HostLaunch};
use crate::launch::members::ArgumentPart;
use crate::launch::notation::ArgumentValue;
use crate::launch::symbolic::Influence;

pub struct Settled {
    pub inference: Inference,
    /// As much of the host's launch as agrees with the shape.
    pub host: HostLaunch,
    /// The host's launch is used, and every integer that steers an access is its own. So are its sizes in bytes, then.
    pub is_hosts_own: bool,
}

/// What the user says of a kernel's sources.
struct Given {
    numbers: Numbers,
    sources: Influence,
}

pub fn settle_launch(
    unit: &mut Unit,
    kernel: FunctionId,
    given_shape: &GivenShape,
    arguments: &GivenArguments,
    assumptions: &Assumptions,
    guesses: &mut Vec<Guess>,
) -> Result<Settled, BindError> {
    let reading = Reading::new(unit.program(), kernel);
    let given = Given::of(unit.program(), kernel, arguments, &reading);
    let mut known = given.numbers.clone();
    for (path, &value) in &assumptions.numbers {
        if let Some(id) = reading.facts.source(path) {
            known[id].get_or_insert(value);
        }
    }
    let parameters = unit.program().functions[kernel].parameters.iter();
    let sources: Vec<_> = parameters
        .map(|&id| reading.facts.source(&unit.program().variables[id].name))
        .collect();

    let mut host = HostLaunch::default();
    if !given_shape.has_grid() {
        let replaced: Vec<Option<i64>> = sources.iter().map(|&source| known[source?]).collect();
        host = usable_host_launch(
            unit,
            kernel,
            &reading,
            &replaced,
            assumptions.is_trial,
            guesses,
        );
    }
    let function = &unit.program().functions[kernel];
    let fixed_block = given_shape.fixed_block(function);
    let block = fixed_block.unwrap_or_else(|| {
        let preferred = host.block.or(assumptions.block);
        given_shape
            .fit_block(preferred.unwrap_or_else(|| guess_block(&reading, function.most_threads)))
    });
    // The host worked out its grid and its shared memory for its own block.
    if host.block != Some(block) {
        host = HostLaunch::default();
    }

    let mut stated = given.sources;
    let mut stated_lengths = given.sources;
    let mut has_assumed_size = false;
    for (argument, &source) in host.arguments.iter().zip(&sources) {
        let Some(id) = source.filter(|&id| !given.sources.has(id)) else {
            continue;
        };
        if known[id].is_some() || argument.is_assumed {
            has_assumed_size = true;
        } else if argument.number.is_some()
            || argument
                .allocation
                .is_some_and(|each| each.contents != HostContents::Unknown)
        {
            stated |= Influence::of(id);
        }
        if let Some(number) = argument
            .number
            .filter(|_| reading.integers().any(|integer| integer == id))
        {
            known[id].get_or_insert(number.as_integer() as i64);
        }
    }
    let is_hosts_own = host.grid.is_some()
        && reading
            .integers()
            .all(|id| known[id].is_some() || !reading.steers_accesses(id));
    for (argument, &source) in host.arguments.iter().zip(&sources) {
        if is_hosts_own && argument.allocation.is_some() {
            stated_lengths |= source.into_iter().collect();
        }
    }

    let stated_grid = given_shape.grid(block)?.or(host.grid);
    let (grid, numbers) = settle(&reading, block, stated_grid.or(assumptions.grid), &known);
    let shape = Shape { grid, block };
    given_shape.check(shape, function)?;
    let all: Influence = (0..reading.facts.sources.len()).collect();
    let has_stated_size = reading
        .integers()
        .any(|id| stated.has(id) && reading.is_size(id));
    let inference = Inference {
        shape,
        numbers,
        guessed: all.without(stated),
        from_host: if host.grid.is_some() {
            stated.without(given.sources)
        } else {
            Influence::default()
        },
        guessed_lengths: all.without(stated_lengths),
        is_block_guessed: fixed_block.is_none() && host.block.is_none(),
        grid_follows_sizes: stated_grid.or(assumptions.grid).is_none()
            || (host.grid.is_some() && has_assumed_size),
        is_grid_free: stated_grid.is_none() && !has_stated_size,
        is_scaled_down: host.span.is_some() && host.grid.is_none(),
        max_threads: function.most_threads,
        reading,
    };
    Ok(Settled {
        inference,
        host,
        is_hosts_own,
    })
}

impl Given {
    fn of(
        program: &Program,
        kernel: FunctionId,
        arguments: &GivenArguments,
        reading: &Reading,
    ) -> Given {
        let mut given = Given {
            numbers: vec![None; reading.facts.sources.len()],
            sources: Influence::default(),
        };
        let parameters = program.functions[kernel]
            .parameters
            .iter()
            .zip(&arguments.parameters);
        let parameters =
            parameters.filter_map(|(&id, argument)| Some((id, &argument.as_ref()?.value)));
        let variables = arguments
            .variables
            .iter()
            .map(|each| (each.variable, &each.value));
        for (id, value) in parameters.chain(variables) {
            let variable = &program.variables[id];
            given.add(
                &ArgumentPart::whole(&variable.name, &variable.ty),
                Some(value),
                &program.layouts,
                reading,
            );
        }
        given
    }

    /// There is no `value` for a member of a struct that is given as a flat list.
    fn add(
        &mut self,
        part: &ArgumentPart,
        value: Option<&ArgumentValue>,
        layouts: &Layouts,
        reading: &Reading,
    ) {
        if let Some(id) = reading.facts.source(&part.path) {
            self.sources |= Influence::of(id);
            let number = value
                .and_then(ArgumentValue::as_number)
                .filter(|_| part.ty.is_integer());
            self.numbers[id] = number.map(|number| number.as_integer() as i64);
            return;
        }
        let members = part.members(layouts);
        let items = match value {
            Some(ArgumentValue::List(items)) if items.len() == members.len() => &items[..],
            _ => &[],
        };
        for (index, member) in members.iter().enumerate() {
            self.add(member, items.get(index), layouts, reading);
        }
    }
}
