//! The construction and conversion of sparse matrices.

use arboret_data::{Dataset, Field, Input, Kind, Rows, Schema, SparseMatrix};
use ndarray::array;

#[test]
fn both_formats_have_the_values_of_the_array() {
    let expected = array![[0.0, 5.0, 0.0], [7.0, 0.0, -2.0]];
    let csr = SparseMatrix::from_csr((2, 3), &[0, 1, 3], &[1, 0, 2], &[5f32, 7.0, -2.0]).unwrap();
    let csc = SparseMatrix::from_csc((2, 3), &[0, 1, 2, 3], &[1i64, 0, 1], &[7.0, 5.0, -2.0]);
    for matrix in [csr.to_csc(), csr, csc.unwrap()] {
        assert_eq!(matrix.to_dense(), expected);
        assert_eq!(matrix.get_column(2).to_dense(2), [0.0, -2.0]);
        assert_eq!(matrix.select_features(&[2, 0]).to_dense(), array![[0.0, 0.0], [-2.0, 7.0]]);
        let rows = Rows::from(matrix).into_owned();
        assert!(expected.indexed_iter().all(|((row, feature), &x)| rows.get(row, feature) == x));
        assert_eq!(rows.select(&[1, 1, 0]).row(1), [7.0, 0.0, -2.0]);
        assert_eq!(rows.slice_rows(1..2).row(0), [7.0, 0.0, -2.0]);
    }
}

#[test]
fn indices_are_sorted_and_duplicates_are_summed() {
    let (indices, values) = ([2, 0, 2, 1, 1], [1.0, 4.0, 0.5, 3.0, -3.0]);
    let matrix = SparseMatrix::from_csr((3, 3), &[0, 3, 3, 5], &indices, &values).unwrap();
    assert_eq!(Vec::from_iter(matrix.get_row(0).iter()), [(0, 4.0), (2, 1.5)]);
    assert_eq!(Vec::from_iter(matrix.get_row(2).iter()), [(1, 0.0)]);
}

#[test]
fn sorted_32_bit_indices_are_borrowed() {
    let indices = vec![0i32, 2];
    let matrix = SparseMatrix::from_csr((1, 3), &[0, 2], &indices, &[1.0, 2.0]).unwrap();
    assert_eq!(matrix.get_row(0).indices().as_ptr().addr(), indices.as_ptr().addr());
}

#[test]
fn malformed_arrays_are_rejected_with_the_parameter_and_value() {
    let cases: [(&[i64], &[i64], &str); 9] = [
        (&[0, 2], &[0, 1], "the length of offsets is 2, but must be 3"),
        (&[1, 1, 2], &[0, 1], "offsets is 1 at position 0"),
        (&[0, -1, 2], &[0, 1], "offsets is -1 at position 1"),
        (&[0, 2, 1], &[0, 1], "offsets is 1 at position 2"),
        (&[0, 1, 3], &[0, 1], "offsets is 3 at position 2"),
        (&[0, 1, 1], &[0, 1], "the last element of offsets is 1, but must be 2"),
        (&[0, 1, 2], &[0], "the length of indices is 1, but must be 2"),
        (&[0, 1, 2], &[0, 3], "indices is 3 at position 1"),
        (&[0, 1, 2], &[-1, 0], "indices is -1 at position 0"),
    ];
    for (offsets, indices, expected) in cases {
        let error = SparseMatrix::from_csr((2, 3), offsets, indices, &[1.0, 2.0]).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    let error = SparseMatrix::from_csc((usize::MAX, 1), &[0, 1], &[0], &[1.0]).unwrap_err();
    assert!(error.to_string().contains("rows are more than the limit"), "{error}");
}

#[test]
fn a_sparse_dataset_is_matched_by_feature_name() {
    let matrix = SparseMatrix::from_csr((1, 3), &[0, 2], &[0, 2], &[1.0, 3.0]).unwrap();
    let data = Dataset::regression(matrix, &[0.0]).unwrap();
    let create_schema = |names: [&str; 2]| {
        let create_field = |name: &str| Field { name: name.into(), kind: Kind::Numeric };
        Schema::new(names.map(create_field).to_vec(), create_field("y")).unwrap()
    };
    let rows = data.rows(&create_schema(["x2", "x0"])).unwrap();
    assert_eq!((rows.as_sparse().is_some(), rows.row(0)), (true, vec![3.0, 1.0]));
    let error = data.rows(&create_schema(["x2", "z"])).unwrap_err();
    assert!(error.to_string().contains("no column named \"z\""), "{error}");
}
