//! Finds out which OpenCL platforms this machine has.

use std::sync::LazyLock;

use serde_json::Value;

use super::json::{array, string};
use super::process::warpscope;

static LISTING: LazyLock<Value> = LazyLock::new(|| warpscope(&["devices", "--json"]).json());

/// `name` is `pocl`, `intel` or `nvidia`.
fn has_device(name: &str) -> bool {
    // PoCL's platform goes by its full name.
    let wanted = if name == "pocl" {
        "portable computing"
    } else {
        name
    };
    array(&LISTING["devices"]).iter().any(|device| {
        let platform = string(&device["platform"]).to_lowercase();
        platform.contains(wanted)
    })
}

/// Fails the test if the platform is missing. Without this, `--device intel` could find PoCL on an Intel processor.
#[track_caller]
pub fn require_device(name: &str) {
    let remedy = "`docs/devices.md` says how to get one";
    assert!(has_device(name), "there is no {name} device; {remedy}");
}
