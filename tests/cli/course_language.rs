//! The language features that courses use, with values from a GPU.

use crate::support::{Folder, Ran, case, on, read, warpscope};

/// Holds the words that a program of `tests/cases/language` leaves against those that an H100 printed.
#[track_caller]
fn assert_as_recorded(name: &str, flags: &[&str]) {
    let program = case(&format!("language/{name}.cu"));
    let arguments = [&["run", &program, "--json"], flags].concat();
    let got = warpscope(&arguments).exits(0).buffer("out");
    let mut got = got.into_iter().map(|word| format!("{:x}", word as u32));

    let mut wrong = Vec::new();
    let recording = read(case(&format!("language/{name}.out")));
    for (number, want) in (1..).zip(recording.lines()) {
        let line: Vec<String> = got.by_ref().take(want.split(' ').count()).collect();
        if line.join(" ") != want {
            wrong.push(format!("line {number} is {}, not {want}", line.join(" ")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(got.all(|word| word == "0"));
}

#[track_caller]
fn assert_right_and_clean(name: &str) {
    assert_as_recorded(name, &[]);
    let program = case(&format!("language/{name}.cu"));
    warpscope(&["check", &program]).exits(0).says("No findings");
}

#[test]
fn halves_round_as_on_a_gpu() {
    assert_right_and_clean("halves");
}

#[test]
fn curand_gives_a_gpus_numbers() {
    assert_as_recorded("random", &[]);
}

#[test]
fn fragments_are_held_and_summed_as_on_a_gpu() {
    assert_as_recorded("tensor_cores", &[]);
}

#[test]
fn groups_atomics_and_barriers_act_as_on_a_gpu() {
    assert_right_and_clean("groups");
}

#[test]
fn inline_ptx_acts_as_on_a_gpu() {
    assert_as_recorded("ptx", &[]);
}

#[test]
fn edge_values_are_a_gpus() {
    assert_as_recorded("edge_values", &[]);
}

#[test]
fn overloads_copies_lambdas_and_goto_act_as_on_a_gpu() {
    assert_right_and_clean("modern_cpp");
}

fn cuda_kernel(declarations: &str, body: &str, flags: &[&str]) -> Ran {
    let source = format!(
        "// launch: k<<<1, 32>>>(x = zeros(1024))\n{declarations}\n__global__ void k(int* x) {{\n{body}\n}}"
    );
    on(&source, "check", flags)
}

#[test]
fn what_cuda_refuses_is_refused() {
    let rows = [
        ("sm_75", "x[0] = __reduce_add_sync(~0u, 1);", "needs sm_80"),
        ("sm_61", "x[0] = __match_any_sync(~0u, 1);", "needs sm_70"),
        ("sm_52", "x[0] = __dp4a(1, 2, 3);", "needs sm_61"),
        ("sm_52", "atomicAdd_block(x, 1);", "needs sm_60"),
        ("sm_52", "atomicAdd((double*)x, 1.0);", "needs sm_60"),
        ("sm_90", "atomicAdd((size_t*)x, 1);", "CUDA has it for"),
        ("sm_90", "atomicAdd((long long*)x, 1);", "CUDA has it for"),
        ("sm_90", "atomicInc(x, 1);", "CUDA has it for"),
        ("sm_90", "atomicExch((double*)x, 1.0);", "CUDA has it for"),
        (
            "sm_90",
            "x[0] = __reduce_add_sync(~0u, 1.0f);",
            "only `int` and `unsigned`",
        ),
        ("sm_90", "x[0] = __ldg((Pair*)x).a;", "fields one by one"),
        ("sm_90", "x[0] = min(x[1], 1.0f);", "no version of `min`"),
        (
            "sm_90",
            "x[0] = min(x[1], sizeof(int));",
            "no version of `min`",
        ),
        ("sm_90", "x[0] = __sqrtf(2);", "not declared"),
        ("sm_90", "half h = 1; x[0] = h * 2.0f;", "__half2float"),
        ("sm_90", "x[0] = large[0];", "CUDA allows 65,536"),
    ];
    for (arch, body, words) in rows {
        let declarations = "struct Pair { int a, b; }; __constant__ int large[20000];";
        cuda_kernel(declarations, body, &["--arch", arch])
            .exits(2)
            .says(words);
    }
}

#[test]
fn a_fragment_needs_every_lane_and_aligned_rows() {
    let declarations = "using namespace nvcuda::wmma;";
    let load = |condition: &str, stride: u32| {
        let body = format!(
            "fragment<matrix_a, 16, 16, 16, half, row_major> a;
             if ({condition}) load_matrix_sync(a, (half*)x, {stride});
             __syncthreads();"
        );
        cuda_kernel(declarations, &body, &[])
    };
    load("true", 24).exits(0);
    load("threadIdx.x < 16", 16).exits(1);
    load("true", 20).exits(1).says("rows are not aligned");
}

#[test]
fn a_function_with_no_body_stops_only_the_launch_that_calls_it() {
    let declaration = "__device__ int elsewhere(int);";
    cuda_kernel(declaration, "if (x[0]) x[1] = elsewhere(1);", &[]).exits(0);
    let ran = cuda_kernel(declaration, "x[threadIdx.x] = elsewhere(1);", &[]);
    ran.exits(1)
        .says("`elsewhere`, which is declared but has no body");
}

#[test]
fn a_body_is_found_in_the_one_file_beside_that_has_it() {
    let header =
        "struct Point { int x; __device__ int twice() const; }; __device__ int scaled(Point);";
    let kernel = "// launch: k<<<1, 1>>>(x = zeros(2))
        #include \"point.h\"
        const int SCALE = 2;
        __global__ void k(int* x) { Point p = {SCALE}; x[0] = scaled(p); x[1] = p.twice(); }";
    let bodies = "#include \"point.h\"
        const int SCALE = 10;
        __device__ int scaled(Point p) { return p.x * SCALE; }
        __device__ int Point::twice() const { return 2 * x; }";
    let folder = Folder::with("k.cu", kernel)
        .and("point.h", header)
        .and("point.cu", bodies);
    let ran = folder
        .run_line("run k.cu --json")
        .exits(0)
        .says("the one in `point.cu`");
    assert_eq!(ran.buffer("x"), [20.0, 4.0]);

    folder.write("rival.cu", bodies);
    folder.run_line("check k.cu").exits(1).says("has no body");
}

#[test]
fn halves_are_saved_and_read_as_float16() {
    let source = "// launch: k<<<1, 2>>>(x = [0.1, 3])\n__global__ void k(half* x) { x[threadIdx.x] *= x[threadIdx.x]; }";
    let folder = Folder::with("k.cu", source);
    folder.run_line("run k.cu --save x=x.npy").exits(0);
    let saved = std::fs::read(folder.path("x.npy")).unwrap();
    assert!(String::from_utf8_lossy(&saved).contains("'<f2'"));
    let again = folder.run_line("run k.cu --json --set 'x=file(\"x.npy\")'");
    assert_eq!(again.buffer("x")[1], 81.0);
}
