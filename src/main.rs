#[global_allocator]
static ALLOCATOR: callscape::cli::Allocator = callscape::cli::Allocator;

fn main() -> std::process::ExitCode {
    callscape::cli::main()
}
