//! Times whole processes on the kernels in `benches/kernels`, beside Oclgrind and PoCL: `cargo bench --bench speed`.

use std::process::{Command, Stdio};
use std::time::Instant;

const BINARY: &str = env!("CARGO_BIN_EXE_warpscope");

/// Each kernel, and the flags that make it last over a second on one core.
const KERNELS: [(&str, &[&str]); 5] = [
    ("histogram", &["--grid", "512", "--set", "n=500000000"]),
    ("mandelbrot", &["--grid", "16,32,96"]),
    (
        "matmul",
        &[
            "--launch",
            "matmul<<<(60, 60), (16, 16)>>>(fill(921600, 1), fill(921600, 2), zeros(921600), 960)",
        ],
    ),
    (
        "reduce",
        &[
            "--launch",
            "reduce<<<163840, 256>>>(fill(41943040, 3), zeros(163840))",
        ],
    ),
    (
        "stencil",
        &[
            "--launch",
            "stencil<<<(288, 288), (16, 16)>>>(fill(21233664, 1), zeros(21233664), 4608)",
        ],
    ),
];

fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/kernels"))
        .stderr(Stdio::null());
    command
}

/// The median in milliseconds, or NaN if the program is missing or fails.
fn time(runs: usize, program: &str, arguments: &[&str]) -> f64 {
    let once = |_| {
        let start = Instant::now();
        let succeeded = command(program, arguments)
            .stdout(Stdio::null())
            .status()
            .is_ok_and(|status| status.success());
        if succeeded {
            start.elapsed().as_secs_f64() * 1000.0
        } else {
            f64::NAN
        }
    };
    let mut times: Vec<f64> = (0..runs).map(once).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

fn on_pocl(file: &str) -> Option<f64> {
    let output = command(
        BINARY,
        &["run", file, "--device", "pocl", "--time", "--json"],
    )
    .output()
    .ok()?;
    serde_json::from_slice::<serde_json::Value>(&output.stdout).ok()?["timings"][0]["median_ms"]
        .as_f64()
}

fn main() {
    println!("Times are in ms. NaN means that Oclgrind or PoCL is not installed.\n");
    println!(
        "| Kernel | `run` | Oclgrind | Ratio | `check` | Oclgrind checking | Ratio | PoCL's kernel alone |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    let mut products = [1.0f64; 2];
    for (name, _) in KERNELS {
        let (file, sim) = (format!("{name}.cl"), format!("{name}.sim"));
        let own = [
            time(21, BINARY, &["run", &file]),
            time(5, BINARY, &["check", &file]),
        ];
        let theirs = [
            time(3, "oclgrind-kernel", &[&sim]),
            time(
                1,
                "oclgrind-kernel",
                &["--data-races", "--uninitialized", &sim],
            ),
        ];
        let [run, check] = [0, 1].map(|side| {
            format!(
                "{:.1} | {:.0} | {:.0}×",
                own[side],
                theirs[side],
                theirs[side] / own[side]
            )
        });
        println!(
            "| {name} | {run} | {check} | {:.1} |",
            on_pocl(&file).unwrap_or(f64::NAN)
        );
        products = [0, 1].map(|side| products[side] * theirs[side] / own[side]);
    }
    let [run, check] = products.map(|product| product.powf(1.0 / KERNELS.len() as f64));
    println!("| geometric mean | | | {run:.0}× | | | {check:.0}× | |");

    println!("\n| Enlarged | One core | Two cores | Ratio |\n|---|--:|--:|--:|");
    for (name, flags) in KERNELS {
        let [one, two] = ["1", "2"].map(|cores| {
            time(
                7,
                BINARY,
                &[&["run", &format!("{name}.cl"), "--cores", cores], flags].concat(),
            )
        });
        println!("| {name} | {one:.0} | {two:.0} | {:.2}× |", one / two);
    }
    for verb in ["run", "check"] {
        let [small, large] = ["n=20000000", "n=200000000"]
            .map(|size| time(1, BINARY, &[verb, "histogram.cl", "--set", size]));
        println!(
            "\nTen times the histogram's work takes `{verb}` {:.1} times as long.",
            large / small
        );
    }
}
