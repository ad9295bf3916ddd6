//! Times whole processes beside PoCL and Oclgrind: `cargo bench --bench speed`.

use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

const WARPSCOPE: &str = env!("CARGO_BIN_EXE_warpscope");
const OCLGRIND: &str = "oclgrind-kernel";
const KERNEL_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/kernels");
const TIMED_FOLDER: &str = "../../tests/cases/times/reference";
const COMMANDS: [&str; 3] = ["run", "check", "profile"];
const PROGRAM: &str = "../programs/launches.cu";
/// `PROGRAM` has this many of the first launches of `HOMEWORK`, and they have a mean of their own.
const FIRST_FEW: usize = 3;
const RUNS: usize = 5;

/// A kernel's name in `benches/kernels`, and the flags that give it the size of homework.
const HOMEWORK: [(&str, &[&str]); 5] = [
    (
        "matmul",
        &[
            "--launch",
            "matmul<<<(40, 40), (16, 16)>>>(fill(409600, 1), fill(409600, 2), zeros(409600), 640)",
        ],
    ),
    (
        "reduce",
        &[
            "--launch",
            "reduce<<<32768, 256>>>(fill(8388608, 3), zeros(32768))",
        ],
    ),
    (
        "stencil",
        &[
            "--launch",
            "stencil<<<(128, 128), (16, 16)>>>(fill(4194304, 1), zeros(4194304), 2048)",
        ],
    ),
    ("histogram", &["--grid", "512", "--set", "n=100000000"]),
    ("mandelbrot", &["--grid", "16,32,24"]),
];

/// A file in `TIMED_FOLDER`, and the kernel whose first launch line there is taken.
const OTHER_KINDS: [(&str, &str); 8] = [
    ("arithmetic", "uneven"),
    ("arithmetic", "indexed_privately"),
    ("copy", "by_fours"),
    ("histogram", "in_global"),
    ("matmul", "by_columns"),
    ("sum", "by_remainder"),
    ("sum", "by_shuffles"),
    ("transpose", "staged<33>"),
];

struct Benchmark {
    name: &'static str,
    /// The file and its flags.
    arguments: Vec<String>,
}

fn main() {
    println!("Times are in ms. NaN means that Oclgrind or PoCL is not installed.");
    let homework = HOMEWORK.map(|(name, flags)| {
        let mut arguments = vec![format!("{name}.cl")];
        arguments.extend(flags.iter().map(ToString::to_string));
        Benchmark { name, arguments }
    });
    let other_kinds = OTHER_KINDS.map(|(file, name)| first_launch(file, name));
    compare_with_pocl(&homework, &[HOMEWORK.len(), FIRST_FEW]);
    compare_with_pocl(&other_kinds, &[OTHER_KINDS.len()]);
    compare_one_core_with_two(&homework);
    compare_exec_with_check(&homework[..FIRST_FEW]);
    show_growth_with_work();
    compare_with_oclgrind();
}

fn first_launch(file: &str, name: &'static str) -> Benchmark {
    let path = format!("{TIMED_FOLDER}/{file}.cu");
    let source = std::fs::read_to_string(format!("{KERNEL_FOLDER}/{path}"))
        .expect("the file is in the project");
    let mut launches = source
        .lines()
        .filter_map(|line| line.strip_prefix("// launch: "));
    let launch = launches
        .find(|launch| launch.starts_with(name))
        .expect("the file launches it");
    Benchmark {
        name,
        arguments: vec![path, "--launch".into(), launch.into()],
    }
}

impl Benchmark {
    fn command_line<'a>(&'a self, verb: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
        let mut line = vec![verb];
        line.extend(self.arguments.iter().map(String::as_str));
        line.extend(flags);
        line
    }

    fn time_ms(&self, verb: &str, flags: &[&str]) -> f64 {
        median_ms(RUNS, WARPSCOPE, &self.command_line(verb, flags))
    }

    /// The time that PoCL reports for the kernel alone, without compiling or copying.
    fn kernel_ms_on_pocl(&self) -> Option<f64> {
        let arguments = self.command_line("run", &["--device", "pocl", "--time", "--json"]);
        let output = command(WARPSCOPE, &arguments).output().ok()?;
        let report: Value = serde_json::from_slice(&output.stdout).ok()?;
        report["timings"][0]["median_ms"].as_f64()
    }
}

/// `means_of` has the numbers of first benchmarks to give a mean for.
fn compare_with_pocl(benchmarks: &[Benchmark], means_of: &[usize]) {
    println!("\n| Kernel | PoCL's kernel | `run` | `check` | `profile` |");
    println!("|---|--:|--:|--:|--:|");
    let mut ratios = COMMANDS.map(|_| Vec::new());
    for benchmark in benchmarks {
        let pocl_ms = benchmark.kernel_ms_on_pocl().unwrap_or(f64::NAN);
        print!("| {} | {pocl_ms:.0} |", benchmark.name);
        for (verb, ratios) in COMMANDS.into_iter().zip(&mut ratios) {
            let own_ms = benchmark.time_ms(verb, &[]);
            print!(" {own_ms:.0} ({:.1}×) |", own_ms / pocl_ms);
            ratios.push(own_ms / pocl_ms);
        }
        println!();
    }
    for &count in means_of {
        let [run, check, profile] = ratios
            .each_ref()
            .map(|ratios| geometric_mean(&ratios[..count]));
        println!("| geometric mean of {count} | | {run:.1}× | {check:.1}× | {profile:.1}× |");
    }
}

/// The program has been built before, so its time is a start, its copies and its launch.
fn compare_exec_with_check(benchmarks: &[Benchmark]) {
    println!("\n| Kernel | `check` | `exec` |");
    println!("|---|--:|--:|");
    for benchmark in benchmarks {
        let name = benchmark.name;
        let launch = &benchmark.arguments[2];
        let check = median_ms(RUNS, WARPSCOPE, &["check", PROGRAM, "--launch", launch]);
        let exec = median_ms(RUNS, WARPSCOPE, &["exec", PROGRAM, "--", name]);
        println!("| {name} | {check:.0} | {exec:.0} |");
    }
}

fn compare_one_core_with_two(benchmarks: &[Benchmark]) {
    println!("\n| Gain from a second core | `run` | `check` | `profile` |");
    println!("|---|--:|--:|--:|");
    for benchmark in benchmarks {
        print!("| {} |", benchmark.name);
        for verb in COMMANDS {
            let one = benchmark.time_ms(verb, &["--cores", "1"]);
            let two = benchmark.time_ms(verb, &["--cores", "2"]);
            print!(" {:.2}× |", one / two);
        }
        println!();
    }
}

fn show_growth_with_work() {
    println!();
    for verb in COMMANDS {
        let time_with = |size| median_ms(RUNS, WARPSCOPE, &[verb, "histogram.cl", "--set", size]);
        let small = time_with("n=30000000");
        let large = time_with("n=300000000");
        let growth = large / small;
        println!("Ten times the histogram's work takes `{verb}` {growth:.1} times as long.");
    }
}

/// On the smaller launch that each kernel's own file gives, which is also in `NAME.sim`.
fn compare_with_oclgrind() {
    println!("\n| Kernel | `run` | Oclgrind | `check` | Oclgrind checking |");
    println!("|---|--:|--:|--:|--:|");
    let mut run_speedups = Vec::new();
    let mut check_speedups = Vec::new();
    for (name, _) in HOMEWORK {
        let kernel = format!("{name}.cl");
        let sim_file = format!("{name}.sim");
        let run = median_ms(RUNS, WARPSCOPE, &["run", &kernel]);
        let their_run = median_ms(1, OCLGRIND, &[&sim_file]);
        let check = median_ms(RUNS, WARPSCOPE, &["check", &kernel]);
        let their_check = median_ms(1, OCLGRIND, &["--data-races", "--uninitialized", &sim_file]);
        println!("| {name} | {run:.0} | {their_run:.0} | {check:.0} | {their_check:.0} |");
        run_speedups.push(their_run / run);
        check_speedups.push(their_check / check);
    }
    let run = geometric_mean(&run_speedups);
    let check = geometric_mean(&check_speedups);
    println!("| geometric mean | | {run:.0}× | | {check:.0}× |");
}

fn geometric_mean(numbers: &[f64]) -> f64 {
    let product: f64 = numbers.iter().product();
    product.powf(1.0 / numbers.len() as f64)
}

fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    command.current_dir(KERNEL_FOLDER);
    command.stderr(Stdio::null());
    command
}

/// NaN if the program is missing or fails.
fn median_ms(runs: usize, program: &str, arguments: &[&str]) -> f64 {
    let mut times = Vec::new();
    for _ in 0..runs {
        let start = Instant::now();
        let status = command(program, arguments).stdout(Stdio::null()).status();
        if !status.is_ok_and(|status| status.success()) {
            return f64::NAN;
        }
        times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}
