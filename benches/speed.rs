//! Times whole processes on the kernels in `benches/kernels`, beside Oclgrind and PoCL: `cargo bench --bench speed`.

use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

const WARPSCOPE: &str = env!("CARGO_BIN_EXE_warpscope");
const OCLGRIND: &str = "oclgrind-kernel";
const KERNEL_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/kernels");

/// A kernel in `NAME.cl`, with the same launch for Oclgrind in `NAME.sim`.
struct Benchmark {
    name: &'static str,
    /// The flags that make it last over a second on one core.
    enlarged: &'static [&'static str],
}

const BENCHMARKS: &[Benchmark] = &[
    Benchmark {
        name: "histogram",
        enlarged: &["--grid", "512", "--set", "n=500000000"],
    },
    Benchmark {
        name: "mandelbrot",
        enlarged: &["--grid", "16,32,96"],
    },
    Benchmark {
        name: "matmul",
        enlarged: &[
            "--launch",
            "matmul<<<(60, 60), (16, 16)>>>(fill(921600, 1), fill(921600, 2), zeros(921600), 960)",
        ],
    },
    Benchmark {
        name: "reduce",
        enlarged: &[
            "--launch",
            "reduce<<<163840, 256>>>(fill(41943040, 3), zeros(163840))",
        ],
    },
    Benchmark {
        name: "stencil",
        enlarged: &[
            "--launch",
            "stencil<<<(288, 288), (16, 16)>>>(fill(21233664, 1), zeros(21233664), 4608)",
        ],
    },
];

fn main() {
    println!("Times are in ms. NaN means that Oclgrind or PoCL is not installed.\n");
    compare_with_oclgrind();
    compare_one_core_with_two();
    show_growth_with_work();
}

/// The times of both programs for the same task.
struct Contest {
    warpscope_ms: f64,
    oclgrind_ms: f64,
}

impl Contest {
    fn speedup(&self) -> f64 {
        self.oclgrind_ms / self.warpscope_ms
    }

    fn table_cells(&self) -> String {
        format!(
            "{:.1} | {:.0} | {:.0}×",
            self.warpscope_ms,
            self.oclgrind_ms,
            self.speedup()
        )
    }
}

fn compare_with_oclgrind() {
    println!(
        "| Kernel | `run` | Oclgrind | Ratio | `check` | Oclgrind checking | Ratio | PoCL's kernel alone |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let mut run_speedups = Vec::new();
    let mut check_speedups = Vec::new();
    for Benchmark { name, .. } in BENCHMARKS {
        let kernel = format!("{name}.cl");
        let sim_file = format!("{name}.sim");
        // The shorter a run is, the noisier its time, so the more often it is repeated.
        let run = Contest {
            warpscope_ms: median_ms(21, WARPSCOPE, &["run", &kernel]),
            oclgrind_ms: median_ms(3, OCLGRIND, &[&sim_file]),
        };
        let check = Contest {
            warpscope_ms: median_ms(5, WARPSCOPE, &["check", &kernel]),
            oclgrind_ms: median_ms(1, OCLGRIND, &["--data-races", "--uninitialized", &sim_file]),
        };
        let pocl_ms = kernel_ms_on_pocl(&kernel).unwrap_or(f64::NAN);
        let run_cells = run.table_cells();
        let check_cells = check.table_cells();
        println!("| {name} | {run_cells} | {check_cells} | {pocl_ms:.1} |");
        run_speedups.push(run.speedup());
        check_speedups.push(check.speedup());
    }
    let run = geometric_mean(&run_speedups);
    let check = geometric_mean(&check_speedups);
    println!("| geometric mean | | | {run:.0}× | | | {check:.0}× | |");
}

fn compare_one_core_with_two() {
    println!("\n| Enlarged | One core | Two cores | Ratio |");
    println!("|---|--:|--:|--:|");
    for Benchmark { name, enlarged } in BENCHMARKS {
        let kernel = format!("{name}.cl");
        let time_on = |cores: &str| {
            let mut arguments = vec!["run", &kernel, "--cores", cores];
            arguments.extend(*enlarged);
            median_ms(7, WARPSCOPE, &arguments)
        };
        let one = time_on("1");
        let two = time_on("2");
        println!("| {name} | {one:.0} | {two:.0} | {:.2}× |", one / two);
    }
}

fn show_growth_with_work() {
    for verb in ["run", "check"] {
        let time_with = |size| median_ms(1, WARPSCOPE, &[verb, "histogram.cl", "--set", size]);
        let small = time_with("n=20000000");
        let large = time_with("n=200000000");
        let growth = large / small;
        println!("\nTen times the histogram's work takes `{verb}` {growth:.1} times as long.");
    }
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

/// The time that PoCL reports for the kernel alone, without compiling or copying.
fn kernel_ms_on_pocl(kernel: &str) -> Option<f64> {
    let arguments = ["run", kernel, "--device", "pocl", "--time", "--json"];
    let output = command(WARPSCOPE, &arguments).output().ok()?;
    let report: Value = serde_json::from_slice(&output.stdout).ok()?;
    report["timings"][0]["median_ms"].as_f64()
}
