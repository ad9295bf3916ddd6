//! `exec` with programs that misbehave, files that are awkward, and a cache that is damaged.

#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::support::{BINARY, Folder, Ran, case, finish};

const ADD_HEADER: &str = r#"#include <stdio.h>
__global__ void add(int* x) { *x += 1; }
static int added(int value) {
    int* x;
    cudaMalloc(&x, 4);
    cudaMemcpy(x, &value, 4, cudaMemcpyHostToDevice);
    add<<<1, 1>>>(x);
    cudaMemcpy(&value, x, 4, cudaMemcpyDeviceToHost);
    return value;
}
"#;
const MAIN: &str = "#include \"add.cuh\"\nint main() { printf(\"%d\", added(4)); }\n";

fn small_program() -> Folder {
    Folder::with("main.cu", MAIN).and("add.cuh", ADD_HEADER)
}

/// Runs the program that misbehaves in the way that it is told.
fn unruly(way: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(["exec", &case("strain/unruly.cu"), "--", way]);
    command
}

/// Starts it, and waits for the first line that it prints.
fn start(command: &mut Command) -> (Child, String) {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut line = String::new();
    let mut output = BufReader::new(child.stdout.as_mut().unwrap());
    output.read_line(&mut line).unwrap();
    (child, line.trim().into())
}

fn exec_with_cache(folder: &Folder, cache: &Path) -> Ran {
    let mut command = Command::new(BINARY);
    command
        .args(["exec", "main.cu"])
        .env("XDG_CACHE_HOME", cache);
    finish(command.current_dir(folder.path("")))
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let kind = entry.file_type().unwrap();
        if kind.is_dir() {
            files.extend(files_under(&entry.path()));
        } else if kind.is_file() {
            files.push(entry.path());
        }
    }
    files
}

#[test]
#[ignore = "needs a C++ compiler"]
fn forks_and_threads_each_get_their_own_results() {
    assert_eq!(finish(&mut unruly("fork")).exits(0).out, "3 of 3\n");
    assert_eq!(finish(&mut unruly("threads")).exits(0).out, "8 of 8\n");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn an_overflowing_stack_is_reported_with_its_line() {
    finish(&mut unruly("recurse"))
        .exits(139)
        .says("crashed on line");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn more_memory_than_there_is_is_an_error_that_the_program_can_read() {
    let ran = finish(&mut unruly("memory")).exits(0);
    assert_eq!(ran.out, "out of memory\n".repeat(3));
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_kernel_that_prints_without_end_can_be_stopped() {
    let (child, _) = start(&mut unruly("chatter"));
    let stop = format!("sleep 0.5; kill -INT {}", child.id());
    finish(Command::new("sh").args(["-c", &stop])).exits(0);
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(130));
    assert!(ended.stdout.starts_with(b"thread 0\n"));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("--max-steps"));
}

#[test]
#[ignore = "needs a C++ compiler"]
fn one_allocation_too_many_names_the_limit() {
    let source = "int main() {\n  int* x;\n  for (int i = 0; i < 60001; i++) cudaMalloc(&x, 4);\n}";
    Folder::with("main.cu", source)
        .run_line("exec main.cu")
        .says("allows 60,000 live allocations");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_host_that_prints_without_end_stops_with_its_reader() {
    let (mut child, line) = start(&mut unruly("host-chatter"));
    assert_eq!(line, "2");
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(141));
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_channel_is_private_and_the_program_ends_if_warpscope_is_killed() {
    let temporary = Folder::empty();
    let (mut child, socket) = start(unruly("endless").env("TMPDIR", temporary.path("")));
    let folder = Path::new(&socket).parent().unwrap().metadata().unwrap();
    assert_eq!(folder.permissions().mode() & 0o777, 0o700);
    child.kill().unwrap();
    child.wait().unwrap();
    // The program holds this pipe open for as long as it lives.
    let mut output = child.stdout.take().unwrap();
    assert_eq!(output.read_to_end(&mut Vec::new()).unwrap(), 0);
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_cache_may_be_shared_damaged_or_out_of_reach() {
    let folder = small_program();
    let cache = folder.path("my \"cache\" cafe\u{301} 日本");
    let runs_rightly = || assert_eq!(exec_with_cache(&folder, &cache).exits(0).out, "5");
    std::thread::scope(|scope| {
        scope.spawn(runs_rightly);
        runs_rightly();
    });
    for damaged in ["program-", ""] {
        for file in files_under(&cache) {
            if file
                .file_name()
                .unwrap()
                .to_string_lossy()
                .starts_with(damaged)
            {
                fs::write(file, "").unwrap();
            }
        }
        runs_rightly();
    }
    exec_with_cache(&folder, &folder.path("main.cu/cache"))
        .exits(2)
        .says("XDG_CACHE_HOME");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_source_gives_the_same_however_it_was_saved() {
    let utf16 = |text: &str| -> Vec<u8> {
        let marked = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let pasted = MAIN.replace("int main", "int\u{A0}main");
    for saved in [utf16(MAIN), pasted.into(), format!("{MAIN}\x1a").into()] {
        let folder = Folder::with("a b/main.cu", saved).and("a b/add.cuh", ADD_HEADER);
        assert_eq!(folder.run(&["exec", "a b/main.cu"]).exits(0).out, "5");
    }
    let folder = small_program().and("add.cuh", utf16(ADD_HEADER));
    folder
        .run_line("exec main.cu")
        .exits(2)
        .says("add.cuh` is UTF-16");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn nvcc_never_writes_over_a_source() {
    let folder = small_program();
    for line in ["nvcc -o main.cu main.cu", "nvcc -c main.cu -o add.cuh"] {
        folder.run_line(line).exits(2).says("left alone");
    }
    assert_eq!(folder.read("main.cu"), MAIN);
    assert_eq!(folder.read("add.cuh"), ADD_HEADER);
}
