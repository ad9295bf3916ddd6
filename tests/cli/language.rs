//! The two dialects, feature by feature. Each row is an expression and the value that the language gives it.

use crate::support::on;

const WARP_SIZE: usize = 32;
/// The lane whose values are compared.
const OBSERVED_LANE: usize = 5;

/// How a dialect writes the kernel that evaluates the expressions.
struct Dialect {
    signature: &'static str,
    lane: &'static str,
}

const CUDA: Dialect = Dialect {
    signature: "__global__ void k(double* out)",
    lane: "threadIdx.x",
};
const OPENCL: Dialect = Dialect {
    signature: "kernel void k(global double* out)",
    lane: "get_local_id(0)",
};

/// Evaluates each expression in every lane of one warp. `declarations` come before the kernel, and `setup` starts it.
#[track_caller]
fn assert_values(dialect: Dialect, declarations: &str, setup: &str, rows: &[(&str, f64)]) {
    let Dialect { signature, lane } = dialect;
    let mut stores = String::new();
    for (row, (expression, _)) in rows.iter().enumerate() {
        stores += &format!("out[{row} * {WARP_SIZE} + lane] = ({expression});\n");
    }
    let outputs = WARP_SIZE * rows.len();
    let source = format!(
        "\
// launch: k<<<1, {WARP_SIZE}>>>(zeros({outputs}))
{declarations}
{signature} {{
    int lane = {lane};
    {setup}
    {stores}
}}"
    );
    let out = on(&source, "run", &["--json"]).exits(0).buffer("out");
    let mut wrong = Vec::new();
    for (row, &(expression, want)) in rows.iter().enumerate() {
        let got = out[row * WARP_SIZE + OBSERVED_LANE];
        // The tolerance stops growing, so that large integers must be exact.
        let tolerance = 1e-6 * want.abs().min(1e3);
        if (want - got).abs() > tolerance {
            wrong.push(format!("`{expression}` is {got}, not {want}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn conversions_follow_c() {
    let rows = [
        ("-1 < 1u", 0.0),
        ("-1 < (long)1u", 1.0),
        ("(unsigned char)200 + (unsigned char)100", 300.0),
        ("(char)200", -56.0),
        ("-7 / 2", -3.0),
        ("-7 % 3", -1.0),
        ("-lane >> 1", -3.0),
        ("1u - lane", 4294967292.0),
        ("(int)-2.9f", -2.0),
        ("sizeof(2147483648)", 8.0),
        ("sizeof(0x80000000)", 4.0),
        ("sizeof(1 ? 1 : 2.0f)", 4.0),
        ("(bool)0.25", 1.0),
        ("(float)16777217", 16777216.0),
        ("(short)(lane << 14)", 16384.0),
        ("'\\n' + 010", 18.0),
        ("(lane, 2) + !lane", 2.0),
        ("UINT32_MAX", 4294967295.0),
        ("(uint8_t)~lane", 250.0),
        ("M_PI > 3.14159 && FLT_MAX > 1e38", 1.0),
    ];
    assert_values(CUDA, "", "", &rows);
    assert_values(OPENCL, "", "", &rows);
}

#[test]
fn aggregates_follow_c() {
    let declarations = "
        typedef struct { char a; double b; short c[3]; } S;
        union U { float f; unsigned u; unsigned char b[4]; };
        enum E { A, B = 5, C };";
    let setup = "
        S s = {1, 2.5, {3, 4}}, t = s;
        t.c[2] = lane;
        union U u;
        u.f = 1.0f;
        int m[2][3] = {1, 2, 3, {4, 5}};
        int* p = &m[0][0] + 4;
        int d[4] = {[2] = 9};";
    let rows = [
        ("sizeof(S)", 24.0),
        ("s.c[2] + t.c[2] + t.b", 7.5),
        ("u.u", 1065353216.0),
        ("u.b[3]", 63.0),
        ("C", 6.0),
        ("*p + p[-1] + m[1][2]", 9.0),
        ("p - m[0]", 4.0),
        ("*(unsigned*)&u.f >> 23", 127.0),
        ("d[2] + d[3]", 9.0),
        ("((char*)&s)[0]", 1.0),
    ];
    assert_values(CUDA, declarations, setup, &rows);
    assert_values(OPENCL, declarations, setup, &rows);
}

#[test]
fn the_preprocessor_is_whole() {
    let macros = "
        #define CAT(a, b) a##b
        #define STR(x) #x
        #define SUM(a, ...) (a + FIRST(__VA_ARGS__))
        #define FIRST(a, ...) a
        #define lane (lane + 1 - 1)
        #undef lane
        #if defined(CAT) && 1 << 4 > 15 && !UNSET
        #define PICK 1
        #elif 1 / 0
        #error no
        #endif";
    let rows = [
        ("CAT(la, ne)", 5.0),
        ("sizeof(STR(a  +  b))", 6.0),
        ("SUM(1, 2, 3)", 3.0),
        ("PICK", 1.0),
    ];
    assert_values(OPENCL, macros, "", &rows);
}

#[test]
fn opencl_has_its_vectors_and_built_ins() {
    let declarations = "constant int table[] = {10, 20, 30};";
    let setup = "
        float4 v = (float4)(1, 2, 3, 4);
        v.zx = (float2)(30, 10);
        int8 w = (int8)((int4)(lane), 1, 2, (int2)(3, 4));
        float a[8] = {0};
        vstore4(v, 1, a);
        local int copy[32], sum;
        local double near[4];
        if (lane == 0) sum = 0;
        copy[lane] = lane;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&sum, copy[31 - lane]);
        event_t e = async_work_group_copy(near, out, 4, 0);
        wait_group_events(1, &e);";
    let rows = [
        ("v.x + v.s2 + v.hi.y", 44.0),
        ("w.odd.z + w.s0", 7.0),
        ("vload3(1, a).y", 10.0),
        ("(v > 3.0f).w", -1.0),
        ("sizeof(float3)", 16.0),
        ("convert_uchar_sat(300)", 255.0),
        ("convert_int_rte(2.5f)", 2.0),
        ("as_int(-0.0f)", -2147483648.0),
        ("1 << 33", 2.0),
        ("dot(v.xy, v.zw)", 308.0),
        ("cross((float3)(1, 0, 0), (float3)(0, 1, 0)).z", 1.0),
        ("length((float2)(3, 4))", 5.0),
        ("mad24(lane, 3, 1) + mul_hi(1u << 31, 8u)", 20.0),
        ("clamp(lane, 7, 9)", 7.0),
        ("mix(2.0f, 4.0f, 0.25f)", 2.5),
        ("smoothstep(0.0f, 2.0f, 1.0f)", 0.5),
        ("any(v < 3.0f) + all(v < 3.0f)", 1.0),
        ("isnan(sqrt(-1.0f))", 1.0),
        ("pown(2.0f, lane)", 32.0),
        ("sum + near[3]", 496.0),
        ("table[lane % 3]", 30.0),
        ("sub_group_reduce_add(lane)", 496.0),
        ("sub_group_scan_exclusive_add(lane)", 10.0),
        ("sub_group_broadcast(lane, 9)", 9.0),
        ("sub_group_ballot(lane < 3).x", 7.0),
        ("sub_group_shuffle_xor(lane, 3)", 6.0),
        ("sub_group_shuffle(lane * 2, 31 - lane)", 52.0),
        ("sub_group_all(lane < 31) + sub_group_any(lane == 31)", 1.0),
    ];
    assert_values(OPENCL, declarations, setup, &rows);
}

#[test]
fn cuda_has_its_built_ins() {
    let declarations = "
        #include <cooperative_groups.h>
        namespace cg = cooperative_groups;
        __constant__ float weights[2] = {0.5f, 2};
        __device__ unsigned counter = 7;";
    let setup = "
        auto block = cg::this_thread_block();
        auto tile = cg::tiled_partition<8>(block);
        __shared__ float total;
        if (!lane) total = 0;
        block.sync();
        atomicAdd(&total, 0.5f);
        atomicInc(&counter, 9);
        __threadfence();
        __syncthreads();
        float3 p = make_float3(1, 2, lane);";
    let rows = [
        ("total + weights[1]", 18.0),
        ("counter", 9.0),
        ("p.z + sizeof(float3)", 17.0),
        ("warpSize + blockDim.x + gridDim.y", 65.0),
        ("__popc(0xf0) + __ffs(8) + __clz(1)", 39.0),
        ("__brev(1)", 2147483648.0),
        ("__float2int_rd(-0.5f)", -1.0),
        ("fmaxf(rsqrtf(4), __expf(0))", 1.0),
        ("__ldg(&weights[0])", 0.5),
        ("__syncthreads_count(lane < 9)", 9.0),
        ("__shfl_down_sync(~0u, lane, 4, 8)", 5.0),
        ("__shfl_up_sync(~0u, lane, 2)", 3.0),
        ("__ballot_sync(~0u, lane & 1)", 2863311530.0),
        ("__match_any_sync(~0u, lane / 4)", 240.0),
        ("tile.shfl(lane, 7) + tile.meta_group_size()", 11.0),
        ("cg::reduce(tile, lane, cg::plus<int>())", 28.0),
        ("min(lane, 3u) + abs(-lane)", 8.0),
    ];
    assert_values(CUDA, declarations, setup, &rows);
}

#[test]
fn cuda_has_the_c_plus_plus_that_kernels_use() {
    let declarations = r#"
        namespace geometry {
            struct Vec {
                float x, y;
                __device__ Vec(float x = 0, float y = 0) : x(x), y(y) {}
                __device__ Vec operator+(const Vec& o) const { return Vec(x + o.x, y + o.y); }
                __device__ Vec& operator*=(float k) { x *= k; y *= k; return *this; }
                __device__ float& operator[](int i) { return i ? y : x; }
                __device__ static float early(Vec v) { return v.scaled<3, true>(1); }
                template <int N, bool Both>
                __device__ float scaled(int more) const { return N * (Both ? x + y : x) + more; }
            };
        }
        using geometry::Vec;
        using Real = double;

        constexpr int factorial(int n) {
            int f = 1;
            for (int i = 2; i <= n; i++) f *= i;
            return f;
        }
        static_assert(factorial(4) == 24, "wrong");

        __device__ int which(int) { return 1; }
        __device__ int which(float) { return 2; }
        __device__ int which(double, int more = 10) { return more; }

        template <class T> __device__ void swap(T& a, T& b) { T t = a; a = b; b = t; }
        template <int N> struct Power { static constexpr int value = 2 * Power<N - 1>::value; };
        template <> struct Power<0> { static constexpr int value = 1; };
        extern "C" { __device__ int plain() { return 4; } }"#;
    let setup = "
        Vec v = Vec(1, 2) + Vec{3};
        v *= 2;
        v[1] += lane;
        int a = 1, b = 2;
        swap(a, b);
        auto& r = a;
        r += 10;
        int room[factorial(3)];";
    let rows = [
        ("v.x * 100 + v.y", 809.0),
        ("Vec::early(v)", 52.0),
        ("a * 10 + b", 121.0),
        ("which('c') + which(1.f) + which(1.)", 13.0),
        ("Power<6>::value", 64.0),
        ("sizeof room + sizeof(Real)", 32.0),
        ("static_cast<int>(2.7) + *reinterpret_cast<int*>(&b)", 3.0),
        ("plain()", 4.0),
        ("v.x < a && b > (0)", 1.0),
    ];
    assert_values(CUDA, declarations, setup, &rows);
}

#[test]
fn a_launch_sets_device_variables() {
    let source = "\
// launch: k<<<1, 2>>>(x = zeros(2), scale = [3, 4])
__constant__ int scale[2];
__global__ void k(int* x) { x[threadIdx.x] = scale[threadIdx.x]; }";
    assert_eq!(on(source, "run", &["--json"]).buffer("x"), [3.0, 4.0]);
}

#[test]
fn printf_and_assert() {
    let source = r#"
        __global__ void k() {
            printf("%5.2f|%-3d|%s|%c|%llu|%#x|%e|%%\n", 1.0f, 3, "hi", 65, 1ull << 40, 255, 1.5);
            assert(threadIdx.x > 0);
        }"#;
    let report = on(source, "run", &["--json", "--block", "1"])
        .exits(1)
        .json();
    let printed = " 1.00|3  |hi|A|1099511627776|0xff|1.500000e+00|%\n";
    assert_eq!(report["output"], printed);
    assert_eq!(report["findings"][0]["kind"], "assert");
    assert!(!on(source, "run", &[]).err.contains("garbage"));
}

#[test]
fn a_printf_whose_arguments_do_not_fit_gets_a_note() {
    let mismatches = [
        (r#""%d", 1.5f"#, "`%d` a float"),
        (r#""%.1f", 1"#, "`%.1f` an integer"),
        (r#""%d""#, "`%d` no argument"),
    ];
    for (arguments, words) in mismatches {
        let source = format!("__global__ void k() {{ printf({arguments}); }}");
        on(&source, "run", &[]).exits(0).says(words);
    }
}

#[test]
fn warp_functions_without_sync_get_a_warning() {
    let source = "__global__ void k(int* x) { x[threadIdx.x] = __shfl(x[threadIdx.x], 3); }";
    let ran = on(source, "run", &["--json", "--block", "32"]).exits(0);
    assert_eq!(ran.json()["findings"][0]["severity"], "warning");
    assert_eq!(ran.buffer("x")[0], 3.0);
}

#[test]
fn structs_inherit() {
    let declarations = "
        struct Tag { __device__ int one() const { return 1; } };
        struct Point {
            int x, y;
            __device__ Point(int x, int y) : x(x), y(y) {}
            __device__ int sum() const { return x + y; }
            __device__ int kind() { return 1; }
        };
        template <typename T> struct Mass { T m = 7; __device__ void twice() { m *= 2; } };
        struct Body : public Tag, Point, Mass<int> {
            int y;
            __device__ Body(int v) : Point(v, 2), Mass<int>(), y(100) {}
            __device__ Body() : Body(40) {}
            __device__ int kind() { return Point::kind() + one() + x; }
        };
        struct Star final : Body {};
        __device__ void grow(Mass<int>& mass) { mass.m += 1; }
        __device__ int weigh(const Mass<int>* mass) { return mass->m; }
        __device__ int second(Point point) { return point.y; }";
    let setup = "
        Body b(lane);
        Star s;
        b.twice();
        grow(b);
        int l = 1, r = 2;
        (lane > 3 ? l : r) += 10;";
    let rows = [
        ("sizeof(Body)", 16.0),
        ("b.sum()", 7.0),
        ("b.y + second(b)", 102.0),
        ("b.kind()", 7.0),
        ("weigh(&b)", 15.0),
        ("s.sum() + s.one() + weigh(&s)", 50.0),
        ("l * 100 + r", 1102.0),
    ];
    assert_values(CUDA, declarations, setup, &rows);
}

#[test]
fn copies_ranges_packing_and_the_standard_library() {
    let declarations = r#"
        #define LOG(f, ...) (f __VA_OPT__(+) __VA_ARGS__)
        struct Counted {
            int v;
            __device__ Counted(int v) : v(v) {}
            __device__ Counted(const Counted& other) : v(other.v + 1) {}
        };
        __device__ int by_value(Counted c) { return c.v; }
        struct Seven { float x; __device__ Seven() : x(7) {} };
        struct Holder { Seven pair[2]; int e[3]; __device__ Holder(int a) : e{a, 2 * a} {} };
        #pragma pack(push, 1)
        struct Tight { char c; int i; };
        #pragma pack(pop)
        struct Loose { char c; double d; short s; };
        template <class T> __device__ T halve(T x) {
            static_assert(std::is_floating_point<T>::value, "no");
            return std::move(x) / 2;
        }"#;
    let setup = "
        Counted a(lane);
        Counted b = a;
        Holder h(lane);
        int sum = 0, each[] = {1, 2, lane};
        for (auto& x : each) x *= 2;
        for (int x : each) sum += x;";
    let rows = [
        ("b.v * 10 + by_value(a)", 66.0),
        ("h.pair[1].x + h.e[1] + h.e[2]", 17.0),
        ("sum", 16.0),
        ("sizeof(Tight) * 100 + sizeof(Loose)", 524.0),
        ("offsetof(Loose, s)", 16.0),
        ("LOG(1) * 10 + LOG(1, 2)", 13.0),
        ("std::max<int>(lane, 2) + halve(1.f)", 5.5),
    ];
    assert_values(CUDA, declarations, setup, &rows);
}
