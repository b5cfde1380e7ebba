//! `--criterion absolute-error`.

use crate::{TestDirectory, assert_contains, parse_column};

#[test]
fn leaves_and_splits_show_medians() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "x,y\n0,1\n0,2\n0,9\n1,20\n1,21\n1,28\n");
    let flags = "t.csv --target y --criterion absolute-error";
    directory.run(&format!("train {flags} --model cart -o model"));
    assert_eq!(
        parse_column(&directory.run("predict model t.csv"), "prediction"),
        [2.0, 2.0, 2.0, 21.0, 21.0, 21.0]
    );
    assert_contains(&directory.run(&format!("splits {flags}")), &["(median 14.5)", "rows median"]);
    let object = directory.run_json(&format!("splits {flags}"));
    assert_eq!(object["features"]["x"]["branches"][1]["median"], 21.0);
    assert!(object.get("mean").is_none());
}
