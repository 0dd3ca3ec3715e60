fn main() -> std::process::ExitCode {
    bobbin::cli::main()
}
