//! Times `exec`'s start, its launches and its copies: `cargo bench --bench programs`.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

const WARPSCOPE: &str = env!("CARGO_BIN_EXE_warpscope");
const SMALL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/programs/small.cu");
const CALLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/programs/calls.cu");
const ROUNDS: usize = 5;

fn main() {
    let cache = tempfile::tempdir().expect("a temporary folder");
    let cache = cache.path();
    println!("| What | Figure |\n|---|---|");

    let compiler_alone = median(|_| {
        let mut compiler = Command::new("c++");
        compiler.args(["-x", "c++", SMALL, "-o"]);
        seconds(compiler.arg(cache.join("plain")))
    });
    println!("| The C++ compiler alone | {compiler_alone:.2} s |");

    let first_ever = seconds(&mut exec(cache, SMALL));
    println!("| The first `exec` ever, which builds the runtime | {first_ever:.2} s |");

    // A new macro makes it a new program to the cache.
    let changed = median(|round| seconds(exec(cache, SMALL).arg(format!("-DROUND={round}"))));
    println!("| `exec` of a program that has changed | {changed:.2} s |");

    let unchanged = median(|_| seconds(&mut exec(cache, SMALL)));
    println!("| `exec` of one that has not | {unchanged:.3} s |");

    let status = exec(cache, CALLS).arg("-O2").status();
    assert!(status.expect("warpscope starts").success());
}

fn exec(cache: &Path, program: &str) -> Command {
    let mut command = Command::new(WARPSCOPE);
    command.args(["exec", program]).env("XDG_CACHE_HOME", cache);
    command
}

fn seconds(command: &mut Command) -> f64 {
    let start = Instant::now();
    let output = command.output().expect("the command starts");
    assert!(output.status.success(), "{output:?}");
    start.elapsed().as_secs_f64()
}

fn median(time: impl FnMut(usize) -> f64) -> f64 {
    let mut times: Vec<f64> = (0..ROUNDS).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}
