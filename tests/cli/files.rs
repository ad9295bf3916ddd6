//! Files as people save them, and the data files that a launch can read.

use std::fs::File;
use std::process::Command;

use crate::support::{BINARY, Folder, finish};

/// It has a letter outside ASCII and a spliced line, which encodings and line ends could each break.
const TRIPLE: &str = r"// café
// launch: k<<<1, 2>>>(x = [1, 2])
__global__ void k(int* x) {
    x[threadIdx.x] *= \
 3;
}
";
const BYTE_ORDER_MARK: char = '\u{FEFF}';
const NO_BREAK_SPACE: &str = "\u{A0}";

#[test]
fn encodings_and_endings_make_no_difference() {
    let marked = format!("{BYTE_ORDER_MARK}{TRIPLE}");
    let utf16_le = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let utf16_be = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let latin1 = TRIPLE.chars().map(|character| character as u8).collect();
    let variants: [(&str, Vec<u8>); 8] = [
        ("k.cu", TRIPLE.replace('\n', "\r\n").into()),
        ("k.CU", marked.into()),
        ("k.cuh", utf16_le),
        ("k.txt", utf16_be),
        ("k.cu", latin1),
        ("k.cu", TRIPLE.replace("    ", "\t").trim_end().into()),
        ("k.cu", TRIPLE.replace(' ', NO_BREAK_SPACE).into()),
        ("k.cl", TRIPLE.into()),
    ];
    for (name, bytes) in variants {
        let ran = Folder::with(name, bytes).run(&["run", name, "--json"]);
        assert_eq!(ran.exits(0).buffer("x"), [3.0, 6.0]);
    }
}

#[test]
fn standard_input_is_a_file() {
    let folder = Folder::with("k", TRIPLE);
    let mut command = Command::new(BINARY);
    command.args(["run", "-", "--json"]);
    command.stdin(File::open(folder.path("k")).unwrap());
    assert_eq!(finish(&mut command).buffer("x"), [3.0, 6.0]);
}

/// Two `int64`s, as NumPy saves them: a preamble, a description that is padded to end at byte 128, and the data.
fn npy_of(first: i64, second: i64) -> Vec<u8> {
    let description = "{'descr': '<i8', 'fortran_order': False, 'shape': (2,), }";
    let mut bytes = b"\x93NUMPY\x01\x00\x76\x00".to_vec();
    bytes.extend(format!("{description:117}\n").bytes());
    bytes.extend(first.to_le_bytes());
    bytes.extend(second.to_le_bytes());
    bytes
}

#[test]
fn buffers_come_from_csv_and_npy() {
    let folder = Folder::with("k.cu", TRIPLE)
        .and("x.npy", npy_of(7, -2))
        .and("x.csv", "\u{FEFF}value\r\n4\r\n5\r\n")
        .and("pandas.csv", ",value\n0,5\n1,7\n")
        .and("bad.csv", "1\nfive\n");
    let run_with = |name: &str| {
        let launch = format!("k<<<1, 2>>>(file(\"{name}\"))");
        folder.run(&["run", "k.cu", "--json", "--launch", &launch])
    };
    assert_eq!(run_with("x.npy").buffer("x"), [21.0, -6.0]);
    assert_eq!(run_with("x.csv").buffer("x"), [12.0, 15.0]);
    assert_eq!(run_with("pandas.csv").buffer("x"), [15.0, 21.0]);
    run_with("bad.csv").exits(2).says("five");
    run_with("none.npy").exits(2).says("none.npy");
}

#[test]
fn a_doubt_about_a_file_is_told() {
    let folder = Folder::with("k.cu", "__global__ void k(float* x, int* n) {}")
        .and("pairs.csv", "1,5\n2,25\n");
    let run_with = |arguments: &str| {
        folder.run(&[
            "run",
            "k.cu",
            "--launch",
            &format!("k<<<1, 1>>>({arguments})"),
        ])
    };
    let as_floats = run_with(r#"file("pairs.csv"), zeros(1)"#);
    as_floats.exits(0).says("decimal commas");
    let as_integers = run_with(r#"zeros(1), file("pairs.csv")"#);
    assert_eq!(as_integers.exits(0).err, "");
}

#[test]
fn oclgrind_sim_files_run_as_they_are() {
    let kernel = "\
kernel void add(global float* a, global float* b, float k) {
    b[get_global_id(0)] = a[get_global_id(0)] + k;
}";
    let sim_file = "\
add.cl
add
4 1 1
2 1 1

# the input
<size=16 range=0:2:6>
<size=16 fill=0 dump>
<size=4>
0.5
";
    let folder = Folder::with("add.cl", kernel).and("add.sim", sim_file);
    let ran = folder.run_line("run add.sim --json");
    assert_eq!(ran.buffer("b"), [0.5, 2.5, 4.5, 6.5]);
}

#[test]
fn headers_defines_and_line_directives() {
    let kernel = r#"#include "near.h"
#include <far.h>
#line 900 "other.cl"
kernel void k(global int* x) {
  x[0] = NEAR + FAR + GIVEN + FLAG + __LINE__;
}"#;
    let folder = Folder::with("src/k.cl", kernel)
        .and("src/near.h", "#pragma once\n#define NEAR 1")
        .and("lib/far.h", "#define FAR 20");
    let arguments = "src/k.cl --json -I lib -DGIVEN=3000 -D FLAG --launch 'k<<<1, 1>>>(zeros(1))'";
    let ran = folder.run_line(&format!("run {arguments}"));
    assert_eq!(ran.buffer("x"), [3923.0]);
    // `#line` changes `__LINE__`, but a trace names the line that the file really has.
    let step = folder.run_line(&format!("trace {arguments}")).json();
    assert_eq!(step["line"], 5);
}

#[test]
fn no_command_overwrites_a_file_of_another_kind() {
    const ROSTER: &str = "name,id\nfirst,1\n";
    for (command, name) in [
        ("calibrate -o ", "v.cu"),
        ("grade barriers k.cu --csv ", "roster.csv"),
        ("grade barriers k.cu --gradescope ", "lab.ipynb"),
        ("lessons autograder barriers -o ", "v.txt"),
        ("nvcc k.cu -o ", "v.md"),
        ("nvcc -c k.cu -o ", "v.txt"),
        ("nvcc -c k.cu -MD -MF ", "v.cu"),
        ("export barriers -o ", "v.txt"),
        ("export k.cu -o ", "index.html"),
        ("exec k.cu --report ", "config.json"),
        ("run k.cu --save x=", "roster.csv"),
        ("check k.cu --save x=", "roster.csv"),
        ("regroup k.cu -o ", "roster.csv"),
    ] {
        let folder = Folder::with("k.cu", TRIPLE).and(name, ROSTER);
        let line = format!("{command}{name}");
        folder.run_line(&line).exits(2).says("left alone");
        assert_eq!(folder.read(name), ROSTER, "{line}");
    }
}

#[test]
fn a_command_writes_over_an_empty_file_and_its_own_output() {
    for (command, name, status) in [
        ("grade barriers k.cu --csv ", "marks.csv", 1),
        ("grade barriers k.cu --gradescope ", "results.json", 1),
        ("export barriers -o ", "notes.txt", 0),
        ("export k.cu -o ", "run.html", 0),
        ("export k.cu -o ", "run.svg", 0),
        ("export k.cu -o ", "run.cast", 0),
        ("run k.cu --record ", "run.wstrace", 0),
        ("run k.cu --save x=", "x.csv", 0),
        ("run k.cu --save x=", "x.npy", 0),
    ] {
        let folder = Folder::with("k.cu", TRIPLE).and(name, "");
        for _ in 0..2 {
            folder.run_line(&format!("{command}{name}")).exits(status);
        }
        assert_ne!(folder.path(name).metadata().unwrap().len(), 0);
    }
}

#[test]
fn a_number_that_changes_sign_and_a_transposed_expectation_are_told() {
    let source = "__device__ int table[2];\n__global__ void k(int* x) { x[0] += table[0] * 0; }";
    let folder = Folder::with("k.cu", source)
        .and("big.csv", "3000000000\n1\n")
        .and("wide.csv", "0,1,2\n3,4,5\n");
    for arguments in [r#"file("big.csv")"#, r#"zeros(1), table = file("big.csv")"#] {
        let line = format!("run k.cu --launch 'k<<<1, 1>>>({arguments})'");
        folder.run_line(&line).exits(0).says("became -1294967296");
    }
    folder
        .run_line(r#"run k.cu --launch 'k<<<1, 1>>>(iota((3, 2)))' --expect 'x=file("wide.csv")'"#)
        .exits(0)
        .says("has the shape (2, 3), and `x` has (3, 2)");
}

#[test]
fn work_dim_is_what_each_launch_was_written_with() {
    let kernel = "\
// launch: k<<<1, 1>>>(zeros(4), 0)
// launch: k<<<(1, 1), (1, 1)>>>(x, 1)
// launch: k<<<(2, 1), (4, 1)>>>(x, 2)
// launch: k<<<1, (1, 1, 1)>>>(x, 3)
int dimensions() { return get_work_dim(); }
kernel void k(global int* x, int at) { if (get_global_id(0) == 0) x[at] = dimensions(); }";
    let sim_file = "k.cl\nk\n1 1 1\n1 1 1\n<size=4 fill=0 dump>\n<size=4>\n0\n";
    let plain_kernel = &kernel[kernel.find("int dimensions").unwrap()..];
    let folder = Folder::with("all.cl", kernel)
        .and("k.cl", plain_kernel)
        .and("k.sim", sim_file);
    assert_eq!(
        folder.run_line("run all.cl --json").buffer("x"),
        [1.0, 2.0, 2.0, 3.0]
    );
    assert_eq!(folder.run_line("run k.sim --json").buffer("x"), [3.0]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_buffer_that_the_system_has_no_memory_for_is_refused() {
    let folder = Folder::with("k.cu", TRIPLE);
    for generator in ["zeros", "iota", "undefined"] {
        let script = format!("ulimit -v 2000000; \"$0\" run k.cu --set 'x={generator}(500000000)'");
        let mut command = Command::new("sh");
        command.args(["-c", &script, BINARY]);
        finish(command.current_dir(folder.path("")))
            .exits(2)
            .says("cannot spare the 2,000,000,000 bytes");
    }
}
