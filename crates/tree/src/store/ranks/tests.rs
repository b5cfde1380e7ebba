//! Ranks against comparisons of the values, for every way that a column is ranked.

use super::{rank_columns, with_ranks};
use arboret_data::{Dataset, Random, to_sort_key};
use ndarray::Array2;

#[test]
fn ranks_are_in_the_order_of_the_values() {
    let generators: [fn(&mut Random) -> f64; 8] = [
        |random| random.below(7) as f64,
        |random| random.below(300) as f64,
        |random| random.below(70_000) as f64,
        |random| random.below(7) as f64 - 3.0,
        |random| random.below(9) as f64 / 2.0,
        |random| [0.0, -0.0, 1.0, 1e-300, f64::NAN, f64::INFINITY][random.below(6)],
        |random| if random.below(500) == 0 { 65_536.0 } else { random.below(2) as f64 },
        |random| 1.0 + random.below(9_000) as f64 * f64::EPSILON,
    ];
    for row_count in [1, 5, 130, 1_023, 5_000] {
        let mut random = Random::new(row_count as u64);
        let x =
            Array2::from_shape_fn((row_count, 8), |(_, column)| generators[column](&mut random));
        let data = Dataset::regression(x.view(), &vec![0.0; row_count]).unwrap();
        for (values, column) in x
            .columns()
            .into_iter()
            .zip(rank_columns(x.view(), data.schema().features(), &|| false).unwrap())
        {
            let ranks: Vec<u64> = with_ranks!(&column.ranks, ranks => ranks.iter().map(|&rank| rank.into()).collect());
            let mut pairs: Vec<_> =
                values.iter().map(|&value| to_sort_key(value)).zip(ranks).collect();
            pairs.sort_unstable();
            assert!(
                pairs.windows(2).all(|pair| pair[0].0.cmp(&pair[1].0) == pair[0].1.cmp(&pair[1].1))
            );
            assert_eq!((pairs[0].1, pairs[row_count - 1].1), (0, column.max_rank.into()));
            assert_eq!(column.has_missing, values.iter().any(|value| value.is_nan()));
        }
    }
}
