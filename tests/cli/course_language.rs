//! The language features that courses use, with values from a GPU.

use crate::support::{Folder, Ran, case, on, read, require_device, warpscope};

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
    let findings = warpscope(&["check", &program]).exits(0).out;
    // `out` is longer than any program needs.
    let others = findings
        .lines()
        .filter(|line| line.starts_with("warning") && !line.contains("[unwritten]"));
    assert_eq!(others.count(), 0, "{findings}");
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

#[test]
fn named_barriers_let_two_warps_meet() {
    assert_right_and_clean("named_barriers");
}

#[test]
fn textures_are_addressed_and_filtered_as_on_a_gpu() {
    assert_right_and_clean("textures");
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
        ("sm_90", "half h = 1; float f = 0; f += h;", "__half2float"),
        (
            "sm_90",
            "half h = 1; x[0] = sqrt(h);",
            "no version of `sqrt`",
        ),
        (
            "sm_90",
            "x[0] = later(); } __device__ int later() { return 1;",
            "before it is declared",
        ),
        (
            "sm_90",
            "std::tuple<int, int> pair(1, 2);",
            "standard library's `tuple`",
        ),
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
        static __device__ int factor();
        __device__ int scaled(Point p) { return p.x * factor(); }
        static __device__ int factor() { return SCALE; }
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

#[test]
fn a_guessed_launch_gives_textures_and_images() {
    let sources = [
        "__global__ void k(cudaTextureObject_t photo, float* shown) { shown[threadIdx.x] = tex2D<float>(photo, threadIdx.x, 0); }",
        "struct Photo { int width; cudaTextureObject_t pixels; };
         __global__ void k(Photo photo, float* shown) { shown[threadIdx.x] = tex2D<float>(photo.pixels, 1, 1); }",
        "texture<uchar4, 1> pixels; __global__ void k(int* reds) { reds[threadIdx.x] = tex1Dfetch(pixels, threadIdx.x).x; }",
        "kernel void k(read_only image2d_t photo, write_only image2d_t shown, sampler_t exact) {
             int2 at = (int2)(get_global_id(0), get_global_id(1));
             write_imagef(shown, at, 1.0f - read_imagef(photo, exact, at));
         }",
    ];
    for source in sources {
        on(source, "check", &[]).exits(0).says("No findings");
    }
}

#[test]
fn an_image_is_sampled_as_opencl_says_and_a_write_outside_it_is_found() {
    let source = |row: u32| {
        format!(
            "// launch: k<<<1, 1>>>(from = texture([[0, 8], [16, 24]], float), to = zeros((1, 2)))
            kernel void k(read_only image2d_t from, write_only image2d_t to) {{
                sampler_t blend = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
                write_imagef(to, (int2)(0, 0), read_imagef(from, blend, (float2)(1.25f, 1.0f)));
                write_imagef(to, (int2)(1, {row}), read_imagef(from, blend, (float2)(2.0f, 1.5f)));
            }}"
        )
    };
    let written = on(&source(0), "run", &["--json"]).exits(0).buffer("to");
    assert_eq!(written, [14.0, 0.0, 0.0, 1.0, 12.0, 0.0, 0.0, 1.0]);
    on(&source(1), "check", &[]).exits(1).says("out-of-bounds");
}

#[test]
fn a_grid_that_syncs_must_be_resident() {
    let source = "__global__ void k() { cooperative_groups::this_grid().sync(); }";
    let launch = |blocks| {
        on(
            source,
            "run",
            &["--grid", blocks, "--block", "1024", "--sms", "2"],
        )
    };
    launch("4").exits(0);
    launch("5").exits(2).says("holds 4 of its 5 blocks");
}

#[test]
fn opencl_has_atomic_types_work_group_functions_and_halves() {
    let source =
        "// launch: k<<<1, 40>>>(total = zeros(1), scanned = zeros(40), halves = fill(40, 0.1))
        kernel void k(global atomic_int* total, global int* scanned, global half* halves) {
            int i = get_local_id(0);
            atomic_fetch_add_explicit(total, work_group_reduce_max(i), memory_order_relaxed);
            scanned[i] = work_group_scan_exclusive_add(i);
            vstore_half_rtz(vload_half(i, halves) * 20491, i, halves);
        }";
    let ran = on(source, "run", &["--json"]).exits(0);
    assert_eq!(ran.buffer("total"), [39.0 * 40.0]);
    assert_eq!(ran.buffer("scanned")[39], 741.0);
    assert_eq!(ran.buffer("halves")[0], 2048.0);
    on(source, "check", &[]).exits(0);
}

#[test]
fn opencls_edge_values_are_the_specifications() {
    let source = "// launch: k<<<1, 1>>>(x = [0, 1, 1e30], out = zeros(1))
        kernel void k(global float* x, global int* out) {
            float zero = x[0], one = x[1], huge = x[2], inf = one / zero, whole;
            bool holds[] = {
                fabs(length((float2)(3 * huge, 4 * huge)) / huge - 5) < 1e-6f,
                fabs(normalize((float2)(3 / huge, 4 / huge)).x - 0.6f) < 1e-6f,
                normalize((float2)(inf, one)).x == 1,
                as_int(fract(-inf, &whole)) == INT_MIN, isnan(fract(zero / zero, &whole)),
                isnan(powr(zero, zero)), isnan(powr(one, inf)), powr(-zero, -one) == inf,
                isnan(rootn(one, 0)), isnan(rootn(-inf, 2)), convert_int_sat(zero / zero) == 0,
                dot((uchar4)(200), (uchar4)(200)) == 160000, __OPENCL_C_VERSION__ < CL_VERSION_3_0,
            };
            for (int i = 0; i < sizeof(holds); i++) out[0] |= !holds[i] << i;
        }";
    assert_eq!(on(source, "run", &["--json"]).exits(0).buffer("out"), [0.0]);
}

#[test]
fn bindings_reference_fields_and_functions_as_arguments_work() {
    let source = "// launch: k<<<1, 1>>>(x = zeros(5))
        struct Tally { int& total; __device__ Tally(int& to) : total(to) {} __device__ void add(int n) { total += n; } };
        struct View { int& first; int second; };
        __device__ int twice(int n) { return 2 * n; }
        template <class F> __device__ int apply(F f, int n) { return f(n); }
        __device__ float2 __shfl_down(float2 v, unsigned by) { return {v.y, v.x}; }
        __global__ void k(int* x) {
            Tally(x[0]).add(3);
            View view = {x[1], 5};
            auto [first, second] = view;
            first = second++ + view.second;
            int2 pair = {1, 2};
            auto& [a, b] = pair;
            b = 7;
            x[2] = pair.y;
            x[3] = apply(twice, 4);
            if (not x[4] or a) x[4] = __shfl_down(make_float2(1, 9), 1).x;
        }";
    let ran = on(source, "run", &["--json"]).exits(0);
    assert_eq!(ran.buffer("x"), [3.0, 10.0, 7.0, 8.0, 9.0]);
}

#[test]
fn std_max_in_a_kernel_is_warned_of() {
    let ran = cuda_kernel("", "x[threadIdx.x] = std::max(1, 2);", &[]);
    ran.exits(0).says("--expt-relaxed-constexpr");
}

#[test]
#[ignore = "needs PoCL"]
fn a_device_runs_textures_lambdas_and_goto_as_recorded() {
    require_device("pocl");
    for name in ["textures", "modern_cpp"] {
        assert_as_recorded(name, &["--device", "pocl"]);
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvidia_runs_the_recorded_kernels_as_recorded() {
    require_device("nvidia");
    for name in ["named_barriers", "ptx", "groups", "tensor_cores", "random"] {
        assert_as_recorded(name, &["--device", "nvidia"]);
    }
}

#[test]
fn reading_a_null_texture_is_a_finding() {
    let ran = cuda_kernel(
        "",
        "cudaTextureObject_t none = 0; x[0] = tex1Dfetch<int>(none, 0);",
        &[],
    );
    ran.exits(1).says("gives `tex1Dfetch` a null texture");
}

#[test]
fn the_most_specialised_template_is_chosen() {
    let source = "// launch: k<<<1, 1>>>(x = zeros(4))
        template <class R> __device__ R made(int);
        template <> __device__ int made(int) { return 4; }
        template <> __device__ float made(int) { return 5; }
        template <class A, class B> struct Pair {};
        template <class T> __device__ int which(T) { return 1; }
        template <class A, class B> __device__ int which(const Pair<A, B>&) { return 2; }
        template <class T> struct Trait {};
        template <int N, template <class> class Of> struct View;
        template <template <class> class Of> struct View<0, Of> { static const int RANK = 7; };
        template <int N, template <class> class Of> struct View { static const int RANK = N; };
        __global__ void k(int* x) {
            const Pair<int, int> pair = {};
            x[0] = which(pair);
            x[1] = View<0, Trait>::RANK;
            x[2] = View<3, Trait>::RANK;
            x[3] = made<int>(0) * 10 + made<float>(0);
        }";
    assert_eq!(
        on(source, "run", &["--json"]).exits(0).buffer("x"),
        [2.0, 7.0, 3.0, 45.0]
    );
}
