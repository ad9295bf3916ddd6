//! Errors name the cause and the remedy, and limits refuse without a crash.

use crate::support::{Folder, on};

/// A CUDA kernel whose body starts on line 2.
fn kernel(body: &str) -> String {
    format!("__global__ void k(int* x) {{\n{body}\n}}")
}

#[test]
fn several_errors_come_at_once_each_with_a_suggestion() {
    let source = "\
kernel void k(global int* x) {
    int idx = threadIdx.x;
    x[idz] = sqr(2.0f);
    x[0] = TILE;
}";
    Folder::with("k.cl", source)
        .run_line("run k.cl")
        .exits(2)
        .says("k.cl:2:15")
        .says("^^^^^^^^^")
        .says("`get_local_id(0)`")
        .says("did you mean `idx`?")
        .says("-D TILE=");
}

#[test]
fn launches_that_cannot_be_are_explained() {
    let source = kernel("x[threadIdx.x] = 1;");
    let refused = |flags: &[&str]| on(&source, "run", flags).exits(2);
    refused(&["--block", "2048"])
        .says("limit of 1024")
        .says(", 256>>>");
    refused(&["--global", "1000", "--local", "64"]).says("round the global size up to 1024");
    refused(&["--launch", "k<<<1, 32>>>(y = zeros(4))"]).says("no parameter named `y`");
    refused(&["--launch", "k<<<0, 32>>>()"]);
    refused(&["--arch", "sm_13"]).says("sm_90");

    let too_much_shared = kernel("__shared__ float t[100000]; x[0] = t[0];");
    on(&too_much_shared, "run", &[])
        .exits(2)
        .says("400,000 bytes of shared memory");
}

#[test]
fn what_is_left_out_is_refused_by_name_at_its_line() {
    let refusals = [
        ("goto in; { in: ; }", "`goto`"),
        ("asm(\"exit;\");", "PTX instruction `exit`"),
        ("int (*f)(int);", "pointers to functions"),
        ("typedef cub::BlockReduce<int, 128> R;", "CUB"),
        ("k<<<1, 1>>>(x);", "device-side launch"),
        ("x[0] = tex3DGrad(x[1], 0);", "texture"),
    ];
    for (body, name) in refusals {
        on(&kernel(body), "run", &[])
            .exits(2)
            .says(name)
            .says("kernel.txt:2:");
    }
    let recursive = "\
int f(int n) { return n ? f(n - 1) : 0; }
kernel void k(global int* x) { *x = f(3); }";
    on(recursive, "run", &[])
        .exits(2)
        .says("recursion")
        .says("kernel.txt:1:");
}

#[test]
fn typographic_characters_are_named() {
    on(&kernel("printf(“hi”);\nx[0] = 3 – 1;"), "run", &[])
        .exits(2)
        .says("curly quote")
        .says("typographic dash");
}

#[test]
fn a_missing_header_matters_only_if_the_kernel_needs_it() {
    let run_with_header = |body: &str| {
        let source = format!("#include \"helper.h\"\n{}", kernel(body));
        on(&source, "run", &[])
    };
    run_with_header("x[0] = 1;").exits(0);
    run_with_header("x[0] = twice(1);")
        .exits(2)
        .says("helper.h");
}

#[track_caller]
fn assert_past_limit(source: &str, limit: &str) {
    on(source, "run", &[]).exits(2).says(limit);
}

#[test]
fn nesting_has_a_limit() {
    let opening = "(".repeat(100_000);
    let closing = ")".repeat(100_000);
    let brackets = format!("x[0] = {opening}1{closing};");
    assert_past_limit(&kernel(&brackets), "nested deeper");

    let branches = "if (x[0]) {".repeat(5000) + &"}".repeat(5000);
    assert_past_limit(&kernel(&branches), "nested deeper");

    let endless_template = "template <int N> __device__ int f() { return f<N + 1>(); }\n";
    let source = format!("{endless_template}{}", kernel("x[0] = f<0>();"));
    assert_past_limit(&source, "256 deep");

    assert_past_limit("#include \"kernel.txt\"\n", "64 deep");
}

#[test]
fn code_that_doubles_at_each_level_meets_a_limit() {
    let mut macros = "#define A0 x[0]++;\n".to_string();
    for n in 0..40 {
        macros += &format!("#define A{} A{n} A{n}\n", n + 1);
    }
    assert_past_limit(&(macros + &kernel("A40")), "4 million tokens");

    let mut functions = "__device__ int f0(int a) { return a; }\n".to_string();
    for n in 0..60 {
        let next = n + 1;
        functions += &format!("__device__ int f{next}(int a) {{ return f{n}(a) + f{n}(a); }}\n");
    }
    assert_past_limit(&(functions + &kernel("x[0] = f60(1);")), "too large");
}

#[test]
fn buffers_and_files_have_a_limit() {
    let launch = "// launch: k<<<1, 1>>>(zeros(1000000000))";
    assert_past_limit(&format!("{launch}\n{}", kernel("")), "2 GiB");
    assert_past_limit(&" ".repeat(9 << 20), "8 MiB");
}

#[test]
fn steps_are_counted_for_each_block() {
    let endless = kernel("while (true) x[0]++;");
    let flags = ["--json", "--max-steps", "10000"];
    let report = on(&endless, "run", &flags).exits(1).json();
    assert_eq!(report["findings"][0]["kind"], "step-limit");
    assert_eq!(report["findings"][0]["lines"][0], 2);

    let short = kernel("for (int i = 0; i < 100; i++) x[blockIdx.x]++;");
    let many_blocks = ["--grid", "500", "--block", "1", "--max-steps", "10000"];
    on(&short, "run", &many_blocks).exits(0);
}

#[test]
fn a_file_of_stray_tokens_is_an_error() {
    let symbols = ["~", "(", "{", "}", "::", "#", "<<<"];
    let words = ["struct", "template", "__device__ (a}", "operator"];
    for source in symbols.into_iter().chain(words) {
        on(source, "run", &[]).exits(2).says("error");
    }
}
