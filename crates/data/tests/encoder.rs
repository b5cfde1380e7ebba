//! The encoder on typed values: what it infers, and how it reads later tables.

use arboret_data::encoder::{CategoryMatcher, Note, TableEncoder, Value, Values};
use arboret_data::encoder::{ColumnErrorKind, ColumnType, DeclaredType, Dictionary, Inference};
use arboret_data::encoder::{LabelType, MissingMarkers, Notation, NoteKind, SimilarSpellings};
use arboret_data::{Column, Dataset, Error, Input, Kind, Levels, Random, Table};
use ndarray::array;

fn create_text(cells: &[&str]) -> Values {
    Dictionary::from_text(cells.iter().copied()).into()
}

fn create_typed(values: impl IntoIterator<Item = Value>) -> Values {
    values.into_iter().collect::<Dictionary>().into()
}

/// A dataset whose only feature is `x`, and the notes on it.
fn infer_with(
    inference: Inference<'_>,
    values: Values,
    declared: DeclaredType,
) -> Result<(Dataset<'static>, Vec<NoteKind>), Error> {
    let target = Column::Numeric(vec![0.0; values.row_count()]);
    let table = inference.infer_table(vec![("x".into(), values, declared)])?;
    let notes = table.notes.iter().map(|note| note.kind.clone()).collect();
    Ok((table.into_dataset("y", target)?, notes))
}

fn infer(values: Values, declared: DeclaredType) -> Dataset<'static> {
    infer_with(Inference::new(&Notation::default()), values, declared).unwrap().0
}

fn infer_text(cells: &[&str]) -> Result<(Dataset<'static>, Vec<NoteKind>), Error> {
    infer_with(Inference::new(&Notation::default()), create_text(cells), DeclaredType::Inferred)
}

fn get_kind<'a>(data: &'a Dataset<'_>) -> &'a Kind {
    &data.schema().features()[0].kind
}

fn format_values(data: &Dataset<'_>) -> Vec<String> {
    (0..data.n_rows()).map(|row| get_kind(data).format(data.features().get(row, 0))).collect()
}

/// The values as a model of `data` reads them, with `?` for an unknown category.
fn encode(data: &Dataset<'_>, values: Values) -> Result<(Vec<String>, Vec<NoteKind>), Error> {
    let mut encoder = TableEncoder::new(data.schema(), Notation::default());
    let rows = encoder.encode(vec![values])?;
    let format = |row| match rows.get(row, 0) {
        Levels::UNKNOWN if get_kind(data).categories().is_some() => "?".into(),
        value => get_kind(data).format(value),
    };
    let notes = encoder.collect_notes().into_iter().map(|note| note.kind).collect();
    Ok(((0..rows.n_rows()).map(format).collect(), notes))
}

fn get_error_kind<T>(result: Result<T, Error>) -> ColumnErrorKind {
    match result {
        Err(Error::Columns(errors)) => errors[0].kind.clone(),
        other => panic!("expected a column error, found {:?}", other.err()),
    }
}

#[test]
fn every_spelling_and_type_of_boolean_matches_every_other() {
    let spellings = [["FALSE", "TRUE"], ["false", "True"], ["f", "t"], ["No", "Yes"], ["n", "y"]];
    let mut columns: Vec<Values> = spellings.iter().map(|pair| create_text(pair)).collect();
    columns.push(create_typed([false, true].map(Value::Boolean)));
    for training in columns.clone() {
        let data = infer(training, DeclaredType::Inferred);
        assert_eq!(ColumnType::from(get_kind(&data)), ColumnType::Boolean);
        assert_eq!([0, 1].map(|row| data.features().get(row, 0)), [0.0, 1.0]);
        let numbers = [vec![0.0, 1.0].into(), create_text(&["0", "1.0"])];
        for values in columns.iter().cloned().chain(numbers) {
            assert_eq!(encode(&data, values).unwrap(), (format_values(&data), vec![]));
        }
    }
    let numeric = infer(vec![0.0, 1.0].into(), DeclaredType::Inferred);
    assert_eq!(encode(&numeric, create_text(&["False", "TRUE"])).unwrap().0, ["0", "1"]);
    assert!(encode(&numeric, create_text(&["N"])).is_err());
    let (mixed_case, _) = infer_text(&["TRUE", "false", "True", "TRUE"]).unwrap();
    assert_eq!(format_values(&mixed_case), ["TRUE", "false", "TRUE", "TRUE"]);
}

#[test]
fn categories_match_by_value_and_spelling() {
    let codes = infer(create_text(&["01234", "2.50", "0.1"]), DeclaredType::Categorical);
    let decimal = Value::Decimal { value: 2.5, digits: "2.500".into() };
    let typed = [Value::Integer(1234), decimal, Value::from_f32(0.1), Value::Float(0.1_f32.into())];
    assert_eq!(encode(&codes, create_typed(typed)).unwrap().0, ["01234", "2.50", "0.1", "0.1"]);

    let long = infer(create_text(&["9007199254740992", "7"]), DeclaredType::Categorical);
    let typed = create_typed([9_007_199_254_740_992, 9_007_199_254_740_993].map(Value::Integer));
    assert_eq!(encode(&long, typed).unwrap().0, ["9007199254740992", "?"]);

    let days = infer(create_text(&["1970-01-02", "1970-01-03"]), DeclaredType::Categorical);
    let midnight = Value::Timestamp { microseconds: 86_400_000_000, has_time_zone: false };
    let typed = create_typed([midnight, Value::Date(2)]);
    assert_eq!(encode(&days, typed).unwrap().0, ["1970-01-02", "1970-01-03"]);

    let genotypes = infer(create_text(&["Aa", "AA", "bb"]), DeclaredType::Categorical);
    let (values, notes) =
        encode(&genotypes, create_text(&[" Aa", "aa", "BB.", "NA", "aa"])).unwrap();
    assert_eq!(values, ["Aa", "?", "bb", "", "?"]);
    let [NoteKind::UnknownCategories { row_count: 2, examples, .. }] = &notes[..] else {
        panic!("{notes:?}");
    };
    assert_eq!(examples, &["aa"]);
}

#[test]
fn ordered_categories_keep_their_order() {
    let levels = Levels::new(["low", "mid", "high"]).unwrap();
    let declared = DeclaredType::Ordinal(levels.clone());
    let data = infer(create_text(&["high", "LOW", ""]), declared.clone());
    assert_eq!(get_kind(&data), &Kind::Ordinal(levels));
    assert_eq!([0, 1].map(|row| data.features().get(row, 0)), [2.0, 0.0]);
    assert_eq!(encode(&data, create_text(&["mid", "huge"])).unwrap().0, ["mid", "?"]);
    let notation = Notation::default();
    let unlisted = infer_with(Inference::new(&notation), create_text(&["huge"]), declared);
    assert_eq!(get_error_kind(unlisted), ColumnErrorKind::UnlistedCategory("huge".into()));
}

#[test]
fn declared_markers_match_by_value_in_every_input() {
    let markers = MissingMarkers::new(["-999", "99.9", "1900-01-01", "absent"], None::<&str>);
    let notation = Notation::new(None, None, markers);
    let train = |cells, declared| {
        infer_with(Inference::new(&notation), create_text(cells), declared).unwrap().0
    };
    let numbers = train(&["-999.0", "1", "99.90"], DeclaredType::Inferred);
    assert_eq!(format_values(&numbers), ["", "1", ""]);
    let typed = create_typed([Value::Integer(-999), Value::from_f32(99.9), Value::Float(99.0)]);
    assert_eq!(encode(&numbers, typed).unwrap().0, ["", "", "99"]);
    assert!(array![[-999.0_f32]].rows(numbers.schema()).unwrap().get(0, 0).is_nan());
    assert!(numbers.schema().replace_row_markers(&[-999.0])[0].is_nan());
    let table = Table::new([("x", Column::Numeric(vec![-999.0]))]).unwrap();
    assert!(table.rows(numbers.schema()).unwrap().get(0, 0).is_nan());

    let codes = train(&["-999.0", "1", "2"], DeclaredType::Categorical);
    assert_eq!(
        encode(&codes, vec![-999.0, 2.0].into()).unwrap(),
        (vec!["".into(), "2".into()], vec![])
    );
    let days = train(&["1/1/1900", "1/31/2024"], DeclaredType::Inferred);
    assert_eq!(format_values(&days), ["", "2024-01-31"]);
    assert_eq!(encode(&days, create_typed([Value::Date(-25_567)])).unwrap().0, [""]);
    assert_eq!(notation.list_unmatched_markers(), ["absent"]);
}

#[test]
fn nul_padded_categories_are_encoded_as_in_training() {
    let cells = ["Aa\0", "AA\0\0", "etc. \0\0 ", "etc.", "NA \0"];
    let data = infer(create_text(&cells), DeclaredType::Categorical);
    assert_eq!(format_values(&data)[..4], ["Aa", "AA", "etc.", "etc."]);
    assert!(data.features().get(4, 0).is_nan());
    assert_eq!(encode(&data, create_text(&cells)).unwrap(), (format_values(&data), vec![]));
}

#[test]
fn counts_with_a_suffix_on_the_largest_are_categories() {
    for cells in [&["2", "3", "4", "5more"][..], &["0", "1", "2", "3plus"]] {
        let (data, _) = infer_text(&cells.repeat(3)).unwrap();
        assert_eq!(get_kind(&data).levels().unwrap().names(), cells);
    }
    for cells in [["300", "500", "5k"], ["1", "4", "3kg"], ["1.5", "2", "3kg"], ["1", "2", "5%"]] {
        let kind = get_error_kind(infer_text(&cells.repeat(3)));
        assert!(matches!(kind, ColumnErrorKind::MixedUnits { .. }), "{cells:?}");
    }
}

#[test]
fn one_unit_is_removed_and_two_are_an_error() {
    for (cells, expected, unit) in [
        (&["8.90%", "-0.5 %", ".25%"][..], &["8.9", "-0.5", "0.25"][..], "%"),
        (&["36 months", "60 months"], &["36", "60"], "months"),
        (&["1 year", "2 years", "0", "3 years"], &["1", "2", "0", "3"], "years"),
        (&["$1,200.50", "-$3", "($4)", "$-5", "6"], &["1200.5", "-3", "-4", "-5", "6"], "$"),
        (&["1.200,5 €", "3,25 €"], &["1200.5", "3.25"], "€"),
        (&["70kg", "80kg", "65.5kg"], &["70", "80", "65.5"], "kg"),
    ] {
        let (data, notes) = infer_text(cells).unwrap();
        assert_eq!(format_values(&data), expected);
        assert_eq!(notes, [NoteKind::Unit(unit.into())]);
        assert_eq!(encode(&data, create_text(cells)).unwrap().0, expected);
    }
    for cells in
        [["1 kg", "2 kg", "3 lb"], ["5k", "6k", "300"], ["$1", "$2", "€3"], ["5%", "6%", "0.07"]]
    {
        assert!(matches!(get_error_kind(infer_text(&cells)), ColumnErrorKind::MixedUnits { .. }));
    }
    for cells in [
        &["2WD", "4WD"][..],
        &["1. Yes", "2. No"],
        &["1A", "2B", "3C"],
        &["1st", "2nd", "3rd"],
        &["0-9", "10-19", "20+"],
    ] {
        assert!(get_kind(&infer_text(cells).unwrap().0).levels().is_some(), "{cells:?}");
    }
    let (weights, _) = infer_text(&["1 kg", "2 kg"]).unwrap();
    let error = get_error_kind(encode(&weights, create_text(&["3 lb"])));
    assert!(matches!(error, ColumnErrorKind::UnitMismatch { .. }));
    let (rates, _) = infer_text(&["1%", "2%"]).unwrap();
    assert_eq!(encode(&rates, vec![0.01].into()).unwrap().1, [NoteKind::MissingPercentSign]);
}

#[test]
fn frequent_words_among_numbers_never_make_categories() {
    let create_cells = |word: &str| -> Vec<String> {
        (0..140).map(|row| if row % 7 == 0 { word.into() } else { format!("{row}.5") }).collect()
    };
    for word in ["-", "—", ".", "Unknown", "declined"] {
        let cells = create_cells(word);
        let result = infer_text(&cells.iter().map(String::as_str).collect::<Vec<_>>());
        if word == "declined" {
            assert!(matches!(get_error_kind(result), ColumnErrorKind::MixedTypes { .. }));
            continue;
        }
        let (data, notes) = result.unwrap();
        assert_eq!(format_values(&data)[..2], ["", "1.5"]);
        assert_eq!(notes, [NoteKind::Placeholders { row_count: 20, examples: vec![word.into()] }]);
    }
    assert_eq!(format_values(&infer_text(&["+", "-", "+"]).unwrap().0), ["+", "-", "+"]);
}

#[test]
fn months_and_quarters_are_dates() {
    for cells in [
        ["2015-01", "2010-04"],
        ["Jan-2015", "Apr-2010"],
        ["January 2015", "April 2010"],
        ["01/2015", "04/2010"],
        ["Jan-15", "Apr-10"],
        ["2015M01", "2010M04"],
        ["2015Q1", "Q2 2010"],
    ] {
        assert_eq!(format_values(&infer_text(&cells).unwrap().0), ["2015-01-01", "2010-04-01"]);
    }
    for cells in [["2008-09", "2009-10"], ["4711-01", "4712-02"]] {
        assert_eq!(format_values(&infer_text(&cells).unwrap().0), cells);
    }
    let extremes = ["0001-01-01", "9999-12-31"];
    let (data, _) = infer_text(&extremes).unwrap();
    assert_eq!(get_kind(&data), &Kind::Date);
    assert_eq!(format_values(&data), extremes);
}

/// Any run of up to 40 years that ends between 1950 and 2049 is recovered from its last two digits.
#[test]
fn two_digit_years_get_the_century_with_the_shortest_range() {
    let (data, notes) = infer_text(&["1/20/55", "6/20/75", "6/25/99"]).unwrap();
    assert_eq!(format_values(&data), ["1955-01-20", "1975-06-20", "1999-06-25"]);
    assert_eq!(notes, [NoteKind::Century { first_year: 1927 }]);
    assert_eq!(
        encode(&data, create_text(&["1/2/50", "1/2/05"])).unwrap().0,
        ["1950-01-02", "2005-01-02"]
    );

    let mut random = Random::new(0);
    for _ in 0..200 {
        let last_year = 1950 + random.below(100);
        let years: Vec<usize> =
            (0..4).map(|_| last_year - random.below(40)).chain([last_year]).collect();
        let cells: Vec<String> =
            years.iter().map(|year| format!("31/01/{:02}", year % 100)).collect();
        let (data, _) = infer_text(&cells.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
        let expected: Vec<String> = years.iter().map(|year| format!("{year}-01-31")).collect();
        assert_eq!(format_values(&data), expected);
    }
}

#[test]
fn the_century_note_covers_a_range_that_would_end_after_2049() {
    let (data, notes) = infer_text(&["1/20/28", "1/20/40", "1/20/55"]).unwrap();
    assert_eq!(format_values(&data), ["1928-01-20", "1940-01-20", "1955-01-20"]);
    assert_eq!(
        Note { column: "x".into(), kind: notes[0].clone() }.to_string(),
        "column \"x\" has two-digit years; read as 1892 to 1991, because 1969 to 2068 would give a \
         longer range or a year after 2049"
    );
}

#[test]
fn the_saved_format_resolves_only_what_a_table_leaves_ambiguous() {
    let (numbers, _) = infer_text(&["2.500,5", "7"]).unwrap();
    assert_eq!(encode(&numbers, create_text(&["1.200"])).unwrap().0, ["1200"]);
    assert_eq!(encode(&numbers, create_text(&["1.200", "1.5"])).unwrap().0, ["1.2", "1.5"]);
    assert_eq!(encode(&numbers, vec![1.2].into()).unwrap().0, ["1.2"]);
    let (dates, _) = infer_text(&["31/01/2024"]).unwrap();
    assert_eq!(encode(&dates, create_text(&["01/04/2024"])).unwrap().0, ["2024-04-01"]);
    let month_first = create_text(&["01/04/2024", "01/31/2024"]);
    assert_eq!(encode(&dates, month_first).unwrap().0[0], "2024-01-04");
    assert!(encode(&dates, vec![19_800.0].into()).is_err());
}

#[test]
fn timestamps_are_equal_as_text_and_typed_and_a_lost_zone_is_reported() {
    let create = |has_time_zone| {
        create_typed([Value::Timestamp { microseconds: 1_706_677_200_123_456, has_time_zone }])
    };
    let (from_text, _) = infer_text(&["2024-01-31T14:00:00.123456+09:00"]).unwrap();
    let typed = infer(create(true), DeclaredType::Inferred);
    assert_eq!(typed.features().row(0), from_text.features().row(0));
    assert_eq!(typed.schema().encoder(), from_text.schema().encoder());
    assert_eq!(encode(&typed, create(true)).unwrap().1, []);
    let mismatch = |trained_with_time_zone| [NoteKind::TimeZoneMismatch { trained_with_time_zone }];
    assert_eq!(encode(&typed, create(false)).unwrap().1, mismatch(true));
    let naive = infer(create(false), DeclaredType::Inferred);
    assert_eq!(encode(&naive, create(true)).unwrap().1, mismatch(false));
}

#[test]
fn similar_spellings_are_rejected_merged_or_reported() {
    let notation = Notation::default();
    let infer_spellings = |policy| {
        let mut inference = Inference::new(&notation);
        inference.similar_spellings = policy;
        infer_with(inference, create_text(&["Gpl", "GPL", "MIT", "GPL"]), DeclaredType::Inferred)
    };
    let error = get_error_kind(infer_spellings(SimilarSpellings::Reject));
    assert_eq!(
        error,
        ColumnErrorKind::SimilarSpellings { first: "Gpl".into(), second: "GPL".into() }
    );
    let (merged, notes) = infer_spellings(SimilarSpellings::Merge).unwrap();
    assert_eq!(format_values(&merged), ["GPL", "GPL", "MIT", "GPL"]);
    assert_eq!(notes, [NoteKind::MergedSpellings { from: "Gpl".into(), into: "GPL".into() }]);
    let (separate, notes) = infer_spellings(SimilarSpellings::Report).unwrap();
    assert_eq!((get_kind(&separate).levels().unwrap().len(), notes.len()), (3, 1));
}

#[test]
fn label_types_lose_no_digit() {
    for (names, expected) in [
        (["FALSE", "TRUE"], LabelType::Boolean),
        (["-1", "7"], LabelType::Integer),
        (["0.5", "7"], LabelType::Float),
        (["07", "8"], LabelType::Text),
        (["no", "yes"], LabelType::Text),
    ] {
        assert_eq!(LabelType::infer(&Levels::new(names).unwrap()), expected);
    }
}

#[test]
fn exact_matches_agree_with_the_matching_of_any_value() {
    let names = ["red", " padded", "NA", "7", "007", "+8", "-3", "30", "1.0", "true"];
    let matcher = CategoryMatcher::new(&Levels::new(names).unwrap());
    let texts = names.into_iter().chain(["", "?", " ?", "null", "RED", "padded", "8", "pink"]);
    let no_markers = MissingMarkers::default();
    for markers in [no_markers.clone(), MissingMarkers::new(["padded", "30", "-3.0"], ["?"])] {
        let notation = Notation::new(None, None, markers.clone());
        for text in texts.clone() {
            let expected = matcher.match_value(&Value::Text(text.into()), &notation);
            let actual = matcher.match_exact_text(text, &markers);
            assert!(actual.map_or(!names.contains(&text), |found| found == expected), "{text:?}");
        }
        for integer in -5..40 {
            let expected = matcher.match_value(&Value::Integer(integer), &notation);
            let actual = matcher.match_exact_integer(integer, &markers);
            assert!(actual.is_none_or(|found| found == expected), "{integer}");
        }
    }
    let is_exact = |integer: &i64| matcher.match_exact_integer(*integer, &no_markers).is_some();
    assert_eq!(Vec::from_iter((-5..40).filter(is_exact)), [-3, 7, 30]);
}

#[test]
fn concatenating_many_distinct_values_lists_each_once_in_order() {
    let mut random = Random::new(1);
    let values = Vec::from_iter((0..150_000).map(|_| Value::Integer(random.below(200_000) as i64)));
    let parts = values.chunks(7000).map(|part| part.iter().cloned().collect());
    let (actual, expected) = (Dictionary::concat(parts.collect()), Dictionary::from_iter(values));
    assert!(actual.values() == expected.values() && actual.codes() == expected.codes());
}
