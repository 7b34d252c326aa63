#!/usr/bin/env bash
# Builds the viewer's WebAssembly module, which `retake-viewer` embeds from then on, and a static site.
# Usage: build.sh [FOLDER]. The site goes in FOLDER, which is `site` in the target folder by default.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
site=${1:-$target/site}
pages=$root/crates/retake-viewer/pages
wasm=wasm32-unknown-unknown
if [ ! -d "$(rustc --print target-libdir --target $wasm)" ]; then
  echo "This Rust has no $wasm target. Add it with: rustup target add $wasm" >&2
  exit 1
fi

package=(--locked --manifest-path "$root/Cargo.toml" --target-dir "$target" -p retake-web)
CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="-C target-feature=+simd128" \
  cargo build "${package[@]}" --lib --profile web --target $wasm
rm -rf "$pages/module"
cargo run "${package[@]}" --features bind --bin bind -- "$target/$wasm/web/retake_web.wasm" "$pages/module"

mkdir -p "$site/assets"
cp -R "$pages"/{icon.svg,module,shared,watch} "$site/assets"
echo '{"source": "static", "hasModule": true}' >"$site/assets/host.json"
# A file host sends no policy, so the page carries its own. `?url=` may name any host.
policy="default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'self'; \
img-src 'self'; connect-src 'self' https: http:; base-uri 'none'; form-action 'none'; \
require-trusted-types-for 'script'; trusted-types decoder"
sed "s|<meta charset=\"utf-8\" />|&<meta http-equiv=\"Content-Security-Policy\" content=\"$policy\" />|" \
  "$pages/watch.html" >"$site/index.html"

# A server sends it as it is stored.
gzip -9n "$pages/module/decoder_bg.wasm"
echo "The site is in $site"
