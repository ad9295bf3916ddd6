//! Helpers for the unit tests of this folder.

use super::plan::Plan;
use super::request::Request;
use crate::lang::{Input, Unit};
use crate::source::Result;

const CUDA_ARCH: u32 = 900;

/// The file's name has no ending, so that its text decides the language.
fn input(source: &str) -> Input {
    Input {
        name: "kernel".into(),
        text: source.into(),
        ..Input::default()
    }
}

pub fn unit(source: &str) -> Unit {
    Unit::new(&input(source), CUDA_ARCH).unwrap()
}

pub fn plan_with(source: &str, request: &Request) -> Result<Plan> {
    Plan::new(&input(source), request)
}

pub fn plan(source: &str) -> Plan {
    plan_with(source, &Request::default()).unwrap()
}

/// The message of the error that planning `source` must give.
pub fn refusal(source: &str) -> String {
    match plan_with(source, &Request::default()) {
        Ok(plan) => panic!("this was accepted: {:?}", texts(&plan)),
        Err(error) => error.diagnostics[0].message.clone(),
    }
}

/// Each launch in the launch notation.
pub fn texts(plan: &Plan) -> Vec<&str> {
    let launches = plan.launches.iter();
    launches.map(|launch| launch.text.as_str()).collect()
}

/// The numbers that one of the plan's buffers starts with.
pub fn contents(plan: &Plan, name: &str) -> Vec<f64> {
    let mut buffers = plan.buffers.iter();
    let buffer = buffers.find(|buffer| buffer.name == name).unwrap();
    let values = buffer.values(&buffer.bytes);
    values.map(|value| value.as_float()).collect()
}
