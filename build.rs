//! Compiles the two parts of Callscape that run inside users' programs, for `src/record` to embed.
//! `cargo install` installs no libraries, and `cargo package` leaves nested packages out.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// Source, product, and what kind of product.
const PARTS: [(&str, &str, &[&str]); 2] = [
    ("probe/mpi/lib.rs", "probe.so", &["--crate-type=cdylib", "-Cstrip=symbols"]),
    ("probe/hooks/lib.rs", "hooks.o", &["--crate-type=lib", "--emit=obj", "-Cpanic=abort", "-Cforce-unwind-tables"]),
];

fn main() {
    println!("cargo::rerun-if-changed=probe");
    println!("cargo::rerun-if-changed=src/import/recording/codes.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_supported = variable("CARGO_CFG_TARGET_OS") == "linux"
        && variable("CARGO_CFG_TARGET_ENV") == "gnu"
        && variable("CARGO_CFG_TARGET_POINTER_WIDTH") == "64"
        && variable("CARGO_CFG_TARGET_ENDIAN") == "little";
    for (source, product, kind) in PARTS {
        let product = PathBuf::from(variable("OUT_DIR")).join(product);
        if !is_supported {
            std::fs::write(product, []).expect("the build folder can be written");
            continue;
        }
        let mut rustc = Command::new(variable("RUSTC"));
        rustc.args([source, "--edition=2024", "--crate-name=callscape_probe", "-Copt-level=2", "-Ccodegen-units=1"]);
        rustc.args(kind).args(["--target", &variable("TARGET")]).arg("-o").arg(product);
        rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
        assert!(rustc.status().is_ok_and(|status| status.success()), "{source} does not compile");
    }
}
