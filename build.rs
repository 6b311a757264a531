//! The guard starts before every tool call, and on Linux most of its time is the dynamic loader's.

#![allow(clippy::disallowed_macros, clippy::disallowed_methods)]

use std::env::var;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value: &str| var(name).is_ok_and(|actual| actual == value);
    let is_native = var("HOST").is_ok_and(|host| is("TARGET", &host));
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if !is("CARGO_CFG_TARGET_OS", "linux") || !is("CARGO_CFG_TARGET_ENV", "gnu") || !is_native || is_static {
        return;
    }
    // A fixed address spares 5,000 relocations, and a built-in unwinder spares loading libgcc_s.
    let unwinder = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output();
    if unwinder.is_ok_and(|found| found.stdout.starts_with(b"/")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
