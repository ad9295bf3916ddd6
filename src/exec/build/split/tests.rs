use super::error::SplitCause;
use super::*;
use crate::source::mutants::{assert_survives, samples};

fn preprocessed(source: &str) -> Preprocessed {
    Preprocessed::new(format!("# 1 \"/k.cu\"\n{source}\n").into())
}

/// The edited text, with single spaces between its words.
fn spelled(text: &Preprocessed) -> String {
    let edited = String::from_utf8(text.edited()).unwrap();
    edited.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn split(source: &str) -> String {
    let mut text = preprocessed(source);
    text.split(b"").unwrap();
    spelled(&text)
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

#[test]
fn a_kernel_becomes_a_stub_that_passes_on_its_parameters() {
    let host = split(
        "__global__ void sum(const float* __restrict__ sum, std::pair<int, int> p, float (*rows)[4], \
         const Size, unsigned int n = 3) { __syncthreads(); }",
    );
    assert!(!host.contains("__syncthreads") && !host.contains("__global__"));
    assert_has(
        &host,
        "(__warpscope_parameter, p, rows, ::__warpscope::Unnamed(), n);",
    );
    assert_has(&host, "unsigned int n)>(&sum)");
}

#[test]
fn a_stub_names_its_template_arguments() {
    let host = split(
        "template <int N, typename T = Pair<int, int>, typename = void>\n__global__ void k(T* x) {}",
    );
    assert_has(
        &host,
        "value_argument(N), ::__warpscope::type_argument<T>(), {}",
    );
    assert_has(&host, "(&k<N, T>)");
    assert_has(&host, "\"k\", \"/k.cu\", 2,");
}

#[test]
fn every_line_stays_where_it_was() {
    let source = "__device__ int f() {\n#pragma unroll\n  return R\"(\n)\";\n}\nvoid g() { k\n<<<1,\n2>>>(); }\nint last;";
    let mut text = preprocessed(source);
    text.split(b"").unwrap();
    let edited = String::from_utf8(text.edited()).unwrap();
    assert_eq!(edited.lines().nth(9), Some("int last;"));
    assert!(!edited.contains("unroll"));
}

#[test]
fn only_code_that_is_the_devices_alone_is_blanked() {
    let host = split(
        "struct V { int x; __device__ V(int a) : x{a} { one(); } \
         __host__ __device__ int operator()(int) const { return two(); } \
         __device__ bool operator<(V) { return three(); } };",
    );
    assert_has(&host, "x{a} { __builtin_trap(); }");
    assert_has(&host, "return two();");
    assert!(!host.contains("three") && !host.contains("__attribute__"));
}

#[test]
fn launches_become_calls_however_they_are_spelled() {
    let call =
        |callee: &str| format!("(::__warpscope::configure(\"/k.cu\", 1, g, b), {callee} (x) )");
    assert_has(&split("void f() { k<<<g, b>>>(x); }"), &call("k"));
    assert_has(
        &split("void f() { if (a) k << <g, b>> > (x); }"),
        &call("k"),
    );
    assert_has(
        &split("void f() { a::k<T<2>><<<g, b>>>(x); }"),
        &call("a :: k < T < 2 >>"),
    );
    assert_has(
        &split("void f() { return all[i]<<<g, b>>>(x); }"),
        &call("all [ i ]"),
    );
}

#[test]
fn a_launch_of_a_plain_function_is_refused() {
    let error = preprocessed("void k() {}\nvoid f() { k<<<1, 1>>>(); }")
        .split(b"")
        .unwrap_err();
    assert_eq!(error.cause, SplitCause::NotAKernel("k".into()));
    assert_eq!(error.line, 2);
}

#[test]
fn each_device_variable_is_registered() {
    let host = split(
        "static __constant__ float a[2] = {1, 2}, *b; __device__ __managed__ Pair<int, int> c;",
    );
    assert_has(&host, "(const void*)&a, sizeof a, true, false)");
    assert_has(&host, "(const void*)&b, sizeof b, false, false)");
    assert_has(&host, "static decltype(__warpscope_shadow_c)& c =");
}

#[test]
fn a_call_says_whether_its_result_is_thrown_away() {
    let is_discarded = |statement: &str| {
        let mut text = preprocessed(&format!("int call(int); void f() {{ {statement} }}"));
        let api = ApiCalls {
            is_call: |name| name == "call",
            announcer: "at",
        };
        text.announce_calls(&api, true);
        let host = spelled(&text);
        assert_has(&host, "int call(int);");
        host.contains("(at(\"call\", \"/k.cu\", 1, 1), call(")
    };
    for statement in [
        "call(1);",
        "if (x) call(1);",
        "(call(1));",
        "(void)call(1);",
    ] {
        assert!(is_discarded(statement), "{statement}");
    }
    for statement in [
        "e = call(1);",
        "check(call(1));",
        "if (call(1));",
        "e = (int)call(1);",
    ] {
        assert!(!is_discarded(statement), "{statement}");
    }
}

#[test]
fn system_headers_are_left_alone_but_for_their_macros() {
    let text = preprocessed(
        "# 1 \"/usr/x.h\" 1 3\n#define ONE 1\n#define F(x) x\n__device__ int x;\n# 2 \"/k.cu\" 2\nint y;",
    );
    let names: Vec<_> = text
        .identifiers()
        .map(|(name, (_, line))| (name, line))
        .collect();
    assert_eq!(names, [("int", 2), ("y", 2)]);
    assert_eq!(text.system_macros.len(), 1);
    assert_eq!(text.system_macros[0].body, "1");
}

#[test]
fn a_file_that_ends_at_an_opening_brace_is_left_to_the_compiler() {
    for source in [
        "__global__ {",
        "__global__ void k() {",
        "__device__ int f() {",
    ] {
        assert_has(&split(source), "__warpscope_module");
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_run_of_tokens_panics(words in proptest::collection::vec(
        proptest::sample::select(&[
            "__global__", "__device__", "__managed__", "template", "operator", "k", "void", "<", ">", ">>", "<<<",
            ">>>", "(", ")", "{", "}", "[", "]", ";", ",", "=", ":", "::", "*", "...", "__attribute__", "namespace",
        ][..]),
        0..24,
    )) {
        let mut text = preprocessed(&words.join(" "));
        if text.split(b"").is_ok() {
            text.announce_calls(&ApiCalls { is_call: |name| name == "k", announcer: "at" }, true);
            proptest::prop_assert!(spelled(&text).contains("__warpscope_module"));
        }
    }
}

#[test]
fn a_damaged_program_is_refused_or_keeps_its_lines() {
    let programs = samples("tests/cases/programs", &["cu"]);
    assert_survives(&programs, 600, |program| {
        let source = [b"# 1 \"/k.cu\"\n", program].concat();
        let count_lines = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'\n').count();
        let lines = count_lines(&source);
        let mut text = Preprocessed::new(source);
        if text.split(b"").is_ok() {
            // The module's own line comes after all the others.
            assert_eq!(count_lines(&text.edited()), lines + 2);
        }
    });
}

#[test]
fn a_compiler_on_windows_gives_the_same_tokens() {
    let source = "# 1 \"/k.cu\"\n__global__ void\nk() {}\nint main() { k<<<1,\n1>>>\n(); }\n";
    let [plain, of_windows] =
        [source.into(), source.replace('\n', "\r\n")].map(|source: String| {
            let mut text = Preprocessed::new(source.into());
            text.split(b"").unwrap();
            text.edited()
        });
    assert_eq!(plain, of_windows);
}
