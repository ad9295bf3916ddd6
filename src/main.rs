fn main() -> std::process::ExitCode {
    warpscope::main()
}
