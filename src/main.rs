// The operator and the simulator spend a quarter of their time in the system's allocator, on JSON.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    bobbin::cli::main()
}
