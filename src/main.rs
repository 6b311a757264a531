fn main() -> std::process::ExitCode {
    pm_engine::cli::main().into()
}
