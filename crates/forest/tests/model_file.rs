//! Saving and loading with this crate alone.
#![cfg(feature = "serde")]

use std::error::Error as _;
use std::fs;

use arboret_forest::{Dataset, FileError, Forest, ForestParams, FormatError};
use ndarray::Array2;

fn generate_dataset() -> Dataset<'static> {
    let x = Array2::from_shape_fn((50, 2), |(row, column)| (row * (column + 1) % 17) as f64 / 7.0);
    Dataset::classification(x, (0..50).map(|row| row % 3)).unwrap()
}

fn fit_forest(tree_count: usize) -> Forest {
    ForestParams::new().n_trees(tree_count).fit(&generate_dataset()).unwrap()
}

#[test]
fn saving_replaces_a_file_and_leaves_no_temporary_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("forest");
    for forest in [fit_forest(5), fit_forest(1)] {
        forest.save(&path).unwrap();
        assert_eq!(Forest::load(&path).unwrap(), forest);
    }
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn saving_follows_a_link_keeps_permissions_and_never_writes_to_the_old_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let [target, link, old] = ["target", "link", "old"].map(|name| directory.path().join(name));
    fs::write(&target, "old contents").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::hard_link(&target, &old).unwrap();
    symlink("target", &link).unwrap();
    fit_forest(2).save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(Forest::load(&target).unwrap(), fit_forest(2));
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read(&old).unwrap(), b"old contents");
}

#[test]
fn file_errors_have_the_path_and_the_cause() {
    let directory = tempfile::tempdir().unwrap();
    let (absent, table) = (directory.path().join("absent/forest"), directory.path().join("table"));
    for error in [fit_forest(1).save(&absent).unwrap_err(), Forest::load(&absent).unwrap_err()] {
        let cause: &std::io::Error = error.source().unwrap().downcast_ref().unwrap();
        assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);
        assert!(error.to_string().contains("absent"), "{error}");
    }
    fs::write(&table, "x,y\n1,2\n").unwrap();
    let error = Forest::load(&table).unwrap_err();
    assert!(matches!(error, FileError::Decode { source: FormatError::NotAModel, .. }), "{error}");
}

#[test]
fn a_forest_round_trips_through_bincode_and_json() {
    let (forest, config) = (fit_forest(5), bincode::config::standard());
    let bytes = bincode::serde::encode_to_vec(&forest, config).unwrap();
    let (decoded, _): (Forest, _) = bincode::serde::decode_from_slice(&bytes, config).unwrap();
    assert_eq!(decoded, forest);
    let text = serde_json::to_string(&forest).unwrap();
    assert_eq!(serde_json::from_str::<Forest>(&text).unwrap(), forest);
}
