use crate::{TestDirectory, assert_contains, generate_table};

fn train_fruit_model() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write("t.csv", "size,colour,y\n1,red,no\n2,red,no\n2,red,no\n3,red,yes\n1,blue,yes\n");
    directory.run("train t.csv --target y --model cart -o model");
    directory
}

#[test]
fn columns_are_matched_by_name_and_kept_as_text() {
    let directory = train_fruit_model();
    directory.write("new.csv", "Colour,id,size\nred,007,1\nblue,=1+1,1\nred,\"a,b\",9\n");
    assert_eq!(directory.run("predict model new.csv"), "prediction\nno\nyes\nyes\n");
    assert_eq!(directory.run("predict model new.csv --proba --keep id,size -o out.csv"), "");
    let expected =
        "id,size,prediction,p_no,p_yes\n007,1,no,1,0\n'=1+1,1,yes,0,1\n\"a,b\",9,yes,0,1\n";
    assert_eq!(directory.read("out.csv"), expected.as_bytes());
}

#[test]
fn an_unknown_category_is_reported_and_read_as_missing() {
    let directory = train_fruit_model();
    directory.write("new.csv", "size,colour\n1,green\n1,\n1,green\n");
    let [predictions, notes] = directory.run_with_exit_code("predict model new.csv", 0);
    assert_eq!(predictions, "prediction\nno\nno\nno\n");
    assert_contains(&notes, &["\"colour\"", "2 rows", "\"green\""]);
}

#[test]
fn standard_input_is_read() {
    let directory = train_fruit_model();
    let mut command = assert_cmd::Command::from(directory.create_command("predict model -"));
    command.write_stdin("size,colour\n3,red\n").assert().success().stdout("prediction\nyes\n");
}

#[test]
fn a_missing_marker_of_training_also_holds_in_prediction() {
    let directory = TestDirectory::new();
    directory
        .write("t.csv", "x,y\n1,low\n2,low\n8,high\n-999,high\n")
        .write("new.csv", "x\n-999\n");
    directory.run("train t.csv --target y --model cart --missing -999 -o model");
    assert_eq!(directory.run("predict model new.csv"), "prediction\nhigh\n");
    assert_eq!(directory.run("predict model new.csv --not-missing -999"), "prediction\nlow\n");
}

#[test]
fn odd_classes_survive_saving() {
    let (directory, classes) =
        (TestDirectory::new(), ["\"a,b\"", "\"say \"\"hi\"\"\"", "\"two\nlines\""]);
    directory.write(
        "t.csv",
        generate_table("x,y", 3, |index| format!("{},{}", classes[index], classes[index])),
    );
    directory.run("train t.csv --target y --model cart -o model");
    assert_eq!(
        directory.run("predict model t.csv"),
        generate_table("prediction", 3, |index| classes[index].into())
    );
}

#[test]
fn a_tied_vote_goes_to_the_earlier_class() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "x,y\n0,b\n0,a\n");
    for (flags, expected) in [("", "prediction\na\na\n"), ("--classes b,a", "prediction\nb\nb\n")] {
        directory.run(&format!("train t.csv --target y --model cart -o model {flags}"));
        assert_eq!(directory.run("predict model t.csv"), expected);
    }
}

#[test]
fn rows_stay_in_order_when_many_classes_split_the_work() {
    let directory = TestDirectory::new();
    directory.write(
        "t.csv",
        generate_table("x,y", 3000, |index| format!("{},c{}", index % 900, index % 900)),
    );
    directory.run("train t.csv --target y --model cart -o model");
    let expected = generate_table("y,prediction", 3000, |index| format!("c{0},c{0}", index % 900));
    assert!(directory.run("predict model t.csv --keep y") == expected);
}
