//! Times the scope from an action to a drawn frame: `cargo bench --bench scope`.

fn main() {
    for (what, time) in warpscope::time_the_scope() {
        println!("{:>8.1} ms  {what}", time.as_secs_f64() * 1000.0);
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .filter_map(|line| line.strip_prefix("VmHWM:"))
        .for_each(|peak| println!("{} of memory at the most", peak.trim()));
}
