//! Files as people save them, and the data files that a launch can read.

use std::process::Command;

use crate::support::{BINARY, Folder, finish};

const KERNEL: &str = "// café\n// launch: k<<<1, 2>>>(x = [1, 2])\n__global__ void k(int* x) {\n    x[threadIdx.x] *= \\\n 3;\n}\n";

#[test]
fn encodings_and_endings_make_no_difference() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{KERNEL}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let variants: [(&str, Vec<u8>); 8] = [
        ("k.cu", KERNEL.replace('\n', "\r\n").into()),
        ("k.CU", format!("\u{FEFF}{KERNEL}").into()),
        ("k.cuh", utf16(u16::to_le_bytes)),
        ("k.txt", utf16(u16::to_be_bytes)),
        ("k.cu", KERNEL.chars().map(|c| c as u8).collect()),
        ("k.cu", KERNEL.replace("    ", "\t").trim_end().into()),
        ("k.cu", KERNEL.replace(' ', "\u{A0}").into()),
        ("k.cl", KERNEL.into()),
    ];
    for (name, bytes) in variants {
        assert_eq!(
            Folder::with(name, bytes)
                .run(&["run", name, "--json"])
                .exits(0)
                .buffer("x"),
            [3.0, 6.0]
        );
    }
}

#[test]
fn standard_input_is_a_file() {
    let folder = Folder::with("k", KERNEL);
    let ran = finish(
        Command::new(BINARY)
            .args(["run", "-", "--json"])
            .stdin(std::fs::File::open(folder.path("k")).unwrap()),
    );
    assert_eq!(ran.buffer("x"), [3.0, 6.0]);
}

#[test]
fn buffers_come_from_csv_and_npy() {
    let header = format!(
        "{:117}\n",
        "{'descr': '<i8', 'fortran_order': False, 'shape': (2,), }"
    );
    let npy = [
        b"\x93NUMPY\x01\x00\x76\x00",
        header.as_bytes(),
        &7i64.to_le_bytes(),
        &(-2i64).to_le_bytes(),
    ]
    .concat();
    let folder = Folder::with("k.cu", KERNEL)
        .and("x.npy", npy)
        .and("x.csv", "\u{FEFF}value\r\n4\r\n5\r\n")
        .and("pandas.csv", ",value\n0,5\n1,7\n")
        .and("bad.csv", "1\nfive\n");
    let with = |name: &str| {
        folder.run(&[
            "run",
            "k.cu",
            "--json",
            "--launch",
            &format!("k<<<1, 2>>>(file(\"{name}\"))"),
        ])
    };
    assert_eq!(with("x.npy").buffer("x"), [21.0, -6.0]);
    assert_eq!(with("x.csv").buffer("x"), [12.0, 15.0]);
    assert_eq!(with("pandas.csv").buffer("x"), [15.0, 21.0]);
    with("bad.csv").exits(2).says("five");
    with("none.npy").exits(2).says("none.npy");
}

#[test]
fn oclgrind_sim_files_run_as_they_are() {
    let kernel = "kernel void add(global float* a, global float* b, float k) { b[get_global_id(0)] = a[get_global_id(0)] + k; }";
    let sim = "add.cl\nadd\n4 1 1\n2 1 1\n\n# the input\n<size=16 range=0:2:6>\n<size=16 fill=0 dump>\n<size=4>\n0.5\n";
    assert_eq!(
        Folder::with("add.cl", kernel)
            .and("add.sim", sim)
            .run(&["run", "add.sim", "--json"])
            .buffer("b"),
        [0.5, 2.5, 4.5, 6.5]
    );
}

#[test]
fn headers_defines_and_line_directives() {
    let kernel = "#include \"near.h\"\n#include <far.h>\n#line 900 \"other.cl\"\nkernel void k(global int* x) {\n  x[0] = NEAR + FAR + GIVEN + FLAG + __LINE__;\n}";
    let folder = Folder::with("src/k.cl", kernel)
        .and("src/near.h", "#pragma once\n#define NEAR 1")
        .and("lib/far.h", "#define FAR 20");
    let flags = [
        "src/k.cl",
        "--json",
        "-I",
        "lib",
        "-DGIVEN=3000",
        "-D",
        "FLAG",
        "--launch",
        "k<<<1, 1>>>(zeros(1))",
    ];
    assert_eq!(
        folder.run(&[&["run"], &flags[..]].concat()).buffer("x"),
        [3923.0]
    );
    assert_eq!(
        folder.run(&[&["trace"], &flags[..]].concat()).json()["line"],
        5
    );
}
