//! Makes a [`Plan`]: compiles the file, chooses its launches, and completes each one.

use std::sync::Arc;

use super::architecture::choose_arch;
use super::bind::Binder;
use super::compile::{code_of, compile};
use super::expectation::bind_expectations;
use super::guess::Guess;
use super::plan::Plan;
use super::reorder::reorder_threads;
use super::request::Request;
use super::select::select_launches;
use super::work_dim::answer_work_dim;
use crate::lang::Input;
use crate::source::Result;

impl Plan {
    pub fn new(input: &Input, request: &Request) -> Result<Plan> {
        if let Some(replay) = &request.replay {
            return replay.plan(input, request, choose_arch(input, request)?);
        }
        let (input, container) = code_of(input)?;
        let input = &*input;
        let arch = choose_arch(input, request)?;
        let mut guesses = Vec::from_iter(container.map(Guess::Extracted));
        let mut unit = compile(input, request, &arch, &mut guesses)?;
        if let Some(fragment) = &unit.fragment
            && !fragment.guesses.is_empty()
        {
            let meanings = fragment.guesses.iter().map(ToString::to_string).collect();
            guesses.push(Guess::Fragment { meanings });
        }

        let written = select_launches(&mut unit, input, request, &mut guesses)?;
        let mut binder = Binder::new(&mut unit, input, request, &arch, &mut guesses);
        let mut launches = Vec::new();
        for syntax in written {
            launches.push(binder.bind(syntax)?);
        }
        let buffers = binder.finish()?;
        let expectations = bind_expectations(&mut unit, input, request, &buffers, &mut guesses)?;

        let fragment = unit.fragment.as_ref().map(|fragment| fragment.kind);
        let old_warp_calls = unit.old_warp_calls().to_vec();
        let (mut program, sources) = unit.finish();
        answer_work_dim(&mut program, &mut launches);
        let mut plan = Plan {
            program: Arc::new(program),
            sources,
            arch,
            launches,
            buffers,
            expectations,
            request: request.clone(),
            guesses,
            notes: Vec::new(),
            fragment,
            old_warp_calls,
        };
        plan.notes = plan.guesses.iter().map(Guess::to_string).collect();
        if let Some((launch, order)) = &request.order {
            reorder_threads(&mut plan, *launch, order);
        }
        Ok(plan)
    }
}
