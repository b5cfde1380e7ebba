#!/usr/bin/env bash
# Installs and uses arboret outside the checkout: from packaged crates, from a git URL, and from a
# wheel, which it leaves in target/wheels. It needs maturin on the PATH.
set -euo pipefail
workspace_root=$(cd "$(dirname "$0")/.." && pwd)
target_directory=$(realpath -m "${CARGO_TARGET_DIR:-$workspace_root/target}")
scratch_directory=$(mktemp -d)
trap 'rm -rf "$scratch_directory"' EXIT
repository=$scratch_directory/repository
table=$repository/datasets/penguins.csv

# Only intermediate artifacts go to the workspace's directory, where the dependencies are compiled
# already. Without incremental state, arboret's own crates get file names other than the workspace's.
export CARGO_BUILD_BUILD_DIR=$target_directory CARGO_TARGET_DIR=$scratch_directory/target
export CARGO_INCREMENTAL=0 CARGO_TERM_QUIET=true PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# Commits the working tree, uncommitted changes included, to a new repository.
create_repository() {
    git init --quiet "$repository"
    local git=(git --git-dir "$repository/.git" -c user.name=CI -c user.email=ci@localhost)
    "${git[@]}" -C "$workspace_root" --work-tree . add --all
    "${git[@]}" commit --quiet --no-gpg-sign --no-verify --message "Snapshot the working tree"
    git -C "$repository" reset --quiet --hard
}

# Writes a workspace manifest, whose lock file and debug setting select the compiled dependencies.
create_workspace() {
    mkdir "$scratch_directory/$1"
    cd "$scratch_directory/$1"
    cp "$repository/Cargo.lock" .
    cat >Cargo.toml <<EOF
[workspace]
resolver = "3"
members = ["crates/*"]

[profile.dev]
debug = "line-tables-only"
EOF
}

# Writes the program .ci/consumers/$1.rs as a crate whose only dependency is the manifest line $2.
create_consumer() {
    mkdir -p "crates/$1/src"
    cp "$repository/.ci/consumers/$1.rs" "crates/$1/src/main.rs"
    printf '[package]\nname = "%s"\nedition = "2024"\n\n[dependencies]\n%s\n' "$1" "$2" \
        >"crates/$1/Cargo.toml"
}

# Trains, predicts and writes a report with the program $1.
check_command_line() {
    "$1" --version | grep -Fqx "arboret $version"
    "$1" train "$table" --target species --trees 10 -o penguins.arboret >/dev/null
    "$1" predict penguins.arboret "$table" -o predictions.csv
    test "$(sed -n 2p predictions.csv)" = Adelie
    "$1" report penguins.arboret "$table" -o penguins.html
    grep -Fq Gentoo penguins.html
}

check_packaged_crates() {
    (cd "$repository" && cargo package --workspace --no-verify --locked \
        --exclude arboret-benches --exclude arboret-python)
    create_workspace packaged
    printf '\n[patch.crates-io]\n' >>Cargo.toml
    for archive in "$CARGO_TARGET_DIR"/package/*.crate; do
        name=$(basename "$archive" "-$version.crate")
        mkdir -p "crates/$name"
        # Cargo detects changes by modification time, which is a constant in the archive.
        tar --extract --touch --file "$archive" --directory "crates/$name" --strip-components 1
        ls "crates/$name"/{LICENSE-APACHE,LICENSE-MIT,README.md} >/dev/null
        [ "$name" = arboret-cli ] || echo "$name = { path = \"crates/$name\" }" >>Cargo.toml
    done
    if grep -rn 'CARGO_MANIFEST_DIR.*/\.\.' crates; then
        echo "error: these packaged files refer to a path outside their crate" >&2
        exit 1
    fi
    create_consumer facade "arboret = \"$version\""
    create_consumer standalone_forest "arboret-forest = \"$version\""
    # A check with only its own features shows what a second build would.
    cargo check --package standalone_forest
    cargo build --workspace --bins --examples
    check_command_line "$CARGO_TARGET_DIR/debug/arboret"
    "$CARGO_TARGET_DIR/debug/facade" "$table"
    "$CARGO_TARGET_DIR/debug/standalone_forest"
    "$CARGO_TARGET_DIR/debug/examples/forest" >/dev/null
}

check_git_crates() {
    create_workspace git
    create_consumer facade "arboret = { git = \"file://$repository\" }"
    cargo check
    cargo install --git "file://$repository" arboret-cli --locked --debug --root installed \
        --config profile.dev.package.arboret-tree.opt-level=0 \
        --config profile.dev.package.arboret-model.opt-level=0
    check_command_line installed/bin/arboret
}

check_source_distribution() {
    cd "$scratch_directory"
    maturin sdist --manifest-path "$repository/crates/python/Cargo.toml" --out .
    tar --extract --touch --file "arboret-$version.tar.gz"
    cd "arboret-$version"
    ls LICENSE-APACHE LICENSE-MIT python/arboret/py.typed >/dev/null
    cargo check --package arboret-python --features bindings
}

check_wheel() {
    cd "$scratch_directory"
    rm -rf "$target_directory/wheels"
    python3 -m venv venv
    # The debug profile keeps the checks of overflow and alignment on, for the Python tests.
    venv/bin/pip wheel --no-deps --wheel-dir "$target_directory/wheels" \
        --config-settings "build-args=--profile dev" "git+file://$repository#subdirectory=crates/python"
    venv/bin/pip install --no-compile "$target_directory"/wheels/*.whl
    venv/bin/python "$repository/.ci/consumers/python_package.py" "$version" git/penguins.arboret
}

create_repository
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$repository/Cargo.toml")
for check in check_packaged_crates check_git_crates check_source_distribution check_wheel; do
    start_seconds=$SECONDS
    "$check"
    echo "$check passed in $((SECONDS - start_seconds)) s"
done
