//! Errors name the cause and the remedy, and limits refuse without a crash.

use crate::support::{Folder, on};

fn cuda(body: &str) -> String {
    format!("__global__ void k(int* x) {{\n{body}\n}}")
}

#[test]
fn several_errors_come_at_once_each_with_a_suggestion() {
    let source = "kernel void k(global int* x) {\n    int idx = threadIdx.x;\n    x[idz] = sqr(2.0f);\n    x[0] = TILE;\n}";
    let ran = Folder::with("k.cl", source).run(&["run", "k.cl"]).exits(2);
    ran.says("k.cl:2:15")
        .says("^^^^^^^^^")
        .says("`get_local_id(0)`")
        .says("did you mean `idx`?")
        .says("-D TILE=");
}

#[test]
fn launches_that_cannot_be_are_explained() {
    let kernel = cuda("x[threadIdx.x] = 1;");
    on(&kernel, "run", &["--block", "2048"])
        .exits(2)
        .says("limit of 1024")
        .says(", 256>>>");
    on(&kernel, "run", &["--global", "1000", "--local", "64"])
        .exits(2)
        .says("round the global size up to 1024");
    on(&kernel, "run", &["--launch", "k<<<1, 32>>>(y = zeros(4))"])
        .exits(2)
        .says("no parameter named `y`");
    on(&kernel, "run", &["--launch", "k<<<0, 32>>>()"]).exits(2);
    on(&kernel, "run", &["--arch", "sm_13"])
        .exits(2)
        .says("sm_90");
    on(
        &cuda("__shared__ float t[100000]; x[0] = t[0];"),
        "run",
        &[],
    )
    .exits(2)
    .says("400,000 bytes of shared memory");
}

#[test]
fn what_is_left_out_is_refused_by_name_at_its_line() {
    let refusals = [
        ("goto out; out: ;", "`goto`"),
        ("asm(\"exit;\");", "inline assembly"),
        ("auto f = [](int a) { return a; };", "lambdas"),
        ("typedef cub::BlockReduce<int, 128> R;", "CUB"),
        ("k<<<1, 1>>>(x);", "device-side launch"),
        ("x[0] = tex1Dfetch<int>(x[1], 0);", "textures"),
    ];
    for (body, name) in refusals {
        on(&cuda(body), "run", &[])
            .exits(2)
            .says(name)
            .says("kernel.txt:2:");
    }
    on(
        "int f(int n) { return n ? f(n - 1) : 0; }\nkernel void k(global int* x) { *x = f(3); }",
        "run",
        &[],
    )
    .exits(2)
    .says("recursion")
    .says("kernel.txt:1:");
}

#[test]
fn typographic_characters_are_named() {
    on(&cuda("printf(“hi”);\nx[0] = 3 – 1;"), "run", &[])
        .exits(2)
        .says("curly quote")
        .says("typographic dash");
}

#[test]
fn a_missing_header_matters_only_if_the_kernel_needs_it() {
    on(
        &format!("#include \"helper.h\"\n{}", cuda("x[0] = 1;")),
        "run",
        &[],
    )
    .exits(0);
    on(
        &format!("#include \"helper.h\"\n{}", cuda("x[0] = twice(1);")),
        "run",
        &[],
    )
    .exits(2)
    .says("helper.h");
}

#[test]
fn past_a_limit_it_refuses() {
    let doubling: String = (0..40)
        .map(|n| format!("#define A{} A{n} A{n}\n", n + 1))
        .collect();
    let calls: String = (0..60)
        .map(|n| {
            format!(
                "__device__ int f{}(int a) {{ return f{n}(a) + f{n}(a); }}\n",
                n + 1
            )
        })
        .collect();
    let excesses = [
        (
            cuda(&format!(
                "x[0] = {}1{};",
                "(".repeat(100_000),
                ")".repeat(100_000)
            )),
            "nested deeper",
        ),
        (
            cuda(&format!(
                "{}{}",
                "if (x[0]) {".repeat(5000),
                "}".repeat(5000)
            )),
            "nested deeper",
        ),
        (
            format!("#define A0 x[0]++;\n{doubling}{}", cuda("A40")),
            "4 million tokens",
        ),
        (
            format!(
                "template <int N> __device__ int f() {{ return f<N + 1>(); }}\n{}",
                cuda("x[0] = f<0>();")
            ),
            "256 deep",
        ),
        (
            format!(
                "__device__ int f0(int a) {{ return a; }}\n{calls}{}",
                cuda("x[0] = f60(1);")
            ),
            "too large",
        ),
        ("#include \"kernel.txt\"\n".into(), "64 deep"),
        (
            format!("// launch: k<<<1, 1>>>(zeros(1000000000))\n{}", cuda("")),
            "2 GiB",
        ),
        (" ".repeat(9 << 20), "8 MiB"),
    ];
    for (source, limit) in excesses {
        on(&source, "run", &[]).exits(2).says(limit);
    }
}

#[test]
fn steps_are_counted_for_each_block() {
    let ran = on(
        &cuda("while (true) x[0]++;"),
        "run",
        &["--json", "--max-steps", "10000"],
    )
    .exits(1)
    .json();
    assert_eq!(
        (&ran["findings"][0]["kind"], &ran["findings"][0]["lines"][0]),
        (&"step-limit".into(), &2.into())
    );
    on(
        &cuda("for (int i = 0; i < 100; i++) x[blockIdx.x]++;"),
        "run",
        &["--grid", "500", "--block", "1", "--max-steps", "10000"],
    )
    .exits(0);
}

#[test]
fn a_file_of_stray_tokens_is_an_error() {
    for token in [
        "~",
        "(",
        "{",
        "}",
        "::",
        "#",
        "<<<",
        "struct",
        "template",
        "__device__ (a}",
        "operator",
    ] {
        on(token, "run", &[]).exits(2).says("error");
    }
}
