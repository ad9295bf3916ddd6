//! Reads JSON values whose type a test is sure of. Each function fails the test if the value has another.

use serde_json::Value;

#[track_caller]
pub fn array(value: &Value) -> &[Value] {
    value.as_array().expect("an array")
}

#[track_caller]
pub fn string(value: &Value) -> &str {
    value.as_str().expect("a string")
}

#[track_caller]
pub fn integer(value: &Value) -> u64 {
    value.as_u64().expect("a whole number")
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}
