//! The graph of imports between the source files of one crate.
//!
//! A path is followed through `pub use` re-exports to the file that defines the item, so importing
//! `crate::Tree` is an edge to the file of `Tree`, and a re-export is not an edge.

use std::collections::{BTreeMap, BTreeSet};

/// The segments of a module or item path. The crate root is empty.
pub type ItemPath = Vec<String>;

#[derive(Default)]
struct Module {
    /// The paths that the module's code uses.
    imports: Vec<ItemPath>,
    /// By name, the path of each item that a `use` declaration brings into the module.
    bindings: BTreeMap<String, ItemPath>,
}

/// The modules that are on an import cycle or between two, each with its imports among them.
pub fn find_cycles(sources: &BTreeMap<ItemPath, String>) -> BTreeMap<String, BTreeSet<String>> {
    let modules: BTreeMap<_, _> =
        sources.iter().map(|(path, source)| (path.clone(), parse_module(source))).collect();
    let mut edges = BTreeSet::new();
    for (path, module) in &modules {
        let targets = module.imports.iter().filter_map(|item| resolve_path(&modules, path, item));
        edges.extend(targets.filter(|target| target != path).map(|target| (path.clone(), target)));
    }
    // An edge on a cycle has a predecessor and a successor. Remove the others until none is left.
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let edge_count = edges.len();
        edges.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if edges.len() == edge_count {
            break;
        }
    }
    let mut cycles = BTreeMap::<_, BTreeSet<_>>::new();
    for (from, to) in edges {
        cycles.entry(from.join("::")).or_default().insert(to.join("::"));
    }
    cycles
}

/// The module that defines the item that `item` names in `scope`; `None` if it is external.
fn resolve_path(
    modules: &BTreeMap<ItemPath, Module>,
    scope: &ItemPath,
    item: &[String],
) -> Option<ItemPath> {
    let mut current = scope.clone();
    for (position, segment) in item.iter().enumerate() {
        let child = [&current[..], std::slice::from_ref(segment)].concat();
        match segment.as_str() {
            "crate" => current.clear(),
            "super" => _ = current.pop(),
            "self" => {}
            _ if modules.contains_key(&child) => current = child,
            _ if position == 0 => return None,
            _ => {
                let Some(binding) = modules[&current].bindings.get(segment) else { break };
                let target = [binding, &item[position + 1..]].concat();
                return resolve_path(modules, &current, &target);
            }
        }
    }
    Some(current)
}

fn parse_module(source: &str) -> Module {
    let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let tokens: Vec<_> = code.flat_map(split_tokens).collect();
    let (mut module, mut index) = (Module::default(), 0);
    while let Some(&token) = tokens.get(index) {
        let previous = index.checked_sub(1).map_or("", |previous| tokens[previous]);
        let is_declaration =
            token == "use" && ["", ";", "{", "}", "]", ")", "pub"].contains(&previous);
        let starts_path =
            tokens.get(index + 1) == Some(&":") && tokens.get(index + 2) == Some(&":");
        if !is_declaration && !starts_path {
            index += 1;
            continue;
        }
        index += usize::from(is_declaration);
        let mut leaves = Vec::new();
        parse_use_tree(&tokens, &mut index, Vec::new(), &mut leaves);
        if is_declaration {
            module.bindings.extend(leaves.iter().cloned());
        }
        if !(is_declaration && [")", "pub"].contains(&previous)) {
            module.imports.extend(leaves.into_iter().map(|(_, path)| path));
        }
    }
    module
}

/// Identifiers, and single characters of punctuation.
fn split_tokens(line: &str) -> impl Iterator<Item = &str> {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let fields = line.split_inclusive(is_separator).flat_map(move |field| {
        let (identifier, separator) = field.split_at(field.trim_end_matches(is_separator).len());
        [identifier, separator.trim()]
    });
    fields.filter(|token| !token.is_empty())
}

/// Parses `a::{b, c as d}` from `index`, and appends each bound name with its path.
fn parse_use_tree(
    tokens: &[&str],
    index: &mut usize,
    mut path: ItemPath,
    leaves: &mut Vec<(String, ItemPath)>,
) {
    while tokens[*index] != "{" {
        path.push(tokens[*index].into());
        *index += 1;
        if !tokens[*index..].starts_with(&[":", ":"]) {
            let has_alias = tokens.get(*index) == Some(&"as");
            *index += 2 * usize::from(has_alias);
            return leaves.push((tokens[*index - 1].into(), path));
        }
        *index += 2;
    }
    *index += 1;
    while tokens[*index] != "}" {
        parse_use_tree(tokens, index, path.clone(), leaves);
        *index += usize::from(tokens[*index] == ",");
    }
    *index += 1;
}

#[test]
fn a_cycle_is_found_through_re_exports_and_inline_paths() {
    let list_cycles = |source_of_c: &str| {
        let sources = [
            (vec![], "pub use a::{A, Other as Alias};"),
            (vec!["a"], "use std::fmt;\nuse crate::b::{self, C};"),
            (vec!["b"], "pub use c::C;"),
            (vec!["b", "c"], source_of_c),
        ];
        let to_entry = |(path, source): (Vec<&str>, &str)| {
            (path.into_iter().map(String::from).collect(), source.to_string())
        };
        find_cycles(&sources.map(to_entry).into()).into_keys().collect::<Vec<_>>()
    };
    assert_eq!(list_cycles("use crate::Alias;"), ["a", "b::c"]);
    assert_eq!(list_cycles("fn f() { super::super::a::A::new() }"), ["a", "b::c"]);
    assert!(list_cycles("// use crate::A;\nuse other::A;").is_empty());
}
