//! The crates and their modules follow `docs/architecture.md`.

mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

fn get_workspace_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn list_directory(directory: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(get_workspace_root().join(directory)).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn each_crate_depends_on_what_its_row_says() {
    let page = fs::read_to_string(get_workspace_root().join("docs/architecture.md")).unwrap();
    let names =
        |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect::<BTreeSet<_>>();
    let table = page.lines().skip_while(|line| !line.starts_with("| Crate |"));
    let rows = table.skip(2).take_while(|line| line.starts_with('|'));
    let rows = rows.map(|line| line.split('|').collect::<Vec<_>>());
    let stated: BTreeMap<_, _> =
        rows.map(|cells| (cells[1].trim().replace('`', ""), names(cells[3]))).collect();

    let dependencies = |directory: PathBuf| {
        let manifest = fs::read_to_string(directory.join("Cargo.toml")).unwrap();
        let section = manifest.split("\n[").filter(|section| section.starts_with("dependencies]"));
        let keys = section.flat_map(str::lines).filter_map(|line| line.split(['.', ' ']).next());
        let own =
            keys.filter(|key| key.starts_with("arboret")).map(|key| key.replace("arboret-", ""));
        (directory.file_name().unwrap().to_string_lossy().into_owned(), own.collect())
    };
    assert_eq!(list_directory("crates").map(dependencies).collect::<BTreeMap<_, _>>(), stated);
}

/// Adds each Rust file below `directory`, which holds the children of the module `parent`.
fn read_modules(directory: &Path, parent: &[String], sources: &mut BTreeMap<Vec<String>, String>) {
    for path in list_directory(directory) {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let is_parent = ["lib", "main", "mod"].contains(&name.as_str());
        let module = if is_parent { parent.to_vec() } else { [parent, &[name]].concat() };
        if path.is_dir() {
            read_modules(&path, &module, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(module, fs::read_to_string(path).unwrap());
        }
    }
}

fn read_crates() -> impl Iterator<Item = (PathBuf, BTreeMap<Vec<String>, String>)> {
    list_directory("crates").map(|directory| {
        let mut sources = BTreeMap::new();
        read_modules(&directory.join("src"), &[], &mut sources);
        (directory.file_name().unwrap().into(), sources)
    })
}

#[test]
fn modules_form_no_import_cycle() {
    let mut report = String::new();
    for (name, sources) in read_crates() {
        for (module, imports) in imports::find_cycles(&sources) {
            report += &format!("{}: {module:?} imports {imports:?}\n", name.display());
        }
    }
    assert!(report.is_empty(), "these modules import each other:\n{report}");
}

#[test]
fn no_item_is_hidden_from_the_documentation() {
    for (name, sources) in read_crates() {
        for (module, source) in sources {
            assert!(!source.contains("doc(hidden)"), "{name:?}: {module:?}");
        }
    }
}
