//! `include_dir!` cannot tell Cargo to watch its folder, where the WebAssembly module may appear.

fn main() {
    println!("cargo::rerun-if-changed=pages");
}
