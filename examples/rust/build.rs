//! Links the hone that pkg-config finds.

use std::process::Command;

fn main() {
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    let found = Command::new("pkg-config")
        .args(["--print-errors", "--variable=libdir", "hone-c"])
        .output()
        .expect("pkg-config is not installed");
    assert!(found.status.success(), "{}", String::from_utf8_lossy(&found.stderr));
    let folder = String::from_utf8(found.stdout).expect("the path of hone is not UTF-8");
    let folder = folder.trim_end().replace("\\ ", " ");
    println!("cargo:rustc-link-search=native={folder}");
    println!("cargo:rustc-link-lib=hone-c");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{folder}");
}
