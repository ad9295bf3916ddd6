//! Times the scope from an action to a drawn frame: `cargo bench --bench scope`.

fn main() {
    for (action, time) in warpscope::time_the_scope() {
        let milliseconds = time.as_secs_f64() * 1000.0;
        println!("{milliseconds:>8.1} ms  {action}");
    }
    if let Some(peak) = peak_memory() {
        println!("{peak} of memory at the most");
    }
}

/// The most memory that this process has held, with its unit. Only Linux tells.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let high_water_mark = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(high_water_mark.trim().into())
}
