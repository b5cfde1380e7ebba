//! The CSV writer and the atomic output file.

mod common;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use arboret_data::Column;
use arboret_io::{CsvWriter, Error, OutputFile, TableWriter};
use common::assert_rejected;

fn save(path: &Path, text: &str) {
    let mut output = OutputFile::create(path, ["unrelated.csv"]).unwrap();
    output.write_all(text.as_bytes()).unwrap();
    output.commit().unwrap();
}

#[test]
fn formulas_are_escaped() {
    let labels = ["=A1", "+A1", "-1+2", "@x", "\t=1", "-1", "+2.5", "<=50K", "-", "a,\"b\""];
    let mut writer = CsvWriter::new(Vec::new(), ["=name"]);
    writer.write([&Column::categorical(labels.map(Some))]).unwrap();
    writer.write([&Column::Numeric(vec![-0.1, f64::NAN, 1e300])]).unwrap();
    assert!(writer.write([]).is_err());
    let expected = "'=name\n'=A1\n'+A1\n'-1+2\n'@x\n'\t=1\n-1\n+2.5\n<=50K\n-\n\"a,\"\"b\"\"\"\n\
                    -0.1\n\"\"\n1e300\n";
    assert_eq!(String::from_utf8(writer.finish().unwrap()).unwrap(), expected);
}

#[test]
fn a_batch_of_many_chunks_is_written_in_order() {
    const ROW_COUNT: u32 = 530_000;
    let mut writer = CsvWriter::new(Vec::new(), ["x"]);
    writer.write([&Column::Numeric((0..ROW_COUNT).map(f64::from).collect())]).unwrap();
    let text = String::from_utf8(writer.finish().unwrap()).unwrap();
    assert!(text.lines().skip(1).map(|line| line.parse::<u32>().unwrap()).eq(0..ROW_COUNT));
}

#[test]
fn a_broken_pipe_is_detected() {
    let (reader, pipe) = io::pipe().unwrap();
    drop(reader);
    let result = CsvWriter::new(pipe, ["x"]).write([&Column::Numeric(vec![1.0; 100_000])]);
    assert!(Error::from(result.unwrap_err()).is_broken_pipe());
}

#[test]
fn duplicate_column_names_are_rejected() {
    let names = ["a", "b", "a"].map(String::from).into();
    assert_rejected(TableWriter::new(OutputFile::stdout(), names), &["two columns named \"a\""]);
}

#[test]
fn the_old_file_stays_until_the_commit() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out");
    let count_files = || fs::read_dir(&directory).unwrap().count();
    save(&path, "old");
    let mut output = OutputFile::create(&path, ["unrelated.csv"]).unwrap();
    assert_eq!(count_files(), 1);
    output.write_all(b"half").unwrap();
    // The temporary file has no name, so no signal can leave it behind.
    assert_eq!(count_files(), if cfg!(target_os = "linux") { 1 } else { 2 });
    drop(output);
    assert_eq!((fs::read_to_string(&path).unwrap().as_str(), count_files()), ("old", 1));
    save(&path, "new");
    assert_eq!((fs::read_to_string(&path).unwrap().as_str(), count_files()), ("new", 1));
}

#[test]
fn invalid_destinations_are_rejected_on_creation() {
    let directory = tempfile::tempdir().unwrap();
    let input = directory.path().join("in.csv");
    fs::write(&input, "data").unwrap();
    fs::hard_link(&input, directory.path().join("alias")).unwrap();
    let create = |name| OutputFile::create(directory.path().join(name), [&input]);
    assert_rejected(create("./in.csv"), &["would replace"]);
    assert_rejected(create("alias"), &["would replace"]);
    assert_rejected(create("absent/out"), &["absent"]);
    assert_rejected(create("absent/"), &["absent"]);
    assert!(create(".").is_err());
    assert_eq!(fs::read_to_string(&input).unwrap(), "data");
}

#[cfg(unix)]
#[test]
fn links_devices_and_permissions() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let [plain, real, link] = ["plain", "real", "link"].map(|name| directory.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    symlink("real", &link).unwrap();
    save(&link, "first");
    assert_eq!(mode(&real), mode(&plain));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    save(&link, "second");
    assert!(link.is_symlink());
    assert_eq!((fs::read_to_string(&real).unwrap().as_str(), mode(&real)), ("second", 0o640));
    save(Path::new("/dev/null"), "nothing");
    assert!(fs::metadata("/dev/null").unwrap().file_type().is_char_device());
}
